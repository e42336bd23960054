-- Under DISTINCT or a bare GROUP BY, a table that is only tested is semi joined.
\set regress `echo "$SJ_ROOT"`/test/regress
\i :regress/rewrite.sql

SELECT try('SELECT DISTINCT o.* FROM o JOIN t ON t.k = o.k WHERE t.w > 0');
SELECT try('SELECT DISTINCT o.v FROM o JOIN t USING (k) ORDER BY 1 LIMIT 2');
SELECT try('SELECT o.k, o.v FROM o, t WHERE t.k = o.k AND t.v <> o.v GROUP BY o.k, o.v');
SELECT try('SELECT o.k, row_number() OVER (ORDER BY o.k) FROM o JOIN t ON t.k = o.k GROUP BY ROLLUP (o.k)');
SELECT try('SELECT DISTINCT 1 FROM o JOIN t ON t.k = o.k');
SELECT try('SELECT DISTINCT o.id FROM o, malformed');
SELECT try('SELECT DISTINCT o.id, c.code FROM o LEFT JOIN codes c ON c.k = o.k JOIN t ON t.id = coalesce(c.id, o.v)');
SELECT try('WITH c AS (TABLE t) SELECT DISTINCT o.id FROM o JOIN c ON c.k = o.k WHERE EXISTS (SELECT FROM c d WHERE d.id = c.w AND d.id > o.k)');
SELECT try('SELECT id, ARRAY(SELECT DISTINCT t.w FROM t JOIN codes c ON c.k = t.k WHERE c.id = o.id ORDER BY 1) FROM o');
SELECT why('SELECT DISTINCT o.* FROM o JOIN t ON t.k = o.k');

-- Tested tables that share a condition share a semi join.
SELECT try(query), plan_lines(query, 'SemiJoin', 'force') AS semi_joins
FROM unnest(ARRAY['SELECT DISTINCT o.id FROM o, t, codes c WHERE t.k = o.k AND c.id = o.id',
                  'SELECT DISTINCT o.id FROM o, t, codes c WHERE t.k = o.k AND c.id = t.w']) query;

-- The other table is more than tested.
SELECT try('SELECT DISTINCT o.id, t.w FROM o JOIN t ON t.k = o.k');
SELECT why('SELECT DISTINCT o.id, t.w FROM o JOIN t ON t.k = o.k');
SELECT try('SELECT o.id FROM o JOIN t ON t.k = o.k GROUP BY o.id, t.w');
SELECT try('SELECT DISTINCT o.id, (SELECT t.w) FROM o JOIN t ON t.k = o.k');
SELECT try('SELECT DISTINCT j FROM (o JOIN codes USING (id, k)) j');
SELECT try('SELECT DISTINCT o.id, c.id FROM o JOIN t ON t.k = o.k LEFT JOIN codes c ON c.id = t.w');
SELECT try('SELECT DISTINCT o.id, n FROM o JOIN t ON t.k = o.k, generate_series(1, t.w) n');
SELECT try('SELECT DISTINCT o.id FROM o, generate_series(1, o.k) n WHERE n > 3');

-- Something counts the joined rows.
SELECT try('SELECT DISTINCT o.k, count(*) FROM o JOIN t ON t.k = o.k GROUP BY o.k');
SELECT try('SELECT DISTINCT o.k, count(*) OVER () FROM o JOIN t ON t.k = o.k');
SELECT try('SELECT DISTINCT ON (o.k) o.id FROM o JOIN t ON t.k = o.k ORDER BY o.k, o.id');
SELECT try('SELECT DISTINCT shaky(o.k) FROM o JOIN t ON t.k = o.k');

SELECT try('WITH RECURSIVE r (n) AS (SELECT 1 UNION ALL SELECT DISTINCT t.id FROM t JOIN r ON t.k = r.n AND t.id > r.n) TABLE r');

ROLLBACK;
