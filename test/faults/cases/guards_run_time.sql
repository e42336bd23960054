-- Where a filter, a lookup or an index must not act.
-- Each block needs a guard that no other test does; see "make test-guards".

-- name: rows_of_two_types
-- stock: 0
-- The comparison ends at the first field, but a hash would read the json.
CREATE TYPE narrow AS (a int);
CREATE TYPE wide AS (a int, b json);
CREATE TABLE l AS SELECT ROW(-g)::narrow AS x FROM generate_series(1, 50) g;
CREATE TABLE r AS SELECT ROW(g, '1')::wide AS x FROM generate_series(1, 500) g;
ANALYZE l, r;
SELECT sum((SELECT count(*) FROM r WHERE l.x = r.x)) FROM l;

-- name: filter_spares_row_locks
-- stock: 2, 200
-- A row that the join drops has locked its partner by then.
CREATE TABLE fact AS SELECT g AS k FROM generate_series(1, 200) g;
CREATE TABLE r AS TABLE fact;
CREATE TABLE dim AS SELECT g * 50 AS k FROM generate_series(1, 2) g;
ANALYZE fact, r, dim;
SET LOCAL enable_nestloop = off;
SET LOCAL enable_mergejoin = off;
SET LOCAL jit = off;
SET LOCAL join_collapse_limit = 1;
SELECT count(*) FROM fact f CROSS JOIN LATERAL (SELECT FROM r WHERE r.k = f.k FOR UPDATE) s JOIN dim USING (k);
SELECT count(*) FROM r WHERE xmax::text <> '0';

-- name: policy_fails_on_hidden_row
-- stock: ERROR: division by zero
-- Whether the policy fails must not show that a hidden row has one of the keys.
CREATE TABLE fact AS SELECT g AS k, (g <> 1500)::int AS v FROM generate_series(1, 2000) g;
CREATE TABLE dim AS SELECT 5 AS k;
ANALYZE fact, dim;
ALTER TABLE fact ENABLE ROW LEVEL SECURITY;
CREATE POLICY visible ON fact USING (1 / v = 1);
SET LOCAL enable_nestloop = off;
SET LOCAL ROLE pg_read_all_data;
SELECT count(*) FROM fact JOIN dim USING (k);

-- name: trigger_changes_setting
-- stock: 50
-- Each row's subquery sees what the trigger of the row before has set.
CREATE TABLE l AS SELECT 1 AS k, '' AS seen FROM generate_series(1, 50);
CREATE TABLE r AS SELECT g AS k FROM generate_series(1, 500) g;
ANALYZE l, r;
CREATE FUNCTION step() RETURNS trigger LANGUAGE plpgsql AS
$$ BEGIN PERFORM set_config('app.step', NEW.seen || 'x', true); RETURN NEW; END $$;
CREATE TRIGGER step BEFORE UPDATE ON l FOR EACH ROW EXECUTE FUNCTION step();
SET LOCAL app.step = '';
UPDATE l SET seen = (SELECT max(current_setting('app.step')) FROM r WHERE r.k = l.k);
SELECT count(DISTINCT seen) FROM l;

-- name: foreign_rows_change
-- needs: file_fdw
-- stock: 20
-- Each scan runs the program again, which prints its process id.
CREATE EXTENSION file_fdw;
CREATE SERVER files FOREIGN DATA WRAPPER file_fdw;
CREATE FOREIGN TABLE r (k int, pid int) SERVER files OPTIONS (program 'echo 1,$$', format 'csv');
CREATE TABLE l AS SELECT 1 AS k FROM generate_series(1, 20);
ANALYZE l;
SELECT count(DISTINCT (SELECT max(pid) FROM r WHERE r.k = l.k)) FROM l;

