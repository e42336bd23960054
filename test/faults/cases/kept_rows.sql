-- Rows that a lookup, a cache or the join keeps from one run to the next.

-- name: moved_initplan
-- stock: 1|900, 2|800, 3|700, 4|600, 5|500
-- The planner moves an InitPlan to the one partition left, whose extParam then lacks the outer value.
CREATE TABLE p (year int, k int, v int) PARTITION BY LIST (year);
CREATE TABLE p1 PARTITION OF p FOR VALUES IN (2025);
CREATE TABLE p2 PARTITION OF p FOR VALUES IN (2026);
INSERT INTO p SELECT y, g, g * 100 FROM generate_series(2025, 2026) y, generate_series(1, 9) g;
CREATE TABLE m AS SELECT g AS id, 10 - g AS k FROM generate_series(1, 9) g;
CREATE TABLE o AS SELECT g AS id FROM generate_series(1, 5) g;
ANALYZE p, m, o;
SELECT id, (SELECT v FROM p WHERE year = 2026 AND k = (SELECT k FROM m WHERE m.id = o.id)) FROM o;

-- name: key_parameter
-- stock: 0|0, 1|1, 2|2, 3|3, 4|4
-- Rows are filed by a key that reads an outer value, which the scan itself does not.
CREATE TABLE o AS SELECT g AS x FROM generate_series(0, 4) g;
CREATE TABLE a AS SELECT g AS k FROM generate_series(1, 100) g;
CREATE TABLE b AS SELECT g AS k FROM generate_series(1, 100) g;
ANALYZE o, a, b;
SELECT x, (SELECT count(*) FROM a LEFT JOIN b ON a.k IS NOT DISTINCT FROM b.k + o.x WHERE b.k IS NULL) FROM o ORDER BY x;

-- name: run_condition
-- stock: 100|10, 200|20, 300|30, 400|40, 500|50, 600|60, 700|70, 800|80, 900|90, 1000|100, 1100|110, 1200|120
-- A window's run condition reads an outer value, and no allParam says so.
CREATE TABLE t AS SELECT g % 10 AS k, g AS v FROM generate_series(1, 2000) g;
CREATE TABLE o AS SELECT g % 10 AS k, g * 100 AS n FROM generate_series(1, 12) g;
ANALYZE t, o;
SELECT n, (SELECT count(*) FROM (SELECT k, row_number() OVER (ORDER BY v) AS rn FROM t) s WHERE rn <= o.n AND s.k = o.k) FROM o;

-- name: shared_hashed_subplan
-- stock: 0|2400, 1|2000, 2|1600
-- Two partitions share one hashed SubPlan; the one that skips it misses the change of its parameter.
CREATE TABLE p (part int, k text, v int) PARTITION BY LIST (part);
CREATE TABLE p1 PARTITION OF p FOR VALUES IN (1);
CREATE TABLE p2 PARTITION OF p FOR VALUES IN (2);
INSERT INTO p SELECT 2 - g % 2, 'k' || g % 20, g % 7 FROM generate_series(1, 2800) g;
CREATE TABLE allowed AS SELECT g AS grp, g AS v FROM generate_series(0, 6) g;
INSERT INTO allowed VALUES (1, 2), (2, 3), (2, 4);
CREATE TABLE o AS SELECT g AS grp FROM generate_series(0, 2) g;
CREATE TABLE m AS SELECT 'K' || g AS k FROM generate_series(0, 19) g;
ANALYZE p, allowed, o, m;
SELECT grp, (SELECT sum((SELECT count(*) FROM p WHERE p.v NOT IN (SELECT v FROM allowed WHERE allowed.grp = o.grp) AND lower(p.k) = lower(m.k))) FROM m) FROM o;

-- name: changed_setting
-- stock: 0|0, 1|1, 2|2, 3|3, 4|
-- The statement calls set_config for each outer row, and a policy reads the setting.
CREATE ROLE lookups_reader;
CREATE TABLE docs AS SELECT g % 5 AS tenant, g % 3 AS kind FROM generate_series(1, 3000) g WHERE g % 5 <> 4;
CREATE TABLE tenants AS SELECT g AS id, 1 AS kind FROM generate_series(0, 4) g;
ANALYZE docs, tenants;
ALTER TABLE docs ENABLE ROW LEVEL SECURITY;
CREATE POLICY p ON docs USING (tenant = current_setting('app.tenant')::int);
GRANT SELECT ON docs, tenants TO lookups_reader;
SET LOCAL app.tenant = 0;
SET LOCAL ROLE lookups_reader;
SELECT t.id, (SELECT min(tenant) FROM docs WHERE docs.kind = t.kind)
FROM (SELECT id, kind, set_config('app.tenant', id::text, true) FROM tenants) t;

