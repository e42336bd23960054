-- Query levels that a rewrite was not written for.

-- name: merge_source_left_join
-- needs: 15
-- stock: 5005
-- The ON clause of MERGE belongs to an outer join, and removes no source row.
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
-- Grouping sets fill their keys with NULLs, so HAVING cannot move below them.
CREATE TABLE accounts (id int PRIMARY KEY, region text, tier int);
CREATE TABLE payments (account_id int);
INSERT INTO accounts SELECT g, 'r' || g % 2, g % 3 FROM generate_series(1, 500) g;
INSERT INTO payments SELECT g % 500 + 1 FROM generate_series(1, 30000) g;
ANALYZE accounts, payments;
SELECT region, tier, count(DISTINCT a.id) FROM accounts a JOIN payments p ON p.account_id = a.id
GROUP BY ROLLUP (region, tier) HAVING tier IS NULL ORDER BY 1, 2, 3;

-- name: self_join_drops_preserved_side
-- stock: 20|1
-- An outer join needs its preserved side even if ON does not read it.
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
-- Equal columns are still different keys of grouping sets.
CREATE TABLE t (k int, v int);
INSERT INTO t SELECT g % 2, g FROM generate_series(1, 600) g;
ANALYZE t;
SELECT a.k, b.k, coalesce(b.k, -1) FROM t a JOIN t b ON a.k = b.k AND a.v <> b.v
GROUP BY GROUPING SETS ((a.k), (b.k)) ORDER BY 1, 2, 3;

-- name: exists_out_of_scope
-- stock: 100
-- A condition in ON cannot read a table that is joined later.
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
-- No copy of a column may name an outer join that has become an inner one.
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
-- This FULL JOIN can be planned only while a condition visibly rejects its NULLs.
CREATE TABLE a (x int, k int);
CREATE TABLE b (y int);
CREATE TABLE c (k int, j int);
INSERT INTO a SELECT g, g FROM generate_series(1, 1000) g;
INSERT INTO b SELECT g FROM generate_series(1, 10) g;
INSERT INTO c SELECT g, g FROM generate_series(1, 1000) g;
ANALYZE a, b, c;
SELECT count(*) FROM a FULL JOIN b ON a.x < b.y WHERE EXISTS (SELECT FROM c WHERE c.k = a.k OR c.j = a.x);

-- name: full_join_under_window
-- stock: 3
-- The planner supports this FULL JOIN only once the correlation, pushed below the window, has made it a left join.
CREATE TABLE t AS SELECT g % 3 AS k, g AS f FROM generate_series(1, 6) g;
ANALYZE t;
SELECT count(*) FROM t
WHERE f <= ALL (SELECT n + 1 FROM (SELECT a.k, count(*) OVER (PARTITION BY a.k) AS n FROM t a FULL JOIN t b ON b.f > a.f + 6) w
                WHERE w.k = t.k);

-- name: grouping_sets_above_self_join
-- stock: 0||-1, 1||-1, |0|0, |1|1
-- The planner merges the subquery, so its two outputs must stay two columns.
CREATE TABLE t (k int, v int);
INSERT INTO t SELECT g % 2, g FROM generate_series(1, 600) g;
ANALYZE t;
SELECT x, y, coalesce(y, -1) FROM (SELECT a.k AS x, b.k AS y FROM t a JOIN t b ON a.k = b.k AND a.v <> b.v) s
GROUP BY GROUPING SETS ((x), (y)) ORDER BY 1, 2, 3;

-- name: grouping_sets_above_distinct
-- stock: 1||-1, 2||-1, |1|1, |2|2
-- DISTINCT keeps the subquery from being merged.
CREATE TABLE l (id int PRIMARY KEY);
CREATE TABLE r (k int);
INSERT INTO l VALUES (1), (2);
INSERT INTO r SELECT g % 3 FROM generate_series(1, 30000) g;
ANALYZE l, r;
SELECT x, y, coalesce(y, -1) FROM (SELECT DISTINCT id AS x, id AS y FROM l JOIN r ON r.k = l.id) s
GROUP BY GROUPING SETS ((x), (y)) ORDER BY 1, 2, 3;

-- name: full_join_below
-- stock: 1036, 45
-- The condition that rejects its NULLs may stand above a view, or search an array.
CREATE TABLE a (x int, k int);
CREATE TABLE b (y int);
CREATE TABLE c (k int, j int);
INSERT INTO a SELECT g, g FROM generate_series(1, 1000) g;
INSERT INTO b SELECT g FROM generate_series(1, 10) g;
INSERT INTO c SELECT g, g FROM generate_series(1, 1000) g;
ANALYZE a, b, c;
CREATE VIEW ab AS SELECT * FROM a FULL JOIN b ON a.x < b.y;
SELECT count(*) FROM ab WHERE EXISTS (SELECT FROM c WHERE c.k = ab.k OR c.j = ab.x);
SELECT count(y) FROM ab WHERE k = ANY (ARRAY(SELECT k FROM c)) OR x = ANY (ARRAY(SELECT j FROM c));

-- name: self_join_under_one_sided_joins
-- stock: 20|1, 20|1, 20|3
-- Either side, or both, may be all that an outer join preserves.
CREATE TABLE t (k int, v int);
CREATE TABLE cfg (name text, val int);
INSERT INTO t SELECT g % 20, g FROM generate_series(1, 1000) g;
INSERT INTO cfg VALUES ('x', 1), ('y', 2), ('z', 3);
ANALYZE t, cfg;
SELECT count(DISTINCT a.k), max(val) FROM t a, cfg RIGHT JOIN t b ON cfg.name = 'x' WHERE a.k = b.k AND a.v <> b.v;
SELECT count(DISTINCT a.k), max(c.val + coalesce(d.val, 0))
FROM t a LEFT JOIN cfg c ON c.name = 'x', t b LEFT JOIN cfg d ON false WHERE a.k = b.k AND a.v <> b.v;
SELECT count(DISTINCT a.k), max(val) FROM t a, t b LEFT JOIN LATERAL (SELECT val FROM cfg WHERE val > a.k) c ON true
WHERE a.k = b.k AND a.v <> b.v;

