-- name: keys_under_or_once_each
-- A row that passes two arms, or matches a repeated key, comes out once; NOT sees the NULL key.
CREATE TABLE t AS SELECT g AS id, g % 500 AS owner FROM generate_series(1, 2000) g;
CREATE INDEX ON t (id);
CREATE INDEX ON t (owner);
CREATE TABLE picks AS SELECT id FROM unnest(ARRAY[7, 7, 507, 12, NULL, 9999]) id;
ANALYZE t, picks;
SELECT 'or', id FROM t WHERE id IN (SELECT id FROM picks) OR owner = 7;
SELECT 'not in', id FROM t WHERE id NOT IN (SELECT id FROM picks) OR owner = 7;
SELECT 'not exists', count(*) FROM t WHERE NOT EXISTS (SELECT FROM picks p WHERE p.id = t.id) OR owner = 7;

-- name: keys_that_are_arrays
-- An array of array keys is flattened, and cannot hold keys of different lengths.
CREATE TABLE t AS SELECT g AS id, CASE WHEN g % 2 = 0 THEN ARRAY[g] ELSE ARRAY[g, g] END AS path FROM generate_series(1, 1000) g;
CREATE INDEX ON t (id);
CREATE INDEX ON t (path);
CREATE TABLE picks (path int[]);
INSERT INTO picks VALUES ('{2}'), ('{3,3}'), ('{5}'), ('{}'), (NULL);
ANALYZE t, picks;
SELECT id FROM t WHERE path IN (SELECT path FROM picks) OR id = 900;

-- name: keys_from_subquery_never_run
-- Every row of the tenant passes the first arm, so stock never runs the subquery, which would fail.
CREATE TABLE t AS SELECT g AS id, g % 100 AS owner, g % 100 = 7 AS tenant FROM generate_series(1, 2000) g;
CREATE INDEX ON t (id);
CREATE INDEX ON t (owner);
CREATE TABLE picks AS SELECT code FROM unnest(ARRAY['1', 'two', '3']) code;
ANALYZE t, picks;
SELECT count(*) FROM t WHERE tenant AND (owner = 7 OR id IN (SELECT code::int FROM picks));

-- name: keys_in_policy_follow_the_setting
-- A cached plan must read the keys again, through the subquery's own policy, before a leaky qual runs.
CREATE TABLE docs AS SELECT g AS id, g % 100 AS project FROM generate_series(1, 1000) g;
CREATE INDEX ON docs (project);
CREATE TABLE members AS SELECT g AS project, g % 25 AS who, g < 50 AS active FROM generate_series(0, 99) g;
ANALYZE docs, members;
ALTER TABLE docs ENABLE ROW LEVEL SECURITY;
ALTER TABLE members ENABLE ROW LEVEL SECURITY;
CREATE POLICY p ON members USING (active);
CREATE POLICY p ON docs USING (project IN (SELECT project FROM members WHERE who = current_setting('app.who')::int));
CREATE FUNCTION spy(p int) RETURNS bool STABLE LANGUAGE plpgsql COST 0.001
  AS $$BEGIN IF p >= 50 OR p % 25 <> current_setting('app.who')::int THEN RAISE 'leak'; END IF; RETURN true; END$$;
CREATE FUNCTION total() RETURNS bigint LANGUAGE plpgsql AS $$BEGIN RETURN (SELECT sum(id) FROM docs WHERE spy(project)); END$$;
GRANT SELECT ON docs, members TO regress_traps_reader;
SET LOCAL ROLE regress_traps_reader;
SET LOCAL app.who = 3;
SELECT 3, total();
SET LOCAL app.who = 4;
SELECT 4, total();
SET LOCAL app.who = 99;
SELECT 99, total();
