"""The cases in which we could lose."""

from bench.context import Context, Group
from bench.datasets import named_blocks, named_queries
from bench.measure import RIGHT_ESTIMATES, WRONG_ESTIMATES, Bound, Query, rows_verdict, time_ratio
from bench.server import BRIEF

CASES = named_queries("data/losses.sql")
INDEXED_Q20 = "tpch_indexed_q20"

# Our time over stock's, above which a query counts as slower.
NO_SLOWER = 1.1

TRAPS = {
    name: Query.of(database, block)
    for database, path in [
        ("losses", "cases/losses/queries.sql"),
        ("orm", "cases/orm/losses.sql"),
        ("faults", "cases/faults/queries.sql"),
    ]
    for name, block in named_blocks(path).items()
}
TRAPS["page_by_pk_no_fk"] = Query.of(
    "orm_no_fk", named_blocks("cases/orm/queries.sql")["django_distinct_page_by_pk"]
)
TRAP_LIMIT = 5.0

# What a lookup, a cache or a set of keys may lose while it measures.
CLOCKED = {
    name: (Query.of(folder, block), bound)
    for folder in ("indexed", "joined")
    for file, bound in [("losses", Bound(1.25, 0.001)), ("limits", WRONG_ESTIMATES)]
    for name, block in named_blocks(f"cases/{folder}/{file}.sql").items()
}


def losses(bench: Context, names: list[str]) -> None:
    """Time each case, and say whether we changed its plan or declined."""
    columns = ("Plan", "Stock", "pg_semijoin", "Over stock", "Target        ", "Rows")
    bench.report.table("Where we could lose", "Case", *columns)
    for name in names:
        query = Query("cases", CASES[name]) if name in CASES else bench.query(name)
        plan = "changed" if bench.server.plan_changes(query) else "stock's"
        ours, stock = bench.server.duel(query, query.stock(), Bound(NO_SLOWER))
        against = (*time_ratio(ours, stock, NO_SLOWER), rows_verdict(ours, stock))
        bench.report.row(name, plan, str(stock), str(ours), *against)


def loss_traps(bench: Context, names: list[str]) -> None:
    """Hold each case to the tighter bound on losses, even where its estimates are wrong."""
    columns = ("Stock", "pg_semijoin", "Over stock", f"{'Target':24}", "Rows")
    bench.report.table("Traps for a careless plan", f"{'Case':36}", *columns)
    for name in names:
        base = name.removesuffix("_parallel")
        query = TRAPS.get(base) or bench.query(base)
        query = (query if name == base else query.in_parallel()).within(TRAP_LIMIT)
        ours, stock = bench.server.duel(query, query.stock(TRAP_LIMIT), RIGHT_ESTIMATES, BRIEF)
        against = (time_ratio(ours, stock, None)[0], RIGHT_ESTIMATES.judge(ours, stock))
        bench.report.row(name, str(stock), str(ours), *against, rows_verdict(ours, stock))


def clocked_losses(bench: Context, names: list[str]) -> None:
    """Time each case against stock.  No run learns from the one before it."""
    columns = ("Stock", "pg_semijoin", "Over stock", f"{'Target':24}", "Rows")
    bench.report.table("Where a run-time feature could lose", f"{'Case':36}", *columns)
    for name in names:
        query, bound = CLOCKED[name]
        ours, stock = bench.server.duel(query, query.stock(), bound, BRIEF)
        against = (time_ratio(ours, stock, None)[0], bound.judge(ours, stock))
        bench.report.row(name, str(stock), str(ours), *against, rows_verdict(ours, stock))


def serial_and_parallel(name: str) -> list[str]:
    """Name a case's runs.  A write never has a parallel plan."""
    return [name] if name in TRAPS and TRAPS[name].writes else [name, f"{name}_parallel"]


TRAP_NAMES = [run for name in [*TRAPS, "tpcds_q97"] for run in serial_and_parallel(name)]
GROUPS = [
    Group("losses", [INDEXED_Q20, *CASES], losses),
    Group("loss_traps", TRAP_NAMES, loss_traps),
    *(
        Group(group, [n for n, (q, _) in CLOCKED.items() if q.database == folder], clocked_losses)
        for group, folder in [("lookup_losses", "indexed"), ("key_losses", "joined")]
    ),
]
