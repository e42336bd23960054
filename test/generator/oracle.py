"""Decides whether a reply keeps the promise: stock's rows, columns, tags and errors."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from generator.cases import Case
from generator.server import CRASH, TIMEOUT, Server
from generator.wire import Reply

# Data exceptions and constraint violations depend on which rows a plan meets, and when.
DATA_ERRORS = ("22", "23")
DENIED = "permission denied for "
EXPLAIN = "EXPLAIN (ANALYZE, VERBOSE, COSTS OFF, TIMING OFF, SUMMARY OFF) "

# A case that stock finds slow is left out. One that only we find very slow has hung.
STOCK = ("pg_semijoin.mode = off", "statement_timeout = '250ms'")
PATIENCE = "statement_timeout = '20s'"

OTHER_STOCK_PLANS = (
    ("enable_nestloop = on", "enable_hashjoin = off", "enable_mergejoin = off"),
    ("enable_nestloop = off", "enable_hashjoin = on", "enable_mergejoin = off"),
    ("enable_nestloop = off", "enable_hashjoin = off", "enable_mergejoin = on"),
    ("enable_hashagg = off", "enable_sort = off"),
)
# The genetic optimizer, given no time to search, picks a join order by its seed.
GUESS = ("geqo = on", "geqo_threshold = 2", "geqo_pool_size = 2", "geqo_generations = 1")
JOIN_ORDERS = 20
SELF_JOIN_ELIMINATION_SINCE = 18


class Trial(NamedTuple):
    """One way to run cases, to be compared with stock."""

    mode: str
    explain: bool = False

    def run(self, server: Server, cases: Sequence[Case], settings: Sequence[str]) -> list[Reply]:
        """Run cases this way."""
        ours = [*settings, f"pg_semijoin.mode = {self.mode}", PATIENCE]
        return server.run(cases, ours, EXPLAIN if self.explain else "")

    def difference(self, case: Case, stock: Reply, ours: Reply) -> str:
        """Name what is wrong with our reply, if anything is."""
        if ours.sqlstate == CRASH:
            return "crash"
        if stock.sqlstate.startswith(DATA_ERRORS) and not ours.sqlstate.startswith("XX"):
            # We may have skipped the row that raised it.
            return ""
        if stock.error.startswith(DENIED) and ours.error.startswith(DENIED):
            # Which of two forbidden tables is named depends on the plan.
            return ""
        if ours.sqlstate and (ours.sqlstate, ours.error) != (stock.sqlstate, stock.error):
            return f"new error {ours.sqlstate}"
        if self.explain:
            return ""
        if stock.sqlstate:
            return "" if ours.sqlstate else f"lost error {stock.sqlstate}"
        return _result_difference(case, stock, ours)


def _result_difference(case: Case, stock: Reply, ours: Reply) -> str:
    if ours.headers != stock.headers:
        return "different columns"
    if ours.rows != stock.rows and (case.ordered or sorted(ours.rows) != sorted(stock.rows)):
        return "different rows"
    return "different command tags" if ours.tags != stock.tags else ""


def run_stock(server: Server, cases: Sequence[Case], settings: Sequence[str]) -> list[Reply]:
    """Run cases without us."""
    return server.run(cases, [*settings, *STOCK])


def _other_stock_plans(version: int) -> Iterator[tuple[str, ...]]:
    yield from OTHER_STOCK_PLANS
    if version >= SELF_JOIN_ELIMINATION_SINCE:
        yield ("enable_self_join_elimination = off",)
    for order in range(JOIN_ORDERS):
        for methods in OTHER_STOCK_PLANS:
            yield (*methods, *GUESS, f"geqo_seed = {order / JOIN_ORDERS}")


def stock_does_it_too(server: Server, case: Case, settings: Sequence[str], ours: Reply) -> bool:
    """Tell whether one of stock's other plans gives our reply.

    Which rows an expression meets depends on the plan, with us or without. And
    where stock's plans disagree about the rows, one of them has a fault.
    """
    if ours.sqlstate and not ours.sqlstate.startswith((*DATA_ERRORS, TIMEOUT)):
        return False
    # Only a data error depends on the join order; a bad order would excuse any timeout.
    is_data_error = ours.sqlstate.startswith(DATA_ERRORS)
    plans = _other_stock_plans(server.version) if is_data_error else OTHER_STOCK_PLANS
    others = (run_stock(server, [case], [*settings, *plan])[0] for plan in plans)
    return any(
        other.sqlstate == ours.sqlstate
        and (ours.sqlstate or not _result_difference(case, other, ours))
        for other in others
    )
