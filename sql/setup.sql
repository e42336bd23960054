\set ECHO none
-- Runs before the other tests: creates the extension and their helpers.
--
--   same_rows(query [, mode])
--       Runs the query with every feature off and then under the mode, and
--       compares the rows as multisets: 'same rows: 12', or how they differ.
--       Writes are rolled back; give them a RETURNING clause.
--   plan_lines(query, pattern [, mode])
--       How many lines of EXPLAIN (COSTS OFF) match a regular expression.
--   plan_property(query, property [, mode [, nth]])
--       A property, as text, of the first (or nth) node that has it in
--       EXPLAIN (ANALYZE, FORMAT JSON), or NULL.  Writes are rolled back.
--   rows_under(query, mode)
--       The rows as a sorted text[].
--
-- Without a mode, the session's settings apply.
SET client_min_messages = warning;
CREATE EXTENSION pg_semijoin;

-- Lasts until the (sub)transaction ends.  'off' overrides each feature's mode.
CREATE FUNCTION use_mode(mode text) RETURNS void LANGUAGE sql AS $$
  SELECT set_config('pg_semijoin.' || setting, mode, true)
  FROM unnest('{mode, rewrite_self_join, build_left, summary_join, rewrite_to_semijoin,
                subquery_lookup, join_filter, keys_to_index}'::text[]) setting
  WHERE mode = 'off' OR (mode IS NOT NULL AND setting = 'mode')
$$;

-- EXECUTE plans a query as if a client had sent it: to be read to its end, and perhaps in parallel.
CREATE FUNCTION rows_as_text(query text) RETURNS SETOF text LANGUAGE plpgsql AS $$
DECLARE
  result record;
BEGIN
  IF EXISTS (SELECT FROM pg_prepared_statements WHERE name = 'rows_as_text') THEN
    DEALLOCATE rows_as_text;
  END IF;
  IF query !~ '^EXECUTE' THEN
    EXECUTE 'PREPARE rows_as_text AS ' || query;
    query := 'EXECUTE rows_as_text';
  END IF;
  FOR result IN EXECUTE query LOOP
    RETURN NEXT result::text;
  END LOOP;
END $$;

CREATE FUNCTION rows_under(query text, mode text, OUT result text[]) LANGUAGE plpgsql AS $$
BEGIN
  PERFORM public.use_mode(mode);
  result := ARRAY(SELECT r FROM public.rows_as_text(query) r ORDER BY r COLLATE "C");
  RAISE SQLSTATE 'SJ000';
EXCEPTION WHEN SQLSTATE 'SJ000' THEN -- rolled back
END $$;

CREATE FUNCTION explain_under(options text, query text, mode text, OUT lines text[])
LANGUAGE plpgsql AS $$
DECLARE
  line text;
BEGIN
  PERFORM public.use_mode(mode);
  FOR line IN EXECUTE format('EXPLAIN (%s) %s', options, query) LOOP
    lines := lines || line;
  END LOOP;
  RAISE SQLSTATE 'SJ000';
EXCEPTION WHEN SQLSTATE 'SJ000' THEN -- rolled back
END $$;

CREATE FUNCTION same_rows(query text, mode text DEFAULT NULL) RETURNS text LANGUAGE plpgsql AS $$
DECLARE
  stock text[] := public.rows_under(query, 'off');
  ours text[] := public.rows_under(query, mode);
BEGIN
  IF current_setting('pg_semijoin.build_left', true) IS NULL THEN
    RAISE 'pg_semijoin is not loaded';
  END IF;
  IF stock = ours THEN
    RETURN 'same rows: ' || cardinality(stock);
  END IF;
  RETURN format('DIFFERENT: missing %s, extra %s',
                ARRAY(SELECT unnest(stock) EXCEPT ALL SELECT unnest(ours) LIMIT 10),
                ARRAY(SELECT unnest(ours) EXCEPT ALL SELECT unnest(stock) LIMIT 10));
END $$;

CREATE FUNCTION plan_lines(query text, pattern text, mode text DEFAULT NULL) RETURNS bigint
LANGUAGE sql AS $$
  SELECT count(*) FROM unnest(public.explain_under('COSTS OFF', query, mode)) line
  WHERE line ~ pattern
$$;

CREATE FUNCTION plan_property(query text, property text, mode text DEFAULT NULL, nth int DEFAULT 1)
RETURNS text LANGUAGE sql AS $$
  SELECT jsonb_path_query_array(
           (public.explain_under('ANALYZE, TIMING OFF, FORMAT JSON', query, mode))[1]::jsonb,
           format('strict $.**.%s', to_json(property))::jsonpath, silent => true) ->> (nth - 1)
$$;
