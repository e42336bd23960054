-- Keys of many types, through the hash table and the key filter.
\set regress `echo "$SJ_ROOT"`/test/regress
\i :regress/join.sql

-- Each side gets its values in the given type.  The right side also gets rows
-- that match nothing, for the filter to skip.
CREATE FUNCTION try_keys(left_type text, left_values text[], right_type text, right_values text[],
                         condition text DEFAULT 'r.k = l.k') RETURNS text LANGUAGE plpgsql AS $$
DECLARE
  query text := 'SELECT k FROM l WHERE %s (SELECT FROM r WHERE ' || condition || ')';
  result text;
BEGIN
  EXECUTE format('CREATE TABLE l AS SELECT v::%s AS k FROM unnest($1 || NULL::text) v', left_type)
    USING left_values;
  EXECUTE format('CREATE TABLE r AS SELECT v::%s AS k FROM generate_series(1, 200) i,
                  unnest($1 || NULL::text) v ORDER BY i', right_type) USING right_values;
  ANALYZE l, r;
  result := try(format(query, 'EXISTS'), '$."Rows Skipped by Key Filter" > 0')
            || ' / ' || try(format(query, 'NOT EXISTS'));
  DROP TABLE l, r;
  RETURN result;
END $$;

-- One type.  The left side has a value that matches and one that does not;
-- where it can, the match is equal but looks different.
CREATE TYPE mood AS ENUM ('sad', 'calm', 'glad');
CREATE TYPE pair AS (a int, b numeric);
CREATE DOMAIN positive AS int CHECK (VALUE > 0);
SELECT type, try_keys(type, ARRAY[found, missing], type, ARRAY[twin, other])
FROM (VALUES
  ('int2', '-32768', '32767', '-32768', '0'),
  ('int4', '-2147483648', '2147483647', '-2147483648', '0'),
  ('int8', '-9223372036854775808', '9223372036854775807', '-9223372036854775808', '0'),
  ('oid', '4294967295', '1', '4294967295', '2'),
  ('positive', '1', '2', '1', '3'),
  ('"char"', 'a', 'b', 'a', 'c'),
  ('float8', '0', '1', '-0', '2'),
  ('float4', 'NaN', 'Infinity', 'NaN', '-Infinity'),
  ('numeric', '1', '2', '1.000', '3'),
  ('text', '', 'a', '', 'a '),
  ('varchar(5)', 'é', 'e', 'é', 'E'),
  ('bpchar', 'a', 'b', 'a  ', ' b'),
  ('name', 'a', 'b', 'a', 'c'),
  ('bytea', '\x00', '\x0000', '\x00', '\x'),
  ('uuid', md5('a'), md5('b'), md5('a'), overlay(md5('b') PLACING '0' FROM 32)),
  ('date', 'infinity', '2026-01-01', 'infinity', '-infinity'),
  ('timestamptz', '2026-01-01 12:00+00', 'epoch', '2026-01-01 13:00+01', 'infinity'),
  ('interval', '1 day', '1 hour', '24 hours', '1 year'),
  ('inet', '10.0.0.1', '10.0.0.2', '10.0.0.1/32', '10.0.0.2/8'),
  ('jsonb', '{"a": 1}', '[]', '{"a": 1.0}', 'null'),
  ('mood', 'sad', 'calm', 'sad', 'glad'),
  ('int[]', '{1,NULL}', '{}', '{1,NULL}', '{1}'),
  ('numrange', '[1,2)', 'empty', '[1.0,2.0)', '[1,2]'),
  ('pair', '(,1)', '(1,1)', '(,1.0)', '(,)')
) t(type, found, missing, twin, other);

-- Two types, each on either side.  The values that must not match would do so
-- if cut to the narrower type.
SELECT a, b, try_keys(a, a_values, b, b_values), try_keys(b, b_values, a, a_values)
FROM (VALUES
  ('int2', '{-1, 5}'::text[], 'int4', '{-1, 65541}'::text[]),
  ('int2', '{-1, 5}', 'int8', '{-1, 4294967301}'),
  ('int4', '{-1, 5, -2}', 'int8', '{-1, 4294967301, 4294967294}'),
  ('float4', '{0.5, 0.1}', 'float8', '{0.5, 0.1}'),
  ('name', '{a, b}', 'text', '{a, c}'),
  ('varchar', '{a, b}', 'text', '{a, c}'),
  ('int4', '{1, 2}', 'numeric', '{1.0, 2.1}'),
  ('positive', '{1, 2}', 'int8', '{1, -2}')
) t(a, a_values, b, b_values);

-- Dense integers at the edges of the filter's bitmap
SELECT try_keys('int4', ARRAY(SELECT generate_series(-64, 62, 2)::text),
                'int8', '{-66, -65, -64, -1, 0, 62, 63, 64, 128, 4294967296}');

-- Collations: the join's decides, not the column's.
SELECT try_keys('text COLLATE "C"', '{a, b}', 'text COLLATE "POSIX"', '{a, B}', 'r.k = l.k COLLATE "C"');
-- Servers without ICU have no nondeterministic collation to try.
DO $$
BEGIN
  SET LOCAL client_min_messages = warning;
  CREATE COLLATION blind (provider = icu, locale = '@colStrength=secondary', deterministic = false);
  ASSERT try_keys('text COLLATE blind', '{a, b}', 'text COLLATE blind', '{A, c}')
         = 'semi, build left; same rows: 1; yes / anti, build left; same rows: 2';
  ASSERT try_keys('text', '{a, b}', 'text', '{A, c}', 'r.k = l.k COLLATE blind')
         ~ '^stock; same rows: .* stock; same rows: 2', 'a nondeterministic override keeps the plan as written';
  ASSERT try_keys('text COLLATE blind', '{a, b}', 'text COLLATE blind', '{A, b}', 'r.k = l.k COLLATE "C"')
         ~ '^stock; same rows: .* stock; same rows: 2', 'an overridden collation keeps the plan as written';
EXCEPTION WHEN feature_not_supported THEN
END $$;

-- An operator of the user's own, on a type that we have a fast path for
CREATE FUNCTION same_abs(int, int) RETURNS boolean IMMUTABLE STRICT LEAKPROOF LANGUAGE plpgsql AS 'BEGIN RETURN abs($1) = abs($2); END';
CREATE FUNCTION hash_abs(int) RETURNS int IMMUTABLE STRICT LEAKPROOF LANGUAGE sql AS 'SELECT hashint4(abs($1))';
CREATE OPERATOR |=| (LEFTARG = int, RIGHTARG = int, FUNCTION = same_abs, COMMUTATOR = |=|, HASHES);
CREATE OPERATOR CLASS abs_ops FOR TYPE int USING hash AS OPERATOR 1 |=|, FUNCTION 1 hash_abs(int);
SELECT try_keys('int4', '{1, 2}', 'int4', '{-1, 3}', 'r.k |=| l.k');
-- Its hash function would meet values that stock need not hash, so it must be unable to fail.
ALTER FUNCTION hash_abs NOT LEAKPROOF;
SELECT try_keys('int4', '{1, 2}', 'int4', '{-1, 3}', 'r.k |=| l.k');
ALTER FUNCTION hash_abs LEAKPROOF;

-- A key's functions must be for every role, since any may run a cached plan.
CREATE TABLE signed AS SELECT i - 3 AS k FROM generate_series(1, 5) i;
CREATE ROLE regress_sj_keys;
GRANT USAGE ON SCHEMA scratch TO regress_sj_keys;
GRANT SELECT ON signed TO regress_sj_keys;
\set same_abs 'SELECT count(*) FROM signed a WHERE EXISTS (SELECT FROM signed b WHERE b.k |=| a.k AND b.k > 0)'
REVOKE EXECUTE ON FUNCTION hash_abs FROM PUBLIC;
SET ROLE regress_sj_keys;
SELECT try(:'same_abs', 'exists($."Hash Cond")');
RESET ROLE;
GRANT EXECUTE ON FUNCTION hash_abs TO PUBLIC;
PREPARE planned_by_owner AS :same_abs;
SELECT joins('EXECUTE planned_by_owner');
REVOKE EXECUTE ON FUNCTION same_abs FROM PUBLIC;
SELECT joins('EXECUTE planned_by_owner');
SET ROLE regress_sj_keys;
EXECUTE planned_by_owner;
:same_abs;
RESET ROLE;
DROP OWNED BY regress_sj_keys;
DROP ROLE regress_sj_keys;

-- A polymorphic equality is told the types of its arguments.
CREATE TYPE hue AS ENUM ('red', 'green');
CREATE FUNCTION same_label(anyenum, anyenum) RETURNS boolean IMMUTABLE STRICT LEAKPROOF LANGUAGE plpgsql AS 'BEGIN RETURN $1 = $2; END';
CREATE FUNCTION hash_label(anyenum) RETURNS int IMMUTABLE STRICT LEAKPROOF LANGUAGE internal AS 'hashenum';
CREATE OPERATOR === (LEFTARG = anyenum, RIGHTARG = anyenum, FUNCTION = same_label, COMMUTATOR = ===, HASHES);
CREATE OPERATOR CLASS label_ops FOR TYPE anyenum USING hash AS OPERATOR 1 ===, FUNCTION 1 hash_label(anyenum);
CREATE TABLE hues AS SELECT unnest('{red, red, green}'::hue[]) AS k;
SELECT try('SELECT * FROM hues a WHERE NOT EXISTS (SELECT FROM hues b WHERE b.k === a.k AND b.k < ''green'')');

-- Keys stored plain, compressed and out of line are the same key.
CREATE TABLE l (k text);
CREATE TABLE r (k text);
ALTER TABLE l ALTER k SET STORAGE EXTERNAL;
INSERT INTO l VALUES (repeat('a', 3000)), (repeat('b', 500000)), (repeat('c', 3000)), ('d'), (repeat('e', 3000));
INSERT INTO r SELECT i FROM generate_series(1, 1000) i;
INSERT INTO r VALUES (repeat('a', 3000)), (repeat('b', 500000)), (repeat('e', 3001));
ALTER TABLE r ALTER k SET STORAGE PLAIN;
INSERT INTO r VALUES (repeat('c', 3000));
ANALYZE l, r;
SELECT try('SELECT md5(k) FROM l WHERE EXISTS (SELECT FROM r WHERE r.k = l.k)', :'skips');
SELECT try('SELECT md5(k) FROM l WHERE NOT EXISTS (SELECT FROM r WHERE r.k = l.k)', :'skips');

\i :regress/end.sql
