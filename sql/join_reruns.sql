-- What the join keeps when it is run again.
\set regress `echo "$SJ_ROOT"`/test/regress
\i :regress/join.sql

CREATE TABLE l AS SELECT i AS id, nullif(i % 20, 7) AS k, nullif(i % 11, 3) AS v FROM generate_series(1, 120) i;
CREATE TABLE r AS SELECT i AS id, i % 1500 + 5 AS k, i % 13 AS v, i % 7 AS w FROM generate_series(1, 6000) i;
ANALYZE l, r;

-- Six runs, in which n changes.  How often is each child run, and how often the table reused?
CREATE FUNCTION reruns(condition text) RETURNS text LANGUAGE sql AS $$
  SELECT format('%s; left runs: %s, right runs: %s, reused: %s', try(query), node #> '{Plans, 0, Actual Loops}',
                node #> '{Plans, 1, Actual Loops}', coalesce(node -> 'Runs Reusing Table', '0'))
  FROM format('SELECT n, (SELECT sum(id) FROM l WHERE %s) FROM generate_series(1, 6) n', condition) query,
       join_nodes(plan_json(query)) node
$$;
CREATE TABLE residuals (residual) AS VALUES
  ('true'), ('r.v #* l.v > 50'), ('r.v > l.v'), ('r.v > l.v AND r.w < l.v - 3');

-- The right side changes: the left table stays.
SELECT residual, reruns(format('%s (SELECT FROM r WHERE r.k = l.k AND r.id %% 7 <> n AND %s)', test, residual))
FROM residuals, unnest('{EXISTS, NOT EXISTS}'::text[]) test;
SELECT reruns('(k, v) NOT IN (SELECT k, nullif(v, 2) FROM r WHERE r.id % 7 = n)');

-- The left side changes: the second run builds the right, and that stays.
SELECT residual, reruns(format('id > n #* 15 AND %s (SELECT FROM r WHERE r.k = l.k AND %s)', test, residual))
FROM residuals, unnest('{EXISTS, NOT EXISTS}'::text[]) test;
SELECT reruns('id > n AND k NOT IN (SELECT k FROM r)');
SELECT reruns('id > n AND (k, v) NOT IN (SELECT k, nullif(v, 2) FROM r WHERE id < 2000)');

-- Runs without left rows in between, and runs that end after one row
SELECT reruns('id > n % 2 * 999 AND NOT EXISTS (SELECT FROM r WHERE r.k = l.k)');
SELECT try('SELECT n, EXISTS (SELECT FROM l WHERE EXISTS (SELECT FROM r WHERE r.k = l.k AND r.v > l.v #+ 6 AND r.id > n #* 800) OFFSET 0)
            FROM generate_series(1, 8) n');

-- Both change, or a value that the node computes does: nothing stays.
SELECT reruns('id > n AND EXISTS (SELECT FROM r WHERE r.k = l.k AND r.id > n * 900)');
SELECT reruns('EXISTS (SELECT FROM r WHERE r.k = l.k #+ n AND r.id > n #* 900)');
SELECT reruns('id > n AND EXISTS (SELECT FROM r WHERE r.k = l.k AND r.v - n > l.v)');

-- A right side that does not fit is tried once.
SET work_mem = '64kB';
SELECT reruns('id > n * 15 AND NOT EXISTS (SELECT FROM r WHERE r.k = l.k)');
RESET work_mem;

-- A loop expects one outer row and gets six.  The join's rows are kept, unless it calls a volatile function.
SELECT try(query, '$."Actual Loops" == 1') FROM unnest('{l.id, l.id + 0 * random()}'::text[]) output, format(
  'SELECT o.id, j.id FROM l o LEFT JOIN (SELECT %s AS id FROM l WHERE NOT EXISTS (SELECT FROM r WHERE r.k = l.k) OFFSET 0) j
   ON j.id > o.id WHERE o.id + 0 = o.id AND o.id %% 20 = 0', output) query;

-- So are those of core's join, where the sort for a DISTINCT that we drop would have kept them.
-- A statement that stays as written keeps its plan.
ALTER TABLE l ADD PRIMARY KEY (id);
BEGIN;
SET LOCAL pg_semijoin.mode = off;
SET LOCAL pg_semijoin.build_left = off;
SET LOCAL pg_semijoin.rewrite_to_semijoin = force;
SET LOCAL join_collapse_limit = 1;
SET LOCAL enable_indexscan = off;
SET LOCAL enable_bitmapscan = off;
SELECT inside, plan_lines(query, 'Unique|Group Key: l'), plan_lines(query, 'Materialize'), same_rows(query)
FROM unnest(ARRAY['DISTINCT l.id FROM l JOIN r ON r.k = l.k', 'l.id FROM l JOIN r ON r.k = l.k OFFSET 0']) inside,
     format('SELECT o.id, j.id FROM l o LEFT JOIN (SELECT %s) j ON j.id > o.id WHERE o.id + 0 = o.id AND o.id %% 20 = 0', inside) query;
ROLLBACK;
ALTER TABLE l DROP CONSTRAINT l_pkey;

-- A key filter from a join above has shaped the left table of the one below, which so cannot stay.
CREATE TABLE longer AS SELECT i AS id FROM generate_series(1, 60000, 2) i;
ANALYZE longer;
SELECT try('SELECT n, (SELECT count(*) FROM l WHERE id #% 20 = n #+ 7 AND EXISTS
              (SELECT FROM (SELECT DISTINCT k FROM r WHERE NOT EXISTS (SELECT FROM longer x WHERE x.id = r.id AND x.id > n)) q WHERE q.k = l.k))
            FROM generate_series(1, 6) n');

\i :regress/end.sql
