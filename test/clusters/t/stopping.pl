# Turning it off for all, or for one statement; and cached plans behind a pooler.
use strict;
use warnings;

use Carp qw(croak);
use Scenario qw(:all);
use Test::More;

my $node = start_node('main', 'shared_preload_libraries = pg_semijoin');
load_prelude($node);
create_tables($node);
run($node,
	"CREATE FUNCTION planned() RETURNS bool IMMUTABLE LANGUAGE plpgsql
	 AS 'BEGIN RAISE NOTICE ''planned''; RETURN true; END'");
my $prepare = "PREPARE p AS SELECT count(*) FROM ($EXISTS AND planned()) s";
my $applied = "SELECT plan_lines('EXECUTE p', 'SemiJoin')";
my @begin = ('BEGIN', 'SET LOCAL pg_semijoin.mode = force');
my @pooled = (@begin, 'SET LOCAL pg_semijoin.summary_join = off', 'EXECUTE p', 'COMMIT');

is(sql($node, $prepare, (@pooled) x 3), "NOTICE:  planned\n6\n6\n6", 'a repeated SET LOCAL keeps the plan');
like(sql($node, $prepare, @pooled, $applied), qr/6\nNOTICE:  planned\n0$/, 'which is not used without it');
is(sql($node, $prepare, $applied, @begin, $applied),
	"NOTICE:  planned\n0\nNOTICE:  planned\n1", 'and a stock plan is not used with it');

run($node, 'ALTER DATABASE postgres SET pg_semijoin.mode = force', 'ALTER ROLE postgres SET pg_semijoin.build_left = force');
my ($id) = run($node, 'SET compute_query_id = on', "EXPLAIN VERBOSE $NOT_IN") =~ /^Query Identifier: (.*)/m;
my $rewritten = "SELECT plan_lines('$NOT_IN', 'Rewritten|SemiJoin') > 0, plan_lines('$EXISTS', 'SemiJoin') > 0";
is( sql($node, $rewritten, "SET pg_semijoin.skip_query_ids = '-12, $id'", $rewritten,
		"SELECT DISTINCT reason FROM pg_semijoin_explain('$NOT_IN')", 'RESET pg_semijoin.skip_query_ids', $rewritten),
	"t|t\nf|t\nskipped_query_id\nt|t", 'skip_query_ids leaves one statement alone');
my $q_rewritten = "SELECT plan_lines('EXECUTE q', 'Rewritten') > 0";
is(sql($node, "PREPARE q AS $NOT_IN", $q_rewritten, "SET pg_semijoin.skip_query_ids = '$id'", $q_rewritten),
	"t\nf", 'also if it is prepared');

for my $list ('x1', '1 2', '1,,2', '99999999999999999999')
{
	like(sql($node, "SET pg_semijoin.skip_query_ids = '$list'"),
		qr/^ERROR:  invalid value.*DETAIL:/s, "skip_query_ids refuses $list");
}

like(sql($node, 'SET pg_semijoin.enabled = on'), qr/cannot be changed now/, 'a session cannot set enabled');

# A session reads the file between two statements, some time after the signal.
# That has been sent once new sessions have the setting.
my $signalled = q{\! timeout 60 sh -c 'until psql -XAtc "SHOW pg_semijoin.enabled" | grep -qx off; do sleep 0.1; done'};
is( sql($node, { PGHOST => $node->host, PGPORT => $node->port },
		'SET client_min_messages = warning', 'SET pg_semijoin.summary_join = on', $prepare, $applied,
		'ALTER SYSTEM SET pg_semijoin.enabled = off', 'SELECT pg_reload_conf()', $signalled,
		$applied, 'SELECT build_left, enabled FROM pg_semijoin_status()'),
	"1\nt\n0\noff|f", 'enabled = off overrides the session, role and database, and a cached plan');
is(sql($node, $rewritten), 'f|f', 'and in new sessions');
run($node, 'ALTER SYSTEM RESET pg_semijoin.enabled', 'SELECT pg_reload_conf()');
$node->poll_query_until('postgres', 'SHOW pg_semijoin.enabled', 'on') or croak 'timed out waiting for the reload';
is(sql($node, $rewritten), 't|t', 'until it is on again');

done_testing();
