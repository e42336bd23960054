-- Guards of the join that no other test needs; see "make test-guards".
\set regress `echo "$SJ_ROOT"`/test/regress
\i :regress/join.sql
SET client_min_messages = warning;
\set ON_ERROR_ROLLBACK on
BEGIN;
SET enable_mergejoin = off;
SET join_collapse_limit = 1;
SET from_collapse_limit = 1;

CREATE TABLE l AS SELECT i AS k, i::text COLLATE "C" AS t, now() AS at FROM generate_series(1, 4) i;
CREATE TABLE r AS
  SELECT i / 2 AS k, i AS v, i::text COLLATE "POSIX" AS t, current_date - i AS day FROM generate_series(2, 201) i;
CREATE TABLE big AS SELECT i AS k, i % 7 AS v FROM generate_series(1, 12000) i;
CREATE TABLE once (k int PRIMARY KEY);
INSERT INTO once VALUES (0), (2), (-3), (50);
ANALYZE l, r, big, once;

-- Operators on the magnitude of an integer, NULL counting as zero.
CREATE FUNCTION size(n int) RETURNS int IMMUTABLE LEAKPROOF LANGUAGE sql AS 'SELECT abs(coalesce(n, 0))';
CREATE FUNCTION compare(a int, b int) RETURNS int IMMUTABLE LEAKPROOF LANGUAGE sql AS 'SELECT btint4cmp(size(a), size(b))';
CREATE FUNCTION same(a int, b int) RETURNS bool IMMUTABLE LEAKPROOF STRICT LANGUAGE plpgsql AS 'BEGIN RETURN size(a) = size(b); END';
CREATE FUNCTION less(a int, b int) RETURNS bool IMMUTABLE LEAKPROOF STRICT LANGUAGE plpgsql AS 'BEGIN RETURN size(a) < size(b); END';
CREATE FUNCTION odd(a int) RETURNS bool IMMUTABLE LEAKPROOF STRICT LANGUAGE plpgsql AS 'BEGIN RETURN a % 2 = 1; END';
CREATE OPERATOR |=| (function = same, leftarg = int, rightarg = int, commutator = |=|, hashes);
CREATE OPERATOR |<| (function = less, leftarg = int, rightarg = int);
CREATE OPERATOR |? (function = odd, rightarg = int);
CREATE OPERATOR FAMILY size_ops USING btree;
ALTER OPERATOR FAMILY size_ops USING btree ADD OPERATOR 1 |<| (int, int), OPERATOR 5 > (int, int);

-- They serve only once their families are complete, and only while they are strict.
\set by_size 'SELECT k FROM l WHERE EXISTS (SELECT FROM r WHERE r.k = l.k AND r.v %s (l.k #+ 1))'
SELECT plan_lines(format(:'by_size', '|=|'), 'Residual'), joins(format(:'by_size', '|<|'));
CREATE OPERATOR CLASS size_ops FOR TYPE int USING hash AS OPERATOR 1 |=|, FUNCTION 1 size(int);
ALTER OPERATOR FAMILY size_ops USING btree ADD FUNCTION 1 compare(int, int);
SELECT plan_lines(format(:'by_size', '|=|'), 'Residual'), joins(format(:'by_size', '|<|'));
SAVEPOINT strict;
ALTER FUNCTION same CALLED ON NULL INPUT;
ALTER FUNCTION less CALLED ON NULL INPUT;
SELECT plan_lines(format(:'by_size', '|=|'), 'Residual'), joins(format(:'by_size', '|<|'));
ROLLBACK TO strict;
ALTER OPERATOR FAMILY size_ops USING btree DROP OPERATOR 5 (int, int);

-- Conditions that are no key and have no witnesses.  Those that can fail are left to stock.
\set wide '(SELECT *, ROW(k) AS rec, ARRAY[ROW(k)] AS recs, ARRAY[k::money] AS prices'
\set tested 'SELECT k FROM ' :wide ' FROM l OFFSET 0) l WHERE EXISTS (SELECT FROM ' :wide ' FROM r OFFSET 0) r WHERE r.k = l.k AND (%s))'
SELECT condition, try(format(:'tested', condition), 'exists($.Residual)') FROM unnest(ARRAY[
  'r.prices = l.prices',
  'r.v = (SELECT 2 * max(k) FROM once WHERE k <= l.k)',
  'r.k #+ l.k >= r.v',
  'r.day < l.at',
  '|? (r.v #+ l.k)',
  'r.rec > l.rec',
  'r.recs > l.recs',
  '(r.v, r.rec) > (l.k, l.rec)',
  'r.t LIKE l.t COLLATE "C" || ''%''',
  'r.t COLLATE "C" > l.t OR r.t COLLATE "POSIX" = l.t AND r.v > l.k',
  'r.v > l.k + 4 OR r.v = l.k + 4 AND r.t <> l.t COLLATE "C"']) condition;
SELECT try('SELECT k FROM l WHERE NOT EXISTS (SELECT FROM r WHERE r.k = l.k AND r.v = r.k #+ l.k)', 'exists($.Residual)');

-- With no collation to go by, stock fails only if it gets to compare.
SELECT joins(q), plan_lines(q, 'Residual') FROM unnest('{r.t = l.t, r.t > l.t}'::text[]) c, format(:'tested', c) q;

