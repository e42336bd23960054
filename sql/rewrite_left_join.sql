-- LEFT JOIN ... IS NULL becomes an anti join when the column cannot be NULL in a match.
\set regress `echo "$SJ_ROOT"`/test/regress
\i :regress/rewrite.sql

CREATE FUNCTION anti(query text) RETURNS text LANGUAGE sql AS $$
  SELECT try(query) || '; anti joins: ' || plan_lines(query, 'Anti', 'force')
$$;

SELECT anti('SELECT o.id, t.* FROM o LEFT JOIN t ON t.k = o.k AND t.v > o.v WHERE t.id IS NULL');
SELECT anti('SELECT o.id FROM t RIGHT JOIN o ON t.k = o.k WHERE t.id IS NULL AND coalesce(t.w, o.v) > 1');
SELECT anti('SELECT o.id FROM o LEFT JOIN t ON t.k = o.k WHERE t.v IS NULL AND t.ctid IS NULL');
SELECT anti('SELECT o.id FROM o LEFT JOIN t ON t.k = o.k OR t.v = o.v WHERE t.id IS NULL');
SELECT anti('SELECT o.id FROM o LEFT JOIN (SELECT k, w FROM t WHERE w > 1) s ON s.k = o.k WHERE s.w IS NULL');
SELECT anti('SELECT o.id FROM o LEFT JOIN (codes c JOIN t ON t.k = c.k) ON c.id = o.id WHERE t.id IS NULL');
SELECT anti('SELECT o.id FROM o LEFT JOIN t a ON a.k = o.k LEFT JOIN t b ON b.v = o.v WHERE a.id IS NULL AND b.id IS NULL');
SELECT anti('SELECT o.id FROM o LEFT JOIN t ON t.k = o.k WHERE t.id IS NULL FOR UPDATE OF o');
SELECT why('SELECT o.id FROM o LEFT JOIN t ON t.k = o.k WHERE t.id IS NULL');

-- The planner sees this one by itself.
SELECT anti('SELECT o.id FROM o LEFT JOIN t ON t.k = o.k WHERE t.k IS NULL');

-- These are ordinary filters.
CREATE TYPE pair AS (x int, y int);
CREATE TABLE boxed (k int, p pair NOT NULL);
INSERT INTO boxed VALUES (1, '(,)'), (2, '(1,2)');
SELECT anti('SELECT o.id FROM o LEFT JOIN boxed b ON b.k = o.k WHERE b.p IS NULL');
SELECT anti('SELECT o.id FROM o LEFT JOIN t ON t.k = o.k WHERE t.id IS NULL OR t.w = 2');
SELECT anti('SELECT o.id FROM o FULL JOIN t ON t.k = o.k WHERE t.id IS NULL');

-- The column can be NULL in a match.
SELECT anti('SELECT o.id FROM o LEFT JOIN t ON t.k = o.k WHERE t.v IS NULL');
SELECT why('SELECT o.id FROM o LEFT JOIN t ON t.k = o.k WHERE t.v IS NULL');
SELECT anti('SELECT o.id FROM o LEFT JOIN (codes c LEFT JOIN t ON t.k = c.k AND t.w = 0) ON c.k = o.k WHERE t.id IS NULL');
SELECT anti('SELECT o.id FROM o LEFT JOIN (SELECT k, id FROM t GROUP BY ROLLUP (k, id)) s ON s.k = o.k WHERE s.id IS NULL');
SELECT try('SELECT o.id FROM o LEFT JOIN (codes c LEFT JOIN t ON t.k = c.k JOIN malformed ON t.id > 0) ON c.k = o.k WHERE t.id IS NULL');
CREATE FUNCTION loosely_equal(int, int) RETURNS bool IMMUTABLE LANGUAGE plpgsql AS 'BEGIN RETURN $1 IS NOT DISTINCT FROM $2; END';
CREATE OPERATOR === (leftarg = int, rightarg = int, function = loosely_equal);
SELECT anti('SELECT o.id FROM o LEFT JOIN (SELECT k, v FROM t WHERE v === NULL) s ON s.k = o.k WHERE s.v IS NULL');

-- An inheritance child can be without the constraint, and nothing enforces a foreign table's.
CREATE TABLE parent (k int, id int);
CREATE TABLE child () INHERITS (parent);
INSERT INTO child VALUES (1, NULL);
DO $$ BEGIN
  IF current_setting('server_version_num')::int >= 180000 THEN
    EXECUTE 'ALTER TABLE parent ADD NOT NULL id NO INHERIT';
  ELSE
    ALTER TABLE ONLY parent ALTER id SET NOT NULL;
  END IF;
END $$;
SELECT anti('SELECT o.id FROM o LEFT JOIN ONLY parent p ON p.k = o.k WHERE p.id IS NULL');
SELECT anti('SELECT o.id FROM o LEFT JOIN parent p ON p.k = o.k WHERE p.id IS NULL');

CREATE TABLE parted (k int, id int NOT NULL) PARTITION BY LIST (k);
CREATE TABLE parted_1 PARTITION OF parted FOR VALUES IN (1);
INSERT INTO parted VALUES (1, 1);
SELECT anti('SELECT o.id FROM o LEFT JOIN parted p ON p.k = o.k WHERE p.id IS NULL');
SELECT anti('SELECT o.id FROM o LEFT JOIN parted p ON p.id = o.id WHERE p.k IS NULL');
CREATE FOREIGN TABLE parted_2 PARTITION OF parted FOR VALUES IN (2) SERVER shard;
SELECT why('SELECT o.id FROM o LEFT JOIN parted p ON p.k = o.k WHERE p.id IS NULL');
SELECT why('SELECT o.id FROM o LEFT JOIN parted_2 p ON p.k = o.k WHERE p.ctid IS NULL');

-- An anti join stops at the first match.
SELECT anti('SELECT o.id FROM o LEFT JOIN t ON t.k = o.k AND shaky(t.v) > o.v WHERE t.id IS NULL');
SELECT anti('SELECT o.id FROM o LEFT JOIN (SELECT * FROM t FOR UPDATE) s ON s.k = o.k WHERE s.id IS NULL');

ROLLBACK;
