"""Parallel plans, partitions, and what a user could write by hand."""

from bench.context import WORKLOADS, Context, Group
from bench.measure import Query, rows_verdict, speedup

COLUMNS = ("Theirs", "pg_semijoin", "Speed-up", "Target        ", "Rows")
HAND_WRITTEN = ["distinct_on", "window", "grouped_join"]


def parallel(bench: Context, _: list[str]) -> None:
    """Time TPC-H q4 with the default parallel settings."""
    serial = bench.query("tpch_q4")
    query = serial.in_parallel()
    ours, stock, our_serial = bench.server.race(query, query.stock(), serial)
    bench.report.table("TPC-H q4 in parallel", "Against", *COLUMNS)
    for name, other, target in [("stock, parallel", stock, 2), ("ours, serial", our_serial, 1.4)]:
        verdict = rows_verdict(ours, other)
        bench.report.row(name, str(other), str(ours), *speedup(other, ours, target), verdict)


def partitioned(bench: Context, _: list[str]) -> None:
    """Time a workload with its right side in partitions."""
    query = Query("cases", WORKLOADS["small_exists_big"].replace("payments", "payments_by_range"))
    ours, stock = bench.server.race(query, query.stock())
    bench.report.table("small_exists_big over eight partitions", "Against", *COLUMNS)
    verdict = rows_verdict(ours, stock)
    bench.report.row("stock", str(stock), str(ours), *speedup(stock, ours, 1.5), verdict)


def hand_written(bench: Context, _: list[str]) -> None:
    """Time first_per_key against stock running each form that an expert would write."""
    forms = [bench.query(name).reference() for name in HAND_WRITTEN]
    ours, *others = bench.server.race(bench.query("first_per_key"), *forms)
    bench.report.table("first_per_key against hand-written forms on stock", "Form", *COLUMNS)
    for name, other in zip(HAND_WRITTEN, others, strict=True):
        verdict = rows_verdict(ours, other)
        bench.report.row(name, str(other), str(ours), *speedup(other, ours, 1), verdict)


GROUPS = [
    Group("parallel", ["parallel"], parallel),
    Group("partitioned", ["partitioned"], partitioned),
    Group("hand_written", ["hand_written"], hand_written),
]
