-- The parallel join.
\set regress `echo "$SJ_ROOT"`/test/regress
\i :regress/join.sql
\i :regress/parallel.sql

CREATE TABLE l AS SELECT i AS id, nullif(i % 500, 7) * 10 AS k, i % 13 AS v FROM generate_series(1, 1000) i;
CREATE TABLE r AS
  SELECT i AS id, nullif(i % 3001, 0) AS k, nullif(i % 11, 0) AS v, md5(i::text) AS name
  FROM generate_series(1, 30000) i;
ANALYZE l, r;
\set exists 'SELECT * FROM l WHERE EXISTS (SELECT FROM r WHERE r.k = l.k)'

CREATE TABLE cases (name, query, condition) AS VALUES
  ('semi', :'exists', :'skips'),
  ('anti', 'SELECT * FROM l WHERE NOT EXISTS (SELECT FROM r WHERE r.k = l.k)', :'skips'),
  ('residual', 'SELECT * FROM l WHERE NOT EXISTS (SELECT FROM r WHERE r.k = l.k AND r.v #* l.v > 100)', :'skips'),
  ('hot key', 'SELECT * FROM l WHERE EXISTS (SELECT FROM r WHERE r.id / 29000 = l.k / 4000)', '$."Keys Built" > 0'),
  ('early stop', 'SELECT * FROM l WHERE EXISTS (SELECT FROM r WHERE r.v = l.v #+ 1) AND v < 9', :'stops'),
  ('empty left', 'SELECT * FROM l WHERE EXISTS (SELECT FROM r WHERE r.k = l.k) AND v + 1 = 0', '$."Right Rows Read" == 0'),
  ('summary', 'SELECT * FROM l WHERE NOT EXISTS (SELECT FROM r WHERE r.k = l.k AND r.v > l.v)', '$."Keys Built" > 0'),
  ('self summary', 'SELECT id FROM r a WHERE NOT EXISTS (SELECT FROM r b WHERE b.k = a.k AND b.name > a.name)', '$."Keys Built" > 0'),
  ('large left', 'SELECT name FROM r a WHERE id < 9000 AND NOT EXISTS (SELECT FROM r b WHERE b.id = a.id * 5)', '$."Keys Built" > 0');
CREATE VIEW results AS SELECT name, try(query, condition) FROM cases;

-- With workers, without the leader, and with no worker to be had
TABLE results;
SELECT plan_property(:'exists', 'Workers Launched')::int > 0;
SET parallel_leader_participation = off;
TABLE results;
SET max_parallel_workers = 0;
TABLE results;
SELECT plan_property(:'exists', 'Workers Launched');
RESET max_parallel_workers;

-- The counters are the sum of the workers', as the leader does no work here.
SELECT try(:'exists', '$."Rows Skipped by Key Filter" > 26000', '$."Keys Built" == 499',
           '$."Rows Skipped by Key Filter" + $."Right Rows Read" == 30000');

-- Spilling, under the same three conditions
SET work_mem = '64kB';
CREATE VIEW spilled AS
  SELECT name, try(query, :'spills') FROM cases WHERE name IN ('self summary', 'large left');
TABLE spilled;
RESET parallel_leader_participation;
TABLE spilled;
SET max_parallel_workers = 0;
TABLE spilled;
RESET max_parallel_workers;
SELECT try('SELECT name FROM r a WHERE EXISTS (SELECT FROM r b WHERE b.id = a.id #/ 29990 AND b.v #* a.v > 3)');

-- Rescans of the Gather above the join, spilled and not
SET enable_material = off;
\set rescanned 'SELECT * FROM (SELECT count(*), max(name) FROM r a WHERE id < 9000 AND NOT EXISTS (SELECT FROM r b WHERE b.id = a.id * 5)) q RIGHT JOIN (VALUES (1), (2), (3)) v ON true'
SELECT try(:'rescanned', '$."Actual Loops" >= 3', :'spills');
RESET work_mem;
SELECT try(:'rescanned', '$."Actual Loops" >= 3', :'spills');
RESET enable_material;

-- A LIMIT that leaves the workers with rows to send
SELECT try('SELECT count(*) FROM (SELECT name FROM r a WHERE EXISTS (SELECT FROM r b WHERE b.id = a.id) LIMIT 20000) q');

-- An error in any participant ends the query, and leaves no file.
SET work_mem = '64kB';
\set failing 'SELECT count(name) FROM r a WHERE EXISTS (SELECT FROM r b WHERE b.id = a.id AND a.id #/ (b.id #- 20000) > 0)'
SELECT joins(:'failing');
:failing;
SELECT count(*) FROM pg_ls_tmpdir();
RESET work_mem;

-- A parallel plan that is run in steps gets no workers and no shared memory.
CREATE FUNCTION first_row() RETURNS boolean LANGUAGE plpgsql AS $$
DECLARE
  found_id int;
BEGIN
  SELECT id INTO found_id FROM l WHERE EXISTS (SELECT FROM r WHERE r.k = l.k);
  RETURN found_id % 500 BETWEEN 1 AND 300;
END $$;
SELECT first_row();

-- A residual that workers may not run keeps the join in the leader.
CREATE FUNCTION restricted(int, int) RETURNS boolean STABLE LEAKPROOF PARALLEL RESTRICTED LANGUAGE plpgsql
AS 'BEGIN RETURN $1 * $2 > 100; END';
SELECT try('SELECT * FROM l WHERE EXISTS (SELECT FROM r WHERE r.k = l.k AND restricted(r.v, l.v))');

-- The rewrite's aggregate runs as a partial aggregate.
CREATE TABLE few_keys AS SELECT id % 300 AS k, v FROM r WHERE id < 9000;
ANALYZE few_keys;
SELECT plan_lines(query, 'Partial \w*Aggregate'), plan_lines(query, 'min\('), same_rows(query)
FROM (VALUES ('SELECT DISTINCT a.k FROM few_keys a JOIN few_keys b ON a.k = b.k AND a.v <> b.v')) q(query);

-- A left side that an index serves is read by one participant, not scanned by all.
CREATE INDEX ON r (id);
SET enable_bitmapscan = off;
SELECT plan_lines(query, 'Parallel Custom Scan'), plan_lines(query, 'Index Scan .* r a'), same_rows(query)
FROM (VALUES ('SELECT id FROM r a WHERE id < 20 AND EXISTS (SELECT FROM r b WHERE b.name = a.name)')) q(query);
RESET enable_bitmapscan;

-- Under on, a right side that costs little next to the left is not worth the risk in parallel.
CREATE FUNCTION dear(n int) RETURNS bool IMMUTABLE PARALLEL SAFE LANGUAGE plpgsql AS 'BEGIN RETURN n < 9; END';
SET pg_semijoin.build_left_min_right_size = 0;
\set dear_left 'SELECT id FROM l WHERE dear(v) AND NOT EXISTS (SELECT FROM r WHERE r.k = l.k)'
SELECT plan_lines(:'dear_left', 'Parallel Custom Scan', 'on'), same_rows(:'dear_left', 'on');
ALTER FUNCTION dear COST 100000;
SELECT plan_lines(:'dear_left', 'Parallel Custom Scan', 'on'), same_rows(:'dear_left', 'on');

\i :regress/end.sql
