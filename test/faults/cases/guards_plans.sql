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

-- name: limit_read_twice
-- stock: 9
-- Two copies of the LIMIT would each read their own index, and pick another row.
CREATE TABLE r AS SELECT g AS x, -g AS y FROM generate_series(1, 10) g;
CREATE INDEX ON r (x);
CREATE INDEX ON r (y);
CREATE TABLE l AS SELECT x AS id, x, 0 AS y FROM r UNION ALL SELECT x, 0, y FROM r;
SET LOCAL enable_seqscan = off;
SET LOCAL enable_bitmapscan = off;
SET LOCAL jit = off;
SELECT count(DISTINCT id) FROM l WHERE NOT EXISTS (SELECT FROM (TABLE r LIMIT 1) r WHERE r.x = l.x OR r.y = l.y);

-- name: prefix_operator_or_nulls
-- stock: 1
-- It looks like an equality in which NULL equals NULL, but has one operand.
CREATE OPERATOR ?? (function = bool, rightarg = int);
CREATE TABLE l AS SELECT 1 AS k, 1 AS v;
SELECT count(*) FROM l WHERE EXISTS (SELECT FROM l r WHERE r.k = l.k AND (?? r.v OR r.v IS NULL AND l.v IS NULL));

-- name: unequal_passes_nulls
-- stock: 1
-- This <> is true of a NULL, which an aggregate would skip.
CREATE FUNCTION same(json, json) RETURNS bool IMMUTABLE STRICT LEAKPROOF LANGUAGE internal AS 'byteaeq';
CREATE FUNCTION less(json, json) RETURNS bool IMMUTABLE STRICT LEAKPROOF LANGUAGE internal AS 'bytealt';
CREATE FUNCTION more(json, json) RETURNS bool IMMUTABLE STRICT LEAKPROOF LANGUAGE internal AS 'byteagt';
CREATE FUNCTION compare(json, json) RETURNS int IMMUTABLE STRICT LEAKPROOF LANGUAGE internal AS 'byteacmp';
CREATE FUNCTION differ(json, json) RETURNS bool IMMUTABLE LEAKPROOF LANGUAGE plpgsql AS 'BEGIN RETURN same($1, $2) IS NOT TRUE; END';
CREATE OPERATOR = (function = same, leftarg = json, rightarg = json);
CREATE OPERATOR < (function = less, leftarg = json, rightarg = json);
CREATE OPERATOR > (function = more, leftarg = json, rightarg = json);
CREATE OPERATOR <> (function = differ, leftarg = json, rightarg = json, negator = =);
CREATE OPERATOR CLASS json_ops DEFAULT FOR TYPE json USING btree AS
OPERATOR 1 <, OPERATOR 3 =, OPERATOR 5 >, FUNCTION 1 compare(json, json);
CREATE TABLE t AS SELECT 1 AS k, NULL::json AS v;
SELECT DISTINCT a.k FROM t a JOIN t b ON a.k = b.k AND a.v <> b.v;

-- name: sides_rank_differently
-- stock: 1
-- The two rank() calls look alike.  What they sort by is in the target list.
CREATE TABLE t AS SELECT 1 AS k, g AS v, 0 AS w FROM generate_series(1, 2) g;
SELECT DISTINCT a.k FROM (SELECT k, rank() OVER (ORDER BY w) FROM t) a
JOIN (SELECT k, rank() OVER (ORDER BY v) FROM t) b ON a.k = b.k AND a.rank <> b.rank;

-- name: filters_on_different_columns
-- stock: 1
-- The two filters look alike, but w is another column on each side.
CREATE TABLE t AS SELECT 1 AS k, g AS v, g = 1 AS x, g = 2 AS y FROM generate_series(1, 2) g;
SELECT DISTINCT a.k FROM (SELECT k, v, x AS w FROM t) a JOIN (SELECT k, v, y AS w FROM t) b
ON a.k = b.k AND a.v <> b.v WHERE a.w AND b.w;

-- name: key_under_finer_equality
-- stock: 1
-- The index tells 1.0 from 1.00, and DISTINCT does not.
CREATE TYPE amount AS (n numeric);
CREATE TABLE t (k int, x amount NOT NULL);
CREATE UNIQUE INDEX ON t (x record_image_ops);
INSERT INTO t VALUES (1, ROW(1.0)), (1, ROW(1.00));
SELECT count(*) FROM (SELECT DISTINCT x FROM t WHERE k IN (SELECT k FROM t)) s;

-- name: planned_in_parallel
-- stock: 3
-- A function plans its statement during a parallel query, which allows no subtransaction.
CREATE TABLE l AS SELECT g AS k FROM generate_series(1, 10) g;
CREATE FUNCTION others() RETURNS bigint PARALLEL SAFE LANGUAGE plpgsql AS
'BEGIN RETURN (SELECT count(*) FROM l WHERE k NOT IN (SELECT k FROM l WHERE k > 3)); END';
SET LOCAL parallel_setup_cost = 0;
SET LOCAL min_parallel_table_scan_size = 0;
SELECT count(*) FROM l WHERE k <= others();

