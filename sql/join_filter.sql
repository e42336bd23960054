-- The key filter: how it reads a page, how far down it goes, and where it stops.
\set regress `echo "$SJ_ROOT"`/test/regress
\i :regress/join.sql

CREATE TABLE l AS SELECT unnest('{3, 50, 250, 999, NULL}'::int[]) AS k;
CREATE TABLE r AS SELECT i AS id, i % 300 AS k, i % 7 AS v FROM generate_series(1, 6000) i;
CREATE TABLE dim AS SELECT i AS v, i * 50 AS k FROM generate_series(0, 5) i;
ANALYZE l, r, dim;
\set exists 'SELECT * FROM l WHERE EXISTS (SELECT FROM r WHERE r.k = l.k)'

-- Nearly every row is skipped, and each is counted once, also by pgstat.
SELECT try(:'exists', '$."Rows Skipped by Key Filter" >= 5900',
           '$."Rows Skipped by Key Filter" + $.Plans[1]."Actual Rows" == 6000');
BEGIN;
SELECT pg_stat_get_xact_tuples_returned('r'::regclass) AS before \gset
SELECT count(*) FROM (:exists) q;
SELECT pg_stat_get_xact_tuples_returned('r'::regclass) - :before;
COMMIT;

-- A filter that rejects little is dropped: it would reject the last 1000 rows.
CREATE TABLE late AS SELECT CASE WHEN i <= 100000 THEN 3 ELSE 4 END AS k FROM generate_series(1, 101000) i;
ANALYZE late;
SELECT try('SELECT * FROM l WHERE EXISTS (SELECT FROM late WHERE late.k = l.k AND (late.k < l.k) <> (late.k > l.k))', :'skips');

-- A key leaves the filter once all its left rows have matched, and no sooner.
SELECT try('SELECT * FROM l WHERE EXISTS (SELECT FROM late WHERE late.k = l.k)', '$."Right Rows Read" < 300');
SELECT try('SELECT * FROM l, dim WHERE EXISTS (SELECT FROM r WHERE r.k = l.k AND r.id / 1000 = CASE WHEN l.k IS NOT NULL THEN dim.v END)');

-- A cancel is seen while the filter rejects every row.  The first row sends it.
CREATE FUNCTION cancel(pid int) RETURNS boolean STABLE LANGUAGE internal AS 'pg_cancel_backend';
CREATE TABLE rejected AS SELECT CASE i WHEN 1 THEN 3 ELSE -i END AS k FROM generate_series(1, 20000) i;
ANALYZE rejected;
\set cancelled 'SELECT * FROM l WHERE k IN (SELECT k FROM rejected WHERE k > 0 AND cancel(pg_backend_pid() + k - 3) IS NULL)'
BEGIN;
SET LOCAL enable_nestloop = off;
SET LOCAL enable_mergejoin = off;
SELECT plan_lines(:'cancelled', 'Key Filter: rejected.k');
SAVEPOINT unread;
:cancelled;
ROLLBACK TO unread;
SELECT pg_stat_get_xact_tuples_returned('rejected'::regclass) BETWEEN 1 AND 1000 AS within_a_few_pages;
COMMIT;

-- Where the key is in the row: after NULLs, after columns of varying width,
-- after a dropped one, or missing from rows older than the column.
CREATE TABLE layout (gone int8, flag boolean, a int, note text, b int8);
INSERT INTO layout SELECT i, nullif(i % 3, 0) = 1, nullif(i % 300, 1), repeat('x', nullif(i % 200, 9)), i % 300
FROM generate_series(1, 3000) i;
ALTER TABLE layout DROP gone, ADD c int DEFAULT 50, ADD d int;
INSERT INTO layout SELECT true, 0, '', 0, i, i FROM generate_series(1, 40) i, generate_series(1, 20);
ANALYZE layout;
SELECT key, try(format('SELECT * FROM l WHERE EXISTS (SELECT FROM layout r WHERE r.%s = l.k)', key), :'skips')
FROM unnest('{a, b, c, d}'::text[]) key;

-- Only visible rows count.
BEGIN;
DELETE FROM r WHERE k = 3;
UPDATE r SET k = 999 WHERE k = 50;
SELECT try(:'exists', :'skips');
SELECT k FROM (:exists) q ORDER BY k;
ROLLBACK;
SELECT try(:'exists', :'skips');

-- Scans other than a plain sequential one
CREATE TABLE indexed AS TABLE r;
CREATE INDEX ON indexed (id);
ANALYZE indexed;
BEGIN;
SET LOCAL enable_seqscan = off;
SELECT same_rows(query), plan_lines(query, 'SemiJoin'), plan_lines(query, 'Index Scan')
FROM (VALUES ('SELECT * FROM l WHERE k IN (SELECT k FROM indexed WHERE id < 100)')) q(query);
SET LOCAL enable_indexscan = off;
SELECT same_rows(query), plan_lines(query, 'SemiJoin'), plan_lines(query, 'Bitmap Heap Scan')
FROM (VALUES ('SELECT * FROM l WHERE k IN (SELECT k FROM indexed WHERE id < 100)')) q(query);
COMMIT;
SELECT try('SELECT * FROM l WHERE k IN (SELECT k FROM r TABLESAMPLE BERNOULLI (100) REPEATABLE (1))');
SELECT try('SELECT * FROM l WHERE k IN (SELECT * FROM generate_series(1, 100))');

