# shellcheck shell=bash
# Servers built from Debian's source package, kept in $SJ_CACHE.
#
#   postgres_source                      print the directory of the source
#   use_checked_server assert|sanitize   have sandbox_open use that build

# shellcheck source=scripts/lib/provision.sh
. "$(dirname "${BASH_SOURCE[0]}")/provision.sh"

SJ_CONTRIB=(auto_explain citext file_fdw pg_stat_statements postgres_fdw)

# PostgreSQL leaves memory to the end of a process, and measures its stack by
# the addresses of local variables.  Aborting makes a finding a server crash.
export ASAN_OPTIONS=detect_leaks=0:detect_stack_use_after_return=0:abort_on_error=1
export UBSAN_OPTIONS=print_stacktrace=1:abort_on_error=1

need_library() {
	need_program pkg-config pkg-config
	pkg-config --exists "$1" || apt_install "$2"
}

# download_source DIRECTORY: that of the system's release, without its updates.
# apt gets a private list of repositories, so its configuration stays as it is.
download_source() (
	local major options
	major=$(apt_major)
	mkdir -p "$1/lists/partial"
	cd "$1" || exit
	# shellcheck disable=SC2016 # apt expands these
	apt-get indextargets --format 'deb-src $(REPO_URI) $(RELEASE) main' \
		'Created-By: Packages' 'Component: main' | grep -E ' [a-z]+ main$' |
		sort -u >sources.list
	options=(-o "Dir::Etc::SourceList=$1/sources.list" -o Dir::Etc::SourceParts=-
		-o "Dir::State::Lists=$1/lists" -o "Dir::Cache=$1")
	say "Downloading Debian's source package postgresql-$major"
	quietly apt-get "${options[@]}" update || exit
	quietly apt-get "${options[@]}" source --download-only "postgresql-$major"
)

# unpack_source DIRECTORY: unless it is there.
unpack_source() (
	local download=$1.partial
	[[ ! -d $1 ]] || exit 0
	have apt-get || die "This needs Debian's source package of PostgreSQL, and so apt."
	[[ -n $(apt_major) ]] || apt_install postgresql-common
	need_program bzip2 bzip2
	umask 022
	rm -rf "$download"
	one_at_a_time install download_source "$download" || exit
	mkdir "$download/tree"
	tar -xf "$download"/*.orig.tar.* -C "$download/tree" --strip-components=1 --no-same-owner || exit
	mv "$download/tree" "$1"
	rm -rf "$download"
)

postgres_source() {
	one_at_a_time source unpack_source "$SJ_CACHE/source" || exit
	echo "$SJ_CACHE/source"
}

# build_server PREFIX CFLAGS CPPFLAGS: unless it is there.
build_server() (
	local source module
	[[ ! -e $1/built ]] || exit 0
	source=$(postgres_source) || exit
	need_program make make
	need_program cc gcc libc6-dev
	need_program bison bison
	need_program flex flex
	need_library icu-i18n libicu-dev
	need_library zlib zlib1g-dev
	say "Building PostgreSQL in $1, once; this takes some minutes"
	umask 022
	unset MAKEFLAGS MAKELEVEL MFLAGS COPT
	mkdir -p "$1/objects" "$1/include"
	cp -R "$SJ_ROOT/test/sanitizers/valgrind" "$1/include"
	cd "$1/objects" || exit
	quietly "$source/configure" --prefix="$1" --enable-cassert --enable-debug --with-icu \
		--without-readline CFLAGS="$2" CPPFLAGS="$3" || exit
	quietly make -j "${JOBS:-$(nproc)}" install || exit
	for module in "${SJ_CONTRIB[@]}"; do
		quietly make -C "contrib/$module" install || exit
	done
	# The functions that PostgreSQL's own regression suite calls.
	quietly make -C src/test/regress || exit
	mkdir -p "$1/regress"
	cp src/test/regress/*.so "$1/regress"
	cd .. && rm -rf objects && touch built
)

use_checked_server() {
	local prefix=$SJ_CACHE/$1 cflags='-O1 -g1' cppflags=
	[[ $1 == assert || $1 == sanitize ]] || die "SERVER must be assert or sanitize, not \"$1\"."
	if [[ $1 == sanitize ]]; then
		cflags+=' -fsanitize=address,undefined -fno-sanitize-recover=all -fno-omit-frame-pointer'
		cppflags="-DUSE_VALGRIND -I$prefix/include"
	fi
	one_at_a_time "$1" build_server "$prefix" "$cflags" "$cppflags" || exit
	export PG_CONFIG=$prefix/bin/pg_config PG=
}
