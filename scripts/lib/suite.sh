# shellcheck shell=bash
# Checks for the suites in shell.  Any command that fails outside a check ends one.
# A result begins with $subject, which is the suite's name unless it sets another.
set -euo pipefail
# shellcheck source=scripts/lib/cluster.sh
. "$(dirname "${BASH_SOURCE[0]}")/cluster.sh"

subject=$(basename "$(dirname "$0")")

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
		echo "ok $subject: $1"
	else
		echo "not ok $subject: $1"
		printf '%s\n' "expected: $2" "got: $3" | sed 's/^/# /'
	fi
}
