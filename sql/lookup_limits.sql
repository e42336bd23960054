-- Where lookups and the result cache stop: deep and wide plans, stable functions, hidden rows and files.
LOAD 'pg_semijoin';

SET client_min_messages = warning;
SET jit = off;
SET statement_timeout = '60s';
SET max_parallel_workers_per_gather = 0;
CREATE SCHEMA lookup_limits;
SET search_path = lookup_limits, public;

SET pg_semijoin.mode = off;
SET pg_semijoin.subquery_lookup = force;

CREATE FUNCTION outcome(query text) RETURNS text LANGUAGE sql AS $$
  SELECT concat_ws(', ', same_rows(query),
                   CASE WHEN plan_property(query, 'Probes')::int > 0 THEN 'probed' END,
                   CASE WHEN plan_property(query, 'Cache Hits')::int > 0 THEN 'cached' END)
$$;

CREATE TABLE l AS SELECT g AS id, g % 10 AS k FROM generate_series(1, 40) g;
CREATE TABLE r AS SELECT g AS id, g % 10 AS k, md5(g::text) AS t FROM generate_series(1, 8000) g;
CREATE TABLE parts (id int, k int) PARTITION BY HASH (id);
DO $$ BEGIN
  FOR i IN 0 .. 3 LOOP
    EXECUTE format('CREATE TABLE parts_%s PARTITION OF parts FOR VALUES WITH (MODULUS 4, REMAINDER %1$s)', i);
  END LOOP;
END $$;
INSERT INTO parts TABLE l;
ANALYZE l, r, parts;

-- These would never end if a walk of the plan came to each subquery twice.
SELECT plan_lines(query, '\(Lookup\)') AS lookups, outcome(query)
FROM (SELECT 'SELECT id FROM l d0 WHERE ' ||
             string_agg(format('0 < (SELECT sum(k + 1) FROM l d%s WHERE d%1$s.id = d%s.id AND ', g, g - 1), '' ORDER BY g) ||
             'true' || repeat(')', 48)
      FROM generate_series(1, 48) g) cases(query);
-- The partitions of each level share the next.
SELECT plan_lines(query, '\(Lookup\)') AS lookups, outcome(query)
FROM (SELECT 'SELECT id FROM parts d0 WHERE ' ||
             string_agg(format('0 < (SELECT sum(id) FROM parts d%s WHERE d%1$s.k = d%s.k AND ', g, g - 1), '' ORDER BY g) ||
             'true' || repeat(')', 4)
      FROM generate_series(1, 4) g) cases(query);

-- A stable function is kept unless something in the statement could change its result.
CREATE TABLE log (n bigint);
SELECT name, outcome(format(query, '(SELECT count(*) FROM r WHERE r.k = l.k AND t <> current_setting(''work_mem''))'))
FROM (VALUES
  ('alone', 'SELECT %s FROM l'),
  ('in a plain write', 'INSERT INTO log SELECT %s FROM l RETURNING n'),
  ('with a volatile call', 'SELECT %s, random() < 2 FROM l')) cases(name, query);
-- The server keeps an InitPlan's result itself.
SELECT outcome('SELECT (SELECT count(*) FROM r WHERE r.k = l.k AND t <> (SELECT current_setting(''work_mem''))), random() < 2 FROM l');

-- Under temp_file_limit, a lookup that outgrows its memory gives up.
SET work_mem = 64;
\set wide 'SELECT id, (SELECT max(t) FROM r WHERE r.k = l.k AND r.id > l.id) FROM l'
SELECT outcome(:'wide'), plan_property(:'wide', 'Disk Usage', nth => 2)::int > 0 AS spilled;
SET temp_file_limit = '1GB';
SELECT same_rows(:'wide'), plan_property(:'wide', 'Disk Usage', nth => 2)::int > 0 AS spilled;
-- So does the node that keeps the rows of a looped join.
BEGIN;
SET LOCAL pg_semijoin.mode = force;
SET LOCAL pg_semijoin.subquery_lookup = off;
SET LOCAL temp_file_limit = -1;
\set looped 'SELECT l.id, max(r.t) FROM l LEFT JOIN r ON r.k >= l.k AND EXISTS (SELECT FROM r o WHERE o.id = r.id) WHERE l.id * 0 = 0 AND l.id < 4 GROUP BY 1'
SELECT plan_lines(:'looped', '\(Materialize\)') AS kept, same_rows(:'looped');
DECLARE c CURSOR FOR :looped ORDER BY 1;
SET LOCAL temp_file_limit = '1GB';
FETCH ALL FROM c;
SET LOCAL pg_semijoin.mode = off;
:looped ORDER BY 1;
ROLLBACK;
RESET temp_file_limit;
RESET work_mem;

