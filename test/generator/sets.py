"""Statements in which only the set of joined rows matters, and their near misses."""

from generator import conditions, reads, sources, sublinks, values
from generator.conditions import conjunction, filters, one_filter, output, where
from generator.scope import Rel, Scope, Source
from generator.statement import Statement
from generator.tape import weighted
from generator.world import COLUMNS

# @ is the table that is read, and ? the one that is only tested.
SET_AGGREGATES = (
    *("count(DISTINCT @.id)", "count(DISTINCT @.k)", "max(@.id)", "min(@.f)", "sum(DISTINCT @.f)"),
    *("bool_or(@.f > 1)", "bool_and(@.f > 0)", "bit_or(@.id)", "array_agg(DISTINCT @.f)"),
    "max(@.id) FILTER (WHERE @.f > 0)",
)
OTHER_AGGREGATES = (
    *("count(*)", "sum(@.id)", "bit_xor(@.id)", "avg(@.f)", "max(?.id)", "count(DISTINCT ?.f)"),
    "count(DISTINCT @.id) FILTER (WHERE ?.f > 0)",
    "percentile_disc(0.5) WITHIN GROUP (ORDER BY @.id)",
    "mode() WITHIN GROUP (ORDER BY @.f)",
    "array_agg(@.f ORDER BY @.f)",
    "(SELECT count(@.id))",
)
SET_OPERATIONS = weighted(
    {"EXCEPT": 4, "INTERSECT": 4, "UNION": 2, "EXCEPT ALL": 1, "INTERSECT ALL": 1, "UNION ALL": 1}
)


def _join(s: Scope) -> tuple[Rel, Rel, str]:
    """Write the FROM and WHERE of a join, perhaps of a table to itself."""
    if s.chance(25):
        join = sources.self_join(s)
        return join.a, join.b, f"FROM {join.items}{where(join.conditions)}"
    left = sources.relation(s)
    right, rest = reads.join_from(s, left)
    return left, right, rest


def _aggregated(s: Scope) -> Statement:
    left, right, rest = _join(s)
    totals = [s.pick(SET_AGGREGATES) for _ in range(s.pick((1, 1, 2)))]
    by = s.pick(("", "", " GROUP BY @.f", " GROUP BY @.k", " GROUP BY ROLLUP (@.f)"))
    if s.chance(30):
        other = s.pick(OTHER_AGGREGATES)
        if s.chance(30):
            by += " HAVING count(*) > 2"
        else:
            totals.append(other)
    listed, by = (
        text.replace("@", left.alias).replace("?", right.alias) for text in (", ".join(totals), by)
    )
    return Statement(f"SELECT {listed} {rest}{by}")


def _arm(s: Scope, columns: tuple[str, ...]) -> str:
    if s.nest(35):
        rel, _, rest = _join(s)
    else:
        rel = sources.relation(s)
        rest = f"FROM {rel.item}{where(filters(s, rel, 40))}"
    listed = ", ".join(f"{conditions.operand(s, rel, column)} AS {column}" for column in columns)
    limit = f" ORDER BY {reads.places(len(columns))} LIMIT 3" if s.chance(5) else ""
    return f"(SELECT {listed} {rest}{limit})"


def _set_operation(s: Scope) -> Statement:
    columns = s.pick(reads.SHOWN)
    sql = f"{_arm(s, columns)} {s.pick(SET_OPERATIONS)} {_arm(s, columns)}"
    if s.nest(20):
        sql += f" {s.pick(SET_OPERATIONS)} {_arm(s, columns)}"
    if not any(s.world.families[column].canonical for column in columns) and s.chance(50):
        order = s.pick(("", "", f" ORDER BY {reads.places(len(columns))} LIMIT 4"))
        return Statement(sql + order, ordered=bool(order))
    merged = Rel("q", "", exact=False)
    return Statement(f"SELECT {', '.join(output(s, merged, c) for c in columns)} FROM ({sql}) q")


