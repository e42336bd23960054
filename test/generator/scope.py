"""The state that the parts of one query share while it is generated."""

from collections.abc import Callable
from typing import NamedTuple

from generator.tape import Tape
from generator.world import TABLES, World


class Source(NamedTuple):
    """Something to read in FROM, with the usual six columns.

    It is not exact once it has merged equal values, as GROUP BY does with 1
    and 1.0. Which spelling survives then depends on the plan, so a query must
    not look at the spelling.
    """

    sql: str
    exact: bool = True


class Rel(NamedTuple):
    """A source under an alias."""

    alias: str
    item: str
    exact: bool

    @property
    def is_table(self) -> bool:
        """Tell whether it has system columns."""
        return self.item.startswith(TABLES)


class Scope(Tape):
    """A tape, and what has been generated from it so far."""

    def __init__(
        self, choices: bytes, world: World, sublink: Callable[["Scope", Rel], str]
    ) -> None:
        """Start a query. Sources and sublinks nest, so sources get sublink from here."""
        super().__init__(choices)
        self.world = world
        self.sublink = sublink
        self.cte_definitions: list[str] = []
        self.ctes: list[Source] = []
        # Integers that filters may use besides constants: parameters and outer columns.
        self.variables: list[str] = []
        # How many more subqueries the query may have.
        self.budget = 1 if world.large else 4
        self.aliases = 0

    def nest(self, percent: int) -> bool:
        """Say this often that one more subquery is wanted, while there is room."""
        if not self.chance(percent) or not self.budget:
            return False
        self.budget -= 1
        return True

    def alias(self, source: Source) -> Rel:
        """Give a source a new alias."""
        self.aliases += 1
        name = f"r{self.aliases}"
        table, sample, method = source.sql.partition(" TABLESAMPLE")
        if sample and not table.startswith("("):
            return Rel(name, f"{table} {name}{sample}{method}", source.exact)
        return Rel(name, f"{source.sql} {name}", source.exact)

    def number(self) -> str:
        """Choose a small integer, or something that holds one."""
        if self.variables and self.chance(70):
            return self.pick(self.variables)
        return self.pick("1230")

    def with_clause(self) -> str:
        """Define the CTEs that sources have asked for."""
        return f"WITH {', '.join(self.cte_definitions)} " if self.cte_definitions else ""
