-- Statements in which a lookup or a cache could lose.

-- name: index_lookup
-- A lookup by sensor would walk the sensor's 5,000 rows, where the index on (sensor, at) finds a few.
SELECT count(*) FILTER (WHERE EXISTS (SELECT FROM readings r WHERE r.sensor = a.sensor AND r.at BETWEEN a.began AND a.ended)) FROM alarms a;

-- name: cache_key
-- The outer value is a large jsonb.
WITH m AS (SELECT jsonb_object_agg(id, sku) AS skus FROM products)
SELECT sum((SELECT price FROM products p WHERE p.sku = m.skus ->> r.id::text)) FROM m, readings r;

-- name: lookup_key
-- A build computes the second key for all rows; stock only for those that pass the first.
SELECT id, (SELECT count(*) FROM articles b WHERE b.story = a.story AND lower(b.body) = lower(a.body)) FROM articles a WHERE id <= 10;

-- name: cache_rows
-- The results have 32 MB, and none is asked for twice.
SELECT p.* FROM authors u, LATERAL (SELECT * FROM posts WHERE author_id = u.id ORDER BY id DESC LIMIT 100) p ORDER BY score DESC LIMIT 20;

-- name: index_loop_just_pays
-- There are about enough probes to pay for a build, and then no more.
SELECT sum((SELECT c.region FROM customers c WHERE c.id = o.id)) FROM orders o WHERE o.id <= 20000;

-- name: index_loop_too_large
-- The rows would not fit in memory, and a file is slower than the index.
SELECT sum((SELECT length(c.body) FROM cards c WHERE c.id = r.card_id)) FROM remarks r;

-- name: not_in_matches_early
-- Every value is among the subquery's first rows.
SELECT count(*) FROM customers WHERE region = 99 OR 62 + id % 19 NOT IN (SELECT fingerprint_id FROM samples WHERE fingerprint_id IS NOT NULL);
