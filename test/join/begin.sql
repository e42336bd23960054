\set ECHO none
-- Opens each sql/join_*.sql: a schema, helpers, and every feature forced.
LOAD 'pg_semijoin';
CREATE SCHEMA join_test;
SET search_path = join_test, public;
SET pg_semijoin.mode = force;
SET max_parallel_workers_per_gather = 0;
SET hash_mem_multiplier = 1;
SET jit = off;
\set SHOW_CONTEXT never
\pset format unaligned
\pset fieldsep ' | '
\pset tuples_only on

-- Our nodes in the query's plan, such as 'parallel anti null-aware, build left'.
CREATE FUNCTION joins(query text) RETURNS text LANGUAGE sql AS $$
  SELECT coalesce(string_agg(
           concat_ws(' ', CASE WHEN (node -> 'Parallel Aware')::boolean THEN 'parallel' END,
                     lower(node ->> 'Join Type'),
                     CASE WHEN node ? 'Null-Aware Cond' THEN 'null-aware' END,
                     CASE WHEN node ? 'Witnesses' THEN 'summary' END)
           || ', build ' || lower(node ->> 'Build Side'), ' + '), 'stock')
  FROM jsonb_path_query((explain_under('FORMAT JSON', query, NULL))[1]::jsonb,
                        'strict $.** ? (@."Custom Plan Provider" == "SemiJoin")') node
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
    node := jsonb_path_query_first(
              (explain_under('ANALYZE, TIMING OFF, FORMAT JSON', query, NULL))[1]::jsonb,
              'strict $.** ? (@."Custom Plan Provider" == "SemiJoin")');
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

-- Arithmetic that is declared unable to fail, so that the node may compute it on any row.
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

\set skips '$."Rows Skipped by Key Filter" > 0'
\set spills '$."Batches" > 1 && $."Disk Usage" > 0'
\set stops '$."Stopped Early" == true'
\set ECHO all
