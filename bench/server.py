"""Running queries in the benchmark's cluster, and timing them against each other."""

import json
import math
import threading
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path

from pgsession import Session, StatementTimeoutError, connect

from bench.datasets import Datasets
from bench.measure import Bound, PlanNode, Query, Timing, plan_nodes

MAX_RUNS = 50

# A query's two best times should agree this closely.
AGREEMENT = 1.03

# One slow run can make a tie look like a loss, so a loss is raced up to this often.
MAX_RACES = 3

SOMEONE_WAITS = """SELECT 1 FROM pg_locks
    WHERE NOT granted AND pg_backend_pid() = ANY (pg_blocking_pids(pid))"""
POLL_SECONDS = 0.001


@dataclass(frozen=True)
class Effort:
    """How often a query runs.

    One that takes over slow_seconds runs once.  Any other runs min_runs times, and then until it
    has used "seconds", or seconds_to_agree while its two best times differ.
    """

    slow_seconds: float
    min_runs: int
    seconds: float
    seconds_to_agree: float

    def wants_another(self, runs: list[Timing]) -> bool:
        """Tell whether a query should run again."""
        if not runs:
            return True
        seconds = sorted(run.seconds for run in runs)
        if runs[-1].timed_out or seconds[0] > self.slow_seconds or len(runs) >= MAX_RUNS:
            return False
        if len(runs) < self.min_runs:
            return True
        settled = seconds[1] <= seconds[0] * AGREEMENT
        return sum(seconds) < (self.seconds if settled else self.seconds_to_agree)


THOROUGH = Effort(slow_seconds=2.5, min_runs=3, seconds=1.0, seconds_to_agree=5.0)
BRIEF = Effort(slow_seconds=0.4, min_runs=2, seconds=0.05, seconds_to_agree=0.25)
ONCE = Effort(slow_seconds=0, min_runs=1, seconds=0, seconds_to_agree=0)


def best(timings: Iterable[Timing]) -> Timing:
    """Return the shortest time, with the rows of the first run that finished."""
    runs = list(timings)
    finished = [run for run in runs if not run.timed_out]
    if not finished:
        return max(runs, key=lambda run: run.seconds)
    return replace(finished[0], seconds=min(run.seconds for run in finished))


@contextmanager
def _rival_at_work(query: Query) -> Iterator[None]:
    """Hold the rival's row locks until the query waits for them; undo its update afterwards."""
    if not query.rival:
        yield
        return
    query_ended = threading.Event()

    def commit_when_awaited() -> None:
        while not query_ended.wait(POLL_SECONDS) and not rival.value(SOMEONE_WAITS):
            pass
        rival.execute("COMMIT")

    with connect(query.database) as rival:
        rival.execute(f"BEGIN; {query.rival}; {SOMEONE_WAITS}")
        committer = threading.Thread(target=commit_when_awaited)
        committer.start()
        try:
            yield
        finally:
            query_ended.set()
            committer.join()
            rival.execute(query.rival)


