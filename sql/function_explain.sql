-- pg_semijoin_explain(), and the modes that pg_semijoin_status() shows.
-- test/clusters covers preloading.
CREATE SCHEMA advice;
SET search_path = advice, public;
CREATE TABLE small AS SELECT i AS k, date '2026-01-01' + i AS day FROM generate_series(1, 10) i;
CREATE TABLE big (k int, v int);
INSERT INTO big SELECT i % 500, i FROM generate_series(1, 20000) i;
ANALYZE small, big;
\set exists 'SELECT k FROM small s WHERE EXISTS (SELECT FROM big b WHERE b.k = s.k)'
CREATE FUNCTION verdicts(query text) RETURNS text LANGUAGE sql AS $$
  SELECT string_agg(feature || ' ' || reason, ', ' ORDER BY feature, reason)
  FROM pg_semijoin_explain(query)
$$;

-- A refusal names the setting, and changing that changes the outcome.
SELECT * FROM pg_semijoin_explain(:'exists');
SET pg_semijoin.build_left_min_right_size = 0;
SELECT feature, applied, reason FROM pg_semijoin_explain(:'exists');

-- That was the answer for "on".  The mode is still off, also after an error.
SELECT mode, plan_lines(:'exists', 'SemiJoin') FROM pg_semijoin_status();
BEGIN;
SELECT count(*) FROM pg_semijoin_explain(:'exists');
SELECT reason FROM pg_semijoin_explain('SELECT 1 / 0', true);
SELECT mode, plan_lines(:'exists', 'SemiJoin') FROM pg_semijoin_status();
COMMIT;
SELECT * FROM pg_semijoin_explain('SELECT 1 / 0');
SELECT mode, plan_lines(:'exists', 'SemiJoin') FROM pg_semijoin_status();

-- Other modes are taken as they are.
BEGIN;
SET LOCAL pg_semijoin.build_left_min_right_size = '1TB';
SET LOCAL pg_semijoin.mode = force;
SELECT verdicts(:'exists');
SET LOCAL pg_semijoin.build_left = off;
SELECT verdicts(:'exists');
SET LOCAL pg_semijoin.summary_join = on;
SELECT version = extversion AS version_matches, mode, rewrite_self_join, build_left,
       summary_join, rewrite_to_semijoin
FROM pg_semijoin_status(), pg_extension WHERE extname = 'pg_semijoin';
SELECT count(use_mode('off'));
SELECT verdicts(:'exists');
COMMIT;

-- Each feature is reported.
SELECT name, (SELECT bool_or(applied) FROM pg_semijoin_explain(query) WHERE feature = name) AS applied
FROM (VALUES
  ('rewrite_self_join', 'SELECT DISTINCT a.k FROM big a JOIN big b ON a.k = b.k AND a.v <> b.v'),
  ('summary_join', 'SELECT * FROM big a WHERE NOT EXISTS (SELECT FROM big b WHERE b.k = a.k AND b.v > a.v)'),
  ('rewrite_to_semijoin', 'SELECT * FROM small WHERE k NOT IN (SELECT b.k FROM big b WHERE b.v = small.k)')
) q(name, query);

-- No candidate, no row.
SELECT * FROM pg_semijoin_explain('SELECT * FROM big;');
SELECT * FROM pg_semijoin_explain(NULL);

-- A subquery or a join under DISTINCT always gets an answer.
SELECT query, (SELECT count(*) > 0 FROM pg_semijoin_explain(query)) AS answered FROM (VALUES
  ('SELECT (SELECT max(v) FROM big)'),
  ('SELECT * FROM small WHERE false AND k IN (SELECT v FROM big)'),
  ('SELECT k, (SELECT sum(v) FROM big b WHERE b.k > s.k) FROM small s'),
  ('SELECT DISTINCT s.k, b.v FROM small s, big b WHERE s.k < b.k')
) q(query);

-- Django's LIMIT 1, as pg_stat_statements shows it.
SELECT verdicts('SELECT k FROM small s WHERE EXISTS (SELECT $1 AS a FROM big b WHERE b.k = s.k LIMIT $2)')
     = verdicts(:'exists') AS as_without_it;

