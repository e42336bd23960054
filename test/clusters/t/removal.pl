# Dump and restore, DROP EXTENSION, and the order of removal.
use strict;
use warnings;

use PostgreSQL::Test::Utils;
use Scenario qw(:all);
use Test::More;

my $node = start_node('main');
run($node, 'CREATE DATABASE app');
local $ENV{PGDATABASE} = 'app';
load_prelude($node);
create_tables($node);
run($node, 'SELECT pg_semijoin_preload()', 'ALTER DATABASE app SET pg_semijoin.mode = force');
run($node, "CREATE VIEW mixed AS $SELF_JOIN", "CREATE MATERIALIZED VIEW idle AS $NOT_IN");

my $dump = $node->basedir . '/app.sql';
system_or_bail('pg_dump', '--create', "--file=$dump", $node->connstr('app'));
$node->safe_psql('postgres', 'DROP DATABASE app');
is(sql($node, { PGDATABASE => 'postgres' }, '\o /dev/null', "\\i '$dump'"), '', 'a dump restores without a message');
is(sql($node, 'SELECT preloaded, mode FROM pg_semijoin_status()'), 't|force', 'with its preloading and mode');
is(sql($node, "SELECT (SELECT count(*) FROM mixed), (SELECT count(*) FROM idle), pg_get_viewdef('mixed') ~ 'min'"),
	'50|4|f', 'and its views as they were written');
features_apply($node, 'after a restore');

like(
	sql($node, 'BEGIN', 'CREATE SCHEMA tools', 'ALTER EXTENSION pg_semijoin SET SCHEMA tools',
		'SELECT FROM tools.pg_semijoin_preload(false)', 'SELECT detail FROM tools.pg_semijoin_status()', 'ROLLBACK'),
	qr/\Qtools.pg_semijoin_preload();\E$/,
	'the extension can change schema');

is( sql($node, 'BEGIN', 'DROP EXTENSION pg_semijoin',
		"SELECT count(*), (SELECT count(*) FROM mixed) FROM pg_proc WHERE proname ~ 'pg_semijoin'", 'COMMIT'),
	'0|50', 'DROP EXTENSION leaves no function, and takes no view along');
features_apply($node, 'while still preloaded after DROP EXTENSION');
run($node, 'CREATE EXTENSION pg_semijoin');

# A preloaded library whose file is gone blocks connections.
run($node, 'ALTER DATABASE app SET session_preload_libraries = pg_semijoin_gone');
like(sql($node, 'SELECT 1'), qr/FATAL:.*pg_semijoin_gone/, 'a missing file blocks connections');
is(sql($node, { PGOPTIONS => '-c session_preload_libraries=' }, 'SELECT 1'), 1, 'a superuser can still get in');
$node->safe_psql('postgres', 'ALTER DATABASE app RESET session_preload_libraries');

run($node, 'SELECT pg_semijoin_preload()');
run($node, 'ALTER DATABASE app RESET pg_semijoin.mode', 'SELECT pg_semijoin_preload(false)', 'DROP EXTENSION pg_semijoin');
is( sql($node,
		"SELECT (SELECT count(*) FROM pg_db_role_setting),
		        (SELECT count(*) FROM pg_settings WHERE name ~ 'pg_semijoin'), count(*) FROM mixed"),
	'0|0|50', 'removal in the documented order leaves nothing');

done_testing();
