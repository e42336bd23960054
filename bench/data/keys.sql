-- Indexed rows, and up to a million scattered keys to find among them.
CREATE TABLE items AS SELECT g AS id, g % 200000 AS owner_id, g % 1000 AS price FROM generate_series(1, 2000000) g;
ALTER TABLE items ADD PRIMARY KEY (id);
CREATE INDEX ON items (owner_id);

CREATE TABLE picks AS SELECT g AS rank, 1 + (g * 7919::bigint % 2000000)::int AS item_id FROM generate_series(1, 1000000) g;
ALTER TABLE picks ADD PRIMARY KEY (rank);

-- The left side of a join to the shards. Half of these have orders there.
CREATE TABLE watched AS SELECT g * 997 AS customer_id FROM generate_series(1, 1000) g;

VACUUM (FREEZE, ANALYZE);
