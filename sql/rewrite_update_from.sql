-- UPDATE ... FROM becomes a semi join.  test/isolation has the concurrent cases.
\set regress `echo "$SJ_ROOT"`/test/regress
\i :regress/rewrite.sql

SELECT try('UPDATE t a SET w = o.v FROM t b, o WHERE a.k = b.k AND o.id = a.id RETURNING a.*');
SELECT try('UPDATE o SET v = o.v + 1 FROM t JOIN codes c ON c.k = t.w WHERE t.k = o.k RETURNING o.*');
SELECT try('WITH u AS (UPDATE o SET v = 0 FROM t WHERE t.k = o.k RETURNING o.id) TABLE u');

-- Only a join by more than equalities needs the node's own recheck.
SELECT try(query), plan_lines(query, 'Recheck: USING', 'force') AS rechecks
FROM unnest(ARRAY['true', 'a.id > b.id', 'greatest(a.v, b.v) = 20']) condition,
     format('UPDATE t a SET w = -1 FROM t b WHERE a.k = b.k AND %s RETURNING a.*', condition) query;

-- The other table is more than tested, or each pair has an effect.
SELECT try('UPDATE o SET v = t.v FROM t WHERE t.id = o.k RETURNING o.*');
SELECT try('UPDATE o SET v = 0 FROM t WHERE t.id = o.k RETURNING t.v');
SELECT try('UPDATE o SET v = shaky(1) FROM t WHERE t.k = o.k RETURNING o.*');
CREATE FUNCTION skip() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN RETURN NULL; END';
CREATE TRIGGER before BEFORE UPDATE ON codes FOR EACH ROW EXECUTE FUNCTION skip();
SELECT try('UPDATE codes c SET id = 0 FROM t WHERE t.k = c.k RETURNING c.*');

-- A row that moves to another partition is deleted from its own.
CREATE TABLE parted (id int, k int) PARTITION BY LIST (k);
CREATE TABLE parted_1 PARTITION OF parted FOR VALUES IN (1);
CREATE TABLE parted_2 PARTITION OF parted DEFAULT;
INSERT INTO parted SELECT id, k FROM o;
SELECT try('UPDATE parted p SET k = p.k + 1 FROM t WHERE t.k = p.k RETURNING p.*');
CREATE TRIGGER before BEFORE DELETE ON parted_1 FOR EACH ROW EXECUTE FUNCTION skip();
SELECT try('UPDATE parted p SET k = p.k + 1 FROM t WHERE t.k = p.k RETURNING p.*');

ROLLBACK;
