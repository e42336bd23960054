"""The main loop: for each schema, batches of cases under each mode."""

from collections import Counter
from collections.abc import Iterator
from random import Random

from generator import oracle
from generator.cases import Case, make_case
from generator.coverage import Coverage
from generator.oracle import Trial
from generator.server import CRASH, TIMEOUT, Server
from generator.settings import choose_settings
from generator.shrink import Failure
from generator.tape import TAPE_LENGTH
from generator.wire import Reply
from generator.world import World, make_world

# Small tables find most faults, and are fast. Large ones spill; workers are slow to start.
# A batch is a number of cases, and whether it may run in parallel.
SMALL_BATCHES = ((50, False),) * 16
SMALL_PARALLEL_BATCH = (10, True)
LARGE_BATCHES = ((5, False), (5, False), (5, True))
EXPLAIN_EVERY = 12


class Run:
    """Generates and compares the queries of one seed."""

    def __init__(self, server: Server, seed: int, slow_every: int) -> None:
        """Prepare a run in which one schema in slow_every is large, and one has workers."""
        self.slow_every = slow_every
        self.server = server
        self.seed = seed
        self.coverage = Coverage()
        self.failures: Counter[str] = Counter()

    def explore(self, number: int) -> Iterator[tuple[World, Failure]]:
        """Try the schema of this number, which depends on no earlier one."""
        rng = Random(f"{self.seed}/{number}")
        large = (number + 1) % self.slow_every == 0
        world = make_world(rng, self.server.version, large=large)
        if error := self.server.build(world.statements).error:
            message = f"schema {number} of seed {self.seed} is invalid: {error}"
            raise RuntimeError(message)

        batches = list(LARGE_BATCHES if large else SMALL_BATCHES)
        if not large and number % self.slow_every == 0:
            batches.append(SMALL_PARALLEL_BATCH)
        for size, parallel in batches:
            settings = choose_settings(rng, large=large, parallel=parallel)
            cases = [make_case(world, rng.randbytes(TAPE_LENGTH)) for _ in range(size)]
            every = 1 if large or parallel else EXPLAIN_EVERY
            # Shrinking rebuilds the tables, whose OIDs show in a reply, so finish the batch first.
            for failure in list(self._compare(world, cases, settings, every)):
                self.failures[failure.kind] += 1
                yield world, failure

    def _stock_replies(self, cases: list[Case], settings: list[str]) -> list[tuple[Case, Reply]]:
        """Run cases under stock, and keep those that it finishes."""
        counts = self.coverage.queries
        finished = []
        for case, stock in zip(cases, oracle.run_stock(self.server, cases, settings), strict=True):
            if stock.sqlstate == TIMEOUT:
                counts["left out, as too slow for stock"] += 1
            elif stock.sqlstate == CRASH or stock.sqlstate.startswith("XX"):
                counts["left out, as stock has a fault of its own"] += 1
            else:
                finished.append((case, stock))
        counts["compared"] += len(finished)
        counts["  of which stock returns rows for"] += sum(bool(r.rows) for _, r in finished)
        counts["  of which stock raises an error for"] += sum(bool(r.error) for _, r in finished)
        return finished

    def _compare(
        self, world: World, cases: list[Case], settings: list[str], explain_every: int
    ) -> Iterator[Failure]:
        finished = self._stock_replies(cases, settings)
        explained = finished[::explain_every]
        self.coverage.queries["  of which also explained"] += len(explained)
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
                elif ours.notices:
                    self.coverage.note_decisions(trial.mode, ours)
                kind = trial.difference(case, stock, ours)
                if not kind or case in failed:
                    continue
                failed.add(case)
                if oracle.stock_does_it_too(self.server, case, settings, ours):
                    self.coverage.queries[f"as another of stock's plans: {kind}"] += 1
                else:
                    yield Failure(kind, trial, case, settings, world.statements, stock, ours)
