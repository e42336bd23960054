-- Losses that come from rechecks, planning and wide keys, over schema.sql.
-- Another session runs a "rival" first, and commits once the statement waits for it.
-- Running a rival a second time undoes it.

-- name: delete_using_recheck
-- rival: UPDATE readings SET ts = ts # 1 WHERE id BETWEEN 200001 AND 200500
DELETE FROM readings a USING readings b WHERE a.meter = b.meter AND a.ts < b.ts;

-- name: not_in_recheck
-- rival: UPDATE jobs SET n = n # 1 WHERE id <= 300
UPDATE jobs SET n = n + 1 WHERE id <= 300 AND id NOT IN (SELECT v FROM blocklist);

-- name: short_statement_planning
SELECT * FROM orders WHERE customer_id = 5 AND shop NOT IN (SELECT v FROM closed);

-- name: five_column_not_in
-- setup: SET LOCAL work_mem = '64kB'
SELECT count(*) FROM wanted_x1 WHERE (a, b, c, d, e) NOT IN (SELECT a, b, c, d, e FROM stocked_x1);