-- West of Greenwich the server can store a timestamp that it cannot cast to a date.  No outer row has that row's key.
SET timezone = 'America/New_York';
CREATE TABLE times AS SELECT k, timestamp '2020-01-01' AS at FROM r UNION ALL SELECT -1, timestamptz '4714-11-24 00:00+0 BC'::date;
ANALYZE times;
SELECT plan_lines(query, 'Lookup Key') AS lookups, same_rows(query) FROM (VALUES
  ($$SELECT (SELECT count(*) FROM times t WHERE t.k = l.k AND t.at::date = date '2020-01-01' + l.id) FROM l$$)) cases(query);
RESET timezone;

-- EXPLAIN ANALYZE shows the same, whatever the hidden rows hold.
CREATE ROLE regress_lookup_tenant;
GRANT USAGE ON SCHEMA lookup_limits TO regress_lookup_tenant;
CREATE TABLE docs (id int, k int, owner int);
CREATE TABLE members AS SELECT 1 AS owner;
GRANT SELECT ON l, docs, members TO regress_lookup_tenant;
ALTER TABLE docs ENABLE ROW LEVEL SECURITY;
CREATE FUNCTION shown(hidden_key text, query text) RETURNS text[] LANGUAGE plpgsql AS $$
DECLARE
  lines text[];
BEGIN
  TRUNCATE docs;
  EXECUTE format('INSERT INTO docs SELECT g, CASE WHEN g %% 2 = 1 THEN g %% 10 ELSE %s END, g %% 2
                  FROM generate_series(1, 6000) g', hidden_key);
  SET LOCAL ROLE regress_lookup_tenant;
  lines := explain_under('ANALYZE, COSTS OFF, TIMING OFF, SUMMARY OFF, BUFFERS OFF', query, NULL);
  RESET ROLE;
  RETURN lines;
END $$;
CREATE POLICY p ON docs USING (owner = 1);
\set counted 'SELECT (SELECT max(id) FROM docs WHERE docs.k = l.k) FROM l'
SELECT shown('g % 10', :'counted') = shown('-g', :'counted') AS same_counts;
SET ROLE regress_lookup_tenant;
SELECT outcome(:'counted'), plan_property(:'counted', 'Rows Read') AS rows_read;
RESET ROLE;
-- A policy that can fail stays behind the key.  A build would keep hidden rows, and their size would decide when it is dropped.
ALTER POLICY p ON docs USING (owner = length(current_setting('block_size')) - 3);
SELECT shown('g % 10', :'counted') = shown('-g', :'counted') AS same_counts;
SET ROLE regress_lookup_tenant;
SELECT plan_lines(:'counted', 'Lookup Key') AS lookups, outcome(:'counted');
RESET ROLE;
-- Hits of a cache in the policy would count the hidden rows' distinct keys.
ALTER POLICY p ON docs USING (owner = (SELECT max(m.owner) FROM members m WHERE m.owner <> docs.k * 1000));
SELECT shown('1', 'TABLE docs') = shown('g', 'TABLE docs') AS same_counts;
-- Where a view's join hides rows, a build below it would keep them.  So EXPLAIN ANALYZE probes nothing.
ALTER TABLE docs DISABLE ROW LEVEL SECURITY;
CREATE VIEW own_docs WITH (security_barrier) AS SELECT d.id, d.k FROM docs d JOIN members m ON m.owner <= d.owner;
\set counted 'SELECT (SELECT max(id) FROM own_docs WHERE own_docs.k = l.k) FROM l'
SELECT plan_lines(:'counted', 'Lookup Key') AS lookups, outcome(:'counted');

DROP SCHEMA lookup_limits CASCADE;
DROP ROLE regress_lookup_tenant;
