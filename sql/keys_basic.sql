LOAD 'pg_semijoin';
\pset format unaligned
\pset tuples_only on
SET max_parallel_workers_per_gather = 0;
SET jit = off;

CREATE TABLE items AS
SELECT g AS id, g % 3000 AS owner, nullif(g % 5000, 0) AS kind, g % 4 AS tenant, g % 7000 = 0 AS rare,
       ('n' || g)::varchar AS name, g % 10 AS plain
FROM generate_series(1, 30000) g;
ALTER TABLE items ADD PRIMARY KEY (id);
CREATE INDEX ON items (owner);
CREATE INDEX ON items (tenant, kind);
CREATE INDEX ON items (rare);
CREATE INDEX ON items (name);
CREATE TABLE picks AS SELECT g AS rank, nullif(g * 7 % 30000, 21)::bigint AS item, g % 1000 AS who
FROM generate_series(1, 20000) g;
CREATE INDEX ON picks (rank);
CREATE INDEX ON picks (item);
CREATE INDEX ON picks (who);
CREATE TABLE points AS SELECT g * 2500 AS at FROM generate_series(1, 8) g UNION ALL VALUES (2501), (NULL);
VACUUM ANALYZE items, picks, points;

CREATE FUNCTION keyed(query text, mode text DEFAULT 'on') RETURNS text LANGUAGE sql AS $$
  SELECT coalesce('runs by keys: ' || plan_property(query, 'Runs by Keys', mode), 'no node')
         || '; ' || same_rows(query, mode)
$$;
CREATE FUNCTION why_not(query text) RETURNS SETOF text LANGUAGE sql SET pg_semijoin.mode = on AS $$
  SELECT reason FROM pg_semijoin_explain(query) WHERE feature = 'keys_to_index' AND detail ~ '^scan'
$$;
\set few 'id IN (SELECT item FROM picks WHERE rank <= 5)'

-- Each kind of arm.  Row 7 passes two of them, and one key is NULL.
SELECT arm, keyed(format('SELECT * FROM items WHERE %s OR %s', :'few', arm))
FROM unnest(ARRAY['owner = 7', '7 = owner', 'owner IN (7, 8, NULL)', 'id > 29990', 'owner IS NULL', 'rare',
                  'name = ''n9''', 'owner = (SELECT 7)', 'owner = NULL::int + (SELECT 1)', '(SELECT false)',
                  'owner = 7 AND plain = 7', 'tenant = 1 AND kind IN (SELECT rank FROM picks WHERE rank < 3)',
                  'owner IN (SELECT rank FROM picks WHERE who = 5)',
                  'EXISTS (SELECT FROM picks WHERE item = items.id AND who = 9)']) arm;

-- The scan does not hash these subqueries, or hashes too many of their rows.
SELECT arm, same_rows(format('SELECT * FROM items WHERE %s OR %s', :'few', arm), 'on')
FROM unnest(ARRAY['9 IN (SELECT who FROM picks WHERE item = items.id)',
                  '(9, id) IN (SELECT who, item FROM picks)',
                  '(SELECT who FROM picks WHERE item = items.id LIMIT 1) = 9',
                  'EXISTS (SELECT FROM picks WHERE item = items.id AND who = 9 AND rank % 10 > items.plain)',
                  'EXISTS (SELECT FROM points WHERE items.id BETWEEN at - 2 AND at + 2)']) arm;

-- The condition may be spelled with NOT.
SELECT keyed(format('SELECT * FROM items WHERE NOT (NOT (%s) AND owner <> 7)', :'few'));
SELECT keyed(format('SELECT * FROM items WHERE (%s) IS TRUE OR owner = 7', :'few'));

-- Too many keys or rows, whatever the estimate: the scan runs.
SELECT keyed('SELECT * FROM items WHERE id IN (SELECT item FROM picks WHERE rank * 0 = 0) OR owner = 7');
SELECT keyed(format('SELECT * FROM items WHERE %s OR id > 10', :'few'));
SELECT keyed(format('SELECT * FROM items WHERE %s OR (SELECT true)', :'few'));
SELECT keyed('SELECT * FROM items WHERE owner IN (SELECT rank FROM picks WHERE rank <= (SELECT 3)) OR id = 9');

-- A semi join by range, with ranges that overlap; and one that expects many keys.
SELECT same_rows('SELECT id FROM items WHERE EXISTS (SELECT FROM points WHERE id BETWEEN at - 2 AND at + 2)', 'on');
SELECT same_rows('SELECT * FROM items WHERE owner IN (SELECT rank FROM picks WHERE rank <= (SELECT 3))', 'force');

