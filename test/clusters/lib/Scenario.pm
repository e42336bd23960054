# What the scenarios share: a cluster with two tables, and a query for each feature.
package Scenario;

use strict;
use warnings;

use Exporter qw(import);
use PostgreSQL::Test::Cluster;
use PostgreSQL::Test::Utils;
use Test::More;

our @EXPORT_OK = qw(
  init_node start_node sql run load_prelude create_tables applies features_apply
  $PARALLEL $FORCE $EXISTS $NOT_IN $SELF_JOIN
);
our %EXPORT_TAGS = (all => \@EXPORT_OK);

# For PGOPTIONS: parallel plans are free, also on small tables.
our $PARALLEL = '-c parallel_setup_cost=0 -c parallel_tuple_cost=0 -c min_parallel_table_scan_size=0';

our $FORCE = 'SET pg_semijoin.mode = force';
our $EXISTS = 'SELECT id FROM accounts a WHERE EXISTS (SELECT FROM events e WHERE e.account = a.id)';
our $NOT_IN = 'SELECT id FROM accounts WHERE id NOT IN (SELECT account FROM events)';
our $SELF_JOIN = 'SELECT DISTINCT a.account FROM events a JOIN events b
	ON a.account = b.account AND a.region <> b.region';
my $LATEST = 'SELECT id FROM events a WHERE NOT EXISTS
	(SELECT FROM events b WHERE b.account = a.account AND b.id > a.id)';

# init_node(NODE, OPTION...): initdb, with the superuser "postgres".
sub init_node
{
	my ($node, @options) = @_;

	# The modules' own sessions need it too, to the end of the test.
	$ENV{PGUSER} = 'postgres';    ## no critic (RequireLocalizedPunctuationVars)
	$node->init(extra => [ qw(-U postgres -E UTF8 --no-locale), @options ]);
	return $node;
}

# start_node(NAME, SETTING...): a running cluster, with those lines in postgresql.conf.
sub start_node
{
	my ($name, @settings) = @_;
	my $node = init_node(PostgreSQL::Test::Cluster->new($name));

	$node->append_conf('postgresql.conf', join "\n", @settings);
	$node->start;
	return $node;
}

# sql(NODE, [ENVIRONMENT,] STATEMENT...): run them in one new session, up to the
# first error.  Returns the rows and the messages in the order in which they came,
# which the node's own psql() cannot tell.  ENVIRONMENT is like {PGUSER => 'app'}.
sub sql
{
	my ($node, @statements) = @_;
	local %ENV = (%ENV, ref $statements[0] ? %{ shift @statements } : ());
	my @psql = (
		$node->installed_command('psql'), qw(-XAtq -v ON_ERROR_STOP=1 -v SHOW_CONTEXT=never),
		'-d', $node->connstr($ENV{PGDATABASE}), map { ('-c', $_) } @statements);

	run_log(\@psql, '<', \undef, '>&', \my $output);
	chomp $output;
	return $output;
}

# run(NODE, STATEMENT...): for set-up; an error ends the test.
sub run
{
	my ($node, @statements) = @_;

	return $node->safe_psql($ENV{PGDATABASE}, join ";\n", @statements);
}

# The extension, and the helpers of the regression tests.
sub load_prelude
{
	my ($node) = @_;

	return run($node, slurp_file('test/prelude.sql'));
}

# Ten accounts, six of them with events; three have events in two regions.
sub create_tables
{
	my ($node) = @_;

	return run(
		$node,
		'CREATE TABLE accounts AS SELECT i * 20 AS id FROM generate_series(0, 9) i',
		'CREATE TABLE events AS
		 SELECT i AS id, i % 101 AS account, (i % 101 < 50 AND i % 2 = 0)::int AS region
		 FROM generate_series(1, 10100) i',
		'ANALYZE accounts, events');
}

# applies(NODE, QUERY, PLAN, ROWS, NAME): under force, a line of the plan matches
# the regular expression, and there are so many rows, which are stock's.
sub applies
{
	my ($node, $query, $plan, $rows, $name) = @_;
	local $Test::Builder::Level = $Test::Builder::Level + 1;

	return is(
		sql($node, "LOAD 'pg_semijoin'",
			"SELECT plan_lines(\$q\$$query\$q\$, '$plan', 'force') > 0, same_rows(\$q\$$query\$q\$, 'force')"),
		"t|same rows: $rows", $name);
}

# features_apply(NODE, WHERE): each feature works on the tables of create_tables().
sub features_apply
{
	my ($node, $where) = @_;
	local $Test::Builder::Level = $Test::Builder::Level + 1;

	applies($node, $EXISTS, 'Build Side: Left', 6, "build_left $where");
	applies($node, $NOT_IN, 'Null-Aware Cond', 4, "rewrite_to_semijoin $where");
	applies($node, $LATEST, 'Witnesses', 101, "summary_join $where");
	applies($node, $SELF_JOIN, 'self-join to aggregate', 50, "rewrite_self_join $where");
	return;
}

1;
