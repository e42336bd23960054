-- ANY, ALL, searches in ARRAY(), and subqueries that the planner does not flatten.
\set regress `echo "$SJ_ROOT"`/test/regress
\i :regress/rewrite.sql

CREATE FUNCTION run_as(query text) RETURNS text LANGUAGE sql AS $$
  SELECT try(query) || CASE WHEN plan_lines(query, 'SubPlan|InitPlan', 'force') = 0 THEN '; join' ELSE '; subplan' END
$$;

-- Groups with no row, with NULLs and with nothing else; NULLs on the left too.
SELECT test, run_as('SELECT id FROM o WHERE ' || format(test, '(SELECT v FROM t WHERE t.k = o.k)'))
FROM unnest(ARRAY['v >= ALL %s', 'v < ALL %s', 'v = ALL %s', 'NOT v >= ALL %s', 'NOT v <> ALL %s', 'NOT v < ANY %s',
                  '(v > ALL %s) IS TRUE', '(v > ALL %s) IS FALSE', '(v > ALL %s) IS NOT FALSE', 'id = 1 OR v > ALL %s',
                  'v + 1 > ALL %s']) test;
SELECT run_as('SELECT id FROM o WHERE id > ALL (SELECT id FROM t WHERE t.k = o.k)');
SELECT run_as('SELECT id FROM o WHERE (v, id) >= ALL (SELECT v, w FROM t WHERE t.k = o.k)');
SELECT run_as('SELECT id FROM o WHERE (k, v) = ALL (SELECT k, v FROM t WHERE t.k = o.k)');
SELECT run_as('SELECT id FROM o WHERE v > ALL (SELECT max(k) FROM codes GROUP BY code)');
SELECT run_as('SELECT id FROM o WHERE v > ALL (SELECT max(v) FROM t WHERE t.k = o.k GROUP BY w)');
SELECT run_as('SELECT id FROM o WHERE v > ALL (SELECT code::int FROM codes c WHERE c.k = o.k)');
SELECT run_as('UPDATE o SET v = 0 WHERE v >= ALL (SELECT v FROM t WHERE t.k = o.k) RETURNING id');

-- From version 17 the planner makes these joins by itself.
SELECT test, same_rows(q, 'force'), plan_lines(q, 'SubPlan', 'force')
FROM unnest(ARRAY['v IN', 'v < ANY']) test,
     format('SELECT id FROM o WHERE %s (SELECT v FROM t WHERE t.k = o.k ORDER BY w)', test) q;

-- DISTINCT may not go where the comparison tells its equal values apart.
SELECT run_as('SELECT id FROM o WHERE v > ALL (SELECT DISTINCT v FROM t WHERE t.k = o.k)');
SELECT run_as('SELECT id FROM o WHERE v::numeric > ALL (SELECT DISTINCT v FROM t WHERE t.k = o.k)');

-- ARRAY(), with and without a NULL, and empty.
SELECT test, filter, run_as(format('SELECT id FROM o WHERE %s (ARRAY(SELECT k FROM t WHERE %s))', test, filter))
FROM unnest(ARRAY['k = ANY', 'k <> ALL']) test, unnest(ARRAY['k > 2', 'id > 9', 'id < 0']) filter;
SELECT run_as('SELECT id FROM o WHERE v = 1 OR NOT k = ANY (ARRAY(SELECT k FROM t WHERE k > 2))');
SELECT run_as('SELECT id FROM o WHERE v <> ALL (ARRAY(SELECT v FROM t WHERE t.k = o.k))');
SELECT run_as('SELECT id FROM codes WHERE code <> ALL (ARRAY(SELECT code::varchar FROM malformed))');
SELECT run_as('SELECT id FROM o WHERE k > ALL (ARRAY(SELECT k FROM codes))');
SELECT run_as('SELECT id FROM o WHERE k = ANY (ARRAY(SELECT ARRAY[id, k] FROM codes))');
SELECT run_as('SELECT id FROM o WHERE k::money = ANY (ARRAY(SELECT k::money FROM codes))');
SELECT run_as('SELECT id FROM o WHERE 2 = ANY (ARRAY(SELECT k FROM codes))');
SELECT run_as('SELECT id FROM o WHERE k = ANY (ARRAY(SELECT shaky(k) FROM codes))');
SELECT run_as('SELECT id FROM codes WHERE code <> ALL (ARRAY(TABLE malformed)) AND code::int + id + id + id + id + id > 1');
SELECT run_as('DELETE FROM o WHERE k = ANY (ARRAY(SELECT k FROM codes)) RETURNING id');

