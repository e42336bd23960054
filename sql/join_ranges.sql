-- Residuals for which a key's right rows are sorted and searched.
\set regress `echo "$SJ_ROOT"`/test/regress
\i :regress/join.sql
SET pg_semijoin.build_left = off;

-- A value from 0 to n - 1, and now and then NULL.
CREATE FUNCTION pick(i int, salt int, n int) RETURNS int IMMUTABLE PARALLEL SAFE LANGUAGE sql AS $$
  SELECT CASE WHEN abs(hashint4(i * 7 + salt)) % 9 > 0 THEN abs(hashint4(i * 31 + salt)) % n END
$$;

-- Key k has k % 13 right rows.  Few values make for ties; half of the (a, b) are reversed.
CREATE TABLE r AS
  SELECT k, pick(i, 1, 8) AS a, pick(i, 2, 8) AS b, pick(i, 3, 3) AS c, pick(i, 4, 3) AS d, pick(i, 5, 4) AS n
  FROM generate_series(1, 39) k, generate_series(k * 100 + 1, k * 100 + k % 13) i;
CREATE TABLE l AS
  SELECT nullif(k, 0) AS k, pick(i, 6, 8) AS a, pick(i, 7, 8) AS b, pick(i, 8, 3) AS c, pick(i, 9, 3) AS d, pick(i, 10, 4) AS n
  FROM generate_series(0, 40) k, generate_series(k * 100 + 1, k * 100 + 30) i;
CREATE FUNCTION add_columns(tab text) RETURNS void LANGUAGE plpgsql AS $$
BEGIN
  EXECUTE format('ALTER TABLE %s ADD ints int4range, ADD nums numrange, ADD s timestamp, ADD e timestamp', tab);
  EXECUTE format($u$
    UPDATE %s SET (ints, nums) = (SELECT int4range(a, b, bounds), numrange(a, b, bounds)
                                  FROM (SELECT ('{"[]", "[)", "(]", "()"}'::text[])[n + 1]) f(bounds)
                                  WHERE n IS NOT NULL AND (a <= b) IS NOT FALSE),
                  s = date '2020-03-05' + a, e = CASE b WHEN 7 THEN 'infinity' ELSE date '2020-03-05' + b END$u$, tab);
END $$;
SELECT add_columns('l'), add_columns('r');
-- Against this longer right side, l is the cheaper one to build.
CREATE TABLE long AS TABLE r;
INSERT INTO long (k) SELECT -i FROM generate_series(1, 9000) i;
ANALYZE l, r, long;

-- One line if semi and anti, each building either side, all sort and give stock's rows.
CREATE FUNCTION try_sorted(residual text, key text DEFAULT 'r.k = l.k') RETURNS text LANGUAGE sql AS $$
  SELECT CASE WHEN bool_and(outcome ~ '^\w+ summary, build \w+; same rows: \d+; yes$')
              THEN format('sorted, %s sides built; same rows: %s', count(DISTINCT substring(outcome, 'build \w+')),
                          string_agg(DISTINCT substring(outcome, 'rows: (\d+)'), ' and '))
              ELSE string_agg(outcome, ' / ') END
  FROM unnest('{r, long}'::text[]) r, unnest('{EXISTS, NOT EXISTS}'::text[]) test,
       try(format('SELECT k, a, b, c, d, n FROM l WHERE %s (SELECT FROM %s r WHERE %s AND %s)', test, r, key, residual),
           'exists($."Sorted By")') outcome
$$;

