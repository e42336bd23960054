"""The pages that TPC-DS reads from its partitions; see BENCH_BUFFERS in bench/run."""

import json
from dataclasses import replace
from statistics import geometric_mean

from bench.context import Context, Group
from bench.datasets import TPC_QUERY_COUNTS
from bench.measure import Query, Timing, speedup
from bench.report import times

CASES = [f"tpcds_partitioned_q{n}_pages" for n in range(1, TPC_QUERY_COUNTS["tpcds"] + 1)]


def run_once(bench: Context, query: Query) -> tuple[Timing, int | None]:
    """Return the time, and the pages that were not in shared buffers, unless it is stopped."""
    explain = "EXPLAIN (ANALYZE, BUFFERS, TIMING OFF, FORMAT JSON)"
    timing = bench.server.run(replace(query, sql=f"{explain} {query.sql}"))
    if timing.rows is None:
        return timing, None
    return timing, json.loads(timing.rows[0])[0]["Plan"]["Shared Read Blocks"]


def pages(bench: Context, names: list[str]) -> None:
    """Print a row for each query, and the totals over those that both sides finish."""
    columns = ("Stock", "pg_semijoin", "Speed-up", "Stock's pages", "Our pages")
    bench.report.table("Pages read into shared buffers, in one run", f"{'Query':28}", *columns)
    gains, stock_total, our_total = [], 0, 0
    for name in names:
        query = bench.query(name.removesuffix("_pages")).stock()
        stock, stock_pages = run_once(bench, query)
        ours, our_pages = run_once(bench, replace(query, mode="on"))
        counts = ("" if count is None else f"{count:,}" for count in (stock_pages, our_pages))
        bench.report.row(name, str(stock), str(ours), speedup(stock, ours)[0], *counts)
        if stock_pages is not None and our_pages is not None:
            gains.append(stock.seconds / ours.seconds)
            stock_total += stock_pages
            our_total += our_pages
    if gains:
        totals = (times(geometric_mean(gains)), f"{stock_total:,}", f"{our_total:,}")
        bench.report.row(f"{len(gains)} that both finish", "", "", *totals)


GROUPS = [Group("pages", CASES, pages, by_default=False)]
