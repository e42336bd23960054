-- Very wide and very deep queries give stock's rows, or the usual error.
-- "make bench" measures how long they take to plan.
LOAD 'pg_semijoin';
SET client_min_messages = warning;
SET jit = off;
CREATE SCHEMA large;
SET search_path = large, public;

CREATE TABLE t (id int PRIMARY KEY, k int, v int);
INSERT INTO t VALUES (1, 1, 1), (2, 1, 2), (3, 2, 1), (4, 3, NULL), (5, NULL, 1);
ANALYZE t;

-- Repeats a template, with # for 1 to n and @ for the number before.
CREATE FUNCTION times(n int, template text, separator text DEFAULT ' ') RETURNS text LANGUAGE sql AS $$
  SELECT string_agg(replace(replace(template, '#', i::text), '@', (i - 1)::text), separator ORDER BY i)
  FROM generate_series(1, n) i
$$;
CREATE VIEW v0 AS SELECT a.k FROM t a JOIN t b ON a.k = b.k AND a.v <> b.v;
DO $$ BEGIN EXECUTE times(60, 'CREATE VIEW v# AS SELECT k FROM v@ WHERE k <> -#;'); END $$;

SELECT name, same_rows(query, 'on') AS "on", same_rows(query, 'force') AS force,
       plan_lines(query, 'SemiJoin|min\(', 'force') > 0 AS applied
FROM (VALUES
  ('EXISTS', 'SELECT id FROM t WHERE ' ||
   times(30, 'EXISTS (SELECT FROM t r WHERE r.id = t.id AND r.v <= greatest(t.v, #))', ' AND ')),
  ('NOT IN', 'SELECT id FROM t WHERE ' || times(120, 'k NOT IN (SELECT k FROM t WHERE k > 1 + #)', ' AND ')),
  ('self-joins', 'SELECT id FROM t WHERE ' || times(120, 'k IN (TABLE v0)', ' OR ')),
  -- So many semi joins would take too long to plan, so this one stays as it is.
  ('DISTINCT', 'SELECT DISTINCT t0.k FROM t t0 ' || times(50, 'JOIN t t# ON t#.k = t@.k AND t#.v = 1')),
  ('IS NULL', 'SELECT t0.id FROM t t0 ' || times(50, 'LEFT JOIN t t# ON t#.k = t0.k AND t#.k > #') ||
   ' WHERE ' || times(50, 't#.id IS NULL', ' AND ')),
  ('keys', 'SELECT id FROM t WHERE EXISTS (SELECT FROM t r WHERE ' || times(100, 'coalesce(r.k, #) = coalesce(t.k, #)', ' AND ') || ')'),
  ('NOT IN columns', 'SELECT id FROM t WHERE (' || times(70, 'coalesce(v, #)', ', ') || ') NOT IN (SELECT ' ||
   times(70, 'coalesce(k, #)', ', ') || ' FROM t WHERE k = 1)'),
  ('OR arms', 'SELECT id FROM t WHERE EXISTS (SELECT FROM t r WHERE r.k = t.k AND (' ||
   times(100, 'r.v > greatest(t.v, @)', ' OR ') || '))'),
  ('nested sublinks', 'SELECT id FROM t WHERE ' || times(30, 'k NOT IN (SELECT k FROM t WHERE k > 0 AND') ||
   ' v = 1' || repeat(')', 30)),
  ('nested views', 'SELECT id FROM t WHERE k IN (TABLE v60)'),
  ('nested CTEs', 'WITH c0 AS (TABLE v0), ' || times(60, 'c# AS (SELECT k FROM c@)', ', ') ||
   ' SELECT id FROM t WHERE k IN (TABLE c60)'),
  -- There are 2 ^ 40 ways from the top of this one to the self-join.
  ('shared CTEs', 'WITH c0 AS (TABLE v0), ' ||
   times(40, 'c# AS (SELECT k FROM c@ WHERE k IN (TABLE c@))', ', ') ||
   ' SELECT id FROM t WHERE k IN (TABLE c40)'),
  ('OR between keys', 'SELECT id FROM t t0 WHERE ' ||
   times(30, 'NOT EXISTS (SELECT FROM t t# WHERE (t#.id = t@.k OR t#.id = t@.v) AND t#.id = 2 AND') || ' true' || repeat(')', 30)),
  -- There are as many to the key that makes these DISTINCTs needless.
  ('keys of shared CTEs', 'WITH c0 AS (SELECT id FROM t), ' ||
   times(40, 'c# AS (SELECT a.id FROM c@ a JOIN c@ b ON b.id = a.id)', ', ') ||
   ' SELECT DISTINCT id FROM c40 WHERE EXISTS (SELECT FROM t r WHERE r.k = c40.id)'),
  ('keys of nested joins', 'SELECT DISTINCT id FROM (' || times(40, 'SELECT s.id FROM t, (') || 'SELECT k AS id FROM t' ||
   times(40, ') s WHERE t.id = s.id OFFSET 0') || ') s WHERE EXISTS (SELECT FROM t r WHERE r.k = s.id)')
) q (name, query);

