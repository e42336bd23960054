"""Things to read in FROM: tables, and subqueries that a key filter must or must not enter."""

from collections.abc import Sequence
from typing import NamedTuple

from generator import conditions
from generator.conditions import conjunction, filters, where
from generator.scope import Rel, Scope, Source
from generator.tape import weighted
from generator.world import ALL_COLUMNS, COLUMNS, TABLES, TYPED

VIEWS = ("v_plain", "v_barrier", "v_union", "inlined()")


class SelfJoin(NamedTuple):
    """The FROM and WHERE of an inequality self-join, or of a near miss."""

    a: Rel
    b: Rel
    items: str
    conditions: list[str]
    keys: Sequence[str]


def table(s: Scope) -> Source:
    """Choose a table."""
    return Source(s.pick(TABLES))


def source(s: Scope) -> Source:
    """Choose anything that can stand in FROM."""
    return derived(s) if s.nest(24) else table(s)


def derived(s: Scope) -> Source:
    """Choose anything but a plain table."""
    return s.pick(DERIVED)(s)


def relation(s: Scope) -> Rel:
    """Choose a source and give it an alias."""
    return s.alias(source(s))


def _select(rel: Rel, **replaced: str) -> str:
    """Select the six columns, some of them replaced by expressions."""
    return "SELECT " + ", ".join(
        f"{replaced[column]} AS {column}" if column in replaced else f"{rel.alias}.{column}"
        for column in COLUMNS
    )


def _view(s: Scope) -> Source:
    return Source(s.pick(VIEWS))


def _part_of_table(s: Scope) -> Source:
    name = s.pick(TABLES)
    return Source(s.pick((f"ONLY {name}", f"{name} TABLESAMPLE BERNOULLI (70) REPEATABLE (1)")))


def _filtered(s: Scope) -> Source:
    rel = relation(s)
    fence = s.pick(("", "", "", " OFFSET 0", " ORDER BY k"))
    return Source(f"({_select(rel)} FROM {rel.item}{where(filters(s, rel, 80))}{fence})", rel.exact)


def _tested(s: Scope) -> Source:
    rel = relation(s)
    fence = s.pick(("", "", " OFFSET 0"))
    return Source(f"({_select(rel)} FROM {rel.item} WHERE {s.sublink(s, rel)}{fence})", rel.exact)


def _computed(s: Scope) -> Source:
    """Replace a column by another, a constant, or an expression."""
    rel = relation(s)
    column = s.pick(COLUMNS)
    family = s.world.families[column]
    name = f"{rel.alias}.{s.pick(s.world.kin(column))}"
    value = conditions.constant(s, column) + family.collation
    null = f"NULL::{family.types[0]}{family.collation}"
    forms = (name, name, f"coalesce({name}, {value})", value, null, *family.transforms)
    replaced = {column: s.pick(forms).replace("@", name)}
    return Source(f"({_select(rel, **replaced)} FROM {rel.item})", rel.exact)


def _guarded_division(s: Scope) -> Source:
    """Compute a column that fails on the rows that a filter or a barrier hides."""
    rel = s.alias(Source(s.pick(("v_barrier", *TABLES))))
    guard = "" if rel.item.startswith("v_barrier") else f" WHERE {rel.alias}.f <> 0"
    return Source(f"({_select(rel, f=f'3 / {rel.alias}.f')} FROM {rel.item}{guard})")


def _multiplied(s: Scope) -> Source:
    rel = relation(s)
    series = f"generate_series(1, {rel.alias}.f % 4)"
    return Source(f"({_select(rel, f=series)} FROM {rel.item})", rel.exact)


def _set_operation(s: Scope) -> Source:
    a, b = relation(s), relation(s)
    op = s.pick(("UNION ALL",) * 5 + ("UNION", "EXCEPT", "EXCEPT ALL", "INTERSECT ALL"))
    return Source(
        f"({_select(a)} FROM {a.item} {op} {_select(b)} FROM {b.item}{where(filters(s, b, 40))})",
        a.exact and b.exact and op == "UNION ALL",
    )