-- name: late_privilege
-- stock: c, 1|981, 2|982, 3|983, 4|984, 5|985, 6|986, 7|987, 8|988, 9|989, 10|990, 11|991, 12|992, 13|993, 14|994, 15|995, 16|996, 17|997, 18|998, 19|999, 20|
-- A SECURITY DEFINER function returns a cursor; its caller may not compile the key.
CREATE ROLE lookups_reader;
CREATE TABLE a AS SELECT g AS k FROM generate_series(1, 20) g;
CREATE TABLE b AS SELECT g % 20 AS k, g AS v FROM generate_series(1, 1000) g;
ANALYZE a, b;
CREATE FUNCTION norm(int) RETURNS int LANGUAGE plpgsql IMMUTABLE AS 'BEGIN RETURN $1; END';
REVOKE EXECUTE ON FUNCTION norm FROM PUBLIC;
CREATE FUNCTION report() RETURNS refcursor LANGUAGE plpgsql SECURITY DEFINER AS $$
DECLARE c refcursor := 'c';
BEGIN OPEN c FOR SELECT k, (SELECT max(v) FROM b WHERE norm(b.k) = a.k) FROM a; RETURN c; END $$;
SET LOCAL ROLE lookups_reader;
SELECT report();
FETCH ALL FROM c;

-- name: setting_between_fetches
-- stock: 1, 1, 1, 1, 1, 1, 5, 5
-- A setting changes between two fetches.
CREATE TABLE o AS SELECT g AS id, g % 2 AS k FROM generate_series(1, 8) g;
CREATE TABLE r AS SELECT g % 2 AS k, g % 9 AS v FROM generate_series(1, 2000) g;
ANALYZE o, r;
SET LOCAL app.v = 1;
DECLARE c CURSOR FOR SELECT (SELECT max(v) FROM r WHERE r.v <= current_setting('app.v')::int AND r.k = o.k) FROM o;
FETCH 6 FROM c;
SET LOCAL app.v = 5;
FETCH ALL FROM c;

-- name: setting_before_rewind
-- stock: 5, 5, 5, 5, 5, 5, 5, 5
-- A cursor is read to its end, rewound, and read again under another setting.
CREATE TABLE o AS SELECT g AS id, g % 2 AS k FROM generate_series(1, 8) g;
CREATE TABLE r AS SELECT g % 2 AS k, g % 9 AS v FROM generate_series(1, 2000) g;
ANALYZE o, r;
SET LOCAL app.v = 1;
DECLARE c SCROLL CURSOR FOR SELECT (SELECT max(v) FROM r WHERE r.v <= current_setting('app.v')::int AND r.k = o.k) FROM o;
MOVE ALL IN c;
MOVE BACKWARD ALL IN c;
SET LOCAL app.v = 5;
FETCH ALL FROM c;

-- name: setting_within_a_run
-- stock: 3, 5, 7, 0, 2, 4
-- One run of a LATERAL subquery goes on from one fetch to the next.
CREATE TABLE o AS SELECT g AS id, g % 2 AS k FROM generate_series(1, 8) g;
CREATE TABLE r AS SELECT g % 2 AS k, g % 9 AS v FROM generate_series(1, 2000) g;
ANALYZE o, r;
SET LOCAL app.v = 1;
SET LOCAL enable_memoize = off;
DECLARE c CURSOR FOR SELECT s.v FROM o,
  LATERAL (SELECT v FROM r WHERE r.v <= current_setting('app.v')::int AND r.k = o.k OFFSET 0) s;
MOVE 1400 IN c;
SET LOCAL app.v = 8;
FETCH 6 FROM c;

