-- Where the node looks cheaper but may be slower, beside the nearest case that it takes.
\set regress `echo "$SJ_ROOT"`/test/regress
\i :regress/join.sql
SET pg_semijoin.mode = on;
SET pg_semijoin.build_left_min_right_size = 0;
SET pg_semijoin.build_left_min_ratio = 0;

-- Our nodes, whether the rows are stock's, and the verdict on the join.
CREATE FUNCTION verdict(query text) RETURNS text LANGUAGE sql AS $$
  SELECT try(query) || '; ' || string_agg(DISTINCT reason, ', ')
  FROM pg_semijoin_explain(query)
  WHERE feature IN ('build_left', 'summary_join') AND reason NOT IN ('several_comparisons', 'no_witness_form')
$$;

-- ANALYZE reads every row of these, so the estimates are the same each time.
CREATE TABLE l (k int PRIMARY KEY, a int, b int, c int);
CREATE TABLE r (k int, v int, few int);
CREATE TABLE indexed (LIKE r);
INSERT INTO l SELECT i, i % 2, 1 - i % 2, i % 10 FROM generate_series(1, 600) i;
INSERT INTO r SELECT i % 3000, i, i % 10 FROM generate_series(1, 24000) i;
INSERT INTO indexed SELECT * FROM r ORDER BY k;
CREATE INDEX ON indexed (k);
VACUUM ANALYZE l, r, indexed;

-- Stopped early.  One left row is expected, so stock loops, and has its first row at once.
\set looped 'SELECT k FROM l WHERE k #+ 0 = k AND a #+ 0 = a AND EXISTS (SELECT FROM r WHERE r.k = l.k)'
SELECT name, verdict(format(frame, :'looped')) FROM (VALUES
  ('all rows', '%s'),
  ('limit', 'SELECT count(*) FROM (%s LIMIT 3) s'),
  ('limit after a sort', '%s ORDER BY c, a, k LIMIT 3'),
  ('limit after an aggregate', 'SELECT count(*) FROM (%s) s LIMIT 3'),
  ('exists', 'SELECT EXISTS (%s)'),
  ('subquery', 'SELECT count(*) FROM (%s OFFSET 0) s'),
  ('limit above a subquery', 'SELECT 1 FROM (%s OFFSET 0) s LIMIT 3'),
  ('limit above a union', 'SELECT 1 FROM (%s UNION ALL SELECT 0) s LIMIT 3'),
  ('limit above a CTE', 'WITH s AS MATERIALIZED (%s) SELECT 1 FROM s LIMIT 3'),
  ('aggregate in a CTE', 'WITH s AS MATERIALIZED (SELECT count(*) FROM (%s) q) SELECT 1 FROM s LIMIT 3'),
  ('row_number', 'SELECT n FROM (SELECT row_number() OVER () AS n FROM (%s) q) s WHERE n < 3'),
  ('inside another EXISTS', 'SELECT 1 FROM l o WHERE o.k = 1 AND EXISTS (SELECT FROM (%s OFFSET 0) s WHERE s.k + o.k > 0)')
) cases (name, frame);
SELECT plan_lines('DECLARE c CURSOR FOR ' || :'looped', 'SemiJoin', mode) FROM unnest('{on, force}'::text[]) mode;

-- With all rows wanted, the node replaces the loop and reads the right side once.
SELECT try(replace(:'looped', 'EXISTS', test), '$.Plans[0]."Plan Rows" == 1', '$.Plans[1]."Actual Loops" == 1')
FROM unnest('{EXISTS, NOT EXISTS}'::text[]) test;

-- No lookup can rescue a loop without a plain key, so the node replaces it even where it saves no cost.
SET work_mem = '64kB';
SELECT try('WITH c AS MATERIALIZED (TABLE r) SELECT k FROM l WHERE k + 0 = k AND a + 0 = a AND ' || test)
FROM unnest(ARRAY['c NOT IN (SELECT few FROM c)', 'EXISTS (SELECT FROM c WHERE c.few IS NOT DISTINCT FROM l.c)']) test;
RESET work_mem;

-- A hash join reads the whole right side first, so the node may do as much.
SET enable_nestloop = off;
SELECT verdict('SELECT count(*) FROM (SELECT FROM l WHERE k < 99 AND EXISTS (SELECT FROM r WHERE r.k = l.k) LIMIT 90) s');
SELECT verdict('SELECT count(*) FROM (SELECT FROM r a WHERE EXISTS (SELECT FROM r WHERE r.k = a.k AND r.v > a.v) LIMIT 9) s');
-- A merge of two indexes reads neither.
SET enable_hashagg = off;
SELECT verdict('SELECT max(k) FROM (SELECT k, row_number() OVER (ORDER BY k) AS n FROM l
                WHERE EXISTS (SELECT FROM indexed r WHERE r.k = l.k)) s WHERE n <= 20');