-- Through a view, a CTE, and for each row of something else.
CREATE VIEW things AS SELECT owner AS holder, id AS nr FROM items;
SELECT same_rows('SELECT * FROM things WHERE 9 IN (SELECT who FROM picks WHERE item = nr) OR holder = 7', 'on');
SELECT keyed('WITH p AS MATERIALIZED (SELECT item FROM picks LIMIT 9) SELECT * FROM items WHERE id IN (TABLE p) OR owner = 7');
SELECT keyed('SELECT g, (SELECT sum(id) FROM items WHERE id IN (SELECT item FROM picks WHERE who = g) OR owner = g)
              FROM generate_series(1, 4) g');

-- An index scan changes over on its way, and keeps its order.  Some rows have moved within their page.
DELETE FROM items WHERE id = 29995;
VACUUM items;
UPDATE items SET plain = 0 WHERE id = 29999;
\set ordered 'FROM items WHERE (id IN (SELECT item FROM picks WHERE who = 3) OR owner = 2999)'
SELECT keyed(format('SELECT array_agg(id) FROM (SELECT %s %s ORDER BY id %s LIMIT 25) s', outputs, :'ordered', direction))
FROM unnest('{ASC, DESC}'::text[]) direction, unnest('{id, *}'::text[]) outputs;
SELECT keyed(format('SELECT array_agg(id) FROM (SELECT id FROM items WHERE %s OR id > 29990 ORDER BY id DESC LIMIT 12) s', :'few'));
SELECT keyed(format('SELECT * %s LIMIT 1000', :'ordered'));
SELECT keyed(format('SELECT * %s LIMIT 1', :'ordered'));

-- An error that stock never meets stays hidden, and one that it meets is raised.
\set fragile 'EXISTS (SELECT FROM points WHERE items.id BETWEEN at AND at + 1 / (at - 2501))'
SELECT same_rows(format('SELECT * FROM items WHERE id > 2500 OR %s', :'fragile'), 'force');
SELECT same_rows(format('SELECT * FROM items WHERE id > 0 OR owner = current_setting(''no.such'', true)::int / 0 OR %s', :'few'), 'force');
SET pg_semijoin.mode = on;
SELECT count(*) FROM items WHERE owner = 7 OR :fragile;

-- Writes, row locks and cursors.
SELECT keyed(format('UPDATE items SET owner = owner + 1 WHERE %s OR owner = 7 RETURNING *', :'few'));
SELECT keyed(format('DELETE FROM items WHERE %s OR owner = 7 RETURNING *', :'few'));
SELECT keyed(format('SELECT * FROM items WHERE %s OR owner = 7 FOR UPDATE', :'few'));
BEGIN;
SET LOCAL pg_semijoin.mode = force;
DECLARE forwards NO SCROLL CURSOR FOR SELECT id FROM items WHERE :few OR owner = 7;
FETCH 2 FROM forwards;
DELETE FROM items WHERE CURRENT OF forwards RETURNING id;
DECLARE both_ways CURSOR FOR SELECT id FROM items WHERE :few OR owner = 7;
MOVE 3 IN both_ways;
FETCH BACKWARD 2 FROM both_ways;
ROLLBACK;

-- One participant of a parallel scan returns the rows, or all do.
BEGIN;
SET LOCAL max_parallel_workers_per_gather = 2;
SET LOCAL parallel_setup_cost = 0;
SET LOCAL parallel_tuple_cost = 0;
SET LOCAL min_parallel_table_scan_size = 0;
SET LOCAL min_parallel_index_scan_size = '1GB';
SELECT plan_lines(q, 'Parallel Custom Scan \(Keys\)'), same_rows(q),
       plan_property(q, 'Rows Removed by Filter')::numeric < 100 AS spared
FROM unnest('{7, 15000}'::int[]) keys,
     format('SELECT * FROM items WHERE id IN (SELECT * FROM generate_series(3, %s)) OR owner = (SELECT length(current_user) %% 1 + 7)',
            keys) q;
ROLLBACK;

-- The node has the filter, and counts the rows that it removes as the scan would.
SELECT regexp_replace(line, ' *\((actual|hashed|ANY|id =|\(hashed|\(ANY).*', '')
FROM unnest(explain_under('ANALYZE, COSTS OFF', format('SELECT id FROM items WHERE %s OR id > 10', :'few'), 'on')) line
WHERE line ~ 'on items|Filter';

-- Below a join with a key filter, constants in the node's filter remove rows inside the scan, and those count too.
SELECT line ~ 'rows=3000[ .]' AS spared,
       plan_property(q, 'Rows Removed by Filter', 'on') = plan_property(q, 'Rows Removed by Filter', 'off'), same_rows(q, 'on')
FROM format('SELECT * FROM (SELECT * FROM items WHERE plain = 7 AND (%s OR id > 10) LIMIT 9999) i JOIN points ON at + 7 = id',
            :'few') q, unnest(explain_under('ANALYZE, COSTS OFF', q, 'on')) line
WHERE line ~ 'Seq Scan on items';

-- It computes the output too, from scanned rows and from fetched ones.  Below a dropped column, the scan must project.
CREATE FUNCTION outputs() RETURNS SETOF text LANGUAGE sql AS $$
  SELECT keyed(format(statement, format('(id IN (SELECT item FROM picks WHERE rank <= 5) OR id > %s)', least_id)))
  FROM unnest(ARRAY['SELECT ctid, xmin, tableoid, items FROM items WHERE %s',
                    'SELECT plain + (SELECT 1), owner IN (TABLE points), (SELECT -owner) FROM items WHERE %s AND items IS NOT NULL',
                    'SELECT count(*) FROM items WHERE owner < 700 AND %s',
                    'UPDATE items SET (plain, tenant) = (SELECT owner, kind) WHERE %s RETURNING *']) statement,
       unnest('{29990, 20000}'::int[]) least_id
$$;
BEGIN;
SELECT outputs();
ALTER TABLE items DROP rare, ADD added int DEFAULT 5;
SELECT outputs();
ROLLBACK;

-- The other way round: a few outer rows probe the subquery's index.
SELECT plan_lines(q, 'hashed SubPlan', 'off'), plan_lines(q, 'hashed SubPlan'), same_rows(q)
FROM format('SELECT * FROM items WHERE owner = 21 AND (plain = 3 OR id IN (SELECT item FROM picks WHERE who > 1))') q;

-- Refusals.
SELECT why_not(format('SELECT * FROM items WHERE %s OR plain = 7', :'few'));
SELECT why_not(format('SELECT * FROM items WHERE random() < 2 AND (%s OR owner = 7)', :'few'));
SELECT why_not('SELECT * FROM items WHERE owner = 7 OR EXISTS (SELECT FROM picks WHERE item = id HAVING count(*) > 1)');
SELECT why_not(format('SELECT * FROM items WHERE %s OR %s', :'few', arm))
FROM unnest(ARRAY['owner = 7 / (SELECT 1)', 'owner = ANY (ARRAY[7 / (SELECT 1)])', '7 / (SELECT 1) = 0']) arm;
SELECT keyed(format('SELECT * FROM items WHERE NOT (%s) OR owner = 7', :'few'), 'force');

-- Of many conditions on one column, a few narrow the probe.
SELECT keyed(format('SELECT * FROM items WHERE owner = 7 OR %s AND %s', :'few', string_agg('id > ' || -g, ' AND ')))
FROM generate_series(1, 300) g;

-- Partitions without an index are skipped, on each level, for keys of another type.
CREATE TABLE parts (id int, region int, owner int) PARTITION BY RANGE (id);
CREATE TABLE parts_low PARTITION OF parts FOR VALUES FROM (0) TO (10000);
CREATE TABLE parts_high PARTITION OF parts FOR VALUES FROM (10000) TO (30000) PARTITION BY HASH (id);
CREATE TABLE parts_even PARTITION OF parts_high FOR VALUES WITH (MODULUS 2, REMAINDER 0);
CREATE TABLE parts_odd (owner int, id int, region int);
ALTER TABLE parts_high ATTACH PARTITION parts_odd FOR VALUES WITH (MODULUS 2, REMAINDER 1);
CREATE TABLE parts_rest PARTITION OF parts DEFAULT;
INSERT INTO parts SELECT g, g % 5, g % 3000 FROM generate_series(1, 40000) g;
ANALYZE parts;
CREATE FUNCTION skipped(query text) RETURNS text LANGUAGE sql AS $$
  SELECT count(*) || ' skipped; ' || same_rows(query)
  FROM unnest(explain_under('ANALYZE', query, NULL)) line WHERE line ~ 'Runs Skipped'
$$;
SELECT same_rows('SELECT * FROM parts WHERE id IN (SELECT item FROM picks WHERE rank IN (1, 2000))', 'on');
SELECT skipped('SELECT * FROM parts WHERE id IN (SELECT item FROM picks WHERE rank = 1) OR id = 35000');
SELECT same_rows('SELECT * FROM parts WHERE EXISTS (SELECT FROM points WHERE at < 5000 AND id BETWEEN at AND at + 2)', 'on');
SELECT skipped('SELECT (SELECT count(*) FROM parts WHERE id IN (SELECT item FROM picks WHERE rank = 1) OR id = 35000)
                FROM points');
CREATE INDEX ON parts (owner);
SELECT same_rows('SELECT * FROM parts WHERE 9 IN (SELECT who FROM picks WHERE rank = owner) OR owner = 7', 'on');

DROP VIEW things;
DROP TABLE items, picks, points, parts;
DROP FUNCTION keyed, why_not, skipped, outputs;
