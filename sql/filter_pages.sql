-- Testing keys on the page: each layout of a row, and the constants of a scan's conditions.
\set regress `echo "$SJ_ROOT"`/test/regress
\i :regress/filter.sql

-- NULLs, padding and varlenas before the key; older rows lack the last column.
CREATE TABLE wide AS
  SELECT nullif(i % 9, 0)::int2 AS a, nullif(i % 11, 0)::int8 AS b, nullif(i % 2 = 0, i % 3 = 0) AS flag,
         nullif(i % 13, 0) AS c, md5(nullif(i % 17, 0)::text)::uuid AS u, nullif(i % 19, 0) AS d,
         date '2024-01-01' + nullif(i % 23, 0) AS day, nullif(i % 29, 0)::int8 AS eighth, nullif(i % 31, 0) AS ninth,
         repeat('x', nullif(i % 7, 0) * 25) AS t, nullif(i % 37, 0) AS after_text, nullif(i % 41, 0)::varchar AS tag
  FROM generate_series(1, 12000) i;
ALTER TABLE wide ADD COLUMN added int DEFAULT 7;
UPDATE wide SET added = nullif(c, 2) WHERE d < 9;
CREATE TABLE some_rows AS SELECT DISTINCT ON (c) * FROM wide WHERE c IN (1, 7) AND d = 3 AND wide IS NOT NULL ORDER BY c, wide;
ANALYZE wide, some_rows;

SELECT attname, try(format('SELECT count(*) FROM wide w JOIN some_rows USING (%I)', attname))
FROM pg_attribute WHERE attrelid = 'wide'::regclass AND attnum > 0 AND attname <> 'flag' ORDER BY attnum;

-- The first condition fails on a row of NULLs, unless that has been struck.
ALTER TABLE wide ADD COLUMN pattern text DEFAULT '%';
INSERT INTO wide (d, added, pattern) VALUES (1, NULL, 'a\');
CREATE FUNCTION spares_rows(query text) RETURNS bool LANGUAGE plpgsql AS $$
BEGIN
  EXECUTE replace(query, 'WHERE', 'WHERE ''ab'' LIKE pattern AND');
  RETURN true;
EXCEPTION WHEN invalid_escape_sequence THEN
  RETURN false;
END $$;
CREATE TABLE every_d AS SELECT generate_series(0, 19) AS d;
ANALYZE every_d;

SELECT condition, spares_rows(q), same_rows(q) FROM unnest(ARRAY[
  'c = 3',
  'a = 3::int8',
  'b IN (1, NULL, 4)',
  'tag = ''7''',
  'tag IN (''7'', ''11'') AND t = repeat(''x'', 150)',
  'added = 7 AND ninth = 1',
  'c > 2 AND c < 5',
  'eighth BETWEEN -4 AND 5',
  'day >= ''2024-01-03'' AND day < ''2024-01-06''',
  'day >= ''2024-01-03'' AND day < timestamp ''2024-01-06 12:00''',
  'c > 2 AND ninth < 5',
  'b > 9223372036854775807 AND b <= 9223372036854775807',
  'b >= -9223372036854775807 AND b <= 3',
  'c <> ALL (''{1, 2}'')',
  'c = ALL (''{}'')',
  'c = 3 OR ninth = 4',
  'c = 3 AND random() < 2'
]) condition, format('SELECT w.c, w.tag FROM wide w JOIN every_d USING (d) WHERE (%s)', condition) q;

-- Equal strings need not have equal bytes, on a server with ICU.
SELECT same_rows('SELECT count(*) FROM wide JOIN every_d USING (d) WHERE t = repeat(''X'', 25) COLLATE caseless');

-- A row that a constant rules out shows in EXPLAIN as removed by the condition.
SELECT plan_property('SELECT FROM wide JOIN every_d USING (d) WHERE c = 3 AND d > 0', 'Rows Removed by Filter', NULL)::int > 10000;

-- A lookup has taken its scan's qual.  The constants still keep most rows from leaving the scan.
SET pg_semijoin.subquery_lookup = force;
\set looked_up 'SELECT ninth FROM some_rows s JOIN every_d USING (d) WHERE s.c < (SELECT count(*) FROM wide w WHERE w.c = 3 AND w.b + 0 = s.b)'
SELECT same_rows(:'looked_up'), (node -> 'Plans' -> 0 ->> 'Actual Rows')::numeric < 2000 AS struck
FROM jsonb_path_query(plan_json(:'looked_up', 'ANALYZE, TIMING OFF')::jsonb, 'strict $.** ? (@."Custom Plan Provider" == "Lookup")') node;
RESET pg_semijoin.subquery_lookup;

-- A scan that is no input of a join may be read backward.
BEGIN;
DECLARE c SCROLL CURSOR FOR
  SELECT ninth FROM wide WHERE c = 3 AND tag = '7' AND b = 1 AND ninth <= (SELECT count(*) FROM wide JOIN every_d USING (d));
FETCH 2 FROM c;
FETCH BACKWARD 1 FROM c;
COMMIT;

\i :regress/end.sql
