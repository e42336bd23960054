-- A join's keys go to indexes.
\set regress `echo "$SJ_ROOT"`/test/regress
\set ECHO none
\i :regress/keys.sql
\set ECHO all
CREATE TABLE parents AS
SELECT g AS id, md5(g::text) AS code, g % 500 AS team, CASE WHEN g = 7 THEN 0 ELSE 1 END AS one FROM generate_series(1, 5000) g;
ALTER TABLE parents ADD PRIMARY KEY (id);
CREATE TABLE children WITH (fillfactor = 80) AS
SELECT g AS id, 1 + g * 7919::bigint % 4999 AS parent, md5((1 + g * 7919::bigint % 4999)::text) AS code, g / 100 AS day, 0 AS n
FROM generate_series(1, 60000) g;
CREATE INDEX children_parent ON children (parent);
CREATE INDEX ON children (code);
CREATE INDEX ON children USING brin (day) WITH (pages_per_range = 4);
VACUUM ANALYZE parents, children;

-- A HOT update moves a row within its page, and a deleted one keeps its index entry.
UPDATE children SET n = 1 WHERE parent IN (3, 503) AND id % 2 = 0;
DELETE FROM children WHERE parent = 1003 AND id % 2 = 0;

-- An index chooses a Seq Scan's pages: a btree by list or by range, BRIN by range.
BEGIN;
SET LOCAL enable_nestloop = off;
SET LOCAL enable_mergejoin = off;
SET LOCAL enable_indexonlyscan = off;
SELECT pg_temp.in_order('SELECT c.id FROM children c JOIN parents p ON p.id = parent WHERE team = 3');
SELECT pg_temp.in_order('SELECT c.id FROM children c JOIN parents p USING (code) WHERE team = 3');
SELECT pg_temp.in_order('SELECT c.id FROM children c JOIN parents p ON p.id = parent WHERE p.id BETWEEN 20 AND 30');
SELECT pg_temp.in_order('SELECT c.id FROM children c JOIN parents p ON p.id = day WHERE p.id IN (5, 6, 400)');
SELECT pg_temp.in_order('SELECT c.id FROM children c JOIN parents p ON p.id = day WHERE p.id BETWEEN 100 AND 150');
SELECT plan_property('SELECT c.id FROM children c JOIN parents p ON p.id = parent WHERE team = 3', 'Keys To');
-- Not for too many keys.
SELECT pg_temp.in_order('SELECT c.id FROM children c JOIN parents p ON p.id = parent WHERE team < 250');
-- Again for each run, under a LIMIT, and for the outer keys of a left join.
SET pg_semijoin.subquery_lookup = off;
SELECT pg_temp.uses('SELECT (SELECT sum(c.id) FROM children c JOIN parents p ON p.id = parent WHERE team = g) FROM generate_series(1, 3) g');
RESET pg_semijoin.subquery_lookup;
SELECT pg_temp.uses('SELECT count(*) FROM (SELECT FROM children c JOIN parents p ON p.id = parent WHERE team = 3 LIMIT 90) q');
SELECT pg_temp.uses('SELECT p.id, c.n FROM parents p LEFT JOIN (SELECT parent, sum(n) AS n FROM children GROUP BY 1) c ON p.id = parent WHERE team = 3');

