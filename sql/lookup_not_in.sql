-- NOT IN probes an index or filters its scan wherever it stands, and can go back to hashing.
LOAD 'pg_semijoin';

SET jit = off;
SET max_parallel_workers_per_gather = 0;
CREATE SCHEMA lookup_not_in;
SET search_path = lookup_not_in, public;
SET pg_semijoin.mode = off;
SET pg_semijoin.subquery_lookup = force;

CREATE FUNCTION outcome(query text) RETURNS text LANGUAGE sql AS $$
  SELECT concat_ws(', ', same_rows(query), string_agg(way, ', '))
  FROM plan_json(query, 'ANALYZE, VERBOSE, TIMING OFF') plan,
       (VALUES ('Index Probes', 'index'), ('Probes', 'built'), ('Hashed At Run', 'hashed')) ways(counter, way)
  WHERE EXISTS (SELECT FROM plan_values(plan, counter) value WHERE value::bigint > 0)
$$;

CREATE TABLE l AS SELECT g AS id, nullif(g * 3, 12) AS k, 't' || g AS t FROM generate_series(1, 40) g;
CREATE TABLE longer AS SELECT g AS id, nullif(g * 3, 12) AS k FROM generate_series(1, 200) g;
CREATE TABLE r AS
SELECT g AS id, CASE WHEN g <> 5000 THEN g % 100 * 2 END::bigint AS k, ('t' || g % 30)::varchar AS t, g % 10 AS v
FROM generate_series(1, 6000) g;
CREATE TABLE bare AS TABLE r;
CREATE INDEX ON r (k);
CREATE INDEX ON r (t, v);
CREATE TABLE parts (id int, k bigint) PARTITION BY HASH (id);
CREATE TABLE parts_0 PARTITION OF parts FOR VALUES WITH (MODULUS 2, REMAINDER 0);
CREATE TABLE parts_1 (k bigint, id int);
ALTER TABLE parts ATTACH PARTITION parts_1 FOR VALUES WITH (MODULUS 2, REMAINDER 1);
INSERT INTO parts SELECT id, k FROM r;
CREATE INDEX ON parts (k);
VACUUM ANALYZE l, longer, r, bare, parts;

