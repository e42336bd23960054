"""What it costs to leave the extension on: planning time, and pgbench -S."""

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
from bench.groups.headline import TPC_TARGETS
from bench.measure import MAX_RUNS, MIN_RUNS, Query
from bench.report import at_most, duration, times

PLANNING_SECONDS = 0.5
PGBENCH_PAIRS = 100
PGBENCH_TRANSACTIONS = 2000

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
        if run >= MIN_RUNS and time.monotonic() > deadline:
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


def transactions_per_second(options: str) -> float:
    """Run pgbench -S with one client."""
    command = ["pgbench", "-S", "-n", "-t", str(PGBENCH_TRANSACTIONS), "pgbench"]
    output = subprocess.check_output(command, env=os.environ | {"PGOPTIONS": options}, text=True)
    return float(re.findall(r"^tps = ([0-9.]+)", output, re.MULTILINE)[-1])


@contextmanager
def on_one_core(bench: Context) -> Iterator[None]:
    """Keep new clients and backends on one core.

    Waking a process on another core takes a time that varies by far more than the
    overhead that we look for, and would dilute it.
    """
    pid_file = bench.server.session("pgbench").value("SELECT pg_read_file('postmaster.pid')")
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


def pgbench(bench: Context, _: list[str]) -> None:
    """Compare a server without the library to one with mode = on, in short pairs of runs."""
    bench.server.session("pgbench").execute(
        "SELECT pg_prewarm('pgbench_accounts'), pg_prewarm('pgbench_accounts_pkey')"
    )
    loaded = "-c session_preload_libraries=pg_semijoin -c pg_semijoin.mode=on"
    rates: dict[str, list[float]] = {"": [], loaded: []}
    with on_one_core(bench):
        for pair in range(PGBENCH_PAIRS):
            for options in sorted(rates, reverse=pair % 2 == 1):
                rates[options].append(transactions_per_second(options))
    losses = [1 - ours / stock for stock, ours in zip(rates[""], rates[loaded], strict=True)]
    loss = statistics.median(losses)
    low, high = median_interval(losses)

    columns = ("Not loaded", "mode = on", "Median loss", "95% interval ", "Target")
    bench.report.table("pgbench -S, one client and its backend on one core", "Pairs", *columns)
    bench.report.row(
        str(PGBENCH_PAIRS),
        *(f"{statistics.median(rate):,.0f} tps" for rate in rates.values()),
        f"{loss:.1%}",
        f"{low:.1%} to {high:.1%}",
        ("< 2%", loss < 0.02),
    )


GROUPS = [
    Group("planning", ["planning"], planning),
    Group("large_queries", LARGE, large_queries),
    Group("pgbench", ["pgbench"], pgbench),
]