-- name: role_between_fetches
-- stock: 2, 2, 2, 2, 2, 2, 8, 8
-- CURRENT_USER is no function call, and changes between two fetches.
CREATE TABLE o AS SELECT g AS id, g % 2 AS k FROM generate_series(1, 8) g;
CREATE TABLE r AS SELECT g % 2 AS k, g % 9 AS v FROM generate_series(1, 2000) g;
ANALYZE o, r;
CREATE ROLE lookups_reader;
DECLARE c CURSOR FOR SELECT (SELECT max(v) FROM r WHERE (v < 3 OR CURRENT_USER = 'lookups_reader') AND r.k = o.k) FROM o;
FETCH 6 FROM c;
SET LOCAL ROLE lookups_reader;
FETCH ALL FROM c;

-- name: setting_in_a_loop
-- stock: 150
-- The body of a PL/pgSQL loop changes a setting that its query reads.
CREATE TABLE o AS SELECT g AS id, g % 2 AS k FROM generate_series(1, 8) g;
CREATE TABLE r AS SELECT g % 2 AS k, g % 9 AS v FROM generate_series(1, 2000) g;
ANALYZE o, r;
INSERT INTO o SELECT g, g % 2 FROM generate_series(9, 30) g;
SET LOCAL app.v = 1;
CREATE FUNCTION total() RETURNS int LANGUAGE plpgsql AS $$
DECLARE v int; total int := 0;
BEGIN
  FOR v IN SELECT (SELECT max(r.v) FROM r WHERE r.v <= current_setting('app.v')::int AND r.k = o.k) FROM o LOOP
    total := total + v;
    PERFORM set_config('app.v', '7', true);
  END LOOP;
  RETURN total;
END $$;
SELECT total();

-- name: setting_in_a_trigger
-- stock: 0, 1, 2, 3, 4, 5, 6, 7
-- A trigger on a partition changes a setting between two rows of an INSERT.
CREATE TABLE o AS SELECT g AS id, g % 2 AS k FROM generate_series(1, 8) g;
CREATE TABLE r AS SELECT g % 2 AS k, g % 9 AS v FROM generate_series(1, 2000) g;
ANALYZE o, r;
CREATE TABLE log (id int, v int) PARTITION BY LIST (id);
CREATE TABLE log1 PARTITION OF log DEFAULT;
CREATE FUNCTION step() RETURNS trigger LANGUAGE plpgsql AS
  $$ BEGIN PERFORM set_config('app.v', NEW.id::text, true); RETURN NEW; END $$;
CREATE TRIGGER step BEFORE INSERT ON log1 FOR EACH ROW EXECUTE FUNCTION step();
SET LOCAL app.v = 0;
INSERT INTO log SELECT id, (SELECT max(v) FROM r WHERE r.v <= current_setting('app.v')::int AND r.k = o.k) FROM o RETURNING v;

-- name: setting_in_a_constraint
-- stock: 0, 1, 2, 3, 4, 5, 6, 7
-- A CHECK constraint, which is in no plan, changes the setting.
CREATE TABLE o AS SELECT g AS id, g % 2 AS k FROM generate_series(1, 8) g;
CREATE TABLE r AS SELECT g % 2 AS k, g % 9 AS v FROM generate_series(1, 2000) g;
ANALYZE o, r;
CREATE TABLE log (id int CHECK (set_config('app.v', id::text, true) <> ''), v int);
SET LOCAL app.v = 0;
INSERT INTO log SELECT id, (SELECT max(v) FROM r WHERE r.v <= current_setting('app.v')::int AND r.k = o.k) FROM o RETURNING v;

-- name: setting_in_a_domain
-- stock: 1|1, 2|2, 3|3, 4|4, 5|5, 6|6, 7|7, 8|8
-- So does the constraint of a domain.
CREATE TABLE o AS SELECT g AS id, g % 2 AS k FROM generate_series(1, 8) g;
CREATE TABLE r AS SELECT g % 2 AS k, g % 9 AS v FROM generate_series(1, 2000) g;
ANALYZE o, r;
CREATE DOMAIN step AS int CHECK (set_config('app.v', VALUE::text, true) <> '');
SET LOCAL app.v = 0;
SELECT id::step, (SELECT max(v) FROM r WHERE r.v <= current_setting('app.v')::int AND r.k = o.k) FROM o;

