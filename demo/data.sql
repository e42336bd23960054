-- A shop: orders, their lines, and the warehouses that ship them.

CREATE TABLE orders AS
SELECT i AS id, date '2026-01-01' + i % 365 AS placed, i % 5 AS priority, 'ref-' || i AS reference
FROM generate_series(1, 500000) i;

CREATE TABLE order_lines AS
SELECT i AS id, (i::bigint * 7919 % 450000)::int + 1 AS order_id, i % 11 AS days_late,
       'item ' || i % 1000 AS item
FROM generate_series(1, 3000000) i;

-- 250 rows for each customer; one customer in ten is served by several warehouses.
CREATE TABLE shipments AS
SELECT i AS id, i % 1000 AS customer_id,
       CASE WHEN i % 10 = 0 THEN i % 3 ELSE 0 END AS warehouse_id,
       timestamptz '2026-01-01 00:00+00' + i * interval '1 minute' AS shipped_at
FROM generate_series(1, 250000) i;
ALTER TABLE shipments ADD PRIMARY KEY (id);

CREATE TABLE customers AS SELECT i AS id, 'customer ' || i AS name FROM generate_series(0, 4999) i;

CREATE TABLE refunds AS SELECT i AS id, 'ref-' || i * 2500 AS reference FROM generate_series(1, 250) i;

VACUUM (FREEZE, ANALYZE) orders, order_lines, shipments, customers, refunds;
