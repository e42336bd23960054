-- Which variant of a statement is planned and kept.
\set regress `echo "$SJ_ROOT"`/test/regress
\i :regress/rewrite.sql

CREATE TABLE events AS SELECT i AS id, i % 100 AS k, i % 7 AS v, i / 2 AS pair FROM generate_series(1, 20000) i;
CREATE INDEX ON events (id);
CREATE INDEX ON events (pair);
ANALYZE events;
\set costly 'SELECT id FROM o WHERE v IN (SELECT a.k FROM events a JOIN events b ON a.k = b.k AND a.v <> b.v WHERE a.k < 3)'
\set indexed 'SELECT id FROM events e WHERE id < 3000 AND EXISTS (SELECT FROM events a JOIN events b ON a.pair = b.pair AND a.v <> b.v WHERE a.pair = e.id)'
\set tiny 'SELECT id FROM o WHERE k NOT IN (SELECT k FROM codes)'

-- Under "on" the cheaper plan is kept, and a cheap statement is planned once.
SELECT try(:'costly', 'on');
SELECT try(:'indexed', 'on'), try(:'indexed', 'force');
SELECT why(:'indexed', 'on');
SELECT try(:'tiny', 'on'), try(:'tiny', 'force');
SELECT why(:'tiny', 'on');

-- A self-join on a unique key is linear as written, unless one value is common.
\set by_id 'SELECT id FROM o WHERE k IN (SELECT a.id FROM events a JOIN events b ON a.id = b.id AND a.v <> b.v)'
SELECT try(:'by_id', 'on'), try(:'by_id', 'force');
SELECT why(:'by_id', 'on');
INSERT INTO events SELECT 1, 0, i % 2, 0 FROM generate_series(1, 500) i;
ANALYZE events;
SELECT reason <> 'unique_key' AS left_to_costs FROM decisions(:'by_id', 'on');

-- Each feature has its own mode.
\set both 'SELECT id FROM o WHERE v NOT IN (SELECT k FROM codes) AND k IN (SELECT k FROM pairs)'
SELECT try(:'both');
SET LOCAL pg_semijoin.rewrite_self_join = off;
SELECT why(:'both');
SET LOCAL pg_semijoin.rewrite_self_join = on;
SELECT try(:'both');
RESET pg_semijoin.rewrite_self_join;

-- EXPLAIN names the rewrites, in every format, and the result keeps its column names.
SELECT format, substring(array_to_string(explain_under('ANALYZE, FORMAT ' || format, :'both', 'force'), E'\n')
                         FROM 'Rewritten by [\w :,-]*')
FROM unnest('{text, json, xml, yaml}'::text[]) format;
SET LOCAL pg_semijoin.mode = force;
\pset tuples_only off
SELECT DISTINCT b.k AS key, a.k FROM t a JOIN t b ON a.k = b.k AND a.v <> b.v ORDER BY 1;
\pset tuples_only on

-- The kept plan has the statement's query id.
SET LOCAL compute_query_id = on;
SELECT count(DISTINCT line), count(*)
FROM unnest('{off, on, force}'::text[]) mode, unnest(explain_under('VERBOSE', :'costly', mode)) line
WHERE line ~ 'Query Identifier';
RESET compute_query_id;

-- Each reference to a rewritten CTE gets a copy if a key filter can then narrow it.
CREATE FUNCTION cte_scans(query text) RETURNS text LANGUAGE sql AS $$
  SELECT try(query) || '; CTE scans: ' || plan_lines(query, 'CTE Scan', 'force')
$$;
CREATE TABLE sales AS SELECT i / 4 AS k, i % 3 AS v FROM generate_series(1, 20000) i;
ANALYZE sales;
\set body '(SELECT a.k, a.v FROM sales a JOIN sales b ON a.k = b.k AND a.v <> b.v)'
\set twice 'SELECT id FROM o WHERE k IN (SELECT k FROM m) AND v IN (SELECT k FROM m)'
SELECT cte_scans('WITH m AS ' || :'body' || :'twice');
SELECT cte_scans('WITH m AS MATERIALIZED ' || :'body' || :'twice');
SELECT cte_scans('WITH m AS ' || :'body' || 'SELECT DISTINCT x.k, y.k FROM m x JOIN m y ON x.k = y.k');
SELECT cte_scans('WITH m AS ' || :'body' || 'SELECT id FROM o WHERE k IN (SELECT k FROM m WHERE 9 / (k + 1) > 1) AND v IN (SELECT k FROM m)');

