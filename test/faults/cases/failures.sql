-- Expressions that fail on a row that stock never reaches.

-- name: join_order_caveat
-- stock: 360
CREATE TABLE comments (id int PRIMARY KEY, type_id int, object_id text);
CREATE TABLE content_types (id int PRIMARY KEY, numeric_key bool);
CREATE TABLE order_lines (order_id int, sku int);
INSERT INTO content_types SELECT g, g > 0 FROM generate_series(0, 19) g;
INSERT INTO comments SELECT g, g % 20, CASE WHEN g % 20 > 0 THEN (g % 100)::text ELSE 'about-us' END FROM generate_series(1, 4000) g;
INSERT INTO order_lines SELECT g % 10, g FROM generate_series(1, 600) g;
ANALYZE comments, content_types, order_lines;
SELECT count(*) FROM (SELECT DISTINCT c.* FROM comments c JOIN content_types t ON t.id = c.type_id JOIN order_lines o ON o.order_id = c.object_id::int WHERE t.numeric_key) s;

-- name: probed_in_unprotected
-- stock: 3
CREATE TABLE docs (id int PRIMARY KEY, public bool, owner int, code text);
CREATE TABLE members (id int PRIMARY KEY);
INSERT INTO docs SELECT g, false, g, CASE WHEN g % 2 = 0 THEN g::text ELSE 'n/a' END FROM generate_series(1, 2000) g;
INSERT INTO members SELECT 2 * g FROM generate_series(1, 50000) g;
ANALYZE docs, members;
SELECT count(*) FROM docs WHERE id <= 10 AND (public OR owner IN (SELECT id FROM members)) AND code::int > 5;

-- name: stable_call_taken_as_safe
-- stock: 300
CREATE TABLE l (id int PRIMARY KEY);
CREATE TABLE r (k int, private bool, owner int);
INSERT INTO l SELECT g FROM generate_series(1, 300) g;
INSERT INTO r SELECT g, g > 300, 1 FROM generate_series(1, 1000) g;
ANALYZE l, r;
SELECT count(*) FROM l WHERE (SELECT count(*) FROM r WHERE r.k = l.id AND CASE WHEN r.private THEN r.owner = current_setting('app.user_id')::int ELSE true END) > 0;

-- name: not_in_output_before_guard
-- stock: 5
CREATE TABLE l (id int PRIMARY KEY, k int NOT NULL, n int);
CREATE TABLE attrs (k int NOT NULL, kind int, value text);
CREATE TABLE kinds (id int, numeric bool);
INSERT INTO l SELECT g, g, g FROM generate_series(1, 2000) g;
INSERT INTO attrs SELECT g / 2, g % 2, CASE WHEN g % 2 = 1 THEN (g / 4 * 2)::text ELSE 'red' END FROM generate_series(1, 60000) g;
INSERT INTO kinds VALUES (0, false), (1, true);
CREATE INDEX ON attrs (k);
ANALYZE l, attrs, kinds;
CREATE FUNCTION is_number(text) RETURNS bool LANGUAGE plpgsql IMMUTABLE AS $$BEGIN RETURN $1 ~ '^\d+$'; END$$;
SELECT count(*) FROM l WHERE id <= 10 AND (k, n) NOT IN (SELECT k, value::int FROM attrs WHERE is_number(value));

-- name: unseen_failing_filter
-- stock: 10|1, 6|1, 8|1
CREATE TABLE t (id int, code text NOT NULL);
CREATE TABLE malformed (id int NOT NULL, pad text);
INSERT INTO t SELECT g, CASE WHEN g % 2 = 0 THEN g::text ELSE 'n/a' END FROM generate_series(1, 10) g;
INSERT INTO malformed SELECT 2 * g - 1, repeat('x', 60) FROM generate_series(1, 100000) g;
ANALYZE t, malformed;
SELECT code, count(*) FROM t WHERE id NOT IN (SELECT id FROM malformed) GROUP BY code HAVING code::int > 5 ORDER BY 1;

-- name: dear_filter_above
-- stock: 998
CREATE TABLE t (id int PRIMARY KEY, code text);
CREATE TABLE bad (id int PRIMARY KEY);
INSERT INTO t SELECT g, CASE WHEN g % 2 = 0 THEN g::text ELSE 'n/a' END FROM generate_series(1, 2000) g;
INSERT INTO bad SELECT 2 * g - 1 FROM generate_series(1, 1000) g;
ANALYZE t, bad;
CREATE FUNCTION parse(text) RETURNS int LANGUAGE plpgsql IMMUTABLE COST 10000 AS 'BEGIN RETURN $1::int; END';
CREATE VIEW clean AS SELECT * FROM t WHERE (SELECT count(*) FROM bad WHERE bad.id = t.id) = 0;
SELECT count(*) FROM clean WHERE parse(code) > 5;