SELECT residual, try_sorted(residual) FROM unnest(ARRAY[
  -- Two orderings, with each direction and kind of bound
  'r.a < l.a AND r.b > l.b', 'r.a <= l.a AND r.b <= l.b', 'r.a > l.a AND l.b <= r.b', 'l.a <= r.a AND r.b < l.b',
  'l.a BETWEEN r.a AND r.b', 'r.a BETWEEN l.a AND l.b', 'r.a > l.a AND r.a <= l.a + 1',
  -- With more that witnesses can serve
  'r.a < l.b AND r.b > l.a AND r.c <> l.c',
  'r.c IS DISTINCT FROM l.c AND r.a < l.b - 1 AND r.b > l.a',
  'r.a > l.a AND r.c <> l.c AND r.d <> l.d',
  '(r.b, r.c) > (l.b, l.c) AND r.a < l.a',
  'r.a < l.a AND (r.b > l.b OR r.b IS NULL)',
  'r.a < l.a AND (r.b > l.b) IS NOT FALSE',
  '(r.a >= l.a OR r.b <= l.b) IS FALSE',
  -- A NULL that stands for no bound, on either side or on both
  '(l.b IS NULL OR r.a < l.b) AND (r.b IS NULL OR r.b > l.a)',
  '(r.b > l.a OR r.b IS NULL) AND (r.a <= l.b OR l.b IS NULL) AND r.c <> l.c',
  '(r.a IS NULL OR r.a < l.a) AND (r.b IS NULL OR r.b >= l.b)',
  '(r.a::text IS NULL OR l.a::text IS NULL OR r.a::text > l.a::text) AND (r.b IS NULL OR r.b < l.b)',
  'lower(r.nums) < upper(l.nums) AND upper(r.nums) > lower(l.nums)',
  -- Other types, and types that differ
  'r.a::text < l.a::text AND r.b::numeric > l.b',
  'r.a::float8 <= l.a::float4 AND r.b::int8 > l.b::int2',
  'r.a::int2 - 4::int2 >= l.a::int8 - 4 AND r.b > l.b',
  'r.s::date <= l.s AND r.e > l.e',
  'r.s::timestamptz <= l.s::date AND r.e > l.e',
  -- Ranges: empty, unbounded, NULL, and with every kind of bound
  'r.ints && l.ints', 'r.ints @> l.ints', 'r.ints <@ l.ints', 'r.ints @> l.a', 'r.a <@ l.ints',
  'l.nums && r.nums', 'l.nums @> r.nums', 'l.nums <@ r.nums', 'l.a::numeric <@ r.nums', 'l.nums @> r.a::numeric',
  'r.nums && l.nums AND r.c <> l.c',
  -- OVERLAPS: reversed, instants, NULL ends
  '(r.s, r.e) OVERLAPS (l.s, l.e)',
  '(l.s, l.e) OVERLAPS (r.s, r.e) AND r.c <> l.c',
  '(r.s::date, r.e::date) OVERLAPS (l.s::date, l.e::date)',
  '(r.s, r.n * interval ''1 day'') OVERLAPS (l.s, interval ''1 day'')',
  '(time ''1:00'' + r.a * interval ''1 h'', time ''1:00'' + r.b * interval ''1 h'') OVERLAPS (time ''1:00'' + l.a * interval ''1 h'', interval ''1 h'')',
  'tsrange(r.s, r.s + r.n * interval ''1 day'', ''[]'') && tsrange(l.s, l.s + interval ''1 day'')'
]) residual;

-- Any type with a btree family.  Each list has eight values, some of them equal or special.
CREATE TYPE size AS ENUM ('s', 'm', 'l', 'xl');
CREATE TYPE pair AS (x int, y text);
CREATE DOMAIN code AS varchar(3) COLLATE "C";
CREATE TYPE words AS RANGE (subtype = text, collation = "C");
CREATE DOMAIN span AS daterange;
CREATE FUNCTION try_type(type text, choices text[], residual text) RETURNS text LANGUAGE plpgsql AS $$
DECLARE
  result text;
