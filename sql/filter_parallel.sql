-- Key filters in parallel plans.
\set regress `echo "$SJ_ROOT"`/test/regress
\i :regress/filter.sql

CREATE TABLE fact AS SELECT i AS id, i % 3000 AS k, (i % 3000)::text AS tag FROM generate_series(1, 30000) i;
CREATE TABLE dim AS SELECT i AS k, i::text AS tag FROM generate_series(1, 12000) i;
CREATE TEMP TABLE leaders AS SELECT i * 50 AS k FROM generate_series(1, 5) i;
ANALYZE fact, dim, leaders;
SET max_parallel_workers_per_gather = 2;
SET parallel_setup_cost = 0;
SET parallel_tuple_cost = 0;
SET min_parallel_table_scan_size = 0;

-- The participants merge their shares of a Parallel Hash's keys, and the rows
-- that they skip add up, with or without the leader and the workers.
\set shared 'SELECT count(*) FROM fact f JOIN dim d ON d.k = f.k WHERE d.k % 10 < 3'
SELECT plan_lines(:'shared', 'Parallel Hash Join'), try(:'shared'), skipped(:'shared');
SET parallel_leader_participation = off;
SELECT try(:'shared'), skipped(:'shared');
RESET parallel_leader_participation;
SET max_parallel_workers = 0;
SELECT try(:'shared'), skipped(:'shared');
RESET max_parallel_workers;

-- Shares that are already bitmaps or Bloom filters, and batches
SET work_mem = '64kB';
SELECT key, try(format('SELECT count(*) FROM fact f JOIN dim d USING (%s) WHERE d.k + 0 > 1500', key))
FROM unnest('{k, tag}'::text[]) key;
RESET work_mem;

-- Each worker builds a table of its own, after it has read one outer row.
SET enable_parallel_hash = off;
SELECT plan_lines(:'shared', 'Parallel Hash Join'), try(:'shared'), skipped(:'shared') BETWEEN 21007 AND 21010;
RESET enable_parallel_hash;

-- The Gather runs again.
SET enable_nestloop = on;
SET enable_material = off;
\set again 'SELECT * FROM generate_series(1, 3) LEFT JOIN (' :shared ') q ON true'
SELECT plan_lines(:'again', 'Parallel Hash Join'), try(:'again'), skipped(:'again');
RESET enable_material;
SET enable_nestloop = off;

-- A temporary table keeps its join in the leader, above the Gather.
\set across 'SELECT * FROM fact f RIGHT JOIN leaders USING (k)'
SELECT try(:'across'), skipped(:'across');
SELECT try('SELECT * FROM fact f JOIN leaders USING (k)');
\set groups 'SELECT * FROM (SELECT k, 1 / (count(*) / 10) FROM fact GROUP BY k) f(k, x) JOIN leaders USING (k) WHERE x = 1'
SET parallel_tuple_cost = 0.001;
SELECT try(:'groups'), skipped(:'groups');
SET parallel_leader_participation = off;
SELECT try(:'groups'), skipped(:'groups');
SET max_parallel_workers = 0;
SELECT try(:'groups'), skipped(:'groups');

\i :regress/end.sql
