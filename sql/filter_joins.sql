-- Key filters for hash joins: which joins get one, and how far it goes.
\set regress `echo "$SJ_ROOT"`/test/regress
\i :regress/filter.sql

CREATE TABLE fact AS
  SELECT i AS id, nullif(i % 300, 5) AS k, i % 7 AS v, (i % 97)::text AS tag FROM generate_series(1, 3000) i;
CREATE TABLE dim AS SELECT i AS v, nullif(i * 50, 100) AS k, (i * 9)::text AS tag FROM generate_series(0, 5) i;
CREATE TABLE other AS SELECT i AS k, i % 3 AS v FROM generate_series(0, 299) i;
ANALYZE fact, dim, other;

-- Only a join that drops its unmatched outer rows has a filter.
SELECT kind, try(format('SELECT * FROM fact f %s JOIN dim d ON d.k = f.k', kind))
FROM unnest('{INNER, RIGHT, LEFT, FULL}'::text[]) kind;
SELECT try('SELECT * FROM fact f WHERE k IN (SELECT k FROM dim)');
SELECT try('SELECT * FROM fact f WHERE NOT EXISTS (SELECT FROM dim d WHERE d.k = f.k)');

-- Every row is either skipped or returned, and pgstat counts them all.
\set star 'SELECT * FROM fact f JOIN dim d ON d.k = f.k'
SELECT skipped(:'star');
BEGIN;
SELECT pg_stat_get_xact_tuples_returned('fact'::regclass) AS before \gset
SELECT count(*) FROM (:star) q;
SELECT pg_stat_get_xact_tuples_returned('fact'::regclass) - :before;
COMMIT;
EXPLAIN (VERBOSE, COSTS OFF) SELECT f.id, d.v + 1, 7 FROM fact f JOIN dim d ON d.k = f.k;

-- Several keys, several joins, and keys that are expressions
SELECT try('SELECT * FROM fact f JOIN dim d USING (k, v)');
SELECT try('SELECT * FROM fact f JOIN dim a ON a.k = f.k JOIN dim b ON b.tag = f.tag');
SELECT try('SELECT * FROM fact f JOIN dim d ON d.k + 1 = f.k');
SELECT why('SELECT * FROM fact f JOIN dim d ON d.k = f.k + 1');
SELECT try('SELECT * FROM fact f JOIN dim d ON d.k = f.k AND d.k < 0');

-- Types, also where equal values differ in their bytes
SELECT type, try(format('SELECT count(*) FROM (SELECT %s FROM fact OFFSET 0) f(k) JOIN (SELECT %s FROM dim OFFSET 0) d(k) USING (k)', l, r))
FROM (VALUES ('int2 and int8', 'k::int2', 'k::int8'),
             ('sparse', 'k * 30000000000000000', 'k * 30000000000000000'),
             ('negative', '-k', '-k'),
             ('extremes', 'CASE k WHEN 1 THEN 9223372036854775807 WHEN 2 THEN -9223372036854775808 ELSE k END',
                          'CASE v WHEN 1 THEN 9223372036854775807 ELSE -9223372036854775808 END'),
             ('greatest', '9223372036854775807 - k', '9223372036854775807 - k'),
             ('numeric', 'k * 1.0', 'k * 1.000'),
             ('float', '-(k::float4)', '0 - k::float8'),
             ('char', 'k::char(5)', 'k::char(9)'),
             ('uuid', 'md5(k::text)::uuid', 'md5(k::text)::uuid'),
             ('array', 'ARRAY[k]', 'ARRAY[k]')) t(type, l, r);

CREATE FUNCTION try_outer(subquery text) RETURNS text LANGUAGE sql AS $$
  SELECT try(format('SELECT * FROM (%s) s(k) JOIN (SELECT k FROM dim LIMIT 6) d USING (k)', subquery))
$$;

-- It passes through these...
SELECT subquery, try_outer(subquery) FROM unnest(ARRAY[
  'SELECT k, sum(v) FROM fact GROUP BY k',
  'SELECT DISTINCT k, v FROM fact',
  'SELECT k FROM fact ORDER BY tag',
  'SELECT k FROM fact UNION ALL SELECT k FROM other',
  'SELECT k FROM fact JOIN other USING (k) OFFSET 0',
  'SELECT f.k FROM fact f LEFT JOIN other o ON o.k = f.id OFFSET 0',
  'SELECT f.k, count(*) FROM fact f JOIN other o ON o.k = f.v GROUP BY f.k'
]) subquery;

-- ...and stops at these.
SELECT subquery, try_outer(subquery) FROM unnest(ARRAY[
  'SELECT k FROM fact ORDER BY id LIMIT 1000',
  'SELECT k, row_number() OVER (ORDER BY id) FROM fact',
  'SELECT k, count(*) FROM fact GROUP BY ROLLUP (k)',
  'SELECT DISTINCT ON (tag) k FROM fact ORDER BY tag, id',
  'SELECT o.k FROM fact f LEFT JOIN other o ON o.k = f.id OFFSET 0',
  'SELECT k, generate_series(1, v) FROM fact',
  'WITH shared AS MATERIALIZED (TABLE fact) SELECT k, (SELECT count(*) FROM shared) FROM shared'
]) subquery;

