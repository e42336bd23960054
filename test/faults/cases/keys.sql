-- Subqueries whose keys could go to an index.

-- name: worker_error_lost
-- stock: ERROR: division by zero
-- A worker's error may reach the leader at any time, so nothing may swallow errors.
-- The sleep only makes the race certain.
CREATE TABLE docs AS SELECT g AS id, g % 2000 AS project FROM generate_series(1, 20000) g;
CREATE INDEX ON docs (project);
CREATE TABLE members AS SELECT g AS project, g % 100 AS who FROM generate_series(1, 500) g;
CREATE UNIQUE INDEX ON members (project);
CREATE TABLE events AS SELECT g AS n FROM generate_series(1, 20000) g;
CREATE FUNCTION me() RETURNS int LANGUAGE plpgsql STABLE PARALLEL SAFE AS 'BEGIN PERFORM pg_sleep(0.3); RETURN 7; END';
ANALYZE docs, members, events;
SET LOCAL max_parallel_workers_per_gather=2; SET LOCAL parallel_setup_cost=0; SET LOCAL parallel_tuple_cost=0; SET LOCAL min_parallel_table_scan_size='300kB';
SELECT (SELECT count(*) + e.n FROM docs d WHERE (SELECT who FROM members m WHERE m.project = d.project) = (SELECT me())) FROM events e 
WHERE n % 100000 + 1 / (n - 19999) = 1;

-- name: virtual_column
-- needs: 18
-- stock: 50
-- To list the subquery's keys would compute a virtual column on a row that stock spares.
CREATE TABLE docs AS SELECT g AS id, g % 2000 AS project FROM generate_series(1, 20000) g;
CREATE INDEX ON docs (project);
CREATE TABLE members (project int, who int, n int, share int GENERATED ALWAYS AS (100 / n) VIRTUAL);
INSERT INTO members SELECT g, g % 100, 1 FROM generate_series(1, 500) g;
INSERT INTO members VALUES (-1, 7, 0);
CREATE INDEX ON members (project);
ANALYZE docs, members;
SELECT count(*) FROM docs d WHERE (SELECT share FROM members m WHERE m.project = d.project AND who = 7) > 50;

-- name: keys_in_worker
-- stock: 760060
-- The subquery has a temporary child, which no worker may read.
CREATE TABLE docs AS SELECT g AS id, g % 2000 AS project FROM generate_series(1, 40000) g;
CREATE INDEX ON docs (project);
CREATE TABLE members (project int);
CREATE TEMP TABLE my_members () INHERITS (members);
INSERT INTO my_members VALUES (1), (2);
ANALYZE docs, members, my_members;
SET LOCAL max_parallel_workers_per_gather=2; SET LOCAL parallel_setup_cost=0; SET LOCAL parallel_tuple_cost=0; SET LOCAL min_parallel_table_scan_size='300kB';
SET LOCAL parallel_leader_participation=off; SET LOCAL enable_nestloop=off; SET LOCAL enable_mergejoin=off;
SELECT sum(id) FROM docs WHERE project IN (SELECT project FROM members);

-- name: late_keys
-- stock: {0,1,2}
-- A subquery that was planned at FETCH would inline its function under another search_path.
CREATE SCHEMA ta; CREATE SCHEMA tb;
CREATE TABLE docs AS SELECT g AS id, g % 2000 AS project FROM generate_series(1, 40000) g;
CREATE INDEX ON docs (project);
CREATE TABLE ta.members (project, who) AS VALUES (1, 7), (2, 7), (3, 8), (4, 8);
CREATE TABLE tb.members (project, who) AS VALUES (1, 8), (2, 8), (3, 7), (4, 7);
ANALYZE docs, ta.members, tb.members;
SET LOCAL search_path = public, ta;
CREATE FUNCTION grants() RETURNS TABLE (project int, who int) LANGUAGE sql STABLE AS 'SELECT * FROM members';
DECLARE c NO SCROLL CURSOR FOR SELECT array_agg(DISTINCT project) FROM docs d WHERE project = 0 OR 7 IN (SELECT who FROM grants() g WHERE g.project = d.project);
SET LOCAL search_path = public, tb;
FETCH ALL FROM c;