-- Through a window, on a column of each PARTITION BY.
\set first 'SELECT c.id FROM parents p JOIN (SELECT id, parent, row_number() OVER (PARTITION BY '
SELECT pg_temp.uses(:'first' || 'parent ORDER BY id) AS nth FROM children) c ON p.id = parent WHERE nth <= 1 AND team = 3');
SELECT pg_temp.uses(:'first' || 'day ORDER BY id) AS nth FROM children) c ON p.id = parent WHERE nth <= 9 AND team = 3');
SELECT pg_temp.uses(:'first' || 'parent ORDER BY id) AS nth, rank() OVER (ORDER BY id) AS place FROM children) c
                     ON p.id = parent WHERE nth <= 1 AND place < 3000 AND team = 3');

-- A group that had lost some of its rows would fail here.
SELECT same_rows('SELECT p.id FROM parents p JOIN (SELECT code FROM children GROUP BY 1 HAVING 100 / (count(*) / 5) > 0) c USING (code) WHERE team = 4', 'force');

-- In parallel, one participant takes over the rest of the scan.
SET LOCAL max_parallel_workers_per_gather = 2;
SET LOCAL parallel_setup_cost = 0;
SET LOCAL parallel_tuple_cost = 0;
SET LOCAL min_parallel_table_scan_size = 0;
SET LOCAL pg_semijoin.keys_to_index = force;
SELECT plan_lines(q, 'Parallel Seq Scan on children'), pg_temp.uses(q)
FROM unnest(ARRAY['SELECT sum(c.id) FROM children c JOIN parents p ON p.id = parent WHERE team = 3',
                  'SELECT sum(c.id) FROM children c JOIN parents p USING (code) WHERE team = 3',
                  'SELECT sum(c.id) FROM children c JOIN parents p ON p.id = day WHERE team = 3']) q;
COMMIT;

-- Under a merge join an index scan seeks to the other side's key: on either side, backward, and past duplicates.
BEGIN;
SET LOCAL enable_nestloop = off;
SET LOCAL enable_hashjoin = off;
SET LOCAL enable_sort = off;
SET LOCAL enable_hashagg = off;
SET LOCAL pg_semijoin.build_left = off;
SET LOCAL pg_semijoin.rewrite_to_semijoin = off;
SELECT pg_temp.in_order('SELECT c.id FROM parents p JOIN children c ON p.id = parent WHERE team = 3 ORDER BY p.id');
SELECT pg_temp.in_order('SELECT c.id FROM parents p JOIN children c ON p.id = parent WHERE team = 3 ORDER BY p.id DESC LIMIT 30');
SELECT pg_temp.in_order('SELECT a.id, b.id FROM children a JOIN children b USING (code) WHERE a.id % 4999 = 11');
SELECT pg_temp.in_order('SELECT p.id FROM parents p WHERE id > 4900 AND NOT EXISTS (SELECT FROM children WHERE parent = p.id AND day < 20) ORDER BY id LIMIT 20');
SELECT pg_temp.in_order('SELECT p.id, c.n FROM parents p LEFT JOIN (SELECT parent, count(*) AS n FROM children GROUP BY 1) c ON p.id = parent WHERE team = 3 ORDER BY 1 LIMIT 5');
SELECT pg_temp.in_order('SELECT c.id FROM (SELECT * FROM parents WHERE team = 3) p FULL JOIN children c ON p.id = parent');
-- Groups stay whole: one of fewer than five rows would fail.
SELECT pg_temp.in_order('SELECT p.id, c.n FROM parents p JOIN (SELECT code, 100 / (count(*) / 5) AS n FROM children GROUP BY 1) c USING (code) WHERE team = 4');
-- It reaches no row beyond stock's last: parent 7 would fail.
SELECT same_rows('SELECT p.id FROM children c JOIN parents p ON p.id = parent WHERE 1 / one = 1 AND parent < 4', 'force');

-- A subquery's keys do the same, also where the join goes back to a mark.
SET LOCAL enable_material = off;
\set picked '(c.parent IN (SELECT id FROM parents WHERE team = 3) OR c.parent = 77)'
SELECT pg_temp.in_order('SELECT c.id FROM children c WHERE ' || :'picked' || ' ORDER BY parent LIMIT 50');
SELECT pg_temp.in_order('SELECT a.id, c.id FROM children a LEFT JOIN children c ON a.parent = c.parent AND ' || :'picked');
SELECT pg_temp.in_order('SELECT a.id, c.id FROM children a LEFT JOIN children c ON a.code = c.code AND ' || :'picked');
COMMIT;

-- A merge join reads its few inner rows ahead, before its outer side sorts.
SELECT plan_lines(q, 'Merge Join'), pg_temp.uses(q)
FROM unnest(ARRAY[:'first' || 'parent ORDER BY id) AS nth FROM children) c ON p.id = parent WHERE nth <= 1 AND team = 3']) q;

-- A nested loop: its one outer row's key goes to the inner side, and the keys of a probed table to the outer.
BEGIN;
SET LOCAL enable_hashjoin = off;
SET LOCAL enable_mergejoin = off;
SELECT pg_temp.uses('SELECT c.n FROM parents p JOIN (SELECT parent, count(*) AS n FROM children GROUP BY 1) c ON p.id = parent WHERE p.id BETWEEN 9 AND 9');
SET LOCAL pg_semijoin.keys_to_index = force;
SET LOCAL join_collapse_limit = 1;
\set probing 'SELECT c.id FROM children c JOIN parents p ON p.id = parent WHERE c.code LIKE ''%abc%'' AND team < 100'
SELECT plan_property(:'probing', 'Keys From'), pg_temp.in_order(:'probing');
COMMIT;

-- No index gets a join's keys where a policy hides rows.
CREATE ROLE regress_keys_reader;
GRANT SELECT ON parents, children TO regress_keys_reader;
ALTER TABLE children ENABLE ROW LEVEL SECURITY;
CREATE POLICY early ON children USING (day < 300);
BEGIN;
SET LOCAL ROLE regress_keys_reader;
SET LOCAL enable_nestloop = off;
SET LOCAL pg_semijoin.keys_to_index = force;
SELECT plan_lines(q, 'Keys To.*children'), same_rows(q)
FROM unnest(ARRAY['SELECT c.id FROM children c JOIN parents p ON p.id = parent WHERE team = 3']) q;
COMMIT;

DROP TABLE parents, children;
DROP ROLE regress_keys_reader;
