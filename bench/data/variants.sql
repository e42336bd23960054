-- Other spellings of the workloads' queries.

-- name: first_per_key_tiebreak_or
SELECT count(*), sum(a.id) FROM events a
WHERE NOT EXISTS (SELECT FROM events b WHERE b.account_id = a.account_id
                  AND (b.created_at < a.created_at OR (b.created_at = a.created_at AND b.id < a.id)));

-- name: window
SELECT count(*), sum(id)
FROM (SELECT id, rank() OVER (PARTITION BY account_id ORDER BY created_at) FROM events) ranked
WHERE rank = 1;

-- name: grouped_join
SELECT count(*), sum(id) FROM events
JOIN (SELECT account_id, min(created_at) AS created_at FROM events GROUP BY account_id) earliest
USING (account_id, created_at);

-- name: distinct_on
-- Joins back, since first_per_key keeps rows that tie.
SELECT count(*), sum(id) FROM events
JOIN (SELECT DISTINCT ON (account_id) account_id, created_at FROM events
      ORDER BY account_id, created_at) earliest
USING (account_id, created_at);

-- name: delete_all_but_first
DELETE FROM events WHERE id NOT IN (SELECT min(id) FROM events GROUP BY account_id);
