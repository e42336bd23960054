-- Where a lookup keeps rows that a policy hides, nothing that the user sees depends on their values.
LOAD 'pg_semijoin';

SET jit = off;
SET max_parallel_workers_per_gather = 0;
CREATE SCHEMA lookup_hidden;
SET search_path = lookup_hidden, public;
SET pg_semijoin.mode = off;
SET pg_semijoin.subquery_lookup = force;

-- The user sees no row, and asks whether one's salary is above 776, and above 777.
CREATE ROLE regress_lookup_clerk;
CREATE TABLE staff AS
SELECT g AS id, g AS k, 2 AS level, 3 AS reader, CASE WHEN g = 42 THEN 777 ELSE 10 END AS salary, md5(g::text) AS note
FROM generate_series(1, 5000) g;
CREATE INDEX ON staff (k);
CREATE INDEX ON staff (id, salary, k);
VACUUM ANALYZE staff;
ALTER TABLE staff ENABLE ROW LEVEL SECURITY;
CREATE POLICY p ON staff USING (level <= (SELECT current_setting('app.level')::int));
GRANT USAGE ON SCHEMA lookup_hidden TO regress_lookup_clerk;
GRANT SELECT ON staff TO regress_lookup_clerk;

CREATE FUNCTION answer(query text, mode text) RETURNS text LANGUAGE plpgsql AS $$
BEGIN
  RETURN rows_under(query, mode);
EXCEPTION WHEN data_exception THEN
  RETURN SQLERRM;
END $$;
CREATE FUNCTION answers(quals text, OUT lookups bigint, OUT stock text[], OUT as_stock bool) LANGUAGE sql AS $$
  SELECT max(plan_lines(query, 'Lookup Key')), array_agg(DISTINCT answer(query, 'off')),
         bool_and(answer(query, NULL) = answer(query, 'off'))
  FROM generate_series(776, 777) salary,
       format('SELECT sum((SELECT count(note) FROM staff WHERE %s)) FROM (SELECT generate_series(-9, 42) g, %s guess OFFSET 0) o',
              format(quals, salary), salary) query
$$;

-- An index scan computes its search values whether or not there is a row.
SET ROLE regress_lookup_clerk;
SET enable_seqscan = off;
SET app.level = 1;
SELECT quals, a.* FROM unnest(ARRAY[
  'k = g AND salary > %s',
  'k = (SELECT g + 1 / (42 - g)) AND salary > %s',
  'id = g AND salary > %s AND k > (SELECT 1 / (42 - g))']) quals, answers(quals) a;

-- The policy fails at the first row that the index finds, before the user's filter is tested.
RESET ROLE;
DROP INDEX staff_id_salary_k_idx;
SET ROLE regress_lookup_clerk;
SET app.level = 'none';
SELECT quals, a.* FROM unnest(ARRAY[
  'k = g AND salary > %s',
  'k = g AND salary = guess']) quals, answers(quals) a;

-- The statistics do not say whether the hidden rows that pass a qual were enough to spill.
CREATE FUNCTION pg_temp.counted(query text) RETURNS bool LANGUAGE plpgsql AS $$
DECLARE
  before numeric := (SELECT sum(spills + lookups_built) FROM pg_semijoin_stats);
BEGIN
  EXECUTE query;
  RETURN (SELECT coalesce(sum(spills + lookups_built), 0) FROM pg_semijoin_stats) > coalesce(before, 0);
END $$;
RESET enable_seqscan;
SET app.level = 1;
SET work_mem = '64kB';
\set spilling 'SELECT sum((SELECT count(note) FROM staff WHERE id = g AND salary > 9)) FROM generate_series(1, 5) g'
SELECT plan_lines(:'spilling', 'Lookup Key') AS lookups, pg_temp.counted(:'spilling');
RESET ROLE;
SELECT plan_lines(:'spilling', 'Lookup Key') AS lookups, pg_temp.counted(:'spilling');

-- The planner may put an outer value in a policy's place.  EXPLAIN ANALYZE then builds nothing, as BUFFERS would show its size.
\set keyed 'SELECT sum((SELECT count(note) FROM staff WHERE level = g AND salary > 9)) FROM generate_series(1, 5) g'
SELECT counter(:'keyed', 'Probes') AS probes;
ALTER POLICY p ON staff USING (level = reader);
SET ROLE regress_lookup_clerk;
SELECT same_rows(:'keyed'), plan_lines(:'keyed', 'Lookup Key') AS lookups, counter(:'keyed', 'Probes') AS probes;
RESET ROLE;

-- A policy with a subquery comes before the key, and does not cost the lookup.
ALTER POLICY p ON staff USING (level IN (SELECT generate_series(2, 3)));
SET ROLE regress_lookup_clerk;
SELECT plan_lines(query, 'Filter: .*SubPlan.*AND') AS policy_first, plan_lines(query, 'Lookup Key') AS lookups, same_rows(query)
FROM (VALUES ('SELECT (SELECT max(note) FROM staff WHERE id = g) FROM generate_series(1, 5) g')) cases(query);
RESET ROLE;

SET client_min_messages = warning;
DROP SCHEMA lookup_hidden CASCADE;
DROP OWNED BY regress_lookup_clerk;
DROP ROLE regress_lookup_clerk;
