-- A cheaper rewritten plan is kept only if it touches no more rows, also at its least.
\set ECHO none
\set root `echo "${SJ_ROOT:-.}"`
\i :root/test/rewrite/prelude.sql
\set ECHO all

CREATE TABLE events AS SELECT i AS id, i / 20 AS k, i % 7 AS v FROM generate_series(1, 24000) i;
CREATE TABLE accounts AS SELECT i AS id FROM generate_series(1, 1200) i;
CREATE INDEX ON events (k);
CREATE UNIQUE INDEX ON accounts (id);
ANALYZE events, accounts;

CREATE FUNCTION cost(query text, mode text) RETURNS float8 LANGUAGE sql AS $$
  SELECT ((explain_under('FORMAT JSON', query, mode))[1]::jsonb #>> '{0, Plan, Total Cost}')::float8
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

ROLLBACK;