RESET enable_hashagg;
RESET enable_nestloop;
-- A hashed NOT IN reads one left row for its first, so the node does not read them all.
SET pg_semijoin.rewrite_to_semijoin = force;
SELECT try(format('SELECT count(*) FROM (SELECT FROM r WHERE v < 2000 AND k NOT IN (SELECT v + 300 FROM indexed) %s) s', tail))
FROM unnest(ARRAY['OFFSET 0', 'LIMIT 1']) tail;
RESET pg_semijoin.rewrite_to_semijoin;

-- Merging two indexes takes no memory, so the node stands in only if it need not spill.
CREATE TABLE names AS SELECT md5(i::text) AS name FROM generate_series(1, 4000) i ORDER BY 1;
CREATE TABLE uses AS SELECT name FROM names, generate_series(1, 6) ORDER BY 1;
CREATE INDEX ON names (name);
CREATE INDEX ON uses (name);
VACUUM ANALYZE names, uses;
SET enable_nestloop = off;
SET work_mem = '64kB';
SELECT verdict('SELECT count(*) FROM names n WHERE NOT EXISTS (SELECT FROM uses u WHERE u.name = n.name)');
RESET work_mem;
SELECT verdict('SELECT count(*) FROM names n WHERE NOT EXISTS (SELECT FROM uses u WHERE u.name = n.name)');
RESET enable_nestloop;

-- Index probes are given up only for left rows that are sure to come.
SET enable_mergejoin = off;
SET random_page_cost = 1;
\set probed 'SELECT k FROM l WHERE %s AND NOT EXISTS (SELECT FROM indexed r WHERE r.k = l.k %s)'
SELECT condition, verdict(format(:'probed', condition, '')) FROM unnest(ARRAY[
  'true', 'k < 5', 'c < 9', 'k > (SELECT 595)']) condition;
-- With a residual the probes may be quadratic, so statistics count too, but no guess does.
SELECT condition, verdict(format(:'probed', condition, 'AND r.v < l.c')) FROM unnest(ARRAY[
  'c < 9', 'c < 9 AND k > 30', 'k < 5', 'k + 0 <> 5', 'a = 1 AND b = 1']) condition;
SET plan_cache_mode = force_generic_plan;
PREPARE generic (int) AS SELECT k FROM l WHERE k <> $1 AND NOT EXISTS (SELECT FROM indexed r WHERE r.k = l.k AND r.v < l.c);
SELECT joins('EXECUTE generic (0)');
SET plan_cache_mode = force_custom_plan;
SELECT joins('EXECUTE generic (0)');
RESET plan_cache_mode;
-- Stock may also probe the left side, with the right side's keys.
SELECT verdict('SELECT v FROM indexed WHERE k IN (SELECT c FROM l WHERE l.k < 3)');
RESET random_page_cost;
RESET enable_mergejoin;

-- Run again.  Stock hashes the right side once for all runs, unless that has the parameter.
\set repeated 'SELECT (SELECT count(*) FROM l WHERE k < 50 AND %s AND EXISTS (SELECT FROM r WHERE r.k = l.k AND %s)) FROM generate_series(1, 3) n'
SELECT verdict(format(:'repeated', on_left, on_right)) FROM (VALUES
  ('l.k > n', 'true'), ('l.k > n', 'r.v > (SELECT 0)'), ('true', 'r.v > n'), ('l.k > n', 'r.v > l.c')) cases (on_left, on_right);
SELECT try('SELECT (SELECT count(*) FROM l WHERE l.k = n AND c NOT IN (SELECT v FROM r)) FROM generate_series(1, 3) n') !~ 'build left';

-- Each right row would meet all left rows of its key.
SET enable_nestloop = off;
SELECT verdict(format('SELECT k FROM l WHERE EXISTS (SELECT FROM r WHERE %s AND r.v #+ l.k > 9)', key))
FROM unnest('{r.few = l.c, r.k = l.k}'::text[]) key;
-- A range is searched instead, unless the keys have too few rows to pay for sorting them.
SELECT verdict(format('SELECT count(*) FROM r a WHERE NOT EXISTS (SELECT FROM r WHERE %s AND r.few > a.few AND r.v < a.v)', key))
FROM unnest('{r.k = a.k, r.v = a.v}'::text[]) key;

\i :regress/end.sql
