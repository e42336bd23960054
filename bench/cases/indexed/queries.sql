-- Subqueries and nested loops over tables that have indexes, partitions or policies.

-- name: retention_not_in
-- feature: lookups
DELETE FROM fingerprints
WHERE first_seen < '2024-01-02' AND id NOT IN (SELECT fingerprint_id FROM samples WHERE fingerprint_id IS NOT NULL);

-- name: sum_before_selective_join
-- feature: lookups
-- setup: SET LOCAL jit = on
SELECT count(*) FROM tickets t JOIN spaces s ON s.id = t.space_id
WHERE (s.open_to_all OR s.id <= 120) AND t.phase_id IN (SELECT id FROM phases WHERE NOT finished)
  AND coalesce((SELECT round(sum(w.hours)::numeric, 2) FROM worklog w WHERE w.ticket_id = t.id), 0) >= 12;

-- name: jit_policy_chain
-- feature: lookups
-- setup: SET LOCAL jit = on; SET LOCAL ROLE board_viewer; SELECT set_config('app.viewer', '655', true)
SELECT count(*) FROM remarks;

-- name: retention_hashed
-- feature: lookups
DELETE FROM fingerprints WHERE first_seen < '2024-01-01 04:00' AND id NOT IN (SELECT fingerprint_id FROM few_samples WHERE fingerprint_id IS NOT NULL);

-- name: retention_unindexed
-- feature: lookups
DELETE FROM fingerprints WHERE first_seen < '2024-01-01 04:00' AND id NOT IN (SELECT fingerprint_id FROM bare_samples WHERE fingerprint_id IS NOT NULL);

-- name: retention_hashed_unindexed
-- feature: lookups
DELETE FROM fingerprints WHERE first_seen < '2024-01-01 04:00' AND id NOT IN (SELECT fingerprint_id FROM few_bare_samples WHERE fingerprint_id IS NOT NULL);

-- name: update_not_in_under_or
-- feature: lookups
UPDATE fingerprints SET first_seen = '2025-01-01'
WHERE id = 100 OR id NOT IN (SELECT fingerprint_id FROM samples WHERE fingerprint_id IS NOT NULL);

-- name: not_in_of_partitions
-- feature: lookups
SELECT count(*) FROM customers WHERE id BETWEEN 19950 AND 20050 AND (region = 7 OR id NOT IN (SELECT customer_id FROM monthly));

-- name: newest_by_index
-- feature: lookups
SELECT count(*) FROM orders a WHERE created_at = (SELECT max(created_at) FROM orders b WHERE b.customer_id = a.customer_id);

-- name: newest_in_partitions
-- feature: lookups
SELECT count(*) FROM monthly a WHERE created_at = (SELECT max(created_at) FROM monthly b WHERE b.customer_id = a.customer_id);

-- name: newest_in_bare_partitions
-- feature: lookups
SELECT count(*) FROM bare_monthly a WHERE created_at = (SELECT max(created_at) FROM bare_monthly b WHERE b.customer_id = a.customer_id);

-- name: last_amount_by_index
-- feature: lookups
SELECT sum((SELECT amount FROM orders o WHERE o.customer_id = c.id ORDER BY created_at DESC LIMIT 1)) FROM customers c;

-- name: count_in_partitions
-- feature: lookups
SELECT sum((SELECT count(*) FROM monthly m WHERE m.customer_id = c.id)) FROM customers c;

-- name: misjudged_index_loop
-- feature: lookups
SELECT count(*), sum(c.region) FROM orders o JOIN customers c ON c.id = o.customer_id WHERE o.amount % 1 = 0 AND o.id % 1 = 0;
