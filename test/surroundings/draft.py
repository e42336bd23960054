"""A statement on its way into its surroundings, and what they need to know about it."""

import re
from collections.abc import Callable, Iterable, Iterator
from random import Random
from typing import NamedTuple, TypeVar

from pglast import ast

from surroundings import tree
from surroundings.copies import EXTRA_COLUMNS, INTEGERS, Copy, Table, World
from surroundings.tree import Node, Spot

T = TypeVar("T")

READER = "regress_around_reader"
CITEXT = "CREATE EXTENSION IF NOT EXISTS citext"
# Stands for a plant, an expression on that table's row whose value is 1.
PLANT = re.compile(r'(\w+|"[^"]+")\.planted\b')
BY_CHANCE = re.compile(r"random\(|TABLESAMPLE \w+\([^()]*\)(?! REPEATABLE)")


class DoesNotFitError(Exception):
    """The statement has no place for this surrounding."""


class Source(NamedTuple):
    """An item of a FROM list whose columns are known."""

    alias: str
    table: Table
    copy: Copy | None
    spot: Spot

    @property
    def level(self) -> Node:
        """Give the query level that it belongs to."""
        return self.spot.levels[0]

    def integers(self) -> list[str]:
        """List its integer columns, qualified."""
        names = [column for column, kind in self.table.types.items() if kind in INTEGERS]
        return [f'{self.alias}."{c}"' for c in (self.copy.integers() if self.copy else names)]


class Column(NamedTuple):
    """A reference to a column of a source."""

    spot: Spot
    source: Source
    name: str

    def is_integer(self) -> bool:
        """Tell whether it is one."""
        return f'{self.source.alias}."{self.name}"' in self.source.integers()


class Plant(NamedTuple):
    """An expression on the row @, and one of the same cost that reports the rows it meets."""

    real: str
    tracer: str = ""


# Stands for one that a copy has in a column of its own.
IN_THE_TABLE = Plant("1", "1")


class Script(NamedTuple):
    """What is sent: the set-up once, and the rest under each mode."""

    setup: list[str]
    judged: list[str]


