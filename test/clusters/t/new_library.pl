# The library's file is replaced under an open session, whose workers then load the new one.
use strict;
use warnings;

use PostgreSQL::Test::Utils;
use Scenario qw(:all);
use Test::More;

my $node = start_node('main');
load_prelude($node);
create_tables($node);
local $ENV{PGOPTIONS} = "$PARALLEL -c parallel_leader_participation=off";

my $libraries = run($node, "SELECT setting FROM pg_config WHERE name = 'PKGLIBDIR'");
my $this = "$libraries/pg_semijoin.so";
my $unstamped = "$libraries/unstamped.so";
my $other = $node->basedir . '/other_build.so';
my $file = $node->basedir . '/pg_semijoin.so';

# Another build differs in its stamp, and perhaps in nothing else that shows.
append_to_file($other, slurp_file($this) =~ s/ from sources / from Sources /gr);

# replaced(OLD, STATEMENT...): load OLD, install this build over it, and go on.
sub replaced
{
	my ($old, @statements) = @_;

	system_or_bail('install', '-m', '755', $old, $file);
	return sql($node, "LOAD '$file'", "\\! install -m 755 '$this' '$file'", @statements);
}

my $reconnect = qr/^ERROR:  this session must reconnect, because the pg_semijoin library has changed/;
my $count = "SELECT count(*) FROM ($NOT_IN) s";
my $join = 'SELECT count(*) FROM events a WHERE NOT EXISTS (SELECT FROM events b WHERE b.id = a.account)';

is(replaced($this, $FORCE, "SELECT plan_lines('$join', 'Parallel Custom Scan') > 0", $join),
	"t\n100", 'the same build runs our nodes in workers');
like(replaced($other, $FORCE, $join), $reconnect, 'another build asks to reconnect');
like(replaced($other, $FORCE, "PREPARE p AS $join", 'EXECUTE p'), $reconnect, 'also for a plan that was cached');
is(replaced($other, "SELECT plan_lines('$join', 'Gather') > 0", $join), "t\n100", "its workers run stock's plans");
is(replaced($other, $FORCE, 'SET max_parallel_workers_per_gather = 0', $count), 4, 'its leader runs serial plans');

SKIP:
{
	skip 'a library without stamps needs test/stand_ins, which "make test" installs', 1 unless -e $unstamped;

	for my $name ('SemiJoin', 'SemiJoinPortalPlan', 'SemiJoinJitLevel', 'Lookup', 'Result Cache',
		'KeyFilter', 'KeyFilterRelay', 'Keys', 'Shard Keys')
	{
		like(replaced($unstamped, "SET unstamped.node = '$name'", 'SELECT FROM events'),
			$reconnect, "$name without a stamp asks to reconnect");
	}
}

run($node, "CREATE FUNCTION absent() RETURNS bigint STABLE PARALLEL SAFE LANGUAGE plpgsql AS 'BEGIN RETURN ($count); END'");
is(replaced($other, $FORCE, 'SELECT absent() FROM events WHERE id = 1'), 4, "a worker's own plans need no stamp");

done_testing();
