-- What the join itself computes, reads and keeps.

-- name: witness_order_error
-- stock: 0
-- A key's oldest and newest rows pass the first arm, so stock never reaches the second.  A witness would.
CREATE TABLE l AS SELECT i % 10 AS k, 1 AS c, 0 AS y FROM generate_series(1, 1000) i;
CREATE TABLE r AS SELECT i % 10 AS k, CASE WHEN i BETWEEN 500 AND 509 THEN 1 ELSE 2 END AS c,
                         CASE WHEN i BETWEEN 500 AND 509 THEN 9 ELSE 1 END AS b FROM generate_series(1, 1000) i;
ANALYZE l, r;
SELECT count(*) FROM l WHERE NOT EXISTS (SELECT FROM r WHERE r.k = l.k AND (r.c <> l.c OR r.b > 1 / l.y));

-- name: added_function_privilege
-- stock: 933
-- The summary adds a cast from date that the role may not execute.
CREATE ROLE regress_reader;
CREATE TABLE l AS SELECT i % 10 AS k, timestamptz '2020-01-01' + i * interval '1 hour' AS t FROM generate_series(1, 2000) i;
CREATE TABLE r AS SELECT i % 10 AS k, date '2020-01-01' + i % 50 AS d FROM generate_series(1, 2000) i;
ANALYZE l, r;
GRANT SELECT ON l, r TO regress_reader;
REVOKE EXECUTE ON FUNCTION timestamptz(date) FROM PUBLIC;
SET LOCAL ROLE regress_reader;
SELECT count(*) FROM l WHERE NOT EXISTS (SELECT FROM r WHERE r.k = l.k AND r.d > l.t);

-- name: match_among_extreme_rows
-- stock: 0
-- Each key's oldest and newest rows match, and lie as far out as the one between them that overflows.
CREATE TABLE l AS SELECT i % 10 AS k, timestamp '2020-01-01' AS at FROM generate_series(1, 100) i;
CREATE TABLE r AS SELECT i % 10 AS k, CASE WHEN i < 10 OR i >= 990 THEN '01:00:00' WHEN i BETWEEN 500 AND 509 THEN 'n/a'
                                           ELSE '-1 day' END AS span FROM generate_series(0, 999) i;
ANALYZE l, r;
SELECT count(*) FROM l WHERE NOT EXISTS (SELECT FROM r WHERE r.k = l.k AND r.span::interval > l.at - timestamp '2020-01-01');

-- name: pair_that_stock_never_tries
-- stock: 0
-- A hash join tries a key's newest right row first, and it matches.  The oldest would divide by zero.
CREATE TABLE l AS SELECT i % 10 AS k, 10 AS v FROM generate_series(1, 1000) i;
CREATE TABLE r AS SELECT i % 10 AS k, i / 10 AS v FROM generate_series(0, 99) i;
ANALYZE l, r;
SELECT count(*) FROM l WHERE NOT EXISTS (SELECT FROM r WHERE r.k = l.k AND l.v / r.v > 0);

-- name: privilege_revoked_after_planning
-- stock: 933, 933
-- A cached plan would go on needing the cast.
CREATE ROLE regress_reader;
CREATE TABLE l AS SELECT i % 10 AS k, timestamptz '2020-01-01' + i * interval '1 hour' AS t FROM generate_series(1, 2000) i;
CREATE TABLE r AS SELECT i % 10 AS k, date '2020-01-01' + i % 50 AS d FROM generate_series(1, 2000) i;
ANALYZE l, r;
GRANT SELECT ON l, r TO regress_reader;
PREPARE q AS SELECT count(*) FROM l WHERE NOT EXISTS (SELECT FROM r WHERE r.k = l.k AND r.d > l.t);
EXECUTE q;
REVOKE EXECUTE ON FUNCTION timestamptz(date) FROM PUBLIC;
SET LOCAL ROLE regress_reader;
EXECUTE q;

-- name: right_side_of_null_keys
-- stock: 5000
-- No left row has a key, so the right side is never begun, though the left rows do not fit in memory.
CREATE TABLE l AS SELECT NULL::int AS k, repeat('x', 100) AS pad FROM generate_series(1, 5000);
CREATE TABLE r (k int, t text);
CREATE INDEX ON r (k);
INSERT INTO r SELECT i, 'n/a' FROM generate_series(1, 50000) i;
ANALYZE l, r;
SET LOCAL work_mem = '64kB';
SET LOCAL enable_mergejoin = off;
SET LOCAL random_page_cost = 0.01;
SELECT count(pad) FROM l WHERE NOT EXISTS (SELECT FROM r WHERE r.k = l.k AND r.t::int > 0);

