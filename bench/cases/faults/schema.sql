-- Tables for queries.sql.
CREATE TABLE readings AS SELECT g AS id, g % 100000 AS meter, g AS ts FROM generate_series(1, 400000) g;
ALTER TABLE readings ADD PRIMARY KEY (id);

CREATE TABLE jobs AS SELECT g AS id, 0 AS n FROM generate_series(1, 100000) g;
ALTER TABLE jobs ADD PRIMARY KEY (id);
CREATE TABLE blocklist AS SELECT g * 7 AS v FROM generate_series(1, 150000) g;

CREATE TABLE orders AS
SELECT g AS id, 1 + (g * 7919::bigint % 30000)::int AS customer_id, g % 40 AS shop FROM generate_series(1, 600000) g;
CREATE INDEX ON orders (customer_id);
CREATE TABLE closed AS SELECT g AS v FROM generate_series(1, 20) g;
CREATE TABLE customers AS SELECT g AS id, g % 3000 AS household FROM generate_series(1, 33000) g;
ALTER TABLE customers ADD PRIMARY KEY (id);
CREATE INDEX ON customers (household);

-- Five columns, of which only the last has many values; at two sizes.
SELECT format($$CREATE TABLE %s_x%s AS SELECT g %% 2 AS a, g %% 3 AS b, g %% 2 AS c, g %% 3 AS d, g + %s AS e
                FROM generate_series(1, %s) g$$, side, n, shift * n, 10000 * n)
FROM unnest('{1, 10}'::int[]) n, (VALUES ('wanted', 0), ('stocked', 9990)) v (side, shift) \gexec

VACUUM (FREEZE, ANALYZE);
