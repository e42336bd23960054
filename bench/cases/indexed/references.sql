-- A fast way to write each block of queries.sql.

-- name: retention_not_in
DELETE FROM fingerprints f WHERE first_seen < '2024-01-02' AND NOT EXISTS (SELECT FROM samples s WHERE s.fingerprint_id = f.id);

-- name: sum_before_selective_join
-- setup: SET LOCAL jit = on
SELECT count(*) FROM (
  SELECT FROM tickets t JOIN spaces s ON s.id = t.space_id JOIN worklog w ON w.ticket_id = t.id
  WHERE (s.open_to_all OR s.id <= 120) AND t.phase_id IN (SELECT id FROM phases WHERE NOT finished)
  GROUP BY t.id HAVING round(sum(w.hours)::numeric, 2) >= 12) busy;

-- name: jit_policy_chain
-- setup: SET LOCAL jit = off; SET LOCAL ROLE board_viewer; SELECT set_config('app.viewer', '655', true)
SELECT count(*) FROM remarks;

-- name: retention_hashed
DELETE FROM fingerprints f WHERE first_seen < '2024-01-01 04:00' AND NOT EXISTS (SELECT FROM few_samples s WHERE s.fingerprint_id = f.id);

-- name: retention_unindexed
DELETE FROM fingerprints f WHERE first_seen < '2024-01-01 04:00' AND NOT EXISTS (SELECT FROM bare_samples s WHERE s.fingerprint_id = f.id);

-- name: retention_hashed_unindexed
DELETE FROM fingerprints f WHERE first_seen < '2024-01-01 04:00' AND NOT EXISTS (SELECT FROM few_bare_samples s WHERE s.fingerprint_id = f.id);

-- name: update_not_in_under_or
UPDATE fingerprints f SET first_seen = '2025-01-01' WHERE id IN (SELECT 100 UNION ALL SELECT id FROM fingerprints f WHERE NOT EXISTS (SELECT FROM samples s WHERE s.fingerprint_id = f.id));

-- name: not_in_of_partitions
SELECT count(*) FROM customers c WHERE id BETWEEN 19950 AND 20050 AND (region = 7 OR NOT EXISTS (SELECT FROM monthly m WHERE m.customer_id = c.id));

-- name: newest_by_index
SELECT count(*) FROM orders a WHERE NOT EXISTS (SELECT FROM orders b WHERE b.customer_id = a.customer_id AND b.created_at > a.created_at);

-- name: newest_in_partitions
SELECT count(*) FROM monthly a WHERE NOT EXISTS (SELECT FROM monthly b WHERE b.customer_id = a.customer_id AND b.created_at > a.created_at);

-- name: newest_in_bare_partitions
SELECT count(*) FROM bare_monthly a WHERE NOT EXISTS (SELECT FROM bare_monthly b WHERE b.customer_id = a.customer_id AND b.created_at > a.created_at);

-- name: last_amount_by_index
SELECT sum(amount) FROM orders a WHERE NOT EXISTS (SELECT FROM orders b WHERE b.customer_id = a.customer_id AND b.created_at > a.created_at);

-- name: count_in_partitions
SELECT count(*) FROM monthly m JOIN customers c ON m.customer_id = c.id;

-- name: misjudged_index_loop
SELECT count(*), sum(c.region) FROM orders o JOIN customers c ON c.id = o.customer_id WHERE o.amount % 1 < 1 AND o.id % 1 <> 1;
