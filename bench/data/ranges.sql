-- The same 200,000 bookings, with more and more of them to a room. No two start together, some
-- overlap a neighbour, and they are stored in no order.
CREATE TEMP TABLE slots AS
SELECT g AS id, starts_at, starts_at + (1 + (hashint4(-g) & 65535) % 12) * interval '1 minute' AS ends_at
FROM generate_series(0, 199999) g,
     LATERAL (SELECT timestamp '2026-01-01' + (g * 10 + (hashint4(g) & 65535) % 9) * interval '1 minute') t (starts_at);

SELECT format('CREATE TABLE bookings_%s AS SELECT id / %s AS room_id, * FROM slots ORDER BY hashint4(id + 1000000), id', n, n)
FROM unnest('{10, 100, 1000, 10000, 100000}'::int[]) n \gexec

VACUUM (FREEZE, ANALYZE);