-- name: setting_read_by_a_cast
-- stock: t|1969-12-31 23:00:08-01, t|1969-12-31 22:00:08-02, t|1969-12-31 21:00:08-03, t|1969-12-31 20:00:08-04, t|1969-12-31 19:00:08-05, t|1969-12-31 18:00:08-06, t|1969-12-31 17:00:08-07, t|1969-12-31 16:00:08-08
-- A cast through text reads a setting.
CREATE TABLE o AS SELECT g AS id, g % 2 AS k FROM generate_series(1, 8) g;
CREATE TABLE r AS SELECT g % 2 AS k, g % 9 AS v FROM generate_series(1, 2000) g;
ANALYZE o, r;
SELECT set_config('TimeZone', 'Etc/GMT+' || id, true) <> '',
       (SELECT max(to_timestamp(v)::text) FROM r WHERE r.k = o.k) FROM o;

-- name: setting_read_by_an_aggregate
-- stock: 1|1, 2|2, 3|3, 4|4, 5|5, 6|6, 7|7, 8|8
-- An aggregate is labelled immutable, whatever its functions are.
CREATE TABLE o AS SELECT g AS id, g % 2 AS k FROM generate_series(1, 8) g;
CREATE TABLE r AS SELECT g % 2 AS k, g % 9 AS v FROM generate_series(1, 2000) g;
ANALYZE o, r;
CREATE FUNCTION step(int, int) RETURNS int LANGUAGE plpgsql STABLE AS
  $$ BEGIN RETURN current_setting('app.v'); END $$;
CREATE AGGREGATE setting(int) (sfunc = step, stype = int);
SELECT set_config('app.v', id::text, true), (SELECT setting(v) FROM r WHERE r.k = o.k) FROM o;

-- name: run_condition_two_levels_up
-- stock: 40, 80, 120, 160, 200, 240, 280, 320
-- The value in a run condition comes from two levels up, and a cache lies between.
CREATE TABLE o AS SELECT g AS id, g % 2 AS k FROM generate_series(1, 8) g;
CREATE TABLE r AS SELECT g % 2 AS k, g % 9 AS v FROM generate_series(1, 2000) g;
ANALYZE o, r;
SELECT (SELECT sum((SELECT count(*) FROM (SELECT k, row_number() OVER () AS n FROM r) s
                    WHERE n <= o.id * 10 AND s.k = m.k)) FROM o m) FROM o;

-- name: moved_initplan_two_levels_up
-- stock: 896, 904, 912, 920, 928, 936, 944, 952
-- So does the value that a moved InitPlan reads.
CREATE TABLE o AS SELECT g AS id, g % 2 AS k FROM generate_series(1, 8) g;
CREATE TABLE r AS SELECT g % 2 AS k, g % 9 AS v FROM generate_series(1, 2000) g;
ANALYZE o, r;
CREATE TABLE p (year int, k int, v int) PARTITION BY LIST (year);
CREATE TABLE p1 PARTITION OF p FOR VALUES IN (1);
CREATE TABLE p2 PARTITION OF p FOR VALUES IN (2);
INSERT INTO p SELECT 2, k, v FROM r;
ANALYZE p;
SELECT (SELECT sum((SELECT v FROM p WHERE year = 2 AND v = (SELECT i.id FROM o i WHERE i.id = o.id) AND p.k = m.k LIMIT 1))
        + sum(cardinality(ARRAY(SELECT v FROM p WHERE year = 2 AND v < (SELECT i.id FROM o i WHERE i.id = o.id) AND p.k = m.k)))
        FROM o m) FROM o;

-- name: hash_key_parameter
-- stock: 1556, 1556, 1556, 1556, 1556, 1556, 0, 0
-- A hash join's outer key reads a value from two levels up.
CREATE TABLE o AS SELECT g AS id, g % 2 AS k FROM generate_series(1, 8) g;
CREATE TABLE r AS SELECT g % 2 AS k, g % 9 AS v FROM generate_series(1, 2000) g;
ANALYZE o, r;
SET LOCAL enable_nestloop = off;
SET LOCAL enable_mergejoin = off;
SELECT (SELECT sum((SELECT count(*) FROM r JOIN o h ON h.id = greatest(r.v, o.id) WHERE h.id = m.id AND m.id < 7)) FROM o m) FROM o;

-- name: temp_file_limit
-- stock: 12
-- Stock needs no file, and the limit is set once the cursor is open.
CREATE TABLE o AS SELECT g % 12 AS k FROM generate_series(1, 12) g;
CREATE TABLE b AS SELECT g % 12 AS k, md5(g::text) AS t FROM generate_series(1, 20000) g;
ANALYZE o, b;
SET LOCAL work_mem = 64;
DECLARE c CURSOR FOR SELECT count((SELECT max(t) FROM b WHERE b.k = o.k)) FROM o;
SET LOCAL temp_file_limit = 0;
FETCH ALL FROM c;

