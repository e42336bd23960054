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

-- name: filter_reads_past_limit
-- stock: 100
-- A filter below a Merge Append, under LIMIT, makes a partition's scan run on to its end.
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
-- The SemiJoin's filter enters an input that a merge join leaves unread.  That merge join is stock's own.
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
-- The SemiJoin's filter calls a user's hash function on a row that the scan's condition removes.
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
-- In run 2 the filter hides every outer row, so run 3 looks at the outer side first, and does not build.
CREATE TABLE fact AS SELECT i AS id, i % 300 AS k, i % 2 + 1 AS g FROM generate_series(1, 20000) i;
CREATE TABLE dim AS SELECT CASE WHEN g = 2 THEN -i ELSE i END AS k, g FROM generate_series(1, 10) i, generate_series(1, 3) g;
ANALYZE fact, dim;
CREATE SEQUENCE s;
SELECT x, (SELECT count(*) FROM fact f JOIN (SELECT k, nextval('s') FROM dim WHERE g = x) d USING (k) WHERE f.g = x)
FROM generate_series(1, 3) x;
SELECT currval('s');

-- name: route_misses_initplan
-- stock: 19000
-- can_fail_past_match() takes an InitPlan for a value that cannot fail.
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
