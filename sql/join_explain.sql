-- What EXPLAIN shows for the join, in each format.
\set regress `echo "$SJ_ROOT"`/test/regress
\i :regress/join.sql

CREATE TABLE l AS SELECT i AS k, i % 2 AS j, i AS v FROM generate_series(1, 10) i;
CREATE TABLE r AS SELECT i % 1000 AS k, i % 2 AS j, i AS "V 1" FROM generate_series(1, 5000) i;
ANALYZE l, r;

-- The lines of our own properties, without indentation, times or sizes.
CREATE FUNCTION shown(options text, query text) RETURNS SETOF text LANGUAGE sql AS $$
  SELECT regexp_replace(regexp_replace(line, ' \(actual.*', ''), '(Peak\D+)\d+', '\1N')
  FROM unnest(explain_under('COSTS OFF, ' || options, query, NULL)) chunk,
       regexp_split_to_table(chunk, '\n *') indented, ltrim(indented) line
  WHERE line ~ ('SemiJoin|Join.Type|Build.Side|Cond|Residual|Sorted.By|Witnesses|Key.Filter|Input.Filter|Recheck'
                '|Keys.Built|Batches|Peak.Memory|Disk.Usage|Right.Rows|Stopped')
$$;

\set plain 'SELECT * FROM l WHERE NOT EXISTS (SELECT FROM r WHERE r.k = l.k AND r.j = l.j AND r."V 1" #% l.v < 1)'
SELECT shown('FORMAT TEXT', :'plain');
SELECT shown('VERBOSE', :'plain');
SELECT shown('ANALYZE, FORMAT TEXT', :'plain');
SELECT shown('ANALYZE, FORMAT JSON', :'plain');
SELECT shown('ANALYZE, FORMAT YAML', :'plain');
SELECT shown('ANALYZE, FORMAT XML', :'plain');

-- Counters: a semi join that reads everything, and one that never runs
SELECT shown('ANALYZE', 'SELECT * FROM l WHERE EXISTS (SELECT FROM r WHERE r.k = l.k AND r.j #* l.v > 0)');
SELECT shown('ANALYZE', 'SELECT * FROM l WHERE EXISTS (SELECT FROM r WHERE r.k = l.k) LIMIT 0');

-- Each kind of witness
ALTER TABLE l ADD t time;
ALTER TABLE r ADD t time, ADD u time;
SELECT shown('FORMAT TEXT', format('SELECT * FROM l WHERE EXISTS (SELECT FROM r WHERE r.k = l.k AND (%s))', residual))
FROM unnest(ARRAY[
  'r."V 1" > l.v',
  '(r.j, r."V 1") <= (l.j, l.v)',
  'r.j <> l.j OR r."V 1" IS DISTINCT FROM l.v',
  'r.j <> l.j AND r."V 1" + 1 < l.v',
  'r.j <> l.j AND r."V 1" <> l.v',
  'r.j > l.j AND r."V 1" < l.v',
  'int4range(r.j, r."V 1") && int4range(l.j, l.v)',
  '(r.t, r.u) OVERLAPS (l.t, interval ''1 hour'')'
]) residual;
ALTER TABLE l DROP t;
SELECT (explain_under('FORMAT JSON', 'SELECT * FROM l WHERE EXISTS (SELECT FROM r WHERE r.j <> l.j OR r.k < l.k)',
                      NULL))[1]::jsonb #> '{0, Plan, Witnesses}';

-- NOT IN
SELECT shown('FORMAT TEXT', 'SELECT * FROM l WHERE k NOT IN (SELECT k FROM r WHERE r.j = l.j)');

-- Conditions with a parameter and a subquery, and nodes above that name our columns
SELECT shown('VERBOSE', 'SELECT (SELECT max(v) FROM l WHERE EXISTS
                          (SELECT FROM r WHERE r.k = l.k #+ o.n AND r.j #* l.j < o.n)) FROM generate_series(1, 2) o(n)');
SELECT plan_lines('SELECT * FROM l WHERE EXISTS (SELECT FROM r WHERE r.k = l.k
                     AND r.j #* l.j < (SELECT count(*) FROM l x WHERE x.v > l.v + l.j))', 'Residual: .*SubPlan');
SELECT plan_lines('SELECT * FROM l WHERE EXISTS (SELECT FROM r WHERE r.k = l.k) ORDER BY v + 1', 'Sort Key: \(*l.v \+ 1');

-- The fields of an anonymous record keep their names, as such a join is left to stock.
SELECT joins(query), plan_lines(query, '\)\.n\M') > 0 FROM unnest(ARRAY[
  'SELECT * FROM (SELECT information_schema._pg_expandarray(ARRAY[k]) AS x FROM l) s
   WHERE EXISTS (SELECT FROM r WHERE r.k = (s.x).n)',
  'WITH s AS MATERIALIZED (SELECT information_schema._pg_expandarray(ARRAY[k]) AS x, k FROM l)
   SELECT 1 FROM s WHERE EXISTS (SELECT FROM r WHERE r.k = s.k) ORDER BY (s.x).n'
]) query;

-- Spills are timed, from version 15 on.
SET work_mem = '64kB';
SET track_io_timing = on;
SELECT node @@ :'spills',
       current_setting('server_version_num')::int < 150000
       OR node @@ '$."Temp I/O Read Time" > 0 && $."Temp I/O Write Time" > 0'
FROM jsonb_extract_path((explain_under('ANALYZE, BUFFERS, FORMAT JSON',
       'SELECT * FROM r a WHERE NOT EXISTS (SELECT FROM r b WHERE b."V 1" = a."V 1")', NULL))[1]::jsonb, '0', 'Plan') node;

-- The statistics count a spill, and the rows that the key filter skips.
CREATE TABLE many AS SELECT i AS id FROM generate_series(1, 20000) i;
ANALYZE many;
CREATE VIEW counted AS
  SELECT sum(spills) AS spills, sum(rows_skipped) > 19000 AS skipped FROM pg_semijoin_stats WHERE feature = 'build_left';
SELECT pg_semijoin_stats_reset();
SELECT count(*) FROM many a WHERE id <= 10 AND NOT EXISTS (SELECT FROM many b WHERE b.id = a.id - 1);
TABLE counted;
SELECT pg_semijoin_stats_reset();
SELECT count(*) FROM many a WHERE NOT EXISTS (SELECT FROM many b WHERE b.id = a.id - 1);
TABLE counted;

\i :regress/end.sql
