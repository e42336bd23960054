-- Rows that a lookup, a cache or the join keeps from one run to the next.

-- name: moved_initplan
-- stock: 1|900, 2|800, 3|700, 4|600, 5|500
-- A partitioned table, pruned to one partition, under a result cache.
CREATE TABLE p (year int, k int, v int) PARTITION BY LIST (year);
CREATE TABLE p1 PARTITION OF p FOR VALUES IN (2025);
CREATE TABLE p2 PARTITION OF p FOR VALUES IN (2026);
INSERT INTO p SELECT y, g, g * 100 FROM generate_series(2025, 2026) y, generate_series(1, 9) g;
CREATE TABLE m AS SELECT g AS id, 10 - g AS k FROM generate_series(1, 9) g;
CREATE TABLE o AS SELECT g AS id FROM generate_series(1, 5) g;
ANALYZE p, m, o;
SELECT id, (SELECT v FROM p WHERE year = 2026 AND k = (SELECT k FROM m WHERE m.id = o.id)) FROM o;

-- name: key_parameter
-- stock: 0|0, 1|1, 2|2, 3|3, 4|4
-- A nested loop's lookup whose inner key reads an outer value.
CREATE TABLE o AS SELECT g AS x FROM generate_series(0, 4) g;
CREATE TABLE a AS SELECT g AS k FROM generate_series(1, 100) g;
CREATE TABLE b AS SELECT g AS k FROM generate_series(1, 100) g;
ANALYZE o, a, b;
SELECT x, (SELECT count(*) FROM a LEFT JOIN b ON a.k IS NOT DISTINCT FROM b.k + o.x WHERE b.k IS NULL) FROM o ORDER BY x;

-- name: run_condition
-- stock: 100|10, 200|20, 300|30, 400|40, 500|50, 600|60, 700|70, 800|80, 900|90, 1000|100, 1100|110, 1200|120
-- A lookup above a window whose run condition reads an outer value.
CREATE TABLE t AS SELECT g % 10 AS k, g AS v FROM generate_series(1, 2000) g;
CREATE TABLE o AS SELECT g % 10 AS k, g * 100 AS n FROM generate_series(1, 12) g;
ANALYZE t, o;
SELECT n, (SELECT count(*) FROM (SELECT k, row_number() OVER (ORDER BY v) AS rn FROM t) s WHERE rn <= o.n AND s.k = o.k) FROM o;

-- name: shared_hashed_subplan
-- stock: 0|2400, 1|2000, 2|1600
-- Two partitions share one hashed SubPlan, and a probe skips it in the first.
CREATE TABLE p (part int, k text, v int) PARTITION BY LIST (part);
CREATE TABLE p1 PARTITION OF p FOR VALUES IN (1);
CREATE TABLE p2 PARTITION OF p FOR VALUES IN (2);
INSERT INTO p SELECT 2 - g % 2, 'k' || g % 20, g % 7 FROM generate_series(1, 2800) g;
CREATE TABLE allowed AS SELECT g AS grp, g AS v FROM generate_series(0, 6) g;
INSERT INTO allowed VALUES (1, 2), (2, 3), (2, 4);
CREATE TABLE o AS SELECT g AS grp FROM generate_series(0, 2) g;
CREATE TABLE m AS SELECT 'K' || g AS k FROM generate_series(0, 19) g;
ANALYZE p, allowed, o, m;
SELECT grp, (SELECT sum((SELECT count(*) FROM p WHERE p.v NOT IN (SELECT v FROM allowed WHERE allowed.grp = o.grp) AND lower(p.k) = lower(m.k))) FROM m) FROM o;

-- name: changed_setting
-- stock: 0|0, 1|1, 2|2, 3|3, 4|
-- The statement calls set_config for each outer row, and a policy reads the setting.
CREATE ROLE lookups_reader;
CREATE TABLE docs AS SELECT g % 5 AS tenant, g % 3 AS kind FROM generate_series(1, 3000) g WHERE g % 5 <> 4;
CREATE TABLE tenants AS SELECT g AS id, 1 AS kind FROM generate_series(0, 4) g;
ANALYZE docs, tenants;
ALTER TABLE docs ENABLE ROW LEVEL SECURITY;
CREATE POLICY p ON docs USING (tenant = current_setting('app.tenant')::int);
GRANT SELECT ON docs, tenants TO lookups_reader;
SET LOCAL app.tenant = 0;
SET LOCAL ROLE lookups_reader;
SELECT t.id, (SELECT min(tenant) FROM docs WHERE docs.kind = t.kind)
FROM (SELECT id, kind, set_config('app.tenant', id::text, true) FROM tenants) t;

-- name: late_privilege
-- stock: c, 1|981, 2|982, 3|983, 4|984, 5|985, 6|986, 7|987, 8|988, 9|989, 10|990, 11|991, 12|992, 13|993, 14|994, 15|995, 16|996, 17|997, 18|998, 19|999, 20|
-- A SECURITY DEFINER function returns a cursor; the key is compiled under the caller.
CREATE ROLE lookups_reader;
CREATE TABLE a AS SELECT g AS k FROM generate_series(1, 20) g;
CREATE TABLE b AS SELECT g % 20 AS k, g AS v FROM generate_series(1, 1000) g;
ANALYZE a, b;
CREATE FUNCTION norm(int) RETURNS int LANGUAGE plpgsql IMMUTABLE AS 'BEGIN RETURN $1; END';
REVOKE EXECUTE ON FUNCTION norm FROM PUBLIC;
CREATE FUNCTION report() RETURNS refcursor LANGUAGE plpgsql SECURITY DEFINER AS $$
DECLARE c refcursor := 'c';
BEGIN OPEN c FOR SELECT k, (SELECT max(v) FROM b WHERE norm(b.k) = a.k) FROM a; RETURN c; END $$;
SET LOCAL ROLE lookups_reader;
SELECT report();
FETCH ALL FROM c;
