LOAD 'pg_semijoin';
\pset format unaligned
\pset tuples_only on
SET max_parallel_workers_per_gather = 0;
SET jit = off;
SET pg_semijoin.mode = on;

CREATE ROLE regress_keys_member;
CREATE ROLE regress_keys_other;
CREATE TABLE docs AS SELECT g AS id, g % 3000 AS project, (g % 3000)::numeric AS code, g % 5000 AS author
FROM generate_series(1, 30000) g;
ALTER TABLE docs ADD PRIMARY KEY (id), ENABLE ROW LEVEL SECURITY;
CREATE INDEX ON docs (project);
CREATE INDEX ON docs (code);
CREATE INDEX ON docs (author);
CREATE TABLE members AS SELECT g AS project, g % 500 AS who, g < 2000 AS active FROM generate_series(0, 2999) g;
ALTER TABLE members ADD PRIMARY KEY (project), ENABLE ROW LEVEL SECURITY;
CREATE INDEX ON members (who);
VACUUM ANALYZE docs, members;
GRANT ALL ON docs, members TO regress_keys_member, regress_keys_other;
CREATE POLICY active ON members TO regress_keys_member USING (active);
CREATE POLICY inactive ON members TO regress_keys_other USING (NOT active);

CREATE FUNCTION me() RETURNS int STABLE LANGUAGE sql AS $$SELECT current_setting('app.who')::int$$;
CREATE FUNCTION my_projects() RETURNS SETOF int STABLE LANGUAGE plpgsql
  AS $$BEGIN RETURN QUERY SELECT project FROM members WHERE who = me(); END$$;
CREATE FUNCTION spy(p int) RETURNS bool STABLE LANGUAGE plpgsql COST 0.001
  AS $$BEGIN IF p >= 2000 OR p % 500 <> me() THEN RAISE 'saw project %', p; END IF; RETURN true; END$$;
CREATE FUNCTION keyed(query text) RETURNS text LANGUAGE sql AS $$
  SELECT coalesce('runs by keys: ' || plan_property(query, 'Runs by Keys'), 'no node') || '; ' || same_rows(query)
$$;
CREATE POLICY p ON docs USING (false);
CREATE FUNCTION under(policy text, test text DEFAULT 'keyed') RETURNS SETOF text LANGUAGE plpgsql AS $$
BEGIN
  EXECUTE format('ALTER POLICY p ON docs USING (%s)', policy);
  SET LOCAL ROLE regress_keys_member;
  RETURN NEXT policy;
  RETURN QUERY EXECUTE format('SELECT label || %I(query) FROM unnest($1, $2) t (label, query)', test)
  USING ARRAY['  read: ', '  page: ', '  write: '],
        ARRAY['SELECT * FROM docs WHERE spy(project)',
              'SELECT array_agg(id) FROM (SELECT * FROM docs ORDER BY id DESC LIMIT 39) s',
              'UPDATE docs SET code = 0 WHERE spy(project) RETURNING id'];
  RESET ROLE;
END $$;
SET app.who = 7;

SELECT under('project IN (SELECT project FROM members WHERE who = (SELECT me()))');
SELECT under('project IN (SELECT my_projects())');
SELECT under('EXISTS (SELECT FROM members m WHERE m.project = docs.project AND who = me())');
SELECT under('me() IN (SELECT who FROM members m WHERE m.project = docs.project)');
SELECT under('(me(), project) IN (SELECT who, project FROM members)');
SELECT under('(SELECT who FROM members m WHERE m.project = docs.project) = me()');
SELECT under('me() = 1 OR me() IN (SELECT who FROM members m WHERE m.project = docs.project)');
SELECT under('(SELECT active FROM members m WHERE m.project = docs.project AND who = (SELECT me()))');
SELECT under('project = 7 + 500 * (me() - 7) AND id IN (SELECT 7 UNION SELECT 3007) OR me() = 1');
SELECT under('author = me() + 5000 OR project IN (SELECT my_projects())');