-- name: index_lacks_comparator
-- stock: 1, 7
-- The family has the operator for two types, but no function to search by it.
CREATE OPERATOR CLASS partial_ops FOR TYPE int USING btree AS
OPERATOR 1 <, OPERATOR 3 =, OPERATOR 5 >, FUNCTION 1 btint4cmp(int, int);
ALTER OPERATOR FAMILY partial_ops USING btree ADD OPERATOR 3 = (int, bigint),
OPERATOR 1 < (bigint, bigint), OPERATOR 3 = (bigint, bigint), FUNCTION 1 btint8cmp(bigint, bigint);
CREATE TABLE t AS SELECT g AS k FROM generate_series(1, 5000) g;
CREATE INDEX ON t (k partial_ops);
CREATE TABLE r AS SELECT 7::bigint AS k;
ANALYZE t, r;
SELECT k FROM t WHERE k IN (TABLE r) OR k = 1 ORDER BY 1;

-- name: limit_steers_a_loop
-- stock: 1
-- With fewer rows a sort gives LIMIT another tie, for which the loop above it fails.
CREATE TABLE fact AS SELECT i AS id, i % 300 AS k, (i * 7919) % 3 AS prio FROM generate_series(1, 5000) i;
CREATE TABLE dim AS SELECT generate_series(1, 10) AS k;
CREATE TABLE t AS SELECT id, 'n/a' AS v FROM fact;
ANALYZE fact, dim, t;
CREATE VIEW first AS SELECT id FROM (SELECT id, k FROM fact ORDER BY prio) f JOIN dim USING (k) LIMIT 1;
SELECT current_setting('pg_semijoin.mode') AS mode \gset
SET LOCAL pg_semijoin.mode = off;
UPDATE t SET v = '1' WHERE id = (TABLE first);
SET LOCAL pg_semijoin.mode = :'mode';
SELECT l.n FROM first, LATERAL (SELECT v::int AS n FROM t WHERE t.id = first.id OFFSET 0) l;

-- name: bitmap_below_grouping
-- stock: 1, 1
-- The second run begins on the page where the first ended.  A group must be whole or absent.
CREATE TABLE fact AS SELECT g AS id, g % 2 AS k FROM generate_series(1, 2000) g;
CREATE INDEX ON fact (id);
CREATE TABLE dim AS SELECT 1 AS k;
ANALYZE fact, dim;
SET LOCAL enable_seqscan = off;
SET LOCAL enable_indexscan = off;
SET LOCAL enable_nestloop = off;
SET LOCAL enable_mergejoin = off;
SET LOCAL enable_sort = off;
SET LOCAL jit = off;
SELECT (SELECT count(*) FROM dim WHERE k IN (
SELECT k FROM fact WHERE id > o AND id <= o + 300 AND id <> 301 GROUP BY k HAVING 1 / (count(*) / 100) > 0))
FROM generate_series(0, 300, 300) o;

-- name: family_lacks_comparator
-- stock: 2
-- The operator is in a btree family, which has no function to sort by.
CREATE FUNCTION less(int, int) RETURNS bool IMMUTABLE STRICT LEAKPROOF LANGUAGE internal AS 'int4lt';
CREATE OPERATOR <<< (function = less, leftarg = int, rightarg = int);
CREATE OPERATOR CLASS less_ops FOR TYPE int USING btree AS OPERATOR 1 <<<;
CREATE TABLE l AS SELECT 1 AS k, g AS v FROM generate_series(1, 3) g;
SELECT count(*) FROM l WHERE EXISTS (SELECT FROM l r WHERE r.k = l.k AND r.v <<< l.v);

-- name: hash_function_is_forbidden
-- stock: 100
-- Stock compares without it, so it must not be called.
CREATE FUNCTION same(int, int) RETURNS bool IMMUTABLE STRICT LEAKPROOF LANGUAGE internal AS 'int4eq';
CREATE FUNCTION secret(int) RETURNS int IMMUTABLE LEAKPROOF LANGUAGE plpgsql AS $$ BEGIN RAISE 'called'; END $$;
REVOKE EXECUTE ON FUNCTION secret FROM PUBLIC;
CREATE OPERATOR === (function = same, leftarg = int, rightarg = int, commutator = ===, hashes);
CREATE OPERATOR CLASS same_ops FOR TYPE int USING hash AS OPERATOR 1 ===, FUNCTION 1 secret(int);
CREATE TABLE l AS SELECT g AS k FROM generate_series(1, 100) g;
SET LOCAL ROLE pg_read_all_data;
SELECT sum((SELECT count(*) FROM l r WHERE r.k === l.k)) FROM l;

