-- Queries on which a careless choice would be slower than stock.

-- name: one_row_per_key_self_join
SELECT DISTINCT a.account_id FROM events_1_per_key a JOIN events_1_per_key b
ON a.account_id = b.account_id AND a.created_at <> b.created_at;

-- name: one_row_per_key_summary
SELECT count(*) FROM events_1_per_key a
WHERE NOT EXISTS (SELECT FROM events_1_per_key b
                  WHERE b.account_id = a.account_id AND b.created_at < a.created_at);

-- name: index_serves_exists
SELECT count(*) FROM indexed_parents p
WHERE p.id <= 500 AND EXISTS (SELECT FROM indexed_children c WHERE c.parent_id = p.id AND c.size > 900);

-- name: index_serves_self_join
SELECT count(*) FROM accounts
WHERE id < 5 AND EXISTS (SELECT FROM indexed_events a JOIN indexed_events b
                         ON a.account_id = b.account_id AND a.region <> b.region
                         WHERE a.account_id = accounts.id);

-- name: index_serves_summary
SELECT count(*) FROM events a
WHERE a.id <= 500 AND NOT EXISTS (SELECT FROM indexed_events b
                                  WHERE b.account_id = a.account_id AND b.created_at < a.created_at);

-- name: limit_1
SELECT 'found' FROM accounts a WHERE EXISTS (SELECT FROM payments p WHERE p.account_id = a.id) LIMIT 1;

-- name: limit_1_summary
SELECT 'found' FROM events a
WHERE EXISTS (SELECT FROM events b WHERE b.account_id = a.account_id AND b.created_at > a.created_at)
LIMIT 1;

-- name: limit_1_distinct
SELECT DISTINCT a.tier < 100 FROM accounts a JOIN payments p ON p.account_id = a.id LIMIT 1;

-- name: cursor_first_row
DECLARE first_row CURSOR FOR
SELECT 'found' FROM indexed_parents p WHERE EXISTS (SELECT FROM indexed_children c WHERE c.parent_id = p.id);
FETCH 1 FROM first_row;

-- name: filter_rejects_nothing
SELECT count(*) FROM accounts a WHERE NOT EXISTS (SELECT FROM payments p WHERE p.account_id = a.id);

-- name: merge_join_order
SELECT p.id FROM indexed_parents p
WHERE EXISTS (SELECT FROM indexed_children c WHERE c.parent_id = p.id)
ORDER BY p.id OFFSET 200000 LIMIT 10;

-- name: small_not_in
SELECT count(*) FROM payments WHERE account_id NOT IN (SELECT id FROM accounts WHERE tier = 0);

-- name: missing_statistics
SELECT count(*) FROM unanalyzed_parents p
WHERE p.tier < 40 AND EXISTS (SELECT FROM unanalyzed_children c WHERE c.parent_id = p.id);

-- name: stale_statistics
SELECT count(*) FROM stale_parents p
WHERE p.tier = 99 AND EXISTS (SELECT FROM indexed_children c WHERE c.parent_id = p.id AND c.size > 500);
