-- Key filters: hidden rows, and scans that read further than stock's.

-- name: barrier_keys_leak
-- stock: 3000, f
-- The barrier view shows one of ten watched customers.  Do the calls of the user's own function, on the user's own
-- table, tell a hidden customer (794) from a number that is none (795)?
CREATE ROLE regress_clerk;
CREATE TABLE watched AS SELECT i * 397 AS customer FROM generate_series(1, 10) i;
CREATE TABLE orders AS SELECT i AS id, 397 AS customer, 'regress_clerk' AS clerk FROM generate_series(1, 3000) i;
CREATE VIEW my_watched WITH (security_barrier) AS
  SELECT o.id, o.customer FROM orders o JOIN watched USING (customer) WHERE clerk = current_user;
GRANT SELECT ON my_watched TO regress_clerk;
ANALYZE watched, orders;
SET LOCAL ROLE regress_clerk;
CREATE TEMP TABLE guess AS SELECT generate_series(1, 5000) AS x;
ANALYZE guess;
CREATE FUNCTION pg_temp.note(x int) RETURNS int STABLE COST 1 LANGUAGE plpgsql AS
  $$ BEGIN IF x IN (794, 795) THEN PERFORM set_config('seen.x' || x, 'yes', true); END IF; RETURN 1; END $$;
SET LOCAL seen.x794 = 'no';
SET LOCAL seen.x795 = 'no';
SELECT count(g.x) FROM my_watched v LEFT JOIN guess g ON g.x = v.customer AND pg_temp.note(g.x) = 1;
SELECT current_setting('seen.x794') <> current_setting('seen.x795') AS leaked;

-- name: hidden_rows_counted
-- stock: f
-- Does EXPLAIN ANALYZE tell the salary of a row that a policy hides (123456) from one that nobody has?
CREATE ROLE regress_clerk;
CREATE TABLE staff AS SELECT i AS id, i % 10 AS dept, CASE WHEN i = 4242 THEN 123456 ELSE 30000 + i % 100 END AS salary
  FROM generate_series(1, 5000) i;
ALTER TABLE staff ENABLE ROW LEVEL SECURITY;
CREATE POLICY own ON staff USING (dept = 1);
GRANT SELECT ON staff TO regress_clerk;
ANALYZE staff;
SET LOCAL ROLE regress_clerk;
CREATE FUNCTION pg_temp.removed(guess int) RETURNS text LANGUAGE plpgsql AS $$
DECLARE plan jsonb;
BEGIN
  EXECUTE format('EXPLAIN (ANALYZE, FORMAT JSON) SELECT FROM staff JOIN (VALUES (%s), (-1)) v (x) ON salary = x', guess) INTO plan;
  RETURN jsonb_path_query_array(plan, 'strict $.**."Rows Removed by Filter"', silent => true);
END $$;
SELECT pg_temp.removed(123456) <> pg_temp.removed(123457) AS leaked;

-- name: barrier_having_keys
-- stock: 3000, f
-- The view's HAVING hides customer 794, who is in the input of its aggregate.
CREATE TABLE orders AS SELECT i AS customer FROM generate_series(1001, 4000) i, generate_series(1, 2) UNION ALL SELECT 794;
CREATE VIEW regulars WITH (security_barrier) AS SELECT customer FROM orders GROUP BY customer HAVING count(*) > 1;
CREATE TABLE guess AS SELECT generate_series(1, 10000) AS x;
ANALYZE orders, guess;
CREATE FUNCTION note(x int) RETURNS int STABLE COST 1 LANGUAGE plpgsql AS
  $$ BEGIN IF x IN (794, 795) THEN PERFORM set_config('seen.x' || x, 'yes', true); END IF; RETURN 1; END $$;
SET LOCAL seen.x794 = 'no';
SET LOCAL seen.x795 = 'no';
SELECT cardinality(ARRAY(SELECT g.x FROM regulars v LEFT JOIN guess g ON g.x = v.customer AND note(g.x) = 1));
SELECT current_setting('seen.x794') <> current_setting('seen.x795') AS leaked;

-- name: hidden_rows_in_any_count
-- stock: f, f, f, f, f, f, f
-- Does any line of EXPLAIN ANALYZE tell a hidden salary (123456) from one that nobody has?  It is hidden by a join, by
-- HAVING, by a correlated subquery, by an InitPlan's value, by a plain condition, and under a bitmap.  In the last view
-- a third of the rows have it, so a filter would rest for one guess and not for the other.
CREATE TABLE staff AS SELECT i AS id, i % 10 AS dept, CASE WHEN i = 4242 THEN 123456 ELSE 30000 + i % 100 END AS salary
  FROM generate_series(1, 12000) i;