-- name: is_true_becomes_hash_key
-- stock: 999
CREATE TABLE a (id int PRIMARY KEY, n int);
CREATE TABLE b (a_id int, code text);
CREATE TABLE r (k int);
INSERT INTO a SELECT g, g FROM generate_series(1, 1000) g;
INSERT INTO b SELECT g, CASE WHEN g <= 1000 THEN g::text ELSE 'n/a' END FROM generate_series(1, 1200) g;
INSERT INTO r SELECT g % 1000 FROM generate_series(1, 50000) g;
ANALYZE a, b, r;
SELECT count(*) FROM (SELECT DISTINCT a.id, b.code FROM a JOIN b ON b.a_id = a.id AND (a.n <> b.code::int) IS FALSE JOIN r ON r.k = a.id) s;

-- name: unused_sql_function_parsed
-- stock: 300
CREATE SCHEMA app;
CREATE TABLE app.rates (rate int);
SET LOCAL search_path = app, public;
CREATE FUNCTION app.with_tax(int) RETURNS int LANGUAGE sql STABLE AS 'SELECT $1 * rate FROM rates';
RESET search_path;
CREATE TABLE l (id int PRIMARY KEY, price int);
CREATE TABLE r (k int);
INSERT INTO l SELECT g, g FROM generate_series(1, 300) g;
INSERT INTO r SELECT g FROM generate_series(1, 1000) g;
ANALYZE l, r;
CREATE VIEW priced AS SELECT id, app.with_tax(price) AS gross FROM l;
SELECT count(*) FROM priced p WHERE (SELECT count(*) FROM r WHERE r.k = p.id) > 0;

-- name: function_stops_early
-- stock: 1
-- SELECT INTO never reaches the last row, which a join that hashes the left side would.
CREATE TABLE l AS SELECT g AS k, CASE WHEN g < 200 THEN '1' ELSE 'n/a' END AS code FROM generate_series(1, 200) g;
CREATE TABLE r AS SELECT g % 100 + 500 AS k FROM generate_series(1, 30000) g;
ANALYZE l, r;
CREATE FUNCTION first_code() RETURNS int LANGUAGE plpgsql AS $$
DECLARE n int;
BEGIN
  SELECT k INTO n FROM (SELECT * FROM l WHERE code::int > 0 OFFSET 0) l WHERE k NOT IN (TABLE r);
  RETURN n;
END $$;
SELECT first_code();

-- name: cursor_stops_early
-- stock: 1
CREATE TABLE l AS SELECT g AS k, CASE WHEN g < 200 THEN '1' ELSE 'n/a' END AS code FROM generate_series(1, 200) g;
CREATE TABLE r AS SELECT g % 100 + 500 AS k FROM generate_series(1, 50) g;
ANALYZE l, r;
DECLARE c NO SCROLL CURSOR FOR SELECT code FROM l WHERE code::int > 0 AND NOT EXISTS (SELECT FROM r WHERE r.k = l.k);
FETCH c;

-- name: empty_hash_table
-- stock: 0
-- A hash join reads no further than one outer row if its table is empty.
CREATE TABLE l AS SELECT g AS k, CASE WHEN g < 200 THEN '1' ELSE 'n/a' END AS code FROM generate_series(1, 200) g;
CREATE TABLE r AS SELECT g AS k, g % 2 AS a, 1 - g % 2 AS b FROM generate_series(1, 400) g;
ANALYZE l, r;
SELECT count(*) FROM l WHERE code::int >= k - k AND EXISTS (SELECT FROM r WHERE r.k = l.k AND r.a = 1 AND r.b = 1 AND r.k < 9);

-- name: unhashed_not_in_stops_at_match
-- stock: 0
CREATE TABLE l AS SELECT g AS k FROM generate_series(1, 100) g;
CREATE TABLE r AS SELECT CASE WHEN g < 30000 THEN g::text ELSE 'n/a' END AS code FROM generate_series(1, 30000) g;
ANALYZE l, r;
SET LOCAL work_mem = '64kB';
SELECT count(*) FROM l WHERE k NOT IN (SELECT code::int FROM r);

