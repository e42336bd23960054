# Write skew: each transaction reads what the other writes, so one must fail.
# Ours reads through the join.  The other changes a row that the key filter
# skips, or the row that lets the join stop early, before or after that read.

setup
{
  CREATE TABLE wanted (k int);
  INSERT INTO wanted VALUES (1), (-1);
  CREATE TABLE stock (id int, k int, v int);
  INSERT INTO stock SELECT id, nullif(id, 2), id FROM generate_series(1, 3000) id;
  CREATE TABLE reports (n int);
  ANALYZE wanted, stock;

  CREATE VIEW missing AS
    SELECT k FROM wanted w WHERE NOT EXISTS (SELECT FROM stock s WHERE s.k = w.k);
  CREATE VIEW no_better AS
    SELECT k FROM wanted w WHERE NOT EXISTS (SELECT FROM stock s WHERE s.k = w.k AND s.v > w.k);
  CREATE VIEW available AS
    SELECT k FROM wanted w WHERE k > 0 AND EXISTS (SELECT FROM stock s WHERE s.k = w.k);
  CREATE VIEW not_listed AS SELECT k FROM wanted WHERE k NOT IN (SELECT k FROM stock);
  CREATE VIEW nothing_wanted AS
    SELECT k FROM wanted w WHERE k > 5 AND EXISTS (SELECT FROM stock s WHERE s.k = w.k);

  CALL check_plan('TABLE missing', 'Rows Skipped by Key Filter: 2\d\d\d', 'ANALYZE');
  CALL check_plan('TABLE no_better', 'Witnesses.*Rows Skipped by Key Filter: 2\d\d\d', 'ANALYZE');
  CALL check_plan('TABLE available', 'Stopped Early: true', 'ANALYZE');
  CALL check_plan('TABLE not_listed', 'Null-Aware.*Stopped Early: true', 'ANALYZE');
  CALL check_plan('TABLE nothing_wanted', 'SemiJoin.*never executed', 'ANALYZE');
}

teardown { DROP TABLE wanted, stock, reports CASCADE; }

session ours
setup { BEGIN ISOLATION LEVEL SERIALIZABLE; }
step missing { INSERT INTO reports SELECT count(*) FROM missing; }
step no_better { INSERT INTO reports SELECT count(*) FROM no_better; }
step available { INSERT INTO reports SELECT count(*) FROM available; }
step not_listed { INSERT INTO reports SELECT count(*) FROM not_listed; }
step nothing_wanted { INSERT INTO reports SELECT count(*) FROM nothing_wanted; }
step commit { COMMIT; }

session other
setup { BEGIN ISOLATION LEVEL SERIALIZABLE; DO 'BEGIN PERFORM count(*) FROM reports; END'; }
step rekey_skipped { UPDATE stock SET k = -1 WHERE id = 2500; }
step insert_match { INSERT INTO stock VALUES (0, -1, 0); }
step delete_match { DELETE FROM stock WHERE k = 1; }
step delete_null { DELETE FROM stock WHERE k IS NULL; }
step want_more { INSERT INTO wanted VALUES (6); }
step other_commit { COMMIT; }

permutation missing rekey_skipped other_commit commit
permutation rekey_skipped missing other_commit commit
permutation insert_match missing other_commit commit
permutation rekey_skipped no_better other_commit commit
permutation available delete_match other_commit commit
permutation delete_match available other_commit commit
permutation not_listed delete_null other_commit commit
permutation delete_null not_listed other_commit commit
permutation want_more nothing_wanted other_commit commit
