# shellcheck shell=bash
# Throwaway clusters on a private copy of a server, for bash scripts:
#
#   . "$SJ_ROOT/scripts/lib/cluster.sh"
#   sandbox_open                       # build, and install into a private server
#   new_cluster main work_mem=1MB      # create and start one, and point psql at it
#
# The server is the one that find_server picks: set PG or PG_CONFIG.  COPT adds
# compiler options.  sandbox_open puts the private server first on the PATH and
# exports:
#
#   SJ_SANDBOX     a temporary directory; it goes, and every cluster in it is
#                  stopped, when the script exits (leave the EXIT trap alone)
#   SJ_BUILD       build/NAME, which has the objects; a place for logs and diffs
#   SJ_PG_CONFIG   the original server's pg_config
#   SJ_PG_MAJOR    its major version
#
# Cluster NAME lives in $(cluster_dir NAME): data/, server.log, and its socket
# on port 5432.  There is no TCP port.  The superuser is "postgres", trusted.
# Root cannot run a server, so as root that falls to "nobody": run any program
# that writes a data directory (pg_basebackup, pg_upgrade) through as_server.

# shellcheck source=scripts/lib/provision.sh
. "$(dirname "${BASH_SOURCE[0]}")/provision.sh"

# as_server COMMAND...: run in the sandbox, as the account that owns clusters.
as_server() (
	cd "$SJ_SANDBOX" || exit
	if ((EUID == 0)); then
		exec setpriv --reuid=nobody --regid="$(id -g nobody)" --clear-groups "$@"
	fi
	exec "$@"
)

# mirror DIRECTORY ROOT: make the directory's entries appear under ROOT, without
# any installed pg_semijoin.  Links will do if the server can follow them.
mirror() {
	local entry entries=()
	for entry in "$1"/*; do
		[[ ${entry##*/} == pg_semijoin* || -e $2$entry || ! -e $entry ]] || entries+=("$entry")
	done
	mkdir -p "$2$1"
	if as_server test -r "$1"; then
		ln -s "${entries[@]}" "$2$1"
	else
		cp -RL "${entries[@]}" "$2$1"
	fi
}

# repoint PROGRAM ROOT DIRECTORY: put ROOT before a compiled-in directory.
# conda writes its prefix into programs over a longer placeholder.  That breaks
# PostgreSQL's own relocation, but leaves room to do the same again.
repoint() {
	ROOT=$2 DIR=$3 perl -0777 -pi -e '
		my $room = length $ENV{ROOT};
		s/(?<=\0)\Q$ENV{DIR}\E\0{$room}(?=\0)/$ENV{ROOT}$ENV{DIR}/g
			or die "Cannot relocate $ENV{DIR} in $ARGV.\n"' "$1"
}

# server_copy PG_CONFIG ROOT: PostgreSQL finds its files relative to its own
# executable, so the copy looks for extensions under ROOT.
server_copy() {
	local bindir sharedir pkglibdir
	bindir=$("$1" --bindir)
	sharedir=$("$1" --sharedir)
	pkglibdir=$("$1" --pkglibdir)
	mkdir -p "$2$bindir"
	cp "$bindir"/{postgres,initdb,pg_ctl,pg_config,pg_upgrade} "$2$bindir"
	mirror "$bindir" "$2"
	mirror "$sharedir/extension" "$2"
	mirror "$sharedir" "$2"
	mirror "$pkglibdir" "$2"
	if [[ $("$2$bindir/pg_config" --sharedir) == "$sharedir" ]]; then
		repoint "$2$bindir/postgres" "$2" "$sharedir"
		repoint "$2$bindir/postgres" "$2" "$pkglibdir"
	fi
}

# build_dir PG_CONFIG: one for each server and set of compiler options.
build_dir() {
	local sum
	sum=$(cksum <<<"$1 $("$1" --version) ${COPT:-}")
	echo "$SJ_ROOT/build/pg$(server_major "$1")-${sum%% *}"
}

# server_install PG_CONFIG: build the extension, install it into a copy of that
# server in the sandbox, and print the copy's bin directory.
server_install() (
	set -e
	umask 022
	local build root=$SJ_SANDBOX/server
	build=$(build_dir "$1")
	mkdir -p "$build"
	[[ -d $root$("$1" --bindir) ]] || server_copy "$1" "$root"
	MAKEFLAGS='' flock "$build" make -s -C "$build" -f ../../Makefile install \
		PG_CONFIG="$1" DESTDIR="$root" with_llvm=no >&2 || exit
	echo "$root$("$1" --bindir)"
)

