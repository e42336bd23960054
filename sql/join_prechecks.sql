-- Operands that can fail are summarised, and raise no error that stock does not.
\set regress `echo "$SJ_ROOT"`/test/regress
\i :regress/join.sql
SET pg_semijoin.build_left = off;

-- Key 0 has values on which the operands below fail.  Key 1 has extreme ones on which they do not.
CREATE TABLE r AS
  SELECT 1 + i % 5 AS k, i AS v, i::int2 AS small, i::int8 AS big, i / 4.0 AS num, i / 4::float8 AS real, date '2020-01-01' + i AS day,
         timestamptz '2020-01-01' + i * interval '1 day' AS at, i * interval '1 hour' AS span, i + 3 AS w
  FROM generate_series(1, 60) i;
INSERT INTO r VALUES
  (0, 2147483647, 32767, 9223372036854775807, 9e131071, 1e308, '5874897-12-31', '294276-12-31', '178000000 years', 0),
  (0, -2147483648, -32768, -9223372036854775808, -9e131071, -1e308, '4714-11-24 BC', '4714-11-25 BC', '-178000000 years', NULL),
  (1, 1000, 1000, 1000, 1e2000, 1e100, '200000-01-01', '200000-01-01', '2000 years', 2000),
  (2, NULL, NULL, NULL, NULL, NULL, 'infinity', 'infinity', NULL, NULL);
CREATE TABLE l AS
  SELECT 1 + i % 5 AS k, i AS v, date '2020-01-01' + i AS day, timestamptz '2020-01-01' + i * interval '1 day' AS at
  FROM generate_series(1, 200) i;
ANALYZE l, r;

-- The rows, and how many right rows were kept out of the summary.
CREATE FUNCTION try_operand(residual text, test text DEFAULT 'EXISTS') RETURNS text LANGUAGE sql AS $$
  SELECT regexp_replace(try(query), ', build \w+', '') || '; pairwise: ' || plan_property(query, 'Right Rows Tested Pairwise')
  FROM format('SELECT * FROM l WHERE %s (SELECT FROM r WHERE r.k = l.k AND %s)', test, residual) query
$$;
SELECT residual, try_operand(residual) FROM unnest(ARRAY[
  'r.v + 1 > l.v', 'r.v - 1 > l.v', 'r.v * 2 > l.v', '-r.v < -l.v', 'abs(r.v) > l.v', 'r.v / -1 < -l.v', '500 % r.w > l.v',
  'r.small + r.small > l.v', 'r.big * 3 > l.v', 'r.big::int > l.v', 'coalesce(r.v + r.v, 70) > l.v', '(r.v + 1) * 2 - 3 > l.v',
  'r.num * 10 > l.v', 'r.real + r.real > l.v',
  'r.day + 7 > l.day', 'r.day - interval ''1 month'' > l.day', 'r.day::timestamptz > l.at',
  'r.at + interval ''1 day'' > l.at', 'r.at - r.span > l.at', 'r.at + r.v * interval ''1 min'' > l.at',
  'int4range(r.v, r.w) @> l.v', 'int4range(r.v, r.v, ''[]'') @> l.v', 'daterange(r.day, NULL, ''()'') @> l.day',
  'r.v + 5 > l.v AND r.v - 5 < l.v',
  '900.0 / r.w > l.v', 'r.num / 0.1 > l.v', 'r.real / r.w * 100 > l.v',
  'r.at + make_interval(weeks => r.v, secs => r.w) > l.at', 'date_trunc(''year'', r.at) >= l.at - interval ''1 month'''
]) residual;

-- Parts of a timestamp, time zones, intervals from text, NaN and infinities
CREATE TABLE odd AS TABLE r WITH NO DATA;
INSERT INTO odd (k, num, real) VALUES (3, 'NaN', 'NaN'), (4, 'Infinity', 'Infinity'), (5, '-Infinity', '-Infinity');
INSERT INTO r TABLE odd;
SELECT residual, try_operand(residual) FROM unnest(ARRAY[
  'r.num * 10 > l.v AND r.num - 1 < l.v', 'r.real * 0 + 900 / r.real > l.v', '900 / r.num > l.v',
  'extract(epoch FROM r.at) BETWEEN extract(epoch FROM l.at) - 5 AND extract(epoch FROM l.at) + 5',
  'date_part(''doy'', r.at) > l.v', '(r.at + r.span)::time > l.at::time',
  'r.at AT TIME ZONE ''Asia/Tokyo'' BETWEEN l.day AND l.day + 1',
  'r.at + (r.v || '' days'')::interval > l.at', 'r.at - (-r.w || '' min'')::interval > l.at',
  'r.at + (r.v || '' years'')::interval > l.at', 'r.at + (r.v / 2.0 || '' days'')::interval > l.at'
]) residual;
DELETE FROM r WHERE (k, num) IN (SELECT k, num FROM odd);
SELECT joins(format('SELECT * FROM l WHERE EXISTS (SELECT FROM r WHERE r.k = l.k AND r.at AT TIME ZONE %L > l.day)', zone)) ~ 'summary'
FROM unnest('{UTC, Nowhere}'::text[]) zone;

-- Against a timestamptz, local times are sorted as converted.  Here 2:30 comes after 3:10.
BEGIN;
SET LOCAL timezone = 'America/New_York';
CREATE TABLE local_times AS
  SELECT timestamp '2024-03-10 01:00' + i * interval '7 min' AS at, date '2024-03-01' + i AS day FROM generate_series(0, 22) i;
