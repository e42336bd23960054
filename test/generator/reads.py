"""SELECT statements."""

from generator import conditions, sources, sublinks
from generator.conditions import conjunction, filters, output, where
from generator.scope import Rel, Scope, Source
from generator.statement import Statement
from generator.tape import weighted
from generator.world import COLUMNS

SHOWN = (("id",), ("id",), ("k",), ("id", "k", "v"), ("k", "j"), ("v", "f"), COLUMNS)


def places(count: int) -> str:
    """Refer to the first columns of a select list by number."""
    return ", ".join(str(place + 1) for place in range(count))


def shown(s: Scope, rel: Rel) -> str:
    """List some columns of a row."""
    if s.chance(8) and rel.exact:
        return s.pick((f"{rel.alias}.*", rel.alias))
    return ", ".join(output(s, rel, column) for column in s.pick(SHOWN))


def _tested(s: Scope) -> Statement:
    rel = sources.relation(s)
    return Statement(f"SELECT {shown(s, rel)} FROM {rel.item}{where(sublinks.tests(s, rel))}")


def _ordered(s: Scope) -> Statement:
    rel = sources.relation(s)
    column = s.pick(("id", "k", "v"))
    return Statement(
        f"SELECT {output(s, rel._replace(exact=False), column)} FROM {rel.item}"
        f"{where(sublinks.tests(s, rel))} ORDER BY {rel.alias}.{column}"
        f"{s.pick(('', ' DESC', ' LIMIT 1', ' LIMIT 3'))}",
        ordered=True,
    )


def _locked(s: Scope) -> Statement:
    rel = s.alias(sources.table(s))
    lock = s.pick(("UPDATE", "SHARE", "NO KEY UPDATE SKIP LOCKED"))
    return Statement(
        f"SELECT {shown(s, rel)} FROM {rel.item}{where(sublinks.tests(s, rel))} FOR {lock}"
    )


def _aggregated(s: Scope) -> Statement:
    rel = sources.relation(s)
    totals = f"SELECT count(*), sum({rel.alias}.id)"
    if s.chance(40):
        columns = ", ".join(f"{rel.alias}.{column}" for column in COLUMNS)
        having = sublinks.sublink(s, rel._replace(exact=False))
        return Statement(f"{totals} FROM {rel.item} GROUP BY {columns} HAVING {having}")
    by = s.pick(("", f" GROUP BY {rel.alias}.k"))
    return Statement(f"{totals} FROM {rel.item}{where(sublinks.tests(s, rel))}{by}")


def _three_valued(s: Scope) -> Statement:
    rel = sources.relation(s)
    return Statement(f"SELECT {rel.alias}.id, {sublinks.sublink(s, rel)} FROM {rel.item}")


def _around_a_join(s: Scope) -> Statement:
    """Put a sublink on either side of a join, in ON or in WHERE."""
    a, b = sources.relation(s), sources.relation(s)
    kind = s.pick(("JOIN", "LEFT JOIN", "LEFT JOIN", "RIGHT JOIN", "FULL JOIN"))
    on = [f"{a.alias}.k = {b.alias}.k"]
    after: list[str] = []
    s.pick((on, after)).append(sublinks.sublink(s, s.pick((a, b))))
    if s.chance(30):
        s.pick((on, after)).append(sublinks.sublink(s, s.pick((a, b))))
    return Statement(
        f"SELECT {shown(s, a)}, {shown(s, b)} FROM {a.item} {kind} {b.item} "
        f"ON {conjunction(on)}{where(after)}"
    )


def _rescanned(s: Scope) -> Statement:
    """Run a query again for each row of another, with a new parameter or without."""
    s.variables.append("g")
    if s.chance(30):
        inner = s.pick((_left_join_is_null, _distinct_over_join))(s).sql
        return Statement(
            f"SELECT g, (SELECT count(*) FROM ({inner}) q) FROM generate_series(0, 3) g"
        )
    rel = sources.relation(s)
    rest = f"FROM {rel.item}{where(sublinks.tests(s, rel) + filters(s, rel, 50))}"
    return Statement(
        s.pick(
            (
                f"SELECT g, (SELECT sum({rel.alias}.id) {rest}) FROM generate_series(0, 3) g",
                f"SELECT * FROM generate_series(0, 3) g, LATERAL (SELECT {rel.alias}.id {rest}) q",
                f"SELECT * FROM generate_series(0, 3) g LEFT JOIN "
                f"LATERAL (SELECT {rel.alias}.id {rest} OFFSET 0) q ON q.id > g",
                f"SELECT g, EXISTS (SELECT {rest} OFFSET 1) FROM generate_series(0, 3) g",
            )
        )
    )


