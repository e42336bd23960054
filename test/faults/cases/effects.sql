-- Side effects, which must happen as often as in stock.

-- name: effects_out_of_sight
-- stock: t, 200000
CREATE TABLE a (k int, v int);
CREATE TABLE b (k int);
CREATE SEQUENCE seq;
INSERT INTO a SELECT g % 10, g FROM generate_series(1, 1000) g;
INSERT INTO b SELECT g % 10 FROM generate_series(1, 2000) g;
ANALYZE a, b;
SELECT nextval('seq') > ALL (SELECT -a.v FROM a JOIN b ON b.k = a.k);
SELECT last_value FROM seq;

-- name: cached_plan_outlives_nested_function
-- stock: 500, 500, 30000
CREATE TABLE l (id int PRIMARY KEY);
CREATE TABLE r (k int);
CREATE SEQUENCE seq;
INSERT INTO l SELECT generate_series(1, 500);
INSERT INTO r SELECT g % 500 + 1 FROM generate_series(1, 30000) g;
ANALYZE l, r;
CREATE FUNCTION g(int) RETURNS bool LANGUAGE sql STABLE AS 'SELECT $1 > 0';
CREATE FUNCTION f(int) RETURNS bool LANGUAGE sql STABLE AS 'SELECT g($1)';
PREPARE changed_function AS SELECT count(DISTINCT l.id) FROM l LEFT JOIN r ON r.k = l.id AND f(r.k);
EXECUTE changed_function;
CREATE OR REPLACE FUNCTION g(int) RETURNS bool LANGUAGE sql VOLATILE AS $$SELECT $1 + nextval('seq') > 0$$;
EXECUTE changed_function;
DEALLOCATE changed_function;
SELECT last_value FROM seq;

-- name: effect_inside_inlined_function
-- stock: 500, 30000
CREATE TABLE l AS SELECT generate_series(1, 500) AS id;
CREATE TABLE r AS SELECT g % 500 + 1 AS k FROM generate_series(1, 30000) g;
CREATE SEQUENCE seq;
ANALYZE l, r;
CREATE FUNCTION numbered() RETURNS SETOF r LANGUAGE sql STABLE AS $$SELECT * FROM r WHERE nextval('seq') > 0$$;
SELECT count(DISTINCT l.id) FROM l JOIN numbered() n ON n.k = l.id;
SELECT last_value FROM seq;

-- name: effect_in_outer_query
-- stock: 500, 30000
-- The view's level has no side effect until the planner merges it with the one above.
CREATE TABLE l AS SELECT generate_series(1, 500) AS id;
CREATE TABLE r AS SELECT g % 500 + 1 AS k FROM generate_series(1, 30000) g;
CREATE SEQUENCE seq;
ANALYZE l, r;
CREATE FUNCTION counted(int) RETURNS int LANGUAGE sql STABLE AS $$SELECT $1 + 0 * nextval('seq')::int$$;
CREATE VIEW joined AS SELECT l.id FROM l JOIN r ON r.k = l.id;
SELECT count(DISTINCT counted(id)) FROM joined;
SELECT last_value FROM seq;

-- name: stable_function_tried_at_start
-- stock: f
CREATE TABLE l AS SELECT generate_series(1, 300) AS id;
CREATE TABLE r AS SELECT generate_series(1, 1000) AS k;
ANALYZE l, r;
CREATE SEQUENCE s;
CREATE VIEW next_number AS SELECT nextval('s');
SELECT CASE WHEN count(*) < 0 THEN table_to_xml('next_number', true, true, '') END
FROM l WHERE (SELECT count(*) FROM r WHERE r.k = l.id) > 0;
SELECT is_called FROM s;

-- name: setting_changed_by_output
-- stock: 1
-- The first row that comes out changes the zone in which a date is compared with a time.
CREATE TABLE l AS SELECT g AS k, date '2020-01-01' AS day FROM generate_series(1, 2000) g;
CREATE TABLE r AS SELECT g AS k, timestamptz '2020-01-01 05:00+00' AS at FROM generate_series(1, 2000) g;
ANALYZE l, r;
SET LOCAL TimeZone = 'UTC';
SELECT count(zone) FROM (
SELECT set_config('TimeZone', 'Etc/GMT+10', true) AS zone FROM l
WHERE (SELECT count(*) FROM r WHERE r.k = l.k AND r.at < l.day) = 0) s;

-- name: effect_in_sql_function_of_domain
-- stock: 200, 20000
-- The function is labelled stable, but its body is not.
CREATE SEQUENCE seq;
CREATE TABLE l AS SELECT g AS id FROM generate_series(1, 200) g;
CREATE TABLE r AS SELECT g % 200 + 1 AS k FROM generate_series(1, 20000) g;
CREATE FUNCTION counted(int) RETURNS bool LANGUAGE sql STABLE AS $$SELECT $1 + nextval('seq') > 0$$;
CREATE DOMAIN d AS int CHECK (counted(VALUE));
ANALYZE l, r;
SELECT count(*) FROM l WHERE (SELECT count(*) FROM r WHERE r.k::d > 0 AND r.k = l.id) > 1;
SELECT last_value FROM seq;

-- name: filter_spares_rows_of_a_cte
-- stock: 10, 5000
-- The CTE runs as far as the last fact needs it to.
CREATE SEQUENCE s;
CREATE TABLE fact AS SELECT g AS id, g AS a FROM generate_series(1, 5000) g;
CREATE TABLE dim AS SELECT generate_series(1, 10) AS id;
ANALYZE fact, dim;
WITH c AS MATERIALIZED (SELECT g, nextval('s') FROM generate_series(1, 9000) g)
SELECT count(*) FROM fact f JOIN dim USING (id) WHERE EXISTS (SELECT FROM c WHERE c.g >= f.a OFFSET 0);
SELECT last_value FROM s;

-- name: filter_spares_locks_of_a_cte
-- stock: 10, 10
-- Only a fact that joins nothing reads the CTE.
CREATE TABLE fact AS SELECT g AS id, g AS a FROM generate_series(1, 5000) g;
CREATE TABLE dim AS SELECT generate_series(1, 10) AS id;
CREATE TABLE jobs AS SELECT generate_series(1, 10) AS id;
ANALYZE fact, dim;
WITH c AS (SELECT id FROM jobs FOR UPDATE)
SELECT count(*) FROM fact f JOIN dim USING (id) WHERE a <> 1500 OR a > (SELECT count(*) FROM c);
SELECT count(*) FROM jobs WHERE xmax <> 0;

-- name: lookup_spares_rows_of_a_cte
-- stock: 50, 9000
-- Only a row with another key reads the CTE.
CREATE SEQUENCE s;
CREATE TABLE r AS SELECT g AS k, g AS a FROM generate_series(1, 5000) g;
CREATE TABLE o AS SELECT generate_series(1, 50) AS id;
ANALYZE r, o;
WITH c AS MATERIALIZED (SELECT g, nextval('s') FROM generate_series(1, 9000) g)
SELECT sum((SELECT count(*) FROM r WHERE (r.a <> o.id * 100 OR o.id < 40 OR r.a > (SELECT count(*) FROM c)) AND r.k = o.id + 0 + 0 + 0 + 0 + 0)) FROM o;
SELECT last_value FROM s;
