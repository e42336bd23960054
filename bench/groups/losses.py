"""The cases in which we could lose."""

from bench.context import Context, Group
from bench.datasets import named_queries
from bench.measure import Query, rows_verdict, time_ratio

CASES = named_queries("data/losses.sql")
INDEXED_Q20 = "tpch_indexed_q20"

# Our time over stock's, above which a query counts as slower.
NO_SLOWER = 1.1


def losses(bench: Context, names: list[str]) -> None:
    """Time each case, and say whether we changed its plan or declined."""
    columns = ("Plan", "Stock", "pg_semijoin", "Over stock", "Target        ", "Rows")
    bench.report.table("Where we could lose", "Case", *columns)
    for name in names:
        query = Query("cases", CASES[name]) if name in CASES else bench.query(name)
        plan = "changed" if bench.server.plan_changes(query) else "stock's"
        ours, stock = bench.server.duel(query, query.stock(), NO_SLOWER)
        against = (*time_ratio(ours, stock, NO_SLOWER), rows_verdict(ours, stock))
        bench.report.row(name, plan, str(stock), str(ours), *against)


GROUPS = [Group("losses", [INDEXED_Q20, *CASES], losses)]
