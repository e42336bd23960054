-- Statements on which a careless plan is far slower than stock's, over schema.sql.

-- name: not_in_inside_subquery
-- Stock hashes the blocklist once, however often the subquery runs.
SELECT sum((SELECT count(*) FROM orders o WHERE o.customer_id = c.id AND o.amount NOT IN (SELECT v FROM blocklist)))
FROM customers c WHERE id < 3000;

-- name: not_in_inside_lateral
SELECT count(*) FROM customers c,
LATERAL (SELECT FROM orders o WHERE o.customer_id = c.id AND o.amount NOT IN (SELECT v FROM blocklist) ORDER BY created DESC LIMIT 3) x
WHERE c.id < 1000;

-- name: left_side_guessed
-- The planner guesses 66,667 left rows and 128 arrive.
SELECT count(*) FROM customers c
WHERE created > (SELECT last_run FROM job) AND NOT EXISTS (SELECT FROM orders o WHERE o.customer_id = c.id);

-- name: generic_plan
-- setup: SET plan_cache_mode = force_generic_plan; PREPARE p(timestamp) AS SELECT count(*) FROM customers c WHERE created > $1 AND NOT EXISTS (SELECT FROM orders o WHERE o.customer_id = c.id)
EXECUTE p('2023-10-20');

-- name: exists_stops_early
-- One left row is expected. Stock stops at the first match.
SELECT EXISTS (SELECT FROM orders o WHERE amount % 2 = 1 AND id % 2 = 1 AND shop % 2 = 1 AND EXISTS (SELECT FROM logs l WHERE l.shop = o.shop));

-- name: limit_stops_early
SELECT count(*) FROM (SELECT * FROM orders o WHERE amount % 2 = 1 AND id % 2 = 1 AND shop % 2 = 1
                      AND EXISTS (SELECT FROM logs l WHERE l.shop = o.shop) LIMIT 10) s;

-- name: row_number_page
SELECT max(email) FROM (SELECT *, row_number() OVER (ORDER BY id) AS n FROM customers c
                        WHERE EXISTS (SELECT FROM orders o WHERE o.customer_id = c.id)) s WHERE n <= 20;

-- name: few_keys_with_residual
-- A join that hashes the left side walks all of a key's unmatched rows for each right row.
SELECT count(*) FROM alerts a WHERE EXISTS (SELECT FROM logs b WHERE b.shop = a.shop AND b.ts > a.ts AND b.kind <> a.kind);

-- name: inside_nested_loop
-- On 15 the anti join is on the inner side of a loop that expects one row and gets 100.
SELECT count(*) FROM config g JOIN customers c ON c.region > g.id
WHERE c.id < 3000 AND g.a = 1 AND g.b = 1 AND g.c = 1 AND NOT EXISTS (SELECT FROM tags t WHERE t.tag = c.id);

-- name: many_partitions
-- Planning is most of the time.
SELECT count(*) FROM daily WHERE day = extract(day FROM now())::int AND customer NOT IN (SELECT v FROM closed);

-- name: hot_key_matches_last
-- Half the left rows share a key, and match only its newest right rows, which stock's hash join tries first.
SELECT count(*) FROM carts c
WHERE EXISTS (SELECT FROM visits v WHERE v.customer_id = c.customer_id
              AND v.started > c.opened AND v.ended > c.changed AND v.pages >= c.items);
