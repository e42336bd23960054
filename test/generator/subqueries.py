"""Statements that put a subquery where the planner cannot make a join of it."""

from generator import conditions, sources, sublinks, values
from generator.conditions import conjunction, filters, where
from generator.scope import Scope, Source
from generator.statement import Statement


def _in_select_list(s: Scope) -> Statement:
    rel = sources.relation(s)
    listed = [values.any_value(s, rel)]
    if s.nest(25):
        listed.append(values.any_value(s, rel))
    if s.chance(15):
        listed[0] = f"CASE WHEN {conditions.one_filter(s, rel)} THEN {listed[0]} END"
    return Statement(
        f"SELECT {rel.alias}.id, {', '.join(listed)} FROM {rel.item}{where(filters(s, rel, 20))}"
    )


def _more_than_one_row(s: Scope) -> Statement:
    """Ask for a single row where there may be several, for every row of a table."""
    left, right = s.alias(sources.table(s)), s.alias(sources.table(s))
    on = conditions.plain_keys(s, left, right) + filters(s, right, 50)
    value = s.pick(("1", f"{right.alias}.id", f"{right.alias}.f"))
    return Statement(
        f"SELECT {left.alias}.id, (SELECT {value} FROM {right.item}{where(on)}) FROM {left.item}",
        keeps_errors=True,
    )


def _in_aggregate(s: Scope) -> Statement:
    rel = sources.relation(s)
    if s.chance(50):
        total = f"sum({values.number(s, rel)})"
    else:
        total = f"count(*) FILTER (WHERE {sublinks.sublink(s, rel)})"
    return Statement(f"SELECT {total} FROM {rel.item}{s.pick(('', f' GROUP BY {rel.alias}.f'))}")


def _as_sort_or_group_key(s: Scope) -> Statement:
    rel = sources.relation(s)
    value = values.number(s, rel)
    if s.chance(50):
        return Statement(f"SELECT {value}, count(*) FROM {rel.item} GROUP BY 1")
    limit = s.pick(("", " LIMIT 3"))
    return Statement(
        f"SELECT {rel.alias}.id FROM {rel.item} ORDER BY {value}, 1{limit}", ordered=True
    )


def _in_lateral(s: Scope) -> Statement:
    left, right = sources.relation(s), sources.relation(s)
    rest = f"FROM {right.item}{where(conditions.match(s, left, right))}"
    id_, f = f"{right.alias}.id", f"{right.alias}.f"
    inner = s.pick(
        (
            f"SELECT count(*), max({id_}) {rest}",
            f"SELECT {id_}, {f} {rest} ORDER BY 1 DESC, 2 LIMIT {s.pick('121')}",
            f"SELECT {f}, count(*) {rest} GROUP BY 1",
            f"SELECT DISTINCT {f} {rest}",
            f"SELECT {id_}, {left.alias}.f {rest} OFFSET 0",
            f"SELECT {id_}, count(*) OVER () {rest}",
        )
    )
    kind = s.pick(("JOIN", "LEFT JOIN"))
    return Statement(
        f"SELECT {left.alias}.id, q.* FROM {left.item} {kind} LATERAL ({inner}) q ON true"
    )


def _in_outer_join(s: Scope) -> Statement:
    a, b = sources.relation(s), sources.relation(s)
    on = [*conditions.keys(s, a, b), f"{b.alias}.id >= {values.number(s, s.pick((a, b)))}"]
    return Statement(
        f"SELECT {a.alias}.id, {b.alias}.id FROM {a.item} LEFT JOIN {b.item} ON {conjunction(on)}"
    )


def _input_changes(s: Scope) -> Statement:
    """Look rows up in something that an outer level computes afresh for each of its rows."""
    left, right = sources.relation(s), s.alias(sources.table(s))
    changing = f"SELECT * FROM {right.item} WHERE {right.alias}.{s.pick(('f', 'id % 3'))} <> g"
    name = s.pick(("fresh", "fresh", f"({changing} OFFSET 0)", f"({changing})"))
    inner = s.alias(Source(name))
    lookup = f"SELECT sum({inner.alias}.id) FROM {inner.item}"
    lookup += where(conditions.match(s, left, inner))
    return Statement(
        f"SELECT g, (WITH fresh AS MATERIALIZED ({changing}) "
        f"SELECT sum(({lookup})) FROM {left.item}) FROM generate_series(0, 3) g"
    )


def _in_work_table(s: Scope) -> Statement:
    left, right = s.alias(Source("round")), s.alias(Source("round"))
    lookup = f"SELECT max({right.alias}.id) FROM {right.item}"
    lookup += where(conditions.keys(s, left, right))
    return Statement(
        f"SELECT * FROM (WITH RECURSIVE walk AS (SELECT id, k, j, v, w, 0 AS f "
        f"FROM {sources.table(s).sql} UNION ALL (WITH round AS MATERIALIZED (TABLE walk) "
        f"SELECT id + ({lookup}), k, j, v, w, f + 1 FROM {left.item} WHERE f < 3)) "
        f"SELECT id, f FROM walk) q"
    )


KINDS = {
    _in_select_list: 12,
    _more_than_one_row: 2,
    _in_aggregate: 3,
    _as_sort_or_group_key: 2,
    _in_lateral: 4,
    _in_outer_join: 2,
    _input_changes: 2,
    _in_work_table: 1,
}
