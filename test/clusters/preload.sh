# shellcheck shell=bash
# The ways to load the library: the notice at CREATE EXTENSION,
# pg_semijoin_status() and pg_semijoin_preload().
# shellcheck source=test/clusters/lib/checks.sh
. test/clusters/lib/checks.sh

loaded="SELECT count(*) > 0 FROM pg_settings WHERE name = 'pg_semijoin.mode'"
predicted='SELECT preloaded FROM pg_semijoin_status()'
own_list="SELECT setconfig[1] FROM pg_db_role_setting, pg_database d
	WHERE setrole = 0 AND setdatabase = d.oid AND datname = current_database()"
add='SELECT FROM pg_semijoin_preload()'
remove='SELECT FROM pg_semijoin_preload(false)'

# check_sessions WHAT t|f LIST: what a new session has, and that status agrees.
check_sessions() {
	check "$1" "$2"$'\n'"$2|$3" "$loaded" \
		"SELECT ($predicted), current_setting('session_preload_libraries')"
}

set_server_list() {
	run "ALTER SYSTEM SET session_preload_libraries TO $1"
	cluster_stop preload
	cluster_start preload
}

new_cluster preload
run 'CREATE DATABASE "odd ""name"' 'CREATE ROLE app LOGIN'
export PGDATABASE='odd "name'
create_tables

check "CREATE EXTENSION loads the library, and says what is left to do" \
	"NOTICE:  pg_semijoin is loaded in this session only
DETAIL:  In other sessions its settings will have no effect.
HINT:  As a superuser, run: SELECT public.pg_semijoin_preload();
t
notice" 'BEGIN' 'CREATE EXTENSION pg_semijoin' "$loaded" 'SHOW client_min_messages' 'ROLLBACK'
check "the notice names the schema, and follows no search_path" \
	'*run: SELECT "My Tools".pg_semijoin_preload();' \
	'BEGIN' 'CREATE SCHEMA "My Tools"' 'CREATE TYPE "My Tools".text AS ()' \
	'SET search_path = "My Tools", pg_catalog' 'CREATE EXTENSION pg_semijoin' 'ROLLBACK'
check "the notice obeys client_min_messages" '' \
	'BEGIN' 'SET client_min_messages = warning' 'CREATE EXTENSION pg_semijoin' 'ROLLBACK'

create_extension
uses_join="SELECT plan_lines(\$\$$exists\$\$, 'SemiJoin')"
check "without the library the mode does nothing" 0 'SET pg_semijoin.mode = force' "$uses_join"
check "LOAD takes up a mode set before it" 1 \
	'SET pg_semijoin.mode = force' "LOAD 'pg_semijoin'" "$uses_join"
check "LOAD warns of a misspelt setting" 'WARNING:*"pg_semijoin.mdoe"*' \
	'SET pg_semijoin.mdoe = on' "LOAD 'pg_semijoin'"
check "status gives the command" 'f|As a superuser, run: SELECT public.pg_semijoin_preload();' \
	'SELECT preloaded, detail FROM pg_semijoin_status()'

PGUSER=app check "preload is for superusers" 'ERROR:  permission denied*' "$add"
check "preload refuses NULL" 'ERROR:*must not be null' 'SELECT pg_semijoin_preload(NULL)'
check "preload is transactional" $'t\nf' 'BEGIN' "$add" "$predicted" 'ROLLBACK' "$predicted"

run "$add" "$add"
check_sessions "preload adds the library once" t pg_semijoin
PGUSER=app check "it then works for any user" $'1\nt' \
	'CREATE TEMP TABLE accounts (id int)' 'CREATE TEMP TABLE events (account int)' \
	'SET pg_semijoin.mode = force' "$uses_join" "$predicted"
PGDATABASE=postgres check "other databases are left alone" f "$loaded"
check "no notice once preloaded" '' \
	'BEGIN' 'DROP EXTENSION pg_semijoin' 'CREATE EXTENSION pg_semijoin' 'ROLLBACK'
run "$remove" "$remove"
check_sessions "preload(false) takes it out" f ''
check "and leaves no setting behind" '' "$own_list"

database='DATABASE "odd ""name"'
run "ALTER $database SET session_preload_libraries = auto_explain, '\$libdir/plpgsql'" "$add"
check_sessions "the database's entries stay" t "auto_explain, \"\$libdir/plpgsql\", pg_semijoin"
run "ALTER $database SET session_preload_libraries = '\$libdir/pg_semijoin', auto_explain" "$add"
check_sessions "an entry with a directory counts" t "\"\$libdir/pg_semijoin\", auto_explain"
run "$remove"
check_sessions "and is taken out" f auto_explain
run "ALTER $database RESET ALL"

set_server_list auto_explain
run "$add"
check_sessions "the server's entries stay" t 'auto_explain, pg_semijoin'
check "without the library the server's list is inherited again" '' "$remove" "$own_list"
run "ALTER ROLE postgres SET session_preload_libraries = plpgsql"
check "a role's own list gets a warning" \
	'WARNING:  sessions of role "postgres" will not load pg_semijoin*' "$add"
check "and is not mistaken for the server's" \
	'session_preload_libraries=auto_explain, pg_semijoin' "$own_list"
check "status names the role" 'f|*of role postgres*' \
	'SELECT preloaded, detail FROM pg_semijoin_status()'
run "ALTER ROLE postgres IN $database SET session_preload_libraries = pg_semijoin"
check "a role that still loads it gets a warning" \
	'WARNING:  sessions of role "postgres" will still load pg_semijoin*' "$remove"
check_sessions "status follows the role" t pg_semijoin
run "ALTER ROLE postgres IN $database RESET ALL" 'ALTER ROLE postgres RESET ALL'

run "ALTER ROLE ALL SET session_preload_libraries = plpgsql" "$add"
check_sessions "the entries of ALTER ROLE ALL stay" t 'plpgsql, pg_semijoin'
run "$remove" 'ALTER ROLE ALL RESET ALL'

set_server_list pg_semijoin
check_sessions "status follows the server's list" t pg_semijoin
run "$remove"
check_sessions "a database can opt out of the server's only entry" f plpgsql
run "ALTER $database RESET ALL" 'ALTER SYSTEM SET shared_preload_libraries = pg_semijoin'

set_server_list DEFAULT
check_sessions "status follows shared_preload_libraries" t ''
check "which works too" 1 'SET pg_semijoin.mode = force' "$uses_join"
check "and which preload(false) cannot undo" 'WARNING:  shared_preload_libraries still loads*' "$remove"
cluster_stop preload