def _having_count(s: Scope) -> Statement:
    left = s.alias(sources.source(s) if s.chance(15) else sources.table(s))
    right = sources.relation(s)
    kind = s.pick(("LEFT JOIN",) * 9 + ("JOIN", "FULL JOIN"))
    rest = f"{left.item} {kind} {right.item} ON {conjunction(conditions.match(s, left, right))}"
    if s.nest(15):
        third = sources.relation(s)
        on = conjunction(conditions.keys(s, s.pick((left, right)), third))
        rest += f" {s.pick(('LEFT JOIN', 'JOIN'))} {third.item} ON {on}"
    rest += where(filters(s, left, 20) + filters(s, right, 8))
    counted = s.pick(("?.id",) * 5 + ("?.k", "?.k", "?.v", "DISTINCT ?.id", "*", "@.id", "?", "1"))
    count = f"count({counted})"
    having = values.count_test(s, count)
    if s.chance(15):
        having += f" {s.pick(('AND', 'OR'))} {s.pick(('@.id > 2', 'count(*) > 1', 'max(?.f) > 0'))}"
    by = s.pick(("@.id",) * 6 + ("@.id, @.f", "@.f", "@.id, ?.f", "ROLLUP (@.id)"))
    shown = "@.f" if by == "@.f" else "@.id"
    extra = s.pick(("",) * 6 + (f", {count}", ", count(*)", ", sum(@.f)", ", max(@.f)"))
    head, tail = (
        text.replace("@", left.alias).replace("?", right.alias)
        for text in (f"SELECT {shown}{extra}", f"GROUP BY {by} HAVING {having}")
    )
    return Statement(f"{head} FROM {rest} {tail}")


def _arm_of_or(s: Scope, rels: list[Rel]) -> str:
    """Test one of the joined tables, or now and then two."""
    rel = s.pick(rels[::-1])
    if s.chance(60):
        return f"{rel.alias}.f {s.pick(('=', '>', '<>'))} {s.number()}"
    if s.chance(25):
        return f"{rel.alias}.f = {s.pick(rels).alias}.f"
    return one_filter(s, rel)


def _or_across_left_joins(s: Scope) -> Statement:
    left = sources.relation(s)
    rels, items = [left], left.item
    for _ in range(1 if s.world.large else s.pick((1, 2, 2, 3))):
        rel = sources.relation(s)
        near = s.pick(rels) if s.chance(20) else left
        on = conjunction(conditions.keys(s, near, rel) + filters(s, rel, 20))
        items += f" {s.pick(('LEFT JOIN',) * 9 + ('JOIN',))} {rel.item} ON {on}"
        rels.append(rel)
    arms = [_arm_of_or(s, [rel]) for rel in rels[1:]]
    if len(arms) == 1 or s.chance(40):
        arms.append(_arm_of_or(s, rels))
    tests = [f"({s.pick((' OR ',) * 5 + (' AND ',)).join(arms)})", *filters(s, s.pick(rels), 20)]
    rest = f"FROM {items}{where(tests)}"
    return reads.collapse(s, left, s.pick(reads.SHOWN), rest, f"{rels[-1].alias}.f")


def _distinct_with_key(s: Scope) -> Statement:
    """Select columns that may be a unique key, which would make DISTINCT needless."""
    left = s.alias(sources.table(s))
    if s.chance(30):
        right, rest = left, f"FROM {left.item}{where(sublinks.tests(s, left))}"
    else:
        right, rest = reads.join_from(s, left)
    columns = s.pick((("id",), ("id", "f"), COLUMNS, ("k",), ("k", "f"), ("j",)))
    if s.chance(30):
        listed = f"{left.alias}.id, {left.alias}.f"
        return Statement(f"SELECT DISTINCT {listed} {rest} ORDER BY 1, 2 LIMIT 4", ordered=True)
    return reads.collapse(s, left, columns, rest, f"{right.alias}.f")


def _tested_against_join(s: Scope) -> Statement:
    outer = sources.relation(s)
    left, _, rest = _join(s)
    column = s.pick(("k", "id", "v"))
    body = f"SELECT {left.alias}.{column} {rest}"
    if s.chance(25):
        shared = sources.as_cte(s, Source(f"({body})")).sql if not s.variables else f"({body}) q"
        body = f"SELECT {column} FROM {shared}"
    test = f"{outer.alias}.{column} {s.pick(('IN', 'IN', 'NOT IN', '> ALL'))} ({body})"
    return Statement(f"SELECT {outer.alias}.id FROM {outer.item} WHERE {test}")


KINDS = {
    _aggregated: 6,
    _set_operation: 6,
    _having_count: 5,
    _or_across_left_joins: 6,
    _distinct_with_key: 4,
    _tested_against_join: 2,
}
