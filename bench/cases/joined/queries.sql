-- Joins and policies whose keys are few, on tables with indexes or partitions.

-- name: grouped_count_join
-- feature: keys
SELECT l.id, coalesce(c.n, 0) FROM gc_loads l
LEFT JOIN (SELECT load_id, count(*) AS n FROM gc_crates GROUP BY load_id) c ON c.load_id = l.id
WHERE l.id IN (13, 1009, 2027, 3001, 4111, 5003, 6007, 7013, 8009, 9001, 10007, 11003, 12007, 13001, 14009, 15013, 16001, 17011, 18013, 19001,
               20011, 21001, 22003, 23003, 24001, 25013, 26003, 27011, 28001, 29009, 30011, 31013, 32003, 33013, 34019, 35023, 36007, 37003,
               38011, 39019, 40009, 41011, 42013, 43003, 44017, 45007, 46021, 47017, 48017, 50000);

-- name: failed_letters_limit
-- feature: keys
SELECT l.id FROM fl_letters l
WHERE l.id IN (SELECT letter_id FROM fl_receipts WHERE outcome IN ('failed', 'returned')) AND l.sender_id = 3 AND l.topic <> 0
ORDER BY l.id DESC LIMIT 100;

-- name: keyset_anti_join
-- feature: keys
SELECT ref, body FROM ks_documents LEFT JOIN ks_links USING (ref)
WHERE ref > '$f0' AND ks_links.ref IS NULL ORDER BY ref LIMIT 100;

-- name: policy_under_merge_join
-- feature: keys
-- setup: SET LOCAL ROLE board_viewer; SELECT set_config('app.viewer', '655', true)
SELECT DISTINCT page.id FROM (SELECT b.id, b.label FROM boards b LEFT JOIN cards c ON c.board_id = b.id WHERE c.stage = 'doing') page ORDER BY page.id LIMIT 25;

-- name: distinct_search_in_one_space
-- feature: keys
SELECT DISTINCT t.opened, t.id FROM tickets t JOIN ticket_notes n ON n.ticket_id = t.id
WHERE t.space_id = 3 AND n.body ILIKE '%abcd%' ORDER BY t.opened DESC, t.id DESC;

-- name: partitions_by_join
-- feature: keys
SELECT s.shop, sum(s.cents) FROM wh_sales s JOIN wh_days d ON d.id = s.day_id WHERE d.year = 2024 AND d.month = 3 GROUP BY 1;

-- name: brin_by_join
-- feature: keys
SELECT s.shop, sum(s.cents) FROM wh_log s JOIN wh_days d ON d.id = s.day_id WHERE d.year = 2024 AND d.month = 3 GROUP BY 1;