-- name: virtual_column_after_not_in
-- needs: 18
-- stock: 5
CREATE TABLE t (id int NOT NULL, n int, share int GENERATED ALWAYS AS (100 / n) VIRTUAL);
CREATE TABLE bad (id int NOT NULL);
INSERT INTO t SELECT g, g % 2 FROM generate_series(1, 10) g;
INSERT INTO bad SELECT 2 * g FROM generate_series(1, 50000) g;
ANALYZE t, bad;
SELECT count(*) FROM t WHERE id NOT IN (SELECT id FROM bad) AND share > 5;

-- name: constant_folded_in_variant
-- stock: 0
-- The planner drops the subquery unseen, unless a rewrite has moved it to another clause.
CREATE TABLE l AS SELECT g AS k FROM generate_series(1, 2000) g;
CREATE TABLE r AS TABLE l;
ANALYZE l, r;
SELECT count(DISTINCT l.k) FROM l, r WHERE false AND r.k = l.k AND r.k = 1 / 0;

-- name: setting_unset_after_planning
-- stock: 0, 0
-- The planner has computed the value once, but a cached plan runs under other settings.
CREATE TABLE l AS SELECT g AS k FROM generate_series(1, 200) g;
CREATE TABLE r AS SELECT g AS k, 1 AS owner FROM generate_series(1001, 9000) g;
ANALYZE l, r;
SET LOCAL app.owner = 1;
PREPARE owned AS SELECT count(*) FROM l
WHERE (SELECT count(*) FROM r WHERE r.k = l.k AND r.owner = current_setting('app.owner')::int) > 0;
EXECUTE owned;
SET LOCAL app.owner = '';
EXECUTE owned;

-- name: estimate_computes_value
-- stock: 0
-- The planner estimates this condition without computing the setting, and no row reaches it.
CREATE TABLE l AS SELECT g AS k, 0 AS v FROM generate_series(1, 2000) g;
CREATE TABLE r AS SELECT g AS k FROM generate_series(1, 50000) g;
ANALYZE l, r;
SELECT count(*) FROM l
WHERE v > 0 AND current_setting('app.unset')::int + v >= 0 AND (SELECT count(*) FROM r WHERE r.k = l.k) > 0;

-- name: two_like_subqueries
-- stock: 3
-- One guard must not pass for the other.
CREATE TABLE docs (id int PRIMARY KEY, public bool, owner int, code text);
CREATE TABLE members (id int PRIMARY KEY);
CREATE TABLE active (id int PRIMARY KEY);
INSERT INTO docs SELECT g, false, g, CASE WHEN g % 2 = 0 THEN g::text ELSE 'n/a' END FROM generate_series(1, 2000) g;
INSERT INTO members SELECT 2 * g FROM generate_series(1, 50000) g;
INSERT INTO active SELECT g FROM generate_series(1, 50000) g;
ANALYZE docs, members, active;
SELECT count(*) FROM docs WHERE id <= 10 AND (public OR owner IN (SELECT id FROM members)) AND code::int > 5 AND (public OR EXISTS (SELECT FROM active a WHERE a.id = owner));

-- name: key_after_null_key
-- stock: 16200, 16219, 3781
-- A hash join drops a row at its first NULL key, and computes no further one.
CREATE TABLE l (id int PRIMARY KEY, k int, n int);
CREATE TABLE r (k int, code text);
INSERT INTO l SELECT g, g % 100, g % 100 FROM generate_series(1, 20000) g;
INSERT INTO r SELECT nullif(g % 20, 0), CASE WHEN g % 20 > 0 THEN (g % 20)::text ELSE 'n/a' END FROM generate_series(1, 5000) g;
ANALYZE l, r;
SELECT count(*) FROM l WHERE NOT EXISTS (SELECT FROM r WHERE r.k = l.k AND r.code::int = l.n);
SELECT count(*) FROM l WHERE NOT EXISTS (SELECT FROM r WHERE r.k = l.k AND r.code::int = l.n AND r.k <> l.id);
SELECT count(*) FROM l WHERE EXISTS (SELECT FROM r WHERE r.k = l.k AND r.code::int = l.n AND r.k <> l.id);

