-- name: filter_below_node_kept_over_rescans
-- The hashed side changes on each run while the grouped side is kept; it must not keep one run's filter.
CREATE TABLE fact AS SELECT g % 200 AS k, g AS v FROM generate_series(1, 3000) g;
CREATE TABLE dim AS SELECT g AS k, g % 20 AS tag FROM generate_series(0, 199) g;
ANALYZE fact, dim;
SET LOCAL enable_nestloop = off;
SET LOCAL enable_mergejoin = off;
SELECT o, (SELECT sum(f.total) FROM (SELECT k, sum(v) AS total FROM fact GROUP BY k) f JOIN dim d ON d.k = f.k WHERE d.tag = o)
FROM generate_series(0, 19) o;

-- name: filter_and_preserved_rows
-- Left, full and anti joins return the outer rows that have no match.
CREATE TABLE fact AS SELECT nullif(g % 300, 5) AS k FROM generate_series(1, 3000) g;
CREATE TABLE dim AS SELECT nullif(g * 40, 80) AS k FROM generate_series(1, 10) g;
ANALYZE fact, dim;
SELECT 'left', count(*), count(d.k) FROM fact f LEFT JOIN dim d ON d.k = f.k;
SELECT 'full', count(*), count(f.k), count(d.k) FROM fact f FULL JOIN dim d ON d.k = f.k;
SELECT 'right', count(*), count(f.k) FROM fact f RIGHT JOIN dim d ON d.k = f.k;
SELECT 'anti', count(*) FROM fact f WHERE NOT EXISTS (SELECT FROM dim d WHERE d.k = f.k);

-- name: filter_below_rollup_and_window
-- A total or a rank is made of rows that the join later drops.
CREATE TABLE fact AS SELECT g % 100 AS k, g AS v FROM generate_series(1, 2000) g;
CREATE TABLE dim AS SELECT k FROM unnest(ARRAY[-1, 3, 50]) k;
ANALYZE fact, dim;
SELECT 'rollup', d.k, s.n FROM (SELECT coalesce(k, -1) AS k, count(*) AS n FROM fact GROUP BY ROLLUP (fact.k)) s JOIN dim d USING (k);
SELECT 'rank', sum(s.n) FROM (SELECT k, rank() OVER (ORDER BY v) AS n FROM fact) s JOIN dim d USING (k);

-- name: filter_skips_volatile_qual
-- The scan's own condition has a side effect on every row, matched or not.
CREATE TABLE fact AS SELECT g % 200 AS k FROM generate_series(1, 3000) g;
CREATE TABLE dim AS SELECT g * 50 AS k FROM generate_series(1, 3) g;
ANALYZE fact, dim;
CREATE SEQUENCE s;
SELECT count(*) FROM fact f JOIN dim d ON d.k = f.k WHERE nextval('s') + f.k > 0;
SELECT 'every row', last_value >= 3000 FROM s;

-- name: filter_key_after_varlenas_and_nulls
-- The key's place in the row varies, and older rows have it only as a default.
CREATE TABLE fact AS SELECT CASE WHEN g % 3 > 0 THEN repeat('x', g % 200) END AS note, nullif(g % 2, 0)::int2 AS flag, g AS gone FROM generate_series(1, 1000) g;
ALTER TABLE fact DROP gone, ADD k bigint DEFAULT 7;
INSERT INTO fact SELECT CASE WHEN g % 4 > 0 THEN repeat('y', g % 150) END, nullif(g % 3, 0), nullif(g % 100, 9) FROM generate_series(1, 2000) g;
CREATE TABLE dim AS SELECT k FROM unnest(ARRAY[0, 7, 9, 42, NULL]) k;
ANALYZE fact, dim;
SELECT d.k, count(*), sum(length(note)) FROM fact f JOIN dim d ON d.k = f.k GROUP BY d.k;