-- Parameters, also where pg_stat_statements puts them and the grammar does not.
SELECT tail, verdicts(:'exists' || ' ' || tail) FROM (VALUES
  ('AND k > $1 LIMIT $2'),
  ('AND k IN ($3, $7)'),
  ('AND day < date $1 + interval $2 day'),
  ('AND day < timestamp with time zone $10 AT TIME ZONE $2'),
  ('AND extract($1 FROM day) > $2'),
  ('AND day::text <> ''date $1'' -- date $2')
) t(tail);
CREATE TABLE parted (k int, v int) PARTITION BY LIST (v);
CREATE TABLE parted_1 PARTITION OF parted FOR VALUES IN (1);
CREATE TABLE parted_2 PARTITION OF parted DEFAULT;
INSERT INTO parted SELECT k, v % 2 FROM big;
ANALYZE parted;
SELECT verdicts('SELECT k FROM small s WHERE EXISTS (SELECT FROM parted p WHERE p.k = s.k AND p.v >= $1)');

-- Nothing is executed, so it works in a read-only transaction, and no lock stays.
CREATE SEQUENCE counter;
BEGIN READ ONLY;
SELECT head, verdicts(format(head, :'exists')) FROM (VALUES
  ('INSERT INTO big %s'),
  ('UPDATE small s SET k = 0 WHERE EXISTS (SELECT FROM big b WHERE b.k = s.k)'),
  ('WITH gone AS (DELETE FROM big) %s'),
  ('SELECT nextval(''counter'') FROM (%s) q'),
  ('CREATE TABLE made AS %s'),
  ('SELECT * INTO made FROM (%s) q'),
  ('DECLARE c CURSOR FOR %s ORDER BY k'),
  ('COPY (%s) TO STDOUT'),
  ('PREPARE p (int, int) AS %s AND k > $1 + $2 - $3')
) t(head);
SELECT count(*) AS locks FROM pg_locks
WHERE pid = pg_backend_pid() AND relation IN ('small'::regclass, 'big'::regclass);
COMMIT;
SELECT (SELECT count(*) FROM big) AS big, (SELECT sum(k) FROM small) AS small,
       is_called, to_regclass('made') AS made,
       (SELECT count(*) FROM pg_prepared_statements) AS prepared FROM counter;

-- Rules: every query that results is reported.
CREATE TABLE ruled (k int);
CREATE RULE copy AS ON INSERT TO ruled DO ALSO (INSERT INTO big VALUES (new.k); NOTIFY ruled);
SELECT verdicts('INSERT INTO ruled ' || :'exists');

-- A query that is planned while planning ours is not reported as ours.
CREATE FUNCTION nested() RETURNS bigint IMMUTABLE LANGUAGE plpgsql AS $$
BEGIN RETURN count(*) FROM small s WHERE EXISTS (SELECT FROM big b WHERE b.k = s.k); END $$;
SELECT verdicts('SELECT nested()');

-- Bad input
\set SHOW_CONTEXT never
SELECT * FROM pg_semijoin_explain('');
SELECT * FROM pg_semijoin_explain(' ; -- nothing');
SELECT * FROM pg_semijoin_explain('SELECT 1; DROP TABLE big');
SELECT * FROM pg_semijoin_explain('DROP TABLE big');
SELECT * FROM pg_semijoin_explain('EXPLAIN ANALYZE DELETE FROM big');
SELECT * FROM pg_semijoin_explain('COMMIT');
SELECT * FROM pg_semijoin_explain('COPY big TO STDOUT');
SELECT * FROM pg_semijoin_explain('PREPARE p (missing) AS SELECT $1');
SELECT * FROM pg_semijoin_explain('CREATE TABLE made AS EXECUTE p');
SELECT * FROM pg_semijoin_explain('SELEC 1');
SELECT * FROM pg_semijoin_explain('SELECT ''open');
SELECT * FROM pg_semijoin_explain('SELECT date $1 FROM missing');
SELECT * FROM pg_semijoin_explain('SELECT $0');

-- With catch_errors an error is a row, but a timeout still ends the caller.
SELECT e.* FROM unnest('{VACUUM, SELECT * FROM missing}'::text[]) q, pg_semijoin_explain(q, true) e;
SELECT feature, applied FROM pg_semijoin_explain(:'exists', catch_errors => true);
CREATE FUNCTION slow() RETURNS int IMMUTABLE LANGUAGE plpgsql
AS 'BEGIN PERFORM pg_sleep(60); RETURN 1; END';
SET statement_timeout = '100ms';
SELECT * FROM pg_semijoin_explain('SELECT slow()', true);
RESET statement_timeout;

