-- A small shop, with an index on each foreign key as the ORMs make them.
CREATE TABLE customers (id bigint PRIMARY KEY, name varchar(100) NOT NULL,
  email varchar(254) NOT NULL, active boolean NOT NULL);
CREATE TABLE orders (id bigint PRIMARY KEY, customer_id bigint NOT NULL REFERENCES customers,
  status varchar(20) NOT NULL, total int NOT NULL);
CREATE TABLE reviews (id bigint PRIMARY KEY, customer_id bigint NOT NULL REFERENCES customers,
  rating int NOT NULL);
CREATE TABLE payments (id bigint PRIMARY KEY, order_id bigint REFERENCES orders);
-- Nothing indexes these.
CREATE TABLE signups (id bigint PRIMARY KEY, email varchar(254) NOT NULL, day int NOT NULL);

-- A fifth of the customers never order, and a tenth of the payments have no order.
INSERT INTO customers SELECT g, 'Name ' || md5(g::text), g || '@example.com', g % 10 <> 0
FROM generate_series(1, 500) g;
INSERT INTO orders
SELECT g, 1 + g * g % 401 % 400 + g % 2 * (g % 7), (ARRAY['paid', 'sent', 'sent'])[1 + g % 3], g * 37 % 1000
FROM generate_series(1, 3000) g;
UPDATE orders SET status = 'refunded' WHERE id % 97 = 0;
INSERT INTO reviews SELECT g, 1 + g * 13 % 450, 1 + g % 7 % 5 FROM generate_series(1, 600) g;
INSERT INTO payments SELECT g, CASE WHEN g % 10 <> 0 THEN g * 2 END FROM generate_series(1, 1000) g;
INSERT INTO signups SELECT g, 300 + g * 7 % 400 || '@example.com', g * 11 % 365
FROM generate_series(1, 1000) g;

CREATE INDEX ON orders (customer_id);
CREATE INDEX ON reviews (customer_id);
CREATE INDEX ON payments (order_id);
VACUUM ANALYZE;
