-- NOT IN and <> ALL become an anti join with the same three-valued result.
\set regress `echo "$SJ_ROOT"`/test/regress
\i :regress/rewrite.sql

-- NULLs on neither side, on the right, and an empty right side.
SELECT try('SELECT id FROM o WHERE k NOT IN (SELECT k FROM t WHERE k > 1)');
SELECT try('SELECT id FROM o WHERE k <> ALL (SELECT k FROM t WHERE k > 1)');
SELECT try('SELECT id FROM o WHERE NOT (k = ANY (SELECT k FROM t))');
SELECT try('SELECT id FROM o WHERE k NOT IN (SELECT k FROM t WHERE id < 0)');
SELECT why('SELECT id FROM o WHERE k NOT IN (SELECT k FROM t)');
SELECT plan_lines('SELECT id FROM o WHERE k NOT IN (SELECT k FROM t)', 'SubPlan', 'force') AS subplans;

-- Several columns, some of them NULL; more of them than the join takes as keys.
SELECT try('SELECT id FROM o WHERE (k, v) NOT IN (SELECT k, v FROM t WHERE id <> 15)');
SELECT try('SELECT id FROM o WHERE (k, v) <> ALL (SELECT k, v FROM t WHERE id <> 15)');
SELECT try('SELECT id FROM o WHERE (k, v, k, v, k, id) NOT IN (SELECT k, v, k, v, k, id FROM t)');

-- Subqueries of any kind, casts, and other places for the condition.
SELECT try('SELECT id FROM o WHERE k NOT IN (SELECT 1 UNION SELECT k FROM codes ORDER BY 1 LIMIT 2)');
SELECT try('SELECT id FROM o WHERE k::numeric NOT IN (SELECT k FROM codes)');
SELECT try('WITH c AS (TABLE codes) SELECT id FROM o WHERE k NOT IN (SELECT k FROM c) AND v NOT IN (SELECT id FROM c)');
SELECT try('SELECT id FROM o WHERE k NOT IN (SELECT k FROM codes WHERE id NOT IN (SELECT w FROM t WHERE w < 3))');
SELECT try('SELECT o.id FROM o JOIN t ON t.id = o.id AND o.v - t.k NOT IN (SELECT k FROM codes)');

-- Correlated: each outer row has a right side of its own.
SELECT try('SELECT id FROM o WHERE v NOT IN (SELECT DISTINCT v FROM t WHERE t.k = o.k)');
SELECT try('SELECT id FROM o WHERE v NOT IN (SELECT coalesce(v, o.k) FROM t WHERE id < 9)');
SELECT rest, try('SELECT id FROM o WHERE v NOT IN (' || rest || ')')
FROM unnest(ARRAY[
  'SELECT max(v) FROM t WHERE k = o.k',
  'SELECT v FROM t WHERE k = o.k GROUP BY v',
  'SELECT 10 FROM t WHERE k = o.k GROUP BY ()',
  'SELECT 10 FROM t WHERE k = o.k HAVING true',
  'SELECT first_value(v) OVER (ORDER BY id) FROM t WHERE k = o.k',
  'SELECT generate_series(9, 10) FROM t WHERE k = o.k',
  'SELECT DISTINCT ON (k) k FROM t WHERE k = o.k',
  'SELECT v FROM t WHERE k = o.k ORDER BY id',
  'SELECT k FROM t WHERE k = o.k LIMIT 1',
  'SELECT k FROM t WHERE k = o.k OFFSET 1',
  'SELECT v FROM t WHERE k = o.k UNION SELECT 1',
  'WITH c AS (TABLE t) SELECT v FROM c WHERE k = o.k',
  'SELECT v FROM (SELECT v FROM t WHERE k = o.k) s',
  'SELECT code::int FROM codes WHERE k = o.k',
  'SELECT id FROM (SELECT * FROM codes WHERE code::int > 0) s WHERE k = o.k',
  'SELECT n FROM (SELECT k, max(code::int) AS n FROM codes GROUP BY k) s WHERE k = o.k',
  'SELECT k FROM (SELECT k FROM codes GROUP BY k HAVING 9 / (k - 8) < 0) s WHERE k = o.k',
  'SELECT n FROM codes, generate_series(1, code::int) n WHERE k = o.k',
  'SELECT v FROM t WHERE k = o.k AND EXISTS (SELECT FROM codes c WHERE c.id = 9 / t.id)',
  'SELECT id FROM codes WHERE k = o.k AND code::int > o.k']) rest;

