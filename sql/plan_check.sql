-- Where a plan with a failing expression or a side effect is shown to be as safe as stock's.
-- test/faults/cases/ has the statements that stock runs only by luck.
\set regress `echo "$SJ_ROOT"`/test/regress
\i :regress/rewrite.sql

-- From above: the expression is computed on the result, whatever plan finds that.
SELECT try('SELECT code::int FROM codes WHERE code NOT IN (TABLE malformed)');
SELECT try('SELECT code::int + 1 FROM codes WHERE code NOT IN (TABLE malformed) ORDER BY 1 LIMIT 2');
SELECT try('SELECT k, 100 * sum(code::int) / count(*) FROM codes WHERE code NOT IN (TABLE malformed) GROUP BY k');
SELECT try('SELECT (SELECT count(*) FROM o WHERE k NOT IN (SELECT k FROM codes)) * 100 / (SELECT count(*) FROM o)');
SELECT try('SELECT id, (SELECT v FROM o WHERE o.id = c.id) FROM codes c WHERE code NOT IN (TABLE malformed)');
SELECT try('SELECT DISTINCT 10 / o.id FROM o JOIN t ON t.k = o.k');
SELECT try('WITH c AS MATERIALIZED (SELECT code::int FROM codes WHERE code NOT IN (TABLE malformed)) TABLE c');
CREATE TABLE parts (LIKE codes) PARTITION BY HASH (id);
CREATE TABLE part0 PARTITION OF parts FOR VALUES WITH (MODULUS 2, REMAINDER 0);
CREATE TABLE part1 PARTITION OF parts FOR VALUES WITH (MODULUS 2, REMAINDER 1);
INSERT INTO parts TABLE codes;
SELECT try('SELECT code::int FROM parts WHERE code NOT IN (TABLE malformed)');

-- Not if the plan decides which rows those are.
SELECT try('SELECT 10 / id FROM o WHERE k NOT IN (SELECT k FROM codes) LIMIT 20');
SELECT try('SELECT sum(10 / id) FROM (SELECT id FROM o WHERE k NOT IN (SELECT k FROM codes) LIMIT 20) s');

-- From below: stock computes it on the same rows of the same tables, or on more.
SELECT try('SELECT id FROM o WHERE k NOT IN (SELECT 10 / id FROM t)');
SELECT try('SELECT id FROM o WHERE k NOT IN (SELECT k FROM t WHERE 10 / id > 1) LIMIT 20');
SELECT try('SELECT id FROM (SELECT * FROM o WHERE 10 / id > 1 OFFSET 0) o WHERE k NOT IN (SELECT k FROM codes)');
SELECT try('SELECT id FROM (SELECT id, 10 / id AS k FROM o ORDER BY id LIMIT 5) o WHERE k NOT IN (SELECT k FROM codes)');

-- Not if NOT IN comes first, or stops at a match.
SELECT try('SELECT id FROM codes WHERE code NOT IN (TABLE malformed) AND code::int > 1');
SELECT try('SELECT id FROM o WHERE k NOT IN (SELECT 10 / id FROM t WHERE t.v = o.v)');

-- The unsafe match is left out, and the other stays.
SELECT try('SELECT id FROM o WHERE k NOT IN (SELECT k FROM codes)
            UNION ALL SELECT id FROM codes WHERE code NOT IN (TABLE malformed) AND code::int > 1');

-- The join alone is checked too.  An empty right side spares stock the left rows.
CREATE TABLE many AS SELECT g AS id, g % 10 AS k FROM generate_series(1, 2000) g;
ANALYZE many;
\set guarded 'SELECT id FROM many m WHERE 10 / (2000 - id) >= 0 AND EXISTS (SELECT FROM codes c WHERE c.k = m.k AND c.code = lower(c.code) || ''x'')'
SELECT plan_lines(:'guarded', 'SemiJoin', 'force'), same_rows(:'guarded', 'force');
SET pg_semijoin.mode = force;
SELECT reason FROM pg_semijoin_explain(:'guarded') WHERE feature = 'build_left';
\set safe 'SELECT code::int FROM codes c WHERE k < 8 AND EXISTS (SELECT FROM many m WHERE m.k = c.k)'
SELECT plan_lines(:'safe', 'SemiJoin'), same_rows(:'safe');

-- A function may stop after one row, so there only a sort or an aggregate reads to the end.
CREATE FUNCTION is_rewritten_inside(query text) RETURNS bool LANGUAGE plpgsql AS $$
DECLARE
  result record;
BEGIN
  PERFORM pg_semijoin_stats_reset();
  EXECUTE query INTO result;
  RETURN EXISTS (SELECT FROM pg_semijoin_stats() WHERE feature = 'rewrite_to_semijoin' AND executions > 0);
END $$;
SELECT tail, is_rewritten_inside('SELECT 10 / id FROM o WHERE k NOT IN (SELECT k FROM codes) ' || tail)
FROM unnest(ARRAY['', 'ORDER BY 1']) tail;
SELECT is_rewritten_inside('SELECT sum(10 / id) * 2 FROM o WHERE k NOT IN (SELECT k FROM codes)');
RESET pg_semijoin.mode;

-- A value that reads no row is tried at the start.  If it fails, stock's plan runs.
SET app.tenant = 10;
SET pg_semijoin.mode = force;
SET plan_cache_mode = force_generic_plan;
PREPARE tenant(int, int) AS SELECT id FROM o
WHERE k NOT IN (SELECT k FROM t WHERE id < $1) AND v = current_setting('app.tenant')::int AND id < 10 / $2 ORDER BY 1;
SELECT plan_lines('EXECUTE tenant(3, 1)', 'Rewritten'), same_rows('EXECUTE tenant(3, 1)');
-- The NULL among all of t's keys keeps every row from both values.
SELECT plan_lines('EXECUTE tenant(99, 0)', 'Rewritten'), same_rows('EXECUTE tenant(99, 0)');
EXECUTE tenant(3, 1);
SET app.tenant = 'none';
EXECUTE tenant(99, 1);
-- Where a row does get that far, it is stock's error.
EXECUTE tenant(3, 1);
RESET pg_semijoin.mode;
SELECT try('SELECT id FROM o WHERE k NOT IN (SELECT k FROM codes) AND now() - interval ''1 day'' > ''2020-01-01''::timestamptz');

-- A side effect on the result happens as often in any plan.
CREATE SEQUENCE calls;
CREATE TABLE copies (id int, n bigint DEFAULT nextval('calls'));
SELECT try('INSERT INTO copies SELECT id FROM o WHERE k NOT IN (SELECT k FROM codes) RETURNING id'), currval('calls');
SELECT try('SELECT id FROM o WHERE k NOT IN (SELECT k FROM codes) ORDER BY random()');
SELECT try('SELECT nextval(''calls'') > ALL (SELECT -o.v FROM o JOIN t ON t.k = o.k WHERE o.v > 0)');

-- PostgreSQL 15 keeps a hash table although an outer value in a window's run condition below it has changed.
-- Its answer then depends on its plan.
SELECT same_rows('SELECT n, (SELECT count(*) FROM o WHERE id NOT IN (
                    SELECT id FROM (SELECT id, row_number() OVER (ORDER BY id) AS place FROM t) s WHERE place <= n))
                  FROM generate_series(1, 3) n', 'force');
ROLLBACK;
