-- Scalar subqueries that only ask whether there is a row become EXISTS.
\set regress `echo "$SJ_ROOT"`/test/regress
\i :regress/rewrite.sql

CREATE FUNCTION run_as(query text) RETURNS text LANGUAGE sql AS $$
  SELECT try(query) || CASE WHEN plan_lines(query, 'SubPlan|InitPlan', 'force') = 0 THEN '; join' ELSE '; subplan' END
$$;

-- Every way to compare a count with zero, and the comparisons that need the count.
SELECT test, run_as('SELECT id FROM o WHERE ' || format(test, '(SELECT count(*) FROM t WHERE t.k = o.k)'))
FROM unnest(ARRAY['%s > 0', '%s >= 1', '%s <> 0', '%s = 0', '%s < 1', '%s <= 0', '0 < %s', '1 > %s', '0 = %s',
                  '%s > 0::bigint', '%s = ''0''', '%s > 1', '%s = 1', '%s >= 0', '1 >= %s', '%s > 0.5', '%s > v']) test;

-- Which rows the aggregate takes.
SELECT subquery, run_as(format('SELECT id FROM o WHERE (SELECT %s FROM t WHERE t.k = o.k) = 0', subquery))
FROM unnest(ARRAY['count(id)', 'count(v)', 'count(DISTINCT v)', 'count(1)', 'count(NULL::int)', 'count(ROW(v, w))',
                  'count(*) FILTER (WHERE w > 1)', 'count(v) FILTER (WHERE w > o.id)', 'sum(v)',
                  'count(*) - 1', 'count(9 / id)', 'count(shaky(v))']) subquery;
SELECT rest, run_as(format('SELECT id FROM o WHERE (SELECT count(*) FROM t WHERE t.k = o.k %s) = 0', rest))
FROM unnest(ARRAY['LIMIT 1', 'ORDER BY max(v)', 'LIMIT 0', 'OFFSET 1', 'GROUP BY k', 'GROUP BY ()',
                  'HAVING count(*) > 1']) rest;
SELECT run_as('SELECT id FROM o WHERE (SELECT count(*) FROM codes c WHERE c.k = o.k AND code::int > 0) > 0');
SELECT run_as('SELECT k FROM o GROUP BY k HAVING (SELECT count(o.v)) > 0');
SELECT run_as('SELECT id FROM o WHERE (SELECT count(*) FROM t JOIN codes c ON c.id = t.id AND t.k = o.k) > 0');
SELECT why('SELECT id FROM o WHERE (SELECT count(*) FROM t WHERE t.k = o.k) > 0');

-- Casts, and Django's count of the one group that the correlation leaves.
SELECT test, run_as('SELECT id FROM o WHERE ' || format(test, 'FROM t WHERE t.k = o.k'))
FROM unnest(ARRAY[
  '(SELECT count(*) %s)::int > 0',
  'coalesce((SELECT count(v) %s), 0) = 0',
  'coalesce((SELECT count(v) %s GROUP BY t.k), 0) = 0',
  'coalesce((SELECT count(*) %s AND t.w = 1 GROUP BY t.k, t.w), 0) > 0',
  'v = 1 OR coalesce((SELECT count(*) %s GROUP BY t.k), 0) = 0',
  '(SELECT count(*) %s GROUP BY t.k) > 0',
  '(SELECT max(v) %s GROUP BY t.k) IS NOT NULL',
  'coalesce((SELECT count(*) %s GROUP BY t.k), 1) = 0',
  'coalesce((SELECT count(*) %s GROUP BY t.k HAVING count(*) > 1), 0) = 0',
  'coalesce((SELECT count(*) %s AND id < 4 AND w > 0 GROUP BY w), 0) = 0']) test;

-- The cast or the comparison may be inside, and a first row may give a flag.
SELECT test, run_as('SELECT id FROM o WHERE ' || format(test, 'FROM t WHERE t.k = o.k'))
FROM unnest(ARRAY[
  '(SELECT count(*)::int %s) > 0',
  '(SELECT coalesce(count(v), 0) %s) = 0',
  '(SELECT count(*) > 0 %s)',
  '(SELECT count(v) = 0 %s)',
  '(SELECT count(*) > 1 %s)',
  '(SELECT true %s LIMIT 1)',
  '(SELECT false %s LIMIT 1)',
  'NOT (SELECT true %s LIMIT 1)',
  '(SELECT 1 %s LIMIT 1) = 1',
  '(SELECT 1 %s LIMIT 1) = 2',
  '(SELECT 1 %s LIMIT 1) = 0',
  '(SELECT 1 %s LIMIT 1) <> 1',
  'coalesce((SELECT 1 %s LIMIT 1), 0) = 0',
  'v = 1 OR (SELECT 1 %s LIMIT 1) > 0',
  'NOT (v = 1 OR (SELECT 1 %s LIMIT 1) > 0)']) test;

-- Where it cannot be a join, it still stops at the first row.
SELECT run_as('SELECT id FROM o WHERE v = 1 OR (SELECT count(v) FROM t WHERE t.k = o.k) = 0');
SELECT run_as('SELECT id FROM o WHERE (SELECT count(*) FROM t WHERE v > 25) > 0');
SELECT run_as('DELETE FROM o WHERE (SELECT count(*) FROM t WHERE t.k = o.k) = 0 RETURNING id');

-- min and max are NULL exactly if they have no value to take.
SELECT run_as('SELECT id FROM o WHERE (SELECT max(v) FROM t WHERE t.k = o.k) IS NULL');
SELECT run_as('SELECT id FROM o WHERE (SELECT min(id) FROM t WHERE t.k = o.k) IS NOT NULL');
SELECT run_as('SELECT id FROM o WHERE (SELECT array_agg(v) FROM t WHERE t.k = o.k) IS NULL');

-- LIMIT 1, if no row has a NULL.
SELECT subquery, run_as(format('SELECT id FROM o WHERE (%s) IS NOT NULL', subquery))
FROM unnest(ARRAY[
  'SELECT id FROM t WHERE t.k = o.k LIMIT 1',
  'SELECT k FROM t WHERE t.k = o.k LIMIT 1',
  'SELECT 1 FROM t WHERE t.k = o.k ORDER BY v LIMIT 1',
  'SELECT v FROM t WHERE t.k = o.k AND v > 10 LIMIT 1',
  'SELECT w FROM t WHERE t.k = o.k ORDER BY id DESC LIMIT 1',
  'SELECT id FROM t WHERE t.k = o.k ORDER BY id LIMIT 1 OFFSET 1',
  'SELECT id FROM t WHERE t.k = o.k ORDER BY id FETCH FIRST ROW WITH TIES',
  'SELECT count(*) FROM t WHERE t.k = o.k LIMIT 1',
  'SELECT t FROM t WHERE t.k = o.k ORDER BY id LIMIT 1',
  'SELECT id FROM t WHERE t.id = o.k']) subquery;
SELECT run_as('SELECT id FROM o WHERE (SELECT id FROM t WHERE t.k = o.k LIMIT 1) IS NULL');
SELECT run_as('SELECT id FROM o WHERE v = 1 OR (SELECT id FROM t WHERE t.k = o.k LIMIT 1) IS NULL');

ROLLBACK;
