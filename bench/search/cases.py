"""Putting a case together from the vocabulary.  A seed and a number always give the same case."""

import random
from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import TypeVar

from bench.measure import RIGHT_ESTIMATES, WRONG_ESTIMATES, Bound, Query
from bench.search import vocabulary as words

DATABASE = "search"
T = TypeVar("T")


@dataclass(frozen=True)
class Case:
    """A query, the names of its pieces, and whether one of them misleads the planner."""

    number: int
    query: Query
    traits: list[str]
    misleads: bool

    @property
    def bound(self) -> Bound:
        """The most that it may lose."""
        return WRONG_ESTIMATES if self.misleads else RIGHT_ESTIMATES


class _Builder:
    """The random choices for one case."""

    def __init__(self, seed: int, number: int) -> None:
        self.random = random.Random(f"{seed}/{number}")
        self.traits: list[str] = []
        self.setup: list[str] = []
        self.misleads = False
        # Most losses take several things at once, which free choices seldom bring together.
        self.focused = self.chance(0.5)
        self.focused_keys = words.FOCUSED_KEYS

    def chance(self, probability: float) -> bool:
        return self.random.random() < probability

    def pick(self, weights: Mapping[T, float]) -> T:
        return self.random.choices(list(weights), list(weights.values()))[0]

    def note(self, piece: tuple[str, T], *, misleads: bool = False) -> T:
        """Record the name of a piece, and return the rest."""
        self.traits.append(piece[0])
        self.misleads |= misleads
        return piece[1]

    def any_of(self, pieces: Mapping[str, T], *, misleads: bool = False) -> T:
        return self.note(self.random.choice(list(pieces.items())), misleads=misleads)

    def table(self, weights: Mapping[str, float], but: str = "") -> str:
        name = self.pick({table: weight for table, weight in weights.items() if table != but})
        if name in words.MISLEADING_TABLES | {"daily", "parted"}:
            self.note((f"{name}_table", None), misleads=name in words.MISLEADING_TABLES)
        return name

    def left_table(self) -> str:
        return self.table(words.FOCUSED_LEFT_TABLES if self.focused else words.LEFT_TABLES)

    def filter(self, table: str, alias: str, misleading: float) -> str:
        if table in words.OWN_FILTERS and self.chance(0.7):
            return words.OWN_FILTERS[table].format(t=alias)
        template: str
        values: tuple[int, ...]
        if self.chance(misleading):
            template, values = self.any_of(words.MISLEADING_FILTERS, misleads=True)
        else:
            template, values = self.pick(words.FILTERS)
        return template.format(t=alias, n=self.random.choice(values))

    def right_side(
        self, template: str, left: str, keys: Mapping[tuple[str, str], float], but: str = ""
    ) -> dict[str, str]:
        """Choose what a template needs to know of the right side."""
        table = self.table(words.FOCUSED_RIGHT_TABLES if self.focused else words.RIGHT_TABLES, but)
        x, y = self.pick(self.focused_keys if self.focused and self.chance(0.6) else keys)
        on = key = f"r.{y} = {left}.{x}"
        if x == "few":
            self.traits.append("few_keys")
        if "{on}" in template and self.chance(0.7 if x == "few" else 0.25):
            on += " AND " + self.any_of(words.RESIDUALS).format(l=left, r="r")
        unfiltered = self.focused and self.chance(0.7)
        keep = "true" if unfiltered else self.filter(table, "r", misleading=0.1)
        return {"l": left, "r": "r", "R": table, "x": x, "y": y, "key": key, "on": on, "keep": keep}

    def test(self, left: str = "l", but: str = "") -> str:
        template = self.note(self.pick(words.FOCUSED_TESTS if self.focused else words.TESTS))
        return template.format(**self.right_side(template, left, words.KEYS, but))

    def condition(self, left: str = "l", but: str = "") -> str:
        """Return a test, perhaps beside another or under OR."""
        test = self.test(left, but)
        form = self.pick({"alone": 12, "under_or": 4, "two_under_or": 1, "two_tests": 1.5})
        if form == "alone" or self.focused:
            return test
        self.traits.append(form)
        if form == "under_or":
            return f"({self.random.choice(words.OTHER_ARMS).format(l=left)} OR {test})"
        return f"({test} {'AND' if form == 'two_tests' else 'OR'} {self.test(left, but)})"

    def rows(self, table: str, left: str) -> str:
        """Return a statement with the columns id and v, given the left table and its filter."""
        places = {"where": 12, "select_list": 3, "policy": 2, "join": 7}
        place = self.pick({"where": 6, "join": 1} if self.focused else places)
        if place == "join":
            template = self.note(self.pick(words.JOINS))
            right = self.right_side(template, "l", words.JOIN_KEYS)
            return template.format(L=table, left=left, **right)
        if place == "where":
            return f"SELECT l.id, l.v FROM {table} l WHERE {left} AND {self.condition()}"
        self.traits.append(place)
        if place == "select_list":
            return f"SELECT l.id, ({self.test()})::int AS v FROM {table} l WHERE {left}"
        self.setup += [
            f"ALTER TABLE {table} ENABLE ROW LEVEL SECURITY",
            f"CREATE POLICY generated ON {table} USING ({self.condition(table, but=table)})",
            "SET LOCAL ROLE pg_read_all_data",
        ]
        return f"SELECT l.id, l.v FROM {table} l WHERE {left}"

    def read(self) -> str:
        table = self.left_table()
        rows = self.rows(table, self.filter(table, "l", misleading=0.6 if self.focused else 0.25))
        template = self.note(self.pick(words.CONSUMERS))
        return template.format(rows=rows, n=self.random.choice([1, 10, 100]))

    def rerun(self) -> str:
        template, tie = self.any_of(words.RERUNS)
        if "in_nested_loop" in self.traits:
            self.misleads = True
            # Few left rows match on this key, so nothing ends a rerun early.
            self.focused_keys = {("id", "few"): 1}
        table = self.table({"small": 1, "mid": 1, "mid_indexed": 4, "big_indexed": 4})
        return template.format(rows=self.rows(table, tie), n=self.random.choice([1, 2, 30, 300]))

    def generic_plan(self) -> str:
        rows = self.rows(self.left_table(), "l.id <= $1")
        self.setup += [
            self.note(("generic_plan", "SET LOCAL plan_cache_mode = force_generic_plan")),
            f"PREPARE statement(int) AS SELECT count(*), sum(v) FROM ({rows}) s",
        ]
        self.misleads = True
        return f"EXECUTE statement({self.random.choice([1, 20, 100, 200000])})"

    def write(self) -> Query:
        template = self.any_of(words.WRITES)
        count = self.random.choice([10, 300, 2000])
        if "{test}" in template:
            parts = {"test": self.condition()}
        else:
            parts = self.right_side(template, "l", words.KEYS)
        sql = template.format(left=f"l.id <= {count}", **parts)
        if self.chance(0.5):
            return Query(DATABASE, sql)
        rival = self.note(("rechecked", words.RIVAL.format(n=min(count, 100))), misleads=True)
        return Query(DATABASE, sql, rival=rival)

    def query(self) -> Query:
        statement = self.pick({self.read: 70, self.rerun: 16, self.generic_plan: 8, None: 6})
        query = Query(DATABASE, statement()) if statement else self.write()
        if statement and self.chance(0.2):
            query = self.note(("parallel", query.in_parallel()))
        work_mem = self.pick({"256kB": 1, "4MB": 6, "64MB": 2})
        return replace(query, setup="; ".join(self.setup)).under(work_mem=work_mem)


def generate(seed: int, number: int) -> Case:
    """Return a case."""
    builder = _Builder(seed, number)
    query = builder.query()
    return Case(number, query, list(dict.fromkeys(builder.traits)), builder.misleads)
