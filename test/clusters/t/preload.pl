# The ways to load the library: the notice at CREATE EXTENSION,
# pg_semijoin_status() and pg_semijoin_preload().
use strict;
use warnings;

use Scenario qw(:all);
use Test::More;

my $loaded = "SELECT count(*) > 0 FROM pg_settings WHERE name = 'pg_semijoin.mode'";
my $predicted = 'SELECT preloaded FROM pg_semijoin_status()';
my $status = 'SELECT preloaded, detail FROM pg_semijoin_status()';
my $own_list = 'SELECT setconfig[1] FROM pg_db_role_setting, pg_database d
	WHERE setrole = 0 AND setdatabase = d.oid AND datname = current_database()';
my $add = 'SELECT FROM pg_semijoin_preload()';
my $remove = 'SELECT FROM pg_semijoin_preload(false)';
my $create = 'CREATE EXTENSION pg_semijoin';
my $uses_join = "SELECT plan_lines('$EXISTS', 'SemiJoin')";
my $database = 'DATABASE "odd ""name"';

my $node = start_node('main');

# sessions_have(t|f, LIST, NAME): whether a new session has the library, that the
# status agrees, and its session_preload_libraries.
sub sessions_have
{
	my ($has, $list, $name) = @_;
	local $Test::Builder::Level = $Test::Builder::Level + 1;

	return is(sql($node, $loaded, "SELECT ($predicted), current_setting('session_preload_libraries')"),
		"$has\n$has|$list", $name);
}

sub set_server_list
{
	my ($list) = @_;

	run($node, "ALTER SYSTEM SET session_preload_libraries TO $list");
	return $node->restart;
}

run($node, "CREATE $database", 'CREATE ROLE app LOGIN');
local $ENV{PGDATABASE} = 'odd "name';
create_tables($node);

is(sql($node, 'BEGIN', $create, $loaded, 'SHOW client_min_messages', 'ROLLBACK'),
	"NOTICE:  pg_semijoin is loaded in this session only
DETAIL:  In other sessions its settings will have no effect.
HINT:  As a superuser, run: SELECT public.pg_semijoin_preload();
t
notice", 'CREATE EXTENSION loads the library, and says what is left to do');
like(
	sql($node, 'BEGIN', 'CREATE SCHEMA "My Tools"', 'CREATE TYPE "My Tools".text AS ()',
		'SET search_path = "My Tools", pg_catalog', $create, 'ROLLBACK'),
	qr/\Qrun: SELECT "My Tools".pg_semijoin_preload();\E$/,
	'the notice names the schema, and follows no search_path');
is(sql($node, 'BEGIN', 'SET client_min_messages = warning', $create, 'ROLLBACK'),
	'', 'the notice obeys client_min_messages');

load_prelude($node);
is(sql($node, $FORCE, $uses_join), 0, 'without the library the mode does nothing');
is(sql($node, $FORCE, "LOAD 'pg_semijoin'", $uses_join), 1, 'LOAD takes up a mode set before it');
like(sql($node, 'SET pg_semijoin.mdoe = on', "LOAD 'pg_semijoin'"),
	qr/^WARNING:.*"pg_semijoin\.mdoe"/s, 'LOAD warns of a misspelt setting');
is(sql($node, $status), 'f|As a superuser, run: SELECT public.pg_semijoin_preload();', 'status gives the command');

like(sql($node, { PGUSER => 'app' }, $add), qr/^ERROR:  permission denied/, 'preload is for superusers');
like(sql($node, 'SELECT pg_semijoin_preload(NULL)'), qr/^ERROR:.*must not be null$/, 'preload refuses NULL');
is(sql($node, 'BEGIN', $add, $predicted, 'ROLLBACK', $predicted), "t\nf", 'preload is transactional');

run($node, $add, $add);
sessions_have('t', 'pg_semijoin', 'preload adds the library once');
is( sql($node, { PGUSER => 'app' }, 'CREATE TEMP TABLE accounts (id int)', 'CREATE TEMP TABLE events (account int)',
		$FORCE, $uses_join, $predicted),
	"1\nt", 'it then works for any user');
is(sql($node, { PGDATABASE => 'postgres' }, $loaded), 'f', 'other databases are left alone');
is(sql($node, 'BEGIN', 'DROP EXTENSION pg_semijoin', $create, 'ROLLBACK'), '', 'no notice once preloaded');
run($node, $remove, $remove);
sessions_have('f', '', 'preload(false) takes it out');
is(sql($node, $own_list), '', 'and leaves no setting behind');

run($node, "ALTER $database SET session_preload_libraries = auto_explain, '\$libdir/plpgsql'", $add);
sessions_have('t', 'auto_explain, "$libdir/plpgsql", pg_semijoin', "the database's entries stay");
run($node, "ALTER $database SET session_preload_libraries = '\$libdir/pg_semijoin', auto_explain", $add);
sessions_have('t', '"$libdir/pg_semijoin", auto_explain', 'an entry with a directory counts');
run($node, $remove);
sessions_have('f', 'auto_explain', 'and is taken out');
run($node, "ALTER $database RESET ALL");

set_server_list('auto_explain');
run($node, $add);
sessions_have('t', 'auto_explain, pg_semijoin', "the server's entries stay");
is(sql($node, $remove, $own_list), '', "without the library the server's list is inherited again");
run($node, 'ALTER ROLE postgres SET session_preload_libraries = plpgsql');
like(sql($node, $add), qr/^WARNING:  sessions of role "postgres" will not load pg_semijoin/,
	"a role's own list gets a warning");
is(sql($node, $own_list), 'session_preload_libraries=auto_explain, pg_semijoin', "and is not mistaken for the server's");
like(sql($node, $status), qr/^f\|.*of role postgres/, 'status names the role');
run($node, "ALTER ROLE postgres IN $database SET session_preload_libraries = pg_semijoin");
like(sql($node, $remove), qr/^WARNING:  sessions of role "postgres" will still load pg_semijoin/,
	'a role that still loads it gets a warning');
sessions_have('t', 'pg_semijoin', 'status follows the role');
run($node, "ALTER ROLE postgres IN $database RESET ALL", 'ALTER ROLE postgres RESET ALL');

run($node, 'ALTER ROLE ALL SET session_preload_libraries = plpgsql', $add);
sessions_have('t', 'plpgsql, pg_semijoin', 'the entries of ALTER ROLE ALL stay');
run($node, $remove, 'ALTER ROLE ALL RESET ALL');

set_server_list('pg_semijoin');
sessions_have('t', 'pg_semijoin', "status follows the server's list");
run($node, $remove);
sessions_have('f', 'plpgsql', "a database can opt out of the server's only entry");
run($node, "ALTER $database RESET ALL", 'ALTER SYSTEM SET shared_preload_libraries = pg_semijoin');

set_server_list('DEFAULT');
sessions_have('t', '', 'status follows shared_preload_libraries');
is(sql($node, $FORCE, $uses_join), 1, 'which works too');
like(sql($node, $remove), qr/^WARNING:  shared_preload_libraries still loads/, 'and which preload(false) cannot undo');

done_testing();
