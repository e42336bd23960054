"""EXISTS and IN in their many spellings."""

from collections.abc import Sequence
from typing import NamedTuple

from generator import conditions, sources, values
from generator.conditions import conjunction, filters, operand, where
from generator.scope import Rel, Scope
from generator.tape import weighted

IN_COLUMNS = conditions.KEY_SETS + weighted(
    {("v",): 3, ("k", "v"): 3, ("v", "w", "f"): 3, ("k", "j", "v", "w", "f"): 1}
)


class Subquery(NamedTuple):
    """The FROM and WHERE of a sublink."""

    rel: Rel
    items: str
    conditions: list[str]
    # For a self-join, the columns that can be read without ruling its rewrite out.
    keys: Sequence[str] = ()


def _single(s: Scope) -> Subquery:
    rel = sources.relation(s)
    return Subquery(rel, rel.item, [])


def _joined(s: Scope) -> Subquery:
    rel, other = sources.relation(s), sources.relation(s)
    kind = s.pick(("JOIN", "JOIN", "LEFT JOIN", "RIGHT JOIN"))
    on = conjunction(conditions.match(s, rel, other))
    return Subquery(rel, f"{rel.item} {kind} {other.item} ON {on}", filters(s, other, 20))


def self_joined(s: Scope) -> Subquery:
    """Read a self-join, in place or wrapped, and perhaps under another join."""
    if s.chance(35):
        rel = s.alias(sources.wrapped_pairs(s))
        sub = Subquery(rel, rel.item, [], ("k",))
    else:
        join = sources.self_join(s)
        rel = s.pick((join.a, join.b))
        sub = Subquery(rel, join.items, join.conditions, join.keys)
    if not s.nest(20):
        return sub
    other = sources.relation(s)
    link = conditions.key(s, other, rel, s.pick((*list(sub.keys) * 6, "v")))
    items = s.pick((f"{sub.items}, {other.item}", f"{other.item}, {sub.items}"))
    return Subquery(s.pick((rel, other)), items, [*sub.conditions, link], sub.keys)


SUBQUERIES = weighted({_single: 13, _joined: 2, self_joined: 6})


def _subquery(s: Scope, outer: Rel) -> Subquery:
    sub = s.pick(SUBQUERIES)(s)
    if s.nest(10):
        sub.conditions.append(sublink(s, s.pick((sub.rel, sub.rel, sub.rel, outer))))
    return sub


def _exists(s: Scope, outer: Rel) -> str:
    sub = _subquery(s, outer)
    if sub.keys and not s.chance(15):
        link = [conditions.key(s, outer, sub.rel, column) for column in sub.keys]
    else:
        link = conditions.match(s, outer, sub.rel)
    target, tail = "", ""
    if s.chance(12):
        target, tail = s.pick(
            (
                (" *", ""),
                (" 1", " LIMIT 1"),
                (" 1", " OFFSET 1"),
                (" 1", " HAVING count(*) > 2"),
                (" count(*)", ""),
                (" 1", f" GROUP BY {sub.rel.alias}.k"),
                (" 1", f" GROUP BY {sub.rel.alias}.k HAVING count(*) = 2"),
                (f" DISTINCT {sub.rel.alias}.k", " OFFSET 1"),
                (f" generate_series(1, {sub.rel.alias}.f % 4)", ""),
            )
        )
    negation = s.pick(("", "NOT "))
    body = f"SELECT{target} FROM {sub.items}{where(sub.conditions + link)}{tail}"
    return f"{negation}EXISTS ({body})"


def _correlated_in_on(s: Scope, outer: Rel) -> str:
    """Correlate in a join's ON, which may be on an outer join's nullable side."""
    rel, other = sources.relation(s), sources.relation(s)
    on = conjunction(conditions.keys(s, rel, other) + conditions.match(s, outer, other))
    kind = s.pick(("JOIN",) * 5 + ("LEFT JOIN", "RIGHT JOIN"))
    items, tests = f"{rel.item} {kind} {other.item} ON {on}", filters(s, other, 30)
    if s.nest(30):
        third = sources.relation(s)
        kind = s.pick(("LEFT JOIN", "LEFT JOIN", "RIGHT JOIN", "JOIN"))
        items = f"{third.item} {kind} ({items}) ON {conjunction(conditions.keys(s, third, rel))}"
        tests += s.pick(([], [f"{rel.alias}.id IS NULL"]))
    body = f"FROM {items}{where(tests)}"
    test = s.pick((f"EXISTS (SELECT {body})",) * 3 + (f"{outer.alias}.f IN (SELECT 1 {body})",))
    return s.pick(("", "NOT ")) + test


