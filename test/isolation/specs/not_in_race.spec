# A row that changes under a write or a row lock is tested again, against the
# whole NOT IN subquery.  A plain anti join would test it against no row at all,
# and so take rows 2 and 3.

setup
{
  CREATE TABLE accounts (id int PRIMARY KEY, owner int, team int NOT NULL, note text);
  INSERT INTO accounts VALUES (1, 1, 1), (2, 7, 7), (3, 7, 7), (4, 7, 7), (5, 7, 7), (6, 7, 7);
  CREATE TABLE owners (id int PRIMARY KEY);
  INSERT INTO owners SELECT generate_series(100, 5000) UNION ALL VALUES (1), (2);
  ANALYZE owners;
  CREATE VIEW orphans AS SELECT * FROM accounts WHERE owner NOT IN (SELECT id FROM owners);
}

teardown { DROP TABLE accounts, owners CASCADE; }

session other
setup { BEGIN; }
step reassign
{
  UPDATE accounts SET owner = 2, team = 2 WHERE id = 2;  -- now in the list
  UPDATE accounts SET owner = NULL WHERE id = 3;         -- now unknown
  UPDATE accounts SET owner = 8, team = 8 WHERE id = 4;  -- still not in the list
  UPDATE accounts SET note = 'touched' WHERE id = 5;
}
step commit { COMMIT; }

session ours
# The owners are then too many to hash.
setup { SET work_mem = '64kB'; SET hash_mem_multiplier = 1; }
step delete
{
  SELECT ids('DELETE FROM accounts WHERE owner NOT IN (SELECT id FROM owners) RETURNING id', 'Lookup');
}
step update
{
  SELECT ids('UPDATE accounts SET note = NULL WHERE owner <> ALL (SELECT id FROM owners) RETURNING id', 'Lookup');
}
step lock
{
  SELECT ids('SELECT id FROM accounts WHERE owner NOT IN (SELECT id FROM owners) FOR UPDATE', 'Lookup');
}
# A read-only query would get a plain anti join for these NOT NULL columns.
step not_null
{
  SELECT ids('DELETE FROM accounts WHERE team NOT IN (SELECT id FROM owners) RETURNING id', 'Lookup');
}
# The rest may keep stock's plan, so there is nothing to look for in it.
step in_cte
{
  WITH gone AS (DELETE FROM accounts WHERE owner NOT IN (SELECT id FROM owners) RETURNING id)
  SELECT array_agg(id ORDER BY id) FROM gone;
}
step through_view { WITH gone AS (DELETE FROM orphans RETURNING id) SELECT array_agg(id ORDER BY id) FROM gone; }
step lock_view { SELECT array_agg(id ORDER BY id) FROM (SELECT id FROM orphans FOR UPDATE) s; }
step under_exists
{
  WITH gone AS (DELETE FROM accounts a WHERE EXISTS (SELECT FROM owners o WHERE o.id = 1 AND a.owner NOT IN (SELECT id FROM owners)) RETURNING id)
  SELECT array_agg(id ORDER BY id) FROM gone;
}
step no_hash_join { SET enable_hashjoin = off; }
step reset { RESET enable_hashjoin; }

permutation reassign delete commit
permutation reassign update commit
permutation reassign lock commit
permutation reassign not_null commit
permutation reassign in_cte commit
permutation reassign through_view commit
permutation reassign lock_view commit
permutation reassign under_exists commit
permutation no_hash_join reassign in_cte commit reset
