-- Short statements for pgbench, over schema.sql. :id is from 1 to 3,000.

-- name: short_not_in
SELECT * FROM orders WHERE customer_id = :id AND shop NOT IN (SELECT v FROM closed);

-- name: short_left_join
SELECT c.id FROM customers c LEFT JOIN orders o ON o.customer_id = c.id WHERE c.household = :id AND o.id IS NULL;

-- name: short_distinct_join
SELECT DISTINCT c.* FROM customers c JOIN orders o ON o.customer_id = c.id WHERE c.id = :id;
