"""Makes a failure small."""

import time
from collections.abc import Callable, Iterator

from generator import oracle
from generator.cases import Case
from generator.failure import Failure
from generator.server import Server


def _simpler_tapes(tape: bytes, at: int) -> Iterator[bytes]:
    """Simplify one choice, also dropping the choices that it used to lead to."""
    if any(tape[at:]):
        yield tape[:at]
    for length in (*range(1, 20), 24, 28, 32, 40, 48):
        yield tape[:at] + b"\0" + tape[at + length :]
        yield tape[:at] + tape[at + length :]
    yield tape[:at] + bytes([tape[at] // 2]) + tape[at + 1 :]


class Shrinker:
    """Shrinks the query, then the settings, then the schema and its rows."""

    def __init__(
        self, server: Server, make_case: Callable[[bytes], Case], failure: Failure, seconds: float
    ) -> None:
        """Prepare to change the failure in place, for at most this long."""
        self.server = server
        self.make_case = make_case
        self.failure = failure
        self.deadline = time.monotonic() + seconds

    def shrink(self) -> None:
        """Do the work, and leave the server with the schema that it had."""
        failure = self.failure
        whole_schema = failure.schema
        self._shrink_query()
        failure.settings = self._minimal(
            failure.settings, lambda settings: self._fails(failure.case, settings)
        )
        failure.schema = self._minimal(failure.schema, self._fails_in)
        self.server.build(whole_schema)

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
                    case = self.make_case(tape)
                    text = case.text()
                    if len(text) >= len(failure.case.text()) or text in tried:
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
