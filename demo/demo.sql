-- Times a few queries with pg_semijoin off and on.  "make demo" runs this on a
-- throwaway cluster; "psql -f demo/demo.sql" runs it in a scratch database of
-- yours, where it leaves the extension and nothing else.
\set ON_ERROR_STOP on
\set QUIET on
\pset format unaligned
\pset tuples_only on
\pset pager off

SET client_min_messages = warning;
CREATE EXTENSION IF NOT EXISTS pg_semijoin;
LOAD 'pg_semijoin';
CREATE SCHEMA semijoin_demo;
SET search_path = semijoin_demo;
SET jit = off;

\echo Generating 3.8 million rows ...
\ir data.sql

CREATE TABLE results (feature text, title text, off_ms numeric, on_ms numeric, equal boolean);

CREATE FUNCTION run(query text, mode text, OUT ms numeric, OUT lines text[])
LANGUAGE plpgsql AS $$
DECLARE
  start timestamptz := clock_timestamp();
  result record;
BEGIN
  PERFORM set_config('pg_semijoin.mode', mode, true);
  FOR result IN EXECUTE query LOOP
    lines := lines || result::text;
  END LOOP;
  ms := extract(epoch FROM clock_timestamp() - start) * 1000;
  lines := ARRAY(SELECT unnest(lines) ORDER BY 1);
END $$;

CREATE FUNCTION compare(feature text, title text, query text) RETURNS text
LANGUAGE sql AS $$
  INSERT INTO results
  SELECT feature, title, stock.ms, ours.ms, stock.lines = ours.lines
  FROM run(query, 'off') stock, run(query, 'on') ours
  RETURNING format('    off %s ms, on %s ms', round(off_ms), round(on_ms))
$$;

CREATE TABLE queries (number serial, feature text, title text, query text);
\ir queries.sql

SELECT format('SELECT %L', format(E'\n[%s/%s] %s%s', number, count(*) OVER (), title, query)),
       format('SELECT compare(%L, %L, %L)', feature, title, query)
FROM queries ORDER BY number \gexec

\echo
\pset format aligned
\pset tuples_only off
\pset footer off
SELECT title AS query, feature, round(off_ms) AS "off (ms)", round(on_ms) AS "on (ms)",
       round(off_ms / on_ms, 1) AS "times faster",
       CASE WHEN equal THEN 'equal' ELSE 'DIFFERENT' END AS rows
FROM results;

SELECT bool_and(equal) AS all_equal FROM results \gset
DROP SCHEMA semijoin_demo CASCADE;
\if :all_equal
\else
  DO $$ BEGIN RAISE 'pg_semijoin changed the rows of a query'; END $$;
\endif
