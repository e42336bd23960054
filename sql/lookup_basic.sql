-- Lookups and the result cache apply wherever a subquery is rerun, and give stock's rows.
LOAD 'pg_semijoin';

SET jit = off;
SET max_parallel_workers_per_gather = 0;
CREATE SCHEMA lookup;
SET search_path = lookup, public;

-- Only this feature is forced, so the plans are stock's but for its nodes.
SET pg_semijoin.mode = off;
SET pg_semijoin.subquery_lookup = force;

CREATE FUNCTION outcome(query text) RETURNS text LANGUAGE sql AS $$
  SELECT concat_ws(', ', same_rows(query),
                   CASE WHEN counter(query, 'Probes') > 0 THEN 'probed' END,
                   CASE WHEN counter(query, 'Cache Hits') > 0 THEN 'cached' END)
$$;

CREATE TABLE l AS
SELECT g AS id, nullif(g % 23, 5) AS k, 'k' || nullif(g % 17, 3) AS t, nullif(g % 7, 0) AS x FROM generate_series(1, 90) g;
CREATE TABLE r AS
SELECT g AS id, nullif(g % 19, 7)::bigint AS k, ('k' || nullif(g % 13, 2))::varchar AS t, nullif(g % 11, 4) AS v,
       (g % 5)::numeric / 2 AS n, ARRAY[g, g % 3] AS a
FROM generate_series(1, 400) g;
CREATE TABLE indexed AS TABLE r;
CREATE INDEX ON indexed (id);
CREATE INDEX ON indexed (t, v);
CREATE TABLE parts (id int, k bigint, v int) PARTITION BY HASH (id);
CREATE TABLE parts_0 PARTITION OF parts FOR VALUES WITH (MODULUS 2, REMAINDER 0);
CREATE TABLE parts_1 (v int, k bigint, id int);
ALTER TABLE parts ATTACH PARTITION parts_1 FOR VALUES WITH (MODULUS 2, REMAINDER 1);
INSERT INTO parts SELECT id, k, v FROM r;
CREATE TABLE large AS SELECT nullif(g % 4000, 9) AS a, nullif(g % 7, 3) AS b, g % 2 AS c FROM generate_series(1, 5000) g;
VACUUM ANALYZE l, r, indexed, parts, large;

