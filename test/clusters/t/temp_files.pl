# A spilling join's files are logged, and go when its session is terminated.
use strict;
use warnings;

use Carp qw(croak);
use Scenario qw(:all);
use Test::More;

my $node = start_node('main', 'session_preload_libraries = pg_semijoin', 'pg_semijoin.mode = force', 'work_mem = 64kB');
load_prelude($node);
create_tables($node);
run($node,
	q{CREATE FUNCTION quit(int, int) RETURNS boolean STABLE LEAKPROOF PARALLEL SAFE LANGUAGE plpgsql AS $$ BEGIN
	    ASSERT EXISTS (SELECT FROM pg_ls_dir('base/pgsql_tmp'));
	    RETURN pg_terminate_backend(pg_backend_pid());
	  END $$},
	"CREATE FUNCTION next_id(int) RETURNS int IMMUTABLE STRICT LEAKPROOF PARALLEL SAFE LANGUAGE internal AS 'int4inc'");
my $query = 'SELECT count(*) FROM events a WHERE EXISTS (SELECT FROM events b WHERE b.id = next_id(a.id))';
my $quitting = $query =~ s/\)$/ AND quit(a.region, b.region))/r;

for my $case (
	[ 'a serial join', 'Custom Scan', '-c max_parallel_workers_per_gather=0' ],
	[ 'a parallel join', 'Parallel Custom Scan', $PARALLEL ])
{
	my ($join, $plan, $options) = @$case;
	local $ENV{PGOPTIONS} = $options;

	applies($node, $query, $plan, 1, "$join applies");
	like(sql($node, 'SET log_temp_files = 0', 'SET client_min_messages = log', $query),
		qr/LOG:  temporary file: path .*, size [1-9].*10099$/s, "$join obeys log_temp_files");
	like(sql($node, "SELECT plan_lines('$quitting', '$plan') > 0", $quitting),
		qr/^t\n.*terminating .* due to administrator command/s, "$join can be terminated");
	$node->poll_query_until('postgres', "SELECT count(*) = 1 FROM pg_stat_activity WHERE backend_type ~ 'client|parallel'")
	  or croak 'timed out waiting for the session to end';
	is(sql($node, "SELECT pg_ls_dir('base/pgsql_tmp')"), '', "$join leaves no file");
}

done_testing();