BEGIN
  EXECUTE format('CREATE TABLE typed AS SELECT k / 8 AS k, c, ($1[a + 1])::%1$s AS a, ($1[b + 1])::%1$s AS b
                  FROM r WHERE d = 0', type) USING choices;
  ANALYZE typed;
  SELECT string_agg(DISTINCT regexp_replace(outcome, '^\w+ summary, build \w+; same rows: [1-9]\d*; yes$', 'sorted; same rows'), ' / ')
  INTO result
  FROM unnest('{EXISTS, NOT EXISTS}'::text[]) test,
       try(format('SELECT k, c, a::text FROM typed l WHERE %s (SELECT FROM typed r WHERE r.k = l.k AND %s)', test, residual),
           'exists($."Sorted By")') outcome;
  DROP TABLE typed;
  RETURN result;
END $$;
SELECT type, try_type(type, choices::text[], 'r.a < l.a AND r.b >= l.b AND r.c <> l.c') FROM (VALUES
  ('size', '{s, xl, m, l, s, m, xl, l}'),
  ('boolean', '{t, f, t, f, t, t, f, f}'),
  ('float8', '{NaN, -0, 0, Infinity, -Infinity, 1e-300, -1, NaN}'),
  ('numeric', '{NaN, 1.0, 1.00, Infinity, -Infinity, 0, 1e300, -3}'),
  ('interval', '{1 day, 24 hours, 1 month, 30 days, -1 s, 0, 29 days, 1 year}'),
  ('timetz', '{1:00+0, 2:00+1, 0:00-1, 24:00+0, 0:00+0, 12:00+5, 7:00+0, 3:00+2}'),
  ('char(3)', '{a, "a ", b, "", B, ab, " a", zz}'),
  ('code', '{a, "a ", b, "", B, ab, " a", zz}'),
  ('bytea', '{a, aa, b, "", B, ab, z, zz}'),
  ('inet', '{10.0.0.1, 10.0.0.1/8, 10.0.0.0/8, ::1, 0.0.0.0/0, 10.0.0.2, 9.0.0.0, ::/0}'),
  ('oid', '{0, 1, 2147483647, 2147483648, 4294967295, 5, 6, 7}'),
  ('jsonb', '{1, 1.0, "null", "[]", "[1]", true, "{}", "\"a\""}'),
  ('int[]', '{"{}", "{1}", "{1,NULL}", "{1,2}", "{NULL}", "{{1},{2}}", "[0:0]={1}", "{3}"}'),
  ('pair', '{"(,)", "(1,)", "(1,a)", "(,a)", "(2,a)", "(1,b)", "(0,z)", "(2,)"}')
) t (type, choices);
SELECT type, operator, try_type(type, choices::text[], format('r.a %s l.b AND r.c <> l.c', operator)) FROM (VALUES
  ('words', '{empty, "(,)", "[a,b)", "[b,b]", "(b,)", "(,B]", "(B,a)", "(a,c]"}'),
  ('span', '{empty, "(,)", "[-infinity,infinity]", "[infinity,infinity]", "(,-infinity]", "[2020-01-01,)",
             "[2020-01-01,infinity)", "[2019-01-01,2020-01-01)"}')
) t (type, choices), unnest('{&&, @>, <@}'::text[]) operator;

-- No key, and a key in which NULL equals NULL
SELECT regexp_replace(try_sorted('r.a < l.a AND r.b > l.b + 5', 'r.k = 12'), ', \d sides built', '');
SELECT regexp_replace(try_sorted('r.a < l.a AND r.b > l.b + 4', 'r.k > 0 AND r.c IS NOT DISTINCT FROM l.c'), ', \d sides built', '');

-- One key that exceeds the memory many times over, so that it is split by value more than once.
-- Its short intervals come in no order, in order, or all with one start.
CREATE TABLE hot AS
  SELECT i AS id, CASE WHEN i % 10 = 0 THEN i % 40 ELSE 1 END AS k, a, a + pick(i, 2, 3) AS b, i * 10 AS rising, 5 AS same,
         pick(i, 3, 2) AS c, numrange(a, a + i % 3, '(]') AS nums
  FROM generate_series(1, 5000) i, pick(i, 1, 20000) a;
CREATE TABLE probes AS SELECT * FROM hot WHERE id % 9 = 0;
UPDATE probes SET a = a + id % 7, nums = numrange(a + id % 7, a + 8) WHERE a IS NOT NULL;
UPDATE hot SET nums = NULL WHERE a IS NULL;
ANALYZE hot, probes;
CREATE TABLE answers AS
  SELECT n, query, rows_under(query, 'off') AS stock
  FROM unnest(ARRAY[
    'EXISTS (SELECT FROM hot r WHERE r.k = l.k AND l.a BETWEEN r.a AND r.b)',
    'NOT EXISTS (SELECT FROM hot r WHERE r.c <> l.c AND r.a < l.a + 2 AND r.b > l.a)',
    'EXISTS (SELECT FROM hot r WHERE r.rising > l.a AND r.rising <= l.a + 5)',
    'NOT EXISTS (SELECT FROM hot r WHERE r.k = l.k AND r.same >= l.id % 9 + l.c * 6 AND r.b > l.a)',
    'EXISTS (SELECT FROM hot r WHERE r.k = l.k AND r.nums && l.nums AND r.id <> l.id)',
    'EXISTS (SELECT FROM hot r WHERE (r.a IS NULL OR r.a < l.a) AND (r.id IS NULL OR r.id > l.rising) AND r.c <> l.c)',
    'NOT EXISTS (SELECT FROM hot r WHERE (l.a IS NULL OR r.a > l.a) AND (l.c IS NULL OR r.id < l.id #- 4000))'
  ]) WITH ORDINALITY c(condition, n), format('SELECT id FROM probes l WHERE %s', condition) query;
CREATE VIEW results AS
  SELECT n, regexp_replace(joins(query), ', build \w+', ''), rows_under(query, NULL) = stock AS same, cardinality(stock),
         plan_property(query, 'Batches')::int > 1 AS spilled, plan_property(query, 'Peak Memory')::int <= 64 AS small
  FROM answers ORDER BY n;
TABLE results;
SET work_mem = '64kB';
TABLE results;

-- Keys with one hash share the partitions of a split.
CREATE FUNCTION one_hash(int) RETURNS int IMMUTABLE STRICT LEAKPROOF LANGUAGE sql AS 'SELECT 7';
CREATE FUNCTION same_int(int, int) RETURNS boolean IMMUTABLE STRICT LEAKPROOF LANGUAGE internal AS 'int4eq';
CREATE OPERATOR === (LEFTARG = int, RIGHTARG = int, FUNCTION = same_int, COMMUTATOR = ===, HASHES);
CREATE OPERATOR CLASS one_hash_ops FOR TYPE int USING hash AS OPERATOR 1 ===, FUNCTION 1 one_hash(int);
SELECT regexp_replace(try('SELECT id FROM probes l WHERE NOT EXISTS (SELECT FROM hot r
                           WHERE r.id < 1500 AND (r.id % 50) === (l.id % 50) AND r.a BETWEEN l.a AND l.a + 500)', :'spills'), ', build \w+', '');

-- In parallel, spilled and not
\i :regress/parallel.sql
ALTER TABLE probes SET (parallel_workers = 2);
SET cpu_operator_cost = 0.05;
SELECT n, regexp_replace(joins(query), ', build \w+', ''), rows_under(query, NULL) = stock FROM answers ORDER BY n;
RESET work_mem;
SELECT n, regexp_replace(joins(query), ', build \w+', ''), rows_under(query, NULL) = stock FROM answers ORDER BY n;
RESET cpu_operator_cost;
SET max_parallel_workers_per_gather = 0;

-- A few left rows stop the scan once they have all matched.
SELECT try('SELECT id FROM probes l WHERE id < 100 AND a IS NOT NULL
            AND EXISTS (SELECT FROM hot r WHERE r.a > l.a - 5000 AND r.b < l.a + 5000)', :'stops', '$."Right Rows Read" < 200');

-- A write returns each row once.
SELECT try('DELETE FROM l WHERE EXISTS (SELECT FROM r WHERE r.k = l.k AND r.ints && l.ints) RETURNING k, a, b') ~ '^semi summary.*same rows';

\i :regress/end.sql
