"""Subqueries that core runs for each outer row: in TPC queries, and against memory and size."""

from dataclasses import replace

from bench.context import Context, Group
from bench.groups.scaling import WORK_MEMS, report_spread
from bench.measure import TIME_LIMIT, Bound, Query, Timing, rows_verdict, speedup, time_ratio
from bench.report import at_most, size, times
from bench.server import BRIEF, ONCE

CORRELATED = [
    *(f"tpcds_q{number}" for number in (1, 6, 30, 32, 35, 41, 81, 92)),
    *(f"tpch_q{number}" for number in (2, 17, 20)),
]
CORRELATED_SECONDS = 2
CORRELATED_SPEEDUP = 5

# Core expects one outer row in these, and picks nested loops.
NESTED_LOOPS = [f"tpcds_q{number}" for number in (4, 11, 14, 74)]
OVER_HASH_JOINS = 1.5

# A query over tables at two sizes, and a form that gives stock the same rows in good time.
GROWING = {
    "exists_under_or": (
        """SELECT count(*) FROM parents_x{n} p WHERE tier = 0
            OR EXISTS (SELECT FROM children_x{n} c WHERE c.parent_id = p.id AND c.size < p.tier)""",
        """SELECT count(*) FROM parents_x{n} p LEFT JOIN
            (SELECT parent_id, min(size) FROM children_x{n} GROUP BY 1) c ON c.parent_id = p.id
            WHERE tier = 0 OR c.min < p.tier""",
    ),
    "scalar_aggregate": (
        """SELECT sum((SELECT sum(size) FROM children_x{n} c WHERE c.parent_id = p.id))
            FROM parents_x{n} p""",
        "SELECT sum(size) FROM children_x{n} c JOIN parents_x{n} p ON c.parent_id = p.id",
    ),
    "not_in_under_or": (
        """SELECT count(*) FROM parents_x{n}
            WHERE tier = 0 OR id NOT IN (SELECT parent_id FROM children_x{n})""",
        """SELECT count(*) FROM parents_x{n} p LEFT JOIN
            (SELECT DISTINCT parent_id FROM children_x{n}) c ON c.parent_id = p.id
            WHERE tier = 0 OR c.parent_id IS NULL""",
    ),
}
MEMORY_SPREAD = 5
TENFOLD, TENFOLD_IF_ONLY_IT_SPILLS = 12, 15
SMALL_LIMIT = 3.0

FIVE_COLUMNS = """SELECT count(*) FROM wanted_x{n}
    WHERE (a, b, c, d, e) NOT IN (SELECT a, b, c, d, e FROM stocked_x{n})"""
FIVE_COLUMNS_BY_HAND = """SELECT count(*) FROM
    (SELECT * FROM wanted_x{n} EXCEPT ALL SELECT * FROM stocked_x{n}) s"""


def correlated(bench: Context, names: list[str]) -> None:
    """Time the TPC queries with a correlated subquery; stop stock once the target is shown."""
    columns = ("Stock", "pg_semijoin", "Target       ", "Speed-up", "Target        ", "Rows")
    bench.report.table("TPC queries with correlated subqueries, no indexes", "Query", *columns)
    for name in names:
        query = bench.query(name)
        [ours] = bench.server.race(query.within(CORRELATED_SECONDS * 2), effort=BRIEF)
        limit = CORRELATED_SECONDS if ours.timed_out else ours.seconds * CORRELATED_SPEEDUP * 1.05
        [stock] = bench.server.race(query.stock(limit), effort=BRIEF)
        duck = None
        if bench.duckdb and stock.timed_out and not ours.timed_out:
            duck = bench.duckdb.time(query, ONCE, TIME_LIMIT)
        bench.report.row(
            name,
            str(stock),
            str(ours),
            (f"< {CORRELATED_SECONDS} s", ours.seconds < CORRELATED_SECONDS),
            *speedup(stock, ours, CORRELATED_SPEEDUP),
            rows_verdict(ours, stock, DuckDB=duck),
        )


