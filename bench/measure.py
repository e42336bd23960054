"""Timing queries against each other, and reading their plans."""

import math
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace
from decimal import Decimal
from typing import Any

from bench.datasets import Datasets
from bench.psql import Session, StatementTimeoutError
from bench.report import ROWS_DIFFER, Cell, at_least, at_most, duration, times

PlanNode = dict[str, Any]

TIME_LIMIT = 20.0
REFERENCE_LIMIT = 120.0

# A query runs once if it is slow, else three times, or as often as fits a second.
SLOW_SECONDS = 2.5
MIN_RUNS = 3
MAX_RUNS = 50
SECONDS_PER_QUERY = 1.0

# Until its two best times agree this closely, a query runs on for a while.
AGREEMENT = 1.03
SECONDS_TO_AGREE = 5.0

# One slow run can make a tie look like a loss, so a loss is raced up to this often.
MAX_RACES = 3


@dataclass(frozen=True)
class Query:
    """A query and the conditions under which it runs."""

    database: str
    sql: str
    mode: str = "on"
    settings: dict[str, str] = field(default_factory=dict)
    limit: float = TIME_LIMIT
    user_may_limit: bool = False

    def under(self, **settings: str) -> "Query":
        """Return the query with more settings."""
        return replace(self, settings=self.settings | settings)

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
    def deletes_from(self) -> str | None:
        """The table that a DELETE changes.  What remains of it counts as its rows."""
        match = re.match(r"DELETE FROM (\w+)", self.sql)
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
            same = _comparable(ours.rows) == _comparable(other.rows)
            return f"equal to {name}'s" if same else ROWS_DIFFER
    return "unchecked"


def plan_nodes(node: PlanNode) -> Iterator[PlanNode]:
    """Yield a node of a JSON plan and all those under it."""
    yield node
    for child in node.get("Plans", []):
        yield from plan_nodes(child)


def _wants_another_run(runs: list[Timing]) -> bool:
    if not runs:
        return True
    seconds = sorted(run.seconds for run in runs)
    if runs[-1].timed_out or seconds[0] > SLOW_SECONDS or len(runs) >= MAX_RUNS:
        return False
    if len(runs) < MIN_RUNS:
        return True
    settled = seconds[1] <= seconds[0] * AGREEMENT
    return sum(seconds) < (SECONDS_PER_QUERY if settled else SECONDS_TO_AGREE)


def _best(timings: Iterable[Timing]) -> Timing:
    return min(timings, key=lambda timing: (timing.timed_out, timing.seconds))


class Server:
    """Runs queries in the benchmark's cluster, with a session for each database."""

    def __init__(self, datasets: Datasets, stock_limit: float | None) -> None:
        self._datasets = datasets
        self._stock_limit = stock_limit
        self._database = ""
        self._session: Session | None = None

    def session(self, database: str) -> Session:
        """Return a session; only one stays open, so that its database can be copied."""
        if self._session is None or database != self._database:
            self.close()
            self._datasets.ensure(database)
            self._database, self._session = database, Session(database)
            self._session.execute("LOAD 'pg_semijoin'")
        return self._session

    def close(self) -> None:
        """Disconnect."""
        if self._session is not None:
            self._session.close()
            self._session = None

    def limit(self, query: Query) -> float:
        """Return the query's time limit, which the user may have set for stock."""
        return (self._stock_limit if query.user_may_limit else None) or query.limit

    def race(self, *queries: Query) -> list[Timing]:
        """Time the queries in turns, with their tables in shared buffers."""
        for query in queries:
            self._prewarm(query)
        runs: list[list[Timing]] = [[] for _ in queries]
        while pending := [i for i, done in enumerate(runs) if _wants_another_run(done)]:
            for i in pending:
                runs[i].append(self._run(queries[i]))
        return [_best(done) for done in runs]

    def duel(self, query: Query, stock: Query, allowed: float) -> tuple[Timing, Timing]:
        """Race two queries, and both again while the first seems too many times slower."""
        ours, theirs = self.race(query, stock)
        for _ in range(MAX_RACES - 1):
            if theirs.timed_out or not allowed < ours.seconds / theirs.seconds < 2 * allowed:
                break
            ours, theirs = map(_best, zip((ours, theirs), self.race(query, stock), strict=True))
        return ours, theirs

    def explain(self, query: Query, options: str) -> PlanNode:
        """Return the top of EXPLAIN's JSON for a query, or for a cursor's."""
        session = self._begin(query)
        try:
            statement = query.sql.partition(";\nFETCH")[0]
            top: PlanNode = session.json(f"EXPLAIN ({options}, FORMAT JSON) {statement}")[0]
            return top
        finally:
            session.execute("ROLLBACK")

    def analyze(self, query: Query) -> PlanNode:
        """Run a query and return its plan with the nodes' counters."""
        plan: PlanNode = self.explain(query, "ANALYZE, BUFFERS, TIMING OFF")["Plan"]
        return plan

    def plan_changes(self, query: Query) -> bool:
        """Tell whether the query's plan differs from stock's."""
        return self.explain(query, "COSTS OFF") != self.explain(query.reference(), "COSTS OFF")

    def _begin(self, query: Query) -> Session:
        session = self.session(query.database)
        settings = query.settings | {
            "pg_semijoin.mode": query.mode,
            "statement_timeout": str(math.ceil(self.limit(query) * 1000)),
        }
        calls = (f"set_config('{name}', '{value}', true)" for name, value in settings.items())
        session.execute(f"BEGIN; SELECT {', '.join(calls)}")
        return session

    def _prewarm(self, query: Query) -> None:
        nodes = plan_nodes(self.explain(query, "COSTS OFF")["Plan"])
        names = {n[key] for n in nodes for key in ("Relation Name", "Index Name") if key in n}
        self.session(query.database).execute(
            "SELECT pg_prewarm(oid) FROM pg_class"
            f" WHERE relname = ANY ('{{{','.join(names)}}}') AND relkind IN ('r', 'i')"
        )

    def _run(self, query: Query) -> Timing:
        session = self._begin(query)
        table = query.deletes_from
        try:
            reply = session.execute(query.sql)
            rows = session.execute(f"SELECT id FROM {table}").rows if table else reply.rows
            return Timing(reply.seconds, sorted(rows))
        except StatementTimeoutError:
            return Timing(self.limit(query), None)
        finally:
            session.execute("ROLLBACK")
            if table:
                session.execute(f"VACUUM (FREEZE) {table}")