-- name: text_equals_caseless_name
-- needs: icu
-- stock: 100
-- The comparison ignores case, but the hash of a name does not.
CREATE COLLATION caseless (provider = icu, locale = '@colStrength=secondary', deterministic = false);
CREATE TABLE l AS SELECT 'A' || g AS t, ('a' || g)::name AS n FROM generate_series(1, 100) g;
SELECT sum((SELECT count(*) FROM l r WHERE l.t = r.n COLLATE caseless)) FROM l;

-- name: range_with_own_order
-- stock: 50
-- The bounds are compared by their size, but hashed as they are.
CREATE FUNCTION by_size(int, int) RETURNS int IMMUTABLE LEAKPROOF LANGUAGE sql AS 'SELECT btint4cmp(abs($1), abs($2))';
CREATE OPERATOR CLASS size_ops FOR TYPE int USING btree AS FUNCTION 1 by_size(int, int);
CREATE TYPE sizes AS RANGE (subtype = int, subtype_opclass = size_ops);
CREATE TABLE l AS SELECT sizes(g, NULL) AS up, sizes(-g, NULL) AS down FROM generate_series(1, 50) g;
SELECT sum((SELECT count(*) FROM l r WHERE r.up = l.down)) FROM l;

-- name: second_key_after_null
-- stock: 1
-- The Hash does not compute the second key of a row whose first is NULL.
CREATE TABLE fact AS SELECT g AS a, g AS b FROM generate_series(1, 2000) g;
CREATE TABLE dim (a int, b int);
INSERT INTO dim VALUES (10, 1), (NULL, 0);
ANALYZE fact, dim;
SET LOCAL enable_nestloop = off;
SET LOCAL enable_mergejoin = off;
SELECT count(*) FROM fact JOIN dim ON fact.a = dim.a AND fact.b = 10 / dim.b;

-- name: hashed_key_with_effect
-- stock: 0, 5
-- The label hides a side effect, so the filter must not compute the key again.
CREATE SEQUENCE s;
CREATE FUNCTION noted(n int) RETURNS int STABLE COST 1 LANGUAGE sql AS $$ SELECT n + 0 * nextval('s')::int $$;
CREATE TABLE fact AS SELECT g AS k FROM generate_series(1, 2000) g;
CREATE TABLE dim AS SELECT -g AS k FROM generate_series(1, 5) g;
ANALYZE fact, dim;
SET LOCAL enable_nestloop = off;
SET LOCAL enable_mergejoin = off;
SELECT count(*) FROM fact JOIN dim ON fact.k = noted(dim.k);
SELECT currval('s');

-- name: xmltable_reads_setting
-- needs: xml2
-- stock: 2
-- XMLTABLE parses its columns under the time zone of the moment.
CREATE TABLE l AS SELECT 1 AS k, (g % 2)::text AS zone FROM generate_series(1, 50) g;
ANALYZE l;
SELECT count(DISTINCT at) FROM (SELECT set_config('timezone', zone, true), (
SELECT max(at) FROM xmltable('/a' PASSING '<a>2020-01-01</a>' COLUMNS k int PATH '1', at timestamptz PATH '.') x
WHERE x.k = l.k) AS at FROM l) s;

-- name: list_for_an_expression
-- stock: 8, 12, 13
-- The index is on another expression than the one that is searched.
CREATE TABLE t AS SELECT g AS k, g::text AS name, ARRAY[g % 2 * g % 1000] AS list FROM generate_series(1, 5000) g;
CREATE INDEX ON t (k);
CREATE TABLE r AS SELECT 8 AS k;
CREATE INDEX ON t (reverse(name));
ANALYZE t, r;
SELECT k FROM t WHERE k IN (TABLE r) OR lower(name) IN ('12', '13') ORDER BY 1;

