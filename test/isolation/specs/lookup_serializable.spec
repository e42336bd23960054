# Write skew, where ours reads through a lookup.  The other changes a row that
# only a probe stands for, before or after that read, so one must fail.

setup
{
  CREATE TABLE wanted AS SELECT k FROM generate_series(1, 20) k;
  CREATE TABLE stock AS SELECT k, k AS v FROM generate_series(1, 15) k;
  CREATE TABLE indexed AS SELECT k FROM generate_series(1, 15) k;
  CREATE INDEX ON indexed (k);
  CREATE TABLE reports (n int);
  ANALYZE wanted, stock, indexed;

  CREATE VIEW totals AS SELECT (SELECT sum(v) FROM stock s WHERE s.k = w.k) AS n FROM wanted w;
  CREATE VIEW listed AS
    SELECT EXISTS (SELECT FROM indexed i WHERE i.k = w.k AND i.k >= w.k)::int AS n FROM wanted w;
}

teardown { DROP TABLE wanted, stock, indexed, reports CASCADE; }

session ours
setup
{
  SET enable_seqscan = off;
  SET jit = off;
  DO $$ BEGIN
    CALL check_plan('SELECT n FROM totals', 'Probes: 19', 'ANALYZE');
    CALL check_plan('SELECT n FROM listed', 'Probes: 19.*Index', 'ANALYZE');
  END $$;
}
step begin { BEGIN ISOLATION LEVEL SERIALIZABLE; }
step totals { INSERT INTO reports SELECT sum(n) FROM totals; }
step listed { INSERT INTO reports SELECT sum(n) FROM listed; }
step commit { COMMIT; }

session other
setup { BEGIN ISOLATION LEVEL SERIALIZABLE; DO 'BEGIN PERFORM count(*) FROM reports; END'; }
step add_stock { INSERT INTO stock VALUES (18, 1); }
step change_stock { UPDATE stock SET v = 0 WHERE k = 9; }
step add_indexed { INSERT INTO indexed VALUES (18); }
step other_commit { COMMIT; }

permutation begin totals add_stock other_commit commit
permutation begin add_stock totals other_commit commit
permutation begin change_stock totals other_commit commit
permutation begin listed add_indexed other_commit commit
permutation begin add_indexed listed other_commit commit