-- name: constraint_function_parsed
-- stock: 100, 96, 97, 98, 99, 1
-- The planner never reads the functions of a CHECK constraint.
CREATE FUNCTION within(v anyelement, lo anyelement, hi anyelement DEFAULT NULL) RETURNS bool
IMMUTABLE LANGUAGE sql AS 'SELECT v >= lo AND (hi IS NULL OR v <= hi)';
CREATE FUNCTION helper(int) RETURNS bool IMMUTABLE LANGUAGE sql AS 'SELECT $1 >= 0';
CREATE FUNCTION ok(int) RETURNS bool IMMUTABLE LANGUAGE sql AS 'SELECT helper($1)';
CREATE TABLE t (k int, v int CHECK (within(v, 0)));
CREATE TABLE u (k int, v int CHECK (ok(v)));
INSERT INTO t SELECT g, 0 FROM generate_series(1, 5) g;
INSERT INTO u VALUES (1, 1);
DROP FUNCTION helper;
CREATE TABLE r AS SELECT g % 5 + 1 AS k, g AS v, now() - interval '1 day' AS at FROM generate_series(1, 100) g;
ANALYZE t, r;
UPDATE t SET v = (SELECT max(v) FROM r WHERE r.k = t.k AND r.at < now()) RETURNING v;
DELETE FROM u WHERE v < (SELECT max(v) FROM r WHERE r.k = u.k AND r.at < now()) RETURNING k;

-- name: foreign_row_unreadable
-- needs: file_fdw
-- stock: 0, 0
-- The file ends in a line that is no number, which stock never reads.
CREATE EXTENSION file_fdw;
CREATE SERVER files FOREIGN DATA WRAPPER file_fdw;
SELECT current_setting('data_directory') || '/footer.csv' AS file \gset
COPY (SELECT generate_series(1, 5000)::text UNION ALL SELECT 'total') TO :'file';
CREATE FOREIGN TABLE f (k int) SERVER files OPTIONS (filename :'file');
CREATE TABLE l AS SELECT generate_series(1, 3000) AS id;
ANALYZE l;
SELECT count(*) FROM l WHERE id >= ALL (SELECT k FROM f);
SELECT count(*) FROM l WHERE NOT EXISTS (SELECT FROM f WHERE f.k > l.id);

-- name: pruning_at_start
-- stock: 0
-- As a join, the subquery's partitions would be pruned by tenant($1) when the executor starts.
CREATE TABLE l (id int, k int, active bool);
CREATE TABLE p (k int, v int) PARTITION BY HASH (k);
CREATE TABLE p0 PARTITION OF p FOR VALUES WITH (MODULUS 2, REMAINDER 0);
CREATE TABLE p1 PARTITION OF p FOR VALUES WITH (MODULUS 2, REMAINDER 1);
INSERT INTO l SELECT g, g % 5, true FROM generate_series(1, 1000) g;
INSERT INTO p SELECT g % 5, g FROM generate_series(1, 10000) g;
ANALYZE l, p;
DELETE FROM l;
CREATE FUNCTION tenant(text) RETURNS int STABLE LANGUAGE plpgsql AS 'BEGIN RETURN $1::int; END';
SET LOCAL plan_cache_mode = force_generic_plan;
PREPARE q(text) AS SELECT count(*) FROM l WHERE k = tenant($1) AND (SELECT count(*) FROM p WHERE p.k = l.k) > 0;
EXECUTE q('n/a');
DEALLOCATE q;

-- name: pruning_of_a_pruned_partition
-- stock: 0|0
-- Stock never computes the value that would prune p1.
CREATE TABLE l (id int, k int);
INSERT INTO l SELECT g, g FROM generate_series(1, 2000) g;
CREATE TABLE r AS SELECT g AS k FROM generate_series(1, 20000) g;
CREATE TABLE p (a int, b int) PARTITION BY RANGE (a);
CREATE TABLE p0 PARTITION OF p FOR VALUES FROM (0) TO (1);
CREATE TABLE p1 PARTITION OF p FOR VALUES FROM (1) TO (2) PARTITION BY HASH (b);
CREATE TABLE p10 PARTITION OF p1 FOR VALUES WITH (MODULUS 2, REMAINDER 0);
CREATE TABLE p11 PARTITION OF p1 FOR VALUES WITH (MODULUS 2, REMAINDER 1);
ANALYZE l, r, p;
CREATE FUNCTION tenant(text) RETURNS int STABLE LANGUAGE plpgsql COST 100000 AS 'BEGIN RETURN $1::int; END';
SET LOCAL plan_cache_mode = force_generic_plan;
PREPARE q(int, text) AS SELECT count(*), (SELECT count(*) FROM p WHERE a = $1 AND b = tenant($2)) FROM l WHERE id NOT IN (SELECT k FROM r) AND k < tenant($2);
EXECUTE q(0, 'n/a');