-- name: equality_passes_nulls
-- stock: 0
-- This equality is false of a NULL.  Its negator is strict.
CREATE FUNCTION same(int, int) RETURNS bool IMMUTABLE LEAKPROOF LANGUAGE plpgsql AS
'BEGIN RETURN ($1 = $2) IS TRUE; END';
CREATE OPERATOR === (function = same, leftarg = int, rightarg = int, commutator = ===, restrict = eqsel, hashes);
CREATE OPERATOR !== (function = int4ne, leftarg = int, rightarg = int, negator = ===);
CREATE OPERATOR CLASS same_ops FOR TYPE int USING hash AS OPERATOR 1 ===, FUNCTION 1 hashint4(int);
CREATE TABLE l AS SELECT 1 AS k, NULL::int AS nothing;
SELECT count(*) FROM l WHERE k !== ALL (ARRAY(SELECT nothing FROM l));

-- name: or_keys_correlated_in_from
-- stock: 0
-- A left join cannot give its subquery the outer row.
CREATE TABLE l AS SELECT g AS k, g AS x, -g AS y FROM generate_series(1, 3) g;
SELECT count(*) FROM l WHERE EXISTS (SELECT FROM (SELECT * FROM l r WHERE r.k > l.k) r WHERE r.x = l.x OR r.y = l.y);

-- name: or_keys_with_more_correlation
-- stock: 0
CREATE TABLE l AS SELECT g AS k, g AS x, -g AS y FROM generate_series(1, 3) g;
SELECT count(*) FROM l WHERE EXISTS (SELECT FROM l r WHERE r.k > l.k AND (r.x = l.x OR r.y = l.y));

-- name: key_compared_by_another_collation
-- needs: icu
-- stock: 0
-- The column calls the two keys equal, and the join does not.
CREATE COLLATION caseless (provider = icu, locale = '@colStrength=secondary', deterministic = false);
CREATE TABLE t AS SELECT k COLLATE caseless, v FROM (VALUES ('a', 1), ('A', 2)) v (k, v);
SELECT count(DISTINCT 1) FROM t a JOIN t b ON a.k COLLATE "C" = b.k AND a.v <> b.v;

-- name: result_tells_keys_apart
-- stock: 2
-- The client reads the count, so the two spellings of the key matter.
CREATE TABLE t AS SELECT * FROM (VALUES (1.0, 1), (1.00, 2)) v (k, v);
SELECT count(DISTINCT a.k::text) FROM t a JOIN t b ON a.k = b.k AND a.v <> b.v;

-- name: key_read_by_another_collation
-- needs: icu
-- stock: 2
-- The third table tells apart the keys that the self-join calls equal.
CREATE COLLATION caseless (provider = icu, locale = '@colStrength=secondary', deterministic = false);
CREATE TABLE t AS SELECT k COLLATE caseless, v FROM (VALUES ('a', 1), ('A', 2)) v (k, v);
CREATE TABLE o AS SELECT k COLLATE "C", v FROM t;
SELECT count(DISTINCT o.v) FROM t a JOIN t b ON a.k = b.k AND a.v <> b.v JOIN o ON a.k COLLATE "C" = o.k;

-- name: index_is_not_unique
-- stock: 1
-- An ordinary index is no key.
CREATE TABLE t (k int NOT NULL);
CREATE INDEX ON t (k);
INSERT INTO t VALUES (1), (1);
SELECT DISTINCT k FROM t WHERE k IN (TABLE t);

-- name: both_operands_on_the_right
-- stock: 50
-- The first arm compares two columns of the right row, so the greatest of either says nothing.
CREATE TABLE l AS SELECT 1 AS k, 9 AS v FROM generate_series(1, 50);
CREATE TABLE r (k int, a int, b int);
INSERT INTO r VALUES (1, 0, 0), (1, 2, 1), (1, 5, 5);
SELECT count(*) FROM l WHERE EXISTS (SELECT FROM r WHERE r.k = l.k AND (r.a > r.b OR r.a > l.v));

-- name: null_tests_of_other_things
-- stock: 1, 1
-- Neither is an equality in which NULL equals NULL: one tests fields, and one other columns.
CREATE TYPE pair AS (a int, b int);
CREATE TABLE l AS SELECT NULL::pair AS x, 1 AS a, NULL::int AS b;
CREATE TABLE r AS SELECT ROW(NULL, NULL)::pair AS x, 2 AS a, NULL::int AS b;
SELECT count(*) FROM l WHERE EXISTS (SELECT FROM r WHERE r.x = l.x OR r.x IS NULL AND l.x IS NULL);
SELECT count(*) FROM l WHERE EXISTS (SELECT FROM r WHERE r.a = l.a OR r.b IS NULL AND l.b IS NULL);

-- name: one_side_has_an_empty_set
-- stock: 0
-- Nobody reads the set, but it leaves one side without rows.
CREATE TABLE t AS SELECT 1 AS k, g AS v FROM generate_series(1, 2) g;
SELECT count(DISTINCT a.k) FROM (SELECT k, v, unnest('{1}'::int[]) FROM t) a
JOIN (SELECT k, v, unnest('{}'::int[]) FROM t) b ON a.k = b.k AND a.v <> b.v;

-- name: index_is_not_valid
-- stock: 1
-- The partition has not got the index yet.
CREATE TABLE t (k int NOT NULL) PARTITION BY LIST (k);
CREATE TABLE part PARTITION OF t DEFAULT;
INSERT INTO t VALUES (1), (1);
CREATE UNIQUE INDEX ON ONLY t (k);
SELECT DISTINCT k FROM t WHERE k IN (TABLE t);

-- name: arrays_are_stacked
-- stock: 1
-- ARRAY() makes one array of several, and ANY searches its elements.
CREATE TABLE l AS SELECT 1 AS k, ARRAY[1, 2] AS list;
SELECT count(*) FROM l WHERE k = ANY (ARRAY(SELECT list FROM l));
