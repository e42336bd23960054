# A recheck of UPDATE ... FROM may read the right side again only if that gives
# the same rows, and has no side effect.

setup
{
  CREATE TABLE t AS SELECT i AS id, i % 200 AS k, 5 AS v, 0 AS n FROM generate_series(1, 2000) i;
  CREATE TABLE r AS SELECT i % 200 AS k, CASE WHEN i <= 200 THEN 100 ELSE 0 END AS v FROM generate_series(1, 10000) i;
  CREATE TABLE same AS SELECT i % 200 AS k, 100 AS v FROM generate_series(1, 10000) i;
  CREATE FUNCTION noisy() RETURNS SETOF same STABLE LANGUAGE plpgsql AS
    $$ BEGIN RAISE NOTICE 'called'; RETURN QUERY TABLE same; END $$;
  ANALYZE t, r, same;
}

teardown { DROP FUNCTION noisy; DROP TABLE t, r, same; }

session other
setup { BEGIN; }
step change { UPDATE t SET v = 6; }
step commit { COMMIT; }

session ours
step writing_cte
{
  WITH gone AS (DELETE FROM same RETURNING k, v) UPDATE t SET n = 1 FROM gone WHERE gone.k = t.k AND gone.v > t.v;
}
step shared_cte
{
  WITH c AS MATERIALIZED (TABLE same)
  UPDATE t SET n = (SELECT count(*) FROM c WHERE t.id = 2000) FROM c WHERE c.k = t.k AND c.v > t.v;
}
step cte_in_subquery
{
  WITH gone AS (DELETE FROM r RETURNING k)
  UPDATE t SET n = 1 FROM same s WHERE s.k = t.k AND s.v > t.v AND (s.k < 0 OR s.k IN (TABLE gone));
}
step function { UPDATE t SET n = 1 FROM noisy() f WHERE f.k = t.k AND f.v > t.v; }
# Each of 200 keys has one match, which half of all samples hold.  A second sample would halve that again.
step sample { UPDATE t SET n = 1 FROM r TABLESAMPLE BERNOULLI (50) WHERE r.k = t.k AND r.v > t.v; }
step half { SELECT count(DISTINCT k) > 65 AS about_half FROM t WHERE n > 0; }
step rows { SELECT count(*) FILTER (WHERE n > 0), max(n) FROM t; }

permutation change writing_cte commit rows
permutation change shared_cte commit rows
permutation change cte_in_subquery commit rows
permutation change function commit rows
permutation change sample commit half
