-- An inequality self-join becomes an aggregate where only the set of its keys matters.
\set regress `echo "$SJ_ROOT"`/test/regress
\i :regress/rewrite.sql

-- Where it applies.
SELECT try('SELECT id FROM o WHERE k IN (SELECT a.k FROM t a, t b WHERE a.k = b.k AND a.v <> b.v)');
SELECT try('SELECT id FROM o WHERE EXISTS (SELECT FROM t a JOIN t b ON a.k = b.k AND a.v < b.v WHERE b.k = o.k)');
SELECT try('SELECT id FROM o WHERE NOT EXISTS (SELECT FROM pairs WHERE k = o.k LIMIT 1)');
SELECT try('SELECT id FROM o WHERE k NOT IN (SELECT k FROM pairs)');
SELECT try('SELECT id, k IN (SELECT k FROM pairs), k > ALL (SELECT k FROM pairs) FROM o');
SELECT try('SELECT id FROM o WHERE k IN (SELECT c.k FROM codes c JOIN pairs p ON p.k = c.k)');
SELECT try('SELECT id FROM o WHERE k IN (SELECT c.k FROM t a, codes c, t b WHERE a.k = b.k AND a.v > b.v AND c.k = b.k)');
SELECT try('SELECT DISTINCT k FROM t a JOIN t b USING (k) WHERE a.v <> b.v');
SELECT try('SELECT DISTINCT a.k, b.w FROM t a JOIN t b ON (a.k, a.w) = (b.k, b.w) AND b.v > a.v');
SELECT try('SELECT k FROM pairs GROUP BY k ORDER BY k LIMIT 2');
SELECT try('SELECT k FROM pairs UNION SELECT 100');
SELECT try('SELECT DISTINCT a.k, c.id FROM t a JOIN t b ON a.k = b.k AND a.v <> b.v LEFT JOIN codes c ON c.k = b.k');
SELECT try('WITH c AS (TABLE t) SELECT DISTINCT a.k FROM c a JOIN c b ON a.k = b.k AND a.v <> b.v');
SELECT try('SELECT DISTINCT a.k, c.k FROM t a, t b, t c, t d WHERE a.k = b.k AND a.v < b.v AND c.k = d.k AND c.w < d.w');
SELECT try('DELETE FROM o WHERE k IN (SELECT k FROM pairs) RETURNING id');
SELECT plan_lines('SELECT DISTINCT k FROM pairs', 'Scan on t', 'force') AS scans;
SELECT why('SELECT DISTINCT k FROM pairs');

-- The same filter on both sides, a condition on the key, and a key that is only implied.
SELECT try('SELECT DISTINCT a.k FROM t a JOIN t b ON a.k = b.k AND a.v <> b.v WHERE a.w > 0 AND b.w > 0');
SELECT try('SELECT DISTINCT a.k FROM t a JOIN t b ON a.k = b.k AND a.v <> b.v WHERE b.k > 1');
SELECT try('SELECT id FROM o WHERE EXISTS (SELECT FROM t a, t b WHERE a.k = o.k AND b.k = o.k AND a.v <> b.v)');

