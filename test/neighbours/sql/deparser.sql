-- Each rewrite yields a Query that can be written as SQL, and that SQL gives stock's rows.
\pset format unaligned
\pset tuples_only on
CREATE VIEW r_view AS SELECT * FROM r WHERE id < 100;
CREATE FUNCTION deparsed(query text) RETURNS text LANGUAGE sql AS $$
  SELECT format('%s; %s', (SELECT substring(line FROM 'Rewritten by pg_semijoin: (.*)')
                           FROM unnest(explain_under('COSTS OFF', query || ' --' || ' deparse', 'force')) line
                           WHERE line ~ 'Rewritten'),
                CASE WHEN rows_under(query, 'off') = rows_under(query || ' --' || ' deparse', 'force')
                     THEN 'same rows: ' || cardinality(rows_under(query, 'off')) ELSE 'DIFFERENT' END)
$$;

SELECT deparsed('SELECT id FROM l WHERE k IN (SELECT a.k FROM r a JOIN r b ON a.k = b.k AND a.v <> b.v)');
SELECT deparsed('SELECT DISTINCT l.id FROM r_view a JOIN r_view b USING (k) JOIN l USING (k) WHERE a.v < b.v');
SELECT deparsed('SELECT DISTINCT a.k FROM r a JOIN r b ON a.k = b.k AND (a.v > 0) <> (b.v > 0)');
SELECT deparsed('WITH c AS (SELECT a.k, b.v FROM r a, r b WHERE a.k = b.k AND a.v <> b.v)
                 SELECT id FROM l WHERE k IN (SELECT k FROM c) AND id IN (SELECT k FROM c)');
SELECT deparsed('SELECT l.id FROM l LEFT JOIN r USING (k) WHERE r.id IS NULL');
SELECT deparsed('SELECT l.id FROM l LEFT JOIN r ON r.k = l.k GROUP BY l.id HAVING count(r.id) = 0');
SELECT deparsed('SELECT l.id, l.v FROM r RIGHT JOIN l USING (k) GROUP BY l.id HAVING count(r.v) > 0');
SELECT deparsed('SELECT DISTINCT l.* FROM l JOIN r USING (k) JOIN r_view s ON s.id = r.id ORDER BY l.v');
SELECT deparsed('SELECT DISTINCT j.k FROM (l JOIN r USING (k)) j');
SELECT deparsed('SELECT DISTINCT l.id FROM l LEFT JOIN r a ON a.k = l.k LEFT JOIN r b ON b.id = l.k
                 WHERE a.v = 2 OR b.v = 1');
SELECT deparsed('SELECT DISTINCT l.v FROM l LEFT JOIN r_view USING (k)');
SELECT deparsed('SELECT count(DISTINCT l.id), max(l.v) FROM l LEFT JOIN r ON r.k = l.k WHERE r.v > 0');
SELECT deparsed('SELECT id FROM l WHERE k IN (SELECT a.id FROM r a JOIN r b ON b.k = a.k)');
SELECT deparsed('SELECT id FROM l WHERE EXISTS (SELECT FROM r a JOIN r b ON b.k = a.k WHERE a.id = l.k)');
SELECT deparsed('SELECT DISTINCT id, v FROM l WHERE EXISTS (SELECT FROM r WHERE r.k = l.k)');
SELECT deparsed('DELETE FROM l USING r WHERE r.k = l.k RETURNING l.id');
SELECT deparsed('UPDATE l SET v = 7 FROM r JOIN r_view s USING (id) WHERE r.k = l.k RETURNING l.*');

SELECT deparsed('SELECT id FROM l WHERE k NOT IN (SELECT k FROM r)');
SELECT deparsed('SELECT id FROM l WHERE (k, v) NOT IN (SELECT k, v FROM r WHERE r.id > l.id)');
SELECT deparsed('SELECT id FROM l WHERE NOT (k IN (SELECT k FROM r) AND k IS NOT NULL)');
SELECT deparsed('SELECT id FROM l WHERE k <> ALL (ARRAY(SELECT k FROM r))');
SELECT deparsed('SELECT id FROM l WHERE v >= ALL (SELECT v FROM r WHERE r.k = l.k)');
SELECT deparsed('SELECT id FROM l WHERE (SELECT count(*) FROM r WHERE r.k = l.k) = 0');
SELECT deparsed('SELECT id FROM l WHERE (SELECT id FROM r WHERE r.k = l.k LIMIT 1) IS NOT NULL');
SELECT deparsed('SELECT id FROM l WHERE NOT EXISTS (SELECT FROM r WHERE r.k = l.k OR r.v = l.id)');
SELECT deparsed('SELECT id FROM l WHERE k IN (SELECT k FROM r ORDER BY id)');
SELECT deparsed('SELECT k FROM l EXCEPT SELECT k FROM r');
SELECT deparsed('SELECT k, v FROM l INTERSECT SELECT k, v FROM r ORDER BY 1');
SELECT deparsed('SELECT id FROM l WHERE EXISTS (SELECT FROM r WHERE r.k = l.k OR r.v = l.v)');
SELECT deparsed('SELECT id FROM l WHERE NOT EXISTS (SELECT FROM r WHERE r.k = l.k OR r.v = l.id / 2)');
SELECT deparsed('SELECT id FROM l WHERE NOT EXISTS (SELECT FROM r WHERE r.k IN (l.k, l.id))');
SELECT deparsed('SELECT id FROM l WHERE coalesce((SELECT count(*) FROM r WHERE r.k = l.k GROUP BY r.k), 0) = 0');
SELECT deparsed('SELECT id FROM l WHERE v = 1 OR (SELECT count(k) FROM r WHERE r.v = l.v) > 0');
SELECT deparsed('SELECT id FROM l WHERE k / 2 NOT IN (SELECT max(v) FROM r GROUP BY k)');
SELECT deparsed('SELECT id FROM l WHERE EXISTS (SELECT FROM r a JOIN r b ON b.id = a.v AND b.k = l.k)');
