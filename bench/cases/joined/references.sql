-- A fast way to write each statement of queries.sql.

-- name: grouped_count_join
SELECT l.id, (SELECT count(*) FROM gc_crates c WHERE c.load_id = l.id) FROM gc_loads l
WHERE l.id IN (13, 1009, 2027, 3001, 4111, 5003, 6007, 7013, 8009, 9001, 10007, 11003, 12007, 13001, 14009, 15013, 16001, 17011, 18013, 19001,
               20011, 21001, 22003, 23003, 24001, 25013, 26003, 27011, 28001, 29009, 30011, 31013, 32003, 33013, 34019, 35023, 36007, 37003,
               38011, 39019, 40009, 41011, 42013, 43003, 44017, 45007, 46021, 47017, 48017, 50000);

-- name: failed_letters_limit
SELECT l.id FROM fl_letters l
WHERE l.id = ANY (ARRAY(SELECT letter_id FROM fl_receipts WHERE outcome IN ('failed', 'returned'))) AND l.sender_id = 3 AND l.topic <> 0
ORDER BY l.id DESC LIMIT 100;

-- name: keyset_anti_join
SELECT d.ref, d.body FROM ks_documents d LEFT JOIN ks_links l ON l.ref = d.ref AND l.ref > '$f0'
WHERE d.ref > '$f0' AND l.ref IS NULL ORDER BY d.ref LIMIT 100;

-- name: policy_under_merge_join
-- setup: SET LOCAL ROLE board_viewer; SELECT set_config('app.viewer', '655', true)
SELECT DISTINCT board_id FROM cards WHERE stage = 'doing' AND board_id = ANY (ARRAY(SELECT id FROM boards)) ORDER BY 1 LIMIT 25;

-- name: distinct_search_in_one_space
SELECT t.opened, t.id FROM tickets t
WHERE t.space_id = 3 AND EXISTS (SELECT FROM ticket_notes n WHERE n.ticket_id = t.id AND n.body ILIKE '%abcd%' OFFSET 0) ORDER BY t.opened DESC, t.id DESC;

-- name: partitions_by_join
SELECT shop, sum(cents) FROM wh_sales WHERE day_id BETWEEN 790 AND 820 GROUP BY 1;

-- name: brin_by_join
SELECT shop, sum(cents) FROM wh_log WHERE day_id BETWEEN 790 AND 820 GROUP BY 1;
