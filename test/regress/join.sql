\set ECHO none
-- Opens a test of the join, with every feature forced.  end.sql closes it.
\ir session.sql
SET search_path = scratch, join_helpers, public;
SET pg_semijoin.mode = force;
SET hash_mem_multiplier = 1;
\pset fieldsep ' | '

-- Conditions for try().
\set skips '$."Rows Skipped by Key Filter" > 0'
\set spills '$."Batches" > 1 && $."Disk Usage" > 0'
\set stops '$."Stopped Early" == true'
\set ECHO all