class Server:
    """Runs queries in the benchmark's cluster, with a session for each database."""

    def __init__(self, datasets: Datasets, library: Path, stock_limit: float | None) -> None:
        self.library = library
        self._datasets = datasets
        self._stock_limit = stock_limit
        self._database = ""
        self._session: Session | None = None
        self._warm: set[str] = set()
        # The time limit that a stock plan is known to pass.
        self._hopeless: dict[str, float] = {}

    def session(self, database: str) -> Session:
        """Return a session; only one stays open, so that its database can be copied."""
        if self._session is None or database != self._database:
            self.close()
            self._datasets.ensure(database)
            self._database, self._session = database, connect(database)
            self._session.execute(f"LOAD '{self.library}'")
        return self._session

    def close(self) -> None:
        """Disconnect."""
        if self._session is not None:
            self._session.close()
            self._session = None
            self._warm.clear()

    def limit(self, query: Query) -> float:
        """Return the query's time limit, which the user may have set for stock."""
        return (self._stock_limit if query.user_may_limit else None) or query.limit

    def race(self, *queries: Query, effort: Effort = THOROUGH) -> list[Timing]:
        """Time the queries in turns, with their tables in shared buffers.

        A stock plan that has passed its time limit is not waited for a second time.
        """
        keys = [self._prepare(query) for query in queries]
        runs: list[list[Timing]] = [[] for _ in queries]
        for query, key, done in zip(queries, keys, runs, strict=True):
            if self._hopeless.get(key, 0) >= self.limit(query):
                done.append(Timing(self._hopeless[key], None))
        while pending := [i for i, done in enumerate(runs) if effort.wants_another(done)]:
            for i in pending:
                runs[i].append(self.run(queries[i], want_rows=not runs[i]))
        for query, key, done in zip(queries, keys, runs, strict=True):
            if query.mode == "off" and done[0].timed_out:
                self._hopeless[key] = done[0].seconds
        return [best(done) for done in runs]

    def duel(
        self, query: Query, other: Query, bound: Bound, effort: Effort = THOROUGH
    ) -> tuple[Timing, Timing]:
        """Race two queries, and both again while the first narrowly misses its bound."""
        ours, theirs = self.race(query, other, effort=effort)
        for _ in range(MAX_RACES - 1):
            narrow_miss = 1 < ours.seconds / bound.over(theirs.seconds) < 2
            if ours.timed_out or theirs.timed_out or not narrow_miss:
                break
            again = self.race(query, other, effort=effort)
            ours, theirs = map(best, zip((ours, theirs), again, strict=True))
        return ours, theirs

    def run(self, query: Query, *, want_rows: bool = True) -> Timing:
        """Time one run of a query, and roll it back."""
        try:
            with _rival_at_work(query), self._transaction(query) as session:
                reply = session.execute(query.sql)
                seconds = reply.seconds
                if want_rows and query.writes:
                    session.execute("SET LOCAL statement_timeout = 0")
                    reply = session.execute(f"SELECT {query.outcome} FROM {query.writes} t")
                return Timing(seconds, sorted(reply.lines()) if want_rows else [])
        except StatementTimeoutError:
            return Timing(self.limit(query), None)
        finally:
            if query.writes:
                self.session(query.database).execute(f"VACUUM (FREEZE) {query.writes}")

    def explain(self, query: Query, options: str) -> PlanNode:
        """Return the top of EXPLAIN's JSON for a query, or for a cursor's."""
        statement = query.sql.partition(";\nFETCH")[0]
        unhurried = replace(query, limit=query.reference().limit, user_may_limit=False)
        with self._transaction(unhurried) as session:
            top: PlanNode = session.json(f"EXPLAIN ({options}, FORMAT JSON) {statement}")[0]
            return top

    def analyze(self, query: Query) -> PlanNode:
        """Run a query and return its plan with the nodes' counters."""
        plan: PlanNode = self.explain(query, "ANALYZE, BUFFERS, TIMING OFF")["Plan"]
        return plan

    def plan_changes(self, query: Query) -> bool:
        """Tell whether the query's plan differs from stock's."""
        return self.explain(query, "COSTS OFF") != self.explain(query.reference(), "COSTS OFF")

    def prewarm(self, database: str, relations: Iterable[str]) -> None:
        """Read tables and indexes into shared buffers, once in each session."""
        session = self.session(database)
        if cold := set(relations) - self._warm:
            session.execute(
                "SELECT pg_prewarm(oid) FROM pg_class"
                f" WHERE relname = ANY ('{{{','.join(cold)}}}') AND relkind IN ('r', 'i')"
            )
            self._warm |= cold

    @contextmanager
    def _transaction(self, query: Query) -> Iterator[Session]:
        session = self.session(query.database)
        settings = query.settings | {"pg_semijoin.mode": query.mode}
        statements = [
            "BEGIN",
            # What an earlier setup prepared has outlived its transaction.
            "DEALLOCATE ALL",
            *(f"SET LOCAL {name} = '{value}'" for name, value in settings.items()),
            query.setup,
            f"SET LOCAL statement_timeout = {math.ceil(self.limit(query) * 1000)}",
        ]
        try:
            session.execute("; ".join(statements))
            yield session
        finally:
            session.roll_back()

    def _prepare(self, query: Query) -> str:
        """Warm what a query reads; return a key that is equal for runs that do the same work."""
        plan = self.explain(query, "COSTS OFF")["Plan"]
        names = (n.get(key) for n in plan_nodes(plan) for key in ("Relation Name", "Index Name"))
        self.prewarm(query.database, filter(None, names))
        memory = query.settings.get("work_mem")
        return json.dumps([query.database, query.sql, query.setup, query.mode, memory, plan])
