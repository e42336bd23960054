# A database at the first version of the extension, and updating it.
use strict;
use warnings;

use PostgreSQL::Test::Utils;
use Scenario qw(:all);
use Test::More;

my ($checksum) = run_command([ 'cksum', 'pg_semijoin--1.0.sql' ]);
like($checksum, qr/^105729014 1888 /, 'the released script is unchanged');

my $node = start_node('main');
my $members = "SELECT pg_describe_object(classid, objid, 0) FROM pg_depend
	WHERE deptype = 'e' AND refobjid = (SELECT oid FROM pg_extension WHERE extname = 'pg_semijoin') ORDER BY 1";
my $fresh = run($node, 'BEGIN', 'CREATE EXTENSION pg_semijoin', $members, 'ROLLBACK');

create_tables($node);
run($node, "CREATE EXTENSION pg_semijoin VERSION '1.0'", 'CREATE VIEW my_status AS SELECT * FROM pg_semijoin_status()');
my @works = (
	'SELECT mode, build_left FROM my_status', $FORCE,
	"SELECT bool_or(applied) FROM pg_semijoin_explain('$NOT_IN')",
	"SELECT count(*) FROM ($NOT_IN) s", 'SELECT FROM pg_semijoin_preload(false)');

is(sql($node, @works), "off|off\nt\n4", '1.0 works with this library');
run($node, 'ALTER EXTENSION pg_semijoin UPDATE');
is(sql($node, $members), $fresh, 'the update gives what a new installation has');
is(sql($node, @works, "SELECT executions FROM pg_semijoin_stats WHERE feature = 'rewrite_to_semijoin'"),
	"off|off\nt\n4\n1", 'and keeps what was built on 1.0');

done_testing();
