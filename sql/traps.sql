-- Every case of test/traps/cases.sql gives stock's rows, column names, command
-- tags and errors under "on" and "force".
\set ECHO none
\set root `echo "${SJ_ROOT:-.}"`
\set first_database :DBNAME
CREATE DATABASE regress_traps TEMPLATE template0 ENCODING 'UTF8' LOCALE 'C';
\connect regress_traps
\i :root/sql/setup.sql
\i :root/test/traps/schema.sql

\set cases `cat :'root'/test/traps/cases.sql`
CREATE TABLE statements AS
SELECT name, row_number() OVER (PARTITION BY name ORDER BY place) AS number, btrim(sql, E'\n') AS sql
FROM string_to_table(:'cases', '-- name: ') block,
     substring(block FROM '^\w+') name,
     string_to_table(regexp_replace(block, '^\w+\n(--[^\n]*\n)*', '') || E'\n', E';\n')
       WITH ORDINALITY s (sql, place)
WHERE sql ~ '\S';

\echo How much is run:
SELECT count(DISTINCT name) AS cases, count(*) AS statements FROM statements;
DELETE FROM statements
WHERE sql LIKE 'MERGE%' AND current_setting('server_version_num')::int < 150000;

-- Each case is a transaction.  The output of each statement comes between a
-- line "<< mode case number" and a line ">>".
CREATE FUNCTION script(mode text) RETURNS SETOF text LANGUAGE sql AS $$
  SELECT command FROM (
    SELECT name, 0, ARRAY['BEGIN', 'SET LOCAL pg_semijoin.mode = ' || mode] FROM statements
    UNION
    SELECT name, number,
           ARRAY[format('SELECT 0 "<< %s %s %s"', mode, name, number), sql, 'SELECT 0 ">>"']
    FROM statements
    UNION
    SELECT name, 1000, ARRAY['ROLLBACK'] FROM statements
  ) steps (name, number, commands), unnest(commands) WITH ORDINALITY c (command, place)
  ORDER BY name, number, place
$$;

-- The statements go to the server as written.  Their output goes to a file, and
-- only their errors appear here.
\set ON_ERROR_ROLLBACK on
\pset format unaligned
\pset null NULL
\o results/traps.rows
\set QUIET off
\echo Errors under off:
SELECT script('off') \gexec
\echo Errors under on:
SELECT script('on') \gexec
\echo Errors under force:
SELECT script('force') \gexec
\set QUIET on
\o
\pset format aligned

\set output `cat results/traps.rows`
CREATE TABLE outputs AS
SELECT part[1] AS mode, part[2] AS name, part[3]::int AS number,
       ARRAY(SELECT line FROM string_to_table(part[4], E'\n') line WHERE line <> '' ORDER BY line) AS lines
FROM string_to_table(:'output', '<< ') block,
     regexp_match(block, '^(\w+) (\w+) (\d+)\n0\n\(1 row\)(.*)\n>>') part
WHERE part IS NOT NULL;

\echo
\echo Statements whose output is missing or differs from stock:
SELECT name, number, m.mode, stock.lines AS stock, ours.lines AS ours
FROM statements
CROSS JOIN (VALUES ('on'), ('force')) m (mode)
LEFT JOIN (SELECT * FROM outputs WHERE mode = 'off') stock USING (name, number)
LEFT JOIN LATERAL (SELECT lines FROM outputs o
                   WHERE (o.name, o.number, o.mode) = (stock.name, stock.number, m.mode)) ours ON true
WHERE (stock.lines = ours.lines) IS NOT TRUE
ORDER BY name, number, m.mode;

\echo What is compared, for example:
SELECT name, number, lines FROM outputs
WHERE mode = 'force' AND name IN ('plain_delete_using', 'plain_in_self_join')
ORDER BY name, number;

\connect :first_database
DROP DATABASE regress_traps WITH (FORCE);
DROP ROLE regress_traps_reader;
