-- Partitioned and inherited tables.
\set regress `echo "$SJ_ROOT"`/test/regress
\i :regress/join.sql

-- Each partition of r has the key at another place in its rows.
CREATE TABLE r (k int, v int, note text) PARTITION BY RANGE (k);
CREATE TABLE r_0 PARTITION OF r FOR VALUES FROM (0) TO (100);
CREATE TABLE r_1 (note text, v int, k int);
CREATE TABLE r_2 (gone int8, v int, k int, note text) PARTITION BY LIST ((v % 2));
ALTER TABLE r_2 DROP gone;
CREATE TABLE r_2_even PARTITION OF r_2 FOR VALUES IN (0);
CREATE TABLE r_2_odd PARTITION OF r_2 DEFAULT;
ALTER TABLE r ATTACH PARTITION r_1 FOR VALUES FROM (100) TO (200);
ALTER TABLE r ATTACH PARTITION r_2 FOR VALUES FROM (200) TO (300);
INSERT INTO r SELECT i % 299, i % 7, repeat('x', i % 5) FROM generate_series(1, 8970) i;

CREATE TABLE l (k int, v int) PARTITION BY RANGE (k);
CREATE TABLE l_0 PARTITION OF l FOR VALUES FROM (0) TO (100);
CREATE TABLE l_1 (v int, k int);
ALTER TABLE l ATTACH PARTITION l_1 FOR VALUES FROM (100) TO (200);
CREATE TABLE l_2 PARTITION OF l FOR VALUES FROM (200) TO (300);
INSERT INTO l VALUES (5, 1), (150, 6), (250, 5), (299, 2);
ANALYZE l, r;
\set exists 'SELECT * FROM l WHERE EXISTS (SELECT FROM r WHERE r.k = l.k)'

-- The key filter reaches every partition: 8880 rows cannot match.
SELECT try(:'exists', '$."Rows Skipped by Key Filter" > 8800');
SELECT try('SELECT * FROM l WHERE NOT EXISTS (SELECT FROM r WHERE r.k = l.k AND r.v > l.v)');
SELECT try('SELECT * FROM l WHERE k NOT IN (SELECT k FROM r)', :'skips');
SELECT try('UPDATE l SET k = (k + 100) % 300 WHERE EXISTS (SELECT FROM r WHERE r.k = l.k) RETURNING tableoid::regclass, *');

-- Pruning: when planning, at start-up, and on each rescan
SELECT try(query, :'skips'), plan_lines(query, 'Scan on r_')
FROM (VALUES ('SELECT * FROM l WHERE EXISTS (SELECT FROM r WHERE r.k = l.k AND r.k >= 200)')) q(query);
SET sj_test.least = 200;
SELECT try(query, :'skips', '$.Plans[1]."Subplans Removed" == 2')
FROM (VALUES ('SELECT * FROM l WHERE EXISTS (SELECT FROM r WHERE r.k = l.k
                                             AND r.k >= current_setting(''sj_test.least'')::int)')) q(query);
SET sj_test.least = 999;
CREATE FUNCTION least_key() RETURNS int STABLE LEAKPROOF LANGUAGE plpgsql AS $$ BEGIN RETURN current_setting('sj_test.least'); END $$;
SELECT try('SELECT * FROM l WHERE NOT EXISTS (SELECT FROM r WHERE r.k = l.k
                                              AND r.k >= least_key())');
SELECT try('SELECT n, (SELECT count(*) FROM l WHERE EXISTS (SELECT FROM r WHERE r.k = l.k AND r.k >= n))
            FROM unnest(''{200, 100, 999, 200}''::int[]) n', :'skips', '$.Plans[1].Plans[0]."Actual Loops" == 0');

-- Partitionwise join: a node for each pair of partitions
SET enable_partitionwise_join = on;
SELECT try(:'exists', :'skips');
SELECT try('SELECT * FROM l WHERE NOT EXISTS (SELECT FROM r WHERE r.k = l.k AND r.v #* l.v > 20)');
SELECT try('SELECT * FROM r a WHERE NOT EXISTS (SELECT FROM r b WHERE b.k = a.k AND b.v > a.v)');
SELECT try('DELETE FROM l WHERE EXISTS (SELECT FROM r WHERE r.k = l.k) RETURNING *');
SELECT try('SELECT l FROM l WHERE EXISTS (SELECT FROM r WHERE r.k = l.k)');

-- Under a parallel Append, and with joins as its members
\i :regress/parallel.sql
SELECT plan_lines(:'exists', 'SemiJoin') > 0, same_rows(:'exists');
RESET enable_partitionwise_join;
SELECT try(:'exists', '$."Rows Skipped by Key Filter" > 8800'), plan_lines(:'exists', 'Parallel Append') > 0;
SET max_parallel_workers_per_gather = 0;

-- Inheritance, where the parent has rows too
CREATE TABLE parent AS SELECT i AS k FROM generate_series(1, 100) i;
CREATE TABLE child (note text, k int);
ALTER TABLE child INHERIT parent;
INSERT INTO child SELECT 'x', i FROM generate_series(101, 200) i;
ANALYZE parent, child;
SELECT try('SELECT * FROM l WHERE k IN (SELECT k FROM parent)', '$."Rows Skipped by Key Filter" > 190');
SELECT try('SELECT * FROM l WHERE k IN (SELECT k FROM ONLY parent)', :'skips');
SELECT try('UPDATE parent p SET k = -k WHERE EXISTS (SELECT FROM l WHERE l.k = p.k) RETURNING p, tableoid::regclass');
SELECT try('SELECT * FROM parent p WHERE EXISTS (SELECT FROM l WHERE l.k = p.k) FOR UPDATE');

\i :regress/end.sql