-- name: pruning_stops_at_null
-- stock: 0|0
-- Stock computes no partition key after a NULL one.
CREATE TABLE l (id int, k int);
INSERT INTO l SELECT g, g FROM generate_series(1, 2000) g;
CREATE TABLE r AS SELECT g AS k FROM generate_series(1, 20000) g;
CREATE TABLE p (a int, b int) PARTITION BY RANGE (a, b);
CREATE TABLE p0 PARTITION OF p FOR VALUES FROM (0,0) TO (1,0);
CREATE TABLE p1 PARTITION OF p FOR VALUES FROM (1,0) TO (2,0);
ANALYZE l, r, p;
CREATE FUNCTION tenant(text) RETURNS int STABLE LANGUAGE plpgsql COST 100000 AS 'BEGIN RETURN $1::int; END';
SET LOCAL plan_cache_mode = force_generic_plan;
PREPARE q(int, text) AS SELECT count(*), (SELECT count(*) FROM p WHERE a = $1 AND b = tenant($2)) FROM l WHERE id NOT IN (SELECT k FROM r) AND k < tenant($2);
EXECUTE q(NULL, 'n/a');

-- name: picked_row_in_the_same_node
-- stock: 1, 1, 1, 1
-- A merge join would sort l, so that the node which casts v picks another row first.
CREATE TABLE l AS SELECT (i * 7919) % 500 AS k, CASE i WHEN 1 THEN '1' ELSE 'n/a' END AS v FROM generate_series(1, 400) i;
CREATE TABLE r AS SELECT i % 500 AS k FROM generate_series(1, 3000) i;
CREATE TABLE dest (k int PRIMARY KEY, v text);
ANALYZE l, r;
SET LOCAL enable_hashjoin = off; SET LOCAL enable_nestloop = off;
CREATE VIEW matched AS SELECT * FROM l WHERE (SELECT count(*) FROM r WHERE r.k = l.k) > 0;
SELECT (array_agg(v))[1]::int FROM matched;
SELECT DISTINCT (first_value(v) OVER ())::int FROM matched;
INSERT INTO dest SELECT 1, v FROM matched ON CONFLICT DO NOTHING RETURNING v::int;
UPDATE dest SET v = l.v FROM l WHERE (SELECT count(*) FROM r WHERE r.k = l.k) > 0 RETURNING dest.v::int;

-- name: hashed_subplan_own_equality
-- stock: 9
-- The hash table compares the subquery's values with each other, by an operator that the plan does not name.
CREATE ROLE regress_clerk;
CREATE TABLE l AS SELECT i::bigint AS b FROM generate_series(1, 1000) i;
CREATE TABLE r AS SELECT i % 10 AS n FROM generate_series(1, 500) i;
ANALYZE l, r;
GRANT SELECT ON l, r TO regress_clerk;
REVOKE EXECUTE ON FUNCTION int4eq FROM PUBLIC;
SET LOCAL ROLE regress_clerk;
SELECT count(*) FROM l WHERE b < 0 OR (SELECT count(*) FROM r WHERE r.n = l.b) > 0;

-- name: picked_row_breaks_a_constraint
-- stock: 10, 5
-- In another order, ON CONFLICT and LIMIT would keep a row that the table refuses.
CREATE TABLE f (id int PRIMARY KEY, k int, v int);
INSERT INTO f SELECT i, i % 10, CASE WHEN i > 30 THEN 1 END FROM generate_series(5000, 1, -1) i;
CREATE TABLE r AS SELECT 40 - i % 40 AS id FROM generate_series(0, 399) i;
CREATE TABLE parent (k int PRIMARY KEY);
INSERT INTO parent VALUES (1);
CREATE TABLE dest (k int PRIMARY KEY, v int REFERENCES parent);
CREATE TABLE log (k int, v int NOT NULL);
ANALYZE f, r;
INSERT INTO dest SELECT k, coalesce(v, 2) FROM f WHERE (SELECT count(*) FROM r WHERE r.id = f.id) > 0 ON CONFLICT DO NOTHING;
SELECT count(*) FROM dest;
INSERT INTO log SELECT k, v FROM f WHERE (SELECT count(*) FROM r WHERE r.id = f.id) > 0 LIMIT 5;
SELECT count(*) FROM log;

