"""Decides whether a reply keeps the promise: stock's rows, columns, tags and errors."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from pgsession import CRASH, Reply

from generator.cases import Case
from generator.server import Server

# Data exceptions and "more than one row", and the messages of two more that a value raises.
DATA_ERRORS = ("22", "21000")
DATA_MESSAGES = ("value for domain ", "could not identify ")
# Any plan writes the same rows, so one of these may become another, but not vanish.
VIOLATIONS = ("23", "44000")
DENIED = "permission denied for "
EXPLAIN = "EXPLAIN (ANALYZE, VERBOSE, COSTS OFF, TIMING OFF, SUMMARY OFF) "
# What EXPLAIN calls a record's field when it cannot find the name.
NAMELESS_FIELD = re.compile(r"\)\.f\d\b")

# A case that stock finds slow is left out. One that only we find very slow has hung.
STOCK = ("pg_semijoin.mode = off", "statement_timeout = '250ms'")
PATIENCE = "statement_timeout = '20s'"


class Trial(NamedTuple):
    """One way to run cases, to be compared with stock."""

    mode: str
    explain: bool = False

    def settings(self, settings: Sequence[str]) -> list[str]:
        """Add this trial's own settings to a batch's."""
        return [*settings, f"pg_semijoin.mode = {self.mode}", PATIENCE]

    def run(self, server: Server, cases: Sequence[Case], settings: Sequence[str]) -> list[Reply]:
        """Run cases this way."""
        return server.run(cases, self.settings(settings), EXPLAIN if self.explain else "")

    def difference(self, case: Case, stock: Reply, ours: Reply) -> str:
        """Name what is wrong with our reply, if anything is."""
        if ours.sqlstate == CRASH:
            return "crash"
        if ours.sqlstate:
            return "" if _is_same_error(stock, ours) else f"new error {ours.sqlstate}"
        if self.explain:
            nameless = case.statement.explain and NAMELESS_FIELD.search(ours.text())
            return "wrong field name" if nameless else ""
        if is_data_error(stock) and not case.statement.keeps_errors:
            # We may have skipped the row that raised it.
            return ""
        if stock.sqlstate:
            return f"lost error {stock.sqlstate}"
        return result_difference(case, stock, ours)


def is_data_error(reply: Reply) -> bool:
    """Tell whether an error came from an expression on some row, which a plan may not meet."""
    return reply.sqlstate.startswith(DATA_ERRORS) or reply.error.startswith(DATA_MESSAGES)


def _is_same_error(stock: Reply, ours: Reply) -> bool:
    """Tell whether two errors are the same, but for which row or table was met first."""
    return (
        (ours.sqlstate, ours.error) == (stock.sqlstate, stock.error)
        or all(is_data_error(r) or r.sqlstate.startswith(VIOLATIONS) for r in (stock, ours))
        or all(reply.error.startswith(DENIED) for reply in (stock, ours))
    )


def result_difference(case: Case, stock: Reply, ours: Reply) -> str:
    """Name the way in which two replies without an error differ, if they do."""
    if ours.columns != stock.columns:
        return "different columns"
    if ours.results != stock.results:
        if case.statement.keeps_calls and ours.results[-1] != stock.results[-1]:
            return "different side effects"
        if case.statement.ordered or _unordered(case, ours) != _unordered(case, stock):
            return "different rows"
    return "different command tags" if ours.tags != stock.tags else ""


def is_same(case: Case, first: Reply, second: Reply) -> bool:
    """Tell whether two replies have the same error, or else the same result."""
    if first.sqlstate or second.sqlstate:
        return first.sqlstate == second.sqlstate
    return not result_difference(case, first, second)


def _unordered(case: Case, reply: Reply) -> list[list[tuple[bytes, ...]]]:
    """Sort each result's rows. Which FETCH returns a row depends on their order."""
    is_cursor = case.statement.sql.startswith("DECLARE") and not case.statement.is_write
    return [sorted(rows) for rows in ([reply.rows] if is_cursor else reply.results)]


def run_stock(server: Server, cases: Sequence[Case], settings: Sequence[str]) -> list[Reply]:
    """Run cases without us."""
    return server.run(cases, [*settings, *STOCK])
