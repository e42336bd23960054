# A hot standby inherits the preloading and runs every feature.
use strict;
use warnings;

use PostgreSQL::Test::Cluster;
use Scenario qw(:all);
use Test::More;

my $primary = start_node('primary', 'wal_level = replica', 'max_wal_senders = 4');
load_prelude($primary);
create_tables($primary);
run($primary, 'SELECT pg_semijoin_preload()', 'VACUUM FREEZE events');
$primary->backup('base');

my $standby = PostgreSQL::Test::Cluster->new('standby');
$standby->init_from_backup($primary, 'base', has_streaming => 1);
$standby->start;
$primary->wait_for_catchup($standby, 'replay', $primary->lsn('write'));

is(sql($standby, "SELECT pg_is_in_recovery(), count(*) FROM pg_settings WHERE name = 'pg_semijoin.mode'"),
	't|1', 'new sessions load the library');
features_apply($standby, 'in recovery');
is(sql($standby, $FORCE, "SELECT feature, applied FROM pg_semijoin_explain('$EXISTS')"),
	'build_left|t', 'pg_semijoin_explain');
like(sql($standby, 'SELECT pg_semijoin_preload(false)'),
	qr/^ERROR:.*read-only transaction$/, 'pg_semijoin_preload gives the usual error');

my $all_events = 'SELECT * FROM events a WHERE EXISTS (SELECT FROM events b WHERE b.id = a.id AND b.id > 1)';
is( sql($standby, { PGOPTIONS => '-c work_mem=64kB -c hash_mem_multiplier=1' },
		"SELECT plan_property('$all_events', 'Disk Usage', 'force')::int > 0, same_rows('$all_events', 'force')"),
	't|same rows: 10099', 'a join that spills');
{
	local $ENV{PGOPTIONS} = $PARALLEL;
	applies($standby, $EXISTS, 'Parallel Custom Scan', 6, 'a parallel join');
}

# The key filter reads pages, so it must see what replay has made invisible.
run($primary, 'DELETE FROM events WHERE account = 20', 'UPDATE events SET account = 180 WHERE account = 40',
	'BEGIN', 'INSERT INTO events VALUES (0, 160, 0)', 'ROLLBACK', 'CREATE TABLE flush ()');
$primary->wait_for_catchup($standby, 'replay', $primary->lsn('write'));
applies($standby, $EXISTS, 'Key Filter', 5, 'replayed writes');

done_testing();
