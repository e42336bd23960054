-- Every case in test/traps/cases/ gives stock's rows, column names, command
-- tags and errors under "on" and "force".  A case begins "-- name: NAME".  With
-- a line "-- applies: FEATURE", that feature must also apply to it under "force".
\set ECHO none
\set root `echo "${SJ_ROOT:-.}"`
\set first_database :DBNAME
CREATE DATABASE regress_traps TEMPLATE template0 ENCODING 'UTF8' LOCALE 'C';
\connect regress_traps
\i :root/test/prelude.sql
\i :root/test/traps/schema.sql

\set cases `cat :'root'/test/traps/cases/*.sql`
CREATE TABLE statements AS
SELECT name, substring(block FROM '\n-- applies: (\w+)') AS feature,
       row_number() OVER (PARTITION BY name ORDER BY place) AS number, btrim(sql, E'\n') AS sql
FROM string_to_table(:'cases', '-- name: ') block,
     substring(block FROM '^\w+') name,
     string_to_table(regexp_replace(block, '^\w+\n(--[^\n]*\n)*', '') || E'\n', E';\n')
       WITH ORDINALITY s (sql, place)
WHERE sql ~ '\S';

\echo Every case was read, and has a name of its own:
SELECT count(DISTINCT name) = (SELECT count(*) FROM regexp_matches(:'cases', '^-- *name', 'gn'))
       AND count(*) > 400 AS complete
FROM statements;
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

-- Has the statement an ORDER BY outside all parentheses?
CREATE FUNCTION is_ordered(sql text) RETURNS bool LANGUAGE plpgsql AS $$
BEGIN
  WHILE sql ~ '\([^()]*\)' LOOP
    sql := regexp_replace(sql, '\([^()]*\)', '', 'g');
  END LOOP;
  RETURN sql ~ 'ORDER BY';
END $$;

CREATE TABLE outputs AS
SELECT part[1] AS mode, name, number,
       ARRAY(SELECT line FROM string_to_table(part[4], E'\n') WITH ORDINALITY l (line, place)
             WHERE line <> '' ORDER BY CASE WHEN ordered THEN place END, line) AS lines
FROM string_to_table(:'output', '<< ') block,
     regexp_match(block, '^(\w+) (\w+) (\d+)\n0\n\(1 row\)(.*)\n>>') part
     JOIN statements ON (name, number) = (part[2], part[3]::int),
     is_ordered(sql) ordered;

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
WHERE mode = 'force' AND name IN ('plain_delete_using', 'plain_order_of_the_left_side')
ORDER BY name, number;

-- The features that apply to some query of a case, under "force".
CREATE FUNCTION applied_to(case_name text, OUT features text[]) LANGUAGE plpgsql AS $$
DECLARE
  step text;
BEGIN
  features := '{}';
  SET LOCAL pg_semijoin.mode = force;
  FOR step IN SELECT sql FROM statements WHERE name = case_name ORDER BY number LOOP
    IF step ~ '^(SELECT|WITH|UPDATE|DELETE)' THEN
      features := features || ARRAY(SELECT feature FROM pg_semijoin_explain(step) WHERE applied);
    ELSE
      EXECUTE step;
    END IF;
  END LOOP;
  RAISE SQLSTATE 'SJ000';
EXCEPTION WHEN SQLSTATE 'SJ000' THEN -- rolled back
END $$;

\echo Cases whose feature did not apply, and plain cases that name none:
SELECT name, feature, applied
FROM (SELECT DISTINCT name, feature FROM statements WHERE feature IS NOT NULL OR name ~ '^plain_') c,
     applied_to(name) applied
WHERE (feature = ANY (applied)) IS NOT TRUE
ORDER BY name;

\connect :first_database
DROP DATABASE regress_traps WITH (FORCE);
DROP ROLE regress_traps_reader;
