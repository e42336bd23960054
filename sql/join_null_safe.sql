-- Keys in which NULL equals NULL.
\set regress `echo "$SJ_ROOT"`/test/regress
\i :regress/join.sql

-- Zero is there because a NULL's Datum is zero too.
CREATE TABLE l AS
  SELECT a, b, a::varchar AS t, a::numeric AS n, ROW(a, b)::text AS pad
  FROM unnest('{0, 1, 2, 7, NULL}'::int[]) a, unnest('{0, 1, NULL}'::int[]) b;
CREATE TABLE r AS
  SELECT i AS id, a, nullif(i % 3, 2) AS b, a::varchar AS t, a::numeric(9, 2) AS n
  FROM generate_series(1, 3000) i, nullif(i % 999, 7) a;
ANALYZE l, r;

CREATE FUNCTION try_both(condition text) RETURNS SETOF text LANGUAGE sql AS $$
  SELECT regexp_replace(try(format('SELECT * FROM l WHERE %s (SELECT FROM r WHERE %s)', test, condition),
                            '$."Hash Cond" like_regex "DISTINCT|IS NULL"'), ', build \w+', '')
  FROM unnest('{EXISTS, NOT EXISTS}'::text[]) test
$$;

SELECT condition, try_both(condition) FROM unnest(ARRAY[
  'r.a IS NOT DISTINCT FROM l.a',
  'NOT (l.a IS DISTINCT FROM r.a::int8)',
  'r.a IS NOT DISTINCT FROM l.a AND r.a IS NOT NULL',
  'r.a IS NOT DISTINCT FROM l.a AND r.a IS DISTINCT FROM 0',
  'r.t IS NOT DISTINCT FROM l.t',
  'r.n IS NOT DISTINCT FROM l.n',
  '(r.a = l.a OR r.a IS NULL AND l.a IS NULL)',
  '(l.t IS NULL AND r.t IS NULL OR r.t = l.t)',
  '(r.a, r.b) IS NOT DISTINCT FROM (l.a, l.b) AND r.id < 1500',
  'r.a = l.a AND r.b IS NOT DISTINCT FROM l.b',
  'r.a IS NOT DISTINCT FROM l.a AND r.b > l.b'
]) condition;

-- Near misses are no keys: other NULL tests, a composite's, and a guarded division.
CREATE TYPE pair AS (a int, b int);
ALTER TABLE l ADD p pair;
ALTER TABLE r ADD p pair;
UPDATE l SET p = CASE WHEN a IS DISTINCT FROM 7 THEN ROW(a, b)::pair END;
UPDATE r SET p = ROW(a, b);
SELECT condition, try_both(condition) FROM unnest(ARRAY[
  '(r.a = l.a OR r.a IS NULL AND l.b IS NULL)',
  '(r.a = l.a OR r.a IS NULL AND l.a IS NOT NULL)',
  '(r.a = l.a OR r.a IS NULL OR l.a IS NULL)',
  '(r.p = l.p OR r.p IS NULL AND l.p IS NULL)',
  'r.id = l.a AND 2 / r.a IS NOT DISTINCT FROM l.b'
]) condition;

-- A range over a type without a hash function is compared, but never hashed.
CREATE TYPE bitrange AS RANGE (subtype = varbit);
CREATE TABLE spans AS SELECT bitrange(B'0', i::bit(4)) AS s FROM generate_series(1, 9) i;
SELECT try('SELECT * FROM spans a WHERE EXISTS (SELECT FROM spans b WHERE b.s IS NOT DISTINCT FROM a.s)');

-- The key filter lets NULLs by, and a NULL does not take zero out of it.
CREATE TABLE late AS SELECT CASE WHEN i = 5000 THEN 0 WHEN i > 1 THEN i END AS a FROM generate_series(1, 5000) i;
ANALYZE late;
SELECT try('SELECT * FROM l WHERE EXISTS (SELECT FROM late WHERE late.a IS NOT DISTINCT FROM l.a)', :'skips');

-- Spilled and in parallel.  Stock is quadratic, so a spelling that it can hash gives the answer.
CREATE TABLE big AS SELECT i AS id, CASE WHEN i % 3 > 0 THEN i END AS a, nullif(i % 5, 0)::text AS t FROM generate_series(1, 9000) i;
ANALYZE big;
CREATE VIEW results AS
  SELECT regexp_replace(joins(query), ', build \w+', ''), plan_property(query, 'Batches')::int > 1 AS spilled,
         rows_under(query, NULL) = rows_under(reference, 'off') AS same
  FROM unnest('{EXISTS, NOT EXISTS}'::text[]) test,
       format('SELECT * FROM big l WHERE %s (SELECT FROM big r WHERE r.id %% 5 < 3 AND r.id > 2000 AND %%s)', test) frame,
       replace(frame, '%s', '(r.a, r.t) IS NOT DISTINCT FROM (l.a, l.t)') query,
       replace(frame, '%s', $$coalesce(r.a, 0) = coalesce(l.a, 0) AND coalesce(r.t, '') = coalesce(l.t, '')$$) reference;
SET work_mem = '64kB';
TABLE results;
\i :regress/parallel.sql
TABLE results;
RESET work_mem;
TABLE results;

\i :regress/end.sql
