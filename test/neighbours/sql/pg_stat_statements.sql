-- A statement has one entry whatever the mode, and each run counts one plan,
-- though a statement that matches a rewrite is planned in two forms.
CREATE EXTENSION pg_stat_statements;
SET pg_stat_statements.track_planning = on;
SET pg_stat_statements.track_utility = off;

CREATE VIEW script AS
  SELECT step FROM forms, unnest('{off, on, force}'::text[]) mode,
       unnest(ARRAY['BEGIN', 'SET LOCAL pg_semijoin.mode = ' || mode, query, 'ROLLBACK']) step;
CREATE VIEW counts AS
  SELECT name, count(queryid) AS entries, sum(plans) AS plans, sum(calls) AS calls, sum(rows) AS rows
  FROM forms f LEFT JOIN pg_stat_statements s
    ON regexp_replace(s.query, '\$\d+', '#', 'g') = regexp_replace(f.query, '\d+', '#', 'g')
  GROUP BY name ORDER BY name;

\set ECHO none
\o /dev/null
SELECT pg_stat_statements_reset();
TABLE script \gexec
\o
\set ECHO all
TABLE counts;

-- The same when nested statements count.
SET pg_stat_statements.track = 'all';
\set ECHO none
\o /dev/null
SELECT pg_stat_statements_reset();
TABLE script \gexec
\o
\set ECHO all
TABLE counts;

-- EXPLAIN shows that entry's identifier.
SET compute_query_id = on;
SELECT name, count(DISTINCT line) AS identifiers, count(*) AS plans
FROM forms, unnest('{off, on, force}'::text[]) mode, unnest(explain_under('VERBOSE', query, mode)) line
WHERE line ~ '^Query Identifier: -?[1-9]'
GROUP BY name ORDER BY name;
