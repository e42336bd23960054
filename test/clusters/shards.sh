# shellcheck shell=bash
# postgres_fdw partitions on two more clusters, which lack the extension.
# shellcheck source=test/clusters/lib/checks.sh
. test/clusters/lib/checks.sh

for shard in 0 1; do
	new_cluster "shard$shard"
	run 'CREATE TABLE events (id int, account int, region int, device uuid)' \
		'CREATE TABLE accounts AS SELECT i * 20 AS id FROM generate_series(0, 9) i'
done

new_cluster coordinator enable_partitionwise_aggregate=on session_preload_libraries=pg_semijoin
create_extension
create_tables
run 'CREATE EXTENSION postgres_fdw' 'ALTER TABLE events RENAME TO local_events' \
	'CREATE TABLE events (id int, account int, region int, device uuid) PARTITION BY HASH (account)'
for shard in 0 1; do
	run "CREATE SERVER shard$shard FOREIGN DATA WRAPPER postgres_fdw
		 OPTIONS (host '$(cluster_dir "shard$shard")', port '5432', dbname 'postgres', batch_size '1000')" \
		"CREATE USER MAPPING FOR CURRENT_USER SERVER shard$shard" \
		"CREATE FOREIGN TABLE events_$shard PARTITION OF events
		 FOR VALUES WITH (MODULUS 2, REMAINDER $shard) SERVER shard$shard OPTIONS (table_name 'events')"
done
run 'INSERT INTO events SELECT *, md5(region::text)::uuid FROM local_events' \
	"CREATE FOREIGN TABLE far_accounts (id int NOT NULL) SERVER shard0 OPTIONS (table_name 'accounts')" \
	'ANALYZE events, far_accounts'

# check_shipped WHAT MODE ROWS QUERY: both shards group, and send only 50 keys.
check_shipped() {
	check "$1" "2|50|same rows: $3" \
		"SELECT count(*) FILTER (WHERE scan ->> 'Remote SQL' ~ 'GROUP BY .* HAVING'),
		        sum((scan ->> 'Actual Rows')::numeric)::int, same_rows('$4', '$2')
		 FROM jsonb_path_query((explain_under('ANALYZE, VERBOSE, FORMAT JSON', '$4', '$2'))[1]::jsonb,
		                       'strict \$.** ? (exists(@.\"Remote SQL\"))') scan"
}

for mode in on force; do
	check_shipped "the aggregate runs on the shards under $mode" "$mode" 50 "$self_join"
	check_shipped "also inside IN under $mode" "$mode" 3 \
		"SELECT id FROM accounts WHERE id IN (${self_join/DISTINCT/})"
	check_shipped "also for a type without min() under $mode" "$mode" 50 "${self_join//region/device}"
done

check_features "with a sharded right side"
check_applies "foreign left side" 6 SemiJoin \
	'SELECT id FROM far_accounts a WHERE EXISTS (SELECT FROM local_events e WHERE e.account = a.id)'
check_applies "sharded left side" 9500 SemiJoin \
	'SELECT * FROM events e WHERE NOT EXISTS (SELECT FROM accounts a WHERE e.account = a.id)'
check_applies "both sides foreign" 6 SemiJoin "${exists/accounts/far_accounts}"
check_applies "DELETE from a foreign table" 4 SemiJoin \
	'DELETE FROM far_accounts a WHERE NOT EXISTS (SELECT FROM events e WHERE e.account = a.id) RETURNING id'
check_applies "FOR UPDATE of a foreign table" 6 SemiJoin "${exists/accounts/far_accounts} FOR UPDATE"
update='UPDATE events e SET region = 2 WHERE id < 50 AND EXISTS (SELECT FROM accounts a WHERE e.account = a.id) RETURNING id'
check "UPDATE of shards needs their whole rows" 'unsupported_output|same rows: 2' 'SET pg_semijoin.mode = force' \
	"SELECT reason, same_rows('$update') FROM pg_semijoin_explain('$update') WHERE feature = 'build_left'"

# check_sent WHAT SENT RECEIVED ROWS QUERY: what the shards are sent, and how many rows come back.
check_sent() {
	local query=${5//\'/\'\'}
	check "$1" "$2|$3|same rows: $4" \
		"SELECT plan_property('$query', 'Sent', 'on'), sum((scan ->> 'Actual Rows')::numeric)::int,
		        same_rows('$query', 'on')
		 FROM jsonb_path_query((explain_under('ANALYZE, VERBOSE, FORMAT JSON', '$query', 'on'))[1]::jsonb,
		                       'strict \$.** ? (exists(@.\"Remote SQL\"))') scan"
}

run 'CREATE TABLE wanted AS SELECT i AS id, i::bigint AS wide, md5(i::text)::uuid AS device
	 FROM generate_series(5001, 5600) i UNION ALL SELECT NULL, NULL, NULL' 'ANALYZE wanted'
absent='SELECT id FROM wanted w WHERE NOT EXISTS (SELECT FROM events e WHERE e.id = w.id)'
check_sent "an anti join sends its keys" List 600 4 "${exists/EXISTS/NOT EXISTS}"
check_sent "only those that pass the left filter" List 10 0 "$absent AND id <= 5010"
check_sent "of another integer type" List 10 0 "${absent/w.id/w.wide} AND id <= 5010"
check_sent "many keys go as a range, and a NULL key stays" Range 600 1 "$absent"
check_sent "a semi join sends them too" Range 600 600 'SELECT * FROM wanted WHERE id IN (SELECT id FROM events)'
check_sent "uuid keys" List 0 3 "${absent/e.id = w.id/e.device = w.device} AND id < 5004"
check "NOT IN sends none" '0' \
	"SELECT plan_lines('SELECT * FROM wanted WHERE id NOT IN (SELECT id FROM events)', 'Shard Keys', 'on')"
check "nor does a subquery that counts" '0' \
	"SELECT plan_lines('SELECT * FROM wanted WHERE id IN (SELECT count(id) FROM events)', 'Shard Keys', 'on')"

run "ALTER SERVER shard0 OPTIONS (async_capable 'true')" "ALTER SERVER shard1 OPTIONS (async_capable 'true')"
check_applies "asynchronous shards" 6 'Async Foreign Scan' "$exists"
check_sent "asynchronous shards are sent keys" List 10 0 "$absent AND id <= 5010"
check_applies "an early stop and a rescan with requests pending" 3 SemiJoin \
	"SELECT (SELECT count(*) FROM accounts a WHERE a.id < n AND EXISTS
	         (SELECT FROM events e WHERE e.account = a.id AND e.id > n)) FROM generate_series(10, 50, 20) n"

# Nothing enforces NOT NULL on a foreign table.
cluster_use shard0
run 'INSERT INTO accounts VALUES (NULL)'
cluster_use coordinator
check_applies "NOT IN sees a NULL in a foreign NOT NULL column" 0 'Null-Aware Cond' \
	'SELECT id FROM local_events WHERE account NOT IN (SELECT id FROM far_accounts)'

for cluster in coordinator shard0 shard1; do
	cluster_stop "$cluster"
done