def _recursive(s: Scope) -> Statement:
    rel = s.alias(Source("walk"))
    step = f"{rel.alias}.id + 1, " + ", ".join(f"{rel.alias}.{column}" for column in COLUMNS[1:5])
    return Statement(
        f"SELECT * FROM (WITH RECURSIVE walk AS (SELECT id, k, j, v, w, 0 AS f "
        f"FROM {sources.table(s).sql} UNION ALL SELECT {step}, {rel.alias}.f + 1 FROM {rel.item} "
        f"WHERE {rel.alias}.f < 3 AND {sublinks.sublink(s, rel)}) SELECT id, f FROM walk) q"
    )


def unmatched(s: Scope, left: Rel) -> tuple[Rel, str, list[str]]:
    """Outer join a row to another, and list conditions that look for no match."""
    right = sources.relation(s)
    on = conjunction(conditions.match(s, left, right))
    item = right.item
    if s.nest(15):
        third = sources.relation(s)
        kind = s.pick(("JOIN", "LEFT JOIN", "RIGHT JOIN"))
        item = f"({item} {kind} {third.item} ON {conjunction(conditions.keys(s, right, third))})"
        right = s.pick((right, third))
    items = s.pick(
        (f"{left.item} LEFT JOIN {item} ON {on}",) * 5 + (f"{item} RIGHT JOIN {left.item} ON {on}",)
    )
    test = f"{right.alias}.{s.pick(('id', 'id', 'id', *COLUMNS))} IS NULL"
    if s.chance(12):
        other = conditions.filter_template(s).replace("@", left.alias)
        test = s.pick((f"({test} OR {other})", f"{right.alias} IS NULL", f"NOT {test}"))
    return right, items, [test, *filters(s, left, 15), *filters(s, right, 8)]


def _left_join_is_null(s: Scope) -> Statement:
    left = sources.relation(s)
    right, items, tests = unmatched(s, left)
    columns = shown(s, left) + (f", {shown(s, right)}" if s.chance(40) else "")
    if s.nest(25):
        other = sources.relation(s)
        kind = s.pick(("LEFT JOIN", "JOIN", "RIGHT JOIN", "FULL JOIN"))
        near = s.pick((left, left, right))
        items += f" {kind} {other.item} ON {other.alias}.k = {near.alias}.k"
        tests += s.pick(([], [f"{other.alias}.id IS NULL"]))
        columns += f", {other.alias}.id"
    if s.nest(10):
        tests.append(sublinks.sublink(s, s.pick((left, left, right))))
    return Statement(
        f"SELECT {columns} FROM {items}{where(tests)}{s.pick(('',) * 19 + (' FOR SHARE',))}"
    )


