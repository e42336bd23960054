-- What the tests share.  Run it once in a UTF8 database, as a superuser.
--
--   same_rows(query [, mode])
--       Runs the query with every feature off and then under the mode, and
--       compares the rows as multisets: 'same rows: 12', or how they differ.
--       Give a write a RETURNING clause.
--   rows_under(query, mode)
--       The rows as a sorted text[].
--   plan_lines(query, pattern [, mode])
--       How many lines of EXPLAIN (COSTS OFF) match a regular expression.
--   plan_json(query [, options [, mode]])
--       EXPLAIN (FORMAT JSON); with ANALYZE, unless other options are given.
--   plan_property(query, property [, mode [, nth]])
--       A property, as text, of the first (or nth) node that has it in
--       EXPLAIN ANALYZE, or NULL.
--   counter(query, property)
--       The sum of a property over all nodes in EXPLAIN ANALYZE.
--
-- Without a mode, the session's settings apply.  Writes are rolled back.
--
-- The join, the filters and the rewrites each have a try() and a why(), in a
-- schema that the feature's file in test/regress/ puts on the search_path.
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

CREATE FUNCTION plan_json(query text, options text DEFAULT 'ANALYZE, TIMING OFF', mode text DEFAULT NULL)
RETURNS jsonb LANGUAGE sql AS $$
  SELECT (public.explain_under(options || ', FORMAT JSON', query, mode))[1]::jsonb
$$;

-- Each value that a property has in a plan.
CREATE FUNCTION plan_values(plan jsonb, property text) RETURNS SETOF jsonb LANGUAGE sql AS $$
  SELECT jsonb_path_query(plan, format('strict $.**.%s', to_json(property))::jsonpath, silent => true)
$$;

CREATE FUNCTION plan_property(query text, property text, mode text DEFAULT NULL, nth int DEFAULT 1)
RETURNS text LANGUAGE sql AS $$
  SELECT value #>> '{}' FROM public.plan_values(public.plan_json(query, mode => mode), property) value
  OFFSET nth - 1 LIMIT 1
$$;

CREATE FUNCTION counter(query text, name text) RETURNS bigint LANGUAGE sql AS $$
  SELECT coalesce(sum(value::bigint), 0)
  FROM public.plan_values(public.plan_json(query, 'ANALYZE, VERBOSE, TIMING OFF'), name) value
$$;

-- For an isolation spec, which has to print the same under off and force.
-- Prints nothing, but fails unless the plan matches under force and only then.
CREATE PROCEDURE check_plan(query text, pattern text, options text DEFAULT 'COSTS OFF')
LANGUAGE plpgsql AS $$
DECLARE
  plan text := array_to_string(public.explain_under(options, query, NULL), E'\n');
BEGIN
  IF (plan ~ pattern) <> (current_setting('pg_semijoin.mode') = 'force') THEN
    RAISE E'unexpected plan, looking for "%":\n%', pattern, plan;
  END IF;
END $$;

-- Checks the plan of a statement that returns ids, runs it, and sorts the ids.
CREATE FUNCTION ids(query text, pattern text) RETURNS int[] LANGUAGE plpgsql AS $$
DECLARE
  id int;
  result int[];
BEGIN
  CALL check_plan(query, pattern);
  FOR id IN EXECUTE query LOOP
    result := result || id;
  END LOOP;
  RETURN ARRAY(SELECT unnest(result) ORDER BY 1);
END $$;

-- Arithmetic that is declared unable to fail, so that our nodes may compute it on any row: #+, #- and so on.
DO $$
DECLARE
  op record;
BEGIN
  FOR op IN SELECT * FROM (VALUES ('+', 'int4pl'), ('-', 'int4mi'), ('*', 'int4mul'), ('/', 'int4div'), ('%', 'int4mod')) o (name, code)
  LOOP
    EXECUTE format('CREATE FUNCTION sure_%s(int, int) RETURNS int IMMUTABLE STRICT LEAKPROOF PARALLEL SAFE LANGUAGE internal AS %L',
                   op.code, op.code);
    EXECUTE format('CREATE OPERATOR #%s (leftarg = int, rightarg = int, function = sure_%s)', op.name, op.code);
  END LOOP;
END $$;

-- A server without ICU or citext gets stand-ins, so that every statement still runs.
DO $$ BEGIN
  BEGIN
    CREATE COLLATION caseless (provider = icu, locale = '@colStrength=secondary', deterministic = false);
    CREATE COLLATION english (provider = icu, locale = 'en');
  EXCEPTION WHEN feature_not_supported THEN
    CREATE COLLATION caseless FROM "C";
    CREATE COLLATION english FROM "C";
  END;
  IF EXISTS (SELECT FROM pg_available_extensions WHERE name = 'citext') THEN
    CREATE EXTENSION citext;
  ELSE
    CREATE DOMAIN citext AS text COLLATE caseless;
  END IF;
