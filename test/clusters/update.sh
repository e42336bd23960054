# shellcheck shell=bash
# A database at the first version of the extension, and updating it.
# shellcheck source=test/clusters/lib/checks.sh
. test/clusters/lib/checks.sh

check_text "the released script is unchanged" '105729014 1888 *' "$(cksum pg_semijoin--1.0.sql)"

new_cluster update
members="SELECT string_agg(pg_describe_object(classid, objid, 0), ', ' ORDER BY pg_describe_object(classid, objid, 0))
         FROM pg_depend WHERE deptype = 'e' AND refobjid = (SELECT oid FROM pg_extension WHERE extname = 'pg_semijoin')"
fresh=$(sql 'SET client_min_messages = warning' 'BEGIN' 'CREATE EXTENSION pg_semijoin' "$members" 'ROLLBACK')

create_tables
run "CREATE EXTENSION pg_semijoin VERSION '1.0'" 'CREATE VIEW my_status AS SELECT * FROM pg_semijoin_status()'
works=('SELECT mode, build_left FROM my_status' 'SET pg_semijoin.mode = force'
	"SELECT bool_or(applied) FROM pg_semijoin_explain('$not_in')" "SELECT count(*) FROM ($not_in) s"
	'SELECT FROM pg_semijoin_preload(false)')

check "1.0 works with this library" $'off|off\nt\n4' "${works[@]}"
run 'ALTER EXTENSION pg_semijoin UPDATE'
check "the update gives what a new installation has" "$fresh" "$members"
check "and keeps what was built on 1.0" $'off|off\nt\n4*1' "${works[@]}" \
	"SELECT executions FROM pg_semijoin_stats WHERE feature = 'rewrite_to_semijoin'"
cluster_stop update
