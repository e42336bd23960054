"""A statement, and the way that it reaches the server."""

from typing import NamedTuple

from generator import reads, sublinks, writes
from generator.conditions import BARE_DIVISION
from generator.scope import Scope
from generator.world import READER, World

ONE_JOIN = 2
FETCHES = "FETCH 1 c; FETCH 2 c; FETCH ALL c"
SCROLLS = f"{FETCHES}; FETCH BACKWARD ALL c; MOVE 1 c; MOVE ABSOLUTE 0 c; FETCH ALL c"


class Case(NamedTuple):
    """What is sent under each mode."""

    choices: bytes
    before: str
    # The one statement that is generated, and that EXPLAIN can precede.
    statement: str
    after: str
    ordered: bool

    def messages(self, prefix: str = "") -> list[str]:
        """Give the script, and what undoes it even after an error."""
        if not self.before:
            return [prefix + self.statement]
        after = "" if prefix else self.after
        return [f"{self.before}{prefix}{self.statement}{after}", "ROLLBACK; DEALLOCATE ALL"]


def make_case(world: World, choices: bytes) -> Case:
    """Generate the case that a tape spells."""
    s = Scope(choices, world, sublinks.sublink)
    before = f"SET LOCAL ROLE {READER}; " if s.chance(8) else ""
    after = ""
    prepared = s.chance(6)
    if prepared:
        s.variables += ["$1", "$2"]

    is_write = s.chance(13)
    if is_write:
        statement, check = writes.write(s)
        after, ordered = f"; RESET ROLE; {check}", False
    else:
        statement, ordered = reads.read(s)
    statement = s.with_clause() + statement
    if s.aliases > ONE_JOIN:
        # Which rows it meets would depend on the order of the joins, with us or without.
        statement = statement.replace(BARE_DIVISION, "6 - ")
    locks = " FOR " in statement

    if prepared:
        plans = s.pick(("force_generic_plan", "force_generic_plan", "force_custom_plan"))
        before += f"SET LOCAL plan_cache_mode = {plans}; PREPARE p (int, int) AS {statement}; "
        statement, after = "EXECUTE p (1, 1)", f"; EXECUTE p (0, 2); EXECUTE p (2, NULL){after}"
    elif s.chance(4) and not is_write:
        # Scrolling back over a volatile function or a row lock is not defined.
        scroll = s.chance(50) and not locks and "random()" not in statement
        statement = f"DECLARE c {'' if scroll else 'NO '}SCROLL CURSOR FOR {statement}"
        after = f"; {SCROLLS if scroll else FETCHES}"

    if before or after or locks:
        before = f"BEGIN; {before}"
    return Case(choices, before, statement, after, ordered)
