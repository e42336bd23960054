# shellcheck shell=bash
# Turning it off for all, or for one statement; and cached plans behind a pooler.
# shellcheck source=test/clusters/lib/checks.sh
. test/clusters/lib/checks.sh

new_cluster stopping shared_preload_libraries=pg_semijoin
create_extension
create_tables
run "CREATE FUNCTION planned() RETURNS bool IMMUTABLE LANGUAGE plpgsql
     AS 'BEGIN RAISE NOTICE ''planned''; RETURN true; END'"
prepare="PREPARE p AS SELECT count(*) FROM ($exists AND planned()) s"
applied="SELECT plan_lines('EXECUTE p', 'SemiJoin')"
pooled=('BEGIN' 'SET LOCAL pg_semijoin.mode = force' 'SET LOCAL pg_semijoin.summary_join = off' 'EXECUTE p' 'COMMIT')

check "a repeated SET LOCAL keeps the plan" $'NOTICE:  planned\n6\n6\n6' \
	"$prepare" "${pooled[@]}" "${pooled[@]}" "${pooled[@]}"
check "which is not used without it" $'*6\nNOTICE:  planned\n0' "$prepare" "${pooled[@]}" "$applied"
check "and a stock plan is not used with it" $'NOTICE:  planned\n0\nNOTICE:  planned\n1' \
	"$prepare" "$applied" 'BEGIN' 'SET LOCAL pg_semijoin.mode = force' "$applied"

run 'ALTER DATABASE postgres SET pg_semijoin.mode = force' 'ALTER ROLE postgres SET pg_semijoin.build_left = force'
quiet='SET client_min_messages = warning'
id=$(sql 'SET compute_query_id = on' "EXPLAIN VERBOSE $not_in" | sed -n 's/^Query Identifier: //p')
rewritten="SELECT plan_lines('$not_in', 'Rewritten|SemiJoin') > 0, plan_lines('$exists', 'SemiJoin') > 0"
check "skip_query_ids leaves one statement alone" $'t|t\nf|t\nskipped_query_id\nt|t' \
	"$rewritten" "SET pg_semijoin.skip_query_ids = '-12, $id'" "$rewritten" \
	"SELECT DISTINCT reason FROM pg_semijoin_explain('$not_in')" 'RESET pg_semijoin.skip_query_ids' "$rewritten"
check "also if it is prepared" $'t\nf' "PREPARE q AS $not_in" "SELECT plan_lines('EXECUTE q', 'Rewritten') > 0" \
	"SET pg_semijoin.skip_query_ids = '$id'" "SELECT plan_lines('EXECUTE q', 'Rewritten') > 0"
for list in 'x1' '1 2' '1,,2' 99999999999999999999; do
	check "skip_query_ids refuses $list" 'ERROR:  invalid value*DETAIL:*' "SET pg_semijoin.skip_query_ids = '$list'"
done

check "a session cannot set enabled" '*cannot be changed now*' 'SET pg_semijoin.enabled = on'

# A session reads the file between two statements, some time after the signal.
# That has been sent once new sessions have the setting.
signalled="\\! timeout 60 sh -c 'until psql -Atc \"SHOW pg_semijoin.enabled\" | grep -qx off; do sleep 0.1; done'"
check "enabled = off overrides the session, role and database, and a cached plan" $'1\nt\n0\noff|f' \
	"$quiet" 'SET pg_semijoin.summary_join = on' "$prepare" "$applied" \
	'ALTER SYSTEM SET pg_semijoin.enabled = off' 'SELECT pg_reload_conf()' "$signalled" \
	"$applied" 'SELECT build_left, enabled FROM pg_semijoin_status()'
check "and in new sessions" 'f|f' "$rewritten"
run 'ALTER SYSTEM RESET pg_semijoin.enabled' 'SELECT pg_reload_conf()'
wait_for "SELECT current_setting('pg_semijoin.enabled')::bool"
check "until it is on again" 't|t' "$rewritten"
cluster_stop stopping