def collapse(s: Scope, rel: Rel, columns: tuple[str, ...], rest: str, extra: str) -> Statement:
    """Keep one row of each kind, or do something like it that counts rows after all."""
    alike = [column for column in columns if s.world.families[column].canonical]
    # Either look at the spelling before the rows are merged, or hide it afterwards.
    spelled = rel.exact and s.chance(30)
    listed = ", ".join(
        f"{conditions.spelling(rel, c)} AS {c}" if spelled and c in alike else f"{rel.alias}.{c}"
        for c in columns
    )
    keys = places(len(columns))
    forms = [f"SELECT DISTINCT {listed} {rest}"] * 3 + [f"SELECT {listed} {rest} GROUP BY {keys}"]
    if s.chance(30):
        forms = [
            f"SELECT DISTINCT {listed}, {extra} AS extra {rest}",
            f"SELECT DISTINCT {listed} {rest} ORDER BY {keys} LIMIT 3",
            f"SELECT DISTINCT ON ({keys}) {listed} {rest}",
            f"SELECT DISTINCT {listed}, count(*) OVER () AS extra {rest}",
            f"SELECT DISTINCT {listed}, generate_series(1, 2) AS extra {rest}",
            f"SELECT DISTINCT {listed}, count(*) AS extra {rest} GROUP BY {keys}",
            f"SELECT {listed} {rest} GROUP BY {keys} HAVING count(*) > 2",
            f"SELECT {listed}, (SELECT count({extra})) AS extra {rest} GROUP BY {keys}",
            f"SELECT {listed} {rest} GROUP BY ROLLUP ({keys})",
            f"SELECT {listed} {rest} UNION SELECT {listed} {rest}",
            f"SELECT {listed} {rest}",
        ]
    if s.chance(3):
        return Statement(f"SELECT count(*) FROM (SELECT DISTINCT {listed}, random() {rest}) q")
    sql = s.pick(forms)
    if spelled or not alike:
        return Statement(sql)
    merged = Rel("q", "", exact=False)
    outputs = [output(s, merged, column) for column in columns] + ["extra"] * (" AS extra" in sql)
    return Statement(f"SELECT {', '.join(outputs)} FROM ({sql}) q")


def joined_to(s: Scope, left: Rel) -> tuple[Rel, str, list[str]]:
    """Choose the tables that a row is joined to, and the conditions for WHERE."""
    right = sources.relation(s)
    items, tests = right.item, conditions.match(s, left, right)
    if s.nest(25):
        third = sources.relation(s)
        style = s.pick((",", ",", "JOIN", "LEFT JOIN", "LATERAL"))
        if style == ",":
            items += f", {third.item}"
            tests += conditions.match(s, s.pick((left, right)), third)
        elif style == "LATERAL":
            link = where(conditions.match(s, right, third))
            items += f", LATERAL (SELECT FROM {third.item}{link} {s.pick(('', 'OFFSET 1'))}) side"
        else:
            items += f" {style} {third.item} ON {conjunction(conditions.match(s, right, third))}"
    if s.nest(12):
        tests.append(sublinks.sublink(s, s.pick((left, right))))
    return right, items, tests


def join_from(s: Scope, left: Rel) -> tuple[Rel, str]:
    """Write the FROM and WHERE that join a row to one table or two."""
    if not s.chance(50):
        right, items, tests = joined_to(s, left)
        return right, f"FROM {left.item}, {items}{where(tests)}"
    right = sources.relation(s)
    kind = s.pick(("JOIN",) * 6 + ("LEFT JOIN",) * 3 + ("RIGHT JOIN", "FULL JOIN"))
    on = conjunction(conditions.match(s, left, right))
    rest = f"FROM {left.item} {kind} {right.item} ON {on}"
    if s.nest(25):
        third = sources.relation(s)
        on = conjunction(conditions.match(s, s.pick((left, right)), third))
        rest += f" {s.pick(('JOIN', 'JOIN', 'LEFT JOIN', 'RIGHT JOIN'))} {third.item} ON {on}"
        right = s.pick((right, third))
    return right, rest + where(filters(s, right, 45))


def _distinct_over_join(s: Scope) -> Statement:
    left = sources.relation(s)
    right, rest = join_from(s, left)
    return collapse(s, left, s.pick(SHOWN), rest, f"{right.alias}.f")


def _distinct_self_join(s: Scope) -> Statement:
    sub = sublinks.self_joined(s)
    columns = tuple(sub.keys[: s.pick((2, 2, 1))])
    rest = f"FROM {sub.items}{where(sub.conditions)}"
    return collapse(s, sub.rel, columns, rest, f"{sub.rel.alias}.id")


KINDS = {
    _tested: 38,
    _ordered: 4,
    _locked: 3,
    _aggregated: 3,
    _three_valued: 3,
    _around_a_join: 5,
    _left_join_is_null: 9,
    _distinct_over_join: 9,
    _distinct_self_join: 6,
    _rescanned: 5,
    _recursive: 1,
}


def read(s: Scope) -> Statement:
    """Generate a SELECT."""
    return s.pick(weighted(KINDS))(s)
