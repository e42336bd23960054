# shellcheck shell=bash
# A hot standby inherits the preloading and runs every feature.
# shellcheck source=test/clusters/lib/checks.sh
. test/clusters/lib/checks.sh

catch_up() {
	local lsn
	cluster_use primary
	lsn=$(sql 'SELECT pg_current_wal_lsn()')
	cluster_use standby
	wait_for "SELECT pg_last_wal_replay_lsn() >= '$lsn'"
}

new_cluster primary
create_extension
create_tables
run 'SELECT pg_semijoin_preload()' 'VACUUM FREEZE events'

as_server mkdir "$(cluster_dir standby)"
quietly as_server pg_basebackup -D "$(cluster_dir standby)/data" -R -c fast --no-sync
cluster_start standby
catch_up

check "new sessions load the library" 't|1' \
	"SELECT pg_is_in_recovery(), count(*) FROM pg_settings WHERE name = 'pg_semijoin.mode'"
check_features "in recovery"
check "pg_semijoin_explain" 'build_left|t' 'SET pg_semijoin.mode = force' \
	"SELECT feature, applied FROM pg_semijoin_explain(\$\$$exists\$\$)"
check "pg_semijoin_preload gives the usual error" 'ERROR:*read-only transaction' \
	'SELECT pg_semijoin_preload(false)'

all_events='SELECT * FROM events a WHERE EXISTS (SELECT FROM events b WHERE b.id = a.id AND b.id > 1)'
PGOPTIONS='-c work_mem=64kB -c hash_mem_multiplier=1' check "a join that spills" 't|same rows: 10099' \
	"SELECT plan_property('$all_events', 'Disk Usage', 'force')::int > 0, same_rows('$all_events', 'force')"
PGOPTIONS=$parallel check_applies "a parallel join" 6 'Parallel Custom Scan' "$exists"

# The key filter reads pages, so it must see what replay has made invisible.
cluster_use primary
run 'DELETE FROM events WHERE account = 20' 'UPDATE events SET account = 180 WHERE account = 40' \
	'BEGIN' 'INSERT INTO events VALUES (0, 160, 0)' 'ROLLBACK' 'CREATE TABLE flush ()'
catch_up
check_applies "replayed writes" 5 'Key Filter' "$exists"

cluster_stop standby
cluster_stop primary