def nested_loops(bench: Context, names: list[str]) -> None:
    """Time the TPC queries with a misjudged nested loop, against stock forbidden to use one."""
    columns = ("Stock", "pg_semijoin", "Over stock", "Target         ", "Rows")
    bench.report.table("Against stock with enable_nestloop = off", "Query", *columns)
    for name in names:
        query = bench.query(name)
        by_hand = query.reference().under(enable_nestloop="off")
        ours, stock = bench.server.duel(query, by_hand, Bound(OVER_HASH_JOINS), BRIEF)
        against = (*time_ratio(ours, stock, OVER_HASH_JOINS), rows_verdict(ours, stock))
        bench.report.row(name, str(stock), str(ours), *against)


def expected_rows(bench: Context, database: str, sql: str) -> Timing:
    """Run a form that suits stock, for its rows."""
    return bench.server.run(Query(database, sql).reference().under(work_mem="256MB"))


def lookup_memory(bench: Context, names: list[str]) -> None:
    """Time each lookup with ever more memory."""
    for name in names:
        sql, by_hand = (form.format(n=1) for form in GROWING[name.removesuffix("_memory")])
        queries = [Query("cases", sql, limit=SMALL_LIMIT).under(work_mem=m) for m in WORK_MEMS]
        timings = bench.server.race(*queries, effort=BRIEF)
        expected = expected_rows(bench, "cases", by_hand)
        bench.report.table(name, "work_mem", "Rows", "pg_semijoin", "Target       ")
        for work_mem, ours in zip(WORK_MEMS, timings, strict=True):
            bench.report.row(work_mem, rows_verdict(ours, expected), str(ours), "")
        report_spread(bench, timings, MEMORY_SPREAD)


def report_tenfold(bench: Context, name: str, query: Query, by_hand: str) -> None:
    """Print the row for a query at its two sizes."""
    small, large = (replace(query, sql=query.sql.format(n=n)) for n in (1, 10))
    [once] = bench.server.race(small.within(SMALL_LIMIT), effort=BRIEF)
    if once.timed_out:
        bench.report.row(name, str(once), "not run", "", (f"<= {TENFOLD}x", False), "", "")
        return
    limit = max(1, once.seconds * TENFOLD_IF_ONLY_IT_SPILLS * 2)
    tenfold, once = bench.server.duel(large.within(limit), small, Bound(TENFOLD), BRIEF)
    ratio, target, spilled = tenfold.seconds / once.seconds, TENFOLD, ""
    if ratio > TENFOLD and not tenfold.timed_out:
        blocks = [bench.server.analyze(each)["Temp Written Blocks"] for each in (small, large)]
        spilled = "; ".join(size(count * 8) for count in blocks)
        if blocks[1] and not blocks[0]:
            target = TENFOLD_IF_ONLY_IT_SPILLS
    verdict = at_most(ratio, target, lower_bound=tenfold.timed_out)
    rows = rows_verdict(tenfold, expected_rows(bench, query.database, by_hand.format(n=10)))
    bench.report.row(name, str(once), str(tenfold), times(ratio), verdict, spilled, rows)


def lookup_growth(bench: Context, names: list[str]) -> None:
    """Time each lookup, and a wide NOT IN, on ten times the data."""
    columns = ("Data x1", "Data x10", "Ratio", "Target        ", "Spilled, if slow", "Rows")
    bench.report.table(
        "Lookups on ten times the data, work_mem = 4MB unless stated", "Query", *columns
    )
    for name in names:
        if forms := GROWING.get(name.removesuffix("_x10")):
            report_tenfold(bench, name, Query("cases", forms[0]), forms[1])
        else:
            # With more memory, stock would hash the subquery.
            query = Query("faults", FIVE_COLUMNS).under(work_mem="64kB")
            report_tenfold(bench, name, query, FIVE_COLUMNS_BY_HAND)


GROUPS = [
    Group("tpc_correlated", CORRELATED, correlated),
    Group("tpc_nested_loops", NESTED_LOOPS, nested_loops),
    Group("lookup_memory", [f"{name}_memory" for name in GROWING], lookup_memory),
    Group(
        "lookup_growth", [f"{name}_x10" for name in [*GROWING, "wide_not_in_64kB"]], lookup_growth
    ),
]
