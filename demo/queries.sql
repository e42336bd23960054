-- The demo's queries, each with the feature that it shows.
INSERT INTO queries (feature, title, query) VALUES

('rewrite_self_join', 'Served by two warehouses', $$
    SELECT count(*) FROM customers
    WHERE id IN (SELECT a.customer_id FROM shipments a JOIN shipments b
                 ON a.customer_id = b.customer_id AND a.warehouse_id <> b.warehouse_id)$$),

('build_left', 'Orders with a late line', $$
    SELECT priority, count(*) FROM orders o
    WHERE placed < '2026-01-08'
      AND EXISTS (SELECT FROM order_lines l WHERE l.order_id = o.id AND l.days_late > 2)
    GROUP BY priority$$),

('rewrite_to_semijoin', 'Refunds with no order', $$
    SELECT id FROM refunds WHERE reference NOT IN (SELECT reference FROM orders)$$),

('summary_join', 'Two within a day', $$
    SELECT count(*) FROM shipments a
    WHERE EXISTS (SELECT FROM shipments b
                  WHERE b.customer_id = a.customer_id AND b.shipped_at > a.shipped_at
                    AND b.shipped_at < a.shipped_at + interval '12 hours')$$),

('subquery_lookup', 'Last shipment of each', $$
    SELECT name, (SELECT max(shipped_at) FROM shipments s WHERE s.customer_id = c.id)
    FROM customers c WHERE id < 400$$),

('join_filter', 'Lines of one day''s orders', $$
    SELECT days_late, count(*) FROM order_lines l JOIN orders o ON o.id = l.order_id
    WHERE o.placed = '2026-03-01' GROUP BY days_late$$),

('keys_to_index', 'Refunded or newest', $$
    SELECT * FROM shipments WHERE id IN (SELECT id FROM refunds) OR id > 249990$$);
