-- The summary join: each residual that has witnesses, and those that nearly do.
\set regress `echo "$SJ_ROOT"`/test/regress
\i :regress/join.sql

-- Every key has its own multiset of up to three (a, b) pairs over 1, 2 and NULL:
-- so all ties and all mixes of NULLs.  The left side probes each with all pairs.
CREATE TABLE pairs AS
  SELECT row_number() OVER (ORDER BY a, b)::int AS n, a, b
  FROM unnest('{1, 2, NULL}'::int[]) a, unnest('{1, 2, NULL}'::int[]) b;
CREATE TABLE r AS
  SELECT nullif(k, 0) AS k, a, b
  FROM generate_series(0, 999) k, unnest(ARRAY[k / 100, k / 10 % 10, k % 10]) WITH ORDINALITY d(n, position)
       JOIN pairs USING (n)
  ORDER BY position, k;
CREATE TABLE l AS SELECT nullif(k, 0) AS k, a AS x, b AS y FROM generate_series(0, 1000) k, pairs;
-- Against this longer right side, a part of l is the cheaper one to build.
CREATE TABLE long AS SELECT * FROM r UNION ALL SELECT -i, 1, 1 FROM generate_series(1, 10000) i;
CREATE TABLE short AS SELECT * FROM l WHERE k % 17 = 0 OR k IS NULL;
ANALYZE l, r, long, short;
SET pg_semijoin.build_left = off;

CREATE FUNCTION try_residual(residual text) RETURNS SETOF text LANGUAGE sql AS $$
  SELECT try(format('SELECT * FROM %s l WHERE %s (SELECT FROM %s r WHERE r.k = l.k AND (%s))',
                    l, test, r, residual))
  FROM (VALUES ('l', 'r'), ('short', 'long')) t(l, r), unnest('{EXISTS, NOT EXISTS}'::text[]) test
  ORDER BY l, test
$$;

SELECT residual, try_residual(residual) FROM unnest(ARRAY[
  'r.a > x', 'r.a >= x', 'r.a < x', 'r.a <= x', 'x < r.a', 'x >= r.a',
  'r.a > x + y - 1',
  'r.a <> x', 'x <> r.a',
  'r.a IS DISTINCT FROM x', 'x IS DISTINCT FROM r.a',
  '(r.a, r.b) > (x, y)', '(r.a, r.b) >= (x, y)', '(r.a, r.b) < (x, y)', '(x, y) >= (r.a, r.b)',
  'r.a > x OR (r.a = x AND r.b > y)',
  '(y >= r.b AND x = r.a) OR x > r.a',
  'r.a > x OR (r.a = x AND r.b < y)',
  '(r.a, y) > (x, r.b)',
  'r.a > x OR r.b < y',
  'r.a <> x OR r.b IS DISTINCT FROM y OR (r.b, r.a) > (x, y)',
  'r.a > x AND y = 1',
  'r.a <> x AND r.b = 2',
  'r.a > x AND r.b <> y', 'r.b IS DISTINCT FROM y AND r.a <= x', 'r.a > x AND (r.b <> y OR x = 1)',
  'r.a <> x AND r.b <> y', 'r.a IS DISTINCT FROM x AND r.b <> y',
  '(r.a > x) IS NOT FALSE', '(r.a > x) IS NOT TRUE', '(r.a = x) IS NOT TRUE', '(r.a > x OR r.b = y) IS NOT TRUE',
  'r.a IS NULL OR r.a <= x OR x IS NULL',
  'NOT (r.a = x)', '(r.a > x) IS TRUE', '(r.a < x OR r.a > x) AND r.b > y',
  '10 / r.a > x * 5',
  'coalesce(r.a, 3) > x', 'nullif(r.a, 2) <> x'
]) residual;

-- Near misses get no summary, and say why.
SET pg_semijoin.build_left = force;
CREATE FUNCTION unsteady_gt(int, int) RETURNS boolean STABLE LEAKPROOF STRICT LANGUAGE plpgsql AS 'BEGIN RETURN $1 > $2; END';
CREATE OPERATOR >>> (LEFTARG = int, RIGHTARG = int, FUNCTION = unsteady_gt);
SELECT residual, try(query),
       (SELECT string_agg(reason, ', ') FROM pg_semijoin_explain(query) WHERE feature = 'summary_join')
FROM unnest(ARRAY[
  'r.a > x AND r.b > y AND r.a < y + 2',
  'r.a <> x AND r.b <> y AND r.b <> x',
  'r.a > x AND r.b > y OR r.a < y',
  'r.a > x OR r.b = y',
  'r.a > x OR (r.a = y AND r.b > y)',
  'r.a > x OR (r.b = x AND r.b > y)',
  'r.a IS NOT DISTINCT FROM x #+ r.b',
  'r.a #- x > 0',
  'r.a > x #* r.b',
  '(r.a > x) IS UNKNOWN',
  'r.a >>> x',
  'sqrt(r.a) > x'
]) residual,
     format('SELECT * FROM short l WHERE EXISTS (SELECT FROM r WHERE r.k = l.k AND (%s))', residual) query;
