# shellcheck shell=bash
# Find a PostgreSQL server and other programs, and get those that are missing.
#
#   find_server MAJOR              print the path of a usable pg_config
#   need_program PROGRAM PACKAGE   make sure of a program from a Debian package
#   find_python MODULE...          print the path of a Python that has them
#   conda_env NAME SPEC...         print the directory of conda-forge packages

# shellcheck source=scripts/lib/common.sh
. "$(dirname "${BASH_SOURCE[0]}")/common.sh"

SJ_OLDEST_MAJOR=14
SJ_NEWEST_MAJOR=18

# one_at_a_time LOCK COMMAND...: wait until no other script holds that lock.
one_at_a_time() (
	(umask 022 && mkdir -p "$SJ_CACHE") || exit
	exec 8>"$SJ_CACHE/$1.lock" && flock 8 && "${@:2}"
)

apt_get_install() {
	say "Installing $*"
	quietly apt-get update &&
		DEBIAN_FRONTEND=noninteractive quietly apt-get install -y --no-install-recommends "$@" 8>&-
}

# apt_install PACKAGE...: install as root, or else stop and print the command.
apt_install() {
	have apt-get || die "Install your system's equivalent of these Debian packages: $*"
	((EUID == 0)) ||
		die "Something is missing. Install it with:" \
			"    sudo apt-get update && sudo apt-get install $*"
	one_at_a_time install apt_get_install "$@" || exit
}

need_program() {
	have "$1" || apt_install "${@:2}"
}

# conda_create PREFIX SPEC...: unless it is there.
conda_create() (
	prefix=$1
	shift
	[[ ! -s $prefix/conda-meta/history ]] || exit 0
	have micromamba ||
		die "This needs $* from conda-forge. Install micromamba, then try again or run:" \
			"    micromamba create -y -p $prefix -c conda-forge $*"
	say "Installing $* from conda-forge into $prefix"
	umask 022
	rm -rf "$prefix"
	trap 'rm -rf "$prefix"' EXIT
	quietly micromamba create -y -q -p "$prefix" -c conda-forge "$@" && trap - EXIT
)

conda_env() {
	one_at_a_time install conda_create "$SJ_CACHE/$1" "${@:2}" || exit
	echo "$SJ_CACHE/$1"
}

# Each MODULE is the package of that name on conda-forge, and python3-MODULE on
# Debian.  Debian's packages are for /usr/bin/python3, which another Python on
# the PATH may hide.
find_python() {
	local python prefix name="python $*"
	name=${name// /-}
	for python in python3 /usr/bin/python3; do
		if "$python" -c "$(printf 'import %s\n' "$@")" 2>/dev/null; then
			command -v "$python"
			return
		fi
	done
	if have micromamba || [[ -d $SJ_CACHE/$name ]]; then
		prefix=$(conda_env "$name" python "$@") || exit
		echo "$prefix/bin/python3"
	else
		apt_install "${@/#/python3-}"
		echo /usr/bin/python3
	fi
}

# server_major PG_CONFIG
server_major() {
	"$1" --version | sed 's/^PostgreSQL \([0-9]*\).*/\1/'
}

# server_is_usable PG_CONFIG [MAJOR]: supported, with programs and headers?
server_is_usable() {
	local major
	have "$1" && major=$(server_major "$1" 2>/dev/null) &&
		((major >= ${2:-$SJ_OLDEST_MAJOR} && major <= ${2:-$SJ_NEWEST_MAJOR})) &&
		[[ -x $("$1" --bindir)/initdb && -f $("$1" --pgxs) &&
			-f $("$1" --includedir-server)/postgres.h ]]
}

# installed_server [MAJOR]: the one on the PATH, or else a system package's.
installed_server() {
	local candidate
	for candidate in pg_config /usr/lib/postgresql/*/bin/pg_config /usr/pgsql-*/bin/pg_config; do
		if server_is_usable "$candidate" "${1:-}"; then
			echo "$("$candidate" --bindir)/pg_config"
			return
		fi
	done
	return 1
}

# The major version that apt offers by default, if it knows of one.
apt_major() {
	apt-cache depends postgresql 2>/dev/null | sed -n 's/.*Depends: postgresql-\([0-9]*\)$/\1/p'
}

# MAJOR, unless empty, comes first, then $PG_CONFIG, then whatever is installed.
find_server() {
	local major=$1 prefix
	if [[ -n $major ]]; then
		if ! [[ $major =~ ^[0-9]+$ ]] || ((major < SJ_OLDEST_MAJOR || major > SJ_NEWEST_MAJOR)); then
			die "PG must be a major version from $SJ_OLDEST_MAJOR to $SJ_NEWEST_MAJOR, not \"$major\"."
		fi
	fi
	if [[ -n ${PG_CONFIG:-} ]] && server_is_usable "$PG_CONFIG" "$major"; then
		echo "$("$PG_CONFIG" --bindir)/pg_config"
		return
	fi
	[[ -n $major || -z ${PG_CONFIG:-} ]] ||
		die "PG_CONFIG=$PG_CONFIG does not lead to a PostgreSQL $SJ_OLDEST_MAJOR to $SJ_NEWEST_MAJOR with its server and headers."
	installed_server "$major" && return

	# conda-forge comes first: it needs no rights and leaves the system alone.
	if [[ -n $major && $major != "$(apt_major)" ]] || have micromamba ||
		[[ -d $SJ_CACHE/pg${major:-$SJ_NEWEST_MAJOR} ]]; then
		: "${major:=$SJ_NEWEST_MAJOR}"
		prefix=$(conda_env "pg$major" "postgresql=$major") || exit
		echo "$prefix/bin/pg_config"
		return
	fi
	apt_install "postgresql${major:+-$major}" "postgresql-server-dev-${major:-all}"
	installed_server "$major" ||
		die "This system's PostgreSQL is not supported. Install micromamba, or set PG_CONFIG."
}