def _grouped(s: Scope) -> Source:
    rel = relation(s)
    grouped = ["k"] + [c for c in TYPED[1:] if not s.world.families[c].has_max or s.chance(20)]
    totals = {c: f"max({rel.alias}.{c})" for c in COLUMNS if c not in grouped}
    totals["f"] = "count(*)::int"
    columns = ", ".join(f"{rel.alias}.{column}" for column in grouped)
    by = s.pick(("@",) * 5 + ("ROLLUP (@)", "GROUPING SETS ((@), ())")).replace("@", columns)
    having = s.pick(("", "", " HAVING count(*) > 1", " HAVING count(*) <> 2"))
    return Source(f"({_select(rel, **totals)} FROM {rel.item} GROUP BY {by}{having})", exact=False)


def _distinct(s: Scope) -> Source:
    if s.chance(40):
        column = s.pick("kjv")
        return Source(
            f"(SELECT DISTINCT ON ({column}) {ALL_COLUMNS} FROM {table(s).sql} "
            f"ORDER BY {column}, id)"
        )
    rel = relation(s)
    select = _select(rel, id=f"{rel.alias}.f").replace("SELECT", "SELECT DISTINCT")
    return Source(f"({select} FROM {rel.item})", exact=False)


def _limited(s: Scope) -> Source:
    rel = relation(s)
    limit = s.pick(("LIMIT 4", "OFFSET 2", "LIMIT 3 OFFSET 1"))
    order = s.pick(("1, 2, 3, 4, 5, 6", "2, 1, 3, 4, 5, 6"))
    return Source(f"({_select(rel)} FROM {rel.item} ORDER BY {order} {limit})", exact=False)


def _windowed(s: Scope) -> Source:
    rel = relation(s)
    window = s.pick(
        (
            "count(*) OVER (PARTITION BY k)",
            "count(*) OVER (PARTITION BY j)",
            "rank() OVER (ORDER BY id)",
            "rank() OVER (PARTITION BY k ORDER BY v)",
        )
    )
    return Source(f"({_select(rel, f=f'({window})::int')} FROM {rel.item})", rel.exact)


def _mixed(s: Scope, a: Rel, b: Rel) -> str:
    """Select each column from one side or the other."""
    return "SELECT " + ", ".join(f"{s.pick((a, b)).alias}.{column}" for column in COLUMNS)


def _joined(s: Scope) -> Source:
    a, b = relation(s), relation(s)
    kind = s.pick(("JOIN", "JOIN", "LEFT JOIN", "LEFT JOIN", "FULL JOIN"))
    on = [f"{a.alias}.k = {b.alias}.{s.pick(s.world.kin('k'))}", *filters(s, b, 30)]
    return Source(
        f"({_mixed(s, a, b)} FROM {a.item} {kind} {b.item} ON {conjunction(on)})",
        a.exact and b.exact,
    )


def _merged_join(s: Scope) -> Source:
    """Read through a join's alias, where USING has merged two columns into one."""
    a, b = relation(s), relation(s)
    kind = s.pick(("JOIN", "LEFT JOIN", "RIGHT JOIN", "FULL JOIN"))
    narrow = f"(SELECT {b.alias}.k, {b.alias}.id AS other FROM {b.item}) narrow"
    return Source(f"({a.item} {kind} {narrow} USING (k))", exact=False)


def _lateral(s: Scope) -> Source:
    a, b = relation(s), relation(s)
    inner = f"{_select(b, f=f'{a.alias}.f')} FROM {b.item}{where(conditions.match(s, a, b))}"
    kind = s.pick(("JOIN", "LEFT JOIN"))
    return Source(
        f"({_mixed(s, a, b)} FROM {a.item} {kind} LATERAL ({inner}) {b.alias} ON true)",
        a.exact and b.exact,
    )


def _values(s: Scope) -> Source:
    rows = (
        ", ".join(conditions.constant(s, c) + s.world.families[c].collation for c in COLUMNS)
        for _ in range(s.pick((1, 2, 3)))
    )
    return Source(f"(SELECT * FROM (VALUES ({'), ('.join(rows)})) v ({ALL_COLUMNS}))")


