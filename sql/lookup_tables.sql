-- A lookup in place of index probes or of an Append gives stock's rows, in stock's order.
LOAD 'pg_semijoin';

SET jit = off;
SET max_parallel_workers_per_gather = 0;
CREATE SCHEMA lookup_tables;
SET search_path = lookup_tables, public;
SET pg_semijoin.mode = off;
SET pg_semijoin.subquery_lookup = force;

-- Each query runs its subquery for the 30 rows of l, and the first run never probes.
CREATE FUNCTION outcome(subquery text, OUT same_rows text, OUT lookups bigint, OUT probes bigint, OUT keeps text)
LANGUAGE sql AS $$
  SELECT same_rows(query), plan_lines(query, 'Lookup Key'), counter(query, 'Probes'), plan_property(query, 'Lookup Keeps')
  FROM format('SELECT l.k, %s FROM l', subquery) query
$$;

CREATE TABLE l AS SELECT nullif(g, 5) AS k, g % 7 AS x, g % 7 * 70 AS far FROM generate_series(1, 30) g;
CREATE TABLE r WITH (fillfactor = 50, autovacuum_enabled = off) AS
SELECT g AS id, nullif(g * 7 % 25, 3) AS k, nullif(g * 11 % 13, 4) AS v, round(g % 3, g % 4) AS n, repeat('x', g * 5 % 17) || g AS t,
       1.0::float8 / g AS f
FROM generate_series(1, 500) g;
CREATE TABLE paired AS TABLE r;
CREATE TABLE partial AS TABLE r;
CREATE TABLE hashed AS TABLE r;
CREATE TABLE by_text AS TABLE r;
CREATE INDEX ON by_text (k, t);
CREATE INDEX ON r (k);
CREATE UNIQUE INDEX ON r (id);
CREATE INDEX ON paired (k, t);
CREATE INDEX ON paired (k, v);
CREATE INDEX ON partial (k) WHERE v > 5;
CREATE INDEX ON hashed USING hash (k);
CREATE TABLE parts (id int, k int, v int, t text) PARTITION BY RANGE (id);
CREATE TABLE parts_0 PARTITION OF parts FOR VALUES FROM (0) TO (200);
CREATE TABLE parts_1 (t text, gone int, v int, k int, id int);
ALTER TABLE parts_1 DROP COLUMN gone;
ALTER TABLE parts ATTACH PARTITION parts_1 FOR VALUES FROM (200) TO (400);
CREATE TABLE parts_2 PARTITION OF parts DEFAULT;
INSERT INTO parts SELECT id, k, v, t FROM r;
CREATE INDEX ON parts_1 (k);
VACUUM ANALYZE l, r, paired, partial, hashed, by_text, parts;

SET enable_seqscan = off;
SET enable_bitmapscan = off;
SELECT name, o.* FROM (VALUES
  ('in order', 'ARRAY(SELECT id FROM r WHERE r.k = l.k)'),
  ('floats', '(SELECT sum(f) FROM r WHERE r.k = l.k AND r.v > l.x)'),
  ('first row', '(SELECT t FROM r WHERE r.k = l.k AND v > 2 LIMIT 1)'),
  ('unique', '(SELECT t || ctid FROM r WHERE r.id = l.k + 1)'),
  ('partial index', 'ARRAY(SELECT id FROM partial r WHERE r.k = l.k AND v > 5)'),
  ('a filter that can fail', 'ARRAY(SELECT id FROM r WHERE r.k = l.k + 100 AND 1 / (id - 9) > 0)'),
  ('that fails on a later row', 'EXISTS (SELECT FROM r WHERE r.k = l.k AND 600 / (id - 499) < l.x OFFSET 0)'),
  ('nested loop', 'ARRAY(SELECT b.id FROM generate_series(1, 2) g JOIN r b ON b.k = g + l.x)'),
  ('another order, unseen', '(SELECT count(t) + sum(v) FROM paired r WHERE r.k = l.k)'),
  ('another order, seen', 'ARRAY(SELECT t FROM paired r WHERE r.k = l.k ORDER BY t)'),
  ('distinct values', '(SELECT count(DISTINCT v) FROM paired r WHERE r.k = l.k AND v > l.x)'),
  ('backward', 'ARRAY(SELECT t FROM paired r WHERE r.k = l.k ORDER BY t DESC)'),
  ('hash index', 'ARRAY(SELECT id FROM hashed r WHERE r.k = l.k)'),
  ('subquery in the filter', 'ARRAY(SELECT id FROM r WHERE r.k = l.k AND v > (SELECT r.id % 9))'),
  ('InitPlan', 'ARRAY(SELECT id FROM r WHERE r.k = l.k AND v > (SELECT l.x))'),
  ('whole row', 'ARRAY(SELECT r FROM r WHERE r.k = l.k)'),
  ('system column', 'ARRAY(SELECT xmin FROM r WHERE r.k = l.k)'),
  ('volatile', 'ARRAY(SELECT id FROM r WHERE r.k = l.k AND random() < 2)')
) cases(name, subquery), outcome(subquery) o;

