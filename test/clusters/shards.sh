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
check "both sides foreign" 'same rows: 6' "SELECT same_rows('${exists/accounts/far_accounts}', 'force')"
check "FOR UPDATE of a foreign table" 'same rows: 6' \
	"SELECT same_rows('${exists/accounts/far_accounts} FOR UPDATE', 'force')"
update='UPDATE events e SET region = 2 WHERE id < 50 AND EXISTS (SELECT FROM accounts a WHERE e.account = a.id) RETURNING id'
check "UPDATE of shards needs their whole rows" 'unsupported_output|same rows: 2' 'SET pg_semijoin.mode = force' \
	"SELECT reason, same_rows('$update') FROM pg_semijoin_explain('$update') WHERE feature = 'build_left'"

# check_rows WHAT ROWS QUERY: they are stock's, under on and force.
check_rows() {
	check "$1" "same rows: $2|same rows: $2" \
		"SELECT same_rows(\$q\$$3\$q\$, 'on'), same_rows(\$q\$$3\$q\$, 'force')"
}

run 'CREATE TABLE wanted AS SELECT i AS id, i::bigint AS wide, md5(i::text)::uuid AS device
	 FROM generate_series(5001, 5600) i UNION ALL SELECT NULL, NULL, NULL' 'ANALYZE wanted'
absent='SELECT id FROM wanted w WHERE NOT EXISTS (SELECT FROM events e WHERE e.id = w.id)'
check_rows "an anti join to shards" 4 "${exists/EXISTS/NOT EXISTS}"
check_rows "DELETE from a foreign table" 4 \
	'DELETE FROM far_accounts a WHERE NOT EXISTS (SELECT FROM events e WHERE e.account = a.id) RETURNING id'
check_rows "with a left filter" 0 "$absent AND id <= 5010"
check_rows "on another integer type" 0 "${absent/w.id/w.wide} AND id <= 5010"
check_rows "with a NULL key" 1 "$absent"
check_rows "a semi join to shards" 600 'SELECT * FROM wanted WHERE id IN (SELECT id FROM events)'
check_rows "uuid keys" 3 "${absent/e.id = w.id/e.device = w.device} AND id < 5004"
check_rows "NOT IN" 0 'SELECT * FROM wanted WHERE id NOT IN (SELECT id FROM events)'
check_rows "a subquery that counts" 0 'SELECT * FROM wanted WHERE id IN (SELECT count(id) FROM events)'

# The shard compares these columns otherwise than the coordinator does.
cluster_use shard0
run "CREATE TABLE codes AS SELECT ('c' || g)::char(6) AS code, ('10.0.0.' || g)::inet AS addr,
	        ('v' || g || ' ')::varchar AS v, g AS n FROM generate_series(1, 200) g"
cluster_use coordinator
run 'CREATE FOREIGN TABLE codes (code text, addr text, v varchar, n int) SERVER shard0' \
	"CREATE TABLE l AS SELECT code, addr, rtrim(v)::varchar AS v, n, current_schema()::text AS tenant,
	        date '2026-12-31' AS day FROM codes LIMIT 5" 'ANALYZE l, codes'
check_rows "char(6) declared as text" 5 'SELECT n FROM l WHERE code IN (SELECT code FROM codes)'
check_rows "inet declared as text" 0 'SELECT n FROM l WHERE NOT EXISTS (SELECT FROM codes c WHERE c.addr = l.addr)'
check_rows "varchar compared as bpchar" 5 'SELECT n FROM l WHERE v::bpchar IN (SELECT v FROM codes)'
check_rows "the same in an anti join" 0 'SELECT n FROM l WHERE NOT EXISTS (SELECT FROM codes c WHERE c.v::bpchar = l.v)'

# postgres_fdw changes these settings while it prepares a remote query.
check_rows "a left filter that reads search_path" 5 \
	'SELECT n FROM l WHERE tenant = current_schema() AND n IN (SELECT n FROM codes)'
PGDATESTYLE=German check_rows "a left filter that reads DateStyle" 0 \
	"SELECT n FROM l WHERE day::text LIKE '31.12.%' AND NOT EXISTS (SELECT FROM codes c WHERE c.n = l.n)"

run "ALTER SERVER shard0 OPTIONS (async_capable 'true')" "ALTER SERVER shard1 OPTIONS (async_capable 'true')"
check_applies "asynchronous shards" 6 'Async Foreign Scan' "$exists"
check_rows "an anti join to asynchronous shards" 0 "$absent AND id <= 5010"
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
