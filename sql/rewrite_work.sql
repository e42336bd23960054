-- A cheaper rewritten plan is kept only if it touches no more rows, also at its least.
\set regress `echo "$SJ_ROOT"`/test/regress
\i :regress/rewrite.sql

CREATE TABLE events AS SELECT i AS id, i / 20 AS k, i % 7 AS v FROM generate_series(1, 24000) i;
CREATE TABLE accounts AS SELECT i AS id FROM generate_series(1, 1200) i;
CREATE INDEX ON events (k);
CREATE UNIQUE INDEX ON accounts (id);
ANALYZE events, accounts;

CREATE FUNCTION cost(query text, mode text) RETURNS float8 LANGUAGE sql AS $$
  SELECT (plan_json(query, 'COSTS', mode) #>> '{0, Plan, Total Cost}')::float8
$$;
-- The verdict under "on", and whether costs alone would have chosen the rewrite.
CREATE FUNCTION judge(query text) RETURNS text LANGUAGE sql AS $$
  SELECT try(query, 'on') || CASE WHEN cost(query, 'force') * 1.1 < cost(query, 'off') THEN '; costs less' ELSE '' END
$$;

-- Stock probes an index for each account.  The rewrite reads all events, which pays only for many accounts.
SET enable_hashjoin = off;
\set mixed 'SELECT id FROM accounts WHERE %s AND EXISTS (SELECT FROM events a JOIN events b ON a.k = b.k AND a.v <> b.v WHERE a.k = accounts.id)'
SELECT condition, judge(format(:'mixed', condition)) FROM unnest(ARRAY['id > 5', 'id <> (SELECT 5)']) condition;

-- Under a LIMIT stock may need few of its probes, but a hash aggregate must read everything.
CREATE TABLE shuffled AS SELECT * FROM events ORDER BY v, id % 1000;
CREATE INDEX ON shuffled (k);
ANALYZE shuffled;
SELECT tail, try(format('SELECT count(*) FROM (%s %s) s', replace(format(:'mixed', 'true'), 'events', 'shuffled'), tail), 'on')
FROM unnest(ARRAY['OFFSET 0', 'LIMIT 1100']) tail;

-- The cost is that of all partitions, but one is left at run time, and its rows pay for no second planning.
RESET enable_hashjoin;
CREATE TABLE daily (day int, id int) PARTITION BY LIST (day);
DO $$ BEGIN
  FOR day IN 0..39 LOOP
    EXECUTE format('CREATE TABLE daily_%s PARTITION OF daily FOR VALUES IN (%1$s)', day);
  END LOOP;
END $$;
INSERT INTO daily SELECT i % 40, i FROM generate_series(1, 400) i;
ANALYZE daily;
\set pruned 'SELECT id FROM daily WHERE %s AND id > ALL (SELECT id FROM accounts WHERE id < 900 AND id < day)'
SELECT condition, try(format(:'pruned', condition), 'on') FROM unnest(ARRAY['true', 'day = (SELECT 5)']) condition;

-- Only the partition that is left builds the hash table of a subquery that they share.
SELECT reason FROM decisions('SELECT id FROM daily WHERE day = (SELECT 5) AND id NOT IN (SELECT id FROM accounts WHERE id < 900)', 'on');

-- A finished plan has renumbered the links from a subquery's partitions to their parent.
SELECT try('SELECT id FROM events WHERE id < 500 AND v > ALL (SELECT day FROM daily WHERE id < 3)', mode) ~ 'same rows'
FROM unnest('{on, force}'::text[]) mode;

-- Dozens of new joins would take longer to plan than lookups take to answer.
SET work_mem = '64kB';
SELECT tests, ARRAY(SELECT DISTINCT reason FROM decisions(query, 'on')), same_rows(query, 'on')
FROM unnest('{2, 40}'::int[]) tests,
     LATERAL (SELECT 'SELECT id FROM accounts WHERE id < 9 AND ' ||
                     string_agg(format('id NOT IN (SELECT id FROM events WHERE id > %s)', i + 2), ' AND ')
              FROM generate_series(1, tests) i) q (query);

ROLLBACK;
