"""A semi and an anti join whose right side is on two postgres_fdw shards, over loopback."""

import secrets
import socket
import subprocess

from pgsession import Session, connect

from bench.context import Context, Group
from bench.datasets import BENCH
from bench.measure import Query, plan_nodes, rows_verdict, speedup
from bench.report import at_most
from bench.server import BRIEF

SHARDS = 2
CUSTOMERS_PER_SHARD = 250_000
ORDERS_PER_SHARD = 1_000_000

SPEEDUP = 10
RECEIVED_OVER_MATCHING = 2

JOIN = """SELECT count(*), sum(customer_id) FROM watched w
    WHERE {test} (SELECT FROM sharded_orders o WHERE o.customer_id = w.customer_id)"""
TESTS = {"shards_semi": "EXISTS", "shards_anti": "NOT EXISTS"}
MATCHING = """SELECT count(*) FROM sharded_orders
    WHERE customer_id = ANY (ARRAY(SELECT customer_id FROM watched))"""

DROP = "DROP TABLE IF EXISTS sharded_orders; DROP EXTENSION IF EXISTS postgres_fdw CASCADE"
CREATE = """CREATE EXTENSION postgres_fdw;
    CREATE TABLE sharded_orders (id int, customer_id int) PARTITION BY RANGE (customer_id)"""


def free_port() -> int:
    """Return a port on loopback that nothing listens on."""
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return int(listener.getsockname()[1])


def add_shard(coordinator: Session, number: int) -> None:
    """Start and fill a shard, and make it a partition."""
    name, port, password = f"shard{number}", free_port(), secrets.token_hex()
    first = number * CUSTOMERS_PER_SHARD
    directory = subprocess.check_output([BENCH / "start-shard", name, str(port)], text=True)
    with connect("postgres", directory.strip(), port) as shard:
        shard.execute(
            f"""ALTER ROLE postgres PASSWORD '{password}';
            CREATE UNLOGGED TABLE orders AS
            SELECT g AS id, {first} + g % {CUSTOMERS_PER_SHARD} AS customer_id
            FROM generate_series(1, {ORDERS_PER_SHARD}) g;
            CREATE INDEX ON orders (customer_id)"""
        )
        shard.execute("VACUUM (FREEZE, ANALYZE) orders")
    coordinator.execute(
        f"""CREATE SERVER {name} FOREIGN DATA WRAPPER postgres_fdw
            OPTIONS (host '127.0.0.1', port '{port}', dbname 'postgres');
        CREATE USER MAPPING FOR CURRENT_USER SERVER {name}
            OPTIONS (user 'postgres', password '{password}');
        CREATE FOREIGN TABLE orders_on_{name} PARTITION OF sharded_orders
            FOR VALUES FROM ({first}) TO ({first + CUSTOMERS_PER_SHARD})
            SERVER {name} OPTIONS (table_name 'orders')"""
    )


def rows_received(bench: Context, query: Query) -> int:
    """Run a query, and count the rows that came from the shards."""
    scans = (n for n in plan_nodes(bench.server.analyze(query)) if n["Node Type"] == "Foreign Scan")
    received: float = sum(
        (scan["Actual Rows"] + scan.get("Rows Removed by Filter", 0)) * scan["Actual Loops"]
        for scan in scans
    )
    return round(received)


def shards(bench: Context, names: list[str]) -> None:
    """Time the joins against stock's default plan."""
    session = bench.server.session("keys")
    try:
        session.execute(f"{DROP}; {CREATE}")
        for number in range(SHARDS):
            add_shard(session, number)
        session.execute("ANALYZE sharded_orders")
        matching = int(session.value(MATCHING))

        columns = ("Stock", "pg_semijoin", "Speed-up", "Target        ", "Matching", "Received")
        title = "1,000 left rows against two million indexed rows on two shards"
        bench.report.table(title, "Join", *columns, "Target       ", "Rows")
        for name in names:
            query = Query("keys", JOIN.format(test=TESTS[name]))
            ours, stock = bench.server.race(query, query.stock(), effort=BRIEF)
            received = rows_received(bench, query)
            bench.report.row(
                name,
                str(stock),
                str(ours),
                *speedup(stock, ours, SPEEDUP),
                f"{matching:,}",
                f"{received:,}",
                at_most(received / matching, RECEIVED_OVER_MATCHING),
                rows_verdict(ours, stock),
            )
    finally:
        session.execute(DROP)


GROUPS = [Group("shards", TESTS, shards)]
