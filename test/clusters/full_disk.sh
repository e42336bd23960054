# shellcheck shell=bash
# A join that spills to a full disk.  The disk is a 1MB tmpfs that only this
# scenario's server can see.
# shellcheck source=test/clusters/lib/checks.sh
. test/clusters/lib/checks.sh

cluster_create full_disk session_preload_libraries=pg_semijoin work_mem=64kB
cluster_use full_disk
disk=$PGHOST/disk
as_server mkdir "$disk"

# shellcheck disable=SC2016 # the inner shell expands them
with_small_disk() {
	as_server unshare --map-current-user --keep-caps --mount \
		sh -c 'mount -t tmpfs -o size=1m tmpfs "$0" && exec "$@"' "$disk" "$@"
}

if ! with_small_disk true 2>/dev/null; then
	skip "$scenario" "this system allows no private mounts"
	exit
fi
with_small_disk pg_ctl start -s -w -D "$PGHOST/data" -l "$PGHOST/server.log" \
	-o "-k '$PGHOST' -c listen_addresses=''" </dev/null

create_extension
run "CREATE TABLESPACE small LOCATION '$disk'" \
	'CREATE TABLE wide AS SELECT i AS k, repeat(md5(i::text), 8) AS pad FROM generate_series(1, 20000) i' \
	'ANALYZE wide'
query='SELECT * FROM wide a WHERE EXISTS (SELECT FROM wide b WHERE b.k = a.k AND b.k % 2000 = 0)'
files="SELECT count(*) FROM pg_tablespace t, pg_ls_tmpdir(t.oid) WHERE spcname = 'small'"

# The session goes on after the error, and finds no file left.
check_full_disk() {
	check_applies "$1, with room" 10 "$2" "$query"
	check_text "$1, without" $'ERROR:  could not write to *: No space left on device\n0' \
		"$(psql -qAt -v SHOW_CONTEXT=never -c 'SET temp_tablespaces = small' \
			-c 'SET pg_semijoin.mode = force' -c "$query" -c "$files" 2>&1)"
}

check_full_disk "a serial join" 'Custom Scan'
PGOPTIONS=$parallel check_full_disk "a parallel join" 'Parallel Custom Scan'
cluster_stop full_disk