-- name: temp_file_limit_of_a_cache
-- stock: 802290
-- The results of a costly subquery outgrow memory.
CREATE TABLE o AS SELECT g % 400 AS k FROM generate_series(1, 800) g;
ANALYZE o;
SET LOCAL work_mem = 64;
SET LOCAL temp_file_limit = 0;
SET LOCAL cpu_tuple_cost = 1;
SELECT sum(length((SELECT repeat('x', 1000) || count(*) FROM o i WHERE i.k < o.k))) FROM o;

-- name: error_in_a_users_key
-- stock: 0, 888, 444, 0, 223, 0, 0, 0
-- A key that comes after a condition calls a function that fails on a row which stock spares.
CREATE TABLE o AS SELECT g AS id, g % 2 AS k FROM generate_series(1, 8) g;
CREATE TABLE r AS SELECT g % 2 AS k, g % 9 AS v FROM generate_series(1, 2000) g;
ANALYZE o, r;
CREATE FUNCTION inverse(int) RETURNS int LANGUAGE plpgsql IMMUTABLE COST 1 AS 'BEGIN RETURN 8 / $1; END';
SELECT (SELECT count(*) FROM r WHERE r.v > o.k AND inverse(r.v) + 1 = o.id) FROM o;

-- name: lookup_on_work_table
-- stock: 145
-- A work table's scan has no row type when the executor starts.
CREATE TABLE o AS SELECT g AS id, g % 7 AS k FROM generate_series(1, 40) g;
ANALYZE o;
WITH RECURSIVE t(n, k) AS (SELECT 1, k FROM o UNION ALL SELECT n + 1, s.k FROM generate_series(0, 6) g, LATERAL (SELECT n, (k + g) % 7 AS k FROM t WHERE t.k = g LIMIT 3) s WHERE n < 6) SELECT count(*) FROM t;

-- name: guess_past_a_policy
-- stock: 0, 50, seen:
-- If a build kept only the keys of the outer table, the user's function would see those of its hidden rows.
CREATE ROLE regress_clerk;
CREATE TABLE staff AS SELECT i AS id, i % 10 AS dept, CASE WHEN i = 242 THEN 12345 WHEN i = 243 THEN 17001 ELSE 100 + i END AS salary FROM generate_series(1, 500) i;
ALTER TABLE staff ENABLE ROW LEVEL SECURITY;
CREATE POLICY own ON staff USING (dept = 1);
GRANT SELECT ON staff TO regress_clerk;
ANALYZE staff;
SET LOCAL ROLE regress_clerk;
CREATE TEMP TABLE guess AS SELECT generate_series(1, 20000) AS x;
ANALYZE guess;
-- Notes each large value that does not follow its predecessor.
CREATE FUNCTION pg_temp.note(x int) RETURNS bool STABLE COST 0.1 LANGUAGE plpgsql AS $$ BEGIN
  IF x > 1000 AND x <> current_setting('seen.last')::int + 1 THEN
    PERFORM set_config('seen.x', current_setting('seen.x') || ' ' || x, true); END IF;
  PERFORM set_config('seen.last', x::text, true); RETURN true; END $$;
SET LOCAL seen.x = 'seen:';
SET LOCAL seen.last = 0;
SELECT count(*) FROM staff WHERE salary > 1000;
SELECT count(*) FROM staff s WHERE (SELECT count(*) FROM guess g WHERE pg_temp.note(g.x) AND g.x = s.salary) > 0;
SELECT current_setting('seen.x');

-- name: stored_index_expression
-- stock: 2000
-- An index-only scan needs no right to call the index's function.
CREATE ROLE regress_clerk;
CREATE FUNCTION norm(int) RETURNS int LANGUAGE plpgsql IMMUTABLE LEAKPROOF AS 'BEGIN RETURN $1; END';
CREATE TABLE r AS SELECT g AS k, repeat('x',100) p FROM generate_series(1, 2000) g;
CREATE INDEX ON r (norm(k), k);
CREATE TABLE o AS SELECT g AS k FROM generate_series(1, 20000) g;
ANALYZE r, o;
GRANT SELECT ON r, o TO regress_clerk;
REVOKE EXECUTE ON FUNCTION norm FROM PUBLIC;
SET LOCAL ROLE regress_clerk;
SET LOCAL enable_bitmapscan = off;
SELECT count(*) FROM o WHERE o.k = 0 OR EXISTS (SELECT FROM r WHERE norm(r.k) = o.k OFFSET 0);

