-- Statements in which a lookup could lose, by the size of keys, rows or tables, or by wrong estimates.

-- name: toasted_text_keys
-- Stock rejects a text of another length at once, without fetching it.
SELECT sum((SELECT count(*) FROM toasted_keys b WHERE b.t = g::text)) FROM generate_series(1, 12) g;

-- name: long_text_keys
SELECT sum((SELECT count(*) FROM long_keys b WHERE b.t = a.t)) FROM long_keys a WHERE id <= 50;

-- name: rows_of_1_mb
-- setup: SET LOCAL work_mem = '2MB'; SET LOCAL hash_mem_multiplier = 1
WITH w AS MATERIALIZED (SELECT g AS k, repeat(md5(g::text), 32000) AS t FROM generate_series(1, 80) g)
SELECT sum((SELECT sum(octet_length(t)) FROM w WHERE w.k = o)) FROM generate_series(1, 20) o;

-- name: thousand_partitions
SELECT count((SELECT max(t) FROM daily p WHERE p.k = g)) FROM generate_series(1, 8) g;

-- name: thousand_partitions_apart
-- The key could fail, so each partition has a lookup of its own.
SELECT count((SELECT max(t) FROM daily p WHERE p.k = g::text::int)) FROM generate_series(1, 8) g;

-- name: not_in_more_rows_than_expected
SELECT count(*) FROM orders WHERE id % 1 = 0 AND amount % 1 = 0 AND (amount = 0 OR id::bigint NOT IN (SELECT fingerprint_id FROM few_samples WHERE fingerprint_id IS NOT NULL));
