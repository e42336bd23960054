# LEFT JOIN ... IS NULL under a write or a row lock.  Stock retries a changed
# row with the same NULL-extended right row, so row 2 is taken though it now
# has a match.  An anti join must do the same.

setup
{
  CREATE TABLE accounts (id int PRIMARY KEY, owner int, active bool DEFAULT true);
  INSERT INTO accounts VALUES (1, 1), (2, 7), (3, 7), (4, 7);
  CREATE TABLE owners (id int PRIMARY KEY, code int);
  INSERT INTO owners VALUES (1, 1), (2, 2);
}

teardown { DROP TABLE accounts, owners; }

session other
setup { BEGIN; }
step reassign
{
  UPDATE accounts SET owner = 2 WHERE id = 2;
  UPDATE accounts SET active = false WHERE id = 3;
}
step add_owner { INSERT INTO owners VALUES (7, 7); }
step commit { COMMIT; }

session ours
step lock
{
  SELECT ids('SELECT a.id FROM accounts a LEFT JOIN owners o ON o.code = a.owner WHERE o.id IS NULL AND a.active FOR UPDATE OF a', 'Join Type: Anti');
}
step update
{
  SELECT ids('UPDATE accounts t SET owner = NULL FROM accounts a LEFT JOIN owners o ON o.code = a.owner WHERE o.id IS NULL AND t.id = a.id AND t.active RETURNING t.id', 'Join Type: Anti');
}

permutation reassign lock commit
permutation reassign add_owner lock commit
permutation reassign add_owner update commit
