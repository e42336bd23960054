-- Key filters for hash joins change no side effect, raise no error, and show
-- hidden rows to no function that could leak them.
\set regress `echo "$SJ_ROOT"`/test/regress
\i :regress/filter.sql

CREATE TABLE fact AS SELECT i AS id, i % 300 AS k, (i % 300)::numeric AS n FROM generate_series(1, 3000) i;
CREATE TABLE dim AS SELECT i * 50 AS k, i * 50.0 AS n FROM generate_series(1, 5) i;
CREATE TABLE other AS SELECT i AS k FROM generate_series(0, 299) i;
ANALYZE fact, dim, other;

-- Side effects anywhere on the outer side, but not on the inner or above
CREATE SEQUENCE counter;
CREATE FUNCTION tick() RETURNS bigint LANGUAGE sql AS $$SELECT nextval('counter')$$;
SELECT source, reasons(format('SELECT * FROM %s JOIN dim d ON d.k = f.k', source)) FROM unnest(ARRAY[
  '(SELECT * FROM fact WHERE tick() > -id) f',
  '(SELECT k, tick() FROM fact) f',
  '(SELECT k FROM fact x WHERE id > (SELECT -tick() - x.id)) f',
  '(SELECT k FROM fact x, generate_series(1, x.id + tick()::int * 0) OFFSET 0) f',
  '(WITH w AS (SELECT k, tick() FROM fact) TABLE w) f',
  '(SELECT k FROM fact FOR UPDATE) f'
]) source;
SELECT reasons('SELECT tick() FROM fact f JOIN (SELECT k, tick() FROM dim) d USING (k)');
SELECT count(*) FROM fact f JOIN dim d USING (k) WHERE tick() > -id;
SELECT currval('counter');

-- Writes and row locks above the join
SELECT try('UPDATE fact f SET id = -id FROM dim d WHERE d.k = f.k RETURNING id');
SELECT try('SELECT id FROM fact f JOIN dim d USING (k) FOR UPDATE OF f');

-- No group loses only some of its rows, whenever the join builds its table.
CREATE INDEX ON fact (k);
\set groups 'SELECT * FROM (SELECT k, 1 / (count(*) / 10) FROM fact GROUP BY k) f(k, x) JOIN dim USING (k) WHERE x = 1'
SELECT try(:'groups');
BEGIN;
SET LOCAL enable_hashagg = off;
SET LOCAL enable_sort = off;
SELECT try(:'groups');
-- A table that could fail is not built before the first group, so the filter comes too late.
SELECT try(replace(:'groups', 'JOIN dim', 'JOIN (SELECT * FROM dim WHERE 1 / (k + 1000) = 0) dim'));
COMMIT;

-- Nor if a Keys node stands above one of the scans, whether it fetches by keys or not.
BEGIN;
CREATE INDEX ON fact (id);
CREATE FUNCTION try_keys(condition text, least_count int) RETURNS text LANGUAGE sql AS $$
  SELECT (plan_property(query, 'Runs by Keys')) || '; ' || try(query)
  FROM format('SELECT * FROM (SELECT k FROM (SELECT k FROM fact WHERE %s UNION ALL SELECT k FROM other) u
                              GROUP BY k HAVING k = 0 OR 1 / (count(*) - %s) >= 0) f JOIN dim USING (k)', condition, least_count) query
$$;
SET LOCAL pg_semijoin.keys_to_index = on;
SELECT try_keys('id IN (SELECT id FROM fact) OR k = 7', 10);
SET LOCAL pg_semijoin.keys_to_index = force;
SELECT try_keys('id IN (SELECT k FROM other) OR id = 7', 1);
ROLLBACK;

