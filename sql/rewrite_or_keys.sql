-- EXISTS or NOT EXISTS with OR between its keys becomes one join for each.
\set regress `echo "$SJ_ROOT"`/test/regress
\i :regress/rewrite.sql

CREATE FUNCTION run_as(query text) RETURNS text LANGUAGE sql AS $$
  SELECT try(query) || '; ORs: ' || plan_lines(query, 'Filter: .* OR ', 'force')
$$;

SELECT condition, run_as(format('SELECT id FROM o WHERE NOT EXISTS (SELECT FROM t WHERE %s)', condition))
FROM unnest(ARRAY[
  't.k = o.v OR t.w = o.k',
  'w > 1 AND (o.k = t.k OR t.v = o.v OR t.id = o.v)',
  't.id <> o.id AND (t.k = o.k AND w = 2 OR t.v = o.v AND w = 1) LIMIT 1',
  'w = 2 AND t.id IN (o.k, o.v)',
  'w = 2 AND (t.id IN (o.k, o.v) OR o.id IN (t.k, t.w))',
  'w = 2 AND t.id IN (o.k, 3)',
  't.id NOT IN (o.k, o.v)',
  'k = 4 AND (t.v IS NOT DISTINCT FROM o.v OR t.id = o.k)',
  't.k = o.k OR t.v > o.v',
  't.id = o.id AND (t.k = o.k OR t.v = o.v)',
  't.k = o.k AND t.v = o.v OR t.k = o.k AND t.id = o.id',
  't.k = o.k OR t.v = o.v HAVING count(*) > 1',
  't.k = o.k OR t.v = o.v OFFSET 1',
  '(t.k = o.k OR t.v = o.v) AND shaky(w) > 1']) condition;
SELECT run_as('WITH c AS (TABLE codes) SELECT id FROM o WHERE NOT EXISTS (SELECT FROM c WHERE c.k = o.k OR c.id = o.v)');
SELECT run_as('DELETE FROM o WHERE NOT EXISTS (SELECT FROM codes c WHERE c.k = o.k OR c.id = o.v) RETURNING id');

-- The same, written as a join.
SELECT query, run_as(query) FROM unnest(ARRAY[
  'SELECT o.id FROM o LEFT JOIN t ON t.k = o.v OR t.w = o.k WHERE t.id IS NULL',
  'SELECT o.id FROM o LEFT JOIN t ON t.id IN (o.k, o.v) AND t.w = 2 WHERE t.id IS NULL',
  'SELECT o.id, t.v FROM o LEFT JOIN t ON t.k = o.v OR t.w = o.k WHERE t.id IS NULL',
  'SELECT DISTINCT o.v FROM o JOIN t ON t.k = o.v OR t.w = o.k']) query;

-- Under IS TRUE, the first condition guards the second.
SELECT try('SELECT DISTINCT o.id FROM o JOIN codes c ON c.k = o.k WHERE (o.id < 0 AND c.code::int > 0) IS TRUE');

-- Under EXISTS, a row comes out once however many rows and arms match it.
SELECT condition, try(q), plan_lines(q, 'Left Join|Right Join', 'force') AS left_joins
FROM unnest(ARRAY[
  'w = 1 AND (t.k = o.k OR t.v = o.v)',
  'w > 1 AND (o.k = t.k OR t.v::bigint = o.v OR t.id = o.v) LIMIT 1',
  'w = 2 AND t.id IN (o.k, o.v)',
  't.k::text::varchar IN (o.k::text::varchar, o.v::text::varchar)',
  't.k::text = o.k::text COLLATE caseless OR t.v = o.v',
  't.k = o.k AND w = 2 OR t.v = o.v',
  't.id <> o.id AND (t.k = o.k OR t.v = o.v)',
  't.k = o.k OR t.v = o.v + 1']) condition,
  format('SELECT id FROM o WHERE EXISTS (SELECT FROM t WHERE %s)', condition) q;
\set test 'EXISTS (SELECT FROM t WHERE t.k = o.k OR t.w = c.k)'
SELECT try('SELECT o.id, count(*) FROM o, codes c WHERE ' || :'test' || ' GROUP BY 1');
SELECT try('SELECT * FROM o LEFT JOIN codes c USING (id) WHERE ' || :'test');
SELECT try('SELECT * FROM o, codes c WHERE ' || :'test' || ' FOR UPDATE');

-- The subquery must give the same rows twice.
SELECT run_as('SELECT id FROM o WHERE NOT EXISTS (SELECT FROM t TABLESAMPLE SYSTEM (100) WHERE t.k = o.k OR t.v = o.v)');
SELECT run_as('SELECT id FROM o WHERE NOT EXISTS (SELECT FROM (TABLE t LIMIT 3) t WHERE t.k = o.k OR t.v = o.v)');

-- Only the first arm keeps o.k = 0 from the division, or the want of a row.
CREATE TABLE zero AS SELECT 0 AS k, 3 AS v;
ANALYZE zero;
SELECT condition, run_as(format('SELECT id FROM o WHERE NOT EXISTS (SELECT FROM zero z WHERE %s)', condition))
FROM unnest(ARRAY[
  'z.k = o.k OR z.v = 9 / o.k',
  'z.k > 0 AND (z.v = 9 / o.k OR z.k = o.k)']) condition;

ROLLBACK;
