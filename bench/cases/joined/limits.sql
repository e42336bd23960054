-- Keys of an extreme size.

-- name: toasted_keys_to_index
SELECT count(*) FROM digests WHERE id = 5 OR t IN (SELECT t FROM toasted_keys);