SELECT plan_lines('SELECT * FROM short l WHERE EXISTS
                   (SELECT FROM r WHERE r.k = l.k AND r.a > x + random())', 'Witnesses');
SET pg_semijoin.build_left = off;

-- lower() takes any text, unless two collations conflict in it.
CREATE TABLE words (k int, a text COLLATE "C", b text COLLATE "POSIX");
INSERT INTO words VALUES (-1, 'Ab', 'c'), (-1, 'aB', 'c'), (-2, 'Ab', 'c'), (-2, 'Ac', 'c');
SELECT try('SELECT * FROM words l WHERE EXISTS (SELECT FROM words r WHERE r.k = l.k AND lower(r.a) <> lower(l.a))');
SELECT plan_lines(query, 'Witnesses'), same_rows(query) FROM unnest(ARRAY[
  'SELECT * FROM l WHERE NOT EXISTS (SELECT FROM words r WHERE r.k = l.k AND length(lower(r.a || r.b)) > x)']) query;

-- One table, two keys, a filter on the left, and no key at all
SELECT try('SELECT * FROM r x WHERE NOT EXISTS (SELECT FROM r WHERE r.k = x.k AND r.a < x.a)');
SELECT try('SELECT * FROM l WHERE x = 1 AND EXISTS (SELECT FROM r WHERE r.k = l.k AND r.b = y AND r.a > x)');
SELECT try('SELECT * FROM short l WHERE NOT EXISTS (SELECT FROM r WHERE r.k > l.k + 100)', '$."Keys Built" == 1');
SELECT try('SELECT * FROM short l WHERE EXISTS (SELECT FROM r WHERE r.a <> x AND r.b = 1 AND r.a = 1)');
SELECT try('SELECT * FROM short l WHERE NOT EXISTS (SELECT FROM r WHERE r.a > x AND r.b > 2)');

-- Any type with a btree family, in the operator's own order
CREATE TYPE mood AS ENUM ('sad', 'calm', 'glad');
CREATE TYPE pair AS (a int, b int);
CREATE FUNCTION try_values(type text, samples text[], operator text) RETURNS text LANGUAGE plpgsql AS $$
DECLARE
  result text;
BEGIN
  EXECUTE format('CREATE TABLE t AS SELECT k, v::%s FROM generate_series(0, 31) k,
                  unnest($1) WITH ORDINALITY s(v, n), generate_series(1, 3) WHERE k >> n::int - 1 & 1 = 1', type)
    USING samples;
  ANALYZE t;
  result := try(format('SELECT * FROM t a WHERE NOT EXISTS (SELECT FROM t b WHERE b.k = a.k AND b.v %s a.v)', operator));
  DROP TABLE t;
  RETURN regexp_replace(result, ', build \w+', '');
END $$;
SELECT type, try_values(type, samples, '>'), try_values(type, samples, '<>') FROM (VALUES
  ('float8', '{0, -0, NaN, Infinity, NULL}'::text[]),
  ('numeric', '{1, 1.00, -2, NaN, NULL}'),
  ('text', ARRAY['a', 'B', '', repeat('z', 5000), NULL]),
  ('bpchar', '{a, "a ", b, "", NULL}'),
  ('boolean', '{t, f, t, f, NULL}'),
  ('uuid', ARRAY[md5('a'), md5('b'), md5('c'), md5('a'), NULL]),
  ('interval', '{1 day, 24 hours, 25 hours, -1 year, NULL}'),
  ('jsonb', '{1, 1.0, null, [], NULL}'),
  ('mood', '{glad, sad, calm, sad, NULL}'),
  ('int[]', '{"{1}", "{1,NULL}", "{}", "{2}", NULL}'),
  ('pair', '{"(1,)", "(,)", "(1,2)", "(0,9)", NULL}')
) t(type, samples);
SELECT try_values('text', '{a, B, "", ab, NULL}', '~>~');
SELECT try('SELECT * FROM l WHERE EXISTS (SELECT FROM r WHERE r.k = l.k AND r.a > x::int8)');
DO $$
BEGIN
  SET LOCAL client_min_messages = warning;
  CREATE COLLATION blind (provider = icu, locale = '@colStrength=secondary', deterministic = false);
  ASSERT try_values('text COLLATE blind', '{a, A, B, c, NULL}', '>') ~ '^anti summary; same rows';
  ASSERT try_values('text COLLATE blind', '{a, A, B, c, NULL}', '<>') ~ '^anti summary; same rows';
EXCEPTION WHEN feature_not_supported THEN -- no ICU
END $$;

-- Stock divides only for keys that the left side has, so no error may appear.
SELECT same_rows('SELECT * FROM l WHERE k < 100 AND EXISTS (SELECT FROM r WHERE r.k = l.k AND 999 / (r.k - 500) > x - 4)');

-- Memory follows the keys, not the right rows, even if each replaces a witness.
CREATE TABLE rising AS SELECT i % 10 AS k, repeat('x', i % 100) || i AS pad, i AS v FROM generate_series(1, 20000) i;
ANALYZE rising;
SET work_mem = '64kB';
SELECT joins(query), plan_property(query, 'Keys Built'), plan_property(query, 'Batches')
FROM (VALUES ('SELECT * FROM rising a WHERE NOT EXISTS (SELECT FROM rising b WHERE b.k = a.k AND (b.v, b.pad) > (a.v, a.pad))')) q(query);
SELECT v FROM rising a WHERE NOT EXISTS (SELECT FROM rising b WHERE b.k = a.k AND (b.v, b.pad) > (a.v, a.pad)) ORDER BY v LIMIT 2;
RESET work_mem;

-- A left side that overflows the table still leaves room for witnesses, so the
-- comparisons stay linear.  The operator counts them.
CREATE SEQUENCE comparisons;
CREATE FUNCTION counted_gt(int, int) RETURNS boolean IMMUTABLE STRICT LEAKPROOF LANGUAGE plpgsql
AS $$ BEGIN PERFORM nextval('comparisons'); RETURN $1 > $2; END $$;
CREATE FUNCTION counted_cmp(int, int) RETURNS int IMMUTABLE STRICT LEAKPROOF LANGUAGE internal AS 'btint4cmp';
CREATE OPERATOR >> (LEFTARG = int, RIGHTARG = int, FUNCTION = counted_gt);
CREATE OPERATOR CLASS counted_ops FOR TYPE int USING btree AS
  OPERATOR 1 <, OPERATOR 3 =, OPERATOR 5 scratch.>>, FUNCTION 1 counted_cmp(int, int);
\set underestimated 'SELECT count(pad) FROM rising a WHERE v #+ 0 = v AND v #* 1 = v AND EXISTS (SELECT FROM long b WHERE b.k = a.k AND b.a OPERATOR(scratch.>>) a.v)'
INSERT INTO long SELECT i % 10, 0, 0 FROM generate_series(1, 1000) i;
SET work_mem = '64kB';
SELECT joins(:'underestimated'), plan_property(:'underestimated', 'Batches')::int > 1;
SELECT currval('comparisons') < 2 * 20000;
RESET work_mem;

-- Rescans, and a write
SELECT try('SELECT n, (SELECT count(*) FROM l WHERE EXISTS (SELECT FROM r WHERE r.k = l.k AND r.a > x - n)) FROM generate_series(0, 2) n');
SELECT try('SELECT n, (SELECT count(*) FROM l WHERE EXISTS (SELECT FROM r WHERE r.k = l.k AND r.a > x AND r.b = n)) FROM generate_series(0, 2) n');
SELECT try('DELETE FROM r x WHERE EXISTS (SELECT FROM r WHERE r.k = x.k AND r.a > x.a) RETURNING *');

-- Under "on" the build-left gates do not apply, but an index for a few rows wins.
SET pg_semijoin.mode = on;
RESET pg_semijoin.build_left;
CREATE INDEX ON rising (k, v);
SELECT joins('SELECT * FROM rising a WHERE NOT EXISTS (SELECT FROM rising b WHERE b.k = a.k AND b.pad > a.pad)');
SELECT joins('SELECT * FROM rising a WHERE k = 1 AND v = 11 AND EXISTS (SELECT FROM rising b WHERE b.k = a.k AND b.v > a.v)');

-- Where stock's nested loop would stop at its first match, a summary stops too.
DROP INDEX rising_k_v_idx;
ANALYZE pairs;
SELECT try(format('SELECT * FROM pairs WHERE n <= %s AND NOT EXISTS (SELECT FROM rising r WHERE r.v > n)', most),
           :'stops', '$."Right Rows Read" < 100')
FROM unnest('{1, 9}'::int[]) most;

-- A key's first witness is tested at once, however many left rows wait for it.
CREATE TABLE one_key AS SELECT 1 AS k, 0 AS v FROM generate_series(1, 40);
CREATE TABLE sparse AS SELECT i % 5000 AS k, i AS v FROM generate_series(1, 20000) i;
ANALYZE one_key, sparse;
SET pg_semijoin.mode = force;
SELECT try('SELECT * FROM one_key l WHERE NOT EXISTS (SELECT FROM sparse r WHERE r.k = l.k AND r.v > l.v)',
           :'stops', '$."Right Rows Read" < 100');

\i :regress/end.sql