INSERT INTO local_times VALUES ('294276-12-31 23:00', '5874897-12-31'), ('-infinity', '-infinity'), (NULL, NULL);
CREATE TABLE instants AS SELECT timestamptz '2024-03-10 00:00' + i * interval '1 min' AS at FROM generate_series(-5, 300) i;
ANALYZE local_times, instants;
SELECT residual, regexp_replace(try(format('SELECT * FROM instants l WHERE EXISTS (SELECT FROM local_times r WHERE %s)', residual)), ', build \w+', '')
FROM unnest(ARRAY[
  'r.at BETWEEN l.at AND l.at + interval ''1 min''', 'r.day BETWEEN l.at AND l.at + interval ''1 hour''',
  'l.at < r.at AND r.day < l.at + interval ''9 days''', 'r.at <> l.at AND r.at > l.at'
]) residual;
ROLLBACK;

-- An earlier comparison, or a match among the other rows, spares the greatest integer.
UPDATE r SET k = 3 WHERE v = 2147483647;
SELECT try_operand('r.v <= l.v AND r.v + 5 > l.v', test) FROM unnest('{EXISTS, NOT EXISTS}'::text[]) test;
SELECT cardinality(rows_under('SELECT * FROM l WHERE v < 50 AND EXISTS (SELECT FROM r WHERE r.k = l.k AND r.v + 5 > l.v)', NULL));
-- Where nothing does, the error is stock's.
SELECT count(*) FROM l WHERE EXISTS (SELECT FROM r WHERE r.k = l.k AND r.v + 5 > l.v);
SELECT count(*) FROM l WHERE NOT EXISTS (SELECT FROM r WHERE r.k = l.k AND int4range(r.v, r.w) @> l.v);

-- What else can fail must be computed by every match.  Otherwise the order of the rows would decide.
SELECT residual, joins(format('SELECT * FROM l WHERE NOT EXISTS (SELECT FROM r WHERE r.k = l.k AND (%s))', residual)) <> 'stock'
FROM unnest(ARRAY[
  'r.v > 9 / l.v', 'r.v > 9 / l.v OR r.w <> l.k', 'r.v > 9 / l.v OR r.v = 9 / l.v AND r.w < l.k', 'r.v + 1 > l.v OR r.w <> l.k',
  'r.w <> l.k OR r.v > 9 / l.v', 'r.w <> l.k OR r.v + 1 > l.v', '(r.w, r.v + 1) > (l.k, l.v)', 'r.v > coalesce(r.w, 9 / l.v)',
  'r.v / l.v > 1', 'sqrt(r.v) > l.v', 'r.w <> l.k OR r.v > (SELECT 1 / min(k) FROM l)'
]) residual;

-- A left operand is computed only if a right row passes the conditions before it.
CREATE TABLE owners AS SELECT i % 2 AS k, CASE i % 2 WHEN 0 THEN 0 ELSE i END AS owner, i AS v FROM generate_series(1, 40) i;
ANALYZE owners;
SELECT try(format('SELECT * FROM owners l WHERE NOT EXISTS (SELECT FROM owners r WHERE r.k = l.k AND %s)', residual),
           'exists($."Sorted By")') ~ 'summary.*same rows.*yes'
FROM unnest(ARRAY[
  'r.owner <> l.owner AND r.v < 99 / l.owner AND r.v > l.v - l.k - l.k',
  'l.owner <> 0 AND r.v < 99 / l.owner AND r.v > l.v - l.k - l.k',
  'r.owner < l.owner AND r.v < 99 / l.owner'
]) residual;

-- Rows on which an operand fails are set aside, also when spilled, in parallel and on reruns.
CREATE TABLE events AS
  SELECT i AS id, i % 400 AS k, CASE WHEN i % 7 = 0 AND i < 1400 THEN timestamp '200000-01-01'
                                     ELSE timestamp '2020-01-01' + i * interval '1 min' END AS at
  FROM generate_series(1, 6000) i
  UNION ALL SELECT 9000 + i, i, '4714-11-24 BC' FROM generate_series(0, 399, 3) i;
ANALYZE events;
CREATE VIEW results AS
  SELECT regexp_replace(try(format('SELECT id FROM events l WHERE %s AND %s (SELECT FROM events r WHERE r.k = l.k AND %s)',
                                   filter, test, residual), '$."Right Rows Tested Pairwise" > 0'), '^parallel |, build \w+', '', 'g')
  FROM unnest(ARRAY['true', 'id > 5900']) filter, unnest('{EXISTS, NOT EXISTS}'::text[]) test,
       unnest(ARRAY['r.id <> 9000 #+ l.k AND r.at - interval ''1 day'' > l.at',
                    'r.id < l.id AND r.at - interval ''1 day'' > l.at']) residual
  ORDER BY filter DESC, test, residual;
TABLE results;
CREATE TABLE serial AS TABLE results;
SET work_mem = '64kB';
TABLE results EXCEPT TABLE serial;
\i :regress/parallel.sql
SELECT joins('SELECT id FROM events l WHERE NOT EXISTS (SELECT FROM events r WHERE r.k = l.k AND r.at - interval ''1 day'' > l.at)') ~ '^parallel';
TABLE results EXCEPT TABLE serial;
RESET work_mem;
TABLE results EXCEPT TABLE serial;
SET max_parallel_workers_per_gather = 0;
SELECT try('SELECT n, (SELECT count(*) FROM events l WHERE id % 3 <> n AND NOT EXISTS
              (SELECT FROM events r WHERE r.k = l.k AND r.id < l.id AND r.at - interval ''1 day'' > l.at)) FROM generate_series(0, 3) n',
           '$."Runs Reusing Table" > 0') ~ 'summary.*same rows: 4; yes';

\i :regress/end.sql