def _either_key(s: Scope, outer: Rel) -> str:
    """Match on one key or another."""
    rel = sources.relation(s)
    arms = [
        conjunction([conditions.key(s, outer, rel, column), *filters(s, rel, 15)])
        for column in s.pick((("k", "j"), ("k", "id"), ("f", "id"), ("k", "v", "id")))
    ]
    if s.chance(15):
        arms[0] = f"{rel.alias}.f IN ({outer.alias}.f, {outer.alias}.id)"
    if s.chance(12):
        arms.append(conditions.one_filter(s, s.pick((rel, outer))))
    tests = [f"({' OR '.join(arms)})", *filters(s, rel, 25)]
    if s.chance(20):
        tests.append(conditions.residual(s, outer, rel))
    tail = s.pick(("",) * 9 + (" LIMIT 1", " OFFSET 1", " HAVING count(*) > 1"))
    return f"{s.pick(('NOT ', 'NOT ', ''))}EXISTS (SELECT FROM {rel.item}{where(tests)}{tail})"


def _exists_in_union(s: Scope, outer: Rel) -> str:
    rels = sources.relation(s), sources.relation(s)
    arms = [f"SELECT 1 FROM {rel.item}{where(conditions.match(s, outer, rel))}" for rel in rels]
    op = s.pick((" UNION ALL ",) * 3 + (" UNION ", " EXCEPT ", " INTERSECT "))
    return f"{s.pick(('', 'NOT '))}EXISTS ({op.join(arms)})"


def _quantified(s: Scope, outer: Rel) -> str:
    """Compare with ANY or ALL, of a subquery or of an array of its rows."""
    rel = sources.relation(s)
    column = s.pick(conditions.VALUES)
    tests = conditions.match(s, outer, rel) if s.chance(55) else filters(s, rel, 50)
    if s.chance(30):
        tests.append(f"{rel.alias}.{column} IS NOT NULL")
    body = f"SELECT {operand(s, rel, column)} FROM {rel.item}{where(tests)}"
    if s.chance(35):
        test = s.pick(("<> ALL", "= ANY") * 3 + ("> ALL", "<> ANY"))
        return f"{operand(s, outer, column)} {test} (ARRAY({body}))"
    op = s.pick((*conditions.ORDERINGS, "<>", "="))
    op, suffix = conditions.dialect(s, column, op, exact=outer.exact and rel.exact)
    return f"{operand(s, outer, column)}{suffix} {op} {s.pick(('ALL', 'ANY'))} ({body})"


def _excluded(s: Scope, outer: Rel) -> str:
    """Write NOT IN as Django does for a column that can be NULL, or nearly."""
    rel = sources.relation(s)
    column = s.pick(("k", "k", "v", "f"))
    tests = filters(s, rel, 40) + s.pick(([], [f"{rel.alias}.{column} IS NOT NULL"]))
    if s.chance(15):
        tests += conditions.keys(s, outer, rel)
    tested = f"{outer.alias}.{column}"
    found = f"{tested} IN (SELECT {operand(s, rel, column)} FROM {rel.item}{where(tests)})"
    other = s.pick((tested,) * 7 + (f"{outer.alias}.j",))
    return s.pick(
        (f"NOT ({found} AND {other} IS NOT NULL)",) * 3
        + (
            f"NOT ({other} IS NOT NULL AND {found})",
            f"({other} IS NULL OR NOT {found})",
            f"NOT ({found} OR {other} IS NULL)",
        )
    )


def _in_body(s: Scope, sub: Subquery, targets: list[str]) -> str:
    """Write the subquery of an IN."""
    listed = ", ".join(targets)
    rest = f"FROM {sub.items}{where(sub.conditions)}"
    if not s.chance(22):
        return f"SELECT {listed} {rest}"
    places = ", ".join(str(place + 1) for place in range(len(targets)))
    return s.pick(
        (
            f"SELECT DISTINCT {listed} {rest}",
            f"SELECT {listed} {rest} GROUP BY {places}",
            f"SELECT {listed} {rest} GROUP BY {places} HAVING count(*) > 2",
            f"SELECT {listed} {rest} GROUP BY ROLLUP ({places})",
            f"SELECT {listed} {rest} ORDER BY {places}",
            f"SELECT {listed} {rest} ORDER BY {sub.rel.alias}.id DESC",
            f"SELECT {listed} {rest} ORDER BY generate_series(1, {sub.rel.alias}.f % 4)",
            f"SELECT DISTINCT ON ({sub.rel.alias}.f) {listed} {rest} "
            f"ORDER BY {sub.rel.alias}.f, {places}",
            f"SELECT {listed} {rest} ORDER BY {places} LIMIT 3",
            f"SELECT {listed} {rest} ORDER BY {places} OFFSET 2",
            f"WITH local AS MATERIALIZED (SELECT {listed} {rest}) TABLE local",
            f"SELECT {listed} {rest} UNION ALL SELECT {listed} {rest}",
            f"SELECT {listed} {rest} EXCEPT ALL SELECT DISTINCT {listed} {rest}",
        )
    )


