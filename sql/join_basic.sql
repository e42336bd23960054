-- The build-left join: kinds of condition, rescans, cursors and writes.
\set regress `echo "$SJ_ROOT"`/test/regress
\i :regress/join.sql

-- Both sides have duplicates and NULLs; half of l's keys are missing from r.
CREATE TABLE l AS
  SELECT i AS id, nullif(i % 20, 7) * 10 AS k, nullif(i % 3, 2) AS j, nullif(i, 5) AS v
  FROM generate_series(1, 40) i;
CREATE TABLE r AS
  SELECT i AS id, nullif(i % 100, 33) AS k, nullif(i % 7, 6) AS j, nullif(i % 41, 0) AS v
  FROM generate_series(1, 3000) i;
CREATE TABLE nothing (k int);
ANALYZE l, r, nothing;
SET pg_semijoin.summary_join = off;

-- Keys and residuals, as semi and as anti join
SELECT condition, try(format('SELECT * FROM l WHERE %s (SELECT FROM r WHERE %s)', test, condition))
FROM unnest(ARRAY[
  'r.k = l.k',
  'l.k = r.k AND l.j = r.j',
  'r.k #+ 1 = l.k #/ 2',
  'coalesce(r.k, -1) = coalesce(l.k, -1)',
  'r.k = l.k AND r.id = l.k',
  'r.k = l.k AND r.v > 39',
  'r.k = l.k AND l.v > 20',
  'r.k = l.k AND r.v = l.v AND r.j <> l.j',
  'r.k = l.k AND r.v #* l.v = 40',
  'r.k = l.k AND (r.id < l.v OR l.j IS NULL)',
  'r.k = l.k AND (SELECT max(v) - 25 FROM l) < r.v #- l.v',
  'r.k = l.k AND r.v > (SELECT max(x.v) FROM l x WHERE x.id < l.id + r.j)'
]) condition, unnest('{EXISTS, NOT EXISTS}'::text[]) test;

-- A condition that reads neither side.  Up to version 16 that rules us out of a semi join.
SELECT condition, same_rows(format(query, 'EXISTS', condition)), try(format(query, 'NOT EXISTS', condition))
FROM unnest('{current_user IS NULL, current_user IS NOT NULL}'::text[]) condition,
     (VALUES ('SELECT * FROM l WHERE %s (SELECT FROM r WHERE r.k = l.k AND %s)')) q(query);

-- IN, and a right side that is unique on the key
SELECT try('SELECT * FROM l WHERE k IN (SELECT k FROM r)');
SELECT try('SELECT * FROM l WHERE (k, j) IN (SELECT k, j FROM r)');
SELECT try('SELECT * FROM l WHERE k IN (SELECT k FROM r GROUP BY k HAVING sum(v) > 600)');
SELECT try('SELECT count(*) FROM l WHERE k IN (SELECT DISTINCT k FROM r)');

-- An anti join's own condition is not a filter on its result.
SELECT try('SELECT l.*, r.v FROM l LEFT JOIN r ON r.k = l.k WHERE r.k IS NULL AND coalesce(r.v, l.v) > 15');

