-- A join's keys skip partitions.
\set regress `echo "$SJ_ROOT"`/test/regress
\set ECHO none
\i :regress/keys.sql
\set ECHO all
SET enable_nestloop = off;
SET enable_mergejoin = off;
CREATE TABLE days AS
SELECT g AS id, g::bigint * 1000003 AS sparse, 'day' || g AS name, g / 10 AS decade FROM generate_series(-5, 119) g;
CREATE TABLE by_range (day int, n int) PARTITION BY RANGE (day);
CREATE TABLE by_range_rest PARTITION OF by_range DEFAULT;
CREATE TABLE by_list (name text, n int) PARTITION BY LIST (name);
CREATE TABLE by_hash (sparse bigint, n int) PARTITION BY HASH (sparse);
\set ECHO none
SELECT format('CREATE TABLE by_range_%s PARTITION OF by_range FOR VALUES FROM (%s) TO (%s)', g, g * 10, g * 10 + 10),
       format('CREATE TABLE by_list_%s PARTITION OF by_list FOR VALUES IN (%L)', g, 'day' || g),
       format('CREATE TABLE by_hash_%s PARTITION OF by_hash FOR VALUES WITH (MODULUS 10, REMAINDER %s)', g, g)
FROM generate_series(0, 9) g \gexec
\set ECHO all
INSERT INTO by_range SELECT nullif(g % 110, 105), g FROM generate_series(1, 22000) g;
INSERT INTO by_list SELECT 'day' || g % 10, g FROM generate_series(1, 22000) g;
INSERT INTO by_hash SELECT g % 100 * 1000003, g FROM generate_series(1, 22000) g;
ANALYZE days, by_range, by_list, by_hash;

-- Range, list and hash partitions; inner, semi and outer joins.
SELECT pg_temp.in_order('SELECT n FROM by_range JOIN days ON id = day WHERE decade = 4');
SELECT pg_temp.uses('SELECT n FROM by_range JOIN days ON id = day WHERE id IN (3, 47, 101)');
SELECT pg_temp.uses('SELECT n FROM by_list WHERE name IN (SELECT name FROM days WHERE id IN (2, 7, 50))');
SELECT pg_temp.uses('SELECT id, n FROM days LEFT JOIN by_hash USING (sparse) WHERE id IN (5, 110)');
SELECT pg_temp.uses('SELECT id FROM days WHERE decade = 7 AND NOT EXISTS (SELECT FROM by_range WHERE day = id AND n < 75)');
SELECT plan_property('SELECT n FROM by_range JOIN days ON id = day WHERE decade = 4', 'Keys To');

-- Keys of a wider type, some beyond the column's; keys that are too many to try each.
SELECT pg_temp.uses('SELECT n FROM by_range JOIN (VALUES (12), (4294967296 + 55)) v (k) ON k = day');
CREATE TABLE many AS SELECT g FROM generate_series(85, 3000) g;
ANALYZE many;
SELECT pg_temp.uses('SELECT n FROM by_range JOIN many ON g = day');

-- A side that keeps its unmatched rows is read whole, and so is one whose NULLs match.
SELECT pg_temp.uses('SELECT n FROM by_range FULL JOIN (SELECT * FROM days WHERE decade = 4) d ON id = day');
SELECT pg_temp.uses('SELECT n FROM by_range LEFT JOIN days ON id = day AND decade = 4');
SELECT pg_temp.uses('SELECT id FROM days WHERE decade = 4 AND id NOT IN (SELECT day FROM by_range)');

-- Each run of a join has its own keys.
SET pg_semijoin.subquery_lookup = off;
SELECT pg_temp.uses('SELECT (SELECT sum(n) FROM by_range JOIN days ON id = day WHERE decade = g) FROM generate_series(2, 4) g');
RESET pg_semijoin.subquery_lookup;

-- Through grouping, and at each level of partitions whose columns are in another order.
SELECT pg_temp.uses('SELECT * FROM days JOIN (SELECT day, count(*) FROM by_range GROUP BY 1) c ON id = day WHERE decade = 4');
CREATE TABLE nested (day int, n int) PARTITION BY LIST (n);
CREATE TABLE nested_1 (n int, day int) PARTITION BY RANGE (day);
ALTER TABLE nested ATTACH PARTITION nested_1 FOR VALUES IN (1);
CREATE TABLE nested_2 PARTITION OF nested FOR VALUES IN (2);
CREATE TABLE nested_1_low PARTITION OF nested_1 FOR VALUES FROM (0) TO (50);
CREATE TABLE nested_1_high PARTITION OF nested_1 FOR VALUES FROM (50) TO (100);
INSERT INTO nested SELECT g % 100, 1 + g / 100 % 2 FROM generate_series(1, 9000) g;
ANALYZE nested;
SELECT pg_temp.uses('SELECT n FROM nested JOIN days ON id = day WHERE decade = 4');

-- A nested loop that probes every partition gets the keys of the table that a later loop probes.
BEGIN;
CREATE INDEX ON by_range (n);
CREATE INDEX ON days (id);
SET LOCAL enable_nestloop = on;
SET LOCAL enable_hashjoin = off;
SET LOCAL enable_seqscan = off;
SET LOCAL join_collapse_limit = 1;
SET LOCAL pg_semijoin.mode = force;
SELECT plan_lines(q, 'Lookup') > 0, pg_temp.uses(q)
FROM unnest(ARRAY['SELECT n FROM many JOIN by_range ON n = g JOIN days ON id = day WHERE decade = 4']) q;
ROLLBACK;

-- The view counts the rows of the skipped partitions.
SELECT pg_semijoin_stats_reset();
SELECT count(*) FROM by_range JOIN days ON id = day WHERE decade = 4;
SELECT sum(rows_skipped) FROM pg_semijoin_stats WHERE feature = 'keys_to_index';

-- In parallel.
BEGIN;
SET LOCAL max_parallel_workers_per_gather = 2;
SET LOCAL parallel_setup_cost = 0;
SET LOCAL parallel_tuple_cost = 0;
SET LOCAL min_parallel_table_scan_size = 0;
SET LOCAL parallel_leader_participation = off;
SELECT plan_lines(q, 'Gather') > 0, pg_temp.uses(q)
FROM unnest(ARRAY['SELECT sum(n) FROM by_range JOIN days ON id = day WHERE decade = 4',
                  'SELECT sum(n) FROM by_list JOIN days USING (name) WHERE id IN (2, 7)']) q;
COMMIT;

-- keys_to_index switches this, and join_filter does not.
SET pg_semijoin.join_filter = off;
SELECT pg_temp.uses(q), plan_lines(q, 'Key Filter:')
FROM unnest(ARRAY['SELECT n FROM by_range JOIN days ON id = day WHERE decade = 4']) q;
RESET pg_semijoin.join_filter;
SET pg_semijoin.keys_to_index = off;
SELECT pg_temp.uses(q), plan_lines(q, 'Key Filter:')
FROM unnest(ARRAY['SELECT n FROM by_range JOIN days ON id = day WHERE decade = 4']) q;
RESET pg_semijoin.keys_to_index;

DROP TABLE days, by_range, by_list, by_hash, many, nested;
