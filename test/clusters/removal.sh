# shellcheck shell=bash
# Dump and restore, DROP EXTENSION, and the order of removal.
# shellcheck source=test/clusters/lib/checks.sh
. test/clusters/lib/checks.sh

new_cluster removal
run 'CREATE DATABASE app'
export PGDATABASE=app
create_extension
create_tables
run 'SELECT pg_semijoin_preload()' 'ALTER DATABASE app SET pg_semijoin.mode = force'
run "CREATE VIEW mixed AS $self_join" "CREATE MATERIALIZED VIEW idle AS $not_in"

dump=$SJ_SANDBOX/app.sql
pg_dump --create --file="$dump"
PGDATABASE=postgres run 'DROP DATABASE app'
check_text "a dump restores without a message" '' \
	"$(psql -q -d postgres -v ON_ERROR_STOP=1 -o /dev/null -f "$dump" 2>&1)"
check "with its preloading and mode" 't|force' 'SELECT preloaded, mode FROM pg_semijoin_status()'
check "and its views as they were written" '50|4|f' \
	"SELECT (SELECT count(*) FROM mixed), (SELECT count(*) FROM idle), pg_get_viewdef('mixed') ~ 'min'"
check_features "after a restore"

check "the extension can change schema" '*tools.pg_semijoin_preload();' 'BEGIN' \
	'CREATE SCHEMA tools' 'ALTER EXTENSION pg_semijoin SET SCHEMA tools' \
	'SELECT FROM tools.pg_semijoin_preload(false)' 'SELECT detail FROM tools.pg_semijoin_status()' 'ROLLBACK'

check "DROP EXTENSION leaves no function, and takes no view along" '0|50' \
	'BEGIN' 'DROP EXTENSION pg_semijoin' \
	"SELECT count(*), (SELECT count(*) FROM mixed) FROM pg_proc WHERE proname ~ 'pg_semijoin'" 'COMMIT'
check_features "while still preloaded after DROP EXTENSION"
run 'CREATE EXTENSION pg_semijoin'

# A preloaded library whose file is gone blocks connections.
run "ALTER DATABASE app SET session_preload_libraries = pg_semijoin_gone"
check "a missing file blocks connections" '*FATAL:*pg_semijoin_gone*' 'SELECT 1'
PGOPTIONS='-c session_preload_libraries=' check "a superuser can still get in" 1 'SELECT 1'
PGDATABASE=postgres run 'ALTER DATABASE app RESET session_preload_libraries'

run 'SELECT pg_semijoin_preload()'
run 'ALTER DATABASE app RESET pg_semijoin.mode' 'SELECT pg_semijoin_preload(false)' 'DROP EXTENSION pg_semijoin'
check "removal in the documented order leaves nothing" '0|0|50' \
	"SELECT (SELECT count(*) FROM pg_db_role_setting),
	        (SELECT count(*) FROM pg_settings WHERE name ~ 'pg_semijoin'), count(*) FROM mixed"
cluster_stop removal
