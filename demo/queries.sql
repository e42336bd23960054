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

('summary_join', 'First row per customer', $$
    SELECT id FROM shipments a
    WHERE NOT EXISTS (SELECT FROM shipments b
                      WHERE b.customer_id = a.customer_id AND b.shipped_at < a.shipped_at)$$),

('rewrite_to_semijoin', 'Refunds with no order', $$
    SELECT id FROM refunds WHERE reference NOT IN (SELECT reference FROM orders)$$),

('rewrite_to_semijoin', 'Latest row per customer', $$
    SELECT a.id FROM shipments a
    LEFT JOIN shipments b ON b.customer_id = a.customer_id AND b.shipped_at > a.shipped_at
    WHERE b.id IS NULL$$);
