-- name: count_subquery_without_a_row
-- With GROUP BY, HAVING or OFFSET the count can be NULL, which is neither zero nor above it.
CREATE TABLE l AS SELECT g AS k FROM generate_series(1, 60) g;
CREATE TABLE r AS SELECT g % 40 AS k, nullif(g % 2, 0) AS c FROM generate_series(1, 100) g;
ANALYZE l, r;
SELECT 'group', count(*) FROM l WHERE (SELECT count(*) FROM r WHERE r.k = l.k GROUP BY r.k) = 0;
SELECT 'having', count(*) FROM l WHERE (SELECT count(*) FROM r WHERE r.k = l.k HAVING count(*) > 2) > 0;
SELECT 'offset', count(*) FROM l WHERE (SELECT count(*) FROM r WHERE r.k = l.k OFFSET 1) < 1;
SELECT 'column', count(*) FROM l WHERE 0 = (SELECT count(c) FROM r WHERE r.k = l.k);
SELECT 'flipped', count(*) FROM l WHERE 1 >= (SELECT count(*) FROM r WHERE r.k = l.k AND r.k > 30);

-- name: composite_values_and_null_tests
-- ROW(1, NULL) is neither IS NULL nor IS NOT NULL, and count() counts ROW(NULL, NULL).
CREATE TABLE l AS SELECT g AS k, ROW(g % 5, nullif(g % 3, 0))::pair AS p FROM generate_series(1, 60) g;
CREATE TABLE r (k int, p pair NOT NULL);
INSERT INTO r SELECT g, ROW(nullif(g % 2, 0), nullif(g % 3, 0))::pair FROM generate_series(1, 40) g;
ANALYZE l, r;
SELECT 'count', count(*) FROM l WHERE (SELECT count(r.p) FROM r WHERE r.k = l.k) > 0;
SELECT 'limit', count(*) FROM l WHERE (SELECT r.p FROM r WHERE r.k = l.k LIMIT 1) IS NOT NULL;
SELECT 'exclude', count(*) FROM l WHERE NOT (l.p IN (SELECT r.p FROM r) AND l.p IS NOT NULL);

-- name: having_count_with_inherited_key
-- A primary key does not cover the children, so a group can be two left rows.
CREATE TABLE l (id int PRIMARY KEY, k int);
CREATE TABLE l_old () INHERITS (l);
INSERT INTO l SELECT g, g FROM generate_series(1, 60) g;
INSERT INTO l_old SELECT g, g + 20 FROM generate_series(1, 60) g;
CREATE TABLE r AS SELECT g AS id, g % 40 AS k FROM generate_series(1, 120) g;
ANALYZE l, l_old, r;
SELECT 'none', l.id FROM l LEFT JOIN r ON r.k = l.k GROUP BY l.id HAVING count(r.id) = 0;
SELECT 'some', l.id FROM l LEFT JOIN r ON r.k = l.k GROUP BY l.id HAVING count(r.id) > 0;

-- name: having_count_beside_other_aggregates
-- count(*) is 1 for a row without a match, and sum() counts pairs.
CREATE TABLE l (id int PRIMARY KEY, v int);
INSERT INTO l SELECT g, g FROM generate_series(1, 60) g;
CREATE TABLE r AS SELECT g % 40 AS k, nullif(g % 4, 0) AS c FROM generate_series(1, 120) g;
ANALYZE l, r;
SELECT 'star', l.id FROM l LEFT JOIN r ON r.k = l.id GROUP BY l.id HAVING count(*) = 0;
SELECT 'sum', l.id, sum(l.v) FROM l LEFT JOIN r ON r.k = l.id GROUP BY l.id HAVING count(r.k) > 0;
SELECT 'nulls', l.id, count(*) FROM l LEFT JOIN r ON r.k = l.id GROUP BY l.id HAVING count(r.c) = 0;