-- name: join_under_temp_file_limit
-- stock: 19990
-- Stock hashes the ten right rows.  The left ones would need a file.
CREATE TABLE l AS SELECT i AS k, repeat('x', 100) AS pad FROM generate_series(1, 20000) i;
CREATE TABLE r AS SELECT i AS k FROM generate_series(1, 10) i;
ANALYZE l, r;
SET LOCAL work_mem = '64kB';
PREPARE q AS SELECT count(pad) FROM l WHERE NOT EXISTS (SELECT FROM r WHERE r.k = l.k);
DO $$ BEGIN EXECUTE 'EXPLAIN EXECUTE q'; END $$;
SET LOCAL temp_file_limit = '100kB';
EXECUTE q;

-- name: join_keeps_stable_rows
-- stock: 1, 2, 3, 4
-- Each run of the join follows a change of the setting that its left side reads.
CREATE TABLE l AS SELECT i AS k FROM generate_series(1, 10) i;
CREATE TABLE r AS SELECT i % 20 AS k, i AS v FROM generate_series(1, 2000) i;
ANALYZE l, r;
SET LOCAL my.most = '0';
SELECT CASE WHEN set_config('my.most', n::text, true) <> '' THEN
         (SELECT count(*) FROM l WHERE k::text <= current_setting('my.most') COLLATE "C" AND k < 10
          AND EXISTS (SELECT FROM r WHERE r.k = l.k AND r.v > n)) END
FROM generate_series(1, 4) n;

-- name: operand_fails_in_another_class
-- stock: 2000, 2000
-- The first right row, which stock never tests, raises errors that are not data exceptions.
CREATE TABLE l AS SELECT g AS k, timestamp '2020-01-01' AS ts, 5 AS x FROM generate_series(1, 2000) g;
CREATE TABLE r AS SELECT 1 AS k, 'timezone' AS unit, timestamp '2021-01-01' AS ts, 1 AS a, 9 AS b, '' AS bounds;
INSERT INTO r SELECT g % 2000 + 1, 'day', '2021-01-01', 1, 9, '[]' FROM generate_series(1, 100000) g;
ANALYZE l, r;
SELECT count(*) FROM l WHERE EXISTS (SELECT FROM r WHERE r.k = l.k AND date_trunc(r.unit, r.ts) > l.ts);
SELECT count(*) FROM l WHERE EXISTS (SELECT FROM r WHERE r.k = l.k AND int4range(r.a, r.b, r.bounds) @> l.x);

-- name: match_at_the_end_of_time
-- stock: 0
-- Each key's oldest and newest rows match, an hour before the last timestamp.  The one between them passes it.
CREATE TABLE l AS SELECT i % 10 AS k, timestamp '2020-01-01' AS at FROM generate_series(1, 100) i;
CREATE TABLE r AS SELECT i % 10 AS k, CASE WHEN i < 10 OR i >= 990 THEN timestamp '294276-12-30 23:00'
                                           WHEN i BETWEEN 500 AND 509 THEN '294276-12-31' ELSE '2000-01-01' END AS at
                  FROM generate_series(0, 999) i;
ANALYZE l, r;
SELECT count(*) FROM l WHERE NOT EXISTS (SELECT FROM r WHERE r.k = l.k AND r.at + interval '1 day' > l.at);

-- name: match_in_a_branch_not_taken
-- stock: 0
-- The matches have a v that would overflow too, but COALESCE does not get that far.
CREATE TABLE l AS SELECT i % 10 AS k, 5 AS x FROM generate_series(1, 100) i;
CREATE TABLE r AS SELECT i % 10 AS k, 2147483647 AS v, CASE WHEN i < 10 OR i >= 990 THEN 9 WHEN i NOT BETWEEN 500 AND 509 THEN 1 END AS w
                  FROM generate_series(0, 999) i;
ANALYZE l, r;
SET LOCAL work_mem = '64kB';
SELECT count(*) FROM l WHERE NOT EXISTS (SELECT FROM r WHERE r.k = l.k AND coalesce(r.w, r.v + 1) > l.x);

-- name: match_beyond_all_timestamps
-- stock: 0
-- The oldest and newest rows match, with a date that cannot become a timestamptz.  One between them overflows.
CREATE TABLE l AS SELECT i % 10 AS k, timestamptz '2020-01-01' AS at FROM generate_series(1, 100) i;
CREATE TABLE r AS SELECT i % 10 AS k, CASE WHEN i < 10 OR i >= 5990 THEN date '300000-01-01'
                                           WHEN i BETWEEN 20 AND 5979 THEN '5874897-12-31' ELSE '2000-01-01' END AS day
                  FROM generate_series(0, 5999) i;
ANALYZE l, r;
SELECT count(*) FROM l WHERE NOT EXISTS (SELECT FROM r WHERE r.k = l.k AND r.day + 1 > l.at);