class Draft:
    """What surroundings change, one after another."""

    def __init__(self, sql: str, describe: Callable[[str], Table | None], version: int) -> None:
        """Start from a statement as it was written."""
        self.tree = tree.statement(sql)
        self.describe = describe
        self.version = version
        self.rng = Random(0)
        # By the name that the statement uses, which may be that of a view or a function over it.
        self.copies: dict[str, Copy] = {}
        self.setup: list[str] = []
        # The judged statements, with {} for this one.
        self.steps = ["{}"]
        self.plant: Plant | None = None
        self.counts_calls = False
        self.has_least_privileges = False
        self.needs_citext = False
        self.is_parallel = False
        self.settings: list[str] = []
        self.names = 0

    def pick(self, choices: Iterable[T]) -> T:
        """Choose one, if there is any."""
        if not (listed := list(choices)):
            raise DoesNotFitError
        return self.rng.choice(listed)

    def require(self, fits: object) -> None:
        """Give this surrounding up, unless it fits."""
        if not fits:
            raise DoesNotFitError

    def often(self, share: float) -> bool:
        """Say yes this often."""
        return self.rng.random() < share

    def new_name(self, stem: str) -> str:
        """Give a name that is not in use."""
        self.names += 1
        return f"{stem}_{self.names}"

    def query(self) -> str:
        """Print the statement, for a place that takes only a SELECT."""
        self.require(isinstance(self.tree, ast.SelectStmt))
        return tree.text(self.tree)

    def top(self) -> Node:
        """Give the statement, if it is a SELECT with a FROM list."""
        self.require(isinstance(self.tree, ast.SelectStmt) and self.tree.fromClause)
        return self.tree

    def spots(self, *kinds: type) -> list[Spot]:
        """List the nodes of some kinds."""
        return [spot for spot in tree.walk(self.tree) if isinstance(spot.node, kinds)]

    def _find(self, node: Node, ctes: set[str]) -> tuple[Table | None, Copy | None]:
        """Say what a FROM item shows. A subquery counts only if it passes on all of a copy."""
        if isinstance(node, ast.RangeSubselect):
            inner = node.subquery
            if inner.fromClause and inner.targetList and tree.text(inner.targetList[0]) == "*":
                table, copy = self._find(inner.fromClause[0], ctes)
                return (table, copy) if copy else (None, None)
        elif isinstance(node, ast.RangeFunction | ast.RangeVar):
            name = _relation_name(node)
            if copy := self.copies.get(name):
                return copy.original, copy
            if isinstance(node, ast.RangeVar) and name not in ctes:
                return self.describe(name), None
        return None, None

    def sources(self) -> list[Source]:
        """List the tables of all levels."""
        ctes = {f'"{spot.node.ctename}"' for spot in self.spots(ast.CommonTableExpr)}
        found = []
        for spot in self.spots(ast.RangeVar, ast.RangeSubselect, ast.RangeFunction):
            alias = spot.node.alias
            table, copy = self._find(spot.node, ctes)
            is_read = spot.levels and not isinstance(
                spot.parent, ast.LockingClause | ast.InsertStmt
            )
            if table and is_read and not (alias and alias.colnames):
                name = alias.aliasname if alias else spot.node.relname
                found.append(Source(f'"{name}"', table, copy, spot))
        return found

    def copyable(self) -> list[Source]:
        """List the sources that are copies, or can become so. Our own tables stay as they are."""
        return [
            source
            for source in self.sources()
            if source.table.can_be_copied and not source.table.name.startswith("around.")
        ]

    def columns(self) -> Iterator[Column]:
        """Find the references to the sources' columns."""
        sources = self.sources()
        for spot in self.spots(ast.ColumnRef):
            *qualifier, name = (getattr(field, "sval", "") for field in spot.node.fields)
            matches = (
                source
                for level in spot.levels
                for source in sources
                if source.level is level
                and name in source.table.types
                and qualifier in ([], [source.alias.strip('"')])
            )
            if source := next(matches, None):
                yield Column(spot, source, name)

    def copy(self, source: Source) -> Copy:
        """Have every reference to a table read a copy of it."""
        if source.copy:
            return source.copy
        self.require(source.table.can_be_copied)
        copy = Copy(source.table, f"varied.{self.new_name(source.spot.node.relname)}")
        self.copies[copy.name] = copy
        for other in self.sources():
            if other.table.name == source.table.name and not other.copy:
                node = other.spot.node
                node.alias = node.alias or ast.Alias(aliasname=node.relname)
                node.schemaname, node.relname = copy.name.split(".")
        return copy

    def add_condition(self, level: Node, sql: str) -> None:
        """Put a condition somewhere in a level's WHERE."""
        conditions = tree.conjuncts(level.whereClause)
        conditions.insert(self.rng.randint(0, len(conditions)), tree.expression(sql))
        level.whereClause = tree.all_of(conditions)

    def trace(self, plant: Plant) -> None:
        """Plant values that fail. Stock must then reach the same rows in each run."""
        self.require(not BY_CHANCE.search(tree.text(self.tree)))
        self.plant = self.plant or plant

    def as_reader(self) -> None:
        """Run the statement as a role that policies apply to."""
        self.steps.insert(0, f"SET LOCAL ROLE {READER}")

    def deliver(self, *steps: str) -> None:
        """Send the statement as {} within these steps, unless it has some already."""
        place = self.pick(n for n, step in enumerate(self.steps) if step == "{}")
        self.steps[place : place + 1] = steps

    def script(self, world: World) -> Script:
        """Write the SQL."""
        copies = {copy.name: copy for copy in self.copies.values()}.values()
        setup = [CITEXT] * self.needs_citext
        setup += [sql for copy in copies for sql in copy.statements(world, self.version)]
        judged = [step.replace("{}", tree.text(self.tree)) for step in self.steps]
        if self.counts_calls:
            judged = [
                "SELECT setval('around.calls', 1)",
                *judged,
                "SELECT 'calls', last_value FROM around.calls",
            ]
        plant = self.plant or Plant("")
        form = plant.tracer if plant.tracer and world.reached is None else plant.real

        def planted(sql: str) -> str:
            return PLANT.sub(lambda found: f"({form.replace('@', found[1])})", sql)

        return Script([*setup, *map(planted, self.setup)], [*map(planted, judged)])


def _relation_name(node: Node) -> str:
    if isinstance(node, ast.RangeFunction):
        return ".".join(part.sval for part in getattr(node.functions[0][0], "funcname", ()))
    if node.schemaname and node.schemaname.startswith(("varied", "around")):
        return f"{node.schemaname}.{node.relname}"
    return ".".join(f'"{part}"' for part in (node.schemaname, node.relname) if part)


def extra_columns(alias: str) -> list[str]:
    """List the columns that a plant may read."""
    return [f"{alias}.{column}" for column in EXTRA_COLUMNS]