-- name: limit_one_is_not_null_first_row
-- The first row's value decides, not whether any row has one.
CREATE TABLE l AS SELECT g AS k FROM generate_series(1, 60) g;
CREATE TABLE r AS SELECT g AS id, g % 50 AS k, nullif(g % 3, 0) AS c FROM generate_series(1, 150) g;
ANALYZE l, r;
SELECT 'first', k FROM l WHERE (SELECT c FROM r WHERE r.k = l.k ORDER BY id LIMIT 1) IS NOT NULL;
SELECT 'aggregate', count(*) FROM l WHERE (SELECT count(*) FROM r WHERE r.k = l.k LIMIT 1) IS NOT NULL;

-- name: exclude_in_with_nulls_on_both_sides
-- A NULL in the subquery drops every row that has a value, and keeps every row that has none.
CREATE TABLE l AS SELECT g AS id, nullif(g % 10, 3) AS x FROM generate_series(1, 60) g;
CREATE TABLE r AS SELECT nullif(g % 6, 5) AS y FROM generate_series(1, 60) g;
ANALYZE l, r;
SELECT 'null', id FROM l WHERE NOT (x IN (SELECT y FROM r) AND x IS NOT NULL);
SELECT 'none', id FROM l WHERE NOT (x IN (SELECT y FROM r WHERE y < 3) AND x IS NOT NULL);
SELECT 'other', id FROM l WHERE NOT (x IN (SELECT y FROM r WHERE y < 3) AND id IS NOT NULL);

-- name: all_and_any_where_null_is_not_false
-- EXISTS is never NULL, so it stands for ALL or ANY neither under NOT nor in a select list.
CREATE TABLE l AS SELECT g AS id, g % 12 AS k, nullif(g % 7, 0) AS x FROM generate_series(1, 84) g;
CREATE TABLE r AS SELECT g % 10 AS k, nullif(g % 4, 3) AS y FROM generate_series(1, 40) g;
ANALYZE l, r;
SELECT 'all', id FROM l WHERE x > ALL (SELECT y FROM r WHERE r.k = l.k);
SELECT 'not all', id FROM l WHERE NOT (x > ALL (SELECT y FROM r WHERE r.k = l.k));
SELECT 'not any', id FROM l WHERE NOT (x < ANY (SELECT y FROM r WHERE r.k = l.k));
SELECT 'value', id, x < ANY (SELECT y FROM r WHERE r.k = l.k) FROM l;

-- name: array_of_arrays_is_flattened
-- ARRAY() of array rows has two dimensions, and ANY and ALL test its elements.
CREATE TABLE l AS SELECT g AS x FROM generate_series(1, 80) g;
CREATE TABLE r AS SELECT ARRAY[g, g + 40] AS a FROM generate_series(1, 20) g;
ANALYZE l, r;
SELECT 'any', count(*) FROM l WHERE x = ANY (ARRAY(SELECT a FROM r));
SELECT 'all', count(*) FROM l WHERE x <> ALL (ARRAY(SELECT a FROM r));

-- name: distinct_or_across_left_joins
-- An arm that accepts the NULL row, or a second condition on the same table, is not a separate EXISTS.
CREATE TABLE l AS SELECT g AS id FROM generate_series(1, 60) g;
CREATE TABLE a AS SELECT g % 41 AS k, g % 3 AS v FROM generate_series(1, 70) g;
CREATE TABLE b AS SELECT g % 53 AS k, g % 5 AS v FROM generate_series(1, 70) g;
ANALYZE l, a, b;
SELECT DISTINCT 'null row', l.* FROM l LEFT JOIN a ON a.k = l.id LEFT JOIN b ON b.k = l.id WHERE coalesce(a.v, 1) = 1 OR b.v = 2;
SELECT DISTINCT 'same row', l.* FROM l LEFT JOIN a ON a.k = l.id LEFT JOIN b ON b.k = l.id WHERE (a.v = 1 OR b.v = 2) AND a.v <> 1;
SELECT DISTINCT 'chained', l.* FROM l LEFT JOIN a ON a.k = l.id LEFT JOIN b ON b.k = l.id AND b.v = a.v WHERE a.v = 1 OR b.v = 2;