-- name: list_from_the_row
-- stock: 501
-- Each row has its own array, so that is no source of keys.
CREATE TABLE t AS SELECT g AS k, g::text AS name, ARRAY[g % 2 * g % 1000] AS list FROM generate_series(1, 5000) g;
CREATE INDEX ON t (k);
CREATE TABLE r AS SELECT 8 AS k;
ANALYZE t, r;
SELECT count(*) FROM t WHERE k IN (TABLE r) OR k = ANY (list);

-- name: arm_reads_setting
-- stock: 4993
-- The first row that is returned opens the second arm to all that follow.
CREATE TABLE t AS SELECT g AS k, g::text AS name, ARRAY[g % 2 * g % 1000] AS list FROM generate_series(1, 5000) g;
CREATE INDEX ON t (k);
CREATE TABLE r AS SELECT 8 AS k;
ANALYZE t, r;
SET LOCAL app.shown = 'some';
SELECT count(set_config('app.shown', 'all', true)) FROM t WHERE k IN (TABLE r) OR current_setting('app.shown') = 'all';

-- name: pruned_by_caseless_name
-- needs: icu
-- stock: 2500
-- Equal names lie in different partitions, since their hash ignores the collation.
CREATE COLLATION caseless (provider = icu, locale = '@colStrength=secondary', deterministic = false);
CREATE TABLE t (k int, n name COLLATE caseless) PARTITION BY HASH (n);
CREATE TABLE t0 PARTITION OF t FOR VALUES WITH (MODULUS 2, REMAINDER 0);
CREATE TABLE t1 PARTITION OF t FOR VALUES WITH (MODULUS 2, REMAINDER 1);
INSERT INTO t SELECT g, n FROM generate_series(1, 500) g, unnest('{abc, Abc, aBc, abC, ABC}'::name[]) n;
CREATE INDEX ON t (k);
CREATE TABLE r AS SELECT 8 AS k;
ANALYZE t, r;
SELECT count(*) FROM t WHERE k IN (TABLE r) OR n = 'abc'::name COLLATE caseless;

-- name: keys_over_hash_index
-- stock: 8
-- A hash index has no order to keep.
CREATE TABLE t AS SELECT g AS k, g::text AS name, ARRAY[g % 2 * g % 1000] AS list FROM generate_series(1, 5000) g;
CREATE INDEX ON t (k);
CREATE TABLE r AS SELECT 8 AS k;
CREATE INDEX ON t USING hash (name);
ANALYZE t, r;
SELECT k FROM t WHERE name = '8' AND (k IN (TABLE r) OR k = 1);

-- name: distinct_on_picks_a_tie
-- stock: 3
-- With fewer rows a sort puts another tie first, on which the cast fails.
CREATE TABLE fact AS SELECT i AS id, i % 300 AS k, (i * 7919) % 3 AS prio, 'n/a' AS v FROM generate_series(1, 5000) i;
CREATE TABLE dim AS SELECT generate_series(1, 10) AS k;
CREATE TABLE t AS SELECT id, 'n/a' AS v FROM fact;
ANALYZE fact, dim, t;
CREATE VIEW first AS SELECT DISTINCT ON (prio) prio, id
FROM (SELECT id, k, prio FROM fact ORDER BY prio) f JOIN dim USING (k) ORDER BY prio;
SELECT current_setting('pg_semijoin.mode') AS mode \gset
SET LOCAL pg_semijoin.mode = off;
UPDATE t SET v = '1' WHERE id = ANY (ARRAY(SELECT id FROM first));
SET LOCAL pg_semijoin.mode = :'mode';
SELECT sum((SELECT v::int FROM t WHERE t.id = first.id)) FROM first;

