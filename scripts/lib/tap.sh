# shellcheck shell=bash
# Tests in Perl, with PostgreSQL's TAP framework, on the sandbox's server:
#
#   tap_open WHAT || exit 0    get the framework, or report WHAT as skipped
#   tap_run FILE               prove one test, given from the project's root
#
# The logs are kept in $SJ_BUILD/tap.

# shellcheck source=scripts/lib/cluster.sh
. "$(dirname "${BASH_SOURCE[0]}")/cluster.sh"

# The directory of PostgreSQL::Test::Cluster.  A server ships it if it was built with
# --enable-tap-tests, as Debian's are and conda-forge's are not.  It drives other versions too.
tap_modules() {
	local dir
	for dir in "$(pgxs_tests)/perl" /usr/lib/postgresql/*/lib/pgxs/src/test/perl; do
		if perl -c -I "$dir" -MPostgreSQL::Test::Cluster -e 1 2>/dev/null; then
			echo "$dir"
			return
		fi
	done
	return 1
}

tap_open() {
	local modules packages=(libipc-run-perl postgresql-client)
	if ((EUID == 0)) && have apt-get && ! tap_modules >/dev/null; then
		apt_install "${packages[@]}"
	fi
	if ! modules=$(tap_modules); then
		lacks "$1" tap "PostgreSQL's TAP modules and IPC::Run (Debian: ${packages[*]})"
		return 1
	fi

	# The tests start servers, so they run as_server, which may be unable to read the originals.
	tap=$SJ_SANDBOX/tap
	mkdir -p "$tap/tree"
	cp -RL "$modules" "$tap/modules"
	(cd "$SJ_ROOT" && cp -R scripts test pg_semijoin--*.sql "$tap/tree")
	chown -R --reference="$SJ_SANDBOX" "$tap"
	rm -rf "$SJ_BUILD/tap"
}

# Prints the results as a suite does.  Up to 15 the modules read TESTDIR, and later the other two.
tap_run() {
	local name status=0
	name=$(basename "$1" .pl)
	as_server env -C "$tap/tree" HOME="$tap" TMPDIR="$tap" \
		PG_REGRESS="$SJ_SANDBOX/server$(pgxs_tests)/regress/pg_regress" \
		TESTDIR="$tap" TESTDATADIR="$tap/tmp_check" TESTLOGDIR="$tap/tmp_check/log" \
		prove --verbose --nocolor -I "$tap/modules" -I test/clusters/lib "$1" 2>&1 |
		sed -E "/^(ok|All tests successful.|Files=.*|Result: .*|[^ ]+ \.+ *|skipped: .*|1\.\.[0-9]+)$/d
			s/^(ok [0-9]+|1\.\.0) # (skip|SKIP) /# skipped $name: /
			s/^(ok|not ok) [0-9]+ - /\1 $name: /" || status=$?
	cp -RT "$tap/tmp_check/log" "$SJ_BUILD/tap"
	((status == 0)) || echo "# The logs of $name are in $SJ_BUILD/tap"
	return "$status"
}
