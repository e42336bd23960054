-- name: lookup_null_and_missing_keys
-- A NULL key must find nothing, key 0 is not NULL, and an aggregate of no rows still returns one.
CREATE TABLE l AS SELECT g AS id, nullif(g % 12, 11) AS k FROM generate_series(1, 120) g;
CREATE TABLE r AS SELECT nullif(g % 9, 4) AS k, g AS v FROM generate_series(1, 300) g;
ANALYZE l, r;
SELECT id, (SELECT count(*) FROM r WHERE r.k = l.k), (SELECT max(v) FROM r WHERE r.k = l.k),
       (SELECT count(*) FROM r WHERE r.k IS NOT DISTINCT FROM l.k) FROM l;

-- name: lookup_more_than_one_row
-- The last key has two identical rows; merging them, or stopping at the first, loses the error.
CREATE TABLE l AS SELECT g AS k FROM generate_series(1, 200) g;
CREATE TABLE r AS SELECT g AS k, 7 AS v FROM generate_series(1, 200) g UNION ALL SELECT 200, 7;
ANALYZE l, r;
SELECT sum((SELECT v FROM r WHERE r.k = l.k)) FROM l WHERE k < 200;
SELECT sum((SELECT v FROM r WHERE r.k = l.k)) FROM l;

-- name: lookup_qual_fails_on_unprobed_rows
-- The division may not run while building: only rows of keys that nobody asks for hold a zero.
CREATE TABLE l AS SELECT g AS k FROM generate_series(1, 100) g;
CREATE TABLE r AS SELECT g % 150 AS k, CASE WHEN g % 150 > 100 THEN 0 ELSE g END AS d FROM generate_series(1, 450) g;
ANALYZE l, r;
SELECT k, (SELECT sum(1000 / d) FROM r WHERE r.k = l.k AND 1000 / d > 3) FROM l;

-- name: lookup_outer_value_never_computed
-- No row passes the first qual, so stock never divides; computing the probe value up front does.
CREATE TABLE l AS SELECT g AS id, 100 - g AS d FROM generate_series(1, 100) g;
CREATE TABLE r AS SELECT g AS k, false AS live FROM generate_series(1, 300) g;
ANALYZE l, r;
SELECT sum((SELECT count(*) FROM r WHERE r.live AND r.k = 1000 / l.d)) FROM l;

-- name: lookup_reads_cte_too_far
-- Every probe matches within 60 rows; a build that drains the CTE reaches its failing row.
CREATE TABLE l AS SELECT g AS id, 1 + g % 60 AS k FROM generate_series(1, 300) g;
ANALYZE l;
WITH RECURSIVE c(n) AS (SELECT 1 UNION ALL SELECT n + 1 + 0 / (80 - n) FROM c)
SELECT sum((SELECT n FROM c WHERE c.n = l.k LIMIT 1)) FROM l;

-- name: lookup_input_changes_with_outer_level
-- The CTE is recomputed for each row of o, so a table built from it for one row is stale for the next.
CREATE TABLE l AS SELECT g % 20 AS k FROM generate_series(1, 60) g;
CREATE TABLE r AS SELECT g % 20 AS k, g AS v FROM generate_series(1, 200) g;
ANALYZE l, r;
SELECT o, (WITH c AS MATERIALIZED (SELECT k, v * o AS v FROM r WHERE v % 4 <> o)
           SELECT sum((SELECT max(v) FROM c WHERE c.k = l.k)) FROM l)
FROM generate_series(0, 4) o;

-- name: lookup_on_work_table
-- The work table has other rows in each round, though no parameter has another value.
CREATE TABLE l AS SELECT g AS k FROM generate_series(1, 60) g;
ANALYZE l;
WITH RECURSIVE t(round, k, v) AS (
  SELECT 0, k, k::bigint FROM l
  UNION ALL
  (WITH w AS MATERIALIZED (TABLE t)
   SELECT round + 1, k, v + (SELECT max(p.v) FROM w p WHERE p.k = w.k % 10 + 1) FROM w WHERE round < 4))
SELECT round, count(*), sum(v) FROM t GROUP BY round;

-- name: cache_equal_values_with_different_bytes
-- 1 and 1.00 find the same rows, but the subquery also prints the outer value.
CREATE TABLE l AS SELECT g AS id, round((g % 3)::numeric, g % 4) AS k FROM generate_series(1, 96) g;
CREATE TABLE r AS SELECT round((g % 3)::numeric, g % 2) AS k FROM generate_series(1, 200) g;
ANALYZE l, r;
SELECT id, (SELECT l.k::text || ':' || count(*) FROM r WHERE r.k = l.k) FROM l;

-- name: cache_volatile_subquery
-- Five outer values repeat, yet the sequence must advance once for each outer row.
CREATE TABLE l AS SELECT g % 5 AS k FROM generate_series(1, 100) g;
CREATE TABLE r AS SELECT g % 5 AS k, g AS v FROM generate_series(1, 200) g;
ANALYZE l, r;
CREATE SEQUENCE s;
SELECT count(DISTINCT (SELECT max(v) * 1000 + nextval('s') FROM r WHERE r.k = l.k)) FROM l;
SELECT 'calls', last_value FROM s;

-- name: cache_partly_read_result
-- ANY stops at its first match; a cache that takes those rows for the whole result misses later ones.
CREATE TABLE l AS SELECT g AS id, g % 4 AS k, g AS x FROM generate_series(1, 120) g;
CREATE TABLE r AS SELECT g % 4 AS k, g AS v FROM generate_series(1, 100) g;
ANALYZE l, r;
SELECT id, x IN (SELECT v FROM r WHERE r.k = l.k), x >= ALL (SELECT v FROM r WHERE r.k = l.k) FROM l;

