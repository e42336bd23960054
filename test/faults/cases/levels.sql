-- Query levels that a rewrite was not written for.

-- name: merge_source_left_join
-- needs: 15
-- stock: 5005
CREATE TABLE t (id int, v int);
CREATE TABLE s (id int PRIMARY KEY, v int);
CREATE TABLE map (sid int, tid int);
CREATE TABLE gone (id int PRIMARY KEY, sid int);
INSERT INTO s SELECT g, g FROM generate_series(1, 5000) g;
INSERT INTO t SELECT g, 0 FROM generate_series(1, 10) g;
INSERT INTO map SELECT g, g FROM generate_series(1, 10) g;
INSERT INTO gone SELECT g, g FROM generate_series(1, 5) g;
ANALYZE t, s, map, gone;
MERGE INTO t USING s LEFT JOIN map ON map.sid = s.id
ON t.id = map.tid AND (SELECT count(*) FROM gone WHERE gone.sid = s.id) = 0
WHEN MATCHED THEN UPDATE SET v = s.v
WHEN NOT MATCHED THEN INSERT VALUES (s.id, s.v);
SELECT count(*) FROM t;

-- name: rollup_loses_nulling
-- stock: r0||250, r1||250, ||500
CREATE TABLE accounts (id int PRIMARY KEY, region text, tier int);
CREATE TABLE payments (account_id int);
INSERT INTO accounts SELECT g, 'r' || g % 2, g % 3 FROM generate_series(1, 500) g;
INSERT INTO payments SELECT g % 500 + 1 FROM generate_series(1, 30000) g;
ANALYZE accounts, payments;
SELECT region, tier, count(DISTINCT a.id) FROM accounts a JOIN payments p ON p.account_id = a.id
GROUP BY ROLLUP (region, tier) HAVING tier IS NULL ORDER BY 1, 2, 3;

-- name: self_join_drops_preserved_side
-- stock: 20|1
CREATE TABLE t (k int, v int);
CREATE TABLE cfg (name text, val int);
INSERT INTO t SELECT g % 20, g FROM generate_series(1, 2000) g;
INSERT INTO cfg VALUES ('x', 1), ('y', 2), ('z', 3);
ANALYZE t, cfg;
SELECT count(*), string_agg(DISTINCT val::text, ',') FROM (
SELECT DISTINCT a.k, cfg.val FROM t a, t b LEFT JOIN cfg ON cfg.name = 'x'
WHERE a.k = b.k AND a.v <> b.v) s;

-- name: self_join_merges_grouping_keys
-- stock: 0||-1, 1||-1, |0|0, |1|1
CREATE TABLE t (k int, v int);
INSERT INTO t SELECT g % 2, g FROM generate_series(1, 600) g;
ANALYZE t;
SELECT a.k, b.k, coalesce(b.k, -1) FROM t a JOIN t b ON a.k = b.k AND a.v <> b.v
GROUP BY GROUPING SETS ((a.k), (b.k)) ORDER BY 1, 2, 3;

-- name: exists_out_of_scope
-- stock: 100
CREATE TABLE l (id int PRIMARY KEY);
CREATE TABLE a (k int, x int, v int);
CREATE TABLE m (k int, z int);
CREATE TABLE n (k int, y int);
CREATE TABLE b (x int, y int);
INSERT INTO l SELECT g FROM generate_series(1, 200) g;
INSERT INTO a SELECT g % 200 + 1, g % 7, CASE WHEN g % 200 < 100 THEN 1 ELSE 0 END FROM generate_series(1, 4000) g;
INSERT INTO m SELECT g, 0 FROM generate_series(1, 200) g;
INSERT INTO n SELECT g, g % 5 FROM generate_series(1, 200) g;
INSERT INTO b SELECT g % 7, g % 5 FROM generate_series(1, 10000) g;
CREATE INDEX ON a (k);
ANALYZE l, a, m, n, b;
SELECT count(*) FROM (SELECT DISTINCT l.id, m.z, n.y FROM l LEFT JOIN a ON a.k = l.id
JOIN m ON m.k = l.id AND (a.v = 1 OR m.z = 1)
LEFT JOIN n ON n.k = l.id LEFT JOIN b ON b.x = a.x AND b.y = n.y) s;

-- name: in_list_stale_nulling
-- stock: 334
CREATE TABLE l (p int, q int);
CREATE TABLE a (k int);
CREATE TABLE b (k int, x int);
INSERT INTO l SELECT g, g + 1 FROM generate_series(1, 1000) g;
INSERT INTO a SELECT g FROM generate_series(1, 1000) g;
INSERT INTO b SELECT g, g * 3 FROM generate_series(1, 1000) g;
ANALYZE l, a, b;
SELECT count(*) FROM l WHERE NOT EXISTS (SELECT FROM a LEFT JOIN b ON b.k = a.k WHERE b.x IN (l.p, l.q));

-- name: full_join_not_reduced
-- stock: 1036
CREATE TABLE a (x int, k int);
CREATE TABLE b (y int);
CREATE TABLE c (k int, j int);
INSERT INTO a SELECT g, g FROM generate_series(1, 1000) g;
INSERT INTO b SELECT g FROM generate_series(1, 10) g;
INSERT INTO c SELECT g, g FROM generate_series(1, 1000) g;
ANALYZE a, b, c;
SELECT count(*) FROM a FULL JOIN b ON a.x < b.y WHERE EXISTS (SELECT FROM c WHERE c.k = a.k OR c.j = a.x);