def _local_cte(s: Scope) -> Source:
    body = s.pick((_filtered, _tested, pairs))(s)
    rel = s.alias(Source("own", body.exact))
    tests = [f"{rel.alias}.k IN (SELECT k FROM own)"] if s.chance(40) else []
    keyword = s.pick(("", "MATERIALIZED "))
    return Source(
        f"(WITH own AS {keyword}{body.sql} {_select(rel)} FROM {rel.item}{where(tests)})", rel.exact
    )


def as_cte(s: Scope, body: Source) -> Source:
    """Move a subquery into the statement's WITH clause."""
    cte = Source(f"c{len(s.ctes)}", body.exact)
    keyword = s.pick(("", "", "MATERIALIZED ", "NOT MATERIALIZED "))
    s.ctes.append(cte)
    s.cte_definitions.append(f"{cte.sql} AS {keyword}{body.sql}")
    return cte


def _cte(s: Scope) -> Source:
    if s.ctes and s.chance(70):
        return s.pick(s.ctes)
    # The WITH clause stands outside the rows that the variables may come from.
    variables, s.variables = s.variables, []
    body = s.pick((_filtered, _tested, _grouped, pairs))(s)
    s.variables = variables
    return as_cte(s, body)


def _spoil_self_join(s: Scope, a: Rel, b: Rel, on: list[str]) -> None:
    """Add something to a self-join's conditions that may rule the rewrite out."""
    template = conditions.filter_template(s)
    both = [template.replace("@", a.alias), template.replace("@", b.alias)]
    on += s.pick(
        (
            both,
            both,
            both[:1],
            both[1:],
            [both[0], *filters(s, b, 100)],
            [conditions.residual(s, a, b)],
            [conditions.one_filter(s, s.pick((a, b)))],
            [f"{a.alias}.k IS NOT NULL", f"{b.alias}.v IS NOT NULL"],
        )
    )


def self_join(s: Scope) -> SelfJoin:
    """Join a source to itself on some keys and one inequality, or nearly."""
    first = source(s)
    a, b = s.alias(first), s.alias(source(s) if s.chance(8) else first)
    keys = s.pick((("k",),) * 5 + (("k", "j"), ("j",), ("k", "f")))
    if s.world.large:
        keys = ("k",)
    on = [conditions.key(s, a, b, column) for column in keys]
    if s.chance(18):
        on.append(conditions.residual(s, a, b))
    else:
        op = s.pick(("<>",) * 8 + ("<", ">") * 3 + ("<=",))
        on.append(conditions.compare(s, a, b, s.pick(conditions.VALUES), op))
    if s.chance(25):
        _spoil_self_join(s, a, b, on)

    style = s.pick(("JOIN",) * 6 + (",",) * 5 + ("USING",) * 2 + ("LEFT JOIN",))
    if style == ",":
        return SelfJoin(a, b, f"{a.item}, {b.item}", on, keys)
    if style == "USING":
        items = f"{a.item} JOIN {b.item} USING ({', '.join(keys)})"
        return SelfJoin(a, b, items, on[len(keys) :], keys)
    return SelfJoin(a, b, f"{a.item} {style} {b.item} ON {conjunction(on)}", [], keys)


def pairs(s: Scope) -> Source:
    """Wrap a self-join in a subquery."""
    join = self_join(s)
    return Source(
        f"({_mixed(s, join.a, join.b)} FROM {join.items}{where(join.conditions)})",
        join.a.exact and join.b.exact,
    )


def wrapped_pairs(s: Scope) -> Source:
    """Reach a self-join through a view, a subquery or a CTE, perhaps a shared one."""
    if s.ctes and s.chance(70):
        return s.pick(s.ctes)
    if s.chance(25):
        return Source("v_pairs")
    if s.variables or s.chance(50):
        return pairs(s)
    return as_cte(s, pairs(s))


DERIVED = weighted(
    {
        _view: 5,
        _filtered: 4,
        _part_of_table: 2,
        _computed: 3,
        _guarded_division: 2,
        _tested: 4,
        _cte: 4,
        _set_operation: 4,
        _grouped: 4,
        _distinct: 2,
        _limited: 2,
        _windowed: 2,
        _multiplied: 1,
        _joined: 5,
        _merged_join: 2,
        _lateral: 2,
        _values: 1,
        _local_cte: 2,
        wrapped_pairs: 5,
    }
)
