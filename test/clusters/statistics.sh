# shellcheck shell=bash
# pg_semijoin_stats, for the cluster and for one session.
# shellcheck source=test/clusters/lib/checks.sh
. test/clusters/lib/checks.sh

force='SET pg_semijoin.mode = force'
count="SELECT count(*) FROM ($not_in) s"
row="SELECT plans, executions FROM pg_semijoin_stats WHERE feature = 'rewrite_to_semijoin'"

new_cluster statistics shared_preload_libraries="'pg_stat_statements,pg_semijoin'"
create_extension
create_tables
run 'CREATE EXTENSION pg_stat_statements' 'CREATE ROLE clerk LOGIN' 'GRANT SELECT ON accounts, events TO clerk'

check "the status says that they cover the cluster" cluster 'SELECT stats_scope FROM pg_semijoin_status()'
run "$count" "$force" "SELECT * FROM pg_semijoin_explain('$count')"
check "neither mode off nor a trial counts" '' "$row"

run 'SELECT pg_stat_statements_reset()' "$force" "PREPARE p AS $count" 'EXECUTE p' 'EXECUTE p' 'EXECUTE p'
check "another session sees one plan and three executions" '1|3' "$row"
check "they join to pg_stat_statements" '3|3' \
	"SELECT executions, calls FROM pg_semijoin_stats JOIN pg_stat_statements USING (userid, dbid, queryid)
	 WHERE feature = 'rewrite_to_semijoin'"

PGUSER=clerk check "a role does not see another's rows" '' "$row"
PGUSER=clerk check "but sees its own" $'4\n1|1' "$force" "$count" "$row"
PGUSER=clerk check "and may not reset them" '*permission denied*' 'SELECT pg_semijoin_stats_reset()'
run 'GRANT pg_read_all_stats TO clerk'
PGUSER=clerk check "pg_read_all_stats sees all" $'1|1\n1|3' "$row ORDER BY 2"

run 'SELECT pg_semijoin_stats_reset()'
check "a reset empties the view" 0 'SELECT count(*) FROM pg_semijoin_stats'
run "$force" "$not_in AND random() < 2 AND id NOT IN (SELECT account + random()::int FROM events)"
check "the last refusal is kept" 'volatile_function' \
	"SELECT last_refusal FROM pg_semijoin_stats WHERE feature = 'rewrite_to_semijoin'"

# Each pattern of columns and constants has a query id of its own.
check "the view has a fixed size" 't' "$force" \
	"DO \$\$ BEGIN FOR i IN 1..5000 LOOP EXECUTE format(
		'SELECT %s FROM accounts WHERE id NOT IN (SELECT id FROM accounts)',
		replace(array_to_string(string_to_array(i::bit(13)::text, NULL), ','), '0', 'id'));
	 END LOOP; END \$\$" \
	'SELECT count(DISTINCT queryid) BETWEEN 3000 AND 4096 FROM pg_semijoin_stats'
cluster_stop statistics

new_cluster session-statistics
create_extension
create_tables
check "without preloading, they cover the session" $'session\n4\n1|1' \
	'SELECT stats_scope FROM pg_semijoin_status()' "$force" "$count" "$row"
check "and no other" '' "$row"
cluster_stop session-statistics
