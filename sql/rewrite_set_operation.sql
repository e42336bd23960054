-- EXCEPT and INTERSECT become anti and semi joins.
\set regress `echo "$SJ_ROOT"`/test/regress
\i :regress/rewrite.sql

CREATE FUNCTION run_as(query text) RETURNS text LANGUAGE sql AS $$
  SELECT (SELECT reason FROM decisions(query, 'force') WHERE detail LIKE 'EXCEPT%' LIMIT 1) || substring(try(query) FROM ';.*')
         || '; SetOp nodes: ' || plan_lines(query, 'SetOp', 'force')
$$;

-- NULL equals NULL, and duplicates go.
SELECT query, run_as(query)
FROM unnest(ARRAY[
  'SELECT k FROM t EXCEPT SELECT k FROM codes',
  'SELECT k FROM t EXCEPT SELECT k FROM o WHERE id > 5',
  'SELECT k, v FROM t INTERSECT SELECT k, v FROM o',
  'SELECT v, w FROM t EXCEPT SELECT v, k FROM o',
  'SELECT id FROM o EXCEPT SELECT k FROM t',
  'SELECT k FROM t EXCEPT SELECT k FROM o WHERE false',
  'SELECT k FROM t EXCEPT SELECT NULL',
  'SELECT k, v FROM t EXCEPT SELECT k, v FROM o ORDER BY 2 DESC, 1 LIMIT 4',
  'SELECT k FROM t INTERSECT SELECT k FROM o EXCEPT SELECT k FROM codes',
  'SELECT k FROM t EXCEPT (SELECT k FROM codes UNION ALL SELECT w FROM t)',
  '(SELECT k FROM t ORDER BY id LIMIT 6) EXCEPT SELECT max(k) FROM codes GROUP BY id',
  'WITH c AS (TABLE t) SELECT k FROM c EXCEPT SELECT w FROM c',
  'SELECT id FROM o WHERE v IN (SELECT v FROM t WHERE k = o.k EXCEPT SELECT v FROM t WHERE id = o.id)',
  'SELECT k FROM t EXCEPT SELECT k::bigint FROM codes',
  'SELECT code COLLATE "C" FROM codes EXCEPT TABLE malformed',
  'SELECT code::varchar FROM codes INTERSECT SELECT code::varchar FROM malformed']) query;

-- The columns keep their types, through a view too.
CREATE TABLE short (code varchar(4), n numeric(3, 1));
CREATE TABLE long (code varchar(9), n numeric(3, 1));
INSERT INTO short VALUES ('a', 1), ('b', 2), (NULL, NULL);
INSERT INTO long VALUES ('a', 1);
CREATE VIEW difference AS TABLE short EXCEPT TABLE long;
SELECT run_as('TABLE difference');
SET LOCAL pg_semijoin.mode = force;
CREATE TABLE result AS TABLE short EXCEPT TABLE long;
SELECT format_type(atttypid, atttypmod) FROM pg_attribute WHERE attrelid = 'result'::regclass AND attnum > 0;
RESET pg_semijoin.mode;

SELECT query, run_as(query)
FROM unnest(ARRAY[
  'SELECT k FROM t EXCEPT ALL SELECT k FROM o',
  '(SELECT k FROM t EXCEPT ALL SELECT k FROM o) EXCEPT SELECT 1',
  '(SELECT k FROM t UNION SELECT 8) EXCEPT SELECT k FROM o',
  'SELECT k FROM t INTERSECT (SELECT k FROM o UNION SELECT 8)',
  'SELECT k FROM t EXCEPT (SELECT k FROM o EXCEPT SELECT k FROM codes)',
  'SELECT k FROM t EXCEPT SELECT k FROM codes EXCEPT SELECT 3.0',
  'SELECT k::money FROM t EXCEPT SELECT k::money FROM o',
  'SELECT FROM t EXCEPT SELECT FROM o',
  'SELECT k FROM t EXCEPT SELECT shaky(k) FROM o',
  'SELECT * FROM (SELECT code FROM codes EXCEPT TABLE malformed) s WHERE code::int > 1',
  'DELETE FROM o WHERE k IN (SELECT k FROM t EXCEPT SELECT k FROM codes) RETURNING id']) query;

-- Stock reads all of the right side before version 18, but since then not for an empty left side.
SELECT starts_with(run_as('SELECT k FROM t EXCEPT SELECT code::int FROM codes WHERE id < 4'),
                   CASE WHEN current_setting('server_version_num')::int < 180000 THEN 'applied'
                        ELSE 'may_raise_error' END || '; same rows: 6;') AS as_stock;

ROLLBACK;
