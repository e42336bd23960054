"""How time moves with rows per key, with memory, and with the size of the data."""

from bench.context import VARIANTS, WORKLOADS, Context, Group
from bench.measure import Bound, Query, Timing, plan_nodes, rows_verdict, time_ratio
from bench.plot import log_log_svg
from bench.report import at_most, size, times

# Stock is here only to show a trend, so it is stopped early.
TREND_LIMIT = 5.0
ROWS_PER_KEY = [10, 100, 1000, 10000]
WORK_MEMS = ["1MB", "4MB", "16MB", "64MB", "256MB"]

HASH_MEM_MULTIPLIER = 2
HASH_MEM_KB = 4096 * HASH_MEM_MULTIPLIER

SPILL_TARGET = 1.2
SPILLING = """SELECT count(*), max(name) FROM parents_x10 p
    WHERE {test} (SELECT FROM children_x10 c WHERE c.parent_id = p.id)"""
GROWING = {
    "exists_x10": """SELECT count(*), max(name) FROM parents_x{n} p
        WHERE tier = 0 AND EXISTS (SELECT FROM children_x{n} c WHERE c.parent_id = p.id)""",
    "summary_x10": """SELECT count(*), sum(id) FROM children_x{n} a WHERE NOT EXISTS
        (SELECT FROM children_x{n} b WHERE b.parent_id = a.parent_id AND b.size < a.size)""",
    "not_in_x10": """SELECT count(*) FROM parents_x{n}
        WHERE id NOT IN (SELECT parent_id FROM children_x{n})""",
}

# summary_x10 spills only at the larger size.  With less memory, it does at both.
BOTH_SPILL = "summary_x10_at_512kB"
SMALL_HASH_MEM_KB = 512 * HASH_MEM_MULTIPLIER
GROWING[BOTH_SPILL] = GROWING["summary_x10"]


def report_spread(bench: Context, timings: list[Timing], target: float) -> None:
    """Close a table with our slowest time over our fastest."""
    ordered = sorted(timings, key=lambda timing: timing.seconds)
    bench.report.row("slowest over fastest", "", *time_ratio(ordered[-1], ordered[0], target))


def stock_until_limit(bench: Context, queries: list[Query]) -> list[Timing]:
    """Time stock on ever harder queries, giving up at the first that passes the limit."""
    timings: list[Timing] = []
    for query in queries:
        timings += bench.server.race(query.stock(TREND_LIMIT))
        if timings[-1].timed_out:
            break
    return timings


def rows_per_key(bench: Context, _: list[str]) -> None:
    """Time first_per_key over 400,000 rows with ever fewer keys, and plot it."""

    def over_each_table(sql: str) -> list[Query]:
        return [Query("cases", sql.replace("events", f"events_{n}_per_key")) for n in ROWS_PER_KEY]

    queries = over_each_table(WORKLOADS["first_per_key"])
    ours = bench.server.race(*queries)
    stock = stock_until_limit(bench, queries)

    title = "first_per_key over 400,000 rows"
    bench.report.table(title, "Rows per key", "Stock", "pg_semijoin", "Rows")
    for i, by_hand in enumerate(over_each_table(VARIANTS["grouped_join"])):
        theirs = stock[min(i, len(stock) - 1)]
        stand_in = bench.server.race(by_hand.reference())[0] if theirs.timed_out else None
        verdict = rows_verdict(ours[i], theirs, grouped_join=stand_in)
        shown = str(theirs) if i < len(stock) else "not run"
        bench.report.row(f"{ROWS_PER_KEY[i]:,}", shown, str(ours[i]), verdict)
    report_spread(bench, ours, 1.5)

    series = {f"PostgreSQL {bench.major_version}": stock, "with pg_semijoin": ours}
    plot = log_log_svg(title, "rows per key", ROWS_PER_KEY, series)
    (bench.output / "rows-per-key.svg").write_text(plot)


