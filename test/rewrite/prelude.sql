-- What the sql/rewrite_* tests share.  It opens a transaction, which they roll back.
--
--   try(query [, mode])    each rewrite's verdict, then how the rows compare with stock's
--   why(query [, mode])    each rewrite's detail text
LOAD 'pg_semijoin';
\pset format unaligned
\pset tuples_only on
\set ON_ERROR_ROLLBACK on
\set SHOW_CONTEXT never
SET client_min_messages = warning;
SET jit = off;
SET max_parallel_workers_per_gather = 0;
BEGIN;
CREATE SCHEMA rewrite;
GRANT USAGE ON SCHEMA rewrite TO PUBLIC;
SET search_path = rewrite, public;

CREATE FUNCTION decisions(query text, mode text) RETURNS TABLE (reason text, detail text)
LANGUAGE plpgsql SET pg_semijoin.mode = off AS $$
BEGIN
  PERFORM use_mode(mode);
  RETURN QUERY SELECT e.reason, e.detail FROM pg_semijoin_explain(query) e WHERE feature LIKE 'rewrite%';
END $$;

CREATE FUNCTION try(query text, mode text DEFAULT 'force') RETURNS text LANGUAGE plpgsql AS $$
DECLARE
  reasons text[] := ARRAY(SELECT reason FROM decisions(query, mode));
BEGIN
  IF ('applied' = ANY (reasons)) <> (plan_lines(query, 'Rewritten by pg_semijoin', mode) = 1) THEN
    RAISE 'EXPLAIN and the decision log disagree';
  END IF;
  RETURN format('=> %s; %s', coalesce(nullif(array_to_string(reasons, ', '), ''), 'no candidate'),
                same_rows(query, mode));
END $$;

-- Costs differ between versions.
CREATE FUNCTION why(query text, mode text DEFAULT 'force') RETURNS SETOF text LANGUAGE sql AS $$
  SELECT '=> ' || regexp_replace(detail, '\d+\.\d\d', 'N', 'g') FROM decisions(query, mode)
$$;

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

-- A server without ICU gets a stand-in.
DO $$ BEGIN
  CREATE COLLATION caseless (provider = icu, locale = '@colStrength=secondary', deterministic = false);
EXCEPTION WHEN feature_not_supported THEN
  CREATE COLLATION caseless FROM "POSIX";
END $$;

-- Planning with a foreign table needs no connection to its server.
CREATE EXTENSION postgres_fdw;
CREATE SERVER shard FOREIGN DATA WRAPPER postgres_fdw;
CREATE USER MAPPING FOR PUBLIC SERVER shard;

ANALYZE o, t, codes, malformed;
