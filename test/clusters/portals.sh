# shellcheck shell=bash
# Cursors that only a driver can open.
# shellcheck source=test/clusters/lib/checks.sh
. test/clusters/lib/checks.sh

new_cluster portals shared_preload_libraries=pg_semijoin pg_semijoin.mode=force
create_extension
create_tables

executions="SELECT sum(executions) FROM pg_semijoin_stats WHERE feature = 'rewrite_to_semijoin'"
python=$(find_python asyncpg)
check_text "a named portal serves WHERE CURRENT OF, after its plan ran in an unnamed one" \
	$'4 rows\n120 UPDATE 1\n120' "$("$python" test/clusters/lib/portal.py "$not_in" accounts 2>&1)"
check "the unnamed one ran the rewritten plan" 1 "$executions"

run 'SELECT pg_semijoin_stats_reset()'
check "a held cursor outside a transaction block has its rows" $'120\n140\n160\n180' \
	"DECLARE c NO SCROLL CURSOR WITH HOLD FOR $not_in ORDER BY 1" 'FETCH ALL c'
run 'SELECT pg_semijoin_stats_reset()' "DECLARE c NO SCROLL CURSOR WITH HOLD FOR $not_in"
check "and is rewritten" 1 "$executions"

check_text "a held cursor at the start of a pipeline serves WHERE CURRENT OF" "UPDATE 1" \
	"$("$(find_python psycopg)" test/clusters/lib/pipeline.py "$not_in" accounts 2>&1)"
cluster_stop portals
