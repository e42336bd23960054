\set ECHO none
-- Runs before the other tests: creates the extension and their helpers.
\set root `echo "$SJ_ROOT"`
\i :root/test/prelude.sql
