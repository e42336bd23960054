"""The TPC queries and the workloads: against stock, DuckDB and the scan floor."""

import re
from dataclasses import replace

from bench.context import Context, Group
from bench.measure import (
    TIME_LIMIT,
    PlanNode,
    Query,
    Timing,
    plan_nodes,
    rows_verdict,
    speedup,
    time_ratio,
)
from bench.report import Cell, size

# Times faster than stock.
TPC_TARGETS = {
    "tpcds_q95": 10,
    "tpcds_q94": 5,
    "tpcds_q16": 1.4,
    "tpcds_q37": 1.5,
    "tpcds_q82": 1.5,
    "tpch_q4": 3,
    "tpch_q21": 20,
}
TPC_TARGETS_FROM_18 = {"tpch_q4": 2}
WORKLOAD_TARGETS = {
    "self_join_in": 50,
    "self_join_distinct": 30,
    "small_exists_big": 2,
    "all_match_early": 20,
    "other_value_exists": 40,
    "first_per_key": 40,
    "first_per_key_tiebreak": 30,
    "first_per_key_tiebreak_or": 30,
    "not_in_nullable": 40,
    "first_per_key_left_join": 50,
    "distinct_over_join": 2,
    "delete_using": 30,
}

# Stock's time counts as no more than its limit: so q21 must take under 2 s
# where stock passes 40 s.
STOCK_LIMITS = {"tpch_q21": 40.0}
# A form with the same rows, where neither stock nor DuckDB may finish.
STAND_INS = {"delete_using": "delete_all_but_first"}
DUCKDB_TARGETS = {"tpcds_q95": 1.5}
FLOOR_TARGETS = {"tpcds_q94": 1.25, "tpch_q4": 1.25}

RIGHT_TABLES = {
    "tpcds_q95": ["web_sales", "web_returns"],
    "tpcds_q94": ["web_sales", "web_returns"],
    "tpcds_q16": ["catalog_sales", "catalog_returns"],
    "tpcds_q37": ["inventory", "date_dim", "catalog_sales"],
    "tpcds_q82": ["inventory", "date_dim", "store_sales"],
    "tpch_q4": ["lineitem"],
    "tpch_q21": ["lineitem"],
}

SUBLINK = re.compile(r"AND\s+(NOT\s+)?(EXISTS|\S+\s+IN)\s*\((?=\s*SELECT)", re.IGNORECASE)


def without_sublinks(sql: str) -> str:
    """Remove each "AND [NOT] EXISTS (...)" and "AND x IN (SELECT ...)"."""
    while match := SUBLINK.search(sql):
        end, depth = match.end(), 1
        while depth > 0:
            depth += {"(": 1, ")": -1}.get(sql[end], 0)
            end += 1
        sql = sql[: match.start()] + sql[end:]
    return sql


def floor_queries(name: str, query: Query) -> list[Query]:
    """Return the query's left side alone, and a count of each right table."""
    # q37 and q82 are plain joins, whose rows come from item.
    left = without_sublinks(query.sql) if SUBLINK.search(query.sql) else "SELECT count(*) FROM item"
    counts = [f"SELECT count(*) FROM {table}" for table in RIGHT_TABLES[name]]
    return [replace(query, sql=sql).reference() for sql in [left, *counts]]


def stock_query(bench: Context, name: str) -> Query:
    """Return the query for stock, sparing it a nested loop semi join in q95.

    Whether it picks one depends on the version and on ANALYZE's random sample.
    That plan takes ten times as long as its other one, which would flatter us.
    """
    stock = bench.query(name).stock(STOCK_LIMITS.get(name, TIME_LIMIT))
    if name == "tpcds_q95":
        nodes = plan_nodes(bench.server.explain(stock, "COSTS OFF")["Plan"])
        if any((n["Node Type"], n.get("Join Type")) == ("Nested Loop", "Semi") for n in nodes):
            bench.report.text("", "Stock runs q95 with enable_nestloop = off, which is faster.")
            return stock.under(enable_nestloop="off")
    return stock


