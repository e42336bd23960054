-- Statements as Django, SQLAlchemy, ActiveRecord and Sequelize emit them, over schema.sql.
-- The rls_ blocks follow Supabase's style.

-- name: rails_where_not_or
-- feature: lookups
SELECT COUNT(*) FROM "customers" WHERE ("customers"."id" NOT IN (SELECT "orders"."customer_id" FROM "orders") OR "customers"."active" = FALSE);

-- name: django_annotate_exists_page
-- feature: lookups
SELECT "customers"."id", "customers"."email", "customers"."name", "customers"."country", "customers"."active", "customers"."profile", "customers"."created_at", EXISTS(SELECT 1 AS "a" FROM "orders" U0 WHERE (U0."customer_id" = ("customers"."id") AND U0."status" = 'pending') LIMIT 1) AS "has" FROM "customers" ORDER BY "customers"."id" DESC LIMIT 50;

-- name: django_annotate_exists_group
-- feature: lookups
SELECT "customers"."country" AS "country", EXISTS(SELECT 1 AS "a" FROM "orders" U0 WHERE U0."customer_id" = ("customers"."id") LIMIT 1) AS "has", COUNT("customers"."id") AS "n" FROM "customers" GROUP BY 1, 2;

-- name: django_latest_subquery
-- feature: lookups
SELECT COUNT(*) AS "__count" FROM "reviews" INNER JOIN "products" ON ("reviews"."product_id" = "products"."id") WHERE ("reviews"."id" = (SELECT U0."id" AS "pk" FROM "reviews" U0 WHERE U0."product_id" = ("reviews"."product_id") ORDER BY U0."created_at" DESC LIMIT 1) AND "products"."category_id" = 7);

-- name: rls_two_policies
-- feature: keys
-- setup: SET LOCAL ROLE rls_or; SELECT set_config('request.jwt.claim.sub', md5('u42')::uuid::text, true)
SELECT count(*) FROM documents;

-- name: django_exclude_in_nullable_fk
-- feature: spellings
SELECT COUNT(*) AS "__count" FROM "payments" WHERE NOT ("payments"."order_id" IN (SELECT U0."id" AS "id" FROM "orders" U0 WHERE U0."status" = 'delivered') AND "payments"."order_id" IS NOT NULL);

-- name: django_q_or_q_distinct
-- feature: spellings
SELECT COUNT(*) FROM (SELECT DISTINCT "customers"."id" AS "col1", "customers"."email" AS "col2", "customers"."name" AS "col3", "customers"."country" AS "col4", "customers"."active" AS "col5", "customers"."profile" AS "col6", "customers"."created_at" AS "col7" FROM "customers" LEFT OUTER JOIN "orders" ON ("customers"."id" = "orders"."customer_id") LEFT OUTER JOIN "reviews" ON ("customers"."id" = "reviews"."customer_id") WHERE ("orders"."status" = 'refunded' OR "reviews"."rating" = 1)) subquery;

-- name: django_distinct_count
-- feature: spellings
SELECT COUNT(*) FROM (SELECT DISTINCT "customers"."id" AS "col1", "customers"."email" AS "col2", "customers"."name" AS "col3", "customers"."country" AS "col4", "customers"."active" AS "col5", "customers"."profile" AS "col6", "customers"."created_at" AS "col7" FROM "customers" INNER JOIN "orders" ON ("customers"."id" = "orders"."customer_id") WHERE "orders"."status" = 'delivered') subquery;

-- name: django_distinct_page_by_pk
-- feature: spellings
SELECT DISTINCT "customers"."id", "customers"."email", "customers"."name", "customers"."country", "customers"."active", "customers"."profile", "customers"."created_at" FROM "customers" INNER JOIN "orders" ON ("customers"."id" = "orders"."customer_id") WHERE "orders"."status" = 'delivered' ORDER BY "customers"."id" ASC LIMIT 25;