-- name: unbounded_key_query
-- stock: 60
-- To list the subquery's keys would expand, without bound, a row that stock spares.
CREATE TABLE docs AS SELECT g AS id, g % 2000 AS project FROM generate_series(1, 20000) g;
CREATE INDEX ON docs (project);
CREATE TABLE grants AS SELECT g AS project, g % 100 AS who, 3 AS top FROM generate_series(1, 500) g;
INSERT INTO grants VALUES (-1, 7, 2000000000);
CREATE INDEX ON grants (project);
ANALYZE docs, grants;
SET LOCAL temp_file_limit = '10MB';
SELECT count(*) FROM docs d WHERE project = 0 OR 2 IN (SELECT level FROM grants g, generate_series(1, g.top) level WHERE g.project = d.project AND who = 7);

-- name: keys_after_drop_index
-- stock: 3
-- The index that keys would go to is dropped under an open cursor.
CREATE TABLE t AS SELECT g AS id FROM generate_series(1, 5000) g;
CREATE INDEX t_id ON t (id);
ANALYZE t;
DECLARE c NO SCROLL CURSOR FOR SELECT count(*) FROM t WHERE id IN (SELECT generate_series(8, 9)) OR id = 7;
DROP INDEX t_id;
FETCH c;

-- name: keys_value_changes
-- stock: 7, 10, 4000
-- The value of an arm changes between two fetches.
CREATE TABLE t AS SELECT g AS id FROM generate_series(1, 5000) g;
CREATE INDEX ON t (id);
ANALYZE t;
SET LOCAL app.id = 7;
DECLARE c NO SCROLL CURSOR FOR SELECT id FROM t WHERE id IN (SELECT generate_series(10, 10)) OR id = current_setting('app.id')::int;
FETCH c;
SET LOCAL app.id = 4000;
FETCH ALL c;

-- name: keys_filter_relents
-- stock: 2, 4000
-- A row that the scan has rejected would pass when keys find it again.
CREATE TABLE t AS SELECT g AS id FROM generate_series(1, 5000) g;
CREATE INDEX ON t (id);
ANALYZE t;
SET LOCAL app.least = 1;
DECLARE c NO SCROLL CURSOR FOR SELECT id FROM t
WHERE (id IN (1, 2) OR id IN (SELECT generate_series(4000, 4000))) AND id + 0 + 0 + 0 + 0 > current_setting('app.least')::int;
FETCH c;
SET LOCAL app.least = 0;
FETCH ALL c;

-- name: keys_in_page_order
-- stock: 20
-- An update moves a row to the end of its page, beyond where the LIMIT stops the scan.
CREATE TABLE t (id int, code text) WITH (fillfactor = 50);
INSERT INTO t SELECT g, g FROM generate_series(1, 5000) g;
CREATE INDEX ON t (id);
ANALYZE t;
UPDATE t SET code = 'n/a' WHERE id = 10;
SELECT code::int FROM t WHERE id IN (SELECT generate_series(10, 10)) OR id = 20 LIMIT 1;

-- name: keys_arm_never_reached
-- stock: 5000
-- Every row passes an earlier arm, so the value of the last is never computed.
CREATE TABLE t AS SELECT g AS id FROM generate_series(1, 5000) g;
CREATE INDEX ON t (id);
ANALYZE t;
SELECT count(*) FROM t WHERE id IN (SELECT generate_series(1, 2)) OR id > 2 OR id = 1 / (SELECT 0);

-- name: keys_moved_initplan
-- stock: 1|10, 2|18, 3|26
-- The scan has taken over an InitPlan whose parameter is missing from its allParam.
CREATE TABLE p (year int, k int) PARTITION BY LIST (year);
CREATE TABLE p1 PARTITION OF p FOR VALUES IN (2025);
CREATE TABLE p2 PARTITION OF p FOR VALUES IN (2026);
INSERT INTO p SELECT 2026, g FROM generate_series(1, 5000) g;
CREATE INDEX ON p (k);
ANALYZE p;
SELECT g, (SELECT k FROM p WHERE year = 2026 AND (k IN (SELECT generate_series(-2, -1)) OR k = (SELECT g * 8 + 2)))
FROM generate_series(1, 3) g;

