-- Each is one step away from a form that is easy to recognise. Over ../../workloads/schema.sql.

-- name: eq_max
-- feature: lookups
SELECT count(*) FROM events a WHERE created_at = (SELECT max(created_at) FROM events b WHERE b.account_id = a.account_id);

-- name: exists_or
-- feature: lookups
SELECT count(*) FROM accounts a WHERE tier = 1 OR EXISTS (SELECT FROM payments p WHERE p.account_id = a.id);

-- name: exists_select_list
-- feature: lookups
SELECT count(*) FILTER (WHERE EXISTS (SELECT FROM events b WHERE b.account_id = a.account_id AND b.id > a.id)) FROM events a;

-- name: exists_having
-- feature: lookups
SELECT count(*) FROM accounts a WHERE EXISTS (SELECT 1 FROM payments p WHERE p.account_id = a.id GROUP BY p.account_id HAVING count(*) > 111);

-- name: exists_union
-- feature: lookups
SELECT count(*) FROM invoices i WHERE NOT EXISTS (SELECT 1 FROM payments p WHERE p.reference = i.reference UNION ALL SELECT 1 FROM events e WHERE e.note = i.reference);

-- name: not_equal_spelled
-- feature: spellings
SELECT count(*) FROM accounts WHERE id IN (SELECT a.account_id FROM events a JOIN events b ON a.account_id = b.account_id AND NOT (a.region = b.region));

-- name: lt_or_gt
-- feature: spellings
SELECT count(*) FROM accounts WHERE id IN (SELECT a.account_id FROM events a JOIN events b ON a.account_id = b.account_id AND (a.region < b.region OR a.region > b.region));

-- name: one_sided
-- feature: spellings
SELECT count(*) FROM accounts WHERE id IN (SELECT a.account_id FROM events a JOIN events b ON a.account_id = b.account_id AND a.region <> b.region WHERE b.id % 2 = 0);

-- name: distinct_from
-- feature: spellings
SELECT count(*) FROM accounts WHERE id IN (SELECT a.account_id FROM events a JOIN events b ON a.account_id = b.account_id AND a.region IS DISTINCT FROM b.region);

-- name: two_cols_or
-- feature: spellings
SELECT count(*) FROM accounts WHERE id IN (SELECT a.account_id FROM events a JOIN events b ON a.account_id = b.account_id AND (a.region <> b.region OR a.device <> b.device));

-- name: value_read
-- feature: spellings
SELECT count(*) FROM payments WHERE id IN (SELECT a.id FROM events a JOIN events b ON a.account_id = b.account_id AND a.region <> b.region);

-- name: count_distinct
-- feature: spellings
SELECT count(DISTINCT a.account_id) FROM events a JOIN events b ON a.account_id = b.account_id AND a.region <> b.region;

-- name: count_zero
-- feature: spellings
SELECT count(*) FROM accounts a WHERE (SELECT count(*) FROM payments p WHERE p.account_id = a.id) = 0;

-- name: ge_all
-- feature: spellings
SELECT count(*) FROM events a WHERE created_at >= ALL (SELECT created_at FROM events b WHERE b.account_id = a.account_id);

-- name: or_keys
-- feature: spellings
SELECT count(*) FROM invoices i WHERE NOT EXISTS (SELECT FROM payments p WHERE p.reference = i.reference OR p.id = i.id * 1000);

-- name: null_safe_key
-- feature: spellings
SELECT count(*) FROM invoices i WHERE NOT EXISTS (SELECT FROM payments p WHERE p.reference IS NOT DISTINCT FROM i.reference);

-- name: update_from
-- feature: spellings
UPDATE events a SET note = 'dup' FROM events b WHERE a.account_id = b.account_id AND a.id > b.id AND a.account_id < 300;

-- name: all_array
-- feature: spellings
SELECT count(*) FROM payments WHERE reference <> ALL (ARRAY(SELECT reference FROM invoices));

-- name: later_and_differs
-- feature: ranges
SELECT count(*) FROM events a WHERE EXISTS (SELECT FROM events b WHERE b.account_id = a.account_id AND b.device <> a.device AND b.created_at > a.created_at);

-- name: within_window
-- feature: ranges
SELECT count(*) FROM events a WHERE NOT EXISTS (SELECT FROM events b WHERE b.account_id = a.account_id AND b.created_at > a.created_at AND b.created_at <= a.created_at + interval '5 minutes');

-- name: right_plus
-- feature: ranges
SELECT count(*) FROM events a WHERE NOT EXISTS (SELECT FROM events b WHERE b.account_id = a.account_id AND b.created_at + interval '1 hour' < a.created_at);
