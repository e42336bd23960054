"""What it costs to leave the extension on: planning time, and short statements in pgbench."""

import math
import os
import re
import statistics
import subprocess
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace

from bench.context import WORKLOADS, Context, Group
from bench.datasets import named_queries
from bench.groups.headline import TPC_TARGETS
from bench.measure import Query
from bench.report import at_most, duration, times
from bench.server import MAX_RUNS, THOROUGH

PLANNING_SECONDS = 0.5
PGBENCH_PAIRS = 100
PGBENCH_TRANSACTIONS = 2000

SHORT_STATEMENTS = named_queries("cases/faults/short_statements.sql")
SHORT_PAIRS = 20
SHORT_TRANSACTIONS = 1000

SELF_JOIN = """SELECT a.account_id AS id FROM events a JOIN events b
    ON a.account_id = b.account_id AND a.region <> b.region"""
SUBLINKS = [
    "EXISTS (SELECT FROM payments p WHERE p.account_id = accounts.id AND p.amount > {i})",
    "NOT EXISTS (SELECT FROM events e WHERE e.account_id = accounts.id AND e.region > tier + {i})",
    "id NOT IN (SELECT account_id FROM payments WHERE amount > {i})",
    f"id + {{i}} IN ({SELF_JOIN})",
]


def many_sublinks(count: int, forms: list[str]) -> str:
    """Return a query with so many sublinks, taking the forms in turn."""
    tests = (forms[i % len(forms)].format(i=i) for i in range(count))
    return f"SELECT id FROM accounts WHERE {' AND '.join(tests)}"


def many_joins(count: int) -> str:
    """Return a DISTINCT over a chain of joins."""
    joins = (f"JOIN events e{i + 1} ON e{i + 1}.account_id = e{i}.region" for i in range(count))
    return f"SELECT DISTINCT e0.id FROM events e0 {' '.join(joins)}"


def nested_ctes(depth: int) -> str:
    """Return a self-join under a chain of CTEs."""
    chain = (f"c{i + 1} AS (SELECT id FROM c{i} WHERE id <> {i})" for i in range(depth))
    return f"WITH c0 AS ({SELF_JOIN}), {', '.join(chain)} SELECT DISTINCT id FROM c{depth}"


def nested_views(depth: int) -> str:
    """Return the statements that put a self-join under a chain of views."""
    chain = [SELF_JOIN, *(f"SELECT id FROM v{i} WHERE id <> {i}" for i in range(depth))]
    return ";".join(f"CREATE OR REPLACE TEMP VIEW v{i} AS {sql}" for i, sql in enumerate(chain))


VIEW_DEPTH = 100
LARGE = {
    "200_exists": many_sublinks(200, SUBLINKS[:1]),
    "200_not_in": many_sublinks(200, SUBLINKS[2:3]),
    "200_mixed_sublinks": many_sublinks(200, SUBLINKS),
    "50_joins": many_joins(50),
    "100_nested_ctes": nested_ctes(100),
    "100_nested_views": f"SELECT id FROM accounts WHERE id IN (SELECT id FROM v{VIEW_DEPTH})",
}


def report_planning(bench: Context, name: str, query: Query, target: float) -> None:
    """Print the best planning times off and on, taken in turns."""
    runs: dict[str, list[float]] = {"off": [], "on": []}
    deadline = time.monotonic() + PLANNING_SECONDS
    for run in range(MAX_RUNS):
        if run >= THOROUGH.min_runs and time.monotonic() > deadline:
            break
        for mode, seconds in runs.items():
            summary = bench.server.explain(replace(query, mode=mode), "COSTS OFF, SUMMARY")
            seconds.append(summary["Planning Time"] / 1000)
    stock, ours = min(runs["off"]), min(runs["on"])
    ratio = ours / stock
    bench.report.row(name, duration(stock), duration(ours), times(ratio), at_most(ratio, target))


def planning(bench: Context, _: list[str]) -> None:
    """Time the planning of each query that matches."""
    bench.report.table("Planning time", "Query", "Stock", "pg_semijoin", "Over stock", "Target")
    for name in [*TPC_TARGETS, *WORKLOADS]:
        report_planning(bench, name, bench.query(name), 2.5)


def large_queries(bench: Context, names: list[str]) -> None:
    """Time the planning of very large queries."""
    columns = ("Stock", "pg_semijoin", "Over stock", "Target")
    bench.report.table("Planning time of large queries", "Query", *columns)
    bench.server.session("workloads").execute(nested_views(VIEW_DEPTH))
    for name in names:
        report_planning(bench, name, Query("workloads", LARGE[name]), 3)