-- name: arm_reads_role
-- stock: 4993
-- The first row that is returned changes the role, and so opens the second arm.
CREATE TABLE t AS SELECT g AS k FROM generate_series(1, 5000) g;
CREATE INDEX ON t (k);
CREATE TABLE r AS SELECT 8 AS k;
ANALYZE t, r;
SELECT count(set_config('role', 'pg_read_all_data', true)) FROM t WHERE k IN (TABLE r) OR current_user = 'pg_read_all_data';

-- name: lookup_reads_failing_result
-- stock: 0
-- No row has the key, so stock never runs the inner subquery.
CREATE TABLE l AS SELECT -g AS k FROM generate_series(1, 50) g;
CREATE TABLE r AS SELECT g AS k, 0 AS v FROM generate_series(1, 500) g;
ANALYZE l, r;
SELECT sum((SELECT count(*) FROM r WHERE r.k = l.k AND r.v::bigint > (SELECT max(1 / v) FROM r))) FROM l;

-- name: users_function_in_tentative_key
-- stock: 0
-- No error of a user's function may be caught without a subtransaction.
CREATE FUNCTION refuses(int) RETURNS int IMMUTABLE LEAKPROOF COST 1 LANGUAGE plpgsql AS $$ BEGIN RETURN 1 / ($1 - $1); END $$;
CREATE TABLE l AS SELECT g AS k FROM generate_series(1, 50) g;
CREATE TABLE r AS SELECT g AS k, 0 AS v FROM generate_series(1, 500) g;
ANALYZE l, r;
SAVEPOINT before;
SELECT sum((SELECT count(*) FROM r WHERE r.v > l.k AND r.k = refuses(l.k) - 1)) FROM l;
RELEASE before;

-- name: arm_that_stock_spares
-- stock: 8
-- No row gets as far as the division.
CREATE TABLE t AS SELECT g AS k, false AS flag FROM generate_series(1, 5000) g;
CREATE INDEX ON t (k);
CREATE TABLE r AS SELECT 8 AS k;
ANALYZE t, r;
SET LOCAL plan_cache_mode = force_generic_plan;
PREPARE q(int) AS SELECT k FROM t WHERE k IN (TABLE r) OR flag AND k = 1 / $1;
EXECUTE q(0);

-- name: window_picks_a_tie
-- stock: 1
-- With fewer rows a sort gives another tie the first number, and the cast fails on that.
CREATE TABLE fact AS SELECT i AS id, i % 300 AS k, (i * 7919) % 3 AS prio FROM generate_series(1, 5000) i;
CREATE TABLE dim AS SELECT generate_series(1, 10) AS k;
CREATE TABLE t AS SELECT id, 'n/a' AS v FROM fact;
ANALYZE fact, dim, t;
CREATE VIEW first AS SELECT id FROM (SELECT id, row_number() OVER () AS n
FROM (SELECT id, k FROM fact ORDER BY prio) f JOIN dim USING (k)) s WHERE n::text = '1';
SELECT current_setting('pg_semijoin.mode') AS mode \gset
SET LOCAL pg_semijoin.mode = off;
UPDATE t SET v = '1' WHERE id = (TABLE first);
SET LOCAL pg_semijoin.mode = :'mode';
SELECT (SELECT v::int FROM t WHERE t.id = first.id) FROM first;

-- name: keys_over_partial_index
-- stock: 1000
-- Only the index's predicate keeps row 8 out; the scan has no such condition.
CREATE TABLE t AS SELECT g AS id, g AS k, g > 500 AS active FROM generate_series(1, 5000) g;
CREATE INDEX ON t (k);
CREATE INDEX ON t (id) WHERE active;
CREATE TABLE r AS SELECT 8 AS k;
ANALYZE t, r;
SET LOCAL enable_seqscan = off;
SET LOCAL enable_bitmapscan = off;
SET LOCAL jit = off;
SELECT k FROM t WHERE active AND (k IN (TABLE r) OR k = 1000) ORDER BY id;
