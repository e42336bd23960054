-- What the other tests share: two tables, and a query of each form.
\set ECHO none
\set helpers `echo "$SJ_ROOT/test/prelude.sql"`
\i :helpers
\set ECHO all
CREATE TABLE l (id int PRIMARY KEY, k int, v int);
INSERT INTO l SELECT i, nullif(i, 8), i % 3 FROM generate_series(1, 8) i;
CREATE TABLE r (id int NOT NULL, k int NOT NULL, v int);
INSERT INTO r SELECT i, CASE WHEN i < 12 THEN i / 3 ELSE i END, nullif(i % 4, 3) FROM generate_series(1, 5000) i;
ANALYZE l, r;

CREATE TABLE forms (name text, query text);
INSERT INTO forms VALUES
  ('semi', 'SELECT id FROM l WHERE EXISTS (SELECT FROM r WHERE r.k = l.k)'),
  ('residual', 'SELECT id FROM l WHERE NOT EXISTS (SELECT FROM r WHERE r.k = l.k AND greatest(r.v, l.v) = 2)'),
  ('summary', 'SELECT id FROM l WHERE EXISTS (SELECT FROM r WHERE r.k = l.k AND r.v > l.v)'),
  ('self_join', 'SELECT id FROM l WHERE k IN (SELECT a.k FROM r a JOIN r b ON a.k = b.k AND a.v <> b.v)'),
  ('not_in', 'SELECT id FROM l WHERE k NOT IN (SELECT k FROM r)'),
  ('is_null', 'SELECT l.id FROM l LEFT JOIN r ON r.k = l.k WHERE r.id IS NULL'),
  ('joined', 'SELECT DISTINCT l.id FROM l JOIN r ON r.k = l.k'),
  ('using', 'DELETE FROM l USING r WHERE r.k = l.k RETURNING l.id');
CREATE VIEW reads AS SELECT * FROM forms WHERE query LIKE 'SELECT%';

SELECT name, rows_under(query, 'off'), same_rows(query, 'force'),
       plan_lines(query, 'SemiJoin', 'force') AS joins
FROM forms;