-- name: work_mem_lowered_before_fetch
-- stock: t
-- A cache divides its memory at the start, and makes its table later.
CREATE TABLE o AS SELECT g AS k FROM generate_series(1, 8000) g;
ANALYZE o;
SET LOCAL work_mem = '4MB';
DECLARE c CURSOR FOR SELECT sum(length((SELECT repeat('x', 10000) || count(*) FROM generate_series(1, 1) i WHERE i < o.k)))
FROM (SELECT k / 2 AS k FROM o OFFSET 0) o;
SET LOCAL work_mem = '64kB';
MOVE 1 IN c;
SELECT coalesce(sum(total_bytes), 0) < 16e6 FROM pg_backend_memory_contexts WHERE name = 'pg_semijoin map';

-- name: sieve_postpones_initplan
-- stock: 2|, 4|0, 6|1, 8|2
-- The first run has no row of its key, but must start the InitPlan, which reads a setting.
CREATE TABLE o AS SELECT g AS id FROM generate_series(1, 4) g;
CREATE TABLE r AS SELECT g % 3 + 2 AS k, g % 9 AS v FROM generate_series(1, 9000) g;
ANALYZE o, r;
SET LOCAL app.v = 0;
SELECT set_config('app.v', (id * 2)::text, true), (SELECT max(v) FROM r WHERE r.v <= (SELECT current_setting('app.v')::int) AND r.k = o.id) FROM o;

-- name: skipped_run_then_peek
-- stock: 1|670, 1|670, 1|670, 2|0, 1|670, 3|0
-- If a cache answered run 5, run 6 would fetch an outer row before it finds its hash table empty.
CREATE TABLE fact AS SELECT i AS id, i % 300 AS k, 1 AS g, '1' AS v FROM generate_series(1, 20000) i;
INSERT INTO fact VALUES (0, 0, 3, 'n/a');
CREATE TABLE dim AS SELECT i AS k, g FROM generate_series(1, 10) i, generate_series(1, 2) g;
ANALYZE fact, dim;
SELECT x, (SELECT count(*) FROM fact f JOIN dim d USING (k) WHERE d.g = x AND f.g = x AND f.v::int > 0) FROM unnest('{1,1,1,2,1,3}'::int[]) x;

-- name: thinned_run_then_peek
-- stock: 1|0, 2|0
-- So it would if a lookup had given the run before no outer row.
CREATE TABLE fact AS SELECT i AS id, i % 3000 AS k, 1 AS g, '1' AS v FROM generate_series(1, 20000) i;
INSERT INTO fact VALUES (0, 0, 2, 'n/a');
CREATE TABLE dim AS SELECT -i AS k, i AS h, 1 AS g FROM generate_series(1, 10) i;
CREATE TABLE m AS SELECT generate_series(1, 10) AS h;
ANALYZE fact, dim, m;
SET LOCAL enable_nestloop = off;
SELECT x, (SELECT sum((SELECT count(*) FROM fact f JOIN dim d USING (k) WHERE d.g = x AND d.h = m.h AND f.g = x AND f.v::int > 0)) FROM m) FROM generate_series(1, 2) x;

-- name: setting_in_a_triggers_condition
-- stock: 0, 1, 2, 3, 4, 5, 6, 7
-- An AFTER trigger's condition is tested as each row is written.
CREATE TABLE o AS SELECT g AS id, g % 2 AS k FROM generate_series(1, 8) g;
CREATE TABLE r AS SELECT g % 2 AS k, g % 9 AS v FROM generate_series(1, 2000) g;
ANALYZE o, r;
CREATE TABLE log (id int, v int);
CREATE FUNCTION nop() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN RETURN NULL; END';
CREATE TRIGGER step AFTER INSERT ON log FOR EACH ROW WHEN (set_config('app.v', NEW.id::text, true) <> '') EXECUTE FUNCTION nop();
SET LOCAL app.v = 0;
INSERT INTO log SELECT id, (SELECT max(v) FROM r WHERE r.v <= current_setting('app.v')::int AND r.k = o.k) FROM o RETURNING v;