END $$;

CREATE SCHEMA join_helpers;
SET search_path = join_helpers, public;

CREATE FUNCTION join_nodes(plan jsonb) RETURNS SETOF jsonb LANGUAGE sql AS $$
  SELECT jsonb_path_query(plan, 'strict $.** ? (@."Custom Plan Provider" == "SemiJoin")')
$$;

-- Our nodes in the query's plan, such as 'parallel anti null-aware, build left'.
CREATE FUNCTION joins(query text) RETURNS text LANGUAGE sql AS $$
  SELECT coalesce(string_agg(
           concat_ws(' ', CASE WHEN (node -> 'Parallel Aware')::boolean THEN 'parallel' END,
                     lower(node ->> 'Join Type'),
                     CASE WHEN node ? 'Null-Aware Cond' THEN 'null-aware' END,
                     CASE WHEN node ? 'Witnesses' THEN 'summary' END)
           || ', build ' || lower(node ->> 'Build Side'), ' + '), 'stock')
  FROM join_nodes(plan_json(query, 'COSTS OFF')) node
$$;

-- Those nodes, and whether the rows are stock's.  Each condition is a JSON path
-- predicate on the top one under EXPLAIN ANALYZE, and shows as yes or no.
CREATE FUNCTION try(query text, VARIADIC conditions text[] DEFAULT '{}') RETURNS text
LANGUAGE plpgsql AS $$
DECLARE
  result text := joins(query) || '; ' || same_rows(query);
  node jsonb;
  condition text;
BEGIN
  IF conditions <> '{}' THEN
    SELECT join_nodes(plan_json(query)) INTO node;
  END IF;
  FOREACH condition IN ARRAY conditions LOOP
    result := result || CASE WHEN node @@ condition::jsonpath THEN '; yes' ELSE '; no' END;
  END LOOP;
  RETURN result;
END $$;

-- What try() says, and then each decision but those on filters, which vary with core's plan.
CREATE FUNCTION why(query text) RETURNS text LANGUAGE sql AS $$
  SELECT concat_ws(E'\n  ', try(query),
                   string_agg(format('%s %s: %s', feature, reason, detail), E'\n  ' ORDER BY feature))
  FROM pg_semijoin_explain(query) WHERE feature <> 'join_filter'
$$;

CREATE SCHEMA filter_helpers;
SET search_path = filter_helpers, public;

CREATE FUNCTION skipped(query text) RETURNS bigint LANGUAGE sql AS $$
  SELECT sum(rows::bigint) FROM plan_values(plan_json(query), 'Rows Skipped by Key Filter') rows
$$;

-- Where the filters apply, whether they skipped any row, and whether the rows are stock's.
CREATE FUNCTION try(query text) RETURNS text LANGUAGE sql AS $$
  SELECT concat_ws('; ',
           coalesce(string_agg(places, ' + ' ORDER BY places COLLATE "C"), 'no filter'),
           CASE bool_or((node -> 'Rows Skipped by Key Filter')::bigint > 0) WHEN true THEN 'skips' WHEN false THEN 'idle' END,
           same_rows(query))
  FROM jsonb_path_query(plan_json(query), 'strict $.** ? (exists(@."Key Filter"))') node,
       LATERAL (SELECT string_agg(place, ', ' ORDER BY place COLLATE "C") FROM jsonb_array_elements_text(node -> 'Key Filter') place) p(places)
$$;

CREATE FUNCTION reasons(query text) RETURNS text LANGUAGE sql AS $$
  SELECT string_agg(CASE WHEN applied THEN 'applied' ELSE reason END, ', ') FROM pg_semijoin_explain(query) WHERE feature = 'join_filter'
$$;

CREATE FUNCTION why(query text) RETURNS text LANGUAGE sql AS $$
  SELECT try(query) || '; ' || reasons(query)
$$;

CREATE SCHEMA rewrite_helpers;
SET search_path = rewrite_helpers, public;

CREATE FUNCTION decisions(query text, mode text) RETURNS TABLE (reason text, detail text)
LANGUAGE plpgsql SET pg_semijoin.mode = off AS $$
BEGIN
  PERFORM use_mode(mode);
  RETURN QUERY SELECT e.reason, e.detail FROM pg_semijoin_explain(query) e WHERE feature LIKE 'rewrite%';
END $$;

-- Each rewrite's verdict, then how the rows compare with stock's.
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

-- Each rewrite's detail text, without the costs, which differ between versions.
CREATE FUNCTION why(query text, mode text DEFAULT 'force') RETURNS SETOF text LANGUAGE sql AS $$
  SELECT '=> ' || regexp_replace(detail, '\d+\.\d\d', 'N', 'g') FROM decisions(query, mode)
$$;

GRANT USAGE ON SCHEMA join_helpers, filter_helpers, rewrite_helpers TO PUBLIC;
RESET search_path;
RESET client_min_messages;
