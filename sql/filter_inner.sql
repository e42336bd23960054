-- Key filters from the outer side of a hash or merge join to its inner side.
\set regress `echo "$SJ_ROOT"`/test/regress
\i :regress/filter.sql

CREATE TABLE fact AS
  SELECT i AS id, nullif(i % 300, 5) AS k, i % 7 AS v, (i % 97)::text AS tag FROM generate_series(1, 3000) i;
CREATE TABLE dim AS SELECT i AS v, nullif(i * 50, 100)::int8 AS k, (i * 9)::text AS tag FROM generate_series(0, 5) i;
CREATE TABLE other AS SELECT i AS k, i % 3 AS v FROM generate_series(0, 999) i;
ANALYZE fact, dim, other;
SET join_collapse_limit = 1;

-- A hash join whose outer keys have all gone into a lower join's table
\set lower 'fact f JOIN dim d ON d.k = f.k'
SELECT kind, try(format('SELECT * FROM %s %s JOIN (SELECT k, v, count(*) FROM other GROUP BY k, v) o ON o.k = d.k', :'lower', kind))
FROM unnest('{LEFT, FULL}'::text[]) kind;
SELECT try('SELECT * FROM ' || :'lower' || ' WHERE NOT EXISTS (SELECT FROM other o WHERE o.k = d.k AND o.v = f.v)');

-- With so common a key, the planner hashes the large side.  The few outer rows
-- are read ahead, and keep their order.
CREATE TABLE few AS SELECT i AS id, CASE WHEN i < 7 THEN nullif(i * 100, 300) ELSE 50 END AS k FROM generate_series(1, 100) i;
ANALYZE few;
SELECT kind, try(format('SELECT string_agg(concat(a.id, ''/'', f.tag), '','') FROM few a %s JOIN fact f ON f.id = a.k', kind))
FROM unnest('{INNER, LEFT, FULL}'::text[]) kind;
SELECT try('SELECT count(*) FROM few a LEFT JOIN (SELECT id, sum(v) FROM fact GROUP BY id) f ON f.id = a.k WHERE coalesce(sum, 0) < 3');

-- Not if stock may stop before the row that fails: under LIMIT, or if this or a higher join has an empty table.
\set shaky '(SELECT * FROM few WHERE (1 / (id - 60) < 2) IS NOT FALSE OR id < 0 OR id > 0) a'
CREATE TABLE no_keys AS SELECT id, k FROM fact;
ANALYZE no_keys;
UPDATE no_keys SET id = NULL;
SELECT try('SELECT a.id FROM ' || :'shaky' || ' JOIN fact f ON f.id = a.k LIMIT 55');
SELECT try('SELECT count(*) FROM ' || :'shaky' || ' JOIN no_keys f ON f.id = a.k');
SELECT try('SELECT count(*) FROM ' || :'shaky' || ' JOIN other o ON o.k = a.k JOIN no_keys f ON f.id = a.k + o.v');

-- Nor if a side effect could change what the later outer rows are.
SELECT try('SELECT count(random()) FROM few a LEFT JOIN fact f ON f.id = a.k');

-- Far more rows than expected: the join gets those that were kept, then the rest.
INSERT INTO few SELECT id, id FROM fact;
CREATE VIEW underrated AS SELECT * FROM few WHERE id + 0 >= 0 AND id + 1 >= 0 AND id + 2 >= 0;
SELECT try('SELECT md5(string_agg(concat(a.id, f.tag), '','')) FROM underrated a JOIN fact f ON f.id = a.k');

-- A merge join filters only an inner side whose unmatched rows it drops.
SET enable_hashjoin = off;
SET enable_mergejoin = on;
SELECT kind, try(format('SELECT * FROM dim d %s JOIN fact f ON d.k = f.k', kind))
FROM unnest('{INNER, LEFT, FULL}'::text[]) kind;
SELECT why('SELECT * FROM dim d LEFT JOIN fact f USING (tag, v)');
SELECT try('SELECT * FROM dim d WHERE NOT EXISTS (SELECT FROM fact f WHERE f.k = d.k AND f.v = d.v + 1)');

-- It reaches below grouping, unless a group that stock never reads could fail.
SET enable_hashagg = off;
SELECT try('SELECT * FROM dim d LEFT JOIN (SELECT k, count(*) FROM fact GROUP BY k) f USING (k)');
SELECT try('SELECT * FROM dim d LEFT JOIN (SELECT k, 1 / (count(*) / 10) FROM fact GROUP BY k) f USING (k)');
RESET enable_hashagg;

-- An index scan is not filtered, since it could then run past stock's last row.
CREATE INDEX ON fact (id);
SET enable_seqscan = off;
SELECT try('SELECT * FROM dim d LEFT JOIN fact f ON f.id = d.v AND 1 / (f.id - 50) < 1');
RESET enable_seqscan;
DROP INDEX fact_id_idx;

-- Nor is a join that runs again, or a side with side effects.
SELECT try('SELECT n, (SELECT sum(f.id) FROM dim d LEFT JOIN fact f USING (k) WHERE d.v = n) FROM generate_series(0, 3) n');
SELECT try('SELECT d.k, f.id FROM dim d LEFT JOIN fact f ON f.k = d.k AND f.id + random() > 0');

-- Each worker knows the outer keys of its own join.
SET max_parallel_workers_per_gather = 2;
SET parallel_setup_cost = 0;
SET parallel_tuple_cost = 0;
SET min_parallel_table_scan_size = 0;
\set shared 'SELECT count(*), sum(o.v) FROM fact f LEFT JOIN other o USING (k)'
SELECT plan_lines(:'shared', 'Parallel Seq Scan'), try(:'shared');

\i :regress/end.sql
