-- Each form is audited as stock's is, and a trial as EXPLAIN is.
\set SHOW_CONTEXT never
\pset tuples_only on
BEGIN;
SELECT query AS self_join FROM forms WHERE name = 'self_join' \gset
SELECT query AS not_in FROM forms WHERE name = 'not_in' \gset
SET pgaudit.log_relation = on;
SET pgaudit.log_statement = off;
SET pgaudit.log_catalog = off;
SET pgaudit.log_client = on;
SET pgaudit.log_level = notice;
SET pgaudit.log = 'read, write';
\o /dev/null
:self_join;
:not_in;
SET pg_semijoin.mode = force;
:self_join;
:not_in;
SELECT count(*) FROM pg_semijoin_explain('DELETE FROM l USING r WHERE r.k = l.k');
\o
ROLLBACK;
