-- DELETE ... USING becomes a semi join.  test/isolation has the concurrent cases.
\set regress `echo "$SJ_ROOT"`/test/regress
\i :regress/rewrite.sql

SELECT try('DELETE FROM t a USING t b WHERE a.k = b.k AND a.id > b.id RETURNING a.*');
SELECT try('DELETE FROM o USING t, codes c WHERE t.k = o.k AND c.id = t.w AND o.v > 5 RETURNING o.id');
SELECT try('DELETE FROM o USING t LEFT JOIN codes c USING (k) WHERE t.k = o.k AND c.id IS NULL RETURNING o.id');
SELECT try('DELETE FROM o USING (SELECT k, v FROM t WHERE w > 0) s WHERE s.k = o.k AND s.v <> o.v RETURNING o.id');
SELECT try('WITH c AS (TABLE t) DELETE FROM o USING c WHERE c.k = o.k RETURNING (SELECT count(*) FROM c WHERE c.k = o.k)');
CREATE VIEW some_o AS SELECT * FROM o WHERE v > 5;
SELECT try('DELETE FROM some_o s USING t WHERE t.k = s.k RETURNING s.id');
SELECT why('DELETE FROM o USING t WHERE t.k = o.k');

SELECT try('DELETE FROM o USING t WHERE t.id = o.k RETURNING o.id, t.v');
SELECT why('DELETE FROM o USING t WHERE t.id = o.k RETURNING o.id, t.v');
SELECT try('DELETE FROM o USING t WHERE t.k = o.k AND shaky(t.v) > 5 RETURNING o.id');
SELECT try('DELETE FROM o USING t WHERE t.k = o.k AND t.w IN (SELECT id FROM codes) RETURNING o.id');
SELECT try('WITH d AS (DELETE FROM o USING t WHERE t.k = o.k RETURNING o.id) TABLE d');
SELECT try('WITH d AS (DELETE FROM o USING t WHERE t.k = o.k AND t.v > o.v RETURNING o.id) TABLE d');

-- Only our join node rechecks a changed row as USING does.  With equalities alone, any join does.
SET LOCAL enable_hashjoin = off;
SELECT try('DELETE FROM o USING t WHERE t.k = o.k AND t.v > o.v RETURNING o.id');
SELECT try('DELETE FROM o USING t WHERE t.k = o.k RETURNING o.id');
RESET enable_hashjoin;

-- The command tag counts each row once, and so do AFTER triggers.
CREATE TABLE log (id int);
CREATE FUNCTION log_and_skip() RETURNS trigger LANGUAGE plpgsql AS
  'BEGIN INSERT INTO log VALUES (OLD.id); RETURN NULL; END';
SAVEPOINT before_delete;
CREATE TRIGGER after AFTER DELETE ON o FOR EACH ROW EXECUTE FUNCTION log_and_skip();
SELECT try('DELETE FROM o USING t WHERE t.k = o.k RETURNING o.id');
SET LOCAL pg_semijoin.mode = force;
DELETE FROM o USING t WHERE t.k = o.k;
SELECT :ROW_COUNT, count(*) FROM log;
ROLLBACK TO before_delete;

-- These see each joined row: a BEFORE trigger, also on a partition, an INSTEAD OF trigger and a foreign server.
CREATE TRIGGER before BEFORE DELETE ON codes FOR EACH ROW EXECUTE FUNCTION log_and_skip();
SELECT try('DELETE FROM codes c USING t WHERE t.k = c.k RETURNING c.id');
CREATE TABLE parted (id int, k int) PARTITION BY LIST (k);
CREATE TABLE parted_1 PARTITION OF parted FOR VALUES IN (1);
CREATE TABLE parted_2 PARTITION OF parted DEFAULT;
INSERT INTO parted SELECT id, k FROM o;
SELECT try('DELETE FROM parted p USING t WHERE t.k = p.k RETURNING p.id');
CREATE TRIGGER before BEFORE DELETE ON parted_1 FOR EACH ROW EXECUTE FUNCTION log_and_skip();
SELECT try('DELETE FROM parted p USING t WHERE t.k = p.k RETURNING p.id');
CREATE TRIGGER instead INSTEAD OF DELETE ON some_o FOR EACH ROW EXECUTE FUNCTION log_and_skip();
SELECT try('DELETE FROM some_o s USING t WHERE t.k = s.k RETURNING s.id');
CREATE FOREIGN TABLE remote (k int) SERVER shard;
SELECT why('DELETE FROM remote r USING t WHERE t.k = r.k');

-- WHERE CURRENT OF cannot move into a subquery.
SET LOCAL pg_semijoin.mode = force;
DECLARE c CURSOR FOR SELECT id FROM o WHERE id = 3 FOR UPDATE;
FETCH c;
DELETE FROM o USING t WHERE CURRENT OF c RETURNING o.id;

ROLLBACK;
