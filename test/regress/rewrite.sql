\set ECHO none
-- Opens a test of the rewrites: their tables, in a transaction that the test rolls back.
\set ON_ERROR_ROLLBACK on
SET client_min_messages = warning;
BEGIN;
\ir session.sql
GRANT USAGE ON SCHEMA scratch TO PUBLIC;
SET search_path = scratch, rewrite_helpers, public;

CREATE TABLE o (id int PRIMARY KEY, k int, v int);
INSERT INTO o VALUES
  (1,1,10), (2,1,20), (3,2,10), (4,3,10), (5,4,NULL), (6,5,10), (7,6,20), (8,7,5), (9,0,1), (10,NULL,1), (11,9,9);

-- One key for each way that a group can look.
CREATE TABLE t (id int NOT NULL, k int, v int, w int);
INSERT INTO t VALUES
  (1,1,10,1), (2,1,20,0),                  -- v differs
  (3,2,10,1), (4,2,10,2),                  -- only w differs
  (5,3,10,1),                              -- one row
  (6,4,10,1), (7,4,NULL,2),                -- a value and a NULL
  (8,5,NULL,NULL), (9,5,NULL,NULL),        -- only NULLs
  (10,6,10,1), (11,6,20,2), (12,6,30,2),   -- three values
  (13,7,5,9), (14,7,9,NULL),
  (15,NULL,1,1), (16,NULL,2,2),            -- no key
  (17,0,NULL,0);
CREATE VIEW pairs AS SELECT a.k, a.v AS v1, b.v AS v2 FROM t a JOIN t b ON a.k = b.k AND a.v <> b.v;

-- Codes that are not all numbers, and a list of those that are not.
CREATE TABLE codes (id int, k int, code text);
INSERT INTO codes VALUES (1,1,'1'), (2,1,'2'), (3,2,'6'), (4,8,'oops');
CREATE TABLE malformed AS SELECT 'oops' AS code;

CREATE FUNCTION shaky(n int) RETURNS int VOLATILE LANGUAGE plpgsql AS 'BEGIN RETURN n; END';

-- Planning with a foreign table needs no connection to its server.
CREATE EXTENSION postgres_fdw;
CREATE SERVER shard FOREIGN DATA WRAPPER postgres_fdw;
CREATE USER MAPPING FOR PUBLIC SERVER shard;

ANALYZE o, t, codes, malformed;
\set ECHO all
