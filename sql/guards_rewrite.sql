-- Guards of the rewrites that no other test needs; see "make test-guards".
\set regress `echo "$SJ_ROOT"`/test/regress
\i :regress/rewrite.sql

CREATE TABLE filled (id int NOT NULL, k int NOT NULL);
INSERT INTO filled VALUES (1, 1), (2, 1), (3, 2);
CREATE TABLE parent (k int);
CREATE FOREIGN TABLE remote () INHERITS (parent) SERVER shard;

-- These only look like columns that cannot be NULL.
SELECT try('SELECT id FROM o WHERE id NOT IN (SELECT o.k FROM filled)');
SELECT try('SELECT id FROM filled a WHERE a NOT IN (SELECT b FROM filled b WHERE id > 1)');
SELECT reason FROM decisions('SELECT id FROM o LEFT JOIN parent p USING (k) WHERE p.ctid IS NULL', 'force');

-- The left side of a correlated NOT IN might fail.
SELECT try('SELECT id FROM o WHERE (SELECT max(9 / id) FROM t WHERE t.k = o.k) NOT IN (SELECT id FROM codes c WHERE c.k = o.k)');

-- An EXISTS that stays a subplan runs only for the rows that NOT IN has let through.
SELECT try(format('SELECT id FROM o WHERE v NOT IN (SELECT id FROM codes c WHERE c.k = o.k) AND EXISTS (%s)', subquery))
FROM unnest(ARRAY['SELECT FROM t WHERE t.k = o.k AND 9 / t.id > 0 OFFSET 1',
                  'WITH c AS (TABLE t) SELECT FROM c WHERE c.k = o.k AND 9 / c.id > 0']) subquery;

-- The sides of a self-join differ in a column that nobody reads, or one is optional.
SELECT try(format('SELECT id FROM o WHERE k IN (SELECT a.k FROM %s a JOIN %s b ON a.k = b.k AND a.v <> b.v)',
                  format(side, 'w'), format(side, '-w')))
FROM unnest(ARRAY['(SELECT k, v, %s FROM t)',
                  '(SELECT DISTINCT k, v, %s FROM t)',
                  '(SELECT k, v, rank() OVER (ORDER BY %s) FROM t)']) side;
SELECT try('SELECT id FROM o WHERE k IN (SELECT b.k FROM t a RIGHT JOIN t b ON a.k = b.k AND a.v <> b.v)');

-- Equal keys that look different.  An early minor release left interval this way.
ALTER OPERATOR FAMILY interval_ops USING btree ADD FUNCTION 4 (interval) btequalimage(oid);
CREATE TABLE alike (padded bpchar, span interval, word text COLLATE caseless, exact text, v int);
INSERT INTO alike VALUES ('a', '1 day', 'a', 'a', 1), ('a ', '24 hours', 'A', 'a', 2);
\set spellings 'SELECT DISTINCT concat(a.%1$s) COLLATE "C" FROM alike a JOIN alike b ON a.%1$s = b.%1$s AND a.v <> b.v'
SELECT try(format(:'spellings', key)) FROM unnest('{padded, span, exact}'::text[]) key;
SELECT rows_under(q, 'force') = rows_under(q, 'off') FROM format(:'spellings', 'word') q;
ROLLBACK;
