# pg_semijoin_stats, for the cluster and for one session.
use strict;
use warnings;

use Scenario qw(:all);
use Test::More;

my $count = "SELECT count(*) FROM ($NOT_IN) s";
my $row = "SELECT plans, executions FROM pg_semijoin_stats WHERE feature = 'rewrite_to_semijoin'";
my $scope = 'SELECT stats_scope FROM pg_semijoin_status()';
my $reset = 'SELECT pg_semijoin_stats_reset()';
my $clerk = { PGUSER => 'clerk' };

my $node = start_node('preloaded', "shared_preload_libraries = 'pg_stat_statements,pg_semijoin'");
load_prelude($node);
create_tables($node);
run($node, 'CREATE EXTENSION pg_stat_statements', 'CREATE ROLE clerk LOGIN', 'GRANT SELECT ON accounts, events TO clerk');

is(sql($node, $scope), 'cluster', 'the status says that they cover the cluster');
run($node, $count, $FORCE, "SELECT * FROM pg_semijoin_explain('$count')");
is(sql($node, $row), '', 'neither mode off nor a trial counts');

run($node, 'SELECT pg_stat_statements_reset()', $FORCE, "PREPARE p AS $count", ('EXECUTE p') x 3);
is(sql($node, $row), '1|3', 'another session sees one plan and three executions');
is( sql($node,
		"SELECT executions, calls FROM pg_semijoin_stats JOIN pg_stat_statements USING (userid, dbid, queryid)
		 WHERE feature = 'rewrite_to_semijoin'"),
	'3|3', 'they join to pg_stat_statements');

is(sql($node, $clerk, $row), '', "a role does not see another's rows");
is(sql($node, $clerk, $FORCE, $count, $row), "4\n1|1", 'but sees its own');
like(sql($node, $clerk, $reset), qr/permission denied/, 'and may not reset them');
run($node, 'GRANT pg_read_all_stats TO clerk');
is(sql($node, $clerk, "$row ORDER BY 2"), "1|1\n1|3", 'pg_read_all_stats sees all');

run($node, $reset);
is(sql($node, 'SELECT count(*) FROM pg_semijoin_stats'), 0, 'a reset empties the view');
run($node, $FORCE, "$NOT_IN AND random() < 2 AND id NOT IN (SELECT account + random()::int FROM events)");
is(sql($node, "SELECT last_refusal FROM pg_semijoin_stats WHERE feature = 'rewrite_to_semijoin'"),
	'volatile_function', 'the last refusal is kept');

# Each pattern of columns and constants has a query id of its own.
is( sql($node, $FORCE,
		q{DO $$ BEGIN FOR i IN 1..5000 LOOP EXECUTE format(
			'SELECT %s FROM accounts WHERE id NOT IN (SELECT id FROM accounts)',
			replace(array_to_string(string_to_array(i::bit(13)::text, NULL), ','), '0', 'id'));
		  END LOOP; END $$},
		'SELECT count(DISTINCT queryid) BETWEEN 3000 AND 4096 FROM pg_semijoin_stats'),
	't', 'the view has a fixed size');
$node->stop;

$node = start_node('not_preloaded');
load_prelude($node);
create_tables($node);
is(sql($node, $scope, $FORCE, $count, $row), "session\n4\n1|1", 'without preloading, they cover the session');
is(sql($node, $row), '', 'and no other');

done_testing();