def transactions_per_second(arguments: list[str], options: str) -> float:
    """Run pgbench with one client."""
    command = ["pgbench", "--no-vacuum", "--random-seed=1", *arguments]
    output = subprocess.check_output(
        command, env=os.environ | {"PGOPTIONS": options}, text=True, stderr=subprocess.STDOUT
    )
    return float(re.findall(r"^tps = ([0-9.]+)", output, re.MULTILINE)[-1])


@contextmanager
def on_one_core(bench: Context, database: str) -> Iterator[None]:
    """Keep new clients and backends on one core.

    Waking a process on another core takes a time that varies by far more than the
    overhead that we look for, and would dilute it.  A server that others may be
    using is left as it is.
    """
    if os.environ.get("BENCH_HOST"):
        yield
        return
    pid_file = bench.server.session(database).value("SELECT pg_read_file('postmaster.pid')")
    before = {pid: os.sched_getaffinity(pid) for pid in (os.getpid(), int(pid_file.split()[0]))}
    try:
        for pid in before:
            os.sched_setaffinity(pid, {max(before[os.getpid()])})
        yield
    finally:
        for pid, cores in before.items():
            os.sched_setaffinity(pid, cores)


def median_interval(values: list[float]) -> tuple[float, float]:
    """Return a 95% confidence interval for the median, from the values' ranks."""
    outside = int(len(values) / 2 - 0.98 * math.sqrt(len(values)))
    ordered = sorted(values)
    return ordered[outside - 1], ordered[-outside]


def begin_pgbench_table(bench: Context, title: str) -> None:
    """Begin a table of report_pgbench()'s rows."""
    columns = ("Pairs", "Not loaded", "mode = on", "Median loss", "95% interval  ", "Target")
    bench.report.table(f"{title}, one client and its backend on one core", "Script", *columns)


def report_pgbench(
    bench: Context, name: str, arguments: list[str], pairs: int, target: float
) -> None:
    """Compare a server without the library to one with mode = on, in short pairs of runs.

    The last of pgbench's arguments is the database.
    """
    loaded = f"-c session_preload_libraries={bench.server.library} -c pg_semijoin.mode=on"
    rates: dict[str, list[float]] = {"": [], loaded: []}
    with on_one_core(bench, arguments[-1]):
        for pair in range(pairs):
            for options in sorted(rates, reverse=pair % 2 == 1):
                rates[options].append(transactions_per_second(arguments, options))
    losses = [1 - ours / stock for stock, ours in zip(rates[""], rates[loaded], strict=True)]
    loss = statistics.median(losses)
    low, high = median_interval(losses)
    bench.report.row(
        name,
        str(pairs),
        *(f"{statistics.median(rate):,.0f} tps" for rate in rates.values()),
        f"{loss:.1%}",
        f"{low:.1%} to {high:.1%}",
        (f"< {target:.0%}", loss < target),
    )


def pgbench(bench: Context, _: list[str]) -> None:
    """Measure what a statement loses that has nothing for us in it."""
    bench.server.prewarm("pgbench", ["pgbench_accounts", "pgbench_accounts_pkey"])
    begin_pgbench_table(bench, "pgbench")
    arguments = ["--select-only", f"--transactions={PGBENCH_TRANSACTIONS}", "pgbench"]
    report_pgbench(bench, "-S", arguments, PGBENCH_PAIRS, 0.02)


def short_statements(bench: Context, names: list[str]) -> None:
    """Measure what a short statement loses that we could rewrite, prepared or not."""
    bench.server.prewarm("faults", ["orders", "customers"])
    begin_pgbench_table(bench, "Short statements")
    script = bench.output / "short_statement.sql"
    for name in names:
        statement, _, protocol = name.rpartition("_")
        script.write_text(f"\\set id random(1, 3000)\n{SHORT_STATEMENTS[statement]}\n")
        arguments = [f"--file={script}", f"--protocol={protocol}"]
        arguments += [f"--transactions={SHORT_TRANSACTIONS}", "faults"]
        report_pgbench(bench, name, arguments, SHORT_PAIRS, 0.05)
    script.unlink()


SHORT_NAMES = [f"{name}_{how}" for name in SHORT_STATEMENTS for how in ("simple", "prepared")]
GROUPS = [
    Group("planning", ["planning"], planning),
    Group("large_queries", LARGE, large_queries),
    Group("pgbench", ["pgbench"], pgbench),
    Group("short_statements", SHORT_NAMES, short_statements),
]