-- The key is not where its table's definition would put it.
CREATE TABLE grown AS SELECT i AS v FROM generate_series(1, 9) i;
ALTER TABLE grown ADD k int DEFAULT 3;
CREATE TABLE sparse (a int, b int, c int, d int, e int, f int, g int, h int, k int, z int);
INSERT INTO sparse SELECT NULL, 0, 0, 0, 0, 0, 0, 0, 3, 4 + i FROM generate_series(1, 9) i;
SELECT try(format('SELECT k FROM l WHERE k NOT IN (SELECT k FROM %s)', name), '$."Build Side" == "Left"'),
       try(format('SELECT k FROM l WHERE NOT EXISTS (SELECT FROM %s r WHERE r.k = l.k)', name))
FROM unnest('{grown, sparse}'::text[]) name;

-- Where a key filter has to stop on its way into the right side.
SELECT try(query), plan_property(query, 'Key Filter') FROM unnest(ARRAY[
  'SELECT k FROM l WHERE k IN (SELECT a.k FROM r a JOIN r b ON a.k < b.k AND b.k > 99 OFFSET 0)',
  'SELECT k FROM l WHERE k IN (SELECT a.k FROM big a JOIN once b ON a.k |=| b.k OFFSET 0)',
  'SELECT k FROM l WHERE k IN (SELECT b.k FROM big a JOIN once b ON a.k = b.k OFFSET 0)',
  'SELECT k FROM l WHERE k NOT IN (SELECT b.k FROM r a LEFT JOIN r b ON b.v = a.v WHERE a.k > 2)',
  'SELECT k FROM l WHERE k NOT IN (SELECT k FROM r GROUP BY k HAVING count(*) < 3)']) query;


-- A volatile condition counts even after the planner has moved it into a subquery.
CREATE SEQUENCE calls;
CREATE FUNCTION calls_under(query text, mode text) RETURNS bigint LANGUAGE sql AS $$
  SELECT setval('calls', 1), rows_under(query, mode);
  SELECT currval('calls') - 1
$$;
SELECT joins(query), calls_under(query, 'off'), calls_under(query, 'force') FROM unnest(ARRAY[
  'SELECT l.k FROM l JOIN (SELECT k FROM r GROUP BY k) g ON g.k = l.k WHERE nextval(''calls'') + g.k > 0',
  'SELECT k FROM l WHERE EXISTS (SELECT FROM (SELECT k FROM r GROUP BY k) g WHERE g.k = l.k AND g.k + (SELECT nextval(''calls'')) > 0)',
  'SELECT l.k FROM l JOIN (SELECT k FROM (SELECT k FROM r GROUP BY k) i GROUP BY k) g ON g.k = l.k WHERE nextval(''calls'') + g.k > 0',
  'SELECT l.k FROM l JOIN (SELECT k FROM r GROUP BY k) g ON g.k = l.k WHERE g.k > 0']) query;

-- No key filter goes under a policy, even where version 18 merges its table with another.
CREATE TABLE guarded (id int PRIMARY KEY, k int);
INSERT INTO guarded SELECT i, i FROM generate_series(1, 6) i;
ALTER TABLE guarded ENABLE ROW LEVEL SECURITY;
CREATE POLICY even ON guarded USING (k % 2 = 0);
CREATE VIEW exempt AS SELECT id FROM guarded;
CREATE ROLE regress_join_reader;
GRANT USAGE ON SCHEMA scratch TO regress_join_reader;
GRANT SELECT ON l, guarded, exempt TO regress_join_reader;
SET ROLE regress_join_reader;
SELECT joins(query) ~ '^anti, build left', same_rows(query), plan_lines(query, 'Key Filter: .*\.k') FROM unnest(ARRAY[
  'guarded g JOIN exempt e ON e.id = g.id',
  'exempt e JOIN guarded g ON e.id = g.id',
  '(SELECT k FROM guarded JOIN exempt USING (id) OFFSET 0) g']) item,
  format('SELECT k FROM l WHERE NOT EXISTS (SELECT FROM %s WHERE g.k |=| l.k)', item) query;
RESET ROLE;

-- What the node cannot run.
CREATE EXTENSION postgres_fdw;
CREATE SERVER shard FOREIGN DATA WRAPPER postgres_fdw;
CREATE USER MAPPING FOR PUBLIC SERVER shard;
CREATE TABLE sharded (k int, v int) PARTITION BY LIST (k);
CREATE FOREIGN TABLE far PARTITION OF sharded DEFAULT SERVER shard;
SELECT joins('UPDATE sharded s SET v = 0 WHERE EXISTS (SELECT FROM r WHERE r.k = s.k)');
SELECT try('SELECT r.k, c FROM r LEFT JOIN (SELECT coalesce(l.k, o.k) AS c FROM l JOIN once o ON o.k = l.k) q ON c = r.k');
SELECT reason FROM pg_semijoin_explain('SELECT * FROM l LEFT JOIN LATERAL (SELECT * FROM once
            WHERE NOT EXISTS (SELECT FROM generate_series(1, l.k) n WHERE n = once.k)) q ON q.k < l.k')
WHERE feature <> 'join_filter';

-- Only the join that stands for a USING list is rechecked as one.
SELECT plan_lines(query, 'Recheck: USING'), plan_lines(query, 'Rewritten by'), same_rows(query) FROM unnest(ARRAY[
  'WITH x AS (DELETE FROM once WHERE k NOT IN (SELECT k FROM r)) DELETE FROM l WHERE k IN (SELECT k FROM r) RETURNING k',
  'WITH x AS (DELETE FROM once WHERE k IN (SELECT k FROM r)) DELETE FROM l USING r WHERE r.k = l.k AND r.k >= l.k RETURNING l.k',
  'DELETE FROM l USING once o WHERE o.k = l.k AND o.k >= l.k RETURNING l.k',
  'DELETE FROM l USING r WHERE r.k = l.k AND r.k >= l.k AND false RETURNING l.k']) query;

ROLLBACK;

\i :regress/end.sql