def _in(s: Scope, outer: Rel) -> str:
    sub = _subquery(s, outer)
    columns = s.pick(IN_COLUMNS)
    if sub.keys and not s.chance(15):
        columns = tuple(sub.keys[: s.pick((2, 2, 1))])
    else:
        sub.conditions.extend(filters(s, sub.rel, 40))
        if s.chance(25):
            sub.conditions.extend(conditions.match(s, outer, sub.rel))
        if s.chance(35):
            # One NULL among the right keys would settle most NOT INs at once.
            sub.conditions.append(f"{sub.rel.alias}.{columns[0]} IS NOT NULL")

    tested = [operand(s, outer, column) for column in columns]
    targets = [operand(s, sub.rel, column) for column in columns]
    exact = outer.exact and sub.rel.exact
    if s.chance(6) and exact:
        tested[0] = conditions.spelling(outer, columns[0])
        targets[0] = conditions.spelling(sub.rel, columns[0])
    elif s.chance(3):
        # The division is safe only behind the condition that comes with it.
        tested[0], targets[0] = f"{outer.alias}.id", f"3 / {sub.rel.alias}.f"
        sub.conditions.insert(0, f"{sub.rel.alias}.f {s.pick(('<> 0', f'= {outer.alias}.id'))}")
    elif s.chance(4):
        tested[-1] = conditions.constant(s, columns[-1])
    elif s.chance(30) and exact and len(columns) == 1:
        op, quantifier = s.pick((("=", "ANY"), ("<>", "ALL"), ("<", "ANY"), (">=", "ALL")))
        op, suffix = conditions.dialect(s, columns[0], op, exact=True)
        body = f"SELECT {targets[0]} FROM {sub.items}{where(sub.conditions)}"
        return f"{s.pick(('', '', 'NOT '))}{tested[0]}{suffix} {op} {quantifier} ({body})"

    test = s.pick(("IN",) * 7 + ("NOT IN",) * 9 + ("<> ALL",) * 2 + ("= ALL", "<> ANY"))
    return f"({', '.join(tested)}) {test} ({_in_body(s, sub, targets)})"


def _not_the_survivor(s: Scope, outer: Rel) -> str:
    """Write the usual way to find duplicates."""
    rel = sources.relation(s)
    return (
        f"{outer.alias}.id NOT IN (SELECT {s.pick(('max', 'min'))}({rel.alias}.id) "
        f"FROM {rel.item}{where(filters(s, rel, 20))} GROUP BY {rel.alias}.k)"
    )


FORMS = weighted(
    {
        _exists: 28,
        _in: 26,
        _not_the_survivor: 2,
        _correlated_in_on: 3,
        _either_key: 4,
        _exists_in_union: 1,
        _quantified: 7,
        _excluded: 3,
        values.count_is_zero: 6,
        values.first_is_null: 3,
        values.compared: 5,
    }
)


def sublink(s: Scope, outer: Rel) -> str:
    """Test a row against a subquery."""
    test = s.pick(FORMS)(s, outer)
    if not s.chance(18):
        return test
    other = sublink(s, outer) if s.nest(15) else conditions.one_filter(s, outer)
    return s.pick(
        (
            f"NOT ({test})",
            f"({test} OR {other})",
            f"NOT ({test} OR {other})",
            f"NOT ({test} AND {other})",
            f"({test}) IS TRUE",
            f"({test}) IS NOT TRUE",
            f"({test}) IS NOT FALSE",
            f"({test}) IS NULL",
            f"({test}) IS FALSE",
            f"({test}) = {s.pick(('true', 'false'))}",
            f"NOT (NOT ({test}))",
            f"({other} OR {test})",
            f"CASE WHEN {other} THEN {test} ELSE true END",
            f"coalesce({test}, true)",
        )
    )


def tests(s: Scope, outer: Rel) -> list[str]:
    """List a row's conditions: one sublink or more, and perhaps a filter."""
    found = [sublink(s, outer)]
    while s.nest(16):
        found.append(sublink(s, outer))
    return found + filters(s, outer, 20)