CREATE INDEX ON staff (dept);
CREATE TABLE mine AS SELECT 1 AS dept;
CREATE TABLE crowd AS SELECT i > 4000 AS shown, CASE WHEN i > 4000 THEN i ELSE 123456 END AS salary FROM generate_series(1, 12000) i;
CREATE TABLE guess AS SELECT 0 AS x;
ANALYZE staff, mine, crowd, guess;
CREATE FUNCTION counts(view text, value int) RETURNS jsonb LANGUAGE plpgsql AS $$
DECLARE plan jsonb;
BEGIN
  UPDATE guess SET x = value;
  EXECUTE format('EXPLAIN (ANALYZE, TIMING OFF, SUMMARY OFF, BUFFERS OFF, FORMAT JSON)
                  SELECT FROM %I RIGHT JOIN guess ON salary = x', view) INTO plan;
  RETURN plan;
END $$;
CREATE VIEW v1 WITH (security_barrier) AS SELECT salary FROM staff JOIN mine USING (dept);
CREATE VIEW v2 WITH (security_barrier) AS SELECT salary FROM staff GROUP BY salary HAVING count(*) > 1;
CREATE VIEW v3 WITH (security_barrier) AS SELECT salary FROM staff s WHERE (SELECT s.dept + 0) = 1;
CREATE VIEW v4 WITH (security_barrier) AS SELECT salary FROM staff WHERE dept + 0 = (SELECT dept FROM mine);
CREATE VIEW v5 WITH (security_barrier) AS SELECT salary FROM staff WHERE id < 4000;
CREATE VIEW v6 WITH (security_barrier) AS SELECT salary FROM staff WHERE dept = 2 AND id <> 4242;
CREATE VIEW v7 WITH (security_barrier) AS SELECT salary FROM crowd WHERE shown;
SET LOCAL enable_nestloop = off;
SELECT counts('v' || i, 123456) <> counts('v' || i, 123457) FROM generate_series(1, 7) i;

-- name: filter_reads_past_limit
-- stock: 100
-- A filter below a Merge Append, under LIMIT, would make a partition's scan run on to its end.
CREATE TABLE ev (id int, k int, v text, region int) PARTITION BY LIST (region);
CREATE TABLE ev1 PARTITION OF ev FOR VALUES IN (1);
CREATE TABLE ev2 PARTITION OF ev FOR VALUES IN (2);
INSERT INTO ev SELECT i, i % 500, '1', 1 FROM generate_series(1, 10000) i;
INSERT INTO ev SELECT i, 1000 + i % 500, CASE WHEN i = 9000 THEN 'n/a' ELSE '1' END, 2 FROM generate_series(1, 10000) i;
CREATE INDEX ON ev (id);
CREATE TABLE dim AS SELECT generate_series(100, 104) AS k;
ANALYZE ev, dim;
SELECT e.id FROM (SELECT id, k FROM ev WHERE v::int <> 0 ORDER BY id) e JOIN dim USING (k) LIMIT 1;

-- name: own_filter_past_early_stop
-- stock: 100
-- The SemiJoin's filter must not enter an input that a merge join leaves unread.  That merge join is stock's own.
CREATE TABLE fact AS SELECT i AS id, i % 3000 AS k, CASE WHEN i = 19100 THEN 'n/a' ELSE '1' END AS v FROM generate_series(1, 20000) i;
CREATE TABLE few AS SELECT generate_series(1, 19000) AS id;
CREATE UNIQUE INDEX ON fact (id);
CREATE UNIQUE INDEX ON few (id);
CREATE TABLE dim AS SELECT 5 + i % 3 AS k, 100000 AS x FROM generate_series(1, 100) i;
ANALYZE fact, few, dim;
SELECT count(*) FROM dim d
WHERE NOT EXISTS (SELECT FROM (SELECT f.k, id FROM fact f JOIN few USING (id) WHERE v::int <> 0 ORDER BY id) m
                  WHERE m.k = d.k AND m.id > d.x);

-- name: own_filter_user_hash
-- stock: 71
-- The SemiJoin's filter must not call a user's hash function on a row that the scan's condition removes.
CREATE FUNCTION code_hash(text) RETURNS int IMMUTABLE STRICT LANGUAGE sql AS 'SELECT hashint4($1::int)';
CREATE FUNCTION code_eq(text, text) RETURNS bool IMMUTABLE STRICT LANGUAGE plpgsql AS 'BEGIN RETURN $1::int = $2::int; END';
CREATE OPERATOR === (FUNCTION = code_eq, LEFTARG = text, RIGHTARG = text, COMMUTATOR = ===, HASHES, RESTRICT = eqsel, JOIN = eqjoinsel);
CREATE OPERATOR CLASS code_ops FOR TYPE text USING hash AS OPERATOR 1 ===, FUNCTION 1 code_hash(text);
CREATE TABLE fact AS SELECT i AS id, CASE WHEN i = 777 THEN 'n/a' ELSE (i % 30)::text END AS code, i <> 777 AS valid
  FROM generate_series(1, 3000) i;
CREATE TABLE dim AS SELECT '0' || i % 10 AS code, i * 100 AS x FROM generate_series(1, 100) i;
ANALYZE fact, dim;
SELECT count(*) FROM dim d WHERE NOT EXISTS (SELECT FROM fact f WHERE f.valid AND f.code === d.code AND f.id > d.x);

-- name: rescanned_join_build
-- stock: 1|335, 2|0, 3|0, 30
-- If a filter hid every outer row of run 2, run 3 would look at the outer side first, and not build.
CREATE TABLE fact AS SELECT i AS id, i % 300 AS k, i % 2 + 1 AS g FROM generate_series(1, 20000) i;
CREATE TABLE dim AS SELECT CASE WHEN g = 2 THEN -i ELSE i END AS k, g FROM generate_series(1, 10) i, generate_series(1, 3) g;
ANALYZE fact, dim;
CREATE SEQUENCE s;
SELECT x, (SELECT count(*) FROM fact f JOIN (SELECT k, nextval('s') FROM dim WHERE g = x) d USING (k) WHERE f.g = x)
FROM generate_series(1, 3) x;
SELECT currval('s');

-- name: route_misses_initplan
-- stock: 19000
-- With its first match hidden, an outer row would go on to a condition whose InitPlan fails.
CREATE TABLE tested AS SELECT i % 20 AS k, false AS ok FROM generate_series(1, 1500) i;
INSERT INTO tested SELECT 1 + i % 19, true FROM generate_series(1, 1000) i UNION ALL SELECT 0, true;
CREATE TABLE probing AS SELECT i AS id, i % 20 AS k FROM generate_series(1, 20000) i;
CREATE TABLE most AS SELECT generate_series(1, 19) AS k;
ANALYZE tested, probing, most;
SET LOCAL pg_semijoin.summary_join = off;
SELECT count(*)
FROM (SELECT k FROM probing p
      WHERE EXISTS (SELECT FROM tested t WHERE t.k = p.k AND (t.ok OR p.id > (SELECT k FROM most))) OFFSET 0) p
JOIN most USING (k);

-- name: stopped_by_caller
-- stock: 100, 100, 0
-- A Merge Append again.  Its reader is stopped by a function, by a cursor, and by a hash join with an empty table.
CREATE TABLE ev (id int, k int, v text, region int) PARTITION BY LIST (region);
CREATE TABLE ev1 PARTITION OF ev FOR VALUES IN (1);
CREATE TABLE ev2 PARTITION OF ev FOR VALUES IN (2);
INSERT INTO ev SELECT i, i % 500, '1', 1 FROM generate_series(1, 10000) i;
INSERT INTO ev SELECT i, 1000 + i % 500, CASE WHEN i = 9000 THEN 'n/a' ELSE '1' END, 2 FROM generate_series(1, 10000) i;
CREATE INDEX ON ev (id);
CREATE TABLE dim AS SELECT generate_series(100, 104) AS k;
ANALYZE ev, dim;
SET LOCAL enable_sort = off;
SET LOCAL enable_nestloop = off;
CREATE VIEW joined AS SELECT e.id FROM (SELECT id, k FROM ev WHERE v::int <> 0 ORDER BY id) e JOIN dim USING (k) OFFSET 0;
CREATE FUNCTION first_id() RETURNS int LANGUAGE plpgsql AS $$DECLARE id int; BEGIN SELECT * INTO id FROM joined; RETURN id; END$$;
SELECT first_id();
DECLARE c CURSOR FOR TABLE joined;
FETCH 1 FROM c;
SELECT count(*) FROM joined JOIN (SELECT k FROM ev1 WHERE k + 0 = -1) nothing ON id = k;

-- name: reader_ends_a_group
-- stock: 100|2, 100
-- A sorted aggregate and an Incremental Sort fetch the row after a group.  That must not become one far ahead.
CREATE TABLE ev AS SELECT i AS id, i / 2 AS k, CASE WHEN i = 19000 THEN 'n/a' ELSE '1' END AS v FROM generate_series(1, 20000) i;
CREATE INDEX ON ev (k);
CREATE TABLE dim AS SELECT 100 AS k;
ANALYZE ev, dim;
SET LOCAL enable_hashagg = off;
SET LOCAL enable_mergejoin = off;
SET LOCAL enable_nestloop = off;
SET LOCAL enable_sort = off;
SELECT k, n FROM (SELECT k, count(*) AS n FROM ev WHERE v::int <> 0 GROUP BY k) e RIGHT JOIN dim USING (k) LIMIT 1;
SELECT k FROM (SELECT k, id FROM ev WHERE v::int <> 0 ORDER BY k, id) e RIGHT JOIN dim USING (k) LIMIT 1;

-- name: rescanned_join_peeks
-- stock: 1|335, 2|0, 3|0
-- If a filter hid every outer row of run 2, run 3 would fetch an outer row before it finds its table empty.
CREATE TABLE fact AS SELECT i AS id, i % 300 AS k, i % 2 + 1 AS g, '1' AS v FROM generate_series(1, 20000) i;
INSERT INTO fact VALUES (0, 0, 3, 'n/a');
CREATE TABLE dim AS SELECT CASE WHEN g = 2 THEN -i ELSE i END AS k, g FROM generate_series(1, 10) i, generate_series(1, 2) g;
ANALYZE fact, dim;
SELECT x, (SELECT count(*) FROM fact f JOIN dim d USING (k) WHERE d.g = x AND f.g = x AND f.v::int > 0) FROM generate_series(1, 3) x;

-- name: constant_spares_initplan
-- stock: 0, 1
-- A filter made from a scan's constant would strike every row before the condition that starts an InitPlan.
CREATE TABLE fact AS SELECT i AS id, i % 300 AS k FROM generate_series(1, 20000) i;
CREATE TABLE dim AS SELECT generate_series(1, 10) AS k;
CREATE TABLE other AS SELECT i % 300 AS k FROM generate_series(1, 20000) i;
ANALYZE fact, dim, other;
CREATE SEQUENCE s;
SELECT count(*) FROM (SELECT k FROM other JOIN dim USING (k) OFFSET 0) o
  JOIN fact f ON o.k = f.k AND f.id > (SELECT nextval('s')) AND f.id = -1;
SELECT currval('s');

-- name: ties_steer_a_loop
-- stock: 1
-- With fewer rows a sort gives another tie first, for which the loop's inner side fails.
CREATE TABLE fact AS SELECT i AS id, i % 300 AS k, (i * 7919) % 3 AS prio FROM generate_series(1, 20000) i;
CREATE TABLE dim AS SELECT generate_series(1, 10) AS k;
CREATE TABLE t AS SELECT i AS id, 'n/a' AS v FROM generate_series(1, 20000) i;
CREATE INDEX ON t (id);
ANALYZE fact, dim, t;
SELECT current_setting('pg_semijoin.mode') AS mode \gset
SET LOCAL pg_semijoin.mode = off;
UPDATE t SET v = '1' WHERE id = (SELECT j.id FROM (SELECT id FROM (SELECT id, k FROM fact ORDER BY prio) f JOIN dim USING (k) OFFSET 0) j LIMIT 1);
SET LOCAL pg_semijoin.mode = :'mode';
SELECT l.n FROM (SELECT id FROM (SELECT id, k FROM fact ORDER BY prio) f JOIN dim USING (k) OFFSET 0) j, LATERAL (SELECT v::int AS n FROM t WHERE t.id = j.id OFFSET 0) l LIMIT 1;

-- name: spared_run_then_peek
-- stock: 1|0, 3|0
-- If a filter spared the subquery its second run, the third would fetch an outer row before it finds its table empty.
CREATE TABLE fact AS SELECT i AS id, i % 300 AS k, 1 AS g, '1' AS v FROM generate_series(1, 5000) i;
INSERT INTO fact VALUES (0, 0, 3, 'n/a');
CREATE TABLE dim AS SELECT i AS k, g FROM generate_series(1, 10) i, generate_series(1, 2) g;
CREATE TABLE drv AS SELECT i AS id, CASE i WHEN 1 THEN 2 WHEN 2 THEN 1 WHEN 3 THEN 3 ELSE 4 END AS x FROM generate_series(1, 3000) i;
CREATE TABLE pick AS SELECT unnest('{1,3}'::int[]) AS id;
ANALYZE fact, dim, drv, pick;
SET LOCAL pg_semijoin.subquery_lookup = off; SET LOCAL enable_nestloop = off; SET LOCAL jit = off;
SELECT id, n FROM (SELECT id, (SELECT count(*) FROM fact f JOIN dim d USING (k) WHERE d.g = x AND f.g = x AND f.v::int > 0) n FROM drv OFFSET 0) s JOIN pick USING (id);

-- name: ties_pass_a_limit
-- stock: 1
-- With fewer rows a sort gives another tie first, on which an expression above the LIMIT fails.
CREATE TABLE fact AS SELECT i AS id, i % 300 AS k, (i * 7919) % 3 AS prio FROM generate_series(1, 20000) i;
CREATE TABLE dim AS SELECT generate_series(1, 10) AS k;
ANALYZE fact, dim;
SELECT current_setting('pg_semijoin.mode') AS mode \gset
SET LOCAL pg_semijoin.mode = off;
SELECT id FROM (SELECT id FROM (SELECT id, k FROM fact ORDER BY prio) f JOIN dim USING (k) LIMIT 1) s \gset
SET LOCAL pg_semijoin.mode = :'mode';
SELECT 1 / (id = :id)::int FROM (SELECT id FROM (SELECT id, k FROM fact ORDER BY prio) f JOIN dim USING (k) LIMIT 1) s;

-- name: ties_pass_a_row_number
-- stock: 1
-- With fewer rows a sort gives another tie the first row number.
CREATE TABLE fact AS SELECT i AS id, i % 300 AS k, (i * 7919) % 3 AS prio FROM generate_series(1, 20000) i;
CREATE TABLE dim AS SELECT generate_series(1, 10) AS k;
ANALYZE fact, dim;
SELECT current_setting('pg_semijoin.mode') AS mode \gset
SET LOCAL pg_semijoin.mode = off;
SELECT id FROM (SELECT id, row_number() OVER () n FROM (SELECT id, k FROM fact ORDER BY prio) f JOIN dim USING (k)) s WHERE n = 1 \gset
SET LOCAL pg_semijoin.mode = :'mode';
SELECT 1 / (id = :id)::int FROM (SELECT id, row_number() OVER () n FROM (SELECT id, k FROM fact ORDER BY prio) f JOIN dim USING (k)) s WHERE n = 1;

-- name: ties_pass_an_aggregate
-- stock: 1
-- With fewer rows a sort gives array_agg another tie first.
CREATE TABLE fact AS SELECT i AS id, i % 300 AS k, (i * 7919) % 3 AS prio FROM generate_series(1, 20000) i;
CREATE TABLE dim AS SELECT generate_series(1, 10) AS k;
ANALYZE fact, dim;
SELECT current_setting('pg_semijoin.mode') AS mode \gset
SET LOCAL pg_semijoin.mode = off;
SELECT (array_agg(id))[1] AS id FROM (SELECT id, k FROM fact ORDER BY prio) f JOIN dim USING (k) \gset
SET LOCAL pg_semijoin.mode = :'mode';
SELECT 1 / ((array_agg(id))[1] = :id)::int FROM (SELECT id, k FROM fact ORDER BY prio) f JOIN dim USING (k);

-- name: own_filter_under_dear_initplan
-- stock: 5, t
-- Grouping ends at the row after the last match, which a filter would hide.
CREATE TABLE r AS SELECT g/4 k, g v FROM generate_series(1,100000) g; CREATE INDEX ON r(k,v);
CREATE TABLE cfg AS SELECT g x FROM generate_series(1,1000) g;
CREATE TABLE l AS SELECT g k FROM generate_series(1,5) g;
ANALYZE r, cfg, l;
SELECT pg_stat_get_xact_tuples_returned('r_k_v_idx'::regclass) AS before \gset
SELECT count(*) FROM l WHERE EXISTS (SELECT FROM (SELECT k FROM r
  WHERE v > 0 OR v > (SELECT count(*) FROM cfg a, cfg b WHERE a.x < b.x)
  GROUP BY k HAVING count(DISTINCT v) > 1) g WHERE g.k IS NOT DISTINCT FROM l.k);
SELECT pg_stat_get_xact_tuples_returned('r_k_v_idx'::regclass) - :before < 1000;

-- name: sorted_ties_before_first_match
-- stock: 10
-- With fewer rows a sort gives a key's rows in another order, and a semi join tests them up to the first match.
CREATE TABLE plain AS SELECT i AS id, (i * 7919) % 500 AS k FROM generate_series(1, 10000) i;
CREATE TABLE firsts AS SELECT (array_agg(id))[1] AS id FROM (SELECT * FROM plain ORDER BY k OFFSET 0) s GROUP BY k;
CREATE TABLE fact AS SELECT id, k, CASE WHEN id IN (TABLE firsts) THEN '1' ELSE 'n/a' END AS v FROM plain;
CREATE TABLE dim AS SELECT i * 40 AS k, 0 AS x FROM generate_series(1, 10) i;
ANALYZE fact, dim;
SET LOCAL enable_hashjoin = off; SET LOCAL enable_nestloop = off;
SELECT count(*) FROM dim d WHERE EXISTS (SELECT FROM fact f WHERE f.k = d.k AND f.v::int + d.x > 0);

-- name: sorted_ties_reach_other_readers
-- stock: 1, t, 1, t, 10
-- The same, for the readers of a CTE, of ARRAY() and of ANY, and for a right semi join.
CREATE TABLE plain AS SELECT i AS id, (i * 7919) % 500 AS k FROM generate_series(1, 10000) i;
CREATE TABLE firsts AS SELECT (array_agg(id))[1] AS id FROM (SELECT * FROM plain ORDER BY k OFFSET 0) s GROUP BY k;
CREATE TABLE fact AS SELECT id, k, CASE WHEN id IN (TABLE firsts) THEN '1' ELSE '(' END AS v FROM plain;
CREATE TABLE dim AS SELECT i * 40 AS k, 0 AS x FROM generate_series(1, 10) i;
ANALYZE fact, dim;
SET LOCAL enable_hashjoin = off; SET LOCAL enable_nestloop = off;
WITH c AS MATERIALIZED (SELECT f.* FROM dim d JOIN fact f ON f.k = d.k) SELECT v::int FROM c LIMIT 1;
WITH c AS MATERIALIZED (SELECT f.* FROM dim d JOIN fact f ON f.k = d.k) SELECT EXISTS (SELECT FROM c WHERE v::int > 0);
SELECT (ARRAY(SELECT f.v FROM dim d JOIN fact f ON f.k = d.k))[1]::int;
SELECT '1' ~ ANY (SELECT f.v FROM dim d JOIN fact f ON f.k = d.k WHERE d.x = o.x) FROM (SELECT 0 AS x OFFSET 0) o;
SET LOCAL enable_hashjoin = on; SET LOCAL enable_mergejoin = off;
SELECT CASE WHEN current_setting('server_version_num')::int < 180000 THEN 10 ELSE
  (SELECT count(*) FROM dim d WHERE EXISTS (SELECT FROM (SELECT * FROM fact ORDER BY k) f WHERE f.k = d.k AND f.v::int + d.x > 0)) END;

-- name: sorted_ties_under_grouping
-- stock: 10, 0, 10
-- A grouping node that keeps the first of a sort's ties, below core's join and below ours.
CREATE TABLE plain AS SELECT i AS id, (i * 7919) % 500 AS k FROM generate_series(1, 10000) i;
CREATE TABLE firsts AS SELECT (array_agg(id))[1] AS id FROM (SELECT * FROM plain ORDER BY k OFFSET 0) s GROUP BY k;
CREATE TABLE fact AS SELECT id, k, CASE WHEN id IN (TABLE firsts) THEN '1' ELSE 'n/a' END AS v,
  CASE WHEN id IN (TABLE firsts) THEN 1 ELSE 1.0 END AS n FROM plain;
CREATE TABLE dim AS SELECT i * 40 AS k, 0 AS x FROM generate_series(1, 10) i;
ANALYZE fact, dim;
SELECT sum(s.v::int) FROM dim d JOIN (SELECT DISTINCT ON (k) k, v FROM fact ORDER BY k) s USING (k);
SELECT count(1 / x) FROM dim d
WHERE NOT EXISTS (SELECT FROM (SELECT DISTINCT ON (k) k, v FROM fact ORDER BY k) s WHERE s.k = d.k AND s.v = '1');
SET LOCAL enable_hashagg = off;
SELECT sum(s.a[1]::int) FROM dim d JOIN (SELECT k, array_agg(v) AS a FROM fact GROUP BY k) s USING (k);

-- name: sorted_ties_are_picked
-- stock: 1|200, 2, 10, 10, 0
-- So do a group of equal values, a recursion under LIMIT, and a write.  A sum of floats overflows by their order.
CREATE TABLE plain AS SELECT i AS id, (i * 7919) % 500 AS k FROM generate_series(1, 10000) i;
CREATE TABLE firsts AS SELECT (array_agg(id))[1] AS id FROM (SELECT * FROM plain ORDER BY k OFFSET 0) s GROUP BY k;
CREATE TABLE fact AS SELECT id, k, CASE WHEN id IN (TABLE firsts) THEN '1' ELSE 'n/a' END AS v,
  CASE WHEN id IN (TABLE firsts) THEN 1 ELSE 1.0 END AS n FROM plain;
CREATE TABLE dim AS SELECT i * 40 AS k, 0 AS x FROM generate_series(1, 10) i;
ANALYZE fact, dim;
SET LOCAL enable_hashjoin = off; SET LOCAL enable_nestloop = off;
SELECT f.n::text::int, count(*) FROM dim d JOIN fact f USING (k) GROUP BY f.n;
WITH RECURSIVE r AS (SELECT f.v, 0 AS depth FROM dim d JOIN fact f USING (k)
                     UNION ALL SELECT (v::int + 1)::text, depth + 1 FROM r WHERE depth < 1)
SELECT v FROM r WHERE depth = 1 LIMIT 1;
CREATE TABLE dest (k int PRIMARY KEY, v text);
WITH w AS (INSERT INTO dest SELECT f.k, f.v FROM dim d JOIN fact f USING (k) ON CONFLICT DO NOTHING RETURNING v::int)
SELECT sum(v) FROM w;
CREATE TABLE target AS SELECT k, '1' AS v FROM dim;
ANALYZE target;
WITH w AS (UPDATE target SET v = f.v FROM fact f WHERE f.k = target.k RETURNING target.v::int) SELECT sum(v) FROM w;
CREATE TABLE signs AS SELECT id, CASE row_number() OVER () % 2 WHEN 0 THEN 1e308::float8 ELSE -1e308 END AS y
  FROM (SELECT * FROM plain ORDER BY k OFFSET 0) s;
CREATE TABLE floats AS SELECT id, k, y FROM plain JOIN signs USING (id) ORDER BY id;
ANALYZE floats;
SELECT sum(y) FROM dim d JOIN floats f USING (k);

-- name: pick_fills_a_hash_table
-- stock: 0
-- None of stock's picks passes, so its hash table is empty, and the join reads no further on its other side.
CREATE TABLE plain AS SELECT i AS id, (i * 7919) % 500 AS k FROM generate_series(1, 10000) i;
CREATE TABLE firsts AS SELECT (array_agg(id))[1] AS id FROM (SELECT * FROM plain ORDER BY k OFFSET 0) s GROUP BY k;
CREATE TABLE fact AS SELECT id, k, CASE WHEN id IN (TABLE firsts) THEN 'old' ELSE 'new' END AS v FROM plain;
CREATE TABLE dim AS SELECT i * 10 AS k FROM generate_series(1, 49) i;
CREATE TABLE other AS SELECT i AS id, CASE WHEN i > 10 THEN 'n/a' ELSE '1' END AS v FROM generate_series(1, 20000) i;
ANALYZE fact, dim, other;
SELECT count(o.id) FROM other o JOIN (SELECT DISTINCT ON (k) k, id, v FROM fact ORDER BY k) s ON s.id = o.id JOIN dim USING (k)
WHERE s.v <> 'old' AND o.v::int > 0;

-- name: max_of_equal_values
-- stock: 1
-- Of 1 and 1.0, max() keeps the last.
CREATE TABLE plain AS SELECT i AS id, (i * 7919) % 500 AS k FROM generate_series(1, 10000) i;
CREATE TABLE lasts AS SELECT (array_agg(id))[count(*)] AS id FROM (SELECT * FROM plain ORDER BY k OFFSET 0) s GROUP BY k;
CREATE TABLE fact AS SELECT id, k, CASE WHEN id IN (TABLE lasts) THEN 1 ELSE 1.0 END AS n FROM plain;
CREATE TABLE dim AS SELECT i * 40 AS k FROM generate_series(1, 10) i;
ANALYZE fact, dim;
SET LOCAL enable_hashagg = off;
SELECT m::text::int FROM dim JOIN (SELECT k, max(n) AS m FROM fact GROUP BY k) g USING (k) LIMIT 1;

-- name: hashed_groups_reach_a_limit
-- stock: 1, 1, 1
-- Stock's hash table grows, and a filtered one does not.  The sort above keeps that order among its ties.
CREATE TABLE fact AS SELECT i AS k, 0 AS c FROM generate_series(1, 10000) i, generate_series(1, 2);
ALTER TABLE fact ALTER k SET (n_distinct = 300);
CREATE TABLE dim AS SELECT i * 40 AS k, '1'::text AS v FROM generate_series(1, 100) i;
ANALYZE fact, dim;
CREATE VIEW j AS SELECT k, c, v FROM (SELECT k, min(c) AS c FROM fact GROUP BY k) g JOIN dim USING (k) ORDER BY c;
SELECT current_setting('pg_semijoin.mode') AS mode \gset
SET LOCAL pg_semijoin.mode = off;
UPDATE dim SET v = 'n/a' WHERE k <> (ARRAY(SELECT k FROM j))[1];
SET LOCAL pg_semijoin.mode = :'mode';
SELECT v::int FROM j LIMIT 1;
SELECT (ARRAY(SELECT v FROM j))[1]::int;
WITH c AS MATERIALIZED (TABLE j) SELECT v::int FROM c LIMIT 1;

-- name: sorted_ties_fill_a_hash_table
-- stock: 1
-- A hashed aggregate's order depends on that of its input.
CREATE TABLE fact AS SELECT i AS id, (i * 7919) % 500 AS k FROM generate_series(1, 10000) i;
CREATE TABLE dim AS SELECT i * 4 AS k FROM generate_series(1, 100) i;
ANALYZE fact, dim;
SET LOCAL enable_hashjoin = off; SET LOCAL enable_nestloop = off;
CREATE VIEW g AS SELECT f.id, count(*) AS c FROM dim d JOIN fact f USING (k) GROUP BY f.id;
SELECT current_setting('pg_semijoin.mode') AS mode \gset
SET LOCAL pg_semijoin.mode = off;
SELECT md5(ARRAY(SELECT id FROM g)::text) AS stock \gset
SET LOCAL pg_semijoin.mode = :'mode';
SELECT 1 / (md5(ARRAY(SELECT id FROM g)::text) = :'stock')::int;

-- name: ties_of_incremental_sort
-- stock: 1
-- They change as a full sort's do.
CREATE TABLE fact AS SELECT i AS id, i / 5000 AS g, (i * 7919) % 500 AS k, i % 7 AS c FROM generate_series(0, 49999) i;
CREATE INDEX ON fact (g);
CREATE TABLE dim AS SELECT i * 40 AS k FROM generate_series(1, 10) i;
ANALYZE fact, dim;
SET LOCAL enable_sort = off; SET LOCAL enable_nestloop = off;
CREATE VIEW j AS SELECT id FROM (SELECT * FROM fact ORDER BY g, c) f JOIN dim USING (k);
SELECT current_setting('pg_semijoin.mode') AS mode \gset
SET LOCAL pg_semijoin.mode = off;
SELECT (array_agg(id))[1] AS first FROM j \gset
SET LOCAL pg_semijoin.mode = :'mode';
SELECT 1 / ((array_agg(id))[1] = :first)::int FROM j;

-- name: hidden_rows_in_buffers_and_calls
-- stock: 1, 1, 1
-- Does the work of a policy, or of the filter itself, tell the salary or the note of hidden row 42?
CREATE ROLE regress_clerk;
CREATE FUNCTION is_mine(int) RETURNS bool LANGUAGE plpgsql STABLE LEAKPROOF AS 'BEGIN RETURN $1 = 1; END';
CREATE TABLE by_text (dept int, salary int, note text);
ALTER TABLE by_text ALTER note SET STORAGE EXTERNAL;
INSERT INTO by_text SELECT i % 10, CASE i WHEN 42 THEN 123456 ELSE 30000 END,
  CASE WHEN i = 42 THEN repeat('boss,', 2000) ELSE 'n' || i % 300 END FROM generate_series(1, 10000) i;
CREATE TABLE by_call AS TABLE by_text;
CREATE TABLE short (LIKE by_text INCLUDING STORAGE);
CREATE TABLE long (LIKE by_text INCLUDING STORAGE);
INSERT INTO short SELECT dept, salary, note || '' FROM by_text;
INSERT INTO long SELECT dept, salary, repeat(note, CASE salary WHEN 123456 THEN 50 ELSE 1 END) FROM by_text;
ALTER TABLE by_text ENABLE ROW LEVEL SECURITY; CREATE POLICY own ON by_text USING (note LIKE '%n1%');
ALTER TABLE by_call ENABLE ROW LEVEL SECURITY; CREATE POLICY own ON by_call USING (is_mine(dept));
ALTER TABLE short ENABLE ROW LEVEL SECURITY; CREATE POLICY own ON short USING (dept <> 2);
ALTER TABLE long ENABLE ROW LEVEL SECURITY; CREATE POLICY own ON long USING (dept <> 2);
GRANT SELECT ON by_text, by_call, short, long TO regress_clerk;
ANALYZE by_text, by_call, short, long;
SET LOCAL track_functions = pl; SET LOCAL enable_nestloop = off;
SET LOCAL ROLE regress_clerk;
CREATE FUNCTION pg_temp.work(query text) RETURNS int8 LANGUAGE plpgsql AS $$
DECLARE
  plan jsonb;
  calls int8;
BEGIN
  EXECUTE query;
  calls := coalesce(pg_stat_get_xact_function_calls('is_mine'::regproc), 0);
  EXECUTE 'EXPLAIN (ANALYZE, BUFFERS, FORMAT JSON) ' || query INTO plan;
  RETURN (plan #>> '{0, Plan, Shared Hit Blocks}')::int + (plan #>> '{0, Plan, Shared Read Blocks}')::int
    + coalesce(pg_stat_get_xact_function_calls('is_mine'::regproc), 0) - calls;
END $$;
SELECT count(DISTINCT pg_temp.work(format('SELECT count(*) FROM %s JOIN (VALUES (%s), (7)) v (x) ON salary = x', t, guess)))
FROM unnest('{by_text, by_call}'::text[]) t, generate_series(123456, 123457) guess GROUP BY t;
SELECT count(DISTINCT pg_temp.work(format($$SELECT sum(c) FROM (SELECT note, count(*) c FROM %s GROUP BY note) s
                                            JOIN (VALUES ('n1'), ('n3')) v (x) ON note = x$$, t)))
FROM unnest('{short, long}'::text[]) t;

-- name: hidden_rows_before_a_rescan
-- stock: 310
-- The scan stops within a page, and the rest of it is never read.
CREATE ROLE regress_clerk;
CREATE TABLE staff AS SELECT i AS id, i % 10 AS dept, CASE i WHEN 31 THEN 7 ELSE 30000 + i END AS salary
  FROM generate_series(1, 5000) i;
ALTER TABLE staff ENABLE ROW LEVEL SECURITY;
CREATE POLICY own ON staff USING (dept = 1);
GRANT SELECT ON staff TO regress_clerk;
ANALYZE staff;
SET LOCAL ROLE regress_clerk; SET LOCAL enable_nestloop = off; SET LOCAL enable_mergejoin = off;
SELECT pg_stat_get_xact_tuples_returned('staff'::regclass) AS before \gset
SELECT sum((SELECT id + o FROM staff JOIN (VALUES (8), (7)) v (x) ON salary = x LIMIT 1)) FROM generate_series(1, 10) o \gset
SELECT pg_stat_get_xact_tuples_returned('staff'::regclass) - :before;

-- name: hidden_rows_past_a_limit
-- stock: f
-- The scan stops within a page.  Do its counts tell the salary of a hidden row later in that page?
CREATE ROLE regress_clerk;
CREATE TABLE staff AS SELECT i AS id, i % 10 AS dept, CASE i WHEN 31 THEN 7 WHEN 42 THEN 123456 ELSE 30000 END AS salary
  FROM generate_series(1, 5000) i;
ALTER TABLE staff ENABLE ROW LEVEL SECURITY;
CREATE POLICY own ON staff USING (dept = 1);
GRANT SELECT ON staff TO regress_clerk;
ANALYZE staff;
SET LOCAL ROLE regress_clerk;
SET LOCAL enable_nestloop = off;
CREATE FUNCTION pg_temp.counts(guess int) RETURNS text LANGUAGE plpgsql AS $$
DECLARE
  plan jsonb;
  before bigint := pg_stat_get_xact_tuples_returned('staff'::regclass);
BEGIN
  EXECUTE format('EXPLAIN (ANALYZE, FORMAT JSON) SELECT FROM staff JOIN (VALUES (%s), (7)) v (x) ON salary = x LIMIT 1', guess) INTO plan;
  RETURN concat(jsonb_path_query_array(plan, 'strict $.**."Rows Removed by Filter"', silent => true),
                pg_stat_get_xact_tuples_returned('staff'::regclass) - before);
END $$;
SELECT pg_temp.counts(123456) <> pg_temp.counts(123457) AS leaked;
