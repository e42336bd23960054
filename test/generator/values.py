"""Correlated subqueries that give a value, and the conditions that are made of them."""

from generator import conditions, sources
from generator.conditions import conjunction, filters, where
from generator.scope import Rel, Scope
from generator.tape import weighted
from generator.world import COLUMNS

# @ is the count. The first ten test for existence; the others come close.
COUNT_TESTS = (
    *("@ > 0", "@ = 0", "@ >= 1", "@ < 1", "0 < @", "0 = @", "1 <= @", "1 > @", "@ <> 0", "@ <= 0"),
    *("NOT @ > 0", "@ > 0::int8", "@ > 0.5", "@ > 1", "@ >= 0", "@ = 1", "0 > @", "1 >= @"),
    *("@ > NULL::int", "@ > #"),
)


def _correlated(s: Scope, outer: Rel) -> tuple[Rel, str]:
    """Write the FROM and WHERE of a subquery on a row."""
    rel = sources.relation(s)
    items, tests = rel.item, conditions.match(s, outer, rel)
    if s.nest(15):
        other = sources.relation(s)
        on = conditions.keys(s, rel, other)
        if s.chance(40):
            on, tests = on + tests, []
        items += f" {s.pick(('JOIN', 'JOIN', 'LEFT JOIN'))} {other.item} ON {conjunction(on)}"
    elif s.nest(8):
        tests.append(s.sublink(s, s.pick((rel, rel, outer))))
    return rel, f"FROM {items}{where(tests)}"


def _aggregate(s: Scope, outer: Rel) -> str:
    rel, rest = _correlated(s, outer)
    total = s.pick(("count(*)", "max(@.id)", "min(@.f)", "sum(@.id)", "count(DISTINCT @.k)"))
    if s.chance(15):
        total += f" + {outer.alias}.f"
    having = s.pick(("",) * 7 + (" HAVING count(*) > 1",))
    return f"(SELECT {total.replace('@', rel.alias)} {rest}{having})"


def _first_row(s: Scope, outer: Rel) -> str:
    rel, rest = _correlated(s, outer)
    order = s.pick(("1", "1 DESC", f"{rel.alias}.v, 1", f"{rel.alias}.v DESC NULLS LAST, 1"))
    offset = s.pick(("", "", "", " OFFSET 1"))
    return f"(SELECT {rel.alias}.{s.pick(('id', 'f'))} {rest} ORDER BY {order} LIMIT 1{offset})"


def _rows_counted(s: Scope, outer: Rel) -> str:
    """Count what LIMIT and OFFSET leave, which does not depend on the rows that they choose."""
    _, rest = _correlated(s, outer)
    limit = s.pick(("", " LIMIT 2", " LIMIT 2 OFFSET 1", f" LIMIT {outer.alias}.f"))
    return f"cardinality(ARRAY(SELECT 1 {rest}{limit}))"


def _over_union(s: Scope, outer: Rel) -> str:
    arms = [f"SELECT {rel.alias}.id {rest}" for rel, rest in (_correlated(s, outer) for _ in "ab")]
    return f"(SELECT sum(id) FROM ({s.pick((' UNION ALL ', ' UNION ')).join(arms)}) arms)"


NUMBERS = weighted({_aggregate: 6, _first_row: 3, _rows_counted: 1, _over_union: 1})


def number(s: Scope, outer: Rel) -> str:
    """Compute an integer from the rows that match a row."""
    return s.pick(NUMBERS)(s, outer)


def any_value(s: Scope, outer: Rel) -> str:
    """Compute something to show from the rows that match a row."""
    if not s.chance(45):
        return number(s, outer)
    if s.chance(50):
        return f"({s.sublink(s, outer)})"
    rel, rest = _correlated(s, outer)
    forms = [f"ARRAY(SELECT {rel.alias}.id {rest} ORDER BY 1)"]
    if outer.exact:
        # A cache must not take 1.0 for 1, although they find the same rows.
        forms += [f"(SELECT {conditions.spelling(outer, 'k')} || count(*) {rest})"] * 2
    return s.pick(forms)


def compared(s: Scope, outer: Rel) -> str:
    """Compare a row with a value from the rows that match it."""
    op = s.pick(("=", "=", "<>", "<", ">="))
    if s.world.families["v"].has_max and s.chance(40):
        rel, rest = _correlated(s, outer)
        return f"{outer.alias}.v {op} (SELECT {s.pick(('max', 'min'))}({rel.alias}.v) {rest})"
    return f"{outer.alias}.{s.pick(('id', 'f'))} {op} {number(s, outer)}"


def count_test(s: Scope, count: str) -> str:
    """Compare a count with zero, or nearly."""
    return s.pick(COUNT_TESTS).replace("#", s.number()).replace("@", count)


def count_is_zero(s: Scope, outer: Rel) -> str:
    """Test for existence by counting, or nearly."""
    rel, rest = _correlated(s, outer)
    column = f"{rel.alias}.{s.pick(COLUMNS)}"
    count, tail = s.pick(("count(*)", "count(*)", f"count({column})", "count(1)")), ""
    if s.chance(25):
        count, tail = s.pick(
            (
                (count, " HAVING count(*) > 1"),
                (count, " OFFSET 1"),
                (count, " LIMIT 0"),
                (count, " LIMIT 1"),
                (count, " GROUP BY ()"),
                (count, " GROUP BY 1 > 0"),
                (f"count(*) FILTER (WHERE {conditions.one_filter(s, rel)})", ""),
                (f"count(DISTINCT {column})", ""),
                (f"count({rel.alias})", ""),
                (f"count(ROW({column}))", ""),
                (f"count({rel.alias}.f + {outer.alias}.f)", ""),
                ("count(NULL)", ""),
                ("count(*) - 1", ""),
                ("sum(1)", ""),
            )
        )
    elif s.chance(20):
        rel = s.alias(sources.table(s))
        on = conditions.plain_keys(s, outer, rel, "k") + filters(s, rel, 40)
        grouped = f"(SELECT count(*) FROM {rel.item}{where(on)} GROUP BY {rel.alias}.k)"
        return count_test(s, s.pick(("coalesce({}, 0)", "coalesce({}, 1)", "{}")).format(grouped))
    return count_test(s, f"(SELECT {count} {rest}{tail})")


def first_is_null(s: Scope, outer: Rel) -> str:
    """Test for existence by looking at the first row, or nearly."""
    if s.chance(50):
        # Without an order, only what is NULL in all of the rows or in none can be asked for.
        rel = s.alias(sources.table(s))
        on = conditions.plain_keys(s, outer, rel, "k") + filters(s, rel, 40)
        value = s.pick((f"{rel.alias}.id", f"{rel.alias}.k", "1", f"{outer.alias}.f", "count(*)"))
        body = f"SELECT {value} FROM {rel.item}{where(on)}"
    else:
        rel, rest = _correlated(s, outer)
        order = s.pick(("1", "1 DESC", f"{rel.alias}.id, 1"))
        body = f"SELECT {rel.alias}.{s.pick(COLUMNS)} {rest} ORDER BY {order}"
    limit = s.pick(("LIMIT 1",) * 6 + ("LIMIT 1 OFFSET 1", "LIMIT 0"))
    return f"({body} {limit}) IS {s.pick(('NOT NULL', 'NOT NULL', 'NULL'))}"
