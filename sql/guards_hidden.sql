-- Side effects and errors that the guards must see, however they are hidden.
\set regress `echo "$SJ_ROOT"`/test/regress
\i :regress/rewrite.sql

-- Each of these calls nextval(), though none is labelled volatile.
CREATE SEQUENCE calls;
CREATE FUNCTION by_default(k int, n bigint DEFAULT nextval('calls')) RETURNS int
  IMMUTABLE LANGUAGE plpgsql AS 'BEGIN RETURN k; END';
CREATE FUNCTION inlined(int) RETURNS int IMMUTABLE LANGUAGE sql AS 'SELECT by_default($1)';
CREATE FUNCTION inlined_twice(k int) RETURNS int STABLE LANGUAGE sql RETURN inlined(k);
CREATE FUNCTION plus(a int, b int) RETURNS int IMMUTABLE LANGUAGE sql AS 'SELECT by_default(a + b)';
CREATE OPERATOR ### (leftarg = int, rightarg = int, function = plus);
CREATE FUNCTION counted_rows() RETURNS SETOF int STABLE LANGUAGE sql AS $$ SELECT k FROM t WHERE nextval('calls') > 0 $$;
CREATE DOMAIN counted AS int CHECK (nextval('calls') > 0);
CREATE FUNCTION step(int, int) RETURNS int VOLATILE LANGUAGE sql AS $$ SELECT nextval('calls')::int * 0 + $2 $$;
CREATE AGGREGATE last_of(int) (sfunc = step, stype = int);

CREATE FUNCTION calls_under(query text, mode text) RETURNS bigint LANGUAGE plpgsql AS $$
DECLARE
  before bigint := nextval('calls');
BEGIN
  PERFORM rows_under(query, mode);
  RETURN nextval('calls') - before - 1;
END $$;
CREATE FUNCTION try_calls(query text) RETURNS text LANGUAGE sql AS $$
  SELECT try(query) || format('; calls: %s and %s', calls_under(query, 'off'), calls_under(query, 'force'))
$$;

SELECT call, try_calls(format('SELECT DISTINCT o.k, %s FROM o JOIN t ON t.k = o.k', call))
FROM unnest(ARRAY['o.v', 'by_default(o.v)', 'by_default(k => o.v)', 'by_default(o.v, 1)', 'inlined(o.v)',
                  'inlined_twice(o.v)', 'o.v ### 1', 'o.v::counted']) call;
SELECT try_calls('SELECT id FROM o WHERE k NOT IN (SELECT * FROM counted_rows())');
SELECT try_calls('SELECT id FROM o WHERE k NOT IN (SELECT last_of(k) FROM t GROUP BY id)');
SELECT try_calls('WITH c AS (SELECT by_default(k) FROM t) SELECT * FROM (SELECT id FROM o WHERE k NOT IN (TABLE c)) s');

-- A function that calls itself is searched once.
CREATE FUNCTION countdown(n int) RETURNS int IMMUTABLE LANGUAGE sql AS 'SELECT 0';
CREATE OR REPLACE FUNCTION countdown(n int) RETURNS int IMMUTABLE LANGUAGE sql
  AS 'SELECT CASE WHEN n > 0 THEN countdown(n - 1) ELSE 0 END';
SELECT try('SELECT countdown(id) FROM o WHERE k NOT IN (SELECT k FROM codes)');

-- Each arm of the OR gets a copy of the subquery.  Both must agree.
SELECT subquery, try(format('SELECT id FROM o WHERE NOT EXISTS (SELECT FROM (%s) s (k) WHERE s.k = o.k OR s.k = o.v)', subquery))
FROM unnest(ARRAY[
  'SELECT k FROM codes TABLESAMPLE BERNOULLI (100)',
  'SELECT k FROM (TABLE codes LIMIT 2) s WHERE k > 0',
  'SELECT k FROM (TABLE codes OFFSET 1) s WHERE k > 0',
  'SELECT k FROM (SELECT DISTINCT ON (k) * FROM codes) s',
  'SELECT k FROM (SELECT k, array_agg(id) AS ids FROM codes GROUP BY k) s',
  'SELECT k FROM codes WHERE id = ANY (ARRAY(SELECT 1)) IS NOT FALSE',
  'SELECT k FROM (TABLE codes OFFSET 0) s',
  'SELECT max(k) FROM codes GROUP BY id HAVING sum(k) > 0',
  'SELECT k FROM codes WHERE EXISTS (TABLE malformed LIMIT 1)']) subquery;

