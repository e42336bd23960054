-- Wherever only the set of rows matters, a table that is only tested is semi joined.
\set regress `echo "$SJ_ROOT"`/test/regress
\i :regress/rewrite.sql

-- In subqueries and set operations
SELECT try('SELECT id FROM o WHERE k IN (SELECT t.k FROM t JOIN codes c ON c.k = t.w)');
SELECT try('SELECT id FROM o WHERE EXISTS (SELECT FROM t JOIN codes c ON c.k = t.w WHERE t.k = o.k)');
SELECT try('SELECT id, v > ALL (SELECT t.v FROM t JOIN codes c ON c.k = t.k) FROM o');
SELECT try('SELECT o.v FROM o JOIN t USING (k) UNION SELECT id FROM codes');
SELECT try('SELECT DISTINCT v FROM (SELECT o.v FROM o JOIN t USING (k) UNION ALL SELECT id FROM codes) s');
SELECT try('SELECT o.v FROM o JOIN t USING (k) UNION ALL SELECT id FROM codes');
SELECT try('SELECT o.k FROM o JOIN t USING (k) EXCEPT ALL SELECT k FROM codes');
SELECT try('SELECT id FROM o WHERE EXISTS (SELECT FROM t JOIN codes c ON c.k = t.w WHERE t.k = o.k OFFSET 2)');
SELECT try('WITH c AS (SELECT o.k FROM o JOIN t USING (k)) SELECT count(*) FROM c WHERE k IN (TABLE c)');

-- Under aggregates that ignore duplicates
SELECT try('SELECT count(DISTINCT o.v), min(o.id), max(o.k), bool_or(o.v > 10) FROM o JOIN t USING (k)');
SELECT try('SELECT o.v, sum(DISTINCT o.k) FROM o JOIN t USING (k) GROUP BY 1 HAVING max(o.id) > 2');
SELECT try('SELECT count(DISTINCT o.v), count(*) FROM o JOIN t USING (k)');
SELECT try('SELECT min(o.id) FILTER (WHERE t.w > 1) FROM o JOIN t USING (k)');

-- A self-join that cannot become an aggregate ends as a summary join.
SELECT try(query), plan_lines(query, 'Witnesses', 'force') AS summaries
FROM unnest(ARRAY['a.v <> b.v AND b.w > 0', 'a.v IS DISTINCT FROM b.v', '(a.v <> b.v OR a.w <> b.w)']) condition,
     format('SELECT DISTINCT a.k FROM t a JOIN t b ON a.k = b.k AND %s', condition) query;
SELECT try(query), plan_lines(query, 'Witnesses', 'force') AS summaries
FROM format('SELECT id FROM o WHERE id IN (SELECT a.id FROM t a JOIN t b ON a.k = b.k AND a.v <> b.v)') query;

-- These spellings of <> can.
SELECT try(query), plan_lines(query, 'self-join to aggregate', 'force') AS aggregates
FROM unnest(ARRAY['NOT (a.v = b.v)', '(a.v < b.v OR a.v > b.v)', '(a.v <> b.v) IS TRUE']) condition,
     format('SELECT count(DISTINCT a.k) FROM t a JOIN t b ON a.k = b.k AND %s', condition) query;

-- A left join that WHERE makes inner, or that nothing reads
SELECT try('SELECT DISTINCT o.v FROM o LEFT JOIN t USING (k) WHERE t.w > 1');
SELECT try('SELECT DISTINCT o.v FROM t RIGHT JOIN o ON t.k = o.k LEFT JOIN codes c ON c.id = t.w WHERE c.k = 1');
SELECT try('SELECT DISTINCT o.v FROM o LEFT JOIN t USING (k)');
SELECT try('SELECT DISTINCT o.v FROM o LEFT JOIN t USING (k) WHERE coalesce(t.w, 2) > 1');

-- OR across left joins
CREATE FUNCTION across(condition text) RETURNS text LANGUAGE sql AS $$
  SELECT try('SELECT DISTINCT o.id FROM o LEFT JOIN t ON t.k = o.k LEFT JOIN codes c ON c.id = o.k WHERE ' || condition)
$$;
SELECT across('t.w = 9 OR c.k = 8');
SELECT across('t.w = 9 OR o.v = 1 OR t.v = 30');
SELECT across('t.w > o.k OR c.k = o.id');
SELECT across('t.w IS NULL OR c.k IS NULL');
SELECT across('t.w = c.k OR o.v = 1');
SELECT across('(t.w = 1 OR c.k = 8) AND (t.v = 20 OR c.id = 1)');
SELECT across('10 / t.v = 1 OR c.k = 8');

-- Its EXISTS is planned as IN where that is hashed, which must not lose a row with a NULL key.
CREATE TABLE many AS SELECT g AS id, nullif(g % 50, 0) AS k FROM generate_series(1, 3000) g;
ANALYZE many;
SELECT try(query), plan_lines(query, 'hashed SubPlan', 'force') AS hashed
FROM format('SELECT DISTINCT m.id FROM many m LEFT JOIN t ON t.k = m.k WHERE t.v = 10 OR m.id = 50') query;

ROLLBACK;
