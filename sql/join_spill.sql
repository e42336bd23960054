-- Past its memory the join spills; errors and rescans leave nothing behind.
\set regress `echo "$SJ_ROOT"`/test/regress
\i :regress/join.sql

CREATE TABLE t AS
  SELECT i AS id, i % 10000 AS k, md5(i::text) AS name, nullif(i % 11, 0) AS v FROM generate_series(1, 20000) i;
CREATE TABLE wide AS SELECT i AS id, repeat(md5(i::text), 30) AS pad FROM generate_series(1, 1000) i;
ANALYZE t, wide;
SET pg_semijoin.summary_join = off;
SET work_mem = '256kB';
\set fits '$."Peak Memory" <= 256'
\set shifted 'SELECT * FROM t a WHERE EXISTS (SELECT FROM t b WHERE b.id = a.id #+ 15000)'

-- Semi and anti, with integer and text keys, NULL keys and a residual
SELECT condition, try(format('SELECT * FROM t a WHERE %s (SELECT FROM t b WHERE %s)', test, condition),
                      :'spills', :'fits')
FROM unnest(ARRAY[
  'b.id = a.id #+ 15000',
  'b.name = a.name AND b.v = 1',
  'b.k = a.k AND b.v = a.v #+ 1',
  'b.k = a.k AND b.v #* a.v > 50'
]) condition, unnest('{EXISTS, NOT EXISTS}'::text[]) test;

-- A left side of 200 times its estimate
SELECT try('SELECT * FROM t a WHERE id #+ 0 = id AND EXISTS (SELECT FROM t b WHERE b.id = a.id #+ 15000)',
           '$.Plans[0]."Actual Rows" >= 100 * $.Plans[0]."Plan Rows"', :'spills', :'fits');

-- Wide rows on either side, and rows that are each larger than the memory
SELECT try('SELECT * FROM wide w WHERE EXISTS (SELECT FROM t WHERE t.id = w.id #* 30)', :'spills', :'fits');
SELECT try('SELECT * FROM wide a WHERE NOT EXISTS (SELECT FROM wide b WHERE b.pad = a.pad AND b.id < 900)',
           :'spills', :'fits');
