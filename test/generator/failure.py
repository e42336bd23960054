"""A difference from stock, and the script that shows it."""

import shlex
from collections import Counter
from dataclasses import dataclass

from pgsession import Reply

from generator import oracle
from generator.cases import Case, Message
from generator.server import DATABASE, NEW_SCHEMA, set_commands

ROWS_SHOWN = 8


@dataclass
class Failure:
    """A case whose reply is not stock's, with all that it needs to be so."""

    kind: str
    trial: oracle.Trial
    case: Case
    settings: list[str]
    schema: list[str]
    stock: Reply
    ours: Reply

    def script(self) -> str:
        """Write the failure down, for psql."""
        prefix = oracle.EXPLAIN if self.trial.explain else ""
        notes = [
            f"{self.kind} under {self.trial.mode}, in {self.case.kind}",
            *_describe("stock", self.stock, self.ours),
            *_describe("pg_semijoin", self.ours, self.stock),
            f"Run after test/prelude.sql and test/generator/schema.sql, in database {DATABASE}.",
        ]
        lines = [f"-- {note}" for note in notes]
        setup = ["LOAD 'pg_semijoin'", *NEW_SCHEMA, *set_commands(self.settings), *self.schema]
        lines += [f"{sql};" for sql in setup]
        for mode in ("off", self.trial.mode):
            lines += [f"SET pg_semijoin.mode = {mode};", *map(_line, self.case.messages(prefix))]
        return "".join(f"{line}\n" for line in lines)


def _line(message: Message) -> str:
    if message.in_other_session:
        return f"\\! psql -Xq -d {DATABASE} -c {shlex.quote(message.sql)}"
    return f"{message.sql};"


def _describe(name: str, reply: Reply, other: Reply) -> list[str]:
    if reply.sqlstate:
        return [f"{name}: {reply.sqlstate} {reply.error}"]
    lines = [f"{name}: {b', '.join(reply.tags).decode()}"]
    if not other.sqlstate:
        extra = list((Counter(reply.rows) - Counter(other.rows)).elements())
        lines += [f"  only here: {b' | '.join(row).decode():.200}" for row in extra[:ROWS_SHOWN]]
    return lines
