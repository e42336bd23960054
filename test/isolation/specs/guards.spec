# A join that rechecks the main statement's rows does nothing for a write in WITH.

setup
{
  CREATE TABLE jobs AS SELECT id, 1 AS queue, 0 AS owner FROM generate_series(1, 3) id;
  CREATE TABLE old_jobs AS TABLE jobs;
  CREATE TABLE workers AS SELECT id, 1 AS queue FROM generate_series(1, 3) id;
}

teardown { DROP TABLE jobs, old_jobs, workers; }

session other
setup { BEGIN; }
step assign { UPDATE jobs SET owner = id; }
step commit { COMMIT; }

session ours
step both
{
  WITH gone AS (DELETE FROM jobs j USING workers w WHERE w.queue = j.queue AND w.id <> j.owner)
  DELETE FROM old_jobs j USING workers w WHERE w.queue = j.queue AND w.id <> j.owner;
}
step kept { SELECT count(*) FROM jobs; }

permutation assign both commit kept
