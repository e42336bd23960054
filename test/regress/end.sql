\set ECHO none
SET client_min_messages = warning;
DROP SCHEMA scratch CASCADE;