def not_in_memory(bench: Context, _: list[str]) -> None:
    """Time NOT IN on both sides of the work_mem at which stock stops hashing."""
    queries = [bench.query("not_in_nullable").under(work_mem=value) for value in WORK_MEMS[::-1]]
    ours = bench.server.race(*queries)
    stock = stock_until_limit(bench, queries)
    bench.report.table("not_in_nullable", "work_mem", "Stock", "pg_semijoin", "Rows")
    for i, query in enumerate(queries):
        shown = str(stock[i]) if i < len(stock) else "not run"
        verdict = rows_verdict(ours[i], stock[0])
        bench.report.row(query.settings["work_mem"], shown, str(ours[i]), verdict)
    report_spread(bench, ours, 3)


def join_counter(bench: Context, query: Query, counter: str) -> int:
    """Run a query; return the greatest value of a counter of our joins, or 0 for none."""
    nodes = plan_nodes(bench.server.analyze(query))
    ours = (node for node in nodes if node.get("Custom Plan Provider") == "SemiJoin")
    return max((int(node.get(counter, 0)) for node in ours), default=0)


def with_hash_mem(sql: str, mode: str, kilobytes: int) -> Query:
    """Return a query whose hash tables may each take so much memory."""
    work_mem = max(kilobytes // HASH_MEM_MULTIPLIER, 64)
    settings = {"work_mem": f"{work_mem}kB", "hash_mem_multiplier": str(HASH_MEM_MULTIPLIER)}
    return Query("cases", sql, mode, settings)


def spill(bench: Context, _: list[str]) -> None:
    """Force the join with a tenth of the memory that it takes when it has plenty."""
    columns = ("Wants", "Limit", "Batches", "Stock", "pg_semijoin", "Over stock", "Target", "Rows")
    bench.report.table("The left side at ten times its memory, forced", "Join", *columns)
    for name, test in [("semi", "EXISTS"), ("anti", "NOT EXISTS")]:
        sql = SPILLING.format(test=test)
        wants = join_counter(bench, with_hash_mem(sql, "force", 1024 * 1024), "Peak Memory")
        query = with_hash_mem(sql, "force", wants // 10)
        ours, stock = bench.server.duel(query, query.stock(), Bound(SPILL_TARGET))
        memory = (size(wants), size(wants // 10), str(join_counter(bench, query, "Batches")))
        against = (*time_ratio(ours, stock, SPILL_TARGET), rows_verdict(ours, stock))
        bench.report.row(name, *memory, str(stock), str(ours), *against)


def ten_times(bench: Context, names: list[str]) -> None:
    """Time each kind of join over 400,000 and 4,000,000 right rows."""
    columns = ("Data x1", "Data x10", "Ratio", "Target", "Peak memory", "Target", "Rows")
    bench.report.table("Ten times the data, work_mem = 4MB unless stated", "Query", *columns)
    for name in names:
        limit = SMALL_HASH_MEM_KB if name == BOTH_SPILL else HASH_MEM_KB
        small, large = (with_hash_mem(GROWING[name].format(n=n), "on", limit) for n in (1, 10))
        roomy_stock = large.reference().under(work_mem="1GB")
        once, tenfold, stock = bench.server.race(small, large, roomy_stock)
        ratio = tenfold.seconds / once.seconds
        peak = 0 if tenfold.timed_out else join_counter(bench, large, "Peak Memory")
        bench.report.row(
            name,
            str(once),
            str(tenfold),
            times(ratio),
            at_most(ratio, 12, lower_bound=tenfold.timed_out),
            size(peak) if peak else "no SemiJoin",
            (f"<= {size(limit)}", peak <= limit if peak else None),
            rows_verdict(tenfold, stock),
        )


GROUPS = [
    Group("rows_per_key", ["rows_per_key"], rows_per_key),
    Group("not_in_memory", ["not_in_memory"], not_in_memory),
    Group("spill", ["spill"], spill),
    Group("ten_times", GROWING, ten_times),
]