-- name: distinct_with_keys_that_are_not_unique
-- A deferred, partial or nullable unique key does not make DISTINCT needless.
CREATE TABLE l (deferred int PRIMARY KEY DEFERRABLE INITIALLY DEFERRED, partial int NOT NULL, nullable int UNIQUE, live bool, k int);
CREATE UNIQUE INDEX ON l (partial) WHERE live;
INSERT INTO l SELECT g % 50, g % 40, CASE WHEN g > 10 THEN g END, g <= 40, g % 5 FROM generate_series(1, 80) g;
CREATE TABLE r AS SELECT g % 5 AS k FROM generate_series(1, 50) g;
ANALYZE l, r;
SELECT 'deferred', count(*) FROM (SELECT DISTINCT l.deferred FROM l JOIN r USING (k)) s;
SELECT 'partial', count(*) FROM (SELECT DISTINCT l.partial FROM l JOIN r USING (k)) s;
SELECT 'nullable', count(*) FROM (SELECT DISTINCT l.nullable FROM l JOIN r USING (k)) s;

-- name: except_and_intersect_nulls_and_duplicates
-- NULL equals NULL here, the left side loses its duplicates, and with ALL they are counted.
CREATE TABLE l AS SELECT nullif(g % 6, 0) AS a, nullif(g % 4, 0) AS b FROM generate_series(1, 96) g;
CREATE TABLE r AS SELECT nullif(g % 3, 0) AS a, nullif(g % 4, 0) AS b FROM generate_series(1, 36) g;
ANALYZE l, r;
SELECT 'except', * FROM (TABLE l EXCEPT TABLE r) s;
SELECT 'intersect', * FROM (TABLE l INTERSECT TABLE r) s;
SELECT 'except all', count(*) FROM (TABLE l EXCEPT ALL TABLE r) s;
SELECT 'intersect all', count(*) FROM (TABLE l INTERSECT ALL SELECT r.* FROM r JOIN r q ON q.a = r.a) s;

-- name: or_between_keys_under_having
-- The rows of both arms are counted together, so the subquery cannot be split in two.
CREATE TABLE l AS SELECT g AS id, nullif(g % 20, 0) AS x, g % 30 AS y FROM generate_series(1, 60) g;
CREATE TABLE r AS SELECT g AS x, nullif(g + 5, 9) AS y FROM generate_series(1, 12) g;
ANALYZE l, r;
SELECT 'plain', id FROM l WHERE NOT EXISTS (SELECT FROM r WHERE r.x = l.x OR r.y = l.y);
SELECT 'having', id FROM l WHERE NOT EXISTS (SELECT FROM r WHERE r.x = l.x OR r.y = l.y HAVING count(*) > 1);
SELECT 'semi', id FROM l WHERE EXISTS (SELECT FROM r WHERE r.x = l.x OR r.y = l.y);

-- name: order_by_in_subquery_that_matters
-- ORDER BY chooses the rows of DISTINCT ON, LIMIT and OFFSET.
CREATE TABLE l AS SELECT g AS x FROM generate_series(1, 100) g;
CREATE TABLE r AS SELECT g AS y, g % 7 AS k FROM generate_series(1, 100) g;
ANALYZE l, r;
SELECT 'on', x FROM l WHERE x IN (SELECT DISTINCT ON (k) y FROM r ORDER BY k, y DESC);
SELECT 'offset', x FROM l WHERE x IN (SELECT y FROM r ORDER BY y DESC OFFSET 95);

-- name: correlation_in_on_below_outer_join
-- The inner join is on the nullable side; moved to WHERE, its condition drops the NULL-filled rows.
CREATE TABLE l AS SELECT g AS k FROM generate_series(1, 60) g;
CREATE TABLE a AS SELECT g AS id FROM generate_series(1, 5) g;
CREATE TABLE b AS SELECT g AS id, 1 + g % 5 AS a_id FROM generate_series(1, 50) g;
CREATE TABLE c AS SELECT g AS b_id, g % 10 AS k FROM generate_series(1, 50) g;
ANALYZE l, a, b, c;
SELECT k FROM l WHERE EXISTS (SELECT FROM a LEFT JOIN (b JOIN c ON c.b_id = b.id AND c.k = l.k) ON b.a_id = a.id
                              WHERE a.id = 2 AND b.id IS NULL);