-- The server is slow to plan a join of very many keys, or of very many partitions.
CREATE TABLE p (k int) PARTITION BY LIST (k);
DO $$ BEGIN EXECUTE times(300, 'CREATE TABLE p# PARTITION OF p FOR VALUES IN (#);'); END $$;
CREATE VIEW many AS SELECT g AS k FROM generate_series(1, 1000000) g;
SET pg_semijoin.mode = on;
SELECT name, n, bool_or(applied) AS applied, bool_or(reason = 'too_many_joins') AS too_large
FROM unnest('{2, 100}'::int[]) n, LATERAL (VALUES
  ('correlation', 'SELECT FROM many l WHERE k NOT IN (SELECT k FROM many r WHERE ' ||
   times(n, 'greatest(r.k, #) = greatest(l.k, #)', ' AND ') || ')'),
  ('NOT IN', 'SELECT FROM many WHERE (' || times(n, 'k', ', ') || ') NOT IN (SELECT ' || times(n, 'k', ', ') || ' FROM many)'),
  ('partitions', 'SELECT FROM many l WHERE 0 = (SELECT count(*) FROM many r WHERE r.k = l.k) AND l.k IN (' ||
   times(least(n, 4), 'SELECT k FROM p WHERE k <= 3 * ' || n, ' UNION ') || ')')
) q (name, query), pg_semijoin_explain(query)
WHERE feature = 'rewrite_to_semijoin' GROUP BY 1, 2 ORDER BY 1, 2;
RESET pg_semijoin.mode;

-- NOT IN keeps a row from the cast, behind more conditions than the check of a plan tells apart.
CREATE TABLE codes AS SELECT * FROM (VALUES (1, '1'), (2, 'n/a')) v (id, code);
SELECT same_rows('SELECT id FROM codes WHERE ' || times(17000, 'id <> -#', ' AND ') ||
                 ' AND id NOT IN (SELECT id FROM t WHERE id > 1) AND code::int::text::int::text::int > 0', 'force');

-- With little stack, each deeper query either runs or says that it is too deep.
CREATE FUNCTION outcome(query text) RETURNS text SET max_stack_depth = '200kB' LANGUAGE plpgsql AS $$
BEGIN
  RETURN rows_under(query, 'force');
EXCEPTION WHEN statement_too_complex THEN
  RETURN SQLERRM;
END $$;

SELECT DISTINCT name, outcome(head || repeat(opening, depth) || core || repeat(closing, depth) || tail)
FROM unnest('{2, 40, 80, 160, 320, 640}'::int[]) depth, (VALUES
  ('subqueries', 'SELECT id FROM t WHERE k IN (', 'SELECT k FROM (', 'TABLE v0', ') s', ')'),
  ('sublinks', 'SELECT id FROM t WHERE id = 1 AND ', 'k NOT IN (SELECT -k FROM t WHERE k > 0 AND ', 'true', ')', ''),
  ('residual', 'SELECT id FROM t WHERE EXISTS (SELECT FROM t r WHERE r.k = t.k AND ',
   '(r.v > t.v OR r.v = t.v AND ', 'r.id > t.id', ')', ')')
) q (name, head, opening, core, closing, tail)
ORDER BY 1, 2;

RESET search_path;
DROP SCHEMA large CASCADE;