-- A match is planned twice, unless it is cheap, and a near miss once.
CREATE FUNCTION planned() RETURNS bool IMMUTABLE LANGUAGE plpgsql AS $$BEGIN RAISE WARNING 'planned'; RETURN true; END$$;
SELECT why(:'costly' || ' AND planned()', 'on');
SELECT why(:'tiny' || ' AND planned()', 'on');
SELECT why('SELECT k FROM pairs WHERE planned()', 'on');

-- A cursor keeps what it can do as written.
DECLARE backwards CURSOR FOR :tiny;
FETCH 2 FROM backwards;
FETCH PRIOR FROM backwards;
DECLARE positioned NO SCROLL CURSOR FOR :tiny;
FETCH positioned;
UPDATE o SET v = v WHERE CURRENT OF positioned RETURNING id;
SELECT why('DECLARE c CURSOR FOR ' || :'tiny');
SELECT why('DECLARE c CURSOR FOR SELECT DISTINCT k FROM pairs');
SELECT why('DECLARE c CURSOR FOR ' || :'tiny' || ' FOR UPDATE');
SELECT why('DECLARE c NO SCROLL CURSOR WITH HOLD FOR ' || :'tiny');
DECLARE held NO SCROLL CURSOR WITH HOLD FOR :tiny;
FETCH held;
UPDATE o SET v = v WHERE CURRENT OF held RETURNING id;
CLOSE ALL;

-- A statement that is planned while another is has rechecks of its own.
CREATE FUNCTION first_unlisted() RETURNS int IMMUTABLE LANGUAGE plpgsql AS
  'BEGIN RETURN (SELECT min(id) FROM o WHERE k NOT IN (SELECT k FROM codes)); END';
SELECT try('DELETE FROM o USING t WHERE t.k = o.k AND o.id > first_unlisted() RETURNING o.id');

-- Privileges.  A denied statement stays as written, and so names the same table.
CREATE ROLE regress_rewrite_reader;
GRANT SELECT (k, v) ON t TO regress_rewrite_reader;
GRANT SELECT ON codes TO regress_rewrite_reader;
SET LOCAL plan_cache_mode = force_generic_plan;
PREPARE reads_w AS SELECT DISTINCT a.k FROM (SELECT k, v FROM t) a JOIN (SELECT k, v, w FROM t) b
  ON a.k = b.k AND a.v <> b.v ORDER BY 1;
EXECUTE reads_w;
SET LOCAL ROLE regress_rewrite_reader;
EXECUTE reads_w;
SELECT try('SELECT DISTINCT a.k FROM t a JOIN t b ON a.k = b.k AND a.v <> b.v');
SELECT count(*) FROM codes WHERE false AND k NOT IN (SELECT w FROM t);
SELECT count(*) FROM codes WHERE false AND k NOT IN (SELECT 1 FROM o);
RESET ROLE;
DEALLOCATE reads_w;

-- A false condition keeps the planner from evaluating a constant beside it.
SELECT try('SELECT id FROM o WHERE 0 <> 0 AND k NOT IN (SELECT k + 10 / 0 FROM codes)');
SELECT try('SELECT DISTINCT o.id FROM o, t WHERE false AND t.k = o.k AND t.v = 1 / 0');
SELECT try('SELECT id FROM o WHERE 1 = 1 AND k NOT IN (SELECT k + 10 / 5 FROM codes)');

-- Row security applies to both sides, or the sides differ.
CREATE TABLE secured AS TABLE t;
ALTER TABLE secured ENABLE ROW LEVEL SECURITY;
CREATE POLICY positive ON secured USING (w > 0);
CREATE VIEW as_owner AS SELECT k, v FROM secured;
GRANT SELECT ON secured, as_owner TO regress_rewrite_reader;
SET LOCAL ROLE regress_rewrite_reader;
SELECT try('SELECT DISTINCT a.k FROM secured a JOIN secured b ON a.k = b.k AND a.v <> b.v');
SELECT try('SELECT EXISTS (SELECT FROM as_owner a JOIN secured b ON a.k = b.k AND a.v <> b.v)');

ROLLBACK;
