-- Why the join declines, beside the nearest case that it takes.  The gates are
-- in join_gates, the risks of being slower in join_risks, the residuals without
-- a summary in join_summary, and unsupported_output, which takes a foreign
-- table, in test/clusters/t/shards.pl.
\set regress `echo "$SJ_ROOT"`/test/regress
\i :regress/join.sql

CREATE TABLE l AS SELECT i AS k, i::money AS price FROM generate_series(1, 20) i;
CREATE TABLE r (k int, v int, price money);
INSERT INTO r SELECT i % 5000 + 10, i, i + 10 FROM generate_series(1, 20000) i;
ANALYZE l, r;
\set exists 'SELECT * FROM l WHERE EXISTS (SELECT FROM r WHERE r.k = l.k)'

-- What force does not override
SELECT why(:'exists');
BEGIN;
SET LOCAL enable_hashjoin = off;
SELECT why(:'exists');
SELECT why('SELECT * FROM l WHERE EXISTS (SELECT FROM r WHERE r.k = l.k AND r.v > l.k)');
ROLLBACK;
BEGIN;
SET LOCAL pg_semijoin.build_left = off;
SELECT why(:'exists');
RESET pg_semijoin.build_left;
SET LOCAL pg_semijoin.summary_join = off;
SELECT why('SELECT * FROM l WHERE EXISTS (SELECT FROM r WHERE r.k = l.k AND r.v > l.k)');
ROLLBACK;

SELECT why('SELECT * FROM l WHERE EXISTS (SELECT FROM r WHERE r.price = l.price)');
SELECT why('SELECT * FROM l WHERE EXISTS (SELECT FROM r WHERE r.price = l.price AND r.k = l.k #+ 0)');

SELECT why(format('SELECT * FROM l LEFT JOIN LATERAL (SELECT * FROM generate_series(1, %s) g(n)
                   WHERE NOT EXISTS (SELECT FROM r WHERE r.k = n)) q ON n < l.k', bound))
FROM unnest('{l.k, 20}'::text[]) bound;

SELECT why('SELECT * FROM r WHERE EXISTS (SELECT FROM l WHERE l.k = r.k) AND random() < 2');
SELECT why('SELECT * FROM l WHERE k IN (SELECT k FROM r WHERE random() < 2 OFFSET 0)');
SELECT why('SELECT * FROM l WHERE k IN (SELECT k FROM r WHERE v < 99 FOR UPDATE)');
SELECT why('WITH c AS (SELECT k, random() FROM r) SELECT * FROM l WHERE k IN (SELECT k FROM c)');
SELECT why('SELECT k, random() < 2 FROM l WHERE k IN (SELECT k FROM r)');

-- What only "on" heeds
SET pg_semijoin.mode = on;
SET pg_semijoin.build_left_min_right_size = 0;
SET pg_semijoin.build_left_min_ratio = 0;
SELECT why(:'exists');
SELECT why('SELECT * FROM r WHERE EXISTS (SELECT FROM l WHERE l.k = r.k)');

-- An ordinary join that is left alone gets no row.
SELECT why('SELECT * FROM l JOIN r USING (k)');

-- DEBUG1 prints the same decisions.
SET pg_semijoin.build_left_min_right_size = '1GB';
SET client_min_messages = debug1;
SELECT count(*) FROM (:exists) q;
SET pg_semijoin.build_left = force;
SELECT count(*) FROM (:exists) q;

\i :regress/end.sql
