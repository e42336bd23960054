# SET NOT NULL checks only the rows that are live.  An older snapshot still sees
# the NULLs that were removed first, so no rewrite may rely on the constraint.

setup
{
  CREATE TABLE l (k int NOT NULL);
  INSERT INTO l SELECT generate_series(1, 10);
  CREATE TABLE r (k int, c int);
  INSERT INTO r VALUES (1, 1), (NULL, NULL), (2, NULL);
  CREATE TABLE parted (k int NOT NULL, c int) PARTITION BY RANGE (c);
}

teardown { DROP TABLE l, r, parted; }

session other
step constrain
{
  UPDATE r SET k = coalesce(k, 0), c = 0;
  ALTER TABLE r ALTER k SET NOT NULL, ALTER c SET NOT NULL;
}
step attach { ALTER TABLE parted ATTACH PARTITION r DEFAULT; }

session ours
setup { PREPARE cached AS SELECT count(*) FROM l WHERE k NOT IN (SELECT k FROM r); }
step begin { BEGIN ISOLATION LEVEL REPEATABLE READ; SELECT count(*) FROM l; }
step not_in { EXECUTE cached; }
step left_join { SELECT count(*) FROM l LEFT JOIN r ON r.k = l.k WHERE r.c IS NULL; }
step partition { SELECT count(*) FROM l WHERE k NOT IN (SELECT k FROM parted); }
step commit { COMMIT; }
teardown { DEALLOCATE cached; }

permutation not_in begin constrain attach not_in left_join partition commit not_in left_join partition
