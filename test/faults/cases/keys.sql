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
SET LOCAL statement_timeout = '5s';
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
