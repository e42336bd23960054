"""A statement, and the way that it reaches the server."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

from generator import hazards, joins, keys, ranges, reads, sets, sublinks, subqueries, writes
from generator.scope import Scope
from generator.statement import Statement
from generator.tape import weighted
from generator.world import CALLER, READER, World

Kind = Callable[[Scope], Statement]

# Each kind of statement, with its weight.
KINDS: dict[Kind, int] = {
    **reads.KINDS,
    **subqueries.KINDS,
    **sets.KINDS,
    **joins.KINDS,
    **keys.KINDS,
    **ranges.KINDS,
    **writes.KINDS,
    **hazards.KINDS,
}

FETCHES = "FETCH 1 c; FETCH 2 c; FETCH ALL c"
SCROLLS = f"{FETCHES}; FETCH BACKWARD ALL c; MOVE 1 c; MOVE ABSOLUTE 0 c; FETCH ALL c"


def kind_name(kind: Kind) -> str:
    """Name a kind after its module and function, as in "reads.tested"."""
    return f"{kind.__module__.rpartition('.')[2]}.{kind.__name__.lstrip('_')}"


def choose_kinds(prefixes: Sequence[str]) -> tuple[Kind, ...]:
    """List the kinds whose names begin so, each repeated by its weight."""
    return weighted({k: n for k, n in KINDS.items() if kind_name(k).startswith(tuple(prefixes))})


class Message(NamedTuple):
    """Statements that are sent together."""

    sql: str
    is_judged: bool = False
    in_other_session: bool = False


class Case(NamedTuple):
    """What is sent under each mode."""

    choices: bytes
    kind: str
    statement: Statement

    def text(self, prefix: str = "") -> str:
        """Give the statements that are judged. The prefix is an EXPLAIN, or empty."""
        statement = self.statement
        return f"{statement.before}{prefix}{statement.sql}{'' if prefix else statement.after}"

    def messages(self, prefix: str = "") -> list[Message]:
        """Give the script, and what undoes it even after an error."""
        statement = self.statement
        undo = Message("ROLLBACK; DEALLOCATE ALL")
        if statement.meanwhile:
            earlier, later = (Message(sql, in_other_session=True) for sql in statement.meanwhile)
            snapshot = Message("BEGIN ISOLATION LEVEL REPEATABLE READ; SELECT")
            return [earlier, snapshot, later, Message(self.text(prefix), is_judged=True), undo]
        if statement.before or statement.after or " FOR " in statement.sql:
            return [Message(f"BEGIN; {self.text(prefix)}", is_judged=True), undo]
        return [Message(self.text(prefix), is_judged=True)]


def _prepare(s: Scope, statement: Statement) -> Statement:
    plans = s.pick(("force_generic_plan", "force_generic_plan", "force_custom_plan"))
    return statement._replace(
        before=f"{statement.before}SET LOCAL plan_cache_mode = {plans}; "
        f"PREPARE p (int, int) AS {statement.sql}; ",
        sql="EXECUTE p (1, 1)",
        after="; EXECUTE p (0, 2); SET LOCAL generator.level = 2; EXECUTE p (2, NULL)"
        + statement.after,
    )


def _declare(s: Scope, statement: Statement) -> Statement:
    # Scrolling back over a volatile function or a row lock is not defined.
    scroll = s.chance(50) and " FOR " not in statement.sql and "random()" not in statement.sql
    return statement._replace(
        sql=f"DECLARE c {'' if scroll else 'NO '}SCROLL CURSOR FOR {statement.sql}",
        after=f"; {SCROLLS if scroll else FETCHES}",
    )


def _count_calls(statement: Statement) -> Statement:
    return statement._replace(
        before=f"SELECT setval('calls', 1); {statement.before}",
        after=f"{statement.after}; SELECT last_value FROM calls",
    )


def make_case(world: World, kinds: Sequence[Kind], choices: bytes) -> Case:
    """Generate the case that a tape spells."""
    s = Scope(choices, world, sublinks.sublink)
    kind = s.pick(kinds)
    role = s.pick((CALLER,) * 5 + (READER,)) if s.chance(12) else ""
    prepared = s.chance(6) and kind is not writes.current_of
    if prepared:
        s.variables += ["$1", "$2"]

    statement = kind(s)
    sql = statement.sql if kind is writes.current_of else s.with_clause() + statement.sql
    before = f"SET LOCAL ROLE {role}; " if role else ""
    statement = statement._replace(sql=sql, before=before + statement.before)

    if prepared:
        statement = _prepare(s, statement)
    elif s.chance(4) and not (statement.is_write or statement.keeps_calls or statement.explain):
        statement = _declare(s, statement)
    if statement.keeps_calls:
        statement = _count_calls(statement)
    return Case(choices, kind_name(kind), statement)
