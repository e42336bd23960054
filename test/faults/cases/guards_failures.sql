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

-- name: oid_vectors_compared
-- stock: 0
-- A cast can make an oidvector that its comparison rejects.
CREATE TABLE l AS SELECT 1 AS k, ARRAY[NULL::oid]::oidvector AS x;
CREATE TABLE gone AS SELECT 1 AS k;
SELECT count(*) FROM l WHERE k NOT IN (TABLE gone) AND greatest(x, x) IS NULL;

-- name: range_of_rows_compared
-- stock: 0
-- A range's bounds are compared by their parts.
CREATE TYPE doc AS (j json);
CREATE TYPE docs AS RANGE (subtype = doc);
CREATE TABLE l AS SELECT 1 AS k, docs(ROW('1')::doc, NULL) AS x;
CREATE TABLE gone AS SELECT 1 AS k;
SELECT count(*) FROM l WHERE k NOT IN (TABLE gone) AND x >= x;

-- name: field_compared
-- stock: 0
-- A row is compared by its fields.
CREATE TYPE doc AS (j json);
CREATE TYPE docs AS RANGE (subtype = doc);
CREATE TYPE shelf AS (d docs);
CREATE TABLE l AS SELECT 1 AS k, ROW(docs(ROW('1')::doc, NULL))::shelf AS x;
CREATE TABLE gone AS SELECT 1 AS k;
SELECT count(*) FROM l WHERE k NOT IN (TABLE gone) AND x >= x;

-- name: users_btree_operator
-- stock: 0
-- To be in a btree family does not make an operator safe.
CREATE FUNCTION less(int, int) RETURNS bool IMMUTABLE LANGUAGE plpgsql AS 'BEGIN RETURN $1 / $2 = 0; END';
CREATE OPERATOR <<< (function = less, leftarg = int, rightarg = int);
CREATE OPERATOR CLASS less_ops FOR TYPE int USING btree AS OPERATOR 1 <<<;
CREATE TABLE l AS SELECT 1 AS k;
CREATE TABLE gone AS SELECT 1 AS k;
SELECT count(*) FROM l WHERE k NOT IN (TABLE gone) AND k <<< 0;

-- name: pattern_ends_in_escape
-- stock: 0
-- The known end of the pattern is no wildcard.
CREATE TABLE l AS SELECT 1 AS k, 'ab' AS t, 'a' AS p;
CREATE TABLE gone AS SELECT 1 AS k;
SELECT count(*) FROM l WHERE k NOT IN (TABLE gone) AND t LIKE p || '\';

-- name: rows_without_collation
-- stock: 0
-- Two collations leave a row comparison with none.
CREATE TABLE l AS SELECT 1 AS k, 'a' COLLATE "C" AS a, 'b' COLLATE "POSIX" AS b;
CREATE TABLE gone AS SELECT 1 AS k;
SELECT count(*) FROM l WHERE k NOT IN (TABLE gone) AND (a, k) < (b, k);

-- name: call_without_collation
-- stock: 0
-- Two collations leave lower() with none.
CREATE TABLE l AS SELECT 1 AS k, 'a' COLLATE "C" AS a, 'b' COLLATE "POSIX" AS b;
CREATE TABLE gone AS SELECT 1 AS k;
SELECT count(*) FROM l WHERE k NOT IN (TABLE gone) AND lower(coalesce(a, b)) IS NULL;

-- name: aggregate_sorts
-- stock: 0
-- The aggregate's ORDER BY can fail.
CREATE TABLE r AS SELECT g AS k, '1'::json AS j FROM generate_series(1, 2) g;
CREATE TABLE l AS SELECT 1 AS k;
CREATE TABLE gone AS SELECT 1 AS k;
SELECT count(*) FROM l WHERE k NOT IN (TABLE gone) AND (SELECT count(r.k ORDER BY ROW(j)) FROM r WHERE r.k >= l.k) > 5;

-- name: aggregate_removes_duplicates
-- stock: 0
-- The aggregate's DISTINCT can fail.
CREATE TABLE r AS SELECT g AS k, '1'::json AS j FROM generate_series(1, 2) g;
CREATE TABLE l AS SELECT 1 AS k;
CREATE TABLE gone AS SELECT 1 AS k;
SELECT count(*) FROM l WHERE k NOT IN (TABLE gone) AND (SELECT count(DISTINCT ROW(j)) FROM r WHERE r.k >= l.k) > 5;

