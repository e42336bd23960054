-- name: range_ties_and_nulls
-- A tie counts only at an inclusive bound, and a NULL end is not the greatest.
CREATE TABLE l AS SELECT g AS id, g % 3 AS k, nullif(g % 41, 40) AS x FROM generate_series(1, 123) g;
CREATE TABLE r AS SELECT g % 3 AS k, nullif(g % 8 * 5, 15) AS a, nullif(g % 8 * 5 + g % 5, 22) AS b FROM generate_series(1, 60) g;
ANALYZE l, r;
SELECT 'closed', id FROM l WHERE EXISTS (SELECT FROM r WHERE r.k = l.k AND l.x BETWEEN r.a AND r.b);
SELECT 'open', id FROM l WHERE NOT EXISTS (SELECT FROM r WHERE r.k = l.k AND r.a < l.x AND r.b > l.x);
SELECT 'half', id FROM l WHERE EXISTS (SELECT FROM r WHERE r.a <= l.x AND r.b > l.x);

-- name: range_best_two_with_null_owner
-- The longest rows have a NULL or the left row's own owner, and must not push out the one that passes.
CREATE TABLE l AS SELECT g AS id, g % 10 AS k, 10 + g % 7 * 10 AS x, 1 + g % 3 AS owner FROM generate_series(1, 210) g;
CREATE TABLE r AS SELECT k, a, b, owner FROM generate_series(0, 9) k,
  (VALUES (0, 100, NULL), (1, 90, 1), (2, 80, 1), (3, 45, 2), (4, 25, 3), (5, 95, NULL)) v(a, b, owner);
ANALYZE l, r;
SELECT id FROM l WHERE EXISTS (SELECT FROM r WHERE r.k = l.k AND r.a < l.x AND r.b > l.x AND r.owner <> l.owner);

-- name: range_two_inequalities
-- Two rows that differ in one column are too few witnesses for two <> conditions.
CREATE TABLE l AS SELECT k, c, d FROM generate_series(1, 6) k, generate_series(1, 3) c, generate_series(1, 3) d;
CREATE TABLE r AS SELECT k, c, d FROM generate_series(1, 6) k, (VALUES (1, 1), (2, 1), (1, 2), (1, 1), (NULL, 3), (2, 2)) v(c, d)
  WHERE (c, d) IS DISTINCT FROM (2, 2) OR k > 3;
ANALYZE l, r;
SELECT * FROM l WHERE NOT EXISTS (SELECT FROM r WHERE r.k = l.k AND r.c <> l.c AND r.d <> l.d);

-- name: range_operand_guarded_by_other_comparison
-- The first comparison keeps the largest integer from the addition in every stock plan.
CREATE TABLE l AS SELECT g AS id, g % 5 AS k, g AS x FROM generate_series(1, 100) g;
CREATE TABLE r AS SELECT g % 5 AS k, CASE WHEN g <= 5 THEN 2147483647 ELSE g * 3 END AS v FROM generate_series(1, 50) g;
ANALYZE l, r;
SELECT id FROM l WHERE EXISTS (SELECT FROM r WHERE r.k = l.k AND r.v <= l.x AND r.v + 5 > l.x);

-- name: range_types_empty_and_unbounded
-- An empty range overlaps nothing but is contained in everything; a missing bound is not NULL.
CREATE TABLE shapes AS SELECT n, s::numrange FROM unnest(ARRAY['empty', '(,)', '(,3)', '[3,)', '(3,5)', '[3,3]', '[1,3)', '[5,7]', NULL]) WITH ORDINALITY u(s, n);
CREATE TABLE l AS SELECT a.n AS k, b.n, b.s FROM shapes a, shapes b;
CREATE TABLE r AS SELECT n AS k, s FROM shapes, generate_series(1, 6);
ANALYZE l, r;
SELECT '&&', k, n FROM l WHERE EXISTS (SELECT FROM r WHERE r.k = l.k AND r.s && l.s);
SELECT '@>', k, n FROM l WHERE EXISTS (SELECT FROM r WHERE r.k = l.k AND r.s @> l.s);
SELECT '<@', k, n FROM l WHERE NOT EXISTS (SELECT FROM r WHERE r.k = l.k AND r.s <@ l.s);

-- name: overlaps_reversed_instant_and_null
-- OVERLAPS swaps reversed ends, accepts equal starts of any length, and can be true with a NULL end.
CREATE TABLE periods AS SELECT row_number() OVER (ORDER BY a, b) AS n, timestamp '2020-01-01' + a * interval '1 day' AS s, timestamp '2020-01-01' + b * interval '1 day' AS e
  FROM unnest(ARRAY[1, 2, 3, NULL]) a, unnest(ARRAY[1, 2, 3, NULL]) b;
CREATE TABLE l AS SELECT a.n AS k, b.* FROM periods a, periods b;
CREATE TABLE r AS SELECT n AS k, s, e FROM periods, generate_series(1, 6);
ANALYZE l, r;
SELECT k, n FROM l WHERE EXISTS (SELECT FROM r WHERE r.k = l.k AND (r.s, r.e) OVERLAPS (l.s, l.e));
