-- The NULL-aware anti join behind NOT IN, against SQL's three-valued result.
\set regress `echo "$SJ_ROOT"`/test/regress
\i :regress/join.sql

-- Each row of 1, 2 and NULL.  The left side also has a value that the right lacks.
CREATE TABLE triples AS
  SELECT row_number() OVER (ORDER BY c, b, a)::int AS n, a, b, c
  FROM unnest('{1, 2, NULL}'::int[]) a, unnest('{1, 2, NULL}'::int[]) b, unnest('{1, 2, NULL}'::int[]) c;
CREATE TABLE few AS SELECT a, b, c FROM triples UNION ALL VALUES (3, 1, 1), (1, 3, NULL), (NULL, 3, 3), (3, 3, 3);
CREATE TABLE many AS SELECT few.* FROM few, generate_series(1, 20);
CREATE TABLE many_triples AS SELECT triples.* FROM triples, generate_series(1, 100);
ALTER TABLE many_triples ALTER a SET (n_distinct = -1), ALTER b SET (n_distinct = -1);
ANALYZE triples, few, many, many_triples;

-- Try every right side of up to two different rows among the first "n", the
-- empty one included.  The statistics decide which side is built.
CREATE FUNCTION try_all(condition text, n int, step int DEFAULT 1) RETURNS SETOF text LANGUAGE sql AS $$
  SELECT format('%s: %s', outcome, count(*))
  FROM (VALUES ('few', 'many_triples'), ('many', 'triples')) t(l, r),
       generate_series(0, n) i, generate_series(i, n, step) j,
       regexp_replace(try(format('SELECT * FROM %s l WHERE ' || condition, l,
                                 format('(SELECT * FROM %s WHERE n IN (%s, %s)) r', r, i, j))),
                      ': \d+$', '') outcome
  GROUP BY outcome ORDER BY outcome
$$;

SELECT try_all('a NOT IN (SELECT a FROM %s)', 3);
SELECT try_all('a <> ALL (SELECT a::int8 FROM %s)', 3);
SELECT try_all('a::text NOT IN (SELECT a::text FROM %s)', 3);
SELECT try_all('(a, b) NOT IN (SELECT a, b FROM %s)', 9);
SELECT try_all('(a, b, c) NOT IN (SELECT a, b, c FROM %s)', 27, 8);
-- Correlated: each left row has a right side of its own, which may be empty.
SELECT try_all('a NOT IN (SELECT a FROM %s WHERE r.b = l.b)', 9);
SELECT try_all('a NOT IN (SELECT a FROM %s WHERE r.b > l.b)', 9, 2);
SELECT try_all('(a, b) NOT IN (SELECT a, b FROM %s WHERE r.c = l.c)', 27, 8);

-- The key filter hides neither a NULL nor that the right side has rows.
CREATE TABLE r AS SELECT i AS id, CASE WHEN i < 5000 THEN i + 2 END AS k FROM generate_series(1, 5000) i;
ANALYZE r;
SELECT try('SELECT * FROM few WHERE a NOT IN (SELECT k FROM r)', :'skips');
SELECT try('SELECT * FROM few WHERE a NOT IN (SELECT k FROM r WHERE id BETWEEN 100 AND 4999)');
SELECT try('SELECT * FROM few WHERE a NOT IN (SELECT k FROM r WHERE id < 0)');
SELECT try('SELECT * FROM few WHERE a NOT IN (SELECT k FROM r WHERE id > 1 GROUP BY k HAVING k > 0)');

-- Rescans in which the right side gains and loses its NULL, and its rows
SELECT try('SELECT n, (SELECT count(*) FROM few WHERE a NOT IN (SELECT k FROM r WHERE id <= n))
            FROM unnest(''{5000, 0, 1, 5000, 4999}''::int[]) n');

-- Every column of a wide NOT IN is a key, and those beyond the fifth share a bit of the pattern.
CREATE TABLE wide AS
  SELECT i, nullif(i % 2, h % 23) AS a, nullif(i % 3, h % 29) AS b, i / 7 % 2 AS c, nullif(i / 5 % 3, h % 31) AS d,
         nullif(i % 190, h % 1900) AS e, nullif(i / 11 % 2, h % 19) AS f, nullif(i / 3 % 2, h % 17) AS g, i / 13 % 2 AS h
  FROM generate_series(1, 900) i, abs(hashint4(i)) h;
ANALYZE wide;
SELECT columns, regexp_replace(try(format('SELECT i FROM wide WHERE (%s) NOT IN (SELECT %1$s FROM wide WHERE i %% 7 < 2)', columns),
                                   format('$."Null-Aware Cond" like_regex "(IS NOT FALSE.*){%s}"', n)), '( summary)?, build \w+', '')
FROM (VALUES ('a, b, c, d, e', 5), ('a, b, c, d, f, e', 6), ('a, b, c, d, f, g, h, e', 8), ('a, b, c, d, f, g, h', 7)) t(columns, n);

-- Django's exclude(): a condition on the left row alone still lets a right NULL end the scan.
SELECT try('SELECT * FROM few WHERE NOT EXISTS (SELECT FROM many_triples r WHERE few.a IS NOT NULL AND (few.a = r.a) IS NOT FALSE)',
           '$."Right Rows Read" < 300') ~ '^anti null-aware.*same rows: 10; yes';

-- Spilled: a row with a NULL has to meet the rows of every batch.
CREATE TABLE big AS
  SELECT i AS id, CASE WHEN i % 1000 > 0 THEN i END AS a, CASE WHEN i % 701 > 0 THEN i % 3000 END AS b,
         CASE WHEN i % 90 > 0 THEN i + i % 2 END AS c,
         i + 100 AS near, CASE WHEN i % 1000 > 0 THEN i + 3000 END AS far
  FROM generate_series(1, 6000) i;
ANALYZE big;
CREATE TABLE cases (query) AS VALUES
  ('SELECT * FROM big WHERE a NOT IN (SELECT near FROM big)'),
  ('SELECT * FROM big WHERE id NOT IN (SELECT a FROM big)'),
  ('SELECT * FROM big WHERE (a, b) NOT IN (SELECT far, b FROM big)'),
  ('SELECT * FROM big l WHERE a NOT IN (SELECT c FROM big r WHERE r.b = l.b)');
-- Stock is quadratic in little memory, so it gets more.
CREATE FUNCTION stock_rows(query text) RETURNS text[] SET work_mem = '16MB'
LANGUAGE sql AS $$ SELECT rows_under(query, 'off') $$;
CREATE INDEX ON big (b);
CREATE TABLE answers AS SELECT query, stock_rows(query) FROM cases;
DROP INDEX big_b_idx;
CREATE VIEW results AS
  SELECT regexp_replace(joins(query), ', build \w+', ''), rows_under(query, NULL) = stock_rows AS same,
         cardinality(stock_rows), plan_property(query, 'Batches')::int > 1 AS spilled
  FROM answers;
SET work_mem = '64kB';
TABLE results;

-- In parallel, spilled and not: one participant's NULL counts for all.
\i :regress/parallel.sql
TABLE results;
RESET work_mem;
TABLE results;

\i :regress/end.sql
