# shellcheck shell=bash
# What every script needs: the project's root, messages and the cache.

SJ_ROOT=$(cd "$(dirname "${BASH_SOURCE[0]}")/../.." && pwd)
export SJ_ROOT

# Downloaded servers and tools.  Root's are not in its home directory, which
# the account that runs the server could not read.
if ((EUID == 0)); then
	: "${SJ_CACHE:=/var/cache/pg_semijoin}"
else
	: "${SJ_CACHE:=${XDG_CACHE_HOME:-$HOME/.cache}/pg_semijoin}"
fi
export SJ_CACHE

# Python finds pgsession.py and the packages under test/, and leaves no files beside them.
export PYTHONPATH=$SJ_ROOT/scripts/lib:$SJ_ROOT/test${PYTHONPATH:+:$PYTHONPATH}
export PYTHONDONTWRITEBYTECODE=1

say() {
	printf '%s\n' "$@" >&2
}

die() {
	say "$@"
	exit 1
}

# skip WHAT REASON: report a test that cannot run here.
skip() {
	echo "# skipped $1: $2"
}

have() {
	command -v "$1" >/dev/null
}

# quietly COMMAND...: show the command's output only if it fails.
quietly() {
	local output status=0
	output=$("$@" 2>&1) || status=$?
	((status == 0)) || say "$output"
	return "$status"
}
