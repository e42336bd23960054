# A hash join's key filter, while another transaction changes the keys.  A
# recheck must see the new key, and a row that the filter skips counts as read.

setup
{
  CREATE TABLE fact AS SELECT id, id % 1000 AS k, 0 AS v FROM generate_series(1, 3000) id;
  CREATE TABLE dim AS SELECT k, k * 10 AS v FROM generate_series(1, 2) k;
  CREATE TABLE reports (n int);
  ANALYZE fact, dim;

  CREATE VIEW total AS SELECT sum(d.v) FROM fact f JOIN dim d USING (k);
  CALL check_plan('TABLE total', 'KeyFilter.*Rows Skipped by Key Filter: 2\d\d\d', 'ANALYZE');
}

teardown { DROP TABLE fact, dim, reports CASCADE; }

session ours
step update
{
  SELECT ids('UPDATE fact f SET v = d.v FROM dim d WHERE d.k = f.k RETURNING f.id + f.v * 1000', 'KeyFilter');
}
step lock { SELECT ids('SELECT id + d.v * 1000 FROM fact f JOIN dim d USING (k) FOR UPDATE', 'KeyFilter'); }
step serializable { BEGIN ISOLATION LEVEL SERIALIZABLE; }
step report { INSERT INTO reports TABLE total; }
step open { BEGIN; DECLARE c CURSOR FOR SELECT id, d.v FROM fact f JOIN dim d USING (k); FETCH 1 FROM c; }
step fetch_rest { FETCH ALL FROM c; }
step commit { COMMIT; }

session other
setup { BEGIN ISOLATION LEVEL SERIALIZABLE; DO 'BEGIN PERFORM count(*) FROM reports; END'; }
step rekey
{
  UPDATE fact SET k = CASE id WHEN 1001 THEN 2 WHEN 1002 THEN 500 WHEN 2001 THEN NULL ELSE k END
  WHERE id IN (1, 1001, 1002, 2001);
}
step rekey_skipped { UPDATE fact SET k = 1 WHERE id = 2500; }
step swap_keys { UPDATE dim SET k = 700 WHERE k = 1; UPDATE fact SET k = 700 WHERE id = 1001; }
step other_commit { COMMIT; }

permutation rekey update other_commit
permutation rekey lock other_commit
permutation swap_keys update other_commit
permutation swap_keys lock other_commit
permutation serializable report rekey_skipped other_commit commit
permutation serializable rekey_skipped report other_commit commit
permutation open rekey rekey_skipped swap_keys other_commit fetch_rest commit
