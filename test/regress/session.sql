-- What join.sql, filter.sql and rewrite.sql have in common.
LOAD 'pg_semijoin';
CREATE SCHEMA scratch;
SET max_parallel_workers_per_gather = 0;
SET jit = off;
\set SHOW_CONTEXT never
\pset format unaligned
\pset tuples_only on
