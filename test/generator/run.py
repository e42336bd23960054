"""The main loop: for each schema, batches of cases under each mode."""

from collections import Counter
from collections.abc import Iterator, Sequence
from functools import partial
from random import Random

from pgsession import CRASH, TIMEOUT, Reply

from generator import oracle
from generator.cases import Case, Kind, make_case
from generator.coverage import Coverage
from generator.failure import Failure
from generator.oracle import Trial
from generator.server import Server
from generator.settings import choose_settings
from generator.shrink import Shrinker
from generator.tape import TAPE_LENGTH
from generator.world import make_world

# Small tables find most faults, and are fast. Large ones spill; workers are slow to start.
# A batch is a number of cases, and whether it may run in parallel.
SMALL_BATCHES = ((30, False),) * 16
SMALL_PARALLEL_BATCH = (10, True)
LARGE_BATCHES = ((6, False), (6, False), (6, True))
EXPLAIN_EVERY = 6
# What stock cannot do under some plans: WHERE CURRENT OF, and a polymorphic hashed IN.
STOCK_LIMITS = ("is not a simply updatable scan", "could not determine actual argument type")


class Run:
    """Generates and compares the queries of one seed."""

    def __init__(
        self,
        server: Server,
        kinds: Sequence[Kind],
        seed: int,
        *,
        slow_every: int,
        shrink_seconds: float,
    ) -> None:
        """Prepare a run in which one schema in slow_every is large, and one has workers."""
        self.server = server
        self.kinds = kinds
        self.seed = seed
        self.slow_every = slow_every
        self.shrink_seconds = shrink_seconds
        self.coverage = Coverage()
        self.failures: Counter[str] = Counter()

    def explore(self, number: int) -> Iterator[Failure]:
        """Try the schema of this number, which depends on no earlier one."""
        rng = Random(f"{self.seed}/{number}")
        large = (number + 1) % self.slow_every == 0
        world = make_world(rng, self.server.version, large=large)
        if error := self.server.build(world.statements).error:
            message = f"schema {number} of seed {self.seed} is invalid: {error}"
            raise RuntimeError(message)

        spell = partial(make_case, world, self.kinds)
        batches = list(LARGE_BATCHES if large else SMALL_BATCHES)
        if not large and number % self.slow_every == 0:
            batches.append(SMALL_PARALLEL_BATCH)
        for size, parallel in batches:
            settings = choose_settings(rng, large=large, parallel=parallel)
            cases = [spell(rng.randbytes(TAPE_LENGTH)) for _ in range(size)]
            every = 1 if large or parallel else EXPLAIN_EVERY
            # Shrinking rebuilds the tables, whose OIDs show in a reply, so finish the batch first.
            for failure in list(self._compare(world.statements, cases, settings, every)):
                self.failures[failure.kind] += 1
                Shrinker(self.server, spell, failure, self.shrink_seconds).shrink()
                yield failure

    def _stock_replies(self, cases: list[Case], settings: list[str]) -> list[tuple[Case, Reply]]:
        """Run cases under stock, and keep those that it finishes."""
        counts = self.coverage.queries
        finished = []
        for case, stock in zip(cases, oracle.run_stock(self.server, cases, settings), strict=True):
            if stock.sqlstate == TIMEOUT:
                counts["left out, as too slow for stock"] += 1
            elif stock.sqlstate == CRASH or stock.sqlstate.startswith("XX"):
                counts["left out, as stock has a fault of its own"] += 1
            elif any(limit in stock.error for limit in STOCK_LIMITS):
                counts["left out, as stock's plan cannot run it"] += 1
            else:
                finished.append((case, stock))
                self.coverage.note_case(case, stock)
        return finished

    def _compare(
        self, schema: list[str], cases: list[Case], settings: list[str], explain_every: int
    ) -> Iterator[Failure]:
        finished = self._stock_replies(cases, settings)
        explained = [
            (case, stock)
            for place, (case, stock) in enumerate(finished)
            if place % explain_every == 0 or case.statement.explain
        ]
        failed = set()
        for trial, batch in (
            (Trial("force"), finished),
            (Trial("on"), finished),
            (Trial("force", explain=True), explained),
        ):
            replies = trial.run(self.server, [case for case, _ in batch], settings)
            for (case, stock), ours in zip(batch, replies, strict=True):
                if trial.explain:
                    self.coverage.note_plan(ours)
                else:
                    self.coverage.note_decisions(case, trial.mode, ours)
                kind = trial.difference(case, stock, ours)
                if not kind or case in failed:
                    continue
                failure = Failure(kind, trial, case, settings, schema, stock, ours)
                if self._tables_grew(failure):
                    self.coverage.queries["compared again, as stock's own reply changed"] += 1
                else:
                    failed.add(case)
                    yield failure

    def _tables_grew(self, failure: Failure) -> bool:
        """Tell whether stock's own reply has changed, and is now ours.

        The writes of a batch leave dead rows. These raise costs, and stock may then choose
        another plan, which meets other rows or tests the conditions in another order.
        """
        case = failure.case
        if case.statement.is_write:
            return False
        (stock,) = oracle.run_stock(self.server, [case], failure.settings)
        (ours,) = failure.trial.run(self.server, [case], failure.settings)
        return (
            not oracle.is_same(case, failure.stock, stock)
            and failure.ours.sqlstate == stock.sqlstate
            and (failure.trial.explain or oracle.is_same(case, stock, ours))
        )