-- name: less_or_greater_is_not_unequal
-- Segments are ordered by length but compared by position, and rows stop at their first NULL.
CREATE TABLE t AS SELECT g % 30 AS k, lseg(point(g, 0), point(g, 1 + g % 4)) AS s, nullif(g % 2, 0) AS a, g AS b FROM generate_series(1, 60) g;
UPDATE t SET s = lseg(point(b, 0), point(b, 1)) WHERE k < 10;
ANALYZE t;
SELECT DISTINCT 'lseg', x.k FROM t x JOIN t y ON x.k = y.k AND (x.s < y.s OR x.s > y.s);
SELECT DISTINCT 'row', x.k FROM t x JOIN t y ON x.k = y.k AND ((x.a, x.b) < (y.a, y.b) OR (x.a, x.b) > (y.a, y.b));

-- name: set_only_with_one_counting_aggregate
-- One plain aggregate anywhere in the query, or a FILTER that reads the other table, needs the pairs.
CREATE TABLE l AS SELECT g AS id, g % 6 AS grp, g % 20 AS k FROM generate_series(1, 60) g;
CREATE TABLE r AS SELECT g % 17 AS k, g AS v FROM generate_series(1, 90) g;
ANALYZE l, r;
SELECT 'having', grp, count(DISTINCT id) FROM l JOIN r USING (k) GROUP BY grp HAVING count(*) > 20;
SELECT 'order', grp, max(id) FROM l JOIN r USING (k) GROUP BY grp ORDER BY sum(id) DESC, grp LIMIT 2;
SELECT 'filter', count(DISTINCT id) FILTER (WHERE v > 85) FROM l JOIN r USING (k);
SELECT 'xor', grp, bit_xor(id), bit_or(id) FROM l JOIN r USING (k) GROUP BY grp;

-- name: update_from_trigger_fires_per_match
-- A BEFORE trigger that spares the row fires again for the row's next match.
CREATE TABLE t AS SELECT g AS id, 0 AS v FROM generate_series(1, 60) g;
CREATE TABLE r AS SELECT g % 40 AS id FROM generate_series(1, 120) g;
CREATE TABLE fired (id int);
ANALYZE t, r;
CREATE FUNCTION spare() RETURNS trigger LANGUAGE plpgsql
  AS $$BEGIN INSERT INTO fired VALUES (OLD.id); RETURN CASE WHEN OLD.id % 2 = 0 THEN NEW END; END$$;
CREATE TRIGGER spare BEFORE UPDATE ON t FOR EACH ROW EXECUTE FUNCTION spare();
UPDATE t SET v = v + 1 FROM r WHERE r.id = t.id;
SELECT count(*), (SELECT sum(v) FROM t) FROM fired;

-- name: update_from_volatile_set
-- SET is computed for every pair, though each row is written once.
CREATE TABLE t AS SELECT g AS id, 0::bigint AS v FROM generate_series(1, 60) g;
CREATE TABLE r AS SELECT g % 40 AS id FROM generate_series(1, 120) g;
ANALYZE t, r;
CREATE SEQUENCE s;
UPDATE t SET v = nextval('s') FROM r WHERE r.id = t.id;
SELECT count(*) FILTER (WHERE v > 0), (SELECT last_value FROM s) FROM t;

-- name: update_from_data_modifying_cte
-- The DELETE runs to its end however early the join stops, and RETURNING reads the joined table.
CREATE TABLE t AS SELECT g AS id, 0 AS v FROM generate_series(1, 60) g;
CREATE TABLE queue AS SELECT 1 + g % 70 AS id FROM generate_series(1, 280) g;
ANALYZE t, queue;
WITH taken AS (DELETE FROM queue WHERE id <> 5 RETURNING id, id * 2 AS twice)
UPDATE t SET v = v + 1 FROM taken WHERE taken.id = t.id RETURNING t.id, t.v, taken.twice;
SELECT 'left', count(*) FROM queue;
