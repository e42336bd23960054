-- Over schema.sql. Stock hashes these subqueries, which is faster than a nested loop.

-- name: rails_rooms_free
SELECT "rooms".* FROM "rooms" WHERE "rooms"."id" NOT IN (SELECT "bookings"."room_id" FROM "bookings" WHERE (starts_at < '2024-03-08' AND ends_at > '2024-03-07'));

-- name: not_in_json_filter
SELECT COUNT(*) FROM "customers" WHERE (profile->>'plan' = 'pro') AND "customers"."id" NOT IN (SELECT "orders"."customer_id" FROM "orders" WHERE "orders"."status" = 'refunded');

-- name: not_in_then_join
SELECT COUNT(*) FROM "rooms" INNER JOIN "bookings" ON "bookings"."room_id" = "rooms"."id" WHERE "rooms"."id" NOT IN (SELECT "bookings"."room_id" FROM "bookings" WHERE (starts_at < '2024-03-08' AND ends_at > '2024-03-07'));