-- Keys come from a table only if its own policy can be applied to them.
ALTER POLICY active ON members USING (project IN (SELECT generate_series(0, 1999)));
SELECT under('me() IN (SELECT who FROM members m WHERE m.project = docs.project)');
SELECT under('project IN (SELECT project FROM members WHERE who = me())');
ALTER POLICY active ON members USING (active);

-- A value is computed only where stock computes it, and anew for each FETCH.
ALTER POLICY p ON docs USING (project IN (SELECT generate_series(0, 2999)) OR me() = 1);
SET ROLE regress_keys_member;
SET app.who = 'nobody';
SELECT same_rows('SELECT count(*) FROM docs', 'force');
RESET ROLE;
ALTER POLICY p ON docs USING (author = me() OR project IN (SELECT -1));
CREATE FUNCTION fetch_as_two(mode text, OUT ids int[]) LANGUAGE plpgsql AS $$
DECLARE
  rows refcursor;
  id int;
BEGIN
  PERFORM use_mode(mode), set_config('app.who', '7', true);
  OPEN rows NO SCROLL FOR EXECUTE 'SELECT id FROM docs';
  LOOP
    FETCH rows INTO id;
    EXIT WHEN NOT FOUND;
    ids := ids || id;
    PERFORM set_config('app.who', '3', true);
  END LOOP;
END $$;
SET ROLE regress_keys_member;
SELECT fetch_as_two('off');
SELECT fetch_as_two('force');
SET app.who = 7;
SELECT keyed('SELECT id FROM docs');
RESET ROLE;

-- Several permissive policies; a cached plan follows the setting and the role.
CREATE POLICY own ON docs USING (author = (SELECT me()));
SET ROLE regress_keys_member;
SELECT same_rows('SELECT * FROM docs'), same_rows('DELETE FROM docs RETURNING id');
RESET ROLE;
ALTER POLICY p ON docs USING ((SELECT me()) = 1 OR project IN (SELECT project FROM members WHERE who = me()));
SET ROLE regress_keys_member;
SELECT keyed('SELECT * FROM docs');
SELECT keyed('DELETE FROM docs RETURNING id');
PREPARE total AS SELECT count(*), sum(id) FROM docs;
SELECT keyed('EXECUTE total');
SET app.who = 8;
SELECT keyed('EXECUTE total');
EXECUTE total;
SET app.who = 1;
SELECT keyed('EXECUTE total');
SET app.who = 8;
SET ROLE regress_keys_other;
SELECT keyed('EXECUTE total');
EXECUTE total;
SET app.who = 'nobody';
EXECUTE total;
SET app.who = 7;

-- Nothing tells how many hidden rows a key finds.
SELECT plan_property('TABLE docs', 'Runs by Keys'), plan_property('TABLE docs', 'Rows Found by Keys') IS NULL;
RESET ROLE;
ALTER POLICY p ON docs USING (id % 2 = 0);
SET ROLE regress_keys_member;
SELECT reason FROM pg_semijoin_explain('SELECT * FROM docs WHERE author IN (SELECT generate_series(1, 3)) OR project = 1')
WHERE feature = 'keys_to_index';
RESET ROLE;
ALTER POLICY p ON docs USING (project IN (SELECT project FROM members WHERE who = me()));

-- The subquery's privileges hold.
REVOKE ALL ON members FROM regress_keys_other;
SET ROLE regress_keys_other;
EXECUTE total;
RESET ROLE;
DROP POLICY own ON docs;

-- The equality of numeric is not leakproof.
ALTER POLICY p ON docs USING (code IN (SELECT project FROM members WHERE who = me()));
SET ROLE regress_keys_member;
SELECT reason FROM pg_semijoin_explain('SELECT * FROM docs') WHERE feature = 'keys_to_index';
RESET ROLE;

DROP TABLE docs, members;
DROP FUNCTION me, my_projects, spy, keyed, under, fetch_as_two;
DROP ROLE regress_keys_member, regress_keys_other;