-- Stacked and nested joins
SELECT try('SELECT * FROM l WHERE EXISTS (SELECT FROM r WHERE r.k = l.k)
                              AND EXISTS (SELECT FROM r WHERE r.v = l.k)');
SELECT try('SELECT * FROM l WHERE EXISTS (SELECT FROM r WHERE r.k = l.k)
                              AND NOT EXISTS (SELECT FROM r WHERE r.j = l.v)');
SELECT try('SELECT * FROM l WHERE k IN (SELECT k FROM r WHERE NOT EXISTS (SELECT FROM r x WHERE x.v = r.k))');
SELECT try('SELECT a.id, b.* FROM l a LEFT JOIN (SELECT id, 1 AS one FROM l WHERE k IN (SELECT k FROM r)) b USING (id)');
SELECT try('SELECT l, l.ctid FROM l WHERE EXISTS (SELECT FROM r WHERE r.k = l.k)');
SELECT try('SELECT * FROM l a LEFT JOIN l b ON b.id = a.id + 30 WHERE EXISTS (SELECT FROM r WHERE r.k = coalesce(b.k, 0))');

-- Compiled expressions, where the server has JIT
BEGIN;
SET LOCAL jit = on;
SET LOCAL jit_above_cost = 0;
SELECT try('SELECT id + v FROM l WHERE EXISTS (SELECT FROM r WHERE r.k = l.k #+ 1 AND r.v #* l.v < 99)');
COMMIT;

-- The early stop: once every left row has matched, or if there is none.
SELECT try('SELECT * FROM l WHERE k < 100 AND EXISTS (SELECT FROM r WHERE r.k = l.k)',
           :'stops', '$."Right Rows Read" <= 100');
SELECT try('SELECT * FROM l WHERE k < 100 AND NOT EXISTS (SELECT FROM r WHERE r.k = l.k)', :'stops');
SELECT try('SELECT * FROM l WHERE k < 100 AND EXISTS (SELECT FROM r WHERE r.k = l.k AND r.id #/ l.id > 9)', :'stops');
-- A NULL key cannot match, so nobody waits for it.
SELECT try('SELECT * FROM l WHERE id < 10 AND NOT EXISTS (SELECT FROM r WHERE r.k = l.k)', :'stops');
SELECT try('SELECT * FROM l WHERE k <= 100 AND EXISTS (SELECT FROM r WHERE r.k = l.k)', :'stops');
SELECT try('SELECT * FROM l WHERE v < 0 AND EXISTS (SELECT FROM r WHERE r.k = l.k)',
           '$.Plans[1]."Actual Loops" == 0');
SELECT try('SELECT * FROM l WHERE EXISTS (SELECT FROM nothing n WHERE n.k = l.k)');
SELECT try('SELECT * FROM l WHERE NOT EXISTS (SELECT FROM nothing n WHERE n.k = l.k)');

-- With either side empty, the other's expressions raise no error.
SELECT try('SELECT * FROM l WHERE EXISTS (SELECT FROM nothing n WHERE n.k = 10 / l.j)');
SELECT try('SELECT * FROM nothing n WHERE EXISTS (SELECT FROM r WHERE r.k = n.k + 1 AND 10 / (r.id - 1) > 0)');
-- Such a left key is computed by the node, and has to last while a residual runs.
SELECT try('SELECT * FROM l WHERE EXISTS (SELECT FROM r WHERE r.k::text = (l.k #+ 1)::text AND r.j = l.j
                                                          AND r.v::text LIKE l.v || ''%'')');

-- Rescans with a parameter on the left, on the right, in the residual, and
-- only above the join; each also cut short by a LIMIT.
SELECT condition, try(format(
  'SELECT n, ARRAY(SELECT l.id FROM l WHERE %1$s ORDER BY 1),
          (SELECT count(*) FROM (SELECT FROM l WHERE %1$s LIMIT n / 5) q)
   FROM unnest(''{0, 10, 45, 10, NULL, 30}''::int[]) n', condition))
FROM unnest(ARRAY[
  'l.v < n AND EXISTS (SELECT FROM r WHERE r.k = l.k)',
  'EXISTS (SELECT FROM r WHERE r.k = l.k AND r.id < n)',
  'NOT EXISTS (SELECT FROM r WHERE r.k = l.k AND r.id < n)',
  'EXISTS (SELECT FROM r WHERE r.k = l.k AND r.v #* l.v < n)',
  'EXISTS (SELECT FROM r WHERE r.k = l.k #+ n)',
  'EXISTS (SELECT FROM r WHERE r.k = l.k)'
]) condition;
SELECT try('WITH RECURSIVE chain(k) AS (VALUES (1) UNION ALL
              SELECT k + 1 FROM chain c WHERE EXISTS (SELECT FROM r WHERE r.k = c.k)) TABLE chain');

-- A generic plan, run with several values
SET plan_cache_mode = force_generic_plan;
PREPARE below(int) AS SELECT id FROM l WHERE EXISTS (SELECT FROM r WHERE r.k = l.k AND r.id < $1);
SELECT joins('EXECUTE below(1)'), same_rows(format('EXECUTE below(%s)', n)) FROM unnest('{0, 25, 999}'::int[]) n;
RESET plan_cache_mode;

-- Cursors: in steps, backwards, interleaved, and held past the commit
\set matched 'SELECT k #/ k AS one FROM l WHERE id < 5 AND EXISTS (SELECT FROM r WHERE r.k = l.k)'
SELECT joins('DECLARE c SCROLL CURSOR FOR ' || :'matched'), try(:'matched');
BEGIN;
DECLARE forward NO SCROLL CURSOR FOR :matched;
DECLARE scrolling SCROLL CURSOR WITH HOLD FOR :matched;
FETCH 1 FROM forward;
FETCH 3 FROM scrolling;
FETCH 2 FROM forward;
FETCH BACKWARD ALL FROM scrolling;
FETCH ALL FROM forward;
FETCH ALL FROM forward;
COMMIT;
FETCH ALL FROM scrolling;
CLOSE scrolling;

-- Writes and row locks
SELECT statement, try(format(statement, test || ' (SELECT FROM r WHERE r.k = l.k)'))
FROM unnest(ARRAY[
  'UPDATE l SET k = k + 1 WHERE %s RETURNING *',
  'DELETE FROM l WHERE %s RETURNING *',
  'INSERT INTO r SELECT * FROM l WHERE %s RETURNING *',
  'SELECT * FROM l WHERE %s FOR UPDATE',
  'SELECT * FROM l WHERE %s FOR SHARE SKIP LOCKED'
]) statement, unnest('{EXISTS, NOT EXISTS}'::text[]) test;
SELECT try('DELETE FROM r WHERE id < 200 AND EXISTS (SELECT FROM r x WHERE x.id = r.id #+ 2900) RETURNING id');
SELECT try('DELETE FROM l WHERE EXISTS (SELECT FROM l x WHERE x.k = l.k AND x.ctid > l.ctid) RETURNING id');
BEGIN;
SELECT count(*) FROM (SELECT FROM l WHERE EXISTS (SELECT FROM r WHERE r.k = l.k) FOR UPDATE) q;
SELECT count(*) AS locked FROM l WHERE xmax = pg_current_xact_id()::xid;
DELETE FROM l WHERE EXISTS (SELECT FROM r WHERE r.k = l.k);
\echo :ROW_COUNT
ROLLBACK;

\i :regress/end.sql