-- One row for each key.  Ties are 1 and 1.0 in n, and rows with other ids in v.
SELECT name, o.* FROM (VALUES
  ('max', '(SELECT max(v) FROM r WHERE r.k = l.k)'),
  ('min of text', '(SELECT min(t) FROM r WHERE r.k = l.k AND r.v > l.x)'),
  ('max with ties', '(SELECT max(n)::text FROM r WHERE r.k = l.k)'),
  ('min and max', '(SELECT max(v) - min(v) FROM r WHERE r.k = l.k)'),
  ('max and count', '(SELECT max(v) + count(*) FROM r WHERE r.k = l.k)'),
  ('max with a filter', '(SELECT max(v) FILTER (WHERE id > 400) FROM r WHERE r.k = l.k)'),
  ('max below a bound', '(SELECT max(v) FROM r WHERE r.k = l.k AND v < l.x)'),
  ('first', '(SELECT t FROM r WHERE r.k = l.k ORDER BY v LIMIT 1)'),
  ('last, or a NULL', '(SELECT t FROM r WHERE r.k = l.k ORDER BY v DESC LIMIT 1)'),
  ('two sort keys', '(SELECT t FROM r WHERE r.k = l.k ORDER BY n, t DESC LIMIT 1)'),
  ('second', '(SELECT t FROM r WHERE r.k = l.k ORDER BY v LIMIT 1 OFFSET 1)'),
  ('first two', 'ARRAY(SELECT t FROM r WHERE r.k = l.k ORDER BY t LIMIT 2)'),
  ('with ties', 'ARRAY(SELECT n FROM r WHERE r.k = l.k ORDER BY n FETCH FIRST ROW WITH TIES)'),
  ('by an index', '(SELECT id FROM paired r WHERE r.k = l.k ORDER BY t DESC LIMIT 1)'),
  ('by an index, with ties', '(SELECT id FROM paired r WHERE r.k = l.k AND v IS NOT NULL ORDER BY v DESC LIMIT 1)'),
  ('by an index, unread', '(SELECT id FROM by_text r WHERE r.k = l.k AND l.x >= 0 LIMIT 1)'),
  ('max by an index', '(SELECT max(v) FROM paired r WHERE r.k = l.k)')
) cases(name, subquery), outcome(subquery) o;

-- A list on a later column may leave an index's rows unsorted.  An index's predicate may call what the user may not.
CREATE TABLE listed AS SELECT g % 25 AS k, 10000 - g AS j, g / 25 % 40 AS m, g AS id FROM generate_series(1, 5000) g;
CREATE INDEX ON listed (k, j, m);
CREATE FUNCTION private(int) RETURNS bool LANGUAGE plpgsql IMMUTABLE LEAKPROOF AS 'BEGIN RETURN $1 > 0; END';
CREATE TABLE guarded AS TABLE r;
CREATE INDEX ON guarded (k) WHERE v = 1 OR private(id);
VACUUM ANALYZE listed, guarded;
SELECT plan_lines(query, 'Index Cond: .*ANY') AS searched, o.*
FROM (VALUES ('(SELECT j FROM listed r WHERE r.k = l.k AND m IN (1, 2) AND id > 0 LIMIT 1)')) cases(subquery),
     format('SELECT %s FROM l', subquery) query, outcome(subquery) o;
SELECT * FROM outcome('(SELECT sum(id) FROM guarded r WHERE r.k = l.k AND v = 1)');

-- After a HOT update the index has a row before others that the heap has it after.  That key is left to the index.
UPDATE r SET v = 1 WHERE id = 1;
SELECT (SELECT id FROM r WHERE k = 7 LIMIT 1) AS by_index, (SELECT id FROM r WHERE k + 0 = 7 ORDER BY ctid LIMIT 1) AS by_heap;
SELECT * FROM outcome('ARRAY(SELECT id FROM r WHERE r.k = l.k)');
RESET enable_bitmapscan;
SET enable_indexscan = off;
SELECT * FROM outcome('ARRAY(SELECT id FROM r WHERE r.k = l.k)');
RESET enable_indexscan;
RESET enable_seqscan;