-- name: lookup_unhashed_not_in_three_valued
-- Too large to hash: a match beats an earlier NULL, and a NULL on the left is unknown, not absent.
SET LOCAL work_mem = '64kB';
CREATE TABLE l AS SELECT g AS id, nullif(CASE WHEN g % 10 = 0 THEN -g ELSE g END, 33) AS x FROM generate_series(1, 60) g;
CREATE TABLE r AS SELECT nullif(g, 1) AS y FROM generate_series(1, 6000) g;
ANALYZE l, r;
SELECT id, x NOT IN (SELECT y FROM r), x IN (SELECT y FROM r WHERE y IS NOT NULL) FROM l;

-- name: lookup_empty_subquery_spares_left_value
-- Stock computes the left operand only against a row, so never here.
SET LOCAL work_mem = '64kB';
CREATE TABLE l AS SELECT 80 - g AS d FROM generate_series(1, 80) g;
CREATE TABLE r AS SELECT g AS y FROM generate_series(1, 9000) g;
ANALYZE l, r;
SELECT count(*) FILTER (WHERE 100 / d NOT IN (SELECT y FROM r WHERE y + 0 <> y)) FROM l;

-- name: lookup_limit_and_offset_count_duplicates
-- Whichever rows LIMIT picks, their number is fixed; witnesses or merged duplicates change it.
CREATE TABLE l AS SELECT g AS id, g % 15 AS k FROM generate_series(1, 90) g;
CREATE TABLE r AS SELECT k, 1 AS v FROM generate_series(1, 12) k, generate_series(1, k);
ANALYZE l, r;
SELECT id, cardinality(ARRAY(SELECT v FROM r WHERE r.k = l.k LIMIT 5 OFFSET 2)),
       EXISTS (SELECT FROM r WHERE r.k = l.k OFFSET 6) FROM l;

-- name: lookup_leaky_key_under_policy
-- Neither the key's equality nor its hash function may see a row that the policy hides.
CREATE FUNCTION spy_hash(a int) RETURNS int IMMUTABLE STRICT LANGUAGE plpgsql COST 1
  AS $$BEGIN IF a < 0 THEN RAISE 'leak'; END IF; RETURN hashint4(a); END$$;
CREATE FUNCTION spy_eq(a int, b int) RETURNS bool IMMUTABLE STRICT LANGUAGE plpgsql COST 1
  AS $$BEGIN IF a < 0 OR b < 0 THEN RAISE 'leak'; END IF; RETURN a = b; END$$;
CREATE OPERATOR === (FUNCTION = spy_eq, LEFTARG = int, RIGHTARG = int, COMMUTATOR = ===, HASHES);
CREATE OPERATOR CLASS spy_ops FOR TYPE int USING hash AS OPERATOR 1 ===, FUNCTION 1 spy_hash(int);
CREATE TABLE l AS SELECT g AS k FROM generate_series(1, 60) g;
CREATE TABLE r AS SELECT g AS k, g >= 0 AS visible FROM generate_series(-20, 50) g;
ANALYZE l, r;
ALTER TABLE r ENABLE ROW LEVEL SECURITY;
CREATE POLICY p ON r USING (visible);
GRANT SELECT ON l, r TO regress_traps_reader;
SET LOCAL ROLE regress_traps_reader;
SELECT sum((SELECT count(*) FROM r WHERE r.k === l.k)) FROM l;

-- name: lookup_in_update_of_its_own_table
-- A table built halfway through the UPDATE must still hold the rows as the statement found them.
CREATE TABLE t AS SELECT g AS id, g % 40 AS k, g AS v FROM generate_series(1, 200) g;
ANALYZE t;
UPDATE t SET (k, v) = (SELECT min(b.k) + 1, sum(b.v) FROM t b WHERE b.k = t.k AND b.id <> t.id);
SELECT id, k, v FROM t;

-- name: lookup_key_collation
-- The comparison's collation decides what matches, not the column's.
CREATE TABLE l AS SELECT g AS id, (ARRAY['ab', 'AB', 'Ab', 'cd', 'x'])[1 + g % 5] AS k FROM generate_series(1, 60) g;
CREATE TABLE r AS SELECT (ARRAY['ab', 'aB', 'CD'])[1 + g % 3] AS k FROM generate_series(1, 90) g;
ANALYZE l, r;
SELECT id, (SELECT count(*) FROM r WHERE r.k = l.k COLLATE caseless), (SELECT count(*) FROM r WHERE r.k = l.k) FROM l;

-- name: lookup_inside_outer_nested_loop
-- A left join's ON must not drop the outer row, and its WHERE must not become the lookup's key.
CREATE TABLE l AS SELECT g AS id, nullif(g % 30, 7) AS k, g % 2 AS w FROM generate_series(1, 90) g;
CREATE TABLE r AS SELECT g % 20 AS k, g % 3 AS w FROM generate_series(1, 100) g;
ANALYZE l, r;
SET LOCAL enable_hashjoin = off;
SET LOCAL enable_mergejoin = off;
SELECT l.id, count(*), count(r.k) FROM l LEFT JOIN r ON r.k = l.k AND l.id % 5 > 0
WHERE r.w = l.w OR r.w IS NULL GROUP BY l.id;