-- Joins inside a CTE and an InitPlan
SELECT try('WITH j AS MATERIALIZED (SELECT f.id FROM fact f JOIN dim d USING (k)) TABLE j');
SELECT try('SELECT (SELECT count(*) FROM fact f JOIN dim d USING (k))');

-- Index and bitmap scans
CREATE INDEX ON fact (id);
BEGIN;
SET LOCAL enable_seqscan = off;
SET LOCAL enable_bitmapscan = off;
SELECT try(:'star' || ' WHERE id < 2000');
SET LOCAL enable_bitmapscan = on;
SET LOCAL enable_indexscan = off;
SELECT try(:'star' || ' WHERE id < 2000 AND f.v > 1');
SELECT try('SELECT * FROM (SELECT k, count(*) FROM fact WHERE id < 2000 GROUP BY k) f JOIN (VALUES (1), (2)) d(k) USING (k)');
COMMIT;
DROP INDEX fact_id_idx;

-- Partitions, of which one is pruned when the statement starts
CREATE TABLE parts (k int, id int) PARTITION BY RANGE (id);
CREATE TABLE part1 PARTITION OF parts FOR VALUES FROM (0) TO (1000);
CREATE TABLE part2 (id int, k int);
ALTER TABLE parts ATTACH PARTITION part2 DEFAULT;
INSERT INTO parts SELECT k, id FROM fact;
ANALYZE parts;
SELECT try('SELECT * FROM parts JOIN dim USING (k)');
SELECT try('SELECT * FROM parts JOIN dim USING (k) WHERE id >= length(current_schema()) * 0 + 1000');

-- A join that runs again has other keys, and leaves alone what is kept.
SELECT try('SELECT n, (SELECT sum(f.id) FROM fact f JOIN dim d ON d.k = f.k AND d.v % 3 = n) FROM generate_series(0, 3) n');
SELECT try('SELECT n, (SELECT sum(f.id) FROM fact f JOIN dim d ON d.k = f.k AND f.v <> n) FROM generate_series(0, 3) n');
SELECT try('SELECT n, (SELECT sum(total) FROM (SELECT k, sum(id) AS total FROM fact GROUP BY k) f JOIN dim d ON d.k = f.k AND d.v = n)
            FROM generate_series(0, 5) n');
SELECT try('WITH RECURSIVE r(k) AS (SELECT 1 UNION SELECT f.id FROM fact f JOIN r ON f.k = r.k WHERE f.id < 700 OR f.id = 1201) TABLE r');

-- Batches, and more keys than wait in memory: dense, then sparse, then too many
CREATE TABLE big AS SELECT i, i * 7919::int8 * i AS sparse FROM generate_series(1, 40000) i;
CREATE TABLE keys AS
  SELECT i AS rising, 40001 - i AS falling, CASE WHEN i < 30000 THEN i ELSE sparse END AS mixed, sparse FROM big WHERE i % 4 = 0;
ANALYZE big, keys;
SET work_mem = '64kB';
SELECT k, try(format('SELECT count(*) FROM big a JOIN keys b ON a.%s = b.%s', key, k))
FROM (VALUES ('i', 'rising'), ('i', 'falling'), ('i', 'mixed'), ('sparse', 'sparse')) v(key, k);
CREATE FUNCTION many() RETURNS SETOF int8 IMMUTABLE ROWS 10 LANGUAGE plpgsql
  AS 'BEGIN RETURN QUERY SELECT i * 7919::int8 * i FROM generate_series(1, 400000, 2) i; END';
SELECT try('SELECT count(*) FROM big a JOIN many() m ON a.sparse = m');
RESET work_mem;

-- A filter that rejects nothing rests, and so misses some of the rows that follow.
CREATE TABLE late AS SELECT CASE WHEN i <= 10000 THEN 50 ELSE 4 END AS k FROM generate_series(1, 30000) i;
ANALYZE late;
SELECT try(q), skipped(q) BETWEEN 1 AND 19000 FROM format('SELECT count(*) FROM late JOIN dim USING (k)') q;

-- A cursor, with another filtered statement between its fetches
BEGIN;
DECLARE c SCROLL CURSOR FOR SELECT id FROM fact f JOIN dim d USING (k) WHERE id < 400;
FETCH 2 FROM c;
SELECT count(*) FROM (:star) q;
FETCH 2 FROM c;
FETCH FIRST FROM c;
COMMIT;

-- Under "on", a small join is left alone.
SET pg_semijoin.join_filter = on;
SELECT try('SELECT * FROM other JOIN dim USING (k)');
SELECT try(:'star');
-- So is one that is expected to stop before it has tested as many rows as it hashed.
SELECT try(format(frame, 'SELECT FROM fact f JOIN other o ON o.k = f.id'))
FROM unnest(ARRAY['SELECT count(*) FROM (%s LIMIT 250) s', 'SELECT count(*) FROM (%s LIMIT 1) s', 'SELECT EXISTS (%s)']) frame;
SET pg_semijoin.join_filter = off;
SELECT try(:'star');

\i :regress/end.sql
