"""A query, its timing and its plan, and the verdicts on them."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from decimal import Decimal
from typing import Any

from bench.datasets import Block
from bench.report import ROWS_DIFFER, Cell, at_least, at_most, duration, times

PlanNode = dict[str, Any]

TIME_LIMIT = 20.0
REFERENCE_LIMIT = 120.0


@dataclass(frozen=True)
class Query:
    """A query and the conditions under which it runs.

    "setup" runs first, in the same transaction.  "rival" is an update that another session
    commits once the query waits for it, and that undoes itself when run again.  A write's rows
    are the "outcome" of its table, which has the alias t.
    """

    database: str
    sql: str
    mode: str = "on"
    settings: dict[str, str] = field(default_factory=dict)
    limit: float = TIME_LIMIT
    user_may_limit: bool = False
    setup: str = ""
    rival: str = ""
    outcome: str = "count(*), sum(hashtext(t::text))"

    @staticmethod
    def of(database: str, block: Block) -> "Query":
        """Return the query for a block of a file."""
        return Query(database, block.sql, setup=block.setup, rival=block.rival)

    def within(self, seconds: float) -> "Query":
        """Return the query with another time limit."""
        return replace(self, limit=seconds)

    def under(self, **settings: str) -> "Query":
        """Return the query with more settings."""
        return replace(self, settings=self.settings | settings)

    def after(self, setup: str) -> "Query":
        """Return the query with one more statement at the end of its set-up."""
        return replace(self, setup="; ".join(filter(None, [self.setup, setup])))

    def in_parallel(self) -> "Query":
        """Return the query with PostgreSQL's default parallel settings."""
        return self.under(max_parallel_workers_per_gather="2")

    def stock(self, limit: float = TIME_LIMIT) -> "Query":
        """Return the query with pg_semijoin off, as a rival that the user may cut short."""
        return replace(self, mode="off", limit=limit, user_may_limit=True)

    def reference(self) -> "Query":
        """Return the query with pg_semijoin off, where its time or rows are needed in full."""
        return replace(self, mode="off", limit=REFERENCE_LIMIT, user_may_limit=False)

    @property
    def writes(self) -> str | None:
        """The table that a DELETE or UPDATE changes."""
        match = re.match(r"(?:DELETE FROM|UPDATE) (\w+)", self.sql)
        return match[1] if match else None


@dataclass(frozen=True)
class Timing:
    """A query's best time and sorted rows, or its time limit and no rows."""

    seconds: float
    rows: list[str] | None

    @property
    def timed_out(self) -> bool:
        """Whether the time is only a lower bound."""
        return self.rows is None

    def __str__(self) -> str:
        """Format the time, after ">" if it is a lower bound."""
        return ("> " if self.timed_out else "") + duration(self.seconds)


@dataclass(frozen=True)
class Bound:
    """So many times another's time, plus so many seconds."""

    factor: float
    plus: float = 0.0

    def over(self, seconds: float) -> float:
        """Return the most that the bound allows, given the other's time."""
        return self.factor * seconds + self.plus

    def judge(self, ours: Timing, other: Timing) -> Cell:
        """Return the verdict, which is unknown where a time limit hides it."""
        met = ours.seconds <= self.over(other.seconds)
        hidden = ours.timed_out if met else other.timed_out
        return str(self), None if hidden else met

    def __str__(self) -> str:
        """Format the bound as a target."""
        return f"<= {self.factor:g}x" + (f" + {self.plus * 1000:g} ms" if self.plus else "")


# The most that we may lose to stock, where the planner's estimates are right and where not.
RIGHT_ESTIMATES = Bound(1.1, 0.0001)
WRONG_ESTIMATES = Bound(2, 0.001)


def speedup(other: Timing, ours: Timing, target: float | None = None) -> tuple[str, Cell]:
    """Return how many times faster we are, and the verdict on a target."""
    ratio = other.seconds / ours.seconds
    if ours.timed_out:
        return "", (f">= {target:g}x", False) if target else ""
    verdict = at_least(ratio, target, lower_bound=other.timed_out) if target else ""
    return ("> " if other.timed_out else "") + times(ratio), verdict


def time_ratio(ours: Timing, other: Timing, target: float | None) -> tuple[str, Cell]:
    """Return our time over another's, and the verdict on a target."""
    ratio = ours.seconds / other.seconds
    if ours.timed_out and other.timed_out:
        return "", (f"<= {target:g}x", None) if target else ""
    bound = "> " if ours.timed_out else "< " if other.timed_out else ""
    verdict = at_most(ratio, target, lower_bound=ours.timed_out) if target else ""
    if other.timed_out and target and ratio > target:
        verdict = (f"<= {target:g}x", None)
    return bound + times(ratio), verdict


def _comparable(rows: list[str]) -> list[str]:
    """Write rows so that engines agree: one divides in decimal, the other in floating point."""

    def plain(value: str) -> str:
        if not re.fullmatch(r"-?\d+(\.\d+)?(e[-+]\d+)?", value):
            return value
        number = Decimal(value)
        return str(int(number)) if number == int(number) else f"{float(number):.12g}"

    return sorted("|".join(map(plain, row.split("|"))) for row in rows)


def rows_verdict(ours: Timing, stock: Timing, **stand_ins: Timing | None) -> str:
    """Compare our rows with stock's, or with a stand-in's where stock timed out."""
    if ours.rows is None:
        return "unchecked"
    if stock.rows is not None:
        return "equal" if ours.rows == stock.rows else ROWS_DIFFER
    for name, other in stand_ins.items():
        if other is not None and other.rows is not None:
            same = ours.rows == other.rows or _comparable(ours.rows) == _comparable(other.rows)
            return f"equal to {name}'s" if same else ROWS_DIFFER
    return "unchecked"


def plan_nodes(node: PlanNode) -> Iterator[PlanNode]:
    """Yield a node of a JSON plan and all those under it."""
    yield node
    for child in node.get("Plans", []):
        yield from plan_nodes(child)