-- A semi join stops at its first match.  A filter that rests at times could
-- hide that one, and leave a row on which the join's condition fails.
BEGIN;
CREATE TABLE tested AS SELECT i % 20 AS k, 0 AS divisor FROM generate_series(1, 1500) i;
INSERT INTO tested SELECT 1 + i % 19, 1 FROM generate_series(1, 1000) i UNION ALL SELECT 0, 1;
CREATE TABLE probing AS SELECT i AS id, i % 20 AS k FROM generate_series(1, 20000) i;
CREATE TABLE most AS SELECT generate_series(1, 19) AS k;
ANALYZE tested, probing, most;
SELECT try('SELECT * FROM (SELECT k FROM probing p WHERE EXISTS (SELECT FROM tested t WHERE t.k = p.k AND p.id / t.divisor > 0) OFFSET 0) p
            JOIN most USING (k)');
ROLLBACK;

-- A scan reads no further than stock's.  Here the lower join has no inner rows,
-- and ends after one outer row...
SET join_collapse_limit = 1;
SELECT try('SELECT * FROM fact f JOIN other o ON o.k = f.id AND o.k + 0 < 0 RIGHT JOIN dim d ON d.k = f.k AND 1 / (f.id - 50) < 1');

-- ...and here a merge join ends with its shorter side.
CREATE INDEX ON fact (id);
BEGIN;
SET LOCAL enable_mergejoin = on;
SET LOCAL enable_sort = off;
CREATE TABLE few AS SELECT generate_series(1, 20) AS id;
CREATE INDEX ON few (id);
ANALYZE few;
\set merged 'SELECT * FROM (SELECT f.k FROM fact f JOIN few USING (id) WHERE 1 / (f.id - 50) < 1 ORDER BY id) f RIGHT JOIN (SELECT k FROM dim LIMIT 1) d USING (k)'
SELECT plan_lines(:'merged', 'Merge Join'), try(:'merged');
ROLLBACK;
RESET join_collapse_limit;

-- A node that reads ahead is passed only if it is read to its end: never under
-- a LIMIT, and at the top only while nothing can stop the statement.
BEGIN;
SET LOCAL enable_sort = off;
\set ordered 'SELECT * FROM (SELECT k, id FROM (TABLE fact UNION ALL TABLE fact) u ORDER BY id) f RIGHT JOIN dim USING (k)'
SELECT plan_lines(:'ordered', 'Merge Append'), try(:'ordered');
SELECT try(:'ordered' || ' LIMIT 100');
ROLLBACK;

-- With fewer rows, a hash table may give its groups in another order.
SELECT try(:'groups' || ' LIMIT 5');
SELECT try('SELECT * FROM (SELECT k, count(*) FROM fact GROUP BY k) f JOIN dim USING (k) LIMIT 5');
DROP INDEX fact_k_idx, fact_id_idx;

-- A hash function of the user's could fail on a row that a condition removes.
CREATE FUNCTION picky_hash(int) RETURNS int IMMUTABLE STRICT LANGUAGE sql AS 'SELECT $1 + 0 / ($1 - 7)';
CREATE FUNCTION picky_eq(int, int) RETURNS bool IMMUTABLE STRICT LANGUAGE plpgsql AS 'BEGIN RETURN $1 = $2; END';
CREATE OPERATOR === (FUNCTION = picky_eq, LEFTARG = int, RIGHTARG = int, COMMUTATOR = ===, HASHES);
CREATE OPERATOR CLASS picky FOR TYPE int USING hash AS OPERATOR 1 ===, FUNCTION 1 picky_hash(int);
SELECT why('SELECT * FROM fact f JOIN dim d ON f.k === d.k WHERE f.k <> 7');

-- Hidden rows: integers are tested on the page, where they count as removed by
-- the scan's conditions and not as skipped.  Numerics are tested after those.
CREATE VIEW barrier WITH (security_barrier) AS SELECT * FROM fact WHERE id % 100 = 0 OR id < 1000;
CREATE ROLE regress_filter_reader;
GRANT USAGE ON SCHEMA scratch TO regress_filter_reader;
GRANT SELECT ON fact, dim, barrier TO regress_filter_reader;
ALTER TABLE fact ENABLE ROW LEVEL SECURITY;
CREATE POLICY some_rows ON fact USING (id > 1000);
SET ROLE regress_filter_reader;
SELECT source, key, why(format('SELECT * FROM %s JOIN dim USING (%s)', source, key))
FROM unnest('{fact, barrier}'::text[]) source, unnest('{k, n}'::text[]) key;
RESET ROLE;

-- A filter passes no join inside a barrier, and such a join makes none.
CREATE VIEW joined WITH (security_barrier) AS SELECT fact.* FROM fact JOIN other USING (k);
SELECT why('SELECT * FROM joined JOIN dim USING (k)');

\i :regress/end.sql
DROP ROLE regress_filter_reader;