-- The left side is not computed for want of a right row.
SELECT try('SELECT id FROM o WHERE 9 / k NOT IN (SELECT k FROM t WHERE id < 0)');
SELECT try('WITH c AS (TABLE codes) SELECT id FROM o WHERE k + 1 NOT IN (SELECT k FROM c)');
SELECT try('SELECT id FROM o WHERE 9 / k NOT IN (SELECT id FROM codes c WHERE c.k = o.k)');
SELECT try('SELECT id FROM o WHERE (id, k + 1) NOT IN (SELECT id, k FROM codes)');

-- Django's exclude() keeps the rows whose value is NULL, even if the subquery has a NULL.
SELECT test, filter, try('SELECT id FROM o WHERE ' || format(test, '(SELECT k FROM t WHERE ' || filter || ')'))
FROM unnest(ARRAY['NOT (k IN %s AND k IS NOT NULL)', 'k IS NULL OR k NOT IN %s']) test,
     unnest(ARRAY['k > 2', 'id BETWEEN 6 AND 9', 'id > 9', 'id < 0']) filter;
SELECT try('SELECT id FROM o WHERE NOT (k IN (SELECT k FROM t) AND v IS NOT NULL)');
SELECT try('SELECT id FROM o WHERE k NOT IN (SELECT k FROM t) OR k IS NOT NULL');
SELECT try('SELECT id FROM o WHERE k + 1 NOT IN (SELECT k FROM t) OR k + 1 IS NULL');
SELECT try('SELECT id FROM o WHERE (k IN (SELECT k FROM codes)) IS FALSE');

-- Elsewhere NULL is not the same as false.
SELECT try('SELECT id FROM o WHERE v = 1 OR k NOT IN (SELECT k FROM codes)');
SELECT try('SELECT id, k NOT IN (SELECT k FROM codes) FROM o');
SELECT try('SELECT o.id, t.id FROM o LEFT JOIN t ON t.id = o.id AND o.k NOT IN (SELECT k FROM codes)');

SELECT try('SELECT id FROM o WHERE k::money NOT IN (SELECT k::money FROM codes)');
CREATE FUNCTION loosely_equal(int, int) RETURNS bool IMMUTABLE LANGUAGE sql AS 'SELECT $1 IS NOT DISTINCT FROM $2';
CREATE OPERATOR === (leftarg = int, rightarg = int, function = loosely_equal, restrict = eqsel, hashes);
SELECT try('SELECT id FROM o WHERE NOT k === ANY (SELECT k FROM t)');
-- Stock calls no hash function for a correlated NOT IN, and this one could fail.
CREATE FUNCTION same_int(int, int) RETURNS bool IMMUTABLE STRICT LANGUAGE internal AS 'int4eq';
CREATE FUNCTION shaky_hash(int) RETURNS int IMMUTABLE STRICT LANGUAGE sql AS 'SELECT 1 / ($1 - $1)';
CREATE OPERATOR ==== (leftarg = int, rightarg = int, function = same_int, commutator = ====, restrict = eqsel, hashes);
CREATE OPERATOR CLASS shaky_ops FOR TYPE int USING hash AS OPERATOR 1 ====, FUNCTION 1 shaky_hash(int);
SELECT try('SELECT id FROM o WHERE NOT id ==== ANY (SELECT t.id FROM t WHERE t.k < o.k)');
CREATE TABLE two_collations (x text COLLATE "C", y text COLLATE "POSIX");
SELECT why('SELECT FROM two_collations WHERE x NOT IN (SELECT y FROM two_collations)');
SELECT try('SELECT id FROM o WHERE 3 NOT IN (SELECT k FROM codes)');
SELECT try('SELECT id FROM o WHERE k NOT IN (SELECT shaky(k) FROM codes)');
SELECT try('SELECT id FROM o WHERE k NOT IN (SELECT k FROM codes FOR SHARE)');
SELECT try('SELECT id FROM o WHERE k NOT IN (SELECT k FROM codes) AND shaky(1) = 1');
SELECT try('WITH c AS (SELECT shaky(k) FROM codes) SELECT id FROM o WHERE k NOT IN (TABLE c)');
SELECT try('SELECT id FROM o WHERE ' || string_agg(format('k NOT IN (SELECT %s)', i), ' AND ')) FROM generate_series(1, 7) i;

