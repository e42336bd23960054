# Cursors that only a driver can open.  $PYTHON is a Python with asyncpg and psycopg.
use strict;
use warnings;

use PostgreSQL::Test::Utils;
use Scenario qw(:all);
use Test::More;

my $python = $ENV{PYTHON} // 'python3';
plan skip_all => 'needs python3-asyncpg and python3-psycopg'
  if system_log($python, '-c', 'import asyncpg, psycopg') != 0;

my $node = start_node('main', 'shared_preload_libraries = pg_semijoin', 'pg_semijoin.mode = force');
load_prelude($node);
create_tables($node);
run($node, 'SELECT pg_semijoin_stats_reset()');

# client(MODULE): what that program in lib/ prints.
sub client
{
	my ($module) = @_;
	local @ENV{qw(PGHOST PGPORT PYTHONPATH)} = ($node->host, $node->port, 'test/clusters/lib:scripts/lib');

	return join '', run_command([ $python, '-B', '-m', $module, $NOT_IN, 'accounts' ]);
}

my $executions = "SELECT sum(executions) FROM pg_semijoin_stats WHERE feature = 'rewrite_to_semijoin'";
my $declare = "DECLARE c NO SCROLL CURSOR WITH HOLD FOR $NOT_IN";

is(client('portal'), "4 rows\n120 UPDATE 1\n120",
	'a named portal serves WHERE CURRENT OF, after its plan ran in an unnamed one');
is(sql($node, $executions), 1, 'the unnamed one ran the rewritten plan');

is(sql($node, "$declare ORDER BY 1", 'FETCH ALL c'), "120\n140\n160\n180",
	'a held cursor outside a transaction block has its rows');
run($node, 'SELECT pg_semijoin_stats_reset()', $declare);
is(sql($node, $executions), 1, 'and is rewritten');

is(client('pipeline'), 'UPDATE 1', 'a held cursor at the start of a pipeline serves WHERE CURRENT OF');

done_testing();
