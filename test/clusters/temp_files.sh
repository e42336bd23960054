# shellcheck shell=bash
# A spilling join's files are logged, and go when its session is terminated.
# shellcheck source=test/clusters/lib/checks.sh
. test/clusters/lib/checks.sh

new_cluster temp_files session_preload_libraries=pg_semijoin pg_semijoin.mode=force work_mem=64kB
create_extension
create_tables
run "CREATE FUNCTION quit(int, int) RETURNS boolean STABLE LEAKPROOF PARALLEL SAFE LANGUAGE plpgsql AS \$\$ BEGIN
	   ASSERT EXISTS (SELECT FROM pg_ls_dir('base/pgsql_tmp'));
	   RETURN pg_terminate_backend(pg_backend_pid());
	 END \$\$"
run "CREATE FUNCTION next_id(int) RETURNS int IMMUTABLE STRICT LEAKPROOF PARALLEL SAFE LANGUAGE internal AS 'int4inc'"
join='SELECT count(*) FROM events a WHERE EXISTS (SELECT FROM events b WHERE b.id = next_id(a.id)'

# check_files WHAT PLAN
check_files() {
	local query="$join AND quit(a.region, b.region))"
	check_applies "$1 applies" 1 "$2" "$join)"
	check "$1 obeys log_temp_files" '*LOG:  temporary file: path *, size [1-9]*10099' \
		'SET log_temp_files = 0' 'SET client_min_messages = log' "$join)"
	check "$1 can be terminated" 't*terminating * due to administrator command*' \
		"SELECT plan_lines('$query', '$2') > 0" "$query"
	wait_for "SELECT count(*) = 1 FROM pg_stat_activity WHERE backend_type ~ 'client|parallel'"
	check "$1 leaves no file" '' "SELECT pg_ls_dir('base/pgsql_tmp')"
}

PGOPTIONS='-c max_parallel_workers_per_gather=0' check_files "a serial join" 'Custom Scan'
PGOPTIONS=$parallel check_files "a parallel join" 'Parallel Custom Scan'
cluster_stop temp_files