-- As written, it keeps the malformed code from the cast.
CREATE VIEW well_formed AS SELECT * FROM codes WHERE code NOT IN (TABLE malformed);
SELECT try('SELECT id FROM codes WHERE code NOT IN (TABLE malformed) AND code::int > 1');
SELECT try('SELECT id FROM well_formed WHERE code::int > 1');
SELECT try('SELECT id FROM (SELECT id, code::int AS n FROM well_formed) s WHERE n > 1');
SELECT try('SELECT o.id FROM well_formed c JOIN o ON o.id = c.code::int');
SELECT try('SELECT o.id FROM well_formed c LEFT JOIN o ON o.id = c.code::int');
SELECT try('SELECT id FROM well_formed c WHERE EXISTS (SELECT FROM o WHERE o.id = c.code::int)');
SELECT try('SELECT id FROM (SELECT id, code::int AS n FROM well_formed) s WHERE s IS NOT NULL');
SELECT try('SELECT s.n FROM o LEFT JOIN (SELECT id, coalesce(code::int, 0) AS n FROM well_formed) s USING (id)');
SELECT try('SELECT n FROM (SELECT coalesce(code::int, 0) AS n FROM well_formed) s GROUP BY ROLLUP (n)');
SELECT try('SELECT id FROM well_formed c WHERE (SELECT v FROM o WHERE o.id = c.id) > 10');
SELECT try('SELECT id FROM well_formed c WHERE (SELECT max(v) FROM o WHERE o.id = c.id GROUP BY k) > 10');
SELECT rest, try('SELECT id FROM o WHERE k NOT IN (SELECT 8 UNION SELECT 0) AND ' || rest)
FROM unnest(ARRAY[
  'v > ALL (SELECT 9 / t.k FROM t WHERE t.k = o.k)',
  '(v = 1 OR EXISTS (SELECT FROM t WHERE t.k = o.k AND t.id / t.k > o.id))',
  'EXISTS (SELECT max(9 / t.k) FROM t WHERE t.k = o.k)']) rest;

-- Nothing here can fail before it runs.
SELECT try('SELECT id FROM well_formed c WHERE (SELECT max(v) FROM o WHERE o.id = c.id) > 10');
SELECT try('SELECT code::int FROM well_formed WHERE lower(code) LIKE ''_''');
SELECT try('SELECT id FROM (TABLE well_formed OFFSET 0) s WHERE code::int > 1');
SELECT try('SELECT k FROM (SELECT k, count(*) AS n FROM well_formed GROUP BY k) s WHERE 2 / n = 1');

-- A subquery that is too large to hash runs last, so it shields no filter.
CREATE TABLE long_list AS SELECT i::text AS code FROM generate_series(5, 20000) i;
ANALYZE long_list;
SET LOCAL work_mem = '64kB';
SELECT try('SELECT id FROM codes WHERE code NOT IN (TABLE long_list) AND id + 1 > 2');
SELECT try('SELECT c.id FROM codes c JOIN o ON o.id = c.id + 1 WHERE code NOT IN (TABLE long_list)');
SELECT try('SELECT id FROM codes c WHERE code NOT IN (TABLE long_list) AND EXISTS (SELECT FROM o WHERE o.id = c.id + 1)');
SELECT try('SELECT id FROM o WHERE EXISTS (SELECT FROM codes c WHERE code NOT IN (TABLE long_list) AND o.id = c.id + 1)');
SELECT try('SELECT id FROM (SELECT c.id, o.k FROM codes c, o WHERE code NOT IN (TABLE long_list)) s WHERE id + k = 2');
RESET work_mem;