-- name: join_keeps_what_a_hash_keeps
-- stock: t, t
-- Stock hashes r once, whatever the volatile default or the fetches do to a stable function.
CREATE TABLE o AS SELECT g AS id FROM generate_series(1, 30) g;
CREATE TABLE l AS SELECT g AS id, g % 300 AS k FROM generate_series(1, 3000) g;
CREATE TABLE r AS SELECT g AS id, g % 250 AS k, now() - interval '1 day' AS at FROM generate_series(1, 20000) g;
CREATE TABLE log (n text DEFAULT set_config('app.v', '1', true), b bigint);
ANALYZE o, l, r;
SET LOCAL jit = off;
CREATE VIEW v AS SELECT (SELECT count(*) FROM l WHERE l.id % 100 = o.id
  AND NOT EXISTS (SELECT FROM r WHERE r.k = l.k AND r.id > l.id AND r.at < now())) FROM o;
INSERT INTO log (b) SELECT * FROM v;
SELECT pg_stat_get_xact_numscans('r'::regclass) <= 3;
DO $$ DECLARE c CURSOR FOR SELECT * FROM v; x record; BEGIN FOR x IN c LOOP END LOOP; END $$;
SELECT pg_stat_get_xact_numscans('r'::regclass) <= 6;

-- name: spilled_hash_is_not_kept
-- stock: 10030, 10030, 10030, 29996, 29995, 29994
-- Stock builds a hash table of several batches anew for each run, under the new time zone.
CREATE TABLE o AS SELECT g AS id FROM generate_series(1, 6) g;
CREATE TABLE l AS SELECT g AS id, g % 30 AS k FROM generate_series(1, 30000) g;
CREATE TABLE r AS SELECT g AS id, g % 30 AS k, date '2020-01-01' AS day,
  timestamptz '2020-01-01 05:00+00' AS at FROM generate_series(1, 20000) g;
ANALYZE o, l, r; SET LOCAL TimeZone = 'UTC'; SET LOCAL work_mem = '64kB';
DECLARE c CURSOR FOR SELECT (SELECT count(*) FROM l WHERE l.id > o.id
  AND NOT EXISTS (SELECT FROM r WHERE r.k = l.k AND r.id > l.id AND r.day < r.at)) FROM o;
FETCH 3 c; SET LOCAL TimeZone = 'Etc/GMT+10'; FETCH 3 c;

-- name: stable_function_reads_a_sequence
-- stock: 1|1, 2|2, 3|3, 4|4, 5|5, 6|6, 7|7, 8|8
-- No snapshot hides what nextval() does.
CREATE SEQUENCE s;
CREATE FUNCTION cur() RETURNS bigint STABLE LANGUAGE sql AS 'SELECT last_value FROM s';
CREATE TABLE o AS SELECT g AS id, g % 2 AS k FROM generate_series(1, 8) g;
CREATE TABLE r AS SELECT g % 2 AS k, g % 9 AS v FROM generate_series(1, 2000) g;
ANALYZE o, r;
SELECT nextval('s'), (SELECT max(v) FROM r WHERE r.v <= cur() AND r.k = o.k) FROM o;

-- name: setting_read_by_a_cte
-- stock: 1
-- The first row changes the time zone for the others.
CREATE TABLE l AS SELECT g AS k, date '2020-01-01' AS day, timestamptz '2020-01-01 05:00+00' AS at FROM generate_series(1, 2000) g;
CREATE TABLE r AS SELECT -g AS k FROM generate_series(1, 10000) g;
ANALYZE l, r; SET LOCAL TimeZone = 'UTC';
WITH c AS MATERIALIZED (SELECT k, day < at AS late FROM l) SELECT set_config('TimeZone', 'Etc/GMT+10', true) FROM c WHERE late AND (SELECT count(*) FROM r WHERE r.k = c.k) = 0 \g /dev/null
\echo :ROW_COUNT