def compare(bench: Context, name: str, target: float, *beside: Query) -> list[Timing]:
    """Print a query's row; return our timing, then those of the queries beside it."""
    query = bench.query(name)
    ours, stock, *others = bench.server.race(query, stock_query(bench, name), *beside)
    duck = bench.duckdb.time(query) if bench.duckdb else None
    against_duck: tuple[Cell, ...] = ("", "", "")
    if duck is not None:
        against_duck = (str(duck), *speedup(duck, ours, DUCKDB_TARGETS.get(name)))
    stand_ins = {"DuckDB": duck}
    if stock.timed_out and (form := STAND_INS.get(name)):
        stand_ins[form] = bench.server.race(bench.query(form).reference())[0]
    rows = rows_verdict(ours, stock, **stand_ins)
    bench.report.row(
        name, str(stock), str(ours), *speedup(stock, ours, target), *against_duck, rows
    )
    return [ours, *others]


def begin_table(bench: Context, title: str) -> None:
    """Begin a table of compare()'s rows."""
    duck = f"DuckDB {bench.duckdb.version}" if bench.duckdb else "DuckDB"
    columns = ("Stock", "pg_semijoin", "Speed-up", "Target over stock")
    bench.report.table(title, "Query", *columns, duck, "Speed-up", "Target over DuckDB", "Rows")


def tpc(bench: Context, names: list[str]) -> None:
    """Time the TPC queries, each in turns with the parts of its floor."""
    targets = TPC_TARGETS | (TPC_TARGETS_FROM_18 if bench.major_version >= 18 else {})
    begin_table(bench, "TPC-DS and TPC-H at scale 1, no indexes, work_mem = 64MB")
    timings = {
        name: compare(bench, name, targets[name], *floor_queries(name, bench.query(name)))
        for name in names
    }

    title = "The floor: the left side alone, plus count(*) over each right table"
    bench.report.table(title, "Query", "Left side", "Floor", "pg_semijoin", "Over floor", "Target")
    for name, (ours, left, *counts) in timings.items():
        floor = replace(left, seconds=left.seconds + sum(count.seconds for count in counts))
        against = time_ratio(ours, floor, FLOOR_TARGETS.get(name))
        bench.report.row(name, str(left), str(floor), str(ours), *against)


def workloads(bench: Context, names: list[str]) -> None:
    """Time the application queries."""
    begin_table(bench, "Application workloads, work_mem = 4MB")
    for name in names:
        compare(bench, name, WORKLOAD_TARGETS[name])


def rows_out(node: PlanNode) -> float:
    """Return how many rows a node produced over all its loops."""
    return float(node["Actual Rows"] * node["Actual Loops"])


def right_side(node: PlanNode) -> PlanNode | None:
    """Return what feeds a semi join, or the step that makes one's right side unique."""
    inputs: list[PlanNode] = [
        child for child in node.get("Plans", []) if "Subplan Name" not in child
    ]
    if node.get("Join Type") in ("Semi", "Right Semi"):
        return inputs[0 if node["Join Type"] == "Right Semi" else 1]
    makes_unique = node["Node Type"] == "Unique" or ("Group Key" in node and "Filter" not in node)
    return inputs[0] if makes_unique else None


def q95_work(bench: Context, _: list[str]) -> None:
    """Show what the rewrite saves q95's semi joins."""
    columns = ("Rows fed to semi joins", "Memory in hash tables", "Temporary files")
    bench.report.table("The work in TPC-DS q95", "Mode", *columns)
    for query in (stock_query(bench, "tpcds_q95").reference(), bench.query("tpcds_q95")):
        plan = bench.server.analyze(query)
        nodes = list(plan_nodes(plan))
        rows = sum(rows_out(side) for node in nodes if (side := right_side(node)))
        memory = sum(
            node.get(key, 0) for node in nodes for key in ("Peak Memory Usage", "Peak Memory")
        )
        written = plan["Temp Written Blocks"] * 8
        bench.report.row(query.mode, f"{rows:,.0f}", size(memory), size(written))


GROUPS = [
    Group("tpc", TPC_TARGETS, tpc),
    Group("q95_work", ["q95_work"], q95_work),
    Group("workloads", WORKLOAD_TARGETS, workloads),
]
