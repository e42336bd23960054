# EvalPlanQual under a Keys node.  The node has its scan's qual, and must test the new version of a row with it.
# A table with a dropped column makes the scan project, and the node read the scan's input row.

setup
{
  CREATE TABLE items AS SELECT g AS id, g AS owner, 0 AS v, 0 AS spare FROM generate_series(1, 3000) g;
  CREATE INDEX ON items (id);
  CREATE INDEX ON items (owner);
  CREATE TABLE wanted AS SELECT g * 100 AS owner FROM generate_series(1, 4) g;
  ANALYZE items, wanted;
}

teardown { DROP TABLE items, wanted; }

session ours
step drop_column { ALTER TABLE items DROP spare; }
step update
{
  SELECT ids('UPDATE items SET v = v + 1 WHERE owner IN (TABLE wanted) OR id = (SELECT 7) RETURNING id + v * 1000', 'Keys From');
}
step lock { SELECT ids('SELECT id + v * 1000 FROM items WHERE owner IN (TABLE wanted) OR id = (SELECT 7) FOR UPDATE', 'Keys From'); }

session other
step change
{
  BEGIN;
  UPDATE items SET v = 5, owner = CASE id WHEN 100 THEN 1 WHEN 200 THEN 300 ELSE owner END WHERE id IN (7, 100, 200);
}
step commit { COMMIT; }

permutation change update commit
permutation change lock commit
permutation drop_column change update commit
permutation drop_column change lock commit
