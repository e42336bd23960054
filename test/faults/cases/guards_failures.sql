-- What counts as able to fail, and where the check of a plan lets it run.
-- Each block needs a guard that no other test does; see "make test-guards".

-- name: exec_parameter_is_not_bound
-- stock: 0
-- A subquery's result may have the number of a bound parameter.
CREATE TABLE l AS SELECT 1 AS k;
CREATE TABLE gone AS SELECT 1 AS k;
PREPARE q(int, int) AS SELECT count(*) FROM l WHERE k NOT IN (TABLE gone) AND (SELECT 1) > k / (SELECT 0);
EXECUTE q(5, 5);

-- name: polymorphic_operator
-- stock: 1, 2
-- Grouping the right side of a semi join would not tell the function its types.
CREATE FUNCTION same(anyarray, anyarray) RETURNS bool IMMUTABLE STRICT LEAKPROOF LANGUAGE plpgsql AS 'BEGIN RETURN $1 = $2; END';
CREATE OPERATOR === (function = same, leftarg = anyarray, rightarg = anyarray, commutator = ===, hashes);
CREATE OPERATOR CLASS same_ops FOR TYPE anyarray USING hash AS OPERATOR 1 ===, FUNCTION 1 hash_array(anyarray);
CREATE TABLE l AS SELECT g % 7 AS v, ARRAY[g] AS a FROM generate_series(1, 1000) g;
CREATE TABLE r AS SELECT ARRAY[g % 3] AS a FROM generate_series(1, 300) g;
ANALYZE l, r;
SET LOCAL enable_nestloop = off;
SELECT DISTINCT v FROM l JOIN r ON l.a === r.a ORDER BY 1;

-- name: anonymous_records_compared
-- stock: 1
-- Only at run time does a record show a field that cannot be compared.
CREATE TABLE l AS SELECT g AS k FROM generate_series(1, 2) g;
CREATE TABLE gone AS SELECT 2 AS k;
SELECT k FROM (SELECT k, CASE k WHEN 1 THEN ROW(1) ELSE ROW('1'::json) END AS r FROM l OFFSET 0) s
WHERE k NOT IN (TABLE gone) AND r >= r;

-- name: product_of_sums
-- stock: 0
-- Stock sums each group, but multiplies only the first.
CREATE TABLE l AS SELECT 0::numeric AS n;
CREATE TABLE r AS SELECT g, 1::numeric AS n FROM generate_series(1, 5) g;
SET LOCAL enable_sort = off;
UPDATE r SET n = 1e100000 WHERE g <> (SELECT g FROM r GROUP BY g LIMIT 1);
SELECT count(*) FROM l WHERE n > ALL (SELECT sum(n) * sum(n) FROM r GROUP BY g);

-- name: two_like_effects
-- stock: 0, 2
-- Stock hashes the first subquery before it finds no row.  The second is no excuse to skip it.
CREATE SEQUENCE s;
CREATE TABLE l AS SELECT g::bigint AS k, g::bigint AS v FROM generate_series(1, 2000) g;
ANALYZE l;
DELETE FROM l;
SET LOCAL enable_nestloop = off;
SET LOCAL enable_mergejoin = off;
SELECT count(b.n) FROM (SELECT k FROM (SELECT * FROM l ORDER BY k OFFSET 0) l
WHERE EXISTS (SELECT FROM (SELECT nextval('s') AS n) a WHERE a.n = l.k AND a.n > l.v) OFFSET 0) l
LEFT JOIN (SELECT nextval('s') AS n) b ON b.n = l.k;
SELECT nextval('s');

-- name: remote_groups_as_a_value
-- needs: postgres_fdw
-- stock: 0
-- The subquery has several rows, but stock never runs it.
CREATE EXTENSION postgres_fdw;
SELECT format('CREATE SERVER here FOREIGN DATA WRAPPER postgres_fdw OPTIONS (host %L)', :'HOST') \gexec
CREATE USER MAPPING FOR PUBLIC SERVER here OPTIONS (user :'USER');
CREATE FOREIGN TABLE am (amtype "char") SERVER here OPTIONS (schema_name 'pg_catalog', table_name 'pg_am');
CREATE TABLE l AS SELECT 1 AS k, 'i'::"char" AS kind;
CREATE TABLE gone AS SELECT 1 AS k;
SELECT count(*) FROM l WHERE k NOT IN (TABLE gone) AND kind = (SELECT amtype FROM am GROUP BY amtype);