-- name: users_minimum
-- stock: 0
-- A sort operator does not make a user's aggregate as safe as min().
CREATE AGGREGATE quotient(int) (sfunc = int4div, stype = int, initcond = 1, sortop = <);
CREATE TABLE r AS SELECT 1 AS k, 0 AS v;
CREATE TABLE l AS SELECT 1 AS k;
CREATE TABLE gone AS SELECT 1 AS k;
SELECT count(*) FROM l WHERE k NOT IN (TABLE gone) AND (SELECT quotient(v) FROM r WHERE r.k >= l.k) > 5;

-- name: users_output_function
-- stock: 0
-- A cast to text calls the type's output function.
CREATE TYPE code;
CREATE FUNCTION code_in(cstring) RETURNS code IMMUTABLE STRICT LANGUAGE internal AS 'int4in';
CREATE FUNCTION code_out(code) RETURNS cstring IMMUTABLE STRICT LANGUAGE internal AS 'enum_out';
CREATE TYPE code (input = code_in, output = code_out, like = int);
CREATE TABLE l AS SELECT 1 AS k, '1'::code AS x;
CREATE TABLE gone AS SELECT 1 AS k;
SELECT count(*) FROM l WHERE k NOT IN (TABLE gone) AND x::text = '';

-- name: product_of_users_aggregates
-- stock: 0
-- Only a sum of small numbers is small.  Stock multiplies only for the first group.
CREATE AGGREGATE product(numeric) (sfunc = numeric_mul, stype = numeric);
CREATE TABLE l AS SELECT 0::numeric AS n;
CREATE TABLE r AS SELECT g % 2 AS g, 1::numeric(1000) AS n FROM generate_series(1, 140) g;
SET LOCAL enable_sort = off;
UPDATE r SET n = 1e999 WHERE g <> (SELECT g FROM r GROUP BY g LIMIT 1);
SELECT count(*) FROM l WHERE n > ALL (SELECT product(n) * product(n) FROM r GROUP BY g);

-- name: parameter_changes_type
-- stock: 0|0
-- The plan takes the field for text, but never reads it.
CREATE TABLE l AS SELECT 1 AS k, 'a' AS t;
CREATE TABLE gone AS SELECT 1 AS k;
CREATE FUNCTION matches(query text) RETURNS bigint LANGUAGE plpgsql AS $$
DECLARE
  r record;
BEGIN
  EXECUTE query INTO r;
  RETURN (SELECT count(*) FROM l WHERE k NOT IN (TABLE gone) AND t LIKE (CASE WHEN k = 0 THEN t LIKE r.p END)::text);
END $$;
SELECT matches('SELECT text ''a'' AS p'), matches('SELECT 1 AS p');

-- name: distinct_calls_early
-- stock: same role
-- Stock computes every row at the first FETCH, before the role changes.
CREATE TABLE l (k int PRIMARY KEY);
INSERT INTO l VALUES (70), (80);
SET LOCAL enable_sort = off;
DECLARE c NO SCROLL CURSOR FOR SELECT DISTINCT k, left(current_user, k) = session_user FROM l WHERE k IN (TABLE l);
MOVE 1 c;
SET LOCAL ROLE pg_read_all_data;
DO $$ DECLARE c refcursor := 'c'; k int; same bool; BEGIN FETCH c INTO k, same; ASSERT same; END $$;
SELECT 'same role';

-- name: long_product
-- stock: 0
-- Enough small factors overflow.
CREATE TABLE l AS SELECT 1 AS k, 1e999::numeric(1000) AS n;
CREATE TABLE gone AS SELECT 1 AS k;
SELECT format('SELECT count(*) FROM l WHERE k NOT IN (TABLE gone) AND n %s > 0', repeat('* n ', 140)) \gexec

-- name: users_operator_is_not_tried
-- stock: 0
-- It reads no row, but stock never calls it, and a call would show.
CREATE FUNCTION loud(int) RETURNS int STABLE LANGUAGE plpgsql AS $$ BEGIN RAISE WARNING 'called'; RETURN $1; END $$;
CREATE OPERATOR !! (function = loud, rightarg = int);
CREATE TABLE l AS SELECT 1 AS k;
CREATE TABLE gone AS SELECT 1 AS k;
SET LOCAL plan_cache_mode = force_generic_plan;
PREPARE q(int) AS SELECT count(*) FROM l WHERE k NOT IN (TABLE gone) AND k > !! $1;
EXECUTE q(0);