-- name: setting_read_by_an_initplan
-- stock: 1
-- The InitPlan is first read after the first row has changed the time zone.
CREATE TABLE l AS SELECT g AS k, date '2020-01-01' AS day, timestamptz '2020-01-01 05:00+00' AS at FROM generate_series(1, 2000) g;
CREATE TABLE r AS SELECT -g AS k FROM generate_series(1, 10000) g;
ANALYZE l, r; SET LOCAL TimeZone = 'UTC';
SELECT set_config('TimeZone', 'Etc/GMT+10', true) FROM l WHERE (k = 1 OR (SELECT day < at FROM l LIMIT 1)) AND (SELECT count(*) FROM r WHERE r.k = l.k) = 0 \g /dev/null
\echo :ROW_COUNT

-- name: setting_read_beside_a_volatile_call
-- stock: 1
-- One condition is stable, and another volatile.
CREATE TABLE l AS SELECT g AS k, date '2020-01-01' AS day, timestamptz '2020-01-01 05:00+00' AS at FROM generate_series(1, 2000) g;
CREATE TABLE r AS SELECT -g AS k FROM generate_series(1, 50) g;
ANALYZE l, r; SET LOCAL TimeZone = 'UTC';
SELECT set_config('TimeZone', 'Etc/GMT+10', true) FROM l WHERE day < at AND clock_timestamp() > at AND NOT EXISTS (SELECT FROM r WHERE r.k = l.k) \g /dev/null
\echo :ROW_COUNT

-- name: hash_spills_unexpectedly
-- stock: 24030, 24030, 24030, 29996, 29995, 29994
-- The estimate gives one batch, but the rows need four.
CREATE TABLE o AS SELECT g AS id FROM generate_series(1, 6) g;
CREATE TABLE l AS SELECT g AS id, g % 30 AS k FROM generate_series(1, 30000) g;
CREATE TABLE r AS SELECT g AS id, g % 30 AS k, date '2020-01-01' AS day, timestamptz '2020-01-01 05:00+00' AS at FROM generate_series(1, 6000) g;
ANALYZE o, l, r; SET LOCAL TimeZone = 'UTC'; SET LOCAL work_mem = '64kB';
DECLARE c CURSOR FOR SELECT (SELECT count(*) FROM l WHERE l.id > o.id
  AND NOT EXISTS (SELECT FROM r WHERE r.k = l.k AND r.id > l.id AND r.day < r.at)) FROM o;
FETCH 3 c; SET LOCAL TimeZone = 'Etc/GMT+10'; FETCH 3 c;

-- name: subquery_scans_a_sequence
-- stock: 1
-- Only the first row finds the sequence unused.
CREATE SEQUENCE s;
CREATE TABLE l AS SELECT g AS k FROM generate_series(1, 2000) g;
CREATE TABLE r AS SELECT -g AS k FROM generate_series(1, 50) g;
ANALYZE l, r;
SELECT nextval('s') FROM l WHERE (SELECT NOT is_called FROM s WHERE l.k > 0) AND NOT EXISTS (SELECT FROM r WHERE r.k = l.k) \g /dev/null
\echo :ROW_COUNT

-- name: setting_read_by_json_constructor
-- needs: 16
-- stock: 1
-- JSON_ARRAY formats the time in the current zone.
CREATE TABLE l AS SELECT g AS k, timestamptz '2020-01-01 05:00+00' AS at FROM generate_series(1, 2000) g;
CREATE TABLE r AS SELECT -g AS k FROM generate_series(1, 50) g;
ANALYZE l, r; SET LOCAL TimeZone = 'UTC';
SELECT set_config('TimeZone', 'Etc/GMT+10', true) FROM l WHERE JSON_ARRAY(at RETURNING jsonb) = '["2020-01-01T05:00:00+00:00"]' AND clock_timestamp() > at AND NOT EXISTS (SELECT FROM r WHERE r.k = l.k) \g /dev/null
\echo :ROW_COUNT

-- name: system_column_in_scan_of_lookup
-- stock: 99, 99, 99
-- No kept row needs the column, but a run before the build does.
CREATE TABLE l AS SELECT g AS k FROM generate_series(1, 200) g;
CREATE TABLE r AS SELECT g % 100 AS k, g AS v FROM generate_series(1, 5000) g;
ANALYZE l, r;
SELECT count((SELECT max(v) FROM r WHERE r.xmax = 0 AND r.k = l.k)) FROM l;
SELECT count((SELECT max(v) FROM r WHERE r.cmin::text <> '' AND r.k = l.k)) FROM l;
SELECT count(*) FROM l WHERE k < 0 OR EXISTS (SELECT xmin FROM r WHERE r.k = l.k OFFSET 0);
