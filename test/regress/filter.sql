\set ECHO none
-- Opens a test of hash joins' filters, with only those forced.  end.sql closes it.
\ir session.sql
SET search_path = scratch, filter_helpers, public;
SET pg_semijoin.mode = off;
SET pg_semijoin.join_filter = force;
SET enable_nestloop = off;
SET enable_mergejoin = off;
SET hash_mem_multiplier = 1;
\pset fieldsep ' | '
\set ECHO all
