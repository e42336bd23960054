-- What the join itself computes.

-- name: witness_order_error
-- stock: 0
-- A key's oldest and newest rows pass the first arm, so no plan of stock's reaches the second.  Its witness comes first.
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
