-- Beside a test for existence, DISTINCT goes if a unique key is selected.
\set regress `echo "$SJ_ROOT"`/test/regress
\i :regress/rewrite.sql

CREATE FUNCTION merged(template text) RETURNS text LANGUAGE sql AS $$
  SELECT format('%s; %s', try(query),
                CASE plan_lines(query, 'Unique|HashAggregate|Group', 'force') WHEN 0 THEN 'gone' ELSE 'stays' END)
  FROM format(template, 'WHERE EXISTS (TABLE t)') query
$$;
SELECT merged('SELECT DISTINCT * FROM o %s');
SELECT merged('SELECT DISTINCT o.* FROM o JOIN t USING (k) ORDER BY v');
SELECT merged('SELECT DISTINCT a.id, b.v FROM o a LEFT JOIN o b ON b.id = a.k %s');
SELECT merged('SELECT o.id, o.v FROM o JOIN t USING (k) GROUP BY o.id');
SELECT try('SELECT count(DISTINCT o.id) FROM o JOIN t USING (k)');

-- Something multiplies the rows, or fills them with NULLs.
SELECT merged('SELECT DISTINCT o.id, t.v FROM o JOIN t USING (k) %s');
SELECT merged('SELECT DISTINCT id, unnest(ARRAY[1, 1]) FROM o %s');
SELECT merged('SELECT DISTINCT b.id FROM o a LEFT JOIN o b ON b.id = a.v %s');
SELECT merged('SELECT DISTINCT id FROM o %s GROUP BY GROUPING SETS (id, id)');

-- The key does not cover every row, at every moment, under the same equality.
CREATE TABLE keys (nullable int UNIQUE, deferred int NOT NULL UNIQUE DEFERRABLE INITIALLY DEFERRED,
                   partial int NOT NULL, word text NOT NULL UNIQUE);
CREATE UNIQUE INDEX ON keys (partial) WHERE partial > 0;
INSERT INTO keys VALUES (NULL, 1, 0, 'a'), (NULL, 1, 0, 'A');
SELECT key, merged(format('SELECT DISTINCT %s FROM keys %%s', key))
FROM unnest(ARRAY['word', 'nullable', 'deferred', 'partial']) key;
SELECT same_rows(query, 'force') ~ '^same' FROM format('SELECT count(*) FROM (SELECT DISTINCT word COLLATE caseless FROM keys WHERE EXISTS (TABLE t)) s') query;
CREATE TABLE child () INHERITS (o);
INSERT INTO child TABLE o;
SELECT merged('SELECT DISTINCT * FROM o %s');
SELECT merged('SELECT DISTINCT * FROM ONLY o %s');

ROLLBACK;
