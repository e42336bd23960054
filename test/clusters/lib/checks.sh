# shellcheck shell=bash
# What the scenarios share.  Any command that fails outside a check ends one.
set -euo pipefail
# shellcheck source=scripts/lib/cluster.sh
. scripts/lib/cluster.sh

scenario=$(basename "$0" .sh)

# sql STATEMENT...: run them in one new session; print bare rows and messages.
sql() {
	local statement arguments=()
	for statement; do
		arguments+=(-c "$statement")
	done
	psql -qAt -v ON_ERROR_STOP=1 -v SHOW_CONTEXT=never "${arguments[@]}" 2>&1
}

# run STATEMENT...: the same, for set-up.
run() {
	quietly sql "$@"
}

# check WHAT PATTERN STATEMENT...: their whole output must match the glob.
check() {
	check_text "$1" "$2" "$(sql "${@:3}")"
}

# check_text WHAT PATTERN TEXT
check_text() {
	# shellcheck disable=SC2053 # the pattern is a glob
	if [[ $3 == $2 ]]; then
		echo "ok $scenario: $1"
	else
		echo "not ok $scenario: $1"
		printf '%s\n' "expected: $2" "got: $3" | sed 's/^/# /'
	fi
}

# check_applies WHAT ROWS PLAN QUERY: under force, a line of the plan matches
# the regular expression, and the rows are stock's.
check_applies() {
	check "$1" "t|same rows: $2" "LOAD 'pg_semijoin'" \
		"SELECT plan_lines(\$q\$$4\$q\$, '$3', 'force') > 0, same_rows(\$q\$$4\$q\$, 'force')"
}

# new_cluster NAME [SETTING=VALUE]...: create, start and use it.
new_cluster() {
	cluster_create "$@"
	cluster_start "$1"
	cluster_use "$1"
}

# The extension and the helpers of the regression tests.
create_extension() {
	quietly psql -v ON_ERROR_STOP=1 -f test/prelude.sql
}

# Ten accounts, six of them with events; three have events in two regions.
create_tables() {
	run "CREATE TABLE accounts AS SELECT i * 20 AS id FROM generate_series(0, 9) i" \
		"CREATE TABLE events AS
		 SELECT i AS id, i % 101 AS account, (i % 101 < 50 AND i % 2 = 0)::int AS region
		 FROM generate_series(1, 10100) i" \
		"ANALYZE accounts, events"
}

# shellcheck disable=SC2034 # the scenarios use them
{
	parallel='-c parallel_setup_cost=0 -c parallel_tuple_cost=0 -c min_parallel_table_scan_size=0'
	exists='SELECT id FROM accounts a WHERE EXISTS (SELECT FROM events e WHERE e.account = a.id)'
	not_in='SELECT id FROM accounts WHERE id NOT IN (SELECT account FROM events)'
	latest='SELECT id FROM events a WHERE NOT EXISTS
		(SELECT FROM events b WHERE b.account = a.account AND b.id > a.id)'
	self_join='SELECT DISTINCT a.account FROM events a JOIN events b
		ON a.account = b.account AND a.region <> b.region'
}

# check_features WHERE: each feature works on the tables of create_tables.
check_features() {
	check_applies "build_left $1" 6 'Build Side: Left' "$exists"
	check_applies "rewrite_to_semijoin $1" 4 'Null-Aware Cond' "$not_in"
	check_applies "summary_join $1" 101 'Witnesses' "$latest"
	check_applies "rewrite_self_join $1" 50 'self-join to aggregate' "$self_join"
}

# wait_for STATEMENT: until it returns true, for a minute at most.
wait_for() {
	for _ in {1..600}; do
		[[ $(sql "$1") != t ]] || return 0
		sleep 0.1
	done
	die "Timed out waiting for: $1"
}
