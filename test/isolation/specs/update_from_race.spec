# UPDATE ... FROM retries a changed row with every row that it had joined, and
# computes the new values from the changed one.

setup
{
  CREATE TABLE jobs (id int PRIMARY KEY, queue int, size int, runs int DEFAULT 0);
  INSERT INTO jobs SELECT id, 1, 50 FROM generate_series(1, 8) id;
  CREATE TABLE bands (queue int, low int, high int);
  INSERT INTO bands VALUES (1, 10, 60), (1, 40, 90), (1, 100, 200), (2, 10, 90);
}

teardown { DROP TABLE jobs, bands; }

session other
setup { BEGIN; }
step change
{
  UPDATE jobs SET size = 20 WHERE id = 1;   -- still in the first band only
  UPDATE jobs SET size = 80 WHERE id = 2;   -- still in the second band only
  UPDATE jobs SET size = 150 WHERE id = 3;  -- in a band that it had not joined
  UPDATE jobs SET queue = 2 WHERE id = 4;   -- likewise
  UPDATE jobs SET queue = NULL WHERE id = 5;
  UPDATE jobs SET runs = 10 WHERE id = 6;
  DELETE FROM jobs WHERE id = 7;
}
step commit { COMMIT; }

session ours
step equal
{
  SELECT ids('UPDATE jobs j SET runs = runs + 1 FROM bands b WHERE b.queue = j.queue RETURNING j.id', 'UPDATE FROM');
}
step between
{
  SELECT ids('UPDATE jobs j SET runs = runs + 1 FROM bands b WHERE b.queue = j.queue AND j.size BETWEEN b.low AND b.high RETURNING j.id', 'Recheck');
}
step no_key
{
  SELECT ids('UPDATE jobs j SET runs = runs + 1 FROM bands b WHERE j.size > b.low RETURNING j.id', 'Recheck');
}
# The rechecks leave out the bands of other queues, and find the rest in temporary files.
step many_bands { INSERT INTO bands SELECT 1 + g % 2 * g, 0, 0 FROM generate_series(3, 20000) g; SET work_mem = '64kB'; }
# The jobs do not fit in memory either, and the keys are hashed as text.
step many_jobs { INSERT INTO jobs SELECT g, -g, 50 FROM generate_series(9, 3000) g; }
step text_keys
{
  SELECT ids('UPDATE jobs j SET runs = runs + 1 FROM bands b WHERE b.queue::text = j.queue::text AND j.size BETWEEN b.low AND b.high RETURNING j.id', 'Recheck');
}
step no_hash_join { SET enable_hashjoin = off; }
step rows { SELECT array_agg(runs ORDER BY id) FROM jobs WHERE id <= 8; RESET work_mem; RESET enable_hashjoin; }

permutation change equal commit rows
permutation no_hash_join change equal commit rows
permutation change between commit rows
permutation change no_key commit rows
permutation many_bands change between commit rows
permutation many_bands many_jobs change between commit rows
permutation many_bands many_jobs change text_keys commit rows
