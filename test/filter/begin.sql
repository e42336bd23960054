\set ECHO none
-- Opens each sql/filter_*.sql: a schema, helpers, and only hash joins' filters forced.
LOAD 'pg_semijoin';
CREATE SCHEMA filter_test;
SET search_path = filter_test, public;
SET pg_semijoin.mode = off;
SET pg_semijoin.join_filter = force;
SET max_parallel_workers_per_gather = 0;
SET enable_nestloop = off;
SET enable_mergejoin = off;
SET hash_mem_multiplier = 1;
SET jit = off;
\set SHOW_CONTEXT never
\pset format unaligned
\pset fieldsep ' | '
\pset tuples_only on

CREATE FUNCTION analyzed(query text) RETURNS jsonb LANGUAGE sql AS $$
  SELECT (explain_under('ANALYZE, TIMING OFF, FORMAT JSON', query, NULL))[1]::jsonb
$$;

CREATE FUNCTION skipped(query text) RETURNS bigint LANGUAGE sql AS $$
  SELECT sum(rows::bigint) FROM jsonb_path_query(analyzed(query), 'strict $.**."Rows Skipped by Key Filter"', silent => true) rows
$$;

-- Where the filters apply, whether they skipped any row, and whether the rows are stock's.
CREATE FUNCTION try(query text) RETURNS text LANGUAGE sql AS $$
  SELECT concat_ws('; ',
           coalesce(string_agg(places, ' + ' ORDER BY places COLLATE "C"), 'no filter'),
           CASE bool_or((node -> 'Rows Skipped by Key Filter')::bigint > 0) WHEN true THEN 'skips' WHEN false THEN 'idle' END,
           same_rows(query))
  FROM jsonb_path_query(analyzed(query), 'strict $.** ? (exists(@."Key Filter"))') node,
       LATERAL (SELECT string_agg(place, ', ' ORDER BY place COLLATE "C") FROM jsonb_array_elements_text(node -> 'Key Filter') place) p(places)
$$;

CREATE FUNCTION reasons(query text) RETURNS text LANGUAGE sql AS $$
  SELECT string_agg(CASE WHEN applied THEN 'applied' ELSE reason END, ', ') FROM pg_semijoin_explain(query) WHERE feature = 'join_filter'
$$;

CREATE FUNCTION why(query text) RETURNS text LANGUAGE sql AS $$
  SELECT try(query) || '; ' || reasons(query)
$$;
\set ECHO all