-- name: subquery_picks_for_a_write
-- stock: 1, 1, 1, {1}
-- Of the rows that tie in k, stock's LIMIT keeps one with a v.  As a join, the subquery would keep one without.
CREATE TABLE f (id int PRIMARY KEY, k int, v int);
INSERT INTO f SELECT i, i % 10, CASE WHEN i > 30 THEN 1 END FROM generate_series(5000, 1, -1) i;
CREATE TABLE r AS SELECT 40 - i % 40 AS id FROM generate_series(0, 399) i;
CREATE VIEW matched AS SELECT * FROM f WHERE (SELECT count(*) FROM r WHERE r.id = f.id) > 0;
CREATE TABLE log (k int, v int NOT NULL);
ANALYZE f, r;
INSERT INTO log SELECT 1, (SELECT v FROM matched ORDER BY k LIMIT 1) RETURNING v;
UPDATE log SET (k, v) = (SELECT k, v FROM matched ORDER BY k LIMIT 1) RETURNING v;
INSERT INTO log SELECT k, v FROM f WHERE id IN (SELECT id FROM matched ORDER BY k LIMIT 1) OR k < 0 RETURNING v;
CREATE TABLE lists (vs int[] CHECK (array_position(vs, NULL) IS NULL));
INSERT INTO lists SELECT ARRAY(SELECT v FROM matched ORDER BY k LIMIT 1) RETURNING vs;

-- name: subquery_picks_for_an_expression
-- stock: 1, 1
-- The same pick decides which row meets the division.
CREATE TABLE f (id int PRIMARY KEY, k int, v int);
INSERT INTO f SELECT i, i % 10, CASE WHEN i > 30 THEN 1 END FROM generate_series(5000, 1, -1) i;
CREATE TABLE r AS SELECT 40 - i % 40 AS id FROM generate_series(0, 399) i;
CREATE VIEW matched AS SELECT * FROM f WHERE (SELECT count(*) FROM r WHERE r.id = f.id) > 0;
ANALYZE f, r;
SELECT 1 / coalesce(v, 0) FROM f WHERE id = (SELECT id FROM matched ORDER BY k LIMIT 1) ORDER BY 1;
SELECT 1 / coalesce(v, 0) FROM (SELECT * FROM f WHERE id IN (SELECT id FROM matched ORDER BY k LIMIT 1) OR k < 0 OFFSET 0) s;

-- name: order_of_an_array
-- stock: 1, 1
-- No node picks among rows here, but a join would put a NULL first in the array.
CREATE TABLE f (id int PRIMARY KEY, k int, v int);
INSERT INTO f SELECT i, i % 10, CASE WHEN i > 30 THEN 1 END FROM generate_series(5000, 1, -1) i;
CREATE TABLE r AS SELECT 40 - i % 40 AS id FROM generate_series(0, 399) i;
CREATE VIEW matched AS SELECT * FROM f WHERE (SELECT count(*) FROM r WHERE r.id = f.id) > 0;
CREATE TABLE log (k int, v int NOT NULL);
ANALYZE f, r;
INSERT INTO log SELECT 1, (ARRAY(SELECT v FROM matched))[1] RETURNING v;
SELECT 1 / coalesce((ARRAY(SELECT v FROM matched))[1], 0);

-- name: first_row_before_an_empty_table
-- stock: 0
-- The upper join reads one outer row before it finds its table empty.  Another join below would bring another row.
CREATE TABLE t AS SELECT 5001 - i AS k, CASE i WHEN 5000 THEN '1' ELSE 'n/a' END AS code FROM generate_series(1, 5000) i;
CREATE TABLE keys AS SELECT 50001 - i AS k FROM generate_series(1, 50000) i;
CREATE INDEX ON t (k);
CREATE INDEX ON keys (k);
CREATE TABLE nothing AS SELECT NULL::int AS k FROM generate_series(1, 30) i;
ANALYZE t, keys, nothing;
CREATE FUNCTION never(int) RETURNS bool IMMUTABLE LEAKPROOF COST 12000 LANGUAGE plpgsql AS 'BEGIN RETURN false; END';
CREATE VIEW v WITH (security_barrier) AS SELECT * FROM t WHERE EXISTS (SELECT FROM keys WHERE keys.k = t.k);
SET LOCAL enable_nestloop = off;
SELECT count(*) FROM v JOIN nothing n ON n.k = v.k WHERE v.code::int > 0 AND never(n.k);
