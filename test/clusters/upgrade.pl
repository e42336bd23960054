# pg_upgrade a cluster that preloads the extension, from the installation in
# $OLD_INSTALL to the one in $NEW_INSTALL.  The script "upgrade" sets those,
# and $NEW_MAJOR.
use strict;
use warnings;

use Carp qw(croak);
use PostgreSQL::Test::Cluster;
use PostgreSQL::Test::Utils;
use Scenario qw(:all);
use Test::More;

# The two must agree on checksums, whose default changed in 18.
my $old = init_node(PostgreSQL::Test::Cluster->new('old', install_path => $ENV{OLD_INSTALL}), '--data-checksums');
my $new = init_node(PostgreSQL::Test::Cluster->new('new', install_path => $ENV{NEW_INSTALL}), '--data-checksums');

$old->start;
load_prelude($old);
create_tables($old);
run($old, 'SELECT pg_semijoin_preload()', 'ALTER DATABASE postgres SET pg_semijoin.mode = on');
$old->stop;

# pg_upgrade writes to the current directory.
chdir $new->basedir or croak "cannot enter the new node's directory: $!";
$new->command_ok(
	[
		'pg_upgrade', '-s', $new->host,
		'-b', "$ENV{OLD_INSTALL}/bin", '-d', $old->data_dir, '-p', $old->port,
		'-B', "$ENV{NEW_INSTALL}/bin", '-D', $new->data_dir, '-P', $new->port
	],
	'pg_upgrade succeeds')
  or diag(grep { /ERROR|FATAL/ } map { split /^/, slurp_file($_) } glob 'pgdata/pg_upgrade_output.d/*/log/*');
$new->start;
run($new, 'ANALYZE');

like(sql($new, 'SHOW server_version'), qr/^$ENV{NEW_MAJOR}\./, "the server is version $ENV{NEW_MAJOR}");
is(sql($new, 'SELECT preloaded, mode FROM pg_semijoin_status()'), 't|on', 'preloading and mode carry over');
features_apply($new, 'after pg_upgrade');

done_testing();
