-- Our nodes' expressions and their children's are compiled, inlined and optimised.
SET max_parallel_workers_per_gather = 0;
SET jit = off;
SET jit_above_cost = 0;
SET jit_inline_above_cost = 0;
SET jit_optimize_above_cost = 0;

CREATE FUNCTION compiled(query text, OUT rows text[], OUT plan jsonb) LANGUAGE sql SET jit = on AS $$
  SELECT rows_under(query, NULL), plan_json(query, 'ANALYZE, VERBOSE, TIMING OFF')
$$;

-- Stock's rows come from the interpreter.  "acted" says whether some node passes the test.
CREATE FUNCTION try(query text, test text, OUT rows int, OUT same bool, OUT acted bool, OUT compiled bool)
LANGUAGE sql AS $$
  SELECT cardinality(rows), rows = rows_under(query, 'off'), plan @? format('strict $.** ? (%s)', test)::jsonpath,
         plan @? '$[0].JIT ? (@.Functions > 0 && @.Options.Inlining == true && @.Options.Optimization == true)'
  FROM compiled(query)
$$;

-- The join.
SET pg_semijoin.mode = force;
SELECT name, t.* FROM forms, try(query, '@."Custom Plan Provider" == "SemiJoin"') t;
RESET pg_semijoin.mode;

CREATE TABLE o AS
SELECT g AS id, nullif(g % 23, 5) AS k, 'k' || nullif(g % 17, 3) AS t, nullif(g % 7, 0) AS x FROM generate_series(1, 90) g;
CREATE TABLE i AS
SELECT g AS id, nullif(g % 19, 7)::bigint AS k, 'k' || nullif(g % 13, 2) AS t, nullif(g % 11, 4) AS v
FROM generate_series(1, 400) g;
CREATE TABLE indexed AS TABLE r;
CREATE INDEX ON indexed (k);
CREATE INDEX ON indexed (id);
CREATE TABLE parts (id int, v int) PARTITION BY RANGE (id);
CREATE TABLE parts_low PARTITION OF parts FOR VALUES FROM (0) TO (2500);
CREATE TABLE parts_high PARTITION OF parts DEFAULT;
INSERT INTO parts SELECT id, v FROM r;
ANALYZE o, i, indexed, parts;

-- Each form of lookup.  With so little memory the server does not hash r.
SET pg_semijoin.subquery_lookup = force;
SET work_mem = '64kB';
SET hash_mem_multiplier = 1;
SET enable_mergejoin = off;
SELECT name, t.* FROM (VALUES
  ('scan', 'SELECT id, (SELECT sum(v) FROM i WHERE i.k = o.k AND i.v <> o.x) FROM o', 'exists(@."Lookup Key")'),
  ('computed keys', 'SELECT id, (SELECT sum(v) FROM i WHERE i.v + 1 = o.k - 1 AND i.t IS NOT DISTINCT FROM o.t) FROM o',
   '@."Lookup Key".size() == 2'),
  ('cte', 'WITH c AS MATERIALIZED (TABLE i) SELECT id, (SELECT max(v) FROM c WHERE c.t = o.t) FROM o', 'exists(@."Lookup Key")'),
  ('list', 'SELECT id, ARRAY(SELECT i.id FROM i WHERE i.k IN (o.k, o.x)) FROM o', 'exists(@."Lookup Key")'),
  ('hash join', 'SELECT id, (SELECT sum(r.v) FROM i JOIN r ON r.id = i.id WHERE i.k = o.k) FROM o',
   '@.Plans[*]."Relation Name" == "r"'),
  ('inequality', 'SELECT id, EXISTS (SELECT FROM i WHERE i.k = o.k AND i.id > o.id + 330) FROM o', 'exists(@."Lookup Keeps")'),
  ('index', 'SELECT id, EXISTS (SELECT FROM indexed n WHERE n.k = o.k AND n.v <> o.x) FROM o',
   '@.Plans[*]."Relation Name" == "indexed"'),
  ('not in', 'SELECT id, k NOT IN (SELECT k FROM r), (k, x) IN (SELECT k, v FROM r) FROM o', '@."Lookup Key".size() == 2'),
  ('correlated in', 'SELECT id, x IN (SELECT v FROM i WHERE i.k = o.k) FROM o', '@."Lookup Key".size() == 2'),
  ('all', 'SELECT id, id > ALL (SELECT id / 9 FROM i) FROM o', 'exists(@."Lookup Keeps")'),
  ('spilled', 'SELECT id, (SELECT max(r::text) FROM r WHERE r.v = o.x AND r.id > o.id) FROM o', '@."Disk Usage" > 0')
) cases (name, query, test), try(query, '@.Probes > 0 && ' || test) t;
RESET work_mem;

-- A nested loop's inner side.
SET enable_hashjoin = off;
SELECT * FROM try('SELECT o.id, i.id FROM o LEFT JOIN i ON i.k = o.k + 1 AND i.v > o.x',
                  '@."Node Type" == "Nested Loop" && @.Plans[*].Probes > 0');
RESET enable_hashjoin;

-- A loop that expects one outer row keeps the rows of a join.
SET pg_semijoin.mode = force;
SELECT * FROM try('SELECT o.id, i.id FROM o LEFT JOIN i ON i.k + 15 < o.k AND EXISTS (SELECT FROM r WHERE r.k = i.id)
                   WHERE o.id * 0 = 0', '@."Custom Plan Provider" == "Materialize"');
RESET pg_semijoin.mode;

-- The result cache.
SELECT * FROM try('SELECT id, (SELECT max(i.t || o.x) FROM i WHERE i.v < o.x) FROM o', '@."Cache Hits" > 0');
RESET pg_semijoin.subquery_lookup;

-- Keys to an index, from each kind of scan, and to partitions.
SET pg_semijoin.keys_to_index = force;
\set few '(id IN (SELECT id * 7 FROM l) OR id = (SELECT 9))'
SELECT name, t.* FROM (VALUES
  ('scan', 'SELECT id + v FROM indexed WHERE v < 2 AND ' || :'few'),
  ('two indexes', 'SELECT * FROM indexed WHERE k IN (4000, NULL) OR ' || :'few'),
  ('ordered', 'SELECT ARRAY(SELECT k FROM indexed WHERE ' || :'few' || ' ORDER BY id DESC LIMIT 5)'),
  ('write', 'UPDATE indexed SET v = v + 1 WHERE ' || :'few' || ' RETURNING *')
) cases (name, query), try(query, '@."Runs by Keys" > 0') t;
SELECT * FROM try('SELECT * FROM parts WHERE ' || :'few', '@."Runs Skipped" > 0');

-- And under a policy.
CREATE ROLE regress_jit_reader;
GRANT SELECT ON indexed, l TO regress_jit_reader;
ALTER TABLE indexed ENABLE ROW LEVEL SECURITY;
CREATE POLICY few ON indexed USING (:few);
SET ROLE regress_jit_reader;
SELECT * FROM try('SELECT id + v FROM indexed', '@."Runs by Keys" > 0');
RESET ROLE;

DROP TABLE o, i, indexed, parts;
DROP OWNED BY regress_jit_reader;
DROP ROLE regress_jit_reader;
