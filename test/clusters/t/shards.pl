# postgres_fdw partitions on two more clusters, which lack the extension.
use strict;
use warnings;

use Scenario qw(:all);
use Test::More;

my $node = start_node('coordinator', 'enable_partitionwise_aggregate = on', 'session_preload_libraries = pg_semijoin');
load_prelude($node);
create_tables($node);
run($node, 'CREATE EXTENSION postgres_fdw', 'ALTER TABLE events RENAME TO local_events',
	'CREATE TABLE events (id int, account int, region int, device uuid) PARTITION BY HASH (account)');

my @shards = map { start_node("shard$_") } 0, 1;
for my $n (0, 1)
{
	my ($host, $port) = ($shards[$n]->host, $shards[$n]->port);

	run($shards[$n],
		'CREATE TABLE events (id int, account int, region int, device uuid)',
		'CREATE TABLE accounts AS SELECT i * 20 AS id FROM generate_series(0, 9) i');
	run($node,
		"CREATE SERVER shard$n FOREIGN DATA WRAPPER postgres_fdw
		 OPTIONS (host '$host', port '$port', dbname 'postgres', batch_size '1000')",
		"CREATE USER MAPPING FOR CURRENT_USER SERVER shard$n",
		"CREATE FOREIGN TABLE events_$n PARTITION OF events
		 FOR VALUES WITH (MODULUS 2, REMAINDER $n) SERVER shard$n OPTIONS (table_name 'events')");
}
run($node,
	'INSERT INTO events SELECT *, md5(region::text)::uuid FROM local_events',
	"CREATE FOREIGN TABLE far_accounts (id int NOT NULL) SERVER shard0 OPTIONS (table_name 'accounts')",
	'ANALYZE events, far_accounts');

# is_shipped(QUERY, MODE, ROWS, NAME): both shards group, and send only 50 keys.
sub is_shipped
{
	my ($query, $mode, $rows, $name) = @_;
	local $Test::Builder::Level = $Test::Builder::Level + 1;

	return is(
		sql($node,
			"SELECT count(*) FILTER (WHERE scan ->> 'Remote SQL' ~ 'GROUP BY .* HAVING'),
			        sum((scan ->> 'Actual Rows')::numeric)::int, same_rows('$query', '$mode')
			 FROM jsonb_path_query(plan_json('$query', 'ANALYZE, VERBOSE', '$mode'),
			                       'strict \$.** ? (exists(\@.\"Remote SQL\"))') scan"),
		"2|50|same rows: $rows", "$name under $mode");
}

# has_rows(QUERY, ROWS, NAME): they are stock's, under on and force.
sub has_rows
{
	my ($query, $rows, $name) = @_;
	local $Test::Builder::Level = $Test::Builder::Level + 1;

	return is(sql($node, "SELECT same_rows(\$q\$$query\$q\$, 'on'), same_rows(\$q\$$query\$q\$, 'force')"),
		"same rows: $rows|same rows: $rows", $name);
}

# receives(QUERY, RECEIVED, ROWS, NAME): the shards send only so many, under on.
sub receives
{
	my ($query, $received, $rows, $name) = @_;
	local $Test::Builder::Level = $Test::Builder::Level + 1;

	return is(
		sql($node,
			"SELECT sum((scan ->> 'Actual Rows')::numeric)::int, same_rows(\$q\$$query\$q\$, 'on')
			 FROM jsonb_path_query(plan_json(\$q\$$query\$q\$, 'ANALYZE, VERBOSE', 'on'),
			                       'strict \$.** ? (exists(\@.\"Remote SQL\"))') scan"),
		"$received|same rows: $rows", $name);
}

for my $mode ('on', 'force')
{
	is_shipped($SELF_JOIN, $mode, 50, 'the aggregate runs on the shards');
	is_shipped('SELECT id FROM accounts WHERE id IN (' . $SELF_JOIN =~ s/DISTINCT//r . ')', $mode, 3, 'also inside IN');
	is_shipped($SELF_JOIN =~ s/region/device/gr, $mode, 50, 'also for a type without min()');
}

features_apply($node, 'with a sharded right side');
applies($node, 'SELECT id FROM far_accounts a WHERE EXISTS (SELECT FROM local_events e WHERE e.account = a.id)',
	'SemiJoin', 6, 'foreign left side');
applies($node, 'SELECT * FROM events e WHERE NOT EXISTS (SELECT FROM accounts a WHERE e.account = a.id)',
	'SemiJoin', 9500, 'sharded left side');
my $far = $EXISTS =~ s/accounts/far_accounts/r;
is(sql($node, "SELECT same_rows('$far', 'force')"), 'same rows: 6', 'both sides foreign');
is(sql($node, "SELECT same_rows('$far FOR UPDATE', 'force')"), 'same rows: 6', 'FOR UPDATE of a foreign table');
my $update = 'UPDATE events e SET region = 2
	WHERE id < 50 AND EXISTS (SELECT FROM accounts a WHERE e.account = a.id) RETURNING id';
is( sql($node, $FORCE,
		"SELECT reason, same_rows('$update') FROM pg_semijoin_explain('$update') WHERE feature = 'build_left'"),
	'unsupported_output|same rows: 2', 'UPDATE of shards needs their whole rows');

run($node,
	'CREATE TABLE wanted AS SELECT i AS id, i::bigint AS wide, md5(i::text)::uuid AS device
	 FROM generate_series(5001, 5600) i UNION ALL SELECT NULL, NULL, NULL',
	'ANALYZE wanted');
my $absent = 'SELECT id FROM wanted w WHERE NOT EXISTS (SELECT FROM events e WHERE';
has_rows($EXISTS =~ s/EXISTS/NOT EXISTS/r, 4, 'an anti join to shards');
has_rows('DELETE FROM far_accounts a WHERE NOT EXISTS (SELECT FROM events e WHERE e.account = a.id) RETURNING id',
	4, 'DELETE from a foreign table');
receives("$absent e.id = w.id) AND id <= 5010", 10, 0, 'keys, with a left filter');
receives("$absent e.id = w.wide) AND id <= 5010", 10, 0, 'of another integer type');
receives("$absent e.id = w.id)", 600, 1, 'with a NULL key');
receives('SELECT * FROM wanted WHERE id IN (SELECT id FROM events)', 600, 600, 'a semi join to shards');
receives('SELECT region FROM wanted JOIN events USING (id) WHERE wide < 5021', 20, 20, 'an inner join');
receives('SELECT region FROM wanted w LEFT JOIN events e ON e.id = w.id AND e.id % 2 = 0 WHERE wide < 5021',
	10, 20, 'a left join with a remote condition');
receives("$absent e.device = w.device) AND id < 5004", 0, 3, 'uuid keys');
has_rows('SELECT * FROM wanted WHERE id NOT IN (SELECT id FROM events)', 0, 'NOT IN');
has_rows('SELECT * FROM wanted WHERE id IN (SELECT count(id) FROM events)', 0, 'a subquery that counts');

# The shard compares these columns otherwise than the coordinator does.
run($shards[0],
	"CREATE TABLE codes AS SELECT ('c' || g)::char(6) AS code, ('10.0.0.' || g)::inet AS addr,
	        ('v' || g || ' ')::varchar AS v, g AS n FROM generate_series(1, 200) g");
run($node,
	'CREATE FOREIGN TABLE codes (code text, addr text, v varchar, n int) SERVER shard0',
	"CREATE TABLE l AS SELECT code, addr, rtrim(v)::varchar AS v, n, current_schema()::text AS tenant,
	        date '2026-12-31' AS day FROM codes LIMIT 5",
	'ANALYZE l, codes');
has_rows('SELECT n FROM l WHERE code IN (SELECT code FROM codes)', 5, 'char(6) declared as text');
has_rows('SELECT n FROM l WHERE NOT EXISTS (SELECT FROM codes c WHERE c.addr = l.addr)', 0, 'inet declared as text');
has_rows('SELECT n FROM l WHERE v::bpchar IN (SELECT v FROM codes)', 5, 'varchar compared as bpchar');
has_rows('SELECT n FROM l WHERE NOT EXISTS (SELECT FROM codes c WHERE c.v::bpchar = l.v)', 0, 'the same in an anti join');

# Keys meet a column of another type as we would read it, and only in rows that stock reads.
run($shards[0],
	"CREATE TABLE mixed AS SELECT '0' || g AS id, 'a' AS kind FROM generate_series(1, 6000) g UNION ALL VALUES ('n/a', 'x')");
run($node, 'CREATE FOREIGN TABLE mixed (id int, kind text) SERVER shard0');
receives("SELECT * FROM wanted JOIN mixed USING (id) WHERE kind IN ('a', 'b', 'c', 'd', 'e', 'f', 'g') AND wide < 5011",
	10, 10, 'text declared as integer');

# postgres_fdw changes these settings while it prepares a remote query.
has_rows('SELECT n FROM l WHERE tenant = current_schema() AND n IN (SELECT n FROM codes)',
	5, 'a left filter that reads search_path');
{
	local $ENV{PGDATESTYLE} = 'German';
	has_rows("SELECT n FROM l WHERE day::text LIKE '31.12.%' AND NOT EXISTS (SELECT FROM codes c WHERE c.n = l.n)",
		0, 'a left filter that reads DateStyle');
}

run($node, map { "ALTER SERVER shard$_ OPTIONS (async_capable 'true')" } 0, 1);
applies($node, $EXISTS, 'Async Foreign Scan', 6, 'asynchronous shards');
receives("$absent e.id = w.id) AND id <= 5010", 10, 0, 'keys to asynchronous shards');
applies($node,
	'SELECT (SELECT count(*) FROM accounts a WHERE a.id < n AND EXISTS
	         (SELECT FROM events e WHERE e.account = a.id AND e.id > n)) FROM generate_series(10, 50, 20) n',
	'SemiJoin', 3, 'an early stop and a rescan with requests pending');

# Nothing enforces NOT NULL on a foreign table.
run($shards[0], 'INSERT INTO accounts VALUES (NULL)');
applies($node, 'SELECT id FROM local_events WHERE account NOT IN (SELECT id FROM far_accounts)',
	'Null-Aware Cond', 0, 'NOT IN sees a NULL in a foreign NOT NULL column');

done_testing();
