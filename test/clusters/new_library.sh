# shellcheck shell=bash
# The library's file is replaced under an open session, whose workers then load the new one.
# shellcheck source=test/clusters/lib/checks.sh
. test/clusters/lib/checks.sh

new_cluster new_library
create_extension
create_tables
export PGOPTIONS="$parallel -c parallel_leader_participation=off"

dir=$(cluster_dir new_library)
file=$dir/pg_semijoin.so
this=$SJ_SANDBOX/server$("$SJ_PG_CONFIG" --pkglibdir)/pg_semijoin.so
other=$dir/other_build.so
unstamped=$SJ_BUILD/stand_ins/unstamped.so
reconnect='ERROR:  this session must reconnect, because the pg_semijoin library has changed*'

# Another build differs in its stamp, and perhaps in nothing else that shows.
LC_ALL=C sed 's/ from sources / from Sources /g' "$this" >"$other"
mkdir -p "$SJ_BUILD/stand_ins"
MAKEFLAGS='' quietly make -s -C "$SJ_BUILD/stand_ins" -f "$SJ_ROOT/test/neighbours/stand_ins/Makefile" \
	unstamped.so PG_CONFIG="$SJ_PG_CONFIG"

# check_replaced WHAT PATTERN OLD STATEMENT...: load OLD, install this build, and go on.
check_replaced() {
	install -m 755 "$3" "$file"
	check "$1" "$2" "LOAD '$file'" "\\! install -m 755 '$this' '$file'" "${@:4}"
}

count="SELECT count(*) FROM ($not_in) s"
join='SELECT count(*) FROM events a WHERE NOT EXISTS (SELECT FROM events b WHERE b.id = a.account)'
force='SET pg_semijoin.mode = force'

check_replaced "the same build runs our nodes in workers" $'t\n100' "$this" "$force" \
	"SELECT plan_lines('$join', 'Parallel Custom Scan') > 0" "$join"
check_replaced "another build asks to reconnect" "$reconnect" "$other" "$force" "$join"
check_replaced "also for a plan that was cached" "$reconnect" "$other" "$force" "PREPARE p AS $join" 'EXECUTE p'
check_replaced "its workers run stock's plans" $'t\n100' "$other" \
	"SELECT plan_lines('$join', 'Gather') > 0" "$join"
check_replaced "its leader runs serial plans" 4 "$other" "$force" 'SET max_parallel_workers_per_gather = 0' "$count"

for node in SemiJoin SemiJoinPortalPlan Lookup 'Result Cache' KeyFilter KeyFilterRelay Keys 'Shard Keys'; do
	check_replaced "$node without a stamp asks to reconnect" "$reconnect" "$unstamped" \
		"SET unstamped.node = '$node'" 'SELECT FROM events'
done

run "CREATE FUNCTION absent() RETURNS bigint STABLE PARALLEL SAFE LANGUAGE plpgsql AS 'BEGIN RETURN ($count); END'"
check_replaced "a worker's own plans need no stamp" 4 "$other" "$force" 'SELECT absent() FROM events WHERE id = 1'

cluster_stop new_library