-- name: merge_left_join_is_null
-- needs: 15
-- stock: 3000
-- IS NULL in the ON clause of MERGE makes no anti join of the source.
CREATE TABLE t (id int);
CREATE TABLE s (id int);
CREATE TABLE gone (id int PRIMARY KEY, sid int);
INSERT INTO s SELECT generate_series(1, 3000);
INSERT INTO t SELECT generate_series(1001, 3000);
INSERT INTO gone SELECT g, g FROM generate_series(1, 1000) g;
ANALYZE t, s, gone;
MERGE INTO t USING s LEFT JOIN gone ON gone.sid = s.id ON t.id = s.id AND gone.id IS NULL
WHEN NOT MATCHED THEN INSERT VALUES (s.id);
SELECT count(*) FROM t;

-- name: returning_old_and_new
-- needs: 18
-- stock: 100|5050|5150|50
-- The old and the new row keep their meaning where tables and subqueries move.
CREATE TABLE l (id int, v int);
CREATE TABLE r (k int, v int);
INSERT INTO l SELECT g, g FROM generate_series(1, 100) g;
INSERT INTO r SELECT g % 100 + 1, g FROM generate_series(1, 2000) g;
ANALYZE l, r;
WITH u AS (
	UPDATE l SET v = l.v + 1 FROM r WHERE r.k = l.id
	RETURNING old.v AS before, new.v AS after,
		EXISTS (SELECT FROM r a JOIN r b ON a.k = b.k AND a.v <> b.v WHERE a.k = old.v * 2 AND b.k <> new.v - 1) AS paired)
SELECT count(*), sum(before), sum(after), count(*) FILTER (WHERE paired) FROM u;

-- name: polymorphic_operator_in_grouping
-- stock: 10
-- A semi join may group its right side, and grouping tells a function no types.
CREATE TYPE mood AS ENUM ('a', 'b');
CREATE FUNCTION same(anyenum, anyenum) RETURNS bool IMMUTABLE STRICT LANGUAGE plpgsql AS 'BEGIN RETURN $1 = $2; END';
CREATE OPERATOR === (leftarg = anyenum, rightarg = anyenum, function = same, commutator = ===, restrict = eqsel, hashes);
CREATE OPERATOR CLASS same_ops FOR TYPE anyenum USING hash AS OPERATOR 1 ===, FUNCTION 1 hashenum(anyenum);
CREATE TABLE l AS SELECT g AS id, 'a'::mood AS m FROM generate_series(1, 10) g;
CREATE TABLE r AS SELECT 'a'::mood AS m FROM generate_series(1, 3000) g;
ANALYZE l, r;
SELECT count(DISTINCT l.id) FROM l JOIN r ON l.m === r.m;

-- name: commuted_operator_privilege
-- stock: 9
-- As a semi join, the comparison is turned round into an operator that the role may not execute.
CREATE ROLE regress_reader;
CREATE TABLE l AS SELECT i AS id, timestamptz '2020-01-01 00:00+0' + i * interval '1 day' AS t FROM generate_series(1, 10) i;
CREATE TABLE r AS SELECT date '2020-01-01' + i % 10 AS d FROM generate_series(1, 5000) i;
ANALYZE l, r;
GRANT SELECT ON l, r TO regress_reader;
REVOKE EXECUTE ON FUNCTION timestamptz_eq_date FROM PUBLIC;
SET LOCAL ROLE regress_reader;
SET LOCAL timezone = 'UTC';
SET LOCAL pg_semijoin.build_left = off;
SELECT count(*) FROM l WHERE (SELECT count(*) FROM r WHERE r.d = l.t) > 0;

-- name: grouping_operator_privilege
-- stock: 9
-- A semi join groups its side by an equality that the statement does not name.
CREATE ROLE regress_reader;
CREATE TABLE l AS SELECT i::bigint AS b FROM generate_series(1, 10000) i;
CREATE TABLE r AS SELECT i % 10 AS n FROM generate_series(1, 500) i;
CREATE INDEX ON l (b);
ANALYZE l, r;
GRANT SELECT ON l, r TO regress_reader;
REVOKE EXECUTE ON FUNCTION int4eq FROM PUBLIC;
SET LOCAL ROLE regress_reader;
SELECT count(*) FROM l WHERE (SELECT count(*) FROM r WHERE r.n = l.b) > 0;

-- name: operator_revoked_under_cached_plan
-- stock: 9, 9
CREATE ROLE regress_reader;
CREATE TABLE l AS SELECT timestamptz '2020-01-01 00:00+0' + i * interval '1 day' AS t FROM generate_series(1, 10) i;
CREATE TABLE r AS SELECT date '2020-01-01' + i % 10 AS d FROM generate_series(1, 5000) i;
ANALYZE l, r;
GRANT SELECT ON l, r TO regress_reader;
SET LOCAL timezone = 'UTC';
SET LOCAL pg_semijoin.build_left = off;
PREPARE matched AS SELECT count(*) FROM l WHERE (SELECT count(*) FROM r WHERE r.d = l.t) > 0;
EXECUTE matched;
REVOKE EXECUTE ON FUNCTION timestamptz_eq_date FROM PUBLIC;
SET LOCAL ROLE regress_reader;
EXECUTE matched;
