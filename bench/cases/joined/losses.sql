-- Statements on which keys cannot pay.

-- name: key_query
-- Stock reads 50 bodies; the subquery alone would read all 5,000.
SELECT count(*) FROM products p WHERE price = 7 AND (SELECT lower(a.body) FROM articles a WHERE a.id = p.id) LIKE '%refund%';

-- name: key_planning
-- The subquery has 365 partitions.
-- setup: DEALLOCATE ALL; PREPARE p AS SELECT count(*) FROM articles a WHERE story = 7 AND (a.id = 5 OR EXISTS (SELECT FROM daily d WHERE d.customer = a.id AND d.kind < a.section AND d.day = extract(day FROM now())::int)); EXECUTE p
EXECUTE p;