CREATE VIEW cases (name, query) AS VALUES
  ('delete', 'DELETE FROM l WHERE k NOT IN (SELECT k FROM r WHERE k IS NOT NULL) RETURNING id'),
  ('update under or', 'UPDATE l SET t = NULL WHERE id = 4 OR k NOT IN (SELECT k FROM r WHERE id <> 5000) RETURNING id'),
  ('a NULL', 'SELECT id, k NOT IN (SELECT k FROM r), k IN (SELECT k FROM r WHERE v < 5) FROM l'),
  ('no rows', 'SELECT id, k NOT IN (SELECT k FROM r WHERE v < id - id) FROM l'),
  ('no rows, harmlessly', 'SELECT id, k NOT IN (SELECT k FROM r WHERE v > id AND v <> 99) FROM l'),
  ('all', 'SELECT id, k <> ALL (SELECT k FROM r WHERE v > 0) FROM l'),
  ('text', 'SELECT id, t NOT IN (SELECT t FROM r) FROM l'),
  ('many rows', 'SELECT id, k NOT IN (SELECT k FROM r WHERE v > 0) FROM longer'),
  ('partitions', 'SELECT id, k NOT IN (SELECT k FROM parts WHERE id < 5000) FROM l'),
  ('from partitions', 'DELETE FROM parts WHERE id < 30 AND id NOT IN (SELECT k FROM r WHERE v > 0) RETURNING id'),
  ('and many rows', 'DELETE FROM parts WHERE id < 300 AND id NOT IN (SELECT k FROM r WHERE v > 0) RETURNING id'),
  ('no index', 'SELECT id, k NOT IN (SELECT k FROM bare WHERE k IS NOT NULL) FROM l'),
  ('no index, a NULL', 'SELECT id, k NOT IN (SELECT k FROM bare) FROM l WHERE id > 2'),
  ('no index, NULL first', 'SELECT id, k NOT IN (SELECT k FROM bare WHERE k > 150) FROM l WHERE id >= 4'),
  ('a qual that can fail', 'SELECT id, k NOT IN (SELECT k FROM r WHERE 1 / (id - 7000) = 0) FROM l'),
  ('stable', 'SELECT id, k NOT IN (SELECT k FROM r WHERE t <> current_setting(''work_mem'')) FROM l'),
  ('left value computed', 'SELECT id, k + 1 NOT IN (SELECT k FROM r WHERE v > 0), t || '''' NOT IN (SELECT t FROM r) FROM l'),
  ('and failing', 'SELECT id, 1 / (id - 2) NOT IN (SELECT k FROM r WHERE v > id AND v <> 99) FROM l'),
  ('distinct', 'SELECT id, k NOT IN (SELECT DISTINCT k FROM r WHERE v > 0), k NOT IN (SELECT k FROM r GROUP BY k) FROM l'),
  ('computed', 'SELECT id, k NOT IN (SELECT k + 1 FROM r) FROM l');

-- Stock hashes these.
SELECT name, outcome(query) FROM cases;

-- A window function or an aggregate cannot be compiled a second time, for the way back.
SELECT outcome(format('SELECT %s NOT IN (SELECT k FROM r WHERE v > 0) FROM l GROUP BY id', value))
FROM unnest(ARRAY['row_number() OVER (ORDER BY id)', 'sum(k)', 'id']) value;

-- An operator whose function is inlined may be more than one test of a column.
CREATE FUNCTION equal_and_negative(a int, b bigint) RETURNS bool LANGUAGE sql IMMUTABLE AS 'SELECT a = b AND b < 0';
CREATE OPERATOR === (LEFTARG = int, RIGHTARG = bigint, FUNCTION = equal_and_negative);
SELECT outcome('SELECT id, k === ANY (SELECT k FROM bare WHERE v = 1) FROM l');

-- And with less memory it rescans the larger ones.
SET work_mem = '64kB';
SET hash_mem_multiplier = 1;
SELECT name, outcome(query) FROM cases;

-- A value must not find the row that stands in for a NULL on the left, whatever its hash.
SELECT outcome('SELECT g, g NOT IN (SELECT id + 0 FROM bare) FROM unnest(ARRAY[1, 2, NULL, 65536, 65537, -2147418112, 0]) g');

-- Values that were not guessed do not take the scan past the row at which stock stops.
CREATE TABLE halves (x int) PARTITION BY RANGE (x);
CREATE TABLE halves_0 PARTITION OF halves FOR VALUES FROM (0) TO (5000);
CREATE TABLE halves_1 PARTITION OF halves DEFAULT;
INSERT INTO halves VALUES (4001), (4002), (4003), (5900);
CREATE TABLE cast_late AS SELECT id, CASE WHEN id = 5900 THEN 'n/a' ELSE '1' END AS t FROM r;
VACUUM ANALYZE halves, cast_late;
SELECT same_rows('SELECT x IN (SELECT id FROM cast_late WHERE t::bool OR id > 0) FROM halves LIMIT 3');
RESET work_mem;
RESET hash_mem_multiplier;

SELECT btrim(line) FROM unnest(explain_under('COSTS OFF', 'SELECT k NOT IN (SELECT k FROM r) FROM l', NULL)) line
WHERE line ~ 'Lookup ';

-- The index is not held open, so it can be dropped between two fetches.
BEGIN;
DECLARE page NO SCROLL CURSOR FOR SELECT id, k NOT IN (SELECT k FROM r WHERE v > 0) AS missing FROM l;
FETCH 2 FROM page;
DROP INDEX r_k_idx;
FETCH 4 FROM page;
ROLLBACK;

-- An index's predicate locks are not those of stock's scan.
BEGIN ISOLATION LEVEL SERIALIZABLE;
SELECT outcome(query) FROM cases WHERE name = 'delete';
ROLLBACK;

SET client_min_messages = warning;
DROP SCHEMA lookup_not_in CASCADE;
