"""Makes a failure small, and writes it as a script that psql can run."""

import time
from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import dataclass

from generator import oracle
from generator.cases import Case, make_case
from generator.server import NEW_SCHEMA, Server, set_commands
from generator.wire import Reply, row_values
from generator.world import World

ROWS_SHOWN = 8


@dataclass
class Failure:
    """A case that breaks the promise, with all that it needs to do so."""

    kind: str
    trial: oracle.Trial
    case: Case
    settings: list[str]
    schema: list[str]
    stock: Reply
    ours: Reply

    def script(self) -> str:
        """Write the failure down."""
        prefix = oracle.EXPLAIN if self.trial.explain else ""
        statements = [*NEW_SCHEMA, *set_commands(self.settings), *self.schema]
        for mode in ("off", self.trial.mode):
            statements += [f"SET pg_semijoin.mode = {mode}", *self.case.messages(prefix)]
        notes = [
            f"{self.kind} under {self.trial.mode}; run after test/generator/prelude.sql",
            *_describe("stock", self.stock, self.ours),
            *_describe("pg_semijoin", self.ours, self.stock),
        ]
        return "".join([f"-- {note}\n" for note in notes] + [f"{sql};\n" for sql in statements])


def _describe(name: str, reply: Reply, other: Reply) -> list[str]:
    if reply.sqlstate:
        return [f"{name}: {reply.sqlstate} {reply.error}"]
    lines = [f"{name}: {b', '.join(reply.tags).decode()}".replace("\0", "")]
    if not other.sqlstate:
        extra = list((Counter(reply.rows) - Counter(other.rows)).elements())
        lines += [f"  only here: {' | '.join(row_values(row)):.200}" for row in extra[:ROWS_SHOWN]]
    return lines


def _simpler_tapes(tape: bytes, at: int) -> Iterator[bytes]:
    """Simplify one choice, also dropping the choices that it used to lead to."""
    if any(tape[at:]):
        yield tape[:at]
    for length in (*range(1, 20), 24, 28, 32, 40, 48):
        yield tape[:at] + b"\0" + tape[at + length :]
        yield tape[:at] + tape[at + length :]
    yield tape[:at] + bytes([tape[at] // 2]) + tape[at + 1 :]


def _size(case: Case) -> int:
    return len(case.before) + len(case.statement) + len(case.after)


class Shrinker:
    """Shrinks the query, then the settings, then the schema and its rows."""

    def __init__(self, server: Server, world: World, failure: Failure, seconds: float) -> None:
        """Prepare to change the failure in place, for at most this long."""
        self.server = server
        self.world = world
        self.failure = failure
        self.deadline = time.monotonic() + seconds

    def shrink(self) -> None:
        """Do the work, and leave the server with the schema that it had."""
        failure = self.failure
        self._shrink_query()
        failure.settings = self._minimal(
            failure.settings, lambda settings: self._fails(failure.case, settings)
        )
        failure.schema = self._minimal(failure.schema, self._fails_in)
        self.server.build(self.world.statements)

    def _in_time(self) -> bool:
        return time.monotonic() < self.deadline

    def _fails(self, case: Case, settings: list[str]) -> bool:
        failure = self.failure
        (stock,) = oracle.run_stock(self.server, [case], settings)
        if stock.sqlstate != failure.stock.sqlstate:
            return False
        (ours,) = failure.trial.run(self.server, [case], settings)
        if failure.trial.difference(case, stock, ours) != failure.kind:
            return False
        if oracle.stock_does_it_too(self.server, case, settings, ours):
            return False
        failure.stock, failure.ours = stock, ours
        return True

    def _fails_in(self, schema: list[str]) -> bool:
        built = not self.server.build(schema).sqlstate
        return built and self._fails(self.failure.case, self.failure.settings)

    def _shrink_query(self) -> None:
        failure = self.failure
        tried = set()
        start = None
        while failure.case is not start:
            start = failure.case
            at = 0
            while at < len(failure.case.choices) and self._in_time():
                for tape in _simpler_tapes(failure.case.choices, at):
                    case = make_case(self.world, tape)
                    text = case.messages()[0]
                    if _size(case) >= _size(failure.case) or text in tried:
                        continue
                    tried.add(text)
                    if self._fails(case, failure.settings):
                        failure.case = case
                        break
                else:
                    at += 1

    def _minimal(self, items: list[str], fails: Callable[[list[str]], bool]) -> list[str]:
        """Drop ever shorter runs of items, the last first, since they may need the others."""
        for length in (16, 4, 1):
            end = len(items)
            while end > 0 and self._in_time():
                start = max(end - length, 0)
                if fails(rest := items[:start] + items[end:]):
                    items = rest
                end = start
        return items