-- name: django_count_eq_0
-- feature: spellings
SELECT COUNT(*) FROM (SELECT "products"."id" AS "col1" FROM "products" LEFT OUTER JOIN "order_items" ON ("products"."id" = "order_items"."product_id") GROUP BY 1 HAVING COUNT("order_items"."id") = 0) subquery;

-- name: django_count_gt_0
-- feature: spellings
SELECT COUNT(*) FROM (SELECT "customers"."id" AS "col1" FROM "customers" LEFT OUTER JOIN "orders" ON ("customers"."id" = "orders"."customer_id") GROUP BY 1 HAVING COUNT("orders"."id") > 0) subquery;

-- name: sqla_scalar_count_gt_0
-- feature: spellings
SELECT count(*) AS count_1
FROM products
WHERE (SELECT count(order_items.id) AS count_2
FROM order_items
WHERE order_items.product_id = products.id) > 0::INTEGER;

-- name: sqla_count_distinct_join
-- feature: spellings
SELECT count(DISTINCT products.id) AS count_1
FROM products JOIN order_items ON products.id = order_items.product_id
WHERE order_items.quantity > 1::INTEGER;

-- name: rails_includes_limit
-- feature: spellings
SELECT DISTINCT "customers"."name" AS alias_0, "customers"."id" FROM "customers" LEFT OUTER JOIN "orders" ON "orders"."customer_id" = "customers"."id" WHERE "orders"."status" = 'delivered' ORDER BY "customers"."name" ASC LIMIT 25;

-- name: sequelize_include_required_page
-- feature: spellings
SELECT "customer".*, "orders"."id" AS "orders.id", "orders"."status" AS "orders.status", "orders"."total" AS "orders.total", "orders"."customer_id" AS "orders.customerId" FROM (SELECT "customer"."id", "customer"."name", "customer"."country" FROM "customers" AS "customer" WHERE ( SELECT "customer_id" FROM "orders" AS "orders" WHERE ("orders"."status" = 'refunded' AND "orders"."customer_id" = "customer"."id") LIMIT 1 ) IS NOT NULL ORDER BY "customer"."name" ASC LIMIT 25) AS "customer" INNER JOIN "orders" AS "orders" ON "customer"."id" = "orders"."customer_id" AND "orders"."status" = 'refunded' ORDER BY "customer"."name" ASC;

-- name: django_difference
-- feature: spellings
SELECT COUNT(*) FROM ((SELECT "customers"."id" AS "id" FROM "customers") EXCEPT (SELECT "orders"."customer_id" AS "customer_id" FROM "orders")) subquery;

-- name: rails_where_missing_two
-- feature: spellings
SELECT COUNT(*) FROM "customers" LEFT OUTER JOIN "orders" ON "orders"."customer_id" = "customers"."id" LEFT OUTER JOIN "reviews" ON "reviews"."customer_id" = "customers"."id" WHERE "orders"."id" IS NULL AND "reviews"."id" IS NULL;

-- name: rls_in
-- feature: keys
-- setup: SET LOCAL ROLE rls_in; SELECT set_config('request.jwt.claim.sub', md5('u42')::uuid::text, true)
SELECT count(*) FROM documents;

-- name: rls_exists
-- feature: keys
-- setup: SET LOCAL ROLE rls_exists; SELECT set_config('request.jwt.claim.sub', md5('u42')::uuid::text, true)
SELECT * FROM documents ORDER BY id DESC LIMIT 50;

-- name: django_double_bookings
-- feature: ranges
SELECT COUNT(*) AS "__count" FROM "bookings" WHERE EXISTS(SELECT 1 AS "a" FROM "bookings" U0 WHERE (U0."ends_at" > ("bookings"."starts_at") AND U0."room_id" = ("bookings"."room_id") AND U0."starts_at" < ("bookings"."ends_at") AND NOT (U0."id" = ("bookings"."id"))) LIMIT 1);
