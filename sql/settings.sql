-- The pg_semijoin.* settings.  test/clusters covers the ways to load them.
CREATE SCHEMA settings;
SET search_path = settings, public;
CREATE TABLE small AS SELECT i AS k FROM generate_series(1, 10) i;
CREATE TABLE big AS SELECT i % 500 AS k, i AS v FROM generate_series(1, 5000) i;
ANALYZE small, big;

-- One query for each feature, and its plan before the library is loaded.
CREATE TABLE queries (feature text, query text, stock text[]);
INSERT INTO queries VALUES
  ('build_left', 'SELECT * FROM small s WHERE EXISTS (SELECT FROM big b WHERE b.k = s.k)'),
  ('rewrite_self_join', 'SELECT k IN (SELECT a.k FROM big a JOIN big b ON a.k = b.k AND a.v <> b.v) FROM small'),
  ('rewrite_to_semijoin', 'SELECT * FROM big WHERE v NOT IN (SELECT k FROM big)'),
  ('summary_join', 'SELECT * FROM big a WHERE NOT EXISTS (SELECT FROM big b WHERE b.k = a.k AND b.v > a.v)');
UPDATE queries SET stock = explain_under('VERBOSE', query, NULL);
CREATE VIEW changed AS
  SELECT string_agg(feature, ', ' ORDER BY feature) AS changed_plans FROM queries
  WHERE stock <> explain_under('VERBOSE', query, NULL);
LOAD 'pg_semijoin';

-- Defaults
SELECT name, setting, unit, context, enumvals FROM pg_settings
WHERE name LIKE 'pg\_semijoin.%' ORDER BY name;

-- Off gives stock plans exactly, costs included: by default, and after use.
TABLE changed;
SET pg_semijoin.mode = force;
TABLE changed;
SET pg_semijoin.mode = off;
TABLE changed;

-- A feature's own mode overrides pg_semijoin.mode, both ways.
SET pg_semijoin.rewrite_self_join = force;
TABLE changed;
SET pg_semijoin.mode = force;
SET pg_semijoin.rewrite_self_join = off;
SET pg_semijoin.build_left = off;
SET pg_semijoin.summary_join = off;
SET pg_semijoin.rewrite_to_semijoin = off;
SET pg_semijoin.join_filter = off;
SET pg_semijoin.subquery_lookup = off;
TABLE changed;
SET pg_semijoin.rewrite_to_semijoin = inherit;
TABLE changed;
RESET ALL;
SET search_path = settings, public;
TABLE changed;

-- A rollback, and the end of a function with a SET clause, turn it off again.
BEGIN;
SET pg_semijoin.mode = force;
ROLLBACK;
TABLE changed;
CREATE FUNCTION forced() RETURNS text SET pg_semijoin.mode = force
LANGUAGE sql AS 'TABLE changed';
SELECT forced();
TABLE changed;

-- Bad values
SET pg_semijoin.mode = maybe;
SET pg_semijoin.mode = inherit;
SET pg_semijoin.build_left = always;
SET pg_semijoin.build_left_min_right_size = '8 parsecs';
\set VERBOSITY sqlstate
SET pg_semijoin.build_left_min_right_size = -1;
SET pg_semijoin.build_left_skew_threshold = -1;
SET pg_semijoin.build_left_min_ratio = -0.5;
SET pg_semijoin.build_left_min_ratio = 'NaN';
SET pg_semijoin.build_left_skew_factor = -1;
\set VERBOSITY default

-- Boolean spellings, and units
SET pg_semijoin.mode = true;
SHOW pg_semijoin.mode;
RESET pg_semijoin.mode;
SELECT size,
       set_config('pg_semijoin.build_left_min_right_size', size, true) AS min_right_size,
       set_config('pg_semijoin.build_left_skew_threshold', size, true) AS skew_threshold
FROM unnest('{0, 64, 512kB, 1.5MB, 10GB, 1TB, 2047GB}'::text[]) size;

-- The prefix is reserved; version 14 has no means to do that.
DO $$
BEGIN
  SET LOCAL pg_semijoin.mdoe = on;
  ASSERT current_setting('server_version_num')::int < 150000, 'a misspelt setting was accepted';
EXCEPTION WHEN invalid_name THEN
END $$;

-- Any user may set them, and EXPLAIN (SETTINGS) shows them.
CREATE ROLE regress_sj_settings;
BEGIN;
SET LOCAL ROLE regress_sj_settings;
SET LOCAL pg_semijoin.mode = on;
SET LOCAL pg_semijoin.rewrite_self_join = off;
SET LOCAL pg_semijoin.build_left = force;
SET LOCAL pg_semijoin.summary_join = on;
SET LOCAL pg_semijoin.rewrite_to_semijoin = off;
SET LOCAL pg_semijoin.build_left_min_right_size = '1GB';
SET LOCAL pg_semijoin.build_left_min_ratio = 2.5;
SET LOCAL pg_semijoin.build_left_skew_factor = 0;
SET LOCAL pg_semijoin.build_left_skew_threshold = '1MB';
SELECT key, value
FROM jsonb_each_text(plan_json('SELECT', 'SETTINGS') #> '{0, Settings}')
WHERE key LIKE 'pg\_semijoin.%' ORDER BY key;
COMMIT;
DROP ROLE regress_sj_settings;

-- A change resets cached plans.
PREPARE cached AS SELECT * FROM small s WHERE EXISTS (SELECT FROM big b WHERE b.k = s.k);
SELECT plan_lines('EXECUTE cached', 'SemiJoin');
SET pg_semijoin.mode = force;
SELECT plan_lines('EXECUTE cached', 'SemiJoin');
SET pg_semijoin.build_left = off;
SELECT plan_lines('EXECUTE cached', 'SemiJoin');
SET pg_semijoin.build_left = on;
SELECT plan_lines('EXECUTE cached', 'SemiJoin');
SET pg_semijoin.build_left_min_right_size = 0;
SELECT plan_lines('EXECUTE cached', 'SemiJoin');

-- That holds for every setting: planning folds this call, which says so.
CREATE FUNCTION planned() RETURNS int IMMUTABLE LANGUAGE plpgsql
AS $$ BEGIN RAISE NOTICE 'planned'; RETURN 1; END $$;
PREPARE folded AS SELECT WHERE planned() = 0;
\pset tuples_only on
EXECUTE folded;
EXECUTE folded;
SELECT format('SET pg_semijoin.%s = %s', name, value), 'EXECUTE folded'
FROM (VALUES ('mode', 'on'), ('rewrite_self_join', 'off'), ('build_left', 'force'),
             ('summary_join', 'off'), ('rewrite_to_semijoin', 'off'),
             ('build_left_min_right_size', '1'), ('build_left_min_ratio', '1'),
             ('build_left_skew_factor', '1'), ('build_left_skew_threshold', '1')) s(name, value)
\gexec

SET client_min_messages = warning;
DROP SCHEMA settings CASCADE;
