# A join that spills to a full disk.  The disk is a 1MB tmpfs that only this
# scenario's server can see.
use strict;
use warnings;

use PostgreSQL::Test::Cluster;
use PostgreSQL::Test::Utils;
use Scenario qw(:all);
use Test::More;

my $disk = PostgreSQL::Test::Utils::tempdir;
my @with_small_disk = (
	qw(unshare --map-current-user --keep-caps --mount),
	'sh', '-c', 'mount -t tmpfs -o size=1m tmpfs "$0" && exec "$@"', $disk);

plan skip_all => 'this system allows no private mounts' if system_log(@with_small_disk, 'true') != 0;

my $node = init_node(PostgreSQL::Test::Cluster->new('main'));
$node->append_conf('postgresql.conf', "session_preload_libraries = pg_semijoin\nwork_mem = 64kB");

# start() cannot run pg_ctl through another command.  The node has to learn of
# the server, in order to stop it.
system_or_bail(@with_small_disk, 'pg_ctl', 'start', '-w', '-D', $node->data_dir, '-l', $node->logfile);
$node->_update_pid(1);    ## no critic (ProtectPrivateSubs)

load_prelude($node);
run($node,
	"CREATE TABLESPACE small LOCATION '$disk'",
	'CREATE TABLE wide AS SELECT i AS k, repeat(md5(i::text), 8) AS pad FROM generate_series(1, 20000) i',
	'ANALYZE wide');
my $query = 'SELECT * FROM wide a WHERE EXISTS (SELECT FROM wide b WHERE b.k = a.k AND b.k % 2000 = 0)';
my $files = "SELECT count(*) FROM pg_tablespace t, pg_ls_tmpdir(t.oid) WHERE spcname = 'small'";

for my $case ([ 'a serial join', 'Custom Scan', '' ], [ 'a parallel join', 'Parallel Custom Scan', $PARALLEL ])
{
	my ($join, $plan, $options) = @$case;
	local $ENV{PGOPTIONS} = $options;

	applies($node, $query, $plan, 10, "$join, with room");

	# The session goes on after the error, and finds no file left.
	like(
		sql($node, '\unset ON_ERROR_STOP', 'SET temp_tablespaces = small', $FORCE, $query, $files),
		qr/^ERROR:  could not write to .*: No space left on device\n0$/,
		"$join, without");
}

done_testing();