-- Left to the costs, a long array is replaced, unless an index can use it.
CREATE TABLE many AS SELECT g AS indexed, g AS plain FROM generate_series(1, 10000) g;
CREATE INDEX ON many (indexed);
CREATE TABLE wanted AS SELECT g * 7 AS k FROM generate_series(1, 500) g;
ANALYZE many, wanted;
SELECT test, (SELECT reason = 'applied' FROM decisions(q, 'on') LIMIT 1), same_rows(q, 'on')
FROM unnest(ARRAY['plain <> ALL (ARRAY(TABLE wanted))', 'plain = ANY (ARRAY(TABLE wanted))',
                  'indexed = ANY (ARRAY(TABLE wanted))', 'plain = ANY (ARRAY(SELECT k FROM codes))']) test,
     format('SELECT plain FROM many WHERE %s', test) q;

-- EXISTS and IN under something that hides them from the planner.
SELECT test, run_as('SELECT id FROM o WHERE ' || format(test, 'EXISTS (SELECT 1 FROM t WHERE t.k = o.k AND w > 1 LIMIT 1)'))
FROM unnest(ARRAY['%s IS TRUE', '%s IS NOT TRUE', '%s = true', '%s = false', 'true <> %s', 'NOT NOT %s',
                  'CASE WHEN %s THEN 1 ELSE 0 END = 1', 'CASE WHEN %s THEN 1 ELSE 0 END = 0',
                  'CASE WHEN %s THEN 1 ELSE 0 END = 2', '%s', '%s IS NULL']) test;
SELECT run_as('SELECT id FROM o WHERE (k IN (SELECT k FROM t)) IS TRUE');
SELECT run_as('SELECT id FROM o WHERE EXISTS (SELECT FROM t WHERE t.k = o.k OFFSET 0) IS TRUE');
SELECT run_as('SELECT id FROM o WHERE EXISTS (SELECT FROM codes c WHERE c.k >= o.k AND c.k <= o.k AND code::int > 0) IS TRUE');
SELECT run_as('DELETE FROM o WHERE EXISTS (SELECT FROM t WHERE t.k = o.k) IS TRUE RETURNING id');

-- A correlation in ON.
SELECT joined, run_as(format('SELECT id FROM o WHERE NOT EXISTS (SELECT FROM t %s)', joined))
FROM unnest(ARRAY[
  'JOIN codes c ON c.id = t.id AND t.k = o.k',
  'JOIN codes c ON c.id = t.id AND t.k = o.k LEFT JOIN malformed m USING (code) WHERE m.code IS NULL',
  'LEFT JOIN codes c ON c.id = t.id AND c.k = o.k WHERE c.id IS NULL AND t.id = 1',
  'LEFT JOIN (codes c JOIN malformed m ON c.k = o.k) ON c.id = t.id WHERE c.id IS NULL AND t.id = 1',
  'JOIN codes c ON c.id = t.id AND t.k = o.k AND 9 / t.id > 0']) joined;

-- ORDER BY and DISTINCT inside IN.
SELECT subquery, try(q), plan_lines(q, 'Sort Key: t\.w', 'force')
FROM unnest(ARRAY[
  'SELECT k FROM t ORDER BY w',
  'SELECT DISTINCT k FROM t',
  'SELECT k FROM t ORDER BY w, id LIMIT 3',
  'SELECT k FROM t ORDER BY w, id OFFSET 12',
  'SELECT DISTINCT ON (w) k FROM t ORDER BY w, id',
  'SELECT k FROM t ORDER BY w, generate_series(1, w)',
  'SELECT k FROM t ORDER BY w, shaky(k)',
  'SELECT 9 / k FROM t WHERE k > 0 ORDER BY w']) subquery,
  format('SELECT id FROM o WHERE k IN (%s)', subquery) q;
SELECT try('DELETE FROM o WHERE k IN (SELECT k FROM t ORDER BY w) RETURNING id');

ROLLBACK;