-- Conditions that keep the key 0 from a division still do.
SELECT try('SELECT DISTINCT a.k FROM t a JOIN t b ON a.k = b.k AND a.v <> b.v WHERE a.v IS NOT NULL AND 9 / a.k > 1');
SELECT try('SELECT DISTINCT a.k FROM t a JOIN t b ON a.k = b.k AND a.v <> b.v
            WHERE a.k + 0 > 0 AND a.id / a.k > 0 AND b.k + 0 > 0 AND b.id / b.k > 0');

-- Something counts the joined rows.
SELECT try('SELECT k FROM pairs');
SELECT try('SELECT ARRAY(SELECT k FROM pairs ORDER BY k)');
SELECT try('SELECT id FROM o WHERE k IN (SELECT k FROM pairs GROUP BY k HAVING count(*) = 2)');
SELECT try('SELECT DISTINCT k, count(*) OVER () FROM pairs');
SELECT try('SELECT id FROM o WHERE k IN (SELECT k FROM pairs ORDER BY k LIMIT 2)');
SELECT try('SELECT id FROM o WHERE EXISTS (SELECT FROM pairs WHERE k = o.k OFFSET 1)');
SELECT try('SELECT DISTINCT ON (k) k FROM pairs');
SELECT try('SELECT id FROM o WHERE k IN (SELECT k FROM pairs EXCEPT ALL SELECT k FROM t)');
SELECT try('SELECT DISTINCT shaky(k) FROM pairs');
SELECT try('INSERT INTO codes (k) SELECT k FROM pairs RETURNING k');
SELECT try('SELECT id FROM o WHERE k IN (SELECT k FROM pairs FOR UPDATE)');
SELECT try('WITH m AS (SELECT k FROM pairs) SELECT id, (SELECT count(*) FROM m) FROM o WHERE k IN (TABLE m)');

-- The join is of another kind.
CREATE FUNCTION joined(condition text, source text DEFAULT 't') RETURNS text LANGUAGE sql AS $$
  SELECT try(format('SELECT id FROM o WHERE k IN (SELECT a.k FROM %s a JOIN %1$s b ON %s)', source, condition))
$$;
SELECT joined('a.k = b.k AND a.v IS DISTINCT FROM b.v');
SELECT joined('a.k IS NOT DISTINCT FROM b.k AND a.v <> b.v');
SELECT joined('a.k = b.k AND (a.v <> b.v OR a.w <> b.w)');
SELECT joined('a.k = b.k AND a.v < b.v AND a.w < b.w');
SELECT joined('a.k = b.k AND a.v <= b.v');
SELECT joined('a.k = b.k AND a.v + 10 < b.v');
SELECT joined('a.k = b.k AND NOT (a.v < b.v)');
SELECT joined('a.k = b.k AND a <> b');
SELECT joined('a.k = b.k LEFT JOIN codes ON a.v <> b.v');
SELECT joined('a.k = b.k AND a.v <> b.w');
SELECT joined('a.k = b.w AND a.v <> b.v');
SELECT joined('a.v <> b.v');
SELECT joined('a.k > 2 AND b.k > 2 AND a.v <> b.v');
SELECT joined('a.k = 1 AND a.v <> b.v');
SELECT joined('a.k = a.w AND b.k = b.w AND a.v <> b.v');
SELECT joined('a.k = b.k AND a.v <> b.v AND a.w IS NULL');
SELECT joined('a.k = b.k AND a.v <> b.v AND b.w IS NOT NULL');
SELECT joined('a.k = b.k AND a.v <> b.v AND b.v IS NULL');
SELECT joined('a.k = b.k AND a.v <> b.v AND a.w > 0 AND b.w > 1');
SELECT try('SELECT id FROM o WHERE k IN (SELECT a.k FROM t a LEFT JOIN t b ON a.k = b.k AND a.v <> b.v)');
SELECT try('SELECT id FROM o WHERE k IN (SELECT a.k FROM t a LEFT JOIN t b ON true WHERE a.k = b.k AND a.v <> b.v)');
SELECT try('SELECT id FROM o WHERE k IN (SELECT a.k FROM t a RIGHT JOIN t b ON true WHERE a.k = b.k AND a.v <> b.v)');
SELECT try('SELECT id FROM o WHERE k IN (SELECT a.k FROM t a JOIN t b ON a.k = b.k AND a.v <> b.v
            LEFT JOIN codes c ON c.k = a.k AND c.id = b.k)');

-- The sides are not the same rows.
CREATE FUNCTION sides(a text, b text, more text DEFAULT '') RETURNS text LANGUAGE sql AS $$
  SELECT try(format('SELECT id FROM o WHERE k IN (SELECT a.k FROM %s JOIN %s ON a.k = b.k AND a.v <> b.v %s)', a, b, more))
$$;
CREATE TABLE parent (k int, v int);
CREATE TABLE child () INHERITS (parent);
INSERT INTO parent VALUES (1, 1), (2, 1), (2, 2);
INSERT INTO child VALUES (1, 2), (3, 1), (3, 2);
SELECT sides('parent a', 'parent b');
SELECT sides('ONLY parent a', 'parent b');
SELECT sides('t a', 't b (id, k, w, v)');
SELECT sides('t a TABLESAMPLE BERNOULLI (100)', 't b TABLESAMPLE BERNOULLI (100)');
SELECT sides('(SELECT k, v FROM t WHERE w > 0) a', '(SELECT k, v, id FROM t WHERE w > 0) b');
SELECT sides('(SELECT k, v FROM t) a', '(SELECT k, v FROM t WHERE w > 1) b');
SELECT sides('(SELECT k, v FROM t) a', '(SELECT k, w AS v FROM t) b');
SELECT sides('(SELECT t.k, t.v FROM t, o) a', '(SELECT t.k, t.v FROM t, (TABLE o LIMIT 0) o) b');
SELECT sides('(SELECT k, v, id AS x FROM t) a', '(SELECT k, v, w AS x FROM t) b', 'AND a.x > 1 AND b.x > 1');
SELECT sides('(SELECT k, v, id AS x FROM t) a', '(SELECT k, v FROM t) b', 'AND a.x > 1');
SELECT sides('(SELECT k, v FROM t) a', '(SELECT k, v, id AS x FROM t) b', 'AND b.x > 1');
SELECT try('WITH c AS (SELECT k, shaky(v) AS v FROM t)
            SELECT id FROM o WHERE k IN (SELECT a.k FROM c a JOIN c b ON a.k = b.k AND a.v <> b.v)');
SELECT sides('(SELECT k, shaky(v) AS v FROM t) a', '(SELECT k, shaky(v) AS v FROM t) b');
SELECT sides('codes c, LATERAL (SELECT k, v FROM t WHERE k = c.k) a', 'LATERAL (SELECT k, v FROM t WHERE k = c.k) b');

-- A column that nobody reads can decide which rows there are.
SELECT source, sides(format(source, 'id') || ' a', format(source, 'k') || ' b')
FROM unnest(ARRAY[
  '(SELECT k, v, generate_series(7, %s) AS x FROM t)',
  '(SELECT k, v, %s AS x FROM t GROUP BY 1, 2, 3 HAVING count(*) = 1)',
  '(SELECT DISTINCT ON (x) k, v, %s AS x FROM (TABLE t ORDER BY id) t)',
  '(SELECT k, v, -%s AS x FROM t ORDER BY x LIMIT 2)',
  '(SELECT k, count(*) OVER (PARTITION BY %s + 0) AS v FROM t)']) source;

-- A value that can fail is not computed for rows that the join may spare.
SELECT joined('a.k = b.k AND a.v <> b.v', '(SELECT nullif(k, 8) AS k, code::int AS v FROM codes WHERE k <> 8)');
SELECT joined('a.k = b.k AND a.v <> b.v', '(SELECT k, v FROM t UNION ALL SELECT k, code::int FROM codes WHERE k <> 8)');
SELECT joined('a.k = b.k AND a.v <> b.v', '(SELECT k, lower(code) AS v FROM codes)');

-- More than the key is read.
SELECT try('SELECT id FROM o WHERE (k, v) IN (SELECT k, v1 FROM pairs)');
SELECT try('SELECT id FROM o WHERE EXISTS (SELECT FROM pairs p WHERE p.k = o.k AND p.v2 = o.v)');
SELECT try('SELECT DISTINCT p FROM pairs p');
SELECT try('SELECT DISTINCT a FROM t a JOIN t b ON a.k = b.k AND a.v <> b.v');
SELECT try('SELECT id FROM o WHERE EXISTS (SELECT FROM t a JOIN t b ON a.k = b.k AND a.v <> b.v WHERE a.w = o.k)');
CREATE FUNCTION from_11(int) RETURNS SETOF int IMMUTABLE LEAKPROOF LANGUAGE sql AS 'SELECT generate_series(11, $1)';
SELECT try('SELECT DISTINCT k FROM (SELECT k, from_11(v1) FROM pairs) s');
SELECT try('SELECT DISTINCT k FROM (SELECT k, v1 FROM pairs EXCEPT SELECT k, v FROM t) s');
SELECT try('SELECT id FROM o WHERE EXISTS (SELECT (SELECT a.v) FROM t a JOIN t b ON a.k = b.k AND a.v <> b.v)');
SELECT why('SELECT DISTINCT k, v2 FROM pairs');

-- Types with min() and max(), without them, and without any order.
CREATE TYPE pair AS (x int, y int);
CREATE TYPE span AS RANGE (subtype = money);
CREATE DOMAIN positive AS int CHECK (VALUE > 0);
CREATE FUNCTION with_value(value text) RETURNS text LANGUAGE plpgsql AS $$
BEGIN
  DROP TABLE IF EXISTS typed;
  EXECUTE format('CREATE TABLE typed AS SELECT k, %s AS v FROM t', value);
  RETURN joined('a.k = b.k AND a.v <> b.v', 'typed');
END $$;
SELECT value, with_value(value)
FROM unnest(ARRAY['v::text', 'v::varchar', 'v::numeric', 'v::float8', 'v::positive', 'ARRAY[v]', 'v > 10',
                  'md5(v::text)::uuid', 'to_jsonb(v)', 'int4range(0, v)', 'span(0::money, v::money)',
                  '(v, NULL)::pair', 'point(v, 0)', 'v::text::xid']) value;
SELECT joined('a.k = b.k AND a.v <> b.v', '(SELECT k, ROW(v) AS v FROM t)');
SELECT joined('a.k = b.k AND a.v <> b.v', '(SELECT k, ARRAY[ROW(v)] AS v FROM t)');

-- Operators that may be true of NULL, which the aggregate ignores.
CREATE TYPE grade AS ENUM ('a', 'b');
CREATE TABLE grades (k grade, v grade);
CREATE FUNCTION grade_order(grade, grade) RETURNS int IMMUTABLE STRICT LEAKPROOF LANGUAGE internal AS 'btoidcmp';
CREATE FUNCTION grade_lt(grade, grade) RETURNS bool IMMUTABLE STRICT LEAKPROOF LANGUAGE internal AS 'oidlt';
CREATE FUNCTION grade_eq(grade, grade) RETURNS bool IMMUTABLE STRICT LEAKPROOF LANGUAGE internal AS 'oideq';
CREATE FUNCTION grade_gt(grade, grade) RETURNS bool IMMUTABLE STRICT LEAKPROOF LANGUAGE internal AS 'oidgt';
CREATE FUNCTION grade_is(grade, oid) RETURNS bool IMMUTABLE STRICT LEAKPROOF LANGUAGE internal AS 'oideq';
CREATE OPERATOR < (leftarg = grade, rightarg = grade, function = grade_lt);
CREATE OPERATOR = (leftarg = grade, rightarg = grade, function = grade_eq);
CREATE OPERATOR > (leftarg = grade, rightarg = grade, function = grade_gt);
CREATE OPERATOR = (leftarg = grade, rightarg = oid, function = grade_is);
CREATE OPERATOR CLASS grade_ops DEFAULT FOR TYPE grade USING btree AS
  OPERATOR 1 <, OPERATOR 3 =, OPERATOR 5 >, OPERATOR 3 = (grade, oid), FUNCTION 1 grade_order(grade, grade);
\set graded 'SELECT EXISTS (SELECT FROM grades a JOIN grades b ON a.k = 1::oid AND b.k = 1::oid AND a.v < b.v)'
SELECT reason FROM decisions(:'graded', 'force');
ALTER FUNCTION grade_is CALLED ON NULL INPUT;
SELECT reason FROM decisions(:'graded', 'force');
ALTER FUNCTION grade_lt CALLED ON NULL INPUT;
SELECT reason FROM decisions(:'graded', 'force');
ALTER FUNCTION grade_eq CALLED ON NULL INPUT;
SELECT reason FROM decisions(:'graded', 'force');

-- Keys that are equal but look different.
CREATE TABLE looks (n numeric, c bpchar COLLATE "C", i interval, v int);
INSERT INTO looks VALUES (1.0, 'a', '1 day', 1), (1.00, 'a ', '24 hours', 2);
CREATE VIEW look_pairs AS
  SELECT a.n, a.c, a.i FROM looks a JOIN looks b ON (a.n, a.c, a.i) = (b.n, b.c, b.i) AND a.v <> b.v;
SELECT try('SELECT id FROM o WHERE k IN (SELECT n FROM look_pairs)');
SELECT try('SELECT DISTINCT n::text FROM look_pairs');
SELECT try('SELECT DISTINCT octet_length(c) FROM look_pairs');
SELECT try('SELECT DISTINCT i::text FROM look_pairs');
SELECT try($$SELECT EXISTS (SELECT FROM look_pairs WHERE c LIKE 'a ')$$);
SELECT try($$SELECT EXISTS (SELECT FROM look_pairs WHERE c = 'a' COLLATE "POSIX")$$);
SELECT try($$WITH s AS (SELECT k::text, v FROM t) SELECT DISTINCT a.k FROM s a JOIN s b ON a.k = b.k COLLATE "C" AND a.v <> b.v$$);

-- 'a' and 'A' are two groups, but both equal one 'a' under a caseless collation.
CREATE TABLE words AS SELECT w, v FROM unnest('{a, A}'::text[]) w, generate_series(1, 2) v;
\set loosely 'SELECT w FROM words WHERE w COLLATE caseless IN (SELECT a.w FROM words a JOIN words b ON a.w = b.w AND a.v <> b.v)'
SELECT same_rows(:'loosely', 'force'), (reason = 'equal_keys_differ') = ('a' = 'A' COLLATE caseless) AS declined_with_icu
FROM decisions(:'loosely', 'force') WHERE detail LIKE 'self-join%';
SELECT same_rows('SELECT DISTINCT a.w FROM words a JOIN words b ON a.w = b.w COLLATE caseless AND a.v <> b.v', 'force');

-- Under a write, a correlation has to stay where it is.
SELECT try('DELETE FROM o WHERE EXISTS (SELECT FROM t a JOIN t b ON a.k = b.k AND a.v <> b.v AND a.k = o.k) RETURNING id');

-- The aggregate runs in parallel, and on the shards.
SET LOCAL max_parallel_workers_per_gather = 2;
SET LOCAL parallel_setup_cost = 0;
SET LOCAL min_parallel_table_scan_size = 0;
CREATE TABLE many AS SELECT i % 20 AS k, i % 3 AS v FROM generate_series(1, 20000) i;
ANALYZE many;
SELECT try(query), plan_lines(query, 'Partial \w*Aggregate', 'force') AS partial_aggregates
FROM format('SELECT DISTINCT a.k FROM many a JOIN many b ON a.k = b.k AND a.v <> b.v WHERE a.k < 1') query;
SET LOCAL max_parallel_workers_per_gather = 0;

CREATE TABLE sharded (k int, v int, u uuid, name text COLLATE "C") PARTITION BY HASH (k);
CREATE FOREIGN TABLE shard_0 PARTITION OF sharded FOR VALUES WITH (MODULUS 2, REMAINDER 0) SERVER shard;
CREATE FOREIGN TABLE shard_1 PARTITION OF sharded FOR VALUES WITH (MODULUS 2, REMAINDER 1) SERVER shard;
SET LOCAL enable_partitionwise_aggregate = on;
SELECT substring(line FROM 'FROM scratch.*')
FROM unnest(ARRAY['v', 'u']) value,
     unnest(explain_under('VERBOSE', format('SELECT DISTINCT a.k FROM sharded a JOIN sharded b
                                             ON a.k = b.k AND a.%I <> b.%1$I', value), 'force')) line
WHERE line ~ 'Remote SQL';
SELECT why('SELECT EXISTS (SELECT FROM (TABLE sharded) a JOIN (TABLE sharded) b
            ON a.name = b.name COLLATE "default" AND a.v <> b.v)');
SELECT why('SELECT DISTINCT a.k FROM sharded a JOIN sharded b ON a.k::oid = b.k::oid AND a.v <> b.v');

ROLLBACK;