sandbox_close() {
	local pidfile
	trap '' INT TERM HUP
	for pidfile in "$SJ_SANDBOX"/{*/data,tap/tmp_check/*/pgdata}/postmaster.pid; do
		[[ ! -e $pidfile ]] ||
			as_server pg_ctl stop -s -m immediate -D "${pidfile%/*}" || true
	done
	rm -rf "$SJ_SANDBOX"
}

sandbox_open() {
	local bindir
	need_program make make
	need_program cc gcc libc6-dev
	SJ_PG_CONFIG=$(find_server "${PG:-}") || exit
	SJ_PG_MAJOR=$(server_major "$SJ_PG_CONFIG")
	SJ_BUILD=$(build_dir "$SJ_PG_CONFIG")

	# Nothing in the caller's environment may lead to a cluster of their own.
	unset "${!PG@}"

	SJ_SANDBOX=$(mktemp -d "${TMPDIR:-/tmp}/pg_semijoin.XXXXXX") || exit
	trap sandbox_close EXIT
	trap 'exit 129' HUP
	trap 'exit 130' INT
	trap 'exit 143' TERM
	((EUID != 0)) || chown nobody "$SJ_SANDBOX"
	as_server test -w "$SJ_SANDBOX" ||
		die "The account \"nobody\" cannot reach $SJ_SANDBOX. Set TMPDIR to a public directory."

	bindir=$(server_install "$SJ_PG_CONFIG") || exit
	export SJ_SANDBOX SJ_BUILD SJ_PG_CONFIG SJ_PG_MAJOR
	export PATH=$bindir:$PATH PG_CONFIG=$SJ_PG_CONFIG PGHOST=$SJ_SANDBOX PSQLRC=/dev/null
}

cluster_dir() {
	echo "$SJ_SANDBOX/$1"
}

# cluster_create NAME [SETTING=VALUE]...
cluster_create() {
	local dir
	dir=$(cluster_dir "$1")
	as_server mkdir "$dir" || return
	quietly as_server initdb -D "$dir/data" -U postgres -A trust -E UTF8 --no-locale --no-sync ||
		return
	printf '%s\n' fsync=off "${@:2}" >>"$dir/data/postgresql.conf"
}

# cluster_start NAME: also starts a data/ that came from elsewhere.
cluster_start() {
	local dir
	dir=$(cluster_dir "$1")
	as_server pg_ctl start -s -w -D "$dir/data" -l "$dir/server.log" \
		-o "-k '$dir' -p 5432 -c listen_addresses=''" </dev/null && return
	cat "$dir/server.log" >&2
	return 1
}

cluster_stop() {
	as_server pg_ctl stop -s -w -m fast -D "$(cluster_dir "$1")/data"
}

cluster_use() {
	PGHOST=$(cluster_dir "$1")
	export PGHOST PGPORT=5432 PGUSER=postgres PGDATABASE=postgres
}

# new_cluster NAME [SETTING=VALUE]...: create, start and use it.
new_cluster() {
	cluster_create "$@" && cluster_start "$1" || exit
	cluster_use "$1"
}

# Add the libraries of test/stand_ins to the private server.
install_stand_ins() {
	mkdir -p "$SJ_BUILD/stand_ins"
	MAKEFLAGS='' quietly make -s -C "$SJ_BUILD/stand_ins" -f "$SJ_ROOT/test/stand_ins/Makefile" \
		install PG_CONFIG="$SJ_PG_CONFIG" DESTDIR="$SJ_SANDBOX/server"
}

# lacks WHAT NEED DESCRIPTION: report WHAT as skipped, or as failed if $NEEDS lists the need.
lacks() {
	if [[ " ${NEEDS:-} " == *" $2 "* ]]; then
		echo "not ok $1: needs $3"
	else
		skip "$1" "needs $3"
	fi
}

# can_run WHAT NEED...: has the cluster in use all of them?  A need is the oldest
# major version, "icu", "jit" or an extension.  If one is missing, report that.
can_run() {
	local need
	for need in "${@:2}"; do
		[[ $(psql -At -d template1 -c "SELECT '$need' IN (
			SELECT generate_series(1, $SJ_PG_MAJOR)::text
			UNION SELECT 'icu' FROM pg_collation WHERE collname = 'und-x-icu'
			UNION SELECT 'jit' WHERE pg_jit_available()
			UNION SELECT name FROM pg_available_extensions)") == f ]] || continue
		lacks "$1" "$need" "${need/#1/version 1}"
		return 1
	done
}

# Where the server keeps its test drivers.
pgxs_tests() {
	echo "$(dirname "$("$SJ_PG_CONFIG" --pgxs)")/../test"
}

# pg_regress OPTION...: against the cluster in use.
pg_regress() {
	"$(pgxs_tests)/regress/pg_regress" --bindir="$(pg_config --bindir)" --encoding=UTF8 --no-locale "$@"
}
