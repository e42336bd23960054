# An old snapshot can see two rows with one unique key: a deleted one, and the
# one that took its place or that the index was built on.

setup
{
  CREATE TABLE l (id int PRIMARY KEY, name text);
  INSERT INTO l SELECT g, 'n' FROM generate_series(1, 5) g;
  CREATE TABLE r AS SELECT g % 5 + 1 AS k FROM generate_series(1, 100) g;
  CREATE TABLE log (n bigint);
  CREATE TABLE loose (id int NOT NULL, name text);
  INSERT INTO loose VALUES (1, 'n'), (4, 'n'), (4, 'n');
  CREATE TABLE stray (id int PRIMARY KEY, name text);
  INSERT INTO stray VALUES (1, 'n'), (3, 'n');
  CREATE TABLE parted (id int PRIMARY KEY, name text) PARTITION BY LIST (id);
  CREATE TABLE part PARTITION OF parted FOR VALUES IN (1);
  INSERT INTO parted VALUES (1, 'n');
  CREATE VIEW merged AS SELECT count(*) FROM (SELECT DISTINCT l.* FROM l JOIN r ON r.k = l.id) s;
  CREATE VIEW inlet AS SELECT 0 AS id;
  CREATE RULE replace AS ON INSERT TO inlet DO INSTEAD (
    INSERT INTO l VALUES (NEW.id, 'n');
    INSERT INTO log TABLE merged);
  CREATE FUNCTION from_cursor() RETURNS bigint LANGUAGE plpgsql AS $$
  DECLARE
    c refcursor;
    id int;
    n bigint := 0;
  BEGIN
    OPEN c FOR SELECT DISTINCT l.id FROM l LEFT JOIN r ON r.k = l.id;
    LOOP
      FETCH c INTO id;
      EXIT WHEN NOT FOUND;
      n := n + 1;
    END LOOP;
    RETURN n;
  END $$;
  ANALYZE l, r, loose, parted;
}

teardown
{
  DROP TABLE l, r, log, loose, stray, parted CASCADE;
  DROP VIEW inlet;
  DROP FUNCTION from_cursor;
}

session other
setup { SET client_min_messages = warning; }
step delete { DELETE FROM l WHERE id = 1; }
step open { BEGIN; }
step close { COMMIT; }
step index { DELETE FROM loose WHERE ctid <> '(0,2)'; CREATE UNIQUE INDEX ON loose (id); }
step attach_loose { DELETE FROM loose; ALTER TABLE parted ATTACH PARTITION loose FOR VALUES IN (4); }
step attach_stray { DELETE FROM stray WHERE id = 1; ALTER TABLE parted ATTACH PARTITION stray FOR VALUES IN (3); }

session ours
setup { SET client_min_messages = warning; PREPARE cached AS TABLE merged; }
step repeatable { BEGIN ISOLATION LEVEL REPEATABLE READ; SELECT count(*) FROM l; }
step serializable { BEGIN ISOLATION LEVEL SERIALIZABLE; SELECT count(*) FROM l; }
step insert { INSERT INTO l VALUES (1, 'n'); }
step insert_by_rule { INSERT INTO inlet VALUES (1); }
step insert_elsewhere { INSERT INTO log VALUES (0); }
step is_rewritten { CALL check_plan('EXECUTE cached', 'Rewritten'); }
step cached { EXECUTE cached; }
step cursor { SELECT from_cursor(); }
step write { INSERT INTO log TABLE merged; }
step log { TABLE log; }
step counts
{
  SELECT (SELECT count(DISTINCT l.id) FROM l JOIN r ON r.k = l.id) AS ids,
         (SELECT count(*) FROM (SELECT l.id FROM l LEFT JOIN r ON r.k = l.id
                                GROUP BY l.id HAVING count(r.k) > 0) s) AS groups,
         (SELECT count(*) FROM r WHERE (SELECT count(*) FROM l WHERE l.id = r.k) > 0) AS tested;
}
step joined { SET LOCAL enable_nestloop = off; SET LOCAL enable_mergejoin = off;
              SELECT count(*) FROM (VALUES (1), (2)) v (k) JOIN l ON l.id = v.k; }
step loose { SELECT count(DISTINCT l.id) FROM loose l JOIN r ON r.k = l.id; }
step parted { SELECT count(DISTINCT l.id) FROM parted l JOIN r ON r.k = l.id; }
step commit { COMMIT; }
teardown { DEALLOCATE cached; }

permutation cached cursor repeatable delete insert_elsewhere is_rewritten insert cached cursor counts write log commit is_rewritten
permutation serializable delete insert cached counts joined commit
permutation open delete insert_by_rule close log
permutation repeatable index loose commit loose
permutation repeatable attach_loose parted commit parted
permutation repeatable attach_stray parted commit parted
