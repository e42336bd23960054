\set ECHO none
SET client_min_messages = warning;
DROP SCHEMA filter_test CASCADE;
