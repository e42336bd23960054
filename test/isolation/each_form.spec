# UPDATE, DELETE and FOR UPDATE through one of the forms in forms.sql, while
# another transaction changes either side.  Stock's output is the expected one.
#
# Each left row is a case: three starting points, times ten things that can
# happen to the row.  Stock rechecks a changed row against the one right row
# that it had matched, so the data leaves no choice of that row that matters.

setup
{
  CREATE TABLE l (id int PRIMARY KEY, k int, v int, note text);
  INSERT INTO l SELECT start + change, k, v
  FROM (VALUES (10, 1, 20), (20, 1, 50), (30, 100, 20)) s (start, k, v), generate_series(0, 9) change;
  CREATE TABLE r (id int PRIMARY KEY, k int, v int);
  INSERT INTO r SELECT k * 100 + v, k, v FROM generate_series(1, 8) k, unnest(ARRAY[10, 30]) v;
  ANALYZE l, r;
}

teardown { DROP TABLE l, r; }

session other
setup { BEGIN; }
step change_left
{
  UPDATE l SET note = 'changed',
    k = CASE id % 10 WHEN 2 THEN 2 WHEN 3 THEN 101 WHEN 4 THEN NULL ELSE k END,
    v = CASE id % 10 WHEN 5 THEN 5 WHEN 6 THEN 25 WHEN 7 THEN 40 WHEN 8 THEN NULL ELSE v END
  WHERE id % 10 > 0;
  DELETE FROM l WHERE id % 10 = 9;
}
step touch_left { UPDATE l SET note = 'touched'; }
step change_right
{
  DELETE FROM r WHERE k = 1 AND v = 10;
  UPDATE r SET k = 100 WHERE k = 1;
  INSERT INTO r VALUES (1, NULL, 60), (2, 101, -1);
}
step commit { COMMIT; }
step rollback { ROLLBACK; }

session ours
step update { SELECT ids_of_form('UPDATE l SET v = v + 1 WHERE %s RETURNING id'); }
step delete { SELECT ids_of_form('DELETE FROM l WHERE %s RETURNING id'); }
step lock { SELECT ids_of_form('SELECT id FROM l WHERE %s FOR UPDATE'); }
step show { SELECT array_agg(l ORDER BY id) FROM l; }

permutation change_left update commit show
permutation change_left delete commit show
permutation change_left lock commit
permutation touch_left change_right update commit show
permutation touch_left change_right delete commit show
permutation touch_left change_right lock commit
permutation change_left change_right delete commit show
permutation change_left change_right delete rollback show
