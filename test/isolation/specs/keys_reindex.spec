# While a REINDEX waits, a session that holds its lock on the index can use it,
# and that session's workers cannot.  Each row must still be returned once.

setup
{
  CREATE TABLE items AS SELECT g AS id, g AS a FROM generate_series(1, 300000) g;
  CREATE INDEX items_id ON items (id);
  CREATE TABLE wanted AS SELECT g * 3000 AS id FROM generate_series(1, 100) g;
  ANALYZE items, wanted;
}

teardown { DROP TABLE items, wanted; }

session reader
setup { BEGIN; SET LOCAL parallel_setup_cost = 0; SET LOCAL parallel_tuple_cost = 0; }
step read { SELECT count(a) FROM items WHERE id IN (TABLE wanted) OR id = -1; }
step commit { COMMIT; }

session owner
step reindex { REINDEX INDEX items_id; }

permutation read reindex read commit