SELECT try('SELECT id, md5(pad) FROM (SELECT id, repeat(pad, 400) AS pad FROM wide WHERE id < 6 OFFSET 0) w
            WHERE NOT EXISTS (SELECT FROM t WHERE t.id = w.id #* 5000)');

-- By-value columns of each width, with NULLs and signs; up to eight are stored without padding.
CREATE TABLE narrow AS
  SELECT id, nullif(-id, -7)::int8 << 33 AS big, nullif(-id % 300, 0)::int2 AS small, nullif(id % 3, 2) = 1 AS flag,
         (id % 256 - 128)::"char" AS letter, -id::float4 AS real, (4294967295 - id)::oid, nullif(v, 3) AS v, k
  FROM t;
ANALYZE narrow;
SELECT try(format('SELECT %s FROM narrow a WHERE NOT EXISTS (SELECT FROM narrow b WHERE b.id = a.id AND b.small < a.small + a.id %% 2)',
                  columns), :'spills', :'fits')
FROM unnest(ARRAY['id, big, small, flag, letter, real, oid, v', '*']) columns;

-- One key that alone exceeds the memory: no hashing can split it.
CREATE TABLE hot AS SELECT id, CASE WHEN id % 10 > 0 THEN 7 ELSE id END AS k, name FROM t;
ANALYZE hot;
SELECT condition, try(format('SELECT * FROM hot h WHERE %s (SELECT FROM t WHERE %s)', test, condition),
                      '$."Disk Usage" > 0', :'fits')
FROM unnest(ARRAY['t.k = h.k', 't.k = h.k AND (t.id #+ h.id) #% 3 = 0']) condition,
     unnest('{EXISTS, NOT EXISTS}'::text[]) test;
-- So does a left side of NULL keys, which an anti join has to return.
SELECT try('SELECT * FROM hot h WHERE NOT EXISTS (SELECT FROM t WHERE t.k = nullif(h.k, 7))', :'fits');

-- Pairwise tests against many left rows find a match at either end of the right side soon.
CREATE SEQUENCE pairs;
CREATE FUNCTION counted(boolean) RETURNS boolean STABLE LEAKPROOF LANGUAGE plpgsql AS $$ BEGIN PERFORM next_pair(); RETURN $1; END $$;
CREATE FUNCTION next_pair() RETURNS bigint LANGUAGE sql AS $$ SELECT nextval('pairs') $$;
SELECT matches, joins(query), setval('pairs', 1), cardinality(rows_under(query, NULL)), currval('pairs') < 150000
FROM unnest(ARRAY['b.id > 19950', 'b.id BETWEEN 700 AND 710']) matches,
     format('SELECT id FROM t a WHERE id <= 100 AND EXISTS (SELECT FROM t b WHERE b.id #/ 30000 = a.id #/ 30000 AND counted(%s AND a.id > 0))',
            matches) query;
SELECT try(format('SELECT id FROM t a WHERE id <= 200 AND %s (SELECT FROM t b WHERE b.v = a.v AND b.id #- (a.id #* 100) = a.id %% 7)', test),
           '$."Disk Usage" > 0', :'fits')
FROM unnest('{EXISTS, NOT EXISTS}'::text[]) test;

-- The limit is work_mem times hash_mem_multiplier.
SET hash_mem_multiplier = 32;
SELECT try(:'shifted', :'spills', :'fits');
SET hash_mem_multiplier = 1;
SET work_mem = '64kB';
SELECT try(:'shifted', :'spills', '$."Peak Memory" <= 64');
SET work_mem = '256kB';

-- Summaries spill too.
SET pg_semijoin.summary_join = force;
SELECT residual, try(format('SELECT * FROM t a WHERE NOT EXISTS (SELECT FROM t b WHERE b.k = a.k AND %s)', residual),
                     :'spills', :'fits')
FROM unnest(ARRAY['b.name > a.name', 'b.v <> a.v', '(b.v, b.name) < (a.v, a.name)']) residual;
SET pg_semijoin.summary_join = off;

-- Rescans that spill, that do not, and that end between batches
SELECT try('SELECT n, (SELECT count(*) FROM (SELECT name FROM t a WHERE id <= n
                       AND EXISTS (SELECT FROM t b WHERE b.name = a.name AND b.v > 5) LIMIT 5000) q)
            FROM unnest(''{20000, 10, 9000, 0, 20000}''::int[]) n', :'spills', :'fits');

-- temp_tablespaces applies, and closing a cursor removes the files.
CREATE VIEW temp_files AS
  SELECT spcname, count(*) > 0 FROM pg_tablespace t, pg_ls_tmpdir(t.oid)
  WHERE spcname <> 'pg_global' AND name ~ ('^pgsql_tmp' || pg_backend_pid() || '\.') GROUP BY spcname;
SET allow_in_place_tablespaces = on;
CREATE TABLESPACE regress_sj_spill LOCATION '';
BEGIN;
SET LOCAL temp_tablespaces = regress_sj_spill;
DECLARE c NO SCROLL CURSOR FOR :shifted;
MOVE 1 IN c;
TABLE temp_files;
MOVE 4000 IN c;
MOVE ALL IN c;
\echo :ROW_COUNT
CLOSE c;
TABLE temp_files;
COMMIT;
DROP TABLESPACE regress_sj_spill;

-- The join could write more than stock, so temp_file_limit rules it out, also for a cached plan.
PREPARE shifted AS :shifted;
SELECT joins('EXECUTE shifted');
BEGIN;
SELECT set_config('temp_file_limit', '1GB', true);
SELECT joins('EXECUTE shifted'), (SELECT reason FROM pg_semijoin_explain(:'shifted') WHERE feature = 'build_left');
COMMIT;
SELECT joins('EXECUTE shifted');
DEALLOCATE shifted;

-- A timeout and a cancel give the usual errors.  They come while files are open:
-- the residual acts on the first pair that it sees.
CREATE FUNCTION act(action text, int, int) RETURNS boolean STABLE LEAKPROOF LANGUAGE plpgsql AS $$
BEGIN
  ASSERT EXISTS (TABLE temp_files);
  EXECUTE action;
  RETURN true;
END $$;
CREATE VIEW memory AS SELECT sum(used_bytes) AS used FROM pg_backend_memory_contexts;
CREATE FUNCTION fail(action text) RETURNS text LANGUAGE plpgsql AS $$
BEGIN
  RETURN count(name) FROM t a WHERE EXISTS (SELECT FROM t b WHERE b.id = a.id AND act(action, a.v, b.v));
EXCEPTION WHEN query_canceled THEN
  RETURN SQLSTATE;
END $$;
SELECT joins('SELECT count(name) FROM t a WHERE EXISTS (SELECT FROM t b WHERE b.id = a.id AND act('''', a.v, b.v))');
SET statement_timeout = '300ms';
SELECT fail('SELECT pg_sleep(60)');
RESET statement_timeout;
SELECT fail('SELECT pg_cancel_backend(pg_backend_pid())');
SELECT used AS before FROM memory \gset
SELECT DISTINCT fail('SELECT pg_cancel_backend(pg_backend_pid())') FROM generate_series(1, 20);
SELECT used - :before < 200000 AS no_memory_left FROM memory;
TABLE temp_files;

-- Rescans do not grow memory.  It is read while the join is still open.
-- A result cache above the join would grow, as it may up to its own limit.
SET pg_semijoin.subquery_lookup = off;
CREATE TABLE tiny AS SELECT i AS id, i::text AS name FROM generate_series(1, 4) i;
ANALYZE tiny;
CREATE FUNCTION used() RETURNS numeric LANGUAGE sql AS 'TABLE memory';
CREATE FUNCTION growth(subquery text, rescans int) RETURNS text LANGUAGE plpgsql AS $$
DECLARE
  query text := format('SELECT (%s) AS found, CASE WHEN n %% (%2$s / 2) = 0 THEN used() END AS used
                        FROM (SELECT generate_series(1, %2$s) AS n) g', subquery, rescans);
  bytes numeric;
BEGIN
  EXECUTE format('SELECT max(used) - min(used) FROM (%s OFFSET 0) q WHERE found >= 0', query) INTO bytes;
  RETURN joins(query) || CASE WHEN bytes < 50000 THEN '; flat' ELSE '; grew by ' || bytes END;
END $$;
SELECT used() > 0 AS warmed_up;
SELECT growth('SELECT count(*) FROM tiny a WHERE id < n AND EXISTS (SELECT FROM tiny b WHERE b.name = a.name)', 100000);
SELECT growth('SELECT count(*) FROM tiny a WHERE name NOT IN (SELECT name FROM tiny b WHERE b.id > n % 5)', 30000);
SELECT growth('SELECT count(pad) FROM wide w WHERE id < 400 #+ n AND EXISTS (SELECT FROM tiny WHERE tiny.id = w.id)', 200);
SET pg_semijoin.summary_join = force;
SELECT used() > 0 AS warmed_up;
SELECT growth('SELECT count(*) FROM tiny a WHERE EXISTS (SELECT FROM tiny b WHERE b.name > a.name AND b.id > n % 5)', 30000);
SELECT growth('SELECT count(*) FROM (TABLE tiny UNION ALL TABLE tiny) a WHERE NOT EXISTS
               (SELECT FROM (TABLE tiny UNION ALL TABLE tiny) b WHERE b.id <> n % 9 AND b.name > a.name AND b.id + 1 < a.id)', 10000) ~ 'summary.*flat';

\i :regress/end.sql
