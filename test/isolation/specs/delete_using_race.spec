# Stock's DELETE ... USING retries a changed row with every row that it had
# joined.  A plain semi join would retry one, and so spare row 1 or row 2.

setup
{
  CREATE TABLE jobs (id int PRIMARY KEY, queue int, size int);
  INSERT INTO jobs SELECT id, 1, 50 FROM generate_series(1, 7) id;
  CREATE TABLE bands (queue int, low int, high int);
  INSERT INTO bands VALUES (1, 10, 60), (1, 40, 90), (1, 100, 200), (2, 10, 90);
}

teardown { DROP TABLE jobs, bands; }

session other
setup { BEGIN; }
step resize
{
  UPDATE jobs SET size = 20 WHERE id = 1;   -- still in the first band only
  UPDATE jobs SET size = 80 WHERE id = 2;   -- still in the second band only
  UPDATE jobs SET size = 150 WHERE id = 3;  -- in a band that it had not joined
  UPDATE jobs SET queue = 2 WHERE id = 4;   -- likewise
  UPDATE jobs SET size = NULL WHERE id = 5;
  DELETE FROM jobs WHERE id = 6;
}
step drop_bands { DELETE FROM bands; }
step commit { COMMIT; }

session ours
step between
{
  SELECT ids('DELETE FROM jobs j USING bands b WHERE b.queue = j.queue AND j.size BETWEEN b.low AND b.high RETURNING j.id', 'Recheck');
}
# Without a recheck this would be a summary join, which keeps few rows to retry.
step summary
{
  SELECT ids('DELETE FROM jobs j USING bands b WHERE b.queue = j.queue AND (j.size > b.high + 30 OR j.size > b.low) RETURNING j.id', 'Recheck');
}
step duplicates
{
  SELECT ids('DELETE FROM jobs j USING jobs b WHERE b.queue = j.queue AND j.id < b.id RETURNING j.id', 'Recheck');
}
# The rest may keep stock's plan, so there is nothing to look for in it.
step in_cte
{
  WITH gone AS (DELETE FROM jobs j USING bands b WHERE b.queue = j.queue AND j.size BETWEEN b.low AND b.high RETURNING j.id)
  SELECT array_agg(id ORDER BY id) FROM gone;
}
step two_tables
{
  DELETE FROM jobs j USING bands b, bands c
  WHERE b.queue = j.queue AND c.queue = j.queue AND j.size BETWEEN b.low AND c.high AND b.low = c.low;
}
step beside_exists
{
  DELETE FROM jobs j USING bands b WHERE b.queue = j.queue AND j.size BETWEEN b.low AND b.high
    AND EXISTS (SELECT FROM bands c WHERE c.queue = j.queue);
}
step plain { DELETE FROM jobs j USING bands b WHERE b.queue = j.queue AND j.size BETWEEN b.low AND b.high; }
step kept { SELECT array_agg(id ORDER BY id) FROM jobs; }
step no_hash_join { SET enable_hashjoin = off; }
step reset { RESET enable_hashjoin; }

permutation resize between commit
permutation resize drop_bands between commit
permutation resize summary commit
permutation resize duplicates commit
permutation resize in_cte commit
permutation resize two_tables commit kept
permutation resize beside_exists commit kept
permutation no_hash_join resize plain commit kept reset