-- Any place, any kind of subquery and any key.
SELECT name, outcome(query) FROM (VALUES
  ('or', 'SELECT id FROM l WHERE x = 1 OR EXISTS (SELECT FROM r WHERE r.k = l.k AND r.v <> l.x)'),
  ('case', 'SELECT CASE WHEN x > 2 THEN (SELECT sum(v) FROM r WHERE r.k = l.k) END FROM l'),
  ('having', 'SELECT k FROM l GROUP BY k HAVING count(*) * 26 > (SELECT sum(v) FROM r WHERE r.k = l.k)'),
  ('on', 'SELECT a.id, b.id FROM l a LEFT JOIN l b ON b.id = a.id AND b.x < (SELECT avg(v) FROM r WHERE r.k = a.k + b.x)'),
  ('lateral', 'SELECT l.id, s.* FROM l, LATERAL (SELECT * FROM r WHERE r.k = l.k ORDER BY v DESC, id LIMIT 2) s'),
  ('first row', 'SELECT id, (SELECT r.id FROM r WHERE r.k = l.k AND r.v > l.x LIMIT 1) FROM l'),
  ('array', 'SELECT id, ARRAY(SELECT a FROM r WHERE r.t = l.t AND r.n > 1) FROM l'),
  ('row comparison', 'SELECT id, (x, k) < (SELECT min(v), max(k) FROM r WHERE r.t = l.t) FROM l'),
  ('correlated in', 'SELECT id, x IN (SELECT v FROM r WHERE r.k = l.k), x <= ALL (SELECT v FROM r WHERE r.t = l.t) FROM l'),
  ('left value as a key', 'SELECT id, k NOT IN (SELECT k FROM r WHERE r.id < l.id), (x, t) IN (SELECT v, t FROM r WHERE r.k = l.k),
                           x - 1 IN (SELECT v FROM r WHERE r.t = l.t AND r.v > l.k) FROM l'),
  ('left value in each partition', 'SELECT id FROM parts p WHERE v = 1 OR k NOT IN (SELECT x FROM l WHERE l.k = p.v AND x > 0)'),
  ('arithmetic after a condition', 'SELECT id, (SELECT count(*) FROM r WHERE r.v > l.x AND r.id - 1 = l.id + 1) FROM l'),
  ('outer value that fails', 'SELECT id, (SELECT count(*) FROM r WHERE r.v < l.k AND r.id = 90 / l.k) FROM l'),
  ('two keys', 'SELECT id, (SELECT count(*) FROM r WHERE r.k = l.k AND l.t = r.t) FROM l'),
  ('numeric key', 'SELECT id, (SELECT count(*) FROM r WHERE r.n = l.x) FROM l'),
  ('computed key', 'SELECT id, (SELECT count(*) FROM r WHERE r.v + 1 = l.k - 1) FROM l'),
  ('null-safe key', 'SELECT id, (SELECT count(*) FROM r WHERE r.k IS NOT DISTINCT FROM l.k
                                 AND (r.t = l.t OR r.t IS NULL AND l.t IS NULL)) FROM l'),
  ('join inside', 'SELECT id, (SELECT sum(b.v) FROM r a JOIN r b ON b.id = a.v WHERE a.k = l.k) FROM l'),
  ('union all', 'SELECT id, EXISTS (SELECT FROM r WHERE r.k = l.id UNION ALL SELECT FROM parts p WHERE p.v = l.k) FROM l'),
  ('partitions', 'SELECT id, (SELECT sum(v) || max(tableoid::regclass::text) FROM parts p WHERE p.k = l.k) FROM l'),
  ('cte', 'WITH c AS MATERIALIZED (TABLE r) SELECT id, (SELECT max(v) FROM c WHERE c.k = l.k) FROM l'),
  ('function', 'SELECT id, (SELECT sum(g) FROM generate_series(1, 50) g WHERE g % 9 = l.k) FROM l'),
  ('whole row and ctid', 'SELECT id, (SELECT max(r::text) || min(ctid)::text FROM r WHERE r.k = l.k) FROM l'),
  ('subquery in a condition', 'SELECT id, (SELECT count(*) FROM r WHERE r.k = l.k AND r.v IN (SELECT x FROM l i WHERE i.id < l.id / 9)
                                           IS NOT FALSE AND r.id > (SELECT max(i.id) FROM l i WHERE i.x = l.x)) FROM l'),
  ('two levels', 'SELECT id, (SELECT sum((SELECT count(*) FROM r WHERE r.k = m.k AND r.v = l.x)) FROM l m WHERE m.t = l.t) FROM l'),
  ('later row', 'SELECT id, EXISTS (SELECT FROM r WHERE r.k = l.k AND r.id > l.id + 330), EXISTS (SELECT FROM r WHERE l.x - 5 > r.n) FROM l'),
  ('above all', 'SELECT id, id > ALL (SELECT v FROM r), id > ALL (SELECT id / 9 FROM r), x > ANY (SELECT n + 2 FROM r) FROM l'),
  ('no key', 'SELECT id, (SELECT count(*) FROM r WHERE r.v < l.x) FROM l')
) cases(name, query);

-- A run may look for several keys: an array's, or those that a hash join has hashed.  The order stays the scan's.
SET enable_nestloop = off;
SET enable_mergejoin = off;
SELECT name, plan_lines(query, 'Lookup Key') AS lookups, outcome(query) FROM (VALUES
  ('list', 'SELECT id, ARRAY(SELECT r.id FROM r WHERE r.k IN (l.k, l.x, l.k)) FROM l'),
  ('array', 'SELECT id, ARRAY(SELECT l.id FROM l WHERE l.k = ANY (r.a)) FROM r'),
  ('null or empty array', 'SELECT id, ARRAY(SELECT l.id FROM l WHERE l.k = ANY (CASE WHEN v > 5 THEN r.a[2:v - 6] END)) FROM r'),
  ('first of a list', 'SELECT id, (SELECT r.id FROM r WHERE r.t IN (l.t, ''k5'') AND r.v > l.x LIMIT 1) FROM l'),
  ('is true', 'SELECT id, (SELECT count(*) FROM r WHERE (r.k = l.k) IS TRUE) FROM l'),
  ('hash join', 'SELECT id, ARRAY(SELECT b.a FROM r JOIN large b ON b.a = r.id WHERE r.k = l.k) FROM l'),
  ('hash join, two keys', 'SELECT id, (SELECT sum(b.c) FROM r JOIN large b ON b.a = r.id AND b.b = r.v WHERE r.t = l.t) FROM l'),
  ('hash join, first row', 'SELECT id, (SELECT b.a FROM r JOIN large b ON b.a = r.id WHERE r.k = l.id LIMIT 1) FROM l'),
  ('hash join keeps all', 'SELECT id, (SELECT count(*) FROM large b LEFT JOIN r ON b.a = r.id AND r.k = l.k) FROM l')
) cases(name, query);
RESET enable_nestloop;
RESET enable_mergejoin;

-- Index scans: in the index's order, or replaced by the table under EXISTS.
SET enable_seqscan = off;
SELECT name, outcome(query) FROM (VALUES
  ('index order', 'SELECT id, (SELECT i.id FROM indexed i WHERE i.k = l.k ORDER BY i.id DESC LIMIT 1) FROM l'),
  ('index range', 'SELECT id, EXISTS (SELECT FROM indexed i WHERE i.k = l.k AND i.id > l.id + 330) FROM l'),
  ('index only', 'SELECT id, EXISTS (SELECT FROM indexed i WHERE i.t = l.t AND i.v > l.k) FROM l'),
  ('index with values', 'SELECT id, (SELECT sum(v) FROM indexed i WHERE i.t = l.t) FROM l')
) cases(name, query);
-- The bitmap of a row comparison depends on an outer value that the scan does not recheck.
SET enable_indexscan = off;
SELECT same_rows('SELECT id, (SELECT sum(v) FROM indexed i WHERE i.k = l.k AND (l.id, l.x) > (i.id, i.v)) FROM l');
RESET enable_indexscan;
RESET enable_seqscan;

-- Too large for the server to hash.
SET work_mem = '64kB';
SET hash_mem_multiplier = 1;
SELECT name, outcome(query) FROM (VALUES
  ('not in', 'SELECT id, k * 300 NOT IN (SELECT a FROM large), k * 300 IN (SELECT a FROM large WHERE a > 0) FROM l'),
  ('unequal to all', 'SELECT id, k <> ALL (SELECT a FROM large WHERE a % 20 > 0) FROM l'),
  ('pairs', 'SELECT id, (k, x) IN (SELECT a, b FROM large), (x, k, id % 3) NOT IN (SELECT b, a, c FROM large) FROM l'),
  ('aggregate on the left', 'SELECT k, sum(id) * 20 IN (SELECT a FROM large WHERE a > 0) FROM l GROUP BY k'),
  ('in each partition', 'SELECT id FROM parts WHERE id < 60 AND (v = 1 OR k * 300 NOT IN (SELECT a FROM large WHERE a > 0))')
) cases(name, query);
RESET work_mem;
RESET hash_mem_multiplier;

-- Nested loops.
SET enable_hashjoin = off;
SET enable_mergejoin = off;
SELECT name, outcome(query) FROM (VALUES
  ('inner', 'SELECT l.id, r.* FROM l JOIN r ON r.k = l.k AND r.t = l.t'),
  ('left', 'SELECT l.id, r.id FROM l LEFT JOIN r ON r.k = l.k AND r.v > l.x'),
  ('computed key', 'SELECT l.id, r.id FROM l LEFT JOIN r ON r.k = l.k + 1 AND r.v > l.x'),
  ('semi', 'SELECT id FROM l WHERE EXISTS (SELECT FROM r WHERE r.k = l.k AND r.v < l.x)'),
  ('anti', 'SELECT id FROM l WHERE NOT EXISTS (SELECT FROM r WHERE r.t IS NOT DISTINCT FROM l.t)'),
  ('recursive', 'WITH RECURSIVE t(id) AS (SELECT 3 UNION SELECT r.id FROM t JOIN r ON r.v = t.id) TABLE t')
) cases(name, query);
-- The inner keys sieve the outer table, unless skipping its rows would show.
SELECT same_rows(query), counter(query, 'Probes') < 1000 AS skipped FROM (VALUES
  ('SELECT a FROM large WHERE EXISTS (SELECT FROM r WHERE r.id = large.a AND r.v > large.c AND r.v < large.b + 9)'),
  ('SELECT a FROM large WHERE random() < 2 AND EXISTS (SELECT FROM r WHERE r.id = large.a AND r.v > large.c AND r.v < large.b + 9)'),
  ('SELECT a FROM large WHERE NOT EXISTS (SELECT FROM r WHERE r.id = large.a AND r.v > large.c AND r.v < large.b + 9)')) cases(query);
RESET enable_hashjoin;
RESET enable_mergejoin;
-- A loop that expects one outer row, with a semi join of ours on its inner side.
BEGIN;
SET LOCAL pg_semijoin.mode = force;
SELECT plan_lines(query, 'Nested Loop|Materialize|SemiJoin') AS nodes, outcome(query)
FROM (VALUES ('SELECT l.id, r.id FROM l LEFT JOIN r ON r.k IS NOT DISTINCT FROM l.k AND EXISTS (SELECT FROM large WHERE a = r.id)
               WHERE l.id * 0 = 0')) cases(query);
ROLLBACK;

-- Writes, and a policy.
SELECT outcome('UPDATE l SET (x, k) = (SELECT max(v), min(k) FROM r WHERE r.t = l.t) RETURNING *');
SELECT outcome('DELETE FROM r WHERE ctid <> (SELECT min(ctid) FROM r o WHERE o.k = r.k) RETURNING id');
CREATE ROLE regress_lookup_reader;
GRANT USAGE ON SCHEMA lookup TO regress_lookup_reader;
GRANT SELECT ON l, r TO regress_lookup_reader;
ALTER TABLE l ENABLE ROW LEVEL SECURITY;
CREATE POLICY p ON l USING (x IN (SELECT v FROM r WHERE r.k = l.k AND r.id < 100));
SET ROLE regress_lookup_reader;
SELECT outcome('TABLE l');
RESET ROLE;

-- The counts are the same whether or not hidden rows have the keys that are looked for.  The policy is tested after the key.
CREATE TABLE secrets AS SELECT g AS id, g AS k, (g % 2)::text AS owner FROM generate_series(1, 200) g;
ALTER TABLE secrets ENABLE ROW LEVEL SECURITY;
CREATE POLICY p ON secrets USING (md5(owner) = md5('1'));
GRANT SELECT ON secrets TO regress_lookup_reader;
CREATE VIEW secret_counts AS
SELECT counter(query, 'Probes') AS probes, counter(query, 'Rows Removed by Filter') AS removed, plan_values(plan_json(query), 'Actual Rows')::numeric::int AS rows
FROM (VALUES ('SELECT (SELECT count(*) FROM secrets WHERE k = g) FROM generate_series(1, 20, 2) g')) cases(query);
GRANT SELECT ON secret_counts TO regress_lookup_reader;
SET ROLE regress_lookup_reader;
SELECT probes, removed, array_agg(rows ORDER BY rows) FROM secret_counts GROUP BY 1, 2;
RESET ROLE;
UPDATE secrets SET k = 3 WHERE owner = '0';
SET ROLE regress_lookup_reader;
SELECT probes, removed, array_agg(rows ORDER BY rows) FROM secret_counts GROUP BY 1, 2;
RESET ROLE;

-- A cursor that scrolls, a cached plan, and parallel workers.
BEGIN;
DECLARE c SCROLL CURSOR FOR SELECT id, (SELECT sum(v) FROM r WHERE r.k = l.k) FROM l;
FETCH 3 FROM c;
MOVE LAST IN c;
FETCH ABSOLUTE 3 FROM c;
FETCH BACKWARD 2 FROM c;
UPDATE l SET x = x WHERE CURRENT OF c RETURNING id;
ROLLBACK;

SET plan_cache_mode = force_generic_plan;
PREPARE p(int) AS SELECT sum((SELECT count(*) FROM r WHERE r.v > $1 AND r.k = l.k)) FROM l;
SELECT plan_lines('EXECUTE p(1)', 'Lookup Key');
EXECUTE p(1);
EXECUTE p(8);
SELECT sum((SELECT count(*) FROM r WHERE r.v > low AND r.k + 0 * l.k = l.k)) FROM l, unnest('{1,8}'::int[]) low GROUP BY low ORDER BY low;
RESET plan_cache_mode;

BEGIN;
SET LOCAL max_parallel_workers_per_gather = 2;
SET LOCAL parallel_leader_participation = off;
SET LOCAL parallel_setup_cost = 0;
SET LOCAL parallel_tuple_cost = 0;
SET LOCAL min_parallel_table_scan_size = 0;
SET LOCAL enable_hashjoin = off;
SET LOCAL enable_mergejoin = off;
SET LOCAL work_mem = '64kB';
SET LOCAL hash_mem_multiplier = 1;
SELECT plan_lines(query, 'Gather') AS gathers, plan_lines(query, 'Lookup Key') AS lookups, same_rows(query)
FROM (VALUES ('SELECT r.id, l.id FROM r JOIN l ON l.k = r.k'),
             ('SELECT id FROM r WHERE id * 20 NOT IN (SELECT a FROM large WHERE a > 0)')) cases(query);
ROLLBACK;

-- What EXPLAIN shows.
SELECT btrim(line) FROM unnest(explain_under('COSTS OFF, VERBOSE',
  'SELECT EXISTS (SELECT FROM r WHERE r.k = l.k AND r.t IS NOT DISTINCT FROM l.t AND r.id > l.id) FROM l', NULL)) line
WHERE line ~ 'Lookup|Cache';

-- Every subquery is reported.
SELECT name, (SELECT string_agg(DISTINCT reason, ', ') FROM pg_semijoin_explain(query) WHERE feature = 'subquery_lookup')
FROM (VALUES
  ('once', 'SELECT (SELECT max(v) FROM r)'),
  ('hashed', 'SELECT k IN (SELECT k + 1 FROM r) FROM l'),
  ('volatile', 'SELECT (SELECT count(*) FROM r WHERE r.k = l.k AND random() < 2) FROM l'),
  ('volatile left value', 'SELECT (random() * 9)::int > ALL (SELECT v FROM r) FROM l'),
  ('row lock', 'SELECT (SELECT v FROM r WHERE r.id > l.k LIMIT 1 FOR UPDATE) FROM l'),
  ('sample', 'SELECT (SELECT count(*) FROM r TABLESAMPLE BERNOULLI (50) WHERE r.k = l.k) FROM l'),
  ('no key', 'SELECT t LIKE ANY (SELECT t FROM r) FROM l')
) cases(name, query);

-- A key is not computed for rows that stock spares, unless prechecks can show that to be safe.
SELECT plan_lines(query, 'Lookup Key') AS lookups, same_rows(query) FROM (VALUES
  ('SELECT (SELECT max(xmin::text) FROM r WHERE r.k = l.k) FROM l'),
  ('SELECT (SELECT count(*) FROM r WHERE r.id < -l.id AND r.t::int = l.k) FROM l'),
  ('SELECT (SELECT count(*) FROM r WHERE r.id > l.id + 9 AND 90 / (r.id - 9) = l.k) FROM l'),
  ('SELECT (SELECT count(*) FROM r WHERE r.id > l.id + 9 AND r.id + 2147483247 = 2147483600 + l.k) FROM l'),
  ('SELECT (SELECT count(*) FROM r WHERE r.id < l.id AND r.id + 2147483347 = 2147483400 + l.k) FROM l')) cases(query);
SELECT sum((SELECT count(*) FROM r WHERE r.v > l.k AND r.id = 90 / l.k)) FROM l;

-- A lookup takes over its scan's qual and target list, whatever the scan returns.  outcome() also explains each verbosely.
CREATE TABLE altered AS SELECT id, 0 AS gone, k, v FROM r;
ALTER TABLE altered DROP COLUMN gone, ADD COLUMN late int DEFAULT 3;
CREATE INDEX ON altered (v);
VACUUM ANALYZE altered;
SET enable_seqscan = off;
SELECT scan, plan_lines(query, scan) AS scans, outcome(query) FROM (VALUES
  ('Seq Scan on altered', 'SELECT id, (SELECT sum(late) || max(ctid)::text || max(a::text) FROM altered a WHERE a.k = l.k) FROM l'),
  ('Bitmap Heap Scan', 'SELECT id, (SELECT sum(late + id) FROM altered a WHERE (a.v = 1 OR a.v = 2) AND a.k = l.k) FROM l'),
  ('Index Only Scan', 'SELECT id, ARRAY(SELECT t FROM indexed i WHERE i.v + 0 = l.x ORDER BY t) FROM l'),
  ('Subquery Scan', 'SELECT id, (SELECT sum(v) FROM (SELECT k, v FROM r ORDER BY id LIMIT 300) s WHERE s.k = l.k) FROM l'),
  ('CTE Scan', 'WITH c AS MATERIALIZED (SELECT k, v FROM r) SELECT id, (SELECT json_agg(c)::text FROM c WHERE c.k = l.k) FROM l')
) cases(scan, query);
RESET enable_seqscan;

-- Only the scan itself can leave a sort column out of a whole row, or name the field of an anonymous record.
SELECT plan_lines(query, 'Lookup Key') AS lookups, outcome(query) FROM (VALUES
  ('WITH c AS MATERIALIZED (SELECT k, v FROM r ORDER BY id) SELECT id, (SELECT json_agg(c)::text FROM c WHERE c.k = l.k) FROM l'),
  ('WITH c AS MATERIALIZED (SELECT k, (v, id) AS p FROM r) SELECT id, (SELECT sum((p).f2) FROM c WHERE c.k = l.k) FROM l'),
  ('WITH c AS MATERIALIZED (SELECT k, (v, id) AS p FROM r) SELECT id, (SELECT count(*) FROM c WHERE c.k = l.k) FROM l'),
  ('SELECT id FROM l WHERE EXISTS (SELECT n FROM (SELECT k, v FROM r ORDER BY id DESC LIMIT 300) n WHERE n.k = l.k OFFSET 0)')) cases(query);

-- The Filter is the lookup's.  Of four runs, the first removes 396 rows, and those that have a build count none.
SELECT node ->> 'Filter' IS NOT NULL AS filters, node ->> 'Rows Removed by Filter' AS removed_per_loop,
       node -> 'Plans' -> 0 ->> 'Filter' IS NOT NULL AS scan_filters, node -> 'Plans' -> 0 ->> 'Actual Loops' AS scans
FROM jsonb_path_query(
       plan_json('SELECT (SELECT sum(v) FROM r WHERE r.id % 100 = g) FROM generate_series(1, 4) g', 'ANALYZE, TIMING OFF')::jsonb,
       'strict $.** ? (@."Custom Plan Provider" == "Lookup")') node;

-- Under "on", an index serves a few runs.  test/clock has what is decided by time.
SET pg_semijoin.subquery_lookup = on;
CREATE TABLE keyed (id int PRIMARY KEY);
INSERT INTO keyed SELECT generate_series(1, 3000);
VACUUM ANALYZE keyed;
SELECT reason FROM unnest(ARRAY['SELECT (SELECT v FROM indexed i WHERE i.id = k.id) FROM keyed k WHERE id < 9',
                                'SELECT (SELECT r.xmin FROM r WHERE r.id = k.id) FROM keyed k']) query,
                   pg_semijoin_explain(query)
WHERE feature = 'subquery_lookup';

-- A few rows probe an index, where the server would hash the whole subquery.
SELECT plan_lines(query, 'Index Cond', 'off') AS stock, plan_lines(query, 'Index Cond') AS ours, same_rows(query)
FROM unnest(ARRAY['LIMIT 1', 'LIMIT 2000', 'ORDER BY 2, 1 LIMIT 2']) tail,
     format('SELECT a, EXISTS (SELECT FROM keyed WHERE id = a) FROM large %s', tail) query;

-- Not if a probe could fail where stock does not, or could read much of the table for nothing.
CREATE TABLE flagged AS SELECT g AS id, g % 50 AS k, g % 2 AS odd, false AS flag FROM generate_series(1, 20000) g;
CREATE INDEX ON flagged (id);
CREATE INDEX ON flagged (odd);
ANALYZE flagged;
SELECT same_rows(query), EXISTS (SELECT FROM pg_semijoin_explain(query) e WHERE e::text LIKE '%under LIMIT%') AS probes
FROM unnest(ARRAY['f.id = a AND f.flag', 'f.id = 1 / (a - 1) AND f.flag', 'f.odd = 1 AND f.k = a + 100', 'f.odd = 1 AND f.k = a']) test,
     format('SELECT a, EXISTS (SELECT FROM flagged f WHERE %s) FROM large LIMIT 5', test) query;

-- A build keeps only the keys that a small outer table has, or a hash join.  When those change, it keeps all.
BEGIN;
SET LOCAL pg_semijoin.subquery_lookup = force;
SET LOCAL pg_semijoin.join_filter = force;
SET LOCAL enable_nestloop = off;
SET LOCAL enable_mergejoin = off;
SELECT same_rows(query), counter(query, 'Builds') AS builds, counter(query, 'Rows Read') < 1000 AS kept_few
FROM (VALUES
  ('SELECT (SELECT sum(b) FROM large WHERE a = l.id) FROM l'),
  ('SELECT o.a FROM large o JOIN l ON l.id = o.a WHERE o.c <= (SELECT min(i.c) FROM large i WHERE i.a = l.id)'),
  ('SELECT g, (SELECT count(*) FROM large o JOIN l ON l.id = o.a
               WHERE l.x = g AND o.c <= (SELECT min(i.c) FROM large i WHERE i.a = l.id)) FROM generate_series(1, 3) g')) cases(query);
ROLLBACK;

-- Past its memory, a lookup or a cache uses files, and keeps the order of rows.
SET work_mem = '64kB';
SET hash_mem_multiplier = 1;
CREATE TABLE many AS
SELECT g AS id, CASE WHEN g % 3 = 0 THEN 7 ELSE g % 9000 END AS k, repeat('x', g % 40) AS body FROM generate_series(1, 40000) g;
ANALYZE many;
SET pg_semijoin.subquery_lookup = force;
SELECT same_rows(query), counter(query, 'Disk Usage') > 0 AS spilled,
       plan_property(query, 'Peak Memory Usage', nth => 2)::int <= 64 AS within_memory
FROM (VALUES
  ('SELECT g, md5(ARRAY(SELECT id || body FROM many WHERE k = g)::text) FROM generate_series(1, 40) g'),
  ('SELECT g, (SELECT id FROM many WHERE k = g AND id > g * 900 LIMIT 1) FROM generate_series(1, 60) g')) cases(query);
SELECT sum((SELECT sum(m.id) FROM many m WHERE m.k = o.k)) =
       (SELECT sum(n * total) FROM (SELECT count(*) AS n, sum(id) AS total FROM many GROUP BY k) s) AS every_key
FROM many o;

SET client_min_messages = warning;
DROP SCHEMA lookup CASCADE;
DROP ROLE regress_lookup_reader;