-- A plain anti join needs proof that neither side is NULL.
CREATE FUNCTION null_aware(query text) RETURNS text LANGUAGE sql AS $$
  SELECT try(query) || CASE WHEN EXISTS (
    SELECT FROM unnest(explain_under('COSTS OFF', query, 'force')) line WHERE line ~* 'IS NOT FALSE|null-aware')
    THEN '; NULL-aware' ELSE '; plain' END
$$;
CREATE TABLE strict_ids (id int NOT NULL);
INSERT INTO strict_ids VALUES (1), (2);
SELECT null_aware('SELECT id FROM o WHERE id NOT IN (TABLE strict_ids)');
SELECT null_aware('SELECT id FROM o WHERE k > 0 AND k NOT IN (SELECT k FROM t WHERE k IS NOT NULL)');
SELECT null_aware('SELECT id FROM o WHERE id NOT IN (SELECT count(*) FROM t GROUP BY k)');
SELECT null_aware('SELECT id FROM o WHERE k NOT IN (TABLE strict_ids)');
SELECT null_aware('SELECT id FROM o WHERE id NOT IN (SELECT k FROM t WHERE k IS DISTINCT FROM 1)');
SELECT null_aware('SELECT id FROM o WHERE id NOT IN (SELECT max(id) FROM t WHERE id < 0)');
SELECT null_aware('SELECT id FROM o WHERE id NOT IN (SELECT id FROM strict_ids GROUP BY ROLLUP (id))');
SELECT null_aware('SELECT id FROM o WHERE id NOT IN (TABLE strict_ids UNION SELECT NULL)');
SELECT null_aware('SELECT id FROM o WHERE id NOT IN (SELECT s.id FROM t LEFT JOIN strict_ids s USING (id))');
SELECT null_aware('SELECT o.id FROM o LEFT JOIN strict_ids s USING (id) WHERE s.id NOT IN (SELECT 1 FROM t)');
SELECT null_aware('SELECT id FROM o WHERE id NOT IN (SELECT n FROM unnest(ARRAY[1, NULL]) n)');
SELECT null_aware('WITH u AS (UPDATE o SET id = 99 WHERE id = 10 RETURNING k) SELECT id FROM t WHERE id NOT IN (TABLE u)');
SELECT null_aware('SELECT k FROM (SELECT k FROM o) o WHERE EXISTS (
                   SELECT FROM strict_ids s WHERE (o.k, s.id) NOT IN (SELECT id, id FROM strict_ids) AND s.id = 1)');

-- A cached plan notices that the proof is gone.
SET LOCAL pg_semijoin.mode = force;
PREPARE cached AS SELECT count(*) FROM o WHERE id NOT IN (TABLE strict_ids);
EXECUTE cached;
ALTER TABLE strict_ids ALTER id DROP NOT NULL;
INSERT INTO strict_ids VALUES (NULL);
EXECUTE cached;
DEALLOCATE cached;

-- Under a write or a row lock, a join would not recheck a changed row against the whole subquery.
SELECT try('DELETE FROM t WHERE id NOT IN (SELECT max(id) FROM t GROUP BY k) RETURNING id');
SELECT try('UPDATE o SET v = 0 WHERE id NOT IN (SELECT id FROM t WHERE k > 1) RETURNING id');
SELECT try('SELECT id FROM o WHERE k NOT IN (SELECT k FROM codes) FOR UPDATE');
SELECT try('DELETE FROM o WHERE EXISTS (SELECT FROM t WHERE t.id = o.id AND t.k + o.v NOT IN (SELECT k FROM codes)) RETURNING id');

-- The ON clause of MERGE belongs to an outer join.  Version 14 has no MERGE.
SELECT CASE WHEN current_setting('server_version_num')::int >= 150000 THEN EXISTS (
  SELECT FROM decisions('MERGE INTO o USING t ON t.id = o.id AND t.k NOT IN (SELECT k FROM codes)
                         WHEN NOT MATCHED THEN INSERT VALUES (t.id + 100)', 'force')
  WHERE reason = 'unhandled_clause') ELSE true END;

ROLLBACK;
