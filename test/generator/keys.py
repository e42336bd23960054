"""Subqueries and joins whose few keys could be sent to an index or to some partitions."""

from generator import conditions, reads, sources
from generator.conditions import filters, where
from generator.scope import Rel, Scope
from generator.statement import Statement

INDEXED = ("k", "k", "k", "id", "id", "f", "j", "v")


def _keys_from_subquery(s: Scope, outer: Rel) -> str:
    rel = sources.relation(s)
    column = s.pick(INDEXED)
    tests = filters(s, rel, 70)
    if s.chance(35):
        tests.append(conditions.key(s, outer, rel, column))
        if s.chance(15):
            tests.append(conditions.residual(s, outer, rel))
        return f"{s.pick(('',) * 7 + ('NOT ',))}EXISTS (SELECT FROM {rel.item}{where(tests)})"
    tested, target = f"{outer.alias}.{column}", conditions.operand(s, rel, column)
    if s.chance(12):
        tested, target = f"({tested}, {s.number()})", f"{target}, {rel.alias}.f"
    test = s.pick(("IN",) * 7 + ("NOT IN",))
    return f"{tested} {test} (SELECT {target} FROM {rel.item}{where(tests)})"


def _indexed_condition(s: Scope, rel: Rel) -> str:
    column = s.pick(INDEXED)
    test = s.pick(("= #", "= #", "= #", "> #", "IS NULL"))
    return f"{rel.alias}.{column} {test.replace('#', conditions.constant(s, column))}"


def any_of(s: Scope, rel: Rel) -> list[str]:
    """List a row's conditions, of which the first is an OR with a subquery in some arm."""
    arms = [_keys_from_subquery(s, rel)]
    for _ in range(s.pick((1, 1, 1, 2))):
        arm = _keys_from_subquery(s, rel) if s.nest(35) else _indexed_condition(s, rel)
        if s.chance(15):
            arm = f"{arm} AND {conditions.one_filter(s, rel)}"
        arms.append(arm)
    either = " OR ".join(arms[::-1] if s.chance(50) else arms)
    test = s.pick(("(@)",) * 12 + ("NOT (@)", "(@) IS NOT FALSE", "(@) IS NULL"))
    return [test.replace("@", either), *filters(s, rel, 20)]


def _under_or(s: Scope) -> Statement:
    rel = s.alias(sources.source(s) if s.chance(25) else sources.table(s))
    tests = any_of(s, rel)
    if s.chance(15):
        order = f"ORDER BY 1{s.pick(('', ' DESC'))} LIMIT 3"
        return Statement(
            f"SELECT {rel.alias}.id FROM {rel.item}{where(tests)} {order}", ordered=True
        )
    lock = " FOR UPDATE" if rel.is_table and s.chance(8) else ""
    return Statement(f"SELECT {reads.shown(s, rel)} FROM {rel.item}{where(tests)}{lock}")


def _under_or_rescanned(s: Scope) -> Statement:
    s.variables.append("g")
    rel = s.alias(sources.table(s))
    inner = f"SELECT sum({rel.alias}.id) FROM {rel.item}{where(any_of(s, rel))}"
    return Statement(f"SELECT g, ({inner}) FROM generate_series(0, 3) g")


def _under_or_joined(s: Scope) -> Statement:
    a, b = s.alias(sources.table(s)), sources.relation(s)
    on = conditions.keys(s, a, b)
    after: list[str] = []
    s.pick((on, after)).extend(any_of(s, a))
    return Statement(
        f"SELECT {a.alias}.id, {b.alias}.id FROM {a.item} "
        f"{s.pick(('JOIN', 'LEFT JOIN', 'RIGHT JOIN'))} {b.item} "
        f"ON {conditions.conjunction(on)}{where(after)}"
    )


def _alone(s: Scope) -> Statement:
    rel = s.alias(sources.table(s))
    tests = [_keys_from_subquery(s, rel), *filters(s, rel, 20)]
    return Statement(f"SELECT {reads.shown(s, rel)} FROM {rel.item}{where(tests)}")


def _not_in_shown(s: Scope) -> Statement:
    a, b = s.alias(sources.table(s)), s.alias(sources.table(s))
    tests = [
        f"{a.alias}.{column} NOT IN "
        f"(SELECT {b.alias}.{column} FROM {b.item}{where(filters(s, b, 30))})"
        for column in ("k", "id", s.pick(INDEXED))
    ]
    return Statement(f"SELECT {a.alias}.id, {', '.join(tests)} FROM {a.item}")


def _value_in_correlated(s: Scope) -> Statement:
    """Compare a stable value with the output of a subquery that PostgreSQL cannot hash."""
    a, b = s.alias(sources.table(s)), s.alias(sources.table(s))
    column = s.pick(INDEXED)
    tests = [f"{b.alias}.{column} = {a.alias}.{column}", *filters(s, b, 30)]
    value = f"stable_copy({s.pick((0, 1, 2))})"
    rows = f"FROM {b.item}{where(tests)}"
    test = s.pick(
        (
            f"{value} IN (SELECT {b.alias}.f {rows})",
            f"(SELECT {b.alias}.f {rows} ORDER BY 1 LIMIT 1) = {value}",
        )
    )
    other = _indexed_condition(s, a)
    return Statement(f"SELECT {reads.shown(s, a)} FROM {a.item} WHERE {test} OR {other}")


def _few_joined_to_many(s: Scope) -> Statement:
    """Join a few rows to a table as it is, grouped or numbered, on a column with an index."""
    a, b = s.alias(sources.table(s)), s.alias(sources.table(s))
    column = s.pick(INDEXED)
    key = f"{b.alias}.{column}"
    rows = f"FROM {b.item}{where(filters(s, b, 20))}"
    many = s.pick(
        (
            f"SELECT {key} AS key, {b.alias}.id AS n {rows}",
            f"SELECT {key} AS key, count(*) AS n {rows} GROUP BY 1",
            f"SELECT {key} AS key, rank() OVER (PARTITION BY {key} ORDER BY {b.alias}.id) n {rows}",
        )
    )
    few = f"{a.alias}.id IN ({s.pick(('1', '2, 5', '3, 4, 9', '6, 400, 1500'))})"
    return Statement(
        f"SELECT {a.alias}.id, many.n FROM {a.item} {s.pick(('JOIN', 'LEFT JOIN'))} ({many}) many "
        f"ON many.key = {a.alias}.{column} WHERE {few}"
    )


KINDS = {
    _under_or: 9,
    _under_or_rescanned: 1,
    _under_or_joined: 2,
    _alone: 2,
    _not_in_shown: 4,
    _value_in_correlated: 3,
    _few_joined_to_many: 8,
}
