"""The statements: each way to be large, with each feature, in each surrounding."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace


@dataclass(frozen=True)
class Feature:
    """A condition on the row {o}, with a subquery that reads {table} as {i} and tests {more}."""

    setting: str
    condition: str
    outer: str = "small"
    inner: str = "large"


SUBQUERY = "FROM {table} {i} WHERE {i}.k = {o}.k AND {more}"
FEATURES = {
    "not_in": Feature(
        "rewrite_to_semijoin", "{o}.k NOT IN (SELECT {i}.v FROM {table} {i} WHERE {more})"
    ),
    "count": Feature("rewrite_to_semijoin", f"(SELECT count(*) {SUBQUERY}) > 0"),
    "self_join": Feature(
        "rewrite_self_join",
        "{o}.code IN (SELECT a.code FROM {table} a, {table} b"
        " WHERE a.code = b.code AND a.v <> b.v)"
        " AND EXISTS (SELECT FROM few {i} WHERE {more})",
    ),
    "build_left": Feature("build_left", f"EXISTS (SELECT {SUBQUERY})"),
    "summary": Feature("summary_join", f"NOT EXISTS (SELECT {SUBQUERY} AND {{i}}.v > {{o}}.v)"),
    "filter": Feature(
        "join_filter", "{o}.k IN (SELECT {i}.k FROM {table} {i} WHERE {more})", "large", "small"
    ),
    "lookup": Feature("subquery_lookup", f"{{o}}.v <= (SELECT sum({{i}}.v) {SUBQUERY})"),
    "cache": Feature(
        "subquery_lookup",
        "{o}.v <= (SELECT sum({i}.v) FROM {table} {i}"
        " WHERE {i}.k BETWEEN {o}.k AND {o}.k AND {more})",
    ),
    "keys": Feature(
        "keys_to_index",
        "({o}.id = 1 OR {o}.id IN (SELECT {i}.k FROM {table} {i} WHERE {more}))",
        "large",
        "small",
    ),
}


@dataclass(frozen=True)
class Surrounding:
    outer_value: str = "o.v"  # what the repeated conditions compare
    inner_value: str = "{}.v"
    output: str = ""  # a further column of the result
    inner_condition: str = "true"
    role: str = "postgres"
    refusals: tuple[str, ...] = ()  # with which a feature may answer it


SURROUNDINGS = {
    "plain": Surrounding(),
    "fallible": Surrounding("o.v + 1", "{}.v + 1", ", o.code::int", refusals=("may_raise_error",)),
    "policy": Surrounding(role="reader", refusals=("hidden_rows",)),
    "stable": Surrounding(inner_condition="{}.code <> current_user"),
    "volatile": Surrounding(
        "greatest(o.v, random())", output=", random() < 2", refusals=("volatile_function",)
    ),
}


@dataclass(frozen=True)
class Parts:
    """What a shape builds its statement from."""

    feature: Feature
    surrounding: Surrounding

    def test(self, o: str = "o", i: str = "i", table: str = "", more: str = "true") -> str:
        more += " AND " + self.surrounding.inner_condition.format(i)
        table = table or self.feature.inner
        return self.feature.condition.format(o=o, i=i, table=table, more=more)

    def plain(self, alias: str, number: int) -> str:
        """A condition that every row passes."""
        value = self.surrounding.outer_value if alias == "o" else self.surrounding.inner_value
        return f"{value.format(alias)} <> -{number}"

    def select(self, where: str, table: str = "", joins: str = "", columns: str = "o.id") -> str:
        columns += self.surrounding.output
        return f"SELECT {columns} FROM {table or self.feature.outer} o {joins} WHERE {where}"


def times(n: int, separator: str, piece: Callable[[int], str]) -> str:
    return separator.join(piece(j) for j in range(1, n + 1))


Shape = Callable[[Parts, int], str]
SHAPES: list[tuple[int, Shape]] = []


def shape(size: int) -> Callable[[Shape], None]:
    """The function makes a statement of a given size: this one, and ten times it."""
    return lambda build: SHAPES.append((size, build))


@shape(5)
def nested_sublinks(p: Parts, n: int) -> str:
    more = "true"
    for j in range(n, 0, -1):
        more = p.test(f"i{j - 1}" if j > 1 else "o", f"i{j}", more=more)
    return p.select(more)


@shape(8)
def nested_subqueries(p: Parts, n: int) -> str:
    table = p.feature.inner
    for j in range(n):
        table = f"(SELECT * FROM {table} s WHERE {p.plain('s', j)} OFFSET 0)"
    return p.select(p.test(table=table))


@shape(8)
def nested_statements(p: Parts, n: int) -> str:
    table = p.feature.outer
    for _ in range(n - 1):
        table = f"(SELECT * FROM {table} o WHERE {p.test()} OFFSET 0)"
    return p.select(p.test(), table)


@shape(8)
def nested_views(p: Parts, n: int) -> str:
    return p.select(p.test(table=f"{p.feature.inner}_view_{n}"))


@shape(8)
def nested_barriers(p: Parts, n: int) -> str:
    return p.select(p.test(table=f"{p.feature.inner}_barrier_{n}"))


@shape(15)
def chained_ctes(p: Parts, n: int) -> str:
    ctes = times(
        n, ", ", lambda j: f"c{j} AS MATERIALIZED (SELECT * FROM c{j - 1} o WHERE {p.test()})"
    )
    return f"WITH c0 AS (TABLE {p.feature.outer}), {ctes} {p.select('true', f'c{n}')}"


@shape(15)
def shared_ctes(p: Parts, n: int) -> str:
    """There are 2 ^ n ways from the top to the table."""
    ctes = times(
        n, ", ", lambda j: f"c{j} AS (SELECT a.* FROM c{j - 1} a JOIN c{j - 1} b ON b.id = a.id)"
    )
    return (
        f"WITH c0 AS (TABLE {p.feature.inner}), {ctes} SELECT DISTINCT id FROM c{n}"
        f" UNION ALL SELECT id FROM ({p.select(p.test(table=f'c{n}'))}) s"
    )


@shape(50)
def inner_partitions(p: Parts, n: int) -> str:
    return p.select(p.test(table=f"{p.feature.inner}_{n}"))


@shape(50)
def outer_partitions(p: Parts, n: int) -> str:
    return p.select(p.test(), f"{p.feature.outer}_{n}")


@shape(50)
def both_partitions(p: Parts, n: int) -> str:
    return p.select(p.test(table=f"{p.feature.inner}_{n}"), f"{p.feature.outer}_{n}")


@shape(300)
def inner_conditions(p: Parts, n: int) -> str:
    return p.select(p.test(more=times(n, " AND ", lambda j: p.plain("i", j))))


@shape(300)
def outer_conditions(p: Parts, n: int) -> str:
    return p.select(p.test() + times(n, "", lambda j: f" AND {p.plain('o', j)}"))


@shape(300)
def indexed_conditions(p: Parts, n: int) -> str:
    ranges = times(n, " AND ", lambda j: f"o.id > -{j}")
    return p.select(f"{p.test()} AND (o.id = 2 OR o.id IN (SELECT k FROM few) AND {ranges})")


@shape(200)
def or_arms(p: Parts, n: int) -> str:
    arms = times(n, " OR ", lambda j: f"i.v > {j}")
    return p.select(p.test(more=f"({arms})"))


def sublinks(p: Parts, n: int, separator: str) -> str:
    return times(n, separator, lambda j: p.test(more=f"i.v <> -{j}"))


@shape(6)
def and_sublinks(p: Parts, n: int) -> str:
    return p.select(sublinks(p, n, " AND "))


@shape(20)
def or_sublinks(p: Parts, n: int) -> str:
    return p.select(f"{p.test()} AND ({sublinks(p, n, ' OR ')})")


@shape(20)
def output_sublinks(p: Parts, n: int) -> str:
    return p.select(p.test(), columns=sublinks(p, n, ", "))


@shape(6)
def mixed_sublinks(p: Parts, n: int) -> str:
    """The feature takes turns with five others, so that both sizes have the same mix."""
    others = ("not_in", "count", "self_join", "summary", "lookup")
    turns = [p, *(replace(p, feature=FEATURES[name]) for name in others)]
    mix = p.select(times(n, " AND ", lambda j: turns[j % len(turns)].test(more=f"i.v <> -{j}")))

    # In such company, the planner may leave no hash join for a filter.
    return f"{mix} UNION ALL {p.select(p.test())}" if p.feature is FEATURES["filter"] else mix


@shape(8)
def joins(p: Parts, n: int) -> str:
    def join(j: int) -> str:
        return f"JOIN small t{j} ON t{j}.id = {f't{j - 1}' if j > 1 else 'o'}.k"

    return p.select(p.test(), joins=times(n, " ", join))


@shape(5)
def left_joins(p: Parts, n: int) -> str:
    arms = times(n, " OR ", lambda j: f"t{j}.v = {j}")
    tables = times(n, " ", lambda j: f"LEFT JOIN small t{j} ON t{j}.k = o.k")
    return p.select(f"{p.test()} AND ({arms})", joins=tables, columns="DISTINCT o.id")


@shape(20)
def union_above(p: Parts, n: int) -> str:
    return times(n, " UNION ALL ", lambda j: p.select(p.test(more=f"i.v <> -{j}")))


@shape(20)
def union_below(p: Parts, n: int) -> str:
    arms = times(n, "", lambda j: f" UNION ALL SELECT * FROM few s WHERE {p.plain('s', j)}")
    return p.select(p.test(table=f"(TABLE {p.feature.inner}{arms})"))


@shape(150)
def columns(p: Parts, n: int) -> str:
    return p.select(p.test(), columns=times(n, ", ", lambda j: p.plain("o", j)))


@shape(10)
def keys(p: Parts, n: int) -> str:
    more = times(n, " AND ", lambda j: f"greatest(i.v, -{j}) = greatest(o.v, -{j})")
    return p.select(f"{p.test()} AND {p.test(more=more)}")


@shape(40)
def compared_columns(p: Parts, n: int) -> str:
    row = times(n, ", ", lambda j: f"c{j}")
    rows = f"SELECT {row} FROM wide"
    return (
        f"SELECT id FROM ({p.select(p.test())}) s"
        f" UNION ALL SELECT c1 FROM wide WHERE ({row}) NOT IN ({rows})"
        f" UNION ALL SELECT c1 FROM ({rows} EXCEPT {rows}) s"
    )


@dataclass(frozen=True)
class Case:
    name: str
    setting: str  # of the feature that must apply
    surrounding: Surrounding
    small: str
    large: str
    is_sampled: bool  # in the sample, each shape meets each feature and each surrounding


def all_cases() -> Iterator[Case]:
    for row, (size, build) in enumerate(SHAPES):
        for column, (name, feature) in enumerate(FEATURES.items()):
            for layer, (place, surrounding) in enumerate(SURROUNDINGS.items()):
                parts = Parts(feature, surrounding)
                yield Case(
                    f"{build.__name__}/{name}/{place}",
                    feature.setting,
                    surrounding,
                    build(parts, size),
                    build(parts, 10 * size),
                    (row + column) % len(SURROUNDINGS) == layer,
                )
