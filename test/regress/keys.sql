-- What the tests of a join's keys share.
LOAD 'pg_semijoin';
\pset format unaligned
\pset tuples_only on
SET max_parallel_workers_per_gather = 0;
SET jit = off;
SET pg_semijoin.mode = on;

-- Which uses took place, and whether the rows are stock's.  Seeks are too many to count.
CREATE FUNCTION pg_temp.uses(query text) RETURNS text LANGUAGE sql AS $$
  SELECT coalesce(string_agg(lower(name) || CASE WHEN name <> 'Index Seeks' THEN ' ' || total ELSE '' END, ', '), 'no use')
         || '; ' || same_rows(query)
  FROM plan_json(query) plan,
       unnest('{Partitions Skipped, Scans by Index, Index Seeks, Shards Sent Keys, Runs by Keys}'::text[]) name,
       LATERAL (SELECT sum(value::bigint) FROM plan_values(plan, name) value) counted (total)
  WHERE total > 0
$$;

-- The same, and the rows must come in stock's order.
CREATE FUNCTION pg_temp.in_order(query text) RETURNS text LANGUAGE sql AS $$
  SELECT pg_temp.uses(format('SELECT md5(array_agg(q)::text) FROM (%s) q', query))
$$;