-- name: keys_count_hidden_rows
-- stock: t
-- Does EXPLAIN ANALYZE differ between a value that many hidden rows have, and one that none has?
CREATE ROLE regress_keys_clerk;
CREATE TABLE staff AS SELECT g AS id, g % 10 AS dept, CASE WHEN g % 10 = 1 THEN g ELSE -5 END AS salary FROM generate_series(1, 5000) g;
CREATE INDEX ON staff (salary);
ALTER TABLE staff ENABLE ROW LEVEL SECURITY;
CREATE POLICY own ON staff USING (dept = 1);
GRANT SELECT ON staff TO regress_keys_clerk;
ANALYZE staff;
SET LOCAL ROLE regress_keys_clerk;
CREATE FUNCTION pg_temp.counts(guess int) RETURNS jsonb LANGUAGE plpgsql AS $$
DECLARE plan jsonb;
BEGIN
  EXECUTE format('EXPLAIN (ANALYZE, TIMING OFF, BUFFERS OFF, FORMAT JSON)
                  SELECT FROM staff WHERE salary IN (SELECT generate_series(%1$s, %1$s)) OR salary = 11', guess) INTO plan;
  RETURN plan -> 0 -> 'Plan';
END $$;
SELECT pg_temp.counts(-5) = pg_temp.counts(-6);

-- name: keys_sort_has_no_room
-- stock: 3000
-- Rows that are found for an index scan must be sorted, which would not fit in work_mem.
CREATE TABLE t AS SELECT lpad(g::text, 100, '0') AS name, g % 4 AS kind FROM generate_series(1, 12000) g;
CREATE INDEX ON t (name);
CREATE INDEX ON t (kind);
ANALYZE t;
SET LOCAL work_mem = '64kB'; SET LOCAL temp_file_limit = 0; SET LOCAL enable_sort = off;
SELECT count(*) FROM (SELECT name FROM t WHERE kind IN (SELECT generate_series(1, 1)) OR kind = 7 ORDER BY name OFFSET 0) s;

-- name: keys_ties_in_backward_scan
-- stock: 10, 20, 130, 129
-- A backward scan meets ties by ascending address if they are deduplicated, and else by descending.
CREATE TABLE t AS SELECT g AS id, g / 5000 AS k, CASE WHEN g = 130 THEN 'n/a' ELSE g::text END AS v FROM generate_series(1, 49999) g;
CREATE INDEX ON t (k);
CREATE INDEX ON t (id);
CREATE TABLE m AS SELECT unnest(ARRAY[10, 20, 30]) AS id UNION ALL SELECT generate_series(100, 130);
ANALYZE t, m;
SET LOCAL enable_sort = off;
SELECT v::int FROM t WHERE id IN (TABLE m) OR id = -1 ORDER BY k DESC LIMIT 2;
ALTER INDEX t_k_idx SET (deduplicate_items = off);
REINDEX INDEX t_k_idx;
SELECT id FROM t WHERE id IN (TABLE m) OR id = -1 ORDER BY k DESC LIMIT 2;

-- name: keys_index_dropped_after_planning
-- stock: 307
-- Before PostgreSQL 18, a SQL function plans all of its statements before it runs one.
CREATE TABLE t AS SELECT g AS id, g AS a FROM generate_series(1, 5000) g;
CREATE INDEX t_id ON t (id);
CREATE TABLE m AS SELECT generate_series(101, 103) AS id;
ANALYZE t, m;
CREATE FUNCTION f() RETURNS bigint LANGUAGE sql AS 'DROP INDEX t_id; SELECT sum(a) FROM t WHERE id IN (TABLE m) OR id = 1';
SELECT f();

-- name: keys_from_own_barrier_view
-- stock: t
-- A user's own barrier view must not pass for a policy, and try its keys on hidden rows.
CREATE ROLE regress_keys_clerk;
CREATE TABLE d AS SELECT g AS id, CASE WHEN g BETWEEN 1000 AND 9000 THEN 7 ELSE 100 + g END AS secret, 0 AS n FROM generate_series(1, 20000) g;
CREATE INDEX ON d (secret);
ANALYZE d;
ALTER TABLE d ENABLE ROW LEVEL SECURITY;
CREATE POLICY p ON d USING (id % 20000 < 10);
GRANT SELECT, UPDATE ON d TO regress_keys_clerk;
SET LOCAL ROLE regress_keys_clerk;
CREATE TEMP TABLE guesses AS SELECT 0 AS k;
ANALYZE guesses;
CREATE TEMP VIEW v WITH (security_barrier) AS SELECT * FROM d WHERE secret IN (TABLE guesses) OR secret = -1;
CREATE FUNCTION pg_temp.counts(guess int) RETURNS jsonb LANGUAGE plpgsql AS $$
DECLARE plan jsonb;
BEGIN
  UPDATE guesses SET k = guess;
  EXPLAIN (ANALYZE, TIMING OFF, BUFFERS OFF, FORMAT JSON) UPDATE v SET n = 1 INTO plan;
  RETURN plan -> 0 -> 'Plan';
END $$;
SELECT pg_temp.counts(7) = pg_temp.counts(8);

-- name: keys_effects_through_cte
-- stock: 4, 2000, 3, 10
-- A CTE calls nextval, or locks rows, only as far as a condition reads it.
CREATE SEQUENCE s;
CREATE TABLE t AS SELECT g AS id, g AS a FROM generate_series(1, 2000) g;
CREATE INDEX ON t (id);
CREATE TABLE m AS SELECT generate_series(101, 103) AS id;
CREATE TABLE jobs AS SELECT generate_series(1, 10) AS id;
ANALYZE t, m;
SET LOCAL jit = off;
WITH c AS MATERIALIZED (SELECT g, nextval('s') FROM generate_series(1, 9000) g)
SELECT count(*) FROM t WHERE (EXISTS (SELECT FROM c WHERE c.g >= t.a OFFSET 0) AND id IN (TABLE m)) OR id = 500;
SELECT currval('s');
WITH c AS (SELECT id FROM jobs FOR UPDATE)
SELECT count(*) FROM t WHERE id IN (TABLE m) OR (a = 1500 AND a > (SELECT count(*) FROM c) AND id = 2);
SELECT count(*) FROM jobs WHERE xmax <> 0;

-- name: seek_under_another_joins_mark
-- stock: 1800
-- The upper merge join's key must not move the scan that the lower one has marked.
CREATE TABLE a AS SELECT g / 3 AS k FROM generate_series(0, 59999) g;
CREATE TABLE b AS TABLE a;
CREATE TABLE c AS SELECT g * 100 AS k FROM generate_series(0, 199) g;
CREATE INDEX ON a (k);
CREATE INDEX ON b (k);
CREATE INDEX ON c (k);
ANALYZE a, b, c;
SET LOCAL enable_hashjoin = off;
SET LOCAL enable_nestloop = off;
SET LOCAL enable_material = off;
SET LOCAL join_collapse_limit = 1;
SELECT count(*) FROM a JOIN b USING (k) JOIN c USING (k);

-- name: nulls_after_seek
-- stock: f|2, t|20002
-- The first run seeks, and the second needs the whole index.
CREATE TABLE t AS SELECT g AS id FROM generate_series(1, 20000) g UNION ALL VALUES (NULL::int), (NULL);
CREATE INDEX ON t (id);
CREATE TABLE s (id) AS VALUES (5), (5000);
ANALYZE t, s;
SET LOCAL enable_sort = off;
SELECT f, (SELECT count(*) FROM (SELECT FROM t WHERE f OR id IN (TABLE s) ORDER BY id OFFSET 0) q)
FROM (VALUES (false), (true)) o (f);

-- name: rescan_after_restored_mark
-- stock: 2, 2
-- The Index Only Scan is rescanned on the descriptor that had the mark, and must leak no pin.
CREATE TABLE s (id) AS VALUES (1), (5000);
CREATE TABLE u AS SELECT generate_series(1, 20000) AS id;
CREATE TABLE w AS SELECT g / 4 + 1 AS id, g % 2 + 1 AS half FROM generate_series(0, 40000) g;
CREATE INDEX ON u (id);
CREATE INDEX ON w (id);
ANALYZE s, u, w;
SET LOCAL enable_hashjoin = off;
SET LOCAL enable_nestloop = off;
SET LOCAL enable_material = off;
SET LOCAL enable_sort = off;
SELECT (SELECT count(*) FROM (SELECT FROM w LEFT JOIN (SELECT * FROM u WHERE id IN (TABLE s) OR id = 700) u ON w.id = u.id
                              WHERE half = o AND coalesce(u.id, 0) >= 0 LIMIT 2) z)
FROM generate_series(1, 2) o;

-- name: keys_beside_sql_json
-- needs: 17
-- stock: 40
-- ON ERROR reads no row, but is no value.
CREATE TABLE docs AS SELECT g % 1000 AS project, jsonb '{"a": 1}' AS j FROM generate_series(1, 20000) g;
CREATE INDEX ON docs (project);
CREATE TABLE s (id) AS VALUES (5), (5000);
ANALYZE docs, s;
SELECT count(*) FROM docs WHERE (project IN (TABLE s) OR project = 7) AND json_exists(j, '$.a');

-- name: table_keys_refused_in_parallel
-- stock: 1, 90100|4500685100
-- The table's keys are read, and refused, between a row's qual and its projection.
CREATE TABLE members AS SELECT 1 AS who, generate_series(0, 900) AS project;
CREATE TABLE docs AS SELECT g AS id, g % 1000 AS project FROM generate_series(1, 100000) g;
CREATE INDEX ON docs (project);
ANALYZE members, docs;
SET LOCAL max_parallel_workers_per_gather = 2;
SET LOCAL parallel_tuple_cost = 0;
SET LOCAL parallel_setup_cost = 0;
SET LOCAL min_parallel_table_scan_size = '100kB';
SELECT set_config('app.who', '1', true);
SELECT count(*), sum(x) FROM (SELECT id + 1 AS x FROM docs
  WHERE (current_setting('app.who')::int, project) IN (TABLE members) OR project = -1 OFFSET 0) q;

-- name: prefix_operator_in_probe
-- stock: 1
-- A bitmap scan rechecks the predicate of a partial index, which need not have two operands.
CREATE FUNCTION is_positive(int) RETURNS bool IMMUTABLE STRICT LANGUAGE plpgsql AS 'BEGIN RETURN $1 > 0; END';
CREATE OPERATOR @+ (rightarg = int, function = is_positive);
CREATE TABLE o AS SELECT generate_series(1, 3) AS k;
CREATE TABLE p AS SELECT g AS k, g % 3 AS v, g % 5 AS w FROM generate_series(1, 50000) g;
CREATE INDEX ON p (k) WHERE @+ v;
ANALYZE o, p;
SET LOCAL enable_indexscan = off;
SELECT count(*) FROM o JOIN p ON p.k BETWEEN o.k AND o.k + 3 WHERE @+ v AND w = 1;

-- name: value_in_untaken_arm
-- stock: 299
-- The scan computes its index condition, but COALESCE stops before the cast.
CREATE TABLE docs AS SELECT g AS id, g % 1000 AS project FROM generate_series(1, 100000) g;
CREATE INDEX ON docs (id);
CREATE INDEX ON docs (project);
CREATE TABLE s (id) AS VALUES (5), (500);
ANALYZE docs, s;
SET LOCAL plan_cache_mode = force_generic_plan;
SET LOCAL enable_sort = off;
SET LOCAL max_parallel_workers_per_gather = 0;
PREPARE page (text) AS SELECT count(*) FROM (
  SELECT FROM docs WHERE id > coalesce((SELECT min(id) FROM s), $1::int) AND (project IN (TABLE s) OR project = 7) ORDER BY id) q;
EXECUTE page('n/a');

-- name: read_ahead_across_fetches
-- stock: a, 2, b, 3, 5
-- The outer rows that pass depend on a setting, which changes after the first.
CREATE TABLE o AS SELECT g AS id, CASE WHEN g % 2 = 0 THEN 'a' ELSE 'b' END AS who FROM generate_series(1, 6) g;
CREATE TABLE big (k int) PARTITION BY RANGE (k);
CREATE TABLE big_low PARTITION OF big FOR VALUES FROM (0) TO (100);
CREATE TABLE big_rest PARTITION OF big DEFAULT;
INSERT INTO big SELECT generate_series(1, 20000);
ANALYZE o, big;
CREATE FUNCTION who() RETURNS text STABLE LEAKPROOF LANGUAGE plpgsql AS $$BEGIN RETURN current_setting('app.who'); END$$;
SET LOCAL enable_mergejoin = off;
SET LOCAL enable_hashjoin = off;
SELECT set_config('app.who', 'a', true);
DECLARE c CURSOR FOR SELECT id FROM o LEFT JOIN big ON k = id WHERE who = who();
FETCH 1 FROM c;
SELECT set_config('app.who', 'b', true);
FETCH ALL FROM c;

-- name: append_under_merge_join
-- stock: 2
-- The merge ends within the sorted partition, so the other one is never read.
CREATE TABLE pt (k int, code text) PARTITION BY RANGE (k);
CREATE TABLE p1 PARTITION OF pt FOR VALUES FROM (0) TO (5000);
CREATE TABLE p2 PARTITION OF pt FOR VALUES FROM (5000) TO (MAXVALUE);
INSERT INTO pt SELECT g, CASE WHEN g < 5000 THEN '1' ELSE 'n/a' END FROM generate_series(0, 60000) g;
CREATE INDEX ON p2 (k);
CREATE TABLE s (k int PRIMARY KEY);
INSERT INTO s VALUES (5), (7);
ANALYZE pt, s;
SET LOCAL max_parallel_workers_per_gather = 0;
SET LOCAL enable_hashjoin = off;
SET LOCAL enable_nestloop = off;
SELECT count(*) FROM pt JOIN s USING (k) WHERE code::int IS NOT NULL;

-- name: seeks_among_hidden_rows
-- stock: t
-- Moving hidden rows into another gap between the policy's keys changes no count.
CREATE ROLE regress_keys_seeker;
CREATE TABLE docs AS SELECT g AS id, CASE WHEN g <= 10 THEN 0 ELSE 5 END AS project FROM generate_series(1, 20000) g;
CREATE TABLE moved AS SELECT id, CASE WHEN id > 19000 THEN 15 ELSE project END AS project FROM docs;
CREATE TABLE mine (project) AS VALUES (0), (10), (20);
CREATE INDEX ON docs (project);
CREATE INDEX ON moved (project);
ANALYZE docs, moved, mine;
ALTER TABLE docs ENABLE ROW LEVEL SECURITY;
ALTER TABLE moved ENABLE ROW LEVEL SECURITY;
CREATE POLICY p ON docs USING (project IN (TABLE mine));
CREATE POLICY p ON moved USING (project IN (TABLE mine));
GRANT SELECT ON docs, moved, mine TO regress_keys_seeker;
CREATE FUNCTION counts(name text) RETURNS jsonb LANGUAGE plpgsql AS $$
DECLARE plan jsonb;
BEGIN
  EXECUTE format('EXPLAIN (ANALYZE, TIMING OFF, FORMAT JSON) SELECT * FROM %I ORDER BY project', name) INTO plan;
  RETURN jsonb_path_query_array(plan, 'strict $.**."Actual Rows"', silent => true) ||
         jsonb_path_query_array(plan, 'strict $.**."Rows Removed by Filter"', silent => true);
END $$;
SET LOCAL enable_sort = off;
SET LOCAL ROLE regress_keys_seeker;
SELECT counts('docs') = counts('moved');

-- name: negative_limit_never_started
-- stock: 0
-- The grouped side is empty, so stock never builds the table, and never looks at its LIMIT.
CREATE TABLE parents AS SELECT generate_series(1, 2000) AS id;
CREATE TABLE children AS SELECT g % 5000 AS parent, g::numeric AS amount FROM generate_series(1, 50000) g;
CREATE INDEX ON children (parent);
ANALYZE parents, children;
SET LOCAL plan_cache_mode = force_generic_plan;
SET LOCAL enable_mergejoin = off;
SET LOCAL enable_nestloop = off;
SET LOCAL enable_hashagg = off;
SET LOCAL enable_sort = off;
PREPARE totals (int, int) AS SELECT count(total) FROM (SELECT parent, sum(amount) AS total FROM children WHERE parent > $1 GROUP BY 1) c
  JOIN (SELECT * FROM parents LIMIT $2) p ON id = parent;
EXECUTE totals(9000, -1);