-- One lookup serves partitions that are scanned in different ways, and have their columns in different places.
SET random_page_cost = 0.1;
SELECT plan_lines(query, 'Seq Scan on parts') AS scanned, plan_lines(query, 'Index Cond') AS probed
FROM (VALUES ('SELECT ARRAY(SELECT t FROM parts p WHERE l.k = p.k) FROM l')) cases(query);
SELECT name, o.* FROM (VALUES
  ('in order', 'ARRAY(SELECT t FROM parts p WHERE l.k = p.k AND v > 2)'),
  ('max', '(SELECT max(v) FROM parts p WHERE p.k = l.k + 1)'),
  ('exists', 'EXISTS (SELECT FROM parts p WHERE p.k = l.k AND p.v < l.x)'),
  ('pruned by a range', 'ARRAY(SELECT t FROM parts p WHERE p.k = l.k AND p.id > l.far)'),
  ('pruned by the key', 'ARRAY(SELECT t FROM parts p WHERE p.id = l.k)'),
  ('tableoid', 'ARRAY(SELECT tableoid FROM parts p WHERE p.k = l.k)'),
  ('a filter that can fail', 'ARRAY(SELECT t FROM parts p WHERE p.k = l.k + 100 AND 1 / (id - 209) > 0)'),
  ('unlike tables', 'ARRAY(SELECT id FROM (SELECT id, k FROM r UNION ALL SELECT v, k FROM r) u WHERE u.k = l.k)')
) cases(name, subquery), outcome(subquery) o;
SET plan_cache_mode = force_generic_plan;
PREPARE pruned AS SELECT ARRAY(SELECT t FROM parts p WHERE p.k = l.k AND p.id > $1) FROM l;
SELECT same_rows(query), counter(query, 'Subplans Removed') AS removed, counter(query, 'Probes') AS probes
FROM unnest(ARRAY['EXECUTE pruned(250)']) query;
RESET plan_cache_mode;
CREATE INDEX ON parts (k, t);
SET enable_sort = off;
SELECT plan_lines('SELECT (SELECT max(t) FROM parts p WHERE p.k = l.k) FROM l', 'Merge Append') AS merges,
       * FROM outcome('(SELECT max(t) FROM parts p WHERE p.k = l.k)');
RESET enable_sort;
RESET random_page_cost;

-- Under SERIALIZABLE a table is read only once stock has locked all of it.
PREPARE counted AS SELECT (SELECT count(*) FROM parts p WHERE p.v = l.k) FROM l;
SELECT plan_lines('EXECUTE counted', 'Lookup Key') AS lookups;
BEGIN ISOLATION LEVEL SERIALIZABLE;
SELECT counter('EXECUTE counted', 'Probes') AS probes;
SELECT * FROM outcome('(SELECT t FROM r WHERE r.id = l.k)');
SELECT * FROM outcome('(SELECT count(*) FROM parts p WHERE p.v = l.k)');
ROLLBACK;

-- Partitions stay apart if a key's order would have one scanned again, or if an index finds few of their rows.
CREATE TABLE mixed (k int, id int) PARTITION BY RANGE (id);
CREATE TABLE mixed_0 PARTITION OF mixed FOR VALUES FROM (0) TO (4000);
CREATE TABLE mixed_1 PARTITION OF mixed DEFAULT;
INSERT INTO mixed SELECT g % 1000, g FROM generate_series(1, 8000) g;
CREATE INDEX ON mixed_1 (k, id);
CREATE INDEX ON mixed (id);
VACUUM ANALYZE mixed;
SELECT o.* FROM unnest(ARRAY['ARRAY(SELECT id FROM mixed m WHERE m.k = l.k)',
                             '(SELECT count(*) FROM mixed m WHERE m.k % 40 = l.k AND id BETWEEN 3990 AND 4010)']) subquery, outcome(subquery) o;

-- Spilled rows are found in any order of keys, wide ones too.
SET work_mem = '64kB';
SET hash_mem_multiplier = 1;
CREATE TABLE many AS
SELECT g AS id, (g * 7919 % 6000 - 3000) * CASE WHEN g % 2 = 0 THEN 1 ELSE 5000000000 END AS k, g % 3 AS v,
       repeat(md5(g::text), CASE WHEN g % 3001 = 0 THEN 50 ELSE 0 END) AS t
FROM generate_series(1, 30000) g;
CREATE INDEX ON many (k);
VACUUM ANALYZE many;
SELECT same_rows(query), counter(query, 'Disk Usage') > 0 AS spilled, counter(query, 'Probes') > 2000 AS probed
FROM unnest(ARRAY['ARRAY(SELECT id || t FROM many WHERE k = o.k)', '(SELECT max(id) FROM many WHERE k = o.k)',
                  'EXISTS (SELECT FROM many WHERE k = o.k AND v <> o.k % 3)']) subquery,
     unnest(ARRAY['k', 'k DESC', 'hashint8(k)']) sort_key,
     format('SELECT k, %s FROM (SELECT k + v / 2 AS k FROM many WHERE id <= 4000 ORDER BY %s) o', subquery, sort_key) query;

SET client_min_messages = warning;
DROP SCHEMA lookup_tables CASCADE;
