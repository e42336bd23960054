-- Where a rewrite or the join must not apply.
-- Each block needs a guard that no other test does; see "make test-guards".

-- name: sample_read_twice
-- stock: 0
-- Both arms of the OR see one sample, so a row's two partners stay or go together.
CREATE TABLE r AS SELECT g AS x, -g AS y FROM generate_series(1, 100) g;
CREATE TABLE l AS SELECT x AS id, x, 0 AS y FROM r UNION ALL SELECT x, 0, y FROM r;
SELECT count(*) FROM (
SELECT FROM l WHERE NOT EXISTS (SELECT FROM (SELECT * FROM r TABLESAMPLE BERNOULLI (50) ORDER BY x) r WHERE r.x = l.x OR r.y = l.y)
GROUP BY id HAVING count(*) = 1) s;

-- name: users_image_function
-- stock: 1
-- Stock never asks whether equal values are identical.
CREATE FUNCTION refuses(oid) RETURNS bool LANGUAGE plpgsql AS $$ BEGIN RAISE 'asked'; END $$;
ALTER OPERATOR FAMILY numeric_ops USING btree ADD FUNCTION 4 (numeric) refuses(oid);
CREATE TABLE t AS SELECT 1::numeric AS k, g AS v FROM generate_series(1, 2) g;
SELECT DISTINCT a.k FROM t a JOIN t b ON a.k = b.k AND a.v <> b.v;

-- name: tie_under_other_collation
-- needs: icu
-- stock: 1
-- The row that ties is not the greatest.
CREATE COLLATION caseless (provider = icu, locale = '@colStrength=secondary', deterministic = false);
CREATE TABLE l AS SELECT 1 AS k, 'b' COLLATE caseless AS t, 5 AS v;
CREATE TABLE r (k int, t text COLLATE "C", v int);
INSERT INTO r VALUES (1, 'B', 9), (1, 'a', 0);
SELECT count(*) FROM l WHERE EXISTS (SELECT FROM r WHERE r.k = l.k
AND (r.t COLLATE "C" > l.t OR r.t = l.t COLLATE caseless AND r.v > l.v));

-- name: known_but_false
-- stock: 50
-- The only row that gives no NULL has neither of the greatest values.
CREATE TABLE l AS SELECT 1 AS k, 9 AS v, 9 AS w FROM generate_series(1, 50);
CREATE TABLE r (k int, v int, w int);
INSERT INTO r VALUES (1, 5, NULL), (1, NULL, 5), (1, 1, 1);
ANALYZE l, r;
SELECT count(*) FROM l WHERE EXISTS (SELECT FROM r WHERE r.k = l.k AND (r.v > l.v OR r.w > l.w) IS NOT UNKNOWN);