-- It needs what EXPLAIN needs: schema, table, column and function privileges.
CREATE ROLE regress_sj_explain;
CREATE FUNCTION secret(int) RETURNS int STABLE LANGUAGE plpgsql AS 'BEGIN RETURN $1; END';
REVOKE EXECUTE ON FUNCTION secret FROM PUBLIC;
SET ROLE regress_sj_explain;
SELECT * FROM pg_semijoin_explain('SELECT * FROM advice.small');
RESET ROLE;
GRANT USAGE ON SCHEMA advice TO regress_sj_explain;
GRANT SELECT ON small TO regress_sj_explain;
SET ROLE regress_sj_explain;
SELECT * FROM pg_semijoin_explain(:'exists');
SELECT * FROM pg_semijoin_explain(:'exists', true);
RESET ROLE;
GRANT SELECT (k) ON big TO regress_sj_explain;
SET ROLE regress_sj_explain;
SELECT verdicts(:'exists');
SELECT verdicts('SELECT k FROM small WHERE k IN (SELECT v FROM big)');
SELECT verdicts('DELETE FROM small');
SELECT verdicts('SELECT secret(k) FROM small');
RESET ROLE;

-- Wherever the plan calls the function, and only then.
CREATE DOMAIN vetted AS int CHECK (secret(VALUE) > 0);
CREATE AGGREGATE secret_sum(int) (SFUNC = int4pl, STYPE = int);
REVOKE EXECUTE ON FUNCTION secret_sum FROM PUBLIC;
CREATE VIEW with_secret AS SELECT k, secret(k) FROM small;
GRANT SELECT ON with_secret TO regress_sj_explain;
SET ROLE regress_sj_explain;
SELECT query, (SELECT detail FROM pg_semijoin_explain(query, true) WHERE reason = 'error')
FROM unnest(ARRAY['SELECT FROM small WHERE k = (SELECT secret(max(k)) FROM big)', 'SELECT FROM small LIMIT secret(1)',
                  'SELECT FROM generate_series(1, secret(2))', 'SELECT secret_sum(k) FROM small',
                  'SELECT secret_sum(k) OVER () FROM small', 'SELECT k::vetted FROM small',
                  'SELECT * FROM with_secret', 'SELECT k FROM with_secret']) query;
RESET ROLE;

-- No executor starts, so no function runs to prune partitions.
CREATE TABLE pruned (k int) PARTITION BY LIST (k);
CREATE TABLE pruned_1 PARTITION OF pruned FOR VALUES IN (1);
CREATE TABLE pruned_2 PARTITION OF pruned FOR VALUES IN (2);
CREATE FUNCTION must_not_run(int) RETURNS int STABLE LANGUAGE plpgsql AS 'BEGIN RAISE ''it ran''; END';
SELECT count(*) FROM pg_semijoin_explain('SELECT FROM pruned WHERE k = must_not_run($1)');

-- Row security is applied: this policy is the only candidate.
ALTER TABLE small ENABLE ROW LEVEL SECURITY;
CREATE POLICY known ON small USING ((SELECT count(*) FROM big a WHERE a.k < 3 AND a.k IN (SELECT b.k FROM big b)) > 0);
SELECT verdicts('SELECT * FROM small') IS NOT NULL AS sees_policy;
SET ROLE regress_sj_explain;
SELECT verdicts('SELECT * FROM small') IS NOT NULL AS sees_policy;
SET row_security = off;
SELECT verdicts('SELECT * FROM small');
RESET row_security;
RESET ROLE;

-- Names in the query follow search_path.  The functions themselves look up none.
CREATE SCHEMA shadow;
CREATE TABLE shadow.small (k int);
CREATE TABLE shadow.pg_db_role_setting ();
CREATE TYPE shadow.text AS ();
CREATE FUNCTION shadow.current_setting(pg_catalog.text) RETURNS pg_catalog.text
LANGUAGE sql AS 'SELECT (1 / 0)::pg_catalog.text';
SET search_path = shadow, pg_catalog, advice;
SELECT detail FROM public.pg_semijoin_explain('SELECT day FROM small', true);
SELECT feature, applied FROM public.pg_semijoin_explain(replace(:'exists', 'small', 'advice.small'));
SELECT mode FROM public.pg_semijoin_status();
RESET search_path;

SET client_min_messages = warning;
DROP SCHEMA advice, shadow CASCADE;
DROP ROLE regress_sj_explain;