-- "In c and not in c" has no rows, as long as c is drawn once.
SELECT rows_under($$
  WITH c AS (SELECT a.k FROM t a JOIN t b ON a.k = b.k AND a.v <> b.v JOIN o TABLESAMPLE BERNOULLI (50) ON o.k = a.k)
  SELECT count(*) FROM o WHERE EXISTS (SELECT FROM c WHERE c.k = o.k) AND NOT EXISTS (SELECT FROM c WHERE c.k = o.k)
$$, 'force') AS answers FROM generate_series(1, 20) GROUP BY 1;

-- As written, NOT IN removes row 7 before any of these can fail on it.
CREATE TYPE doc AS (id int, body json);
CREATE TYPE pair AS (a int, b text);
CREATE TABLE items AS
SELECT g AS id, CASE WHEN g <> 7 THEN 'n' || g END AS name, CASE WHEN g = 7 THEN 'C:\x' ELSE 'D:' END AS path,
       (g, '{}')::doc AS a, (CASE WHEN g = 7 THEN g ELSE -g END, '{}')::doc AS b, (g, 'x')::pair AS p,
       CASE WHEN g = 7 THEN ARRAY[g] ELSE ARRAY[g, g] END AS list, g::numeric(5, 1) AS price,
       CASE WHEN g = 7 THEN 'x' ELSE g::text END AS code
FROM generate_series(1, 20) g;
CREATE TABLE broken AS SELECT 7 AS id;
ANALYZE items, broken;
SELECT test, try('SELECT id FROM items i WHERE id NOT IN (TABLE broken) AND ' || test)
FROM unnest(ARRAY[
  '(SELECT jsonb_object_agg(name, id) FROM items j WHERE j.id = i.id) IS NOT NULL',
  '(SELECT count(*) FROM items j WHERE j.id = i.id GROUP BY GROUPING SETS ((), ()) HAVING count(name) = 0) IS NULL',
  $$path LIKE 'C:\'$$,
  'a > b',
  '(a, id) > (b, id)',
  'a < ANY (ARRAY[b, b]) IS NOT NULL',
  '(lower(upper(path)) = name OR ARRAY[list, ARRAY[1, 2]] IS NOT NULL)',
  'substr(path, 1, 1 - 2 * (id = 7)::int) > ''A''',
  '(ARRAY[code]::int[])::text > ''0''',
  'id / -1 < 0']) test;

-- These cannot fail.
SELECT test, try('SELECT id FROM items i WHERE id NOT IN (TABLE broken) AND ' || test)
FROM unnest(ARRAY[
  $$path LIKE 'D%\\'$$,
  $$path ~ '^D.'$$,
  $$p > (3, 'y')::pair$$,
  'list > ARRAY[3]',
  'list::bigint[] > ARRAY[3::bigint]',
  'id % 2 = 0 AND id / 3 > 1',
  $$left(path, 1) = substr(name, 1, 1)$$,
  '(SELECT sum(price) FROM items j WHERE j.id = i.id) > 3',
  '(SELECT name FROM items j WHERE j.id = i.id LIMIT 1) > ''n3''']) test;

-- A bad parameter fails on any row, but NOT IN leaves none.
CREATE TABLE all_ids AS SELECT id FROM items;
ANALYZE all_ids;
SET LOCAL plan_cache_mode = force_generic_plan;
SET LOCAL pg_semijoin.mode = force;
PREPARE divide(int) AS SELECT count(*) FROM items WHERE id NOT IN (TABLE all_ids) AND (lower(upper(path)) = name OR id > 10 / $1);
EXECUTE divide(0);
DEALLOCATE divide;
RESET pg_semijoin.mode;

-- A sort key that can fail is safe as long as it is computed above the join.
SELECT query, try(format(query, 'items WHERE id NOT IN (TABLE broken)'))
FROM unnest(ARRAY[
  'SELECT id FROM %s ORDER BY code::int LIMIT 1',
  'SELECT code::int FROM %s GROUP BY 1',
  'SELECT count(DISTINCT code::int) FROM %s',
  'SELECT rank() OVER (ORDER BY code::int) FROM %s',
  'SELECT * FROM (SELECT code::int FROM %s) s ORDER BY 1',
  'SELECT code::int FROM %s UNION SELECT 1',
  'SELECT code::int FROM %s ORDER BY id',
  'SELECT sum(code::int) FROM %s GROUP BY name ORDER BY 1']) query;

-- Stock stops reading this subquery at its first row, before the one that fails.
SELECT try('SELECT id FROM broken WHERE id = ALL (SELECT code::int FROM items)');

ROLLBACK;