CREATE FUNCTION try_right(subquery text) RETURNS text LANGUAGE sql AS $$
  SELECT try(format('SELECT * FROM l WHERE EXISTS (SELECT FROM (%s) s(k) WHERE s.k = l.k)', subquery),
             '$."Rows Skipped by Key Filter" > 0')
$$;

-- It passes through these...
SELECT subquery, try_right(subquery) FROM unnest(ARRAY[
  'SELECT k FROM r WHERE v > 2',
  'SELECT k FROM r GROUP BY k HAVING sum(v) > 60',
  'SELECT k, v FROM r GROUP BY v, k HAVING count(*) > 2',
  'SELECT DISTINCT k, v FROM r',
  'SELECT r.k FROM r JOIN dim USING (v)',
  'SELECT k FROM r WHERE id < 3000 UNION ALL SELECT id FROM r',
  'SELECT k FROM (SELECT v, k FROM r OFFSET 0) q',
  'SELECT k FROM (SELECT r.k, count(*) FROM r JOIN dim USING (v) GROUP BY r.k) q WHERE count > 17',
  'SELECT a.k FROM r a JOIN r b ON a.k = b.k AND a.v <> b.v'
]) subquery;
SET enable_hashagg = off;
SELECT try_right('SELECT k FROM r GROUP BY k HAVING sum(v) > 60');
SELECT try_right('SELECT DISTINCT k, v FROM r');
-- Grouping reads ahead, which costs little where most of the work is in sorts.
SELECT try_right('SELECT a.k FROM (SELECT * FROM r ORDER BY k, id) a JOIN (SELECT * FROM r WHERE v < 9 ORDER BY k, id) b USING (k, id) GROUP BY a.k HAVING count(*) > 1');
RESET enable_hashagg;

-- ...but below these it would change the rows, or who sees them.
CREATE VIEW barrier WITH (security_barrier) AS SELECT k FROM r WHERE v > 2;
CREATE FUNCTION inlined() RETURNS SETOF barrier STABLE LANGUAGE sql AS 'TABLE barrier';
CREATE SEQUENCE counter;
SELECT subquery, try_right(subquery) FROM unnest(ARRAY[
  'SELECT k FROM r ORDER BY id LIMIT 10',
  'SELECT k FROM r ORDER BY id OFFSET 5900',
  'SELECT k FROM (SELECT k, row_number() OVER (ORDER BY id) FROM r) q WHERE row_number < 10',
  'SELECT DISTINCT ON (v) k FROM r ORDER BY v, id',
  'SELECT max(k) - 49 FROM r GROUP BY v',
  'SELECT min(id) FROM r GROUP BY v',
  'SELECT coalesce(k, count(*) / 6 - 1) FROM r GROUP BY ROLLUP (k)',
  'SELECT coalesce(r.k, 999) FROM dim LEFT JOIN r ON r.id = dim.v + 1',
  'SELECT k + 1 FROM r',
  'SELECT k FROM barrier',
  'SELECT k FROM inlined() OFFSET 0',
  'SELECT k FROM inlined() UNION ALL SELECT 999',
  'WITH shared AS MATERIALIZED (SELECT k FROM r) SELECT k FROM shared WHERE (SELECT count(*) FROM shared) = 6000'
]) subquery;

-- A volatile function below the join is called as often as without the filter.
SELECT joins('SELECT * FROM l WHERE k IN (SELECT k FROM (SELECT k, nextval(''counter'') FROM r) q)');
SELECT count(*) FROM l WHERE k IN (SELECT k FROM (SELECT k, nextval('counter') FROM r) q);
SELECT currval('counter');

-- On a rescan with other left keys, nothing below may keep its filtered result.
SELECT subquery, try(format(
  'SELECT n, ARRAY(SELECT k FROM l WHERE k >= n AND EXISTS (SELECT FROM (%s) s WHERE s.k = l.k) ORDER BY k)
   FROM unnest(''{100, 0, 10}''::int[]) n', subquery), :'skips')
FROM unnest(ARRAY[
  'SELECT k FROM r GROUP BY k HAVING count(*) = 20',
  'SELECT k FROM (SELECT k FROM r ORDER BY v) q',
  'SELECT dim.k FROM r JOIN dim USING (v) GROUP BY dim.k HAVING count(*) > 1',
  'SELECT a.k FROM r a JOIN r b USING (id) GROUP BY a.k HAVING count(*) > 1'
]) subquery;

\i :regress/end.sql
