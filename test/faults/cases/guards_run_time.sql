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
