-- pgbench's own tables, at scale 10.
\setenv PGDATABASE :DBNAME
\! pgbench --initialize --quiet --scale=10
