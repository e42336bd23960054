-- A rewrite changes the plan, never the query that a view or a function stores.
CREATE FUNCTION create_views(schema text) RETURNS void LANGUAGE plpgsql AS $$
DECLARE
  form record;
BEGIN
  EXECUTE format('CREATE SCHEMA %I', schema);
  FOR form IN TABLE reads LOOP
    EXECUTE format('CREATE MATERIALIZED VIEW %I.%I AS %s', schema, form.name, form.query);
    EXECUTE format('CREATE UNIQUE INDEX ON %I.%I (id)', schema, form.name);
    EXECUTE format('CREATE FUNCTION %I.%I() RETURNS SETOF int BEGIN ATOMIC %s; END', schema, form.name, form.query);
  END LOOP;
END $$;
CREATE FUNCTION refresh_views(schema text) RETURNS void LANGUAGE plpgsql AS $$
DECLARE
  form record;
BEGIN
  FOR form IN TABLE reads LOOP
    EXECUTE format('REFRESH MATERIALIZED VIEW CONCURRENTLY %I.%I', schema, form.name);
  END LOOP;
END $$;
CREATE VIEW comparison AS
  SELECT name, rows_under('TABLE ours.' || name, 'off') AS stored,
         rows_under('TABLE ours.' || name, 'off') = rows_under(query, 'off') AS as_stock,
         same_rows(format('SELECT ours.%I()', name), 'force') AS function,
         pg_get_viewdef('ours.' || name) = pg_get_viewdef('stock.' || name) AS same_definition
  FROM reads;

SELECT create_views('stock');
SET pg_semijoin.mode = force;
SELECT plan_lines('CREATE MATERIALIZED VIEW m AS ' || query, 'SemiJoin') AS joins, count(*) FROM reads GROUP BY 1;
SELECT create_views('ours');
TABLE comparison;
UPDATE r SET k = 5 WHERE k = 2;
SELECT refresh_views('ours');
TABLE comparison;

-- pg_dump's own queries, and the refreshes of a restore, run under force too.
\set dump 'pg_dump -d regression | grep -v "^.\\(un\\)\\?restrict "'
\setenv PGOPTIONS '-c pg_semijoin.mode=off'
\set stock `:dump | cksum`
\setenv PGOPTIONS '-c pg_semijoin.mode=force'
\set ours `:dump | cksum`
SELECT :'stock' = :'ours' AS same_dump;
CREATE DATABASE restored;
\! pg_dump -d regression | psql -Xq -v ON_ERROR_STOP=1 -d restored >/dev/null
\c restored
TABLE comparison;
