"""Conditions on one row, and between two."""

from collections.abc import Sequence

from generator.families import INTEGER, RANGE, TIME
from generator.scope import Rel, Scope
from generator.tape import weighted
from generator.world import TYPED

COMMUTED = {"=": "=", "<>": "<>", "<": ">", ">": "<", "<=": ">=", ">=": "<="}
ORDERINGS = (">", "<", ">=", "<=")
KEY_SETS = weighted(
    {("k",): 24, ("k", "j"): 6, ("j",): 2, ("id",): 2, ("f",): 2, ("k", "f"): 2, ("k", "j", "w"): 1}
)
VALUES = weighted({"v": 8, "w": 2, "id": 3, "f": 1, "k": 1})

NEGATED = {"=": "<>", "<>": "=", "<": ">=", ">": "<=", "<=": ">", ">=": "<"}

# Divides by a column that no condition keeps from being zero.
BARE_DIVISION = "6 / "

# @ is an alias and # a small integer.
FILTERS = weighted(
    {
        "@.f > #": 3,
        "@.f <> #": 4,
        "@.f = #": 2,
        "@.id > #": 3,
        "@.id % 3 <> #": 3,
        "@.k IS NOT NULL": 4,
        "@.v IS NOT NULL": 2,
        "@.w IS NOT NULL": 1,
        "@.k IS NULL": 1,
        "(@.f IS NULL OR @.f < #)": 2,
        "coalesce(@.f, 1) >= #": 1,
        "@.f IN (0, #)": 1,
        "@.id < 0": 1,
        "@ IS NOT NULL": 1,
        "@.f < (SELECT max(f) FROM t1)": 1,
        "volatile_copy(@.f) <> #": 1,
        "stable_copy(#) > 0": 1,
        "# > 0": 1,
    }
)


def where(conditions: Sequence[str]) -> str:
    """Write a WHERE clause, if there is anything to put in it."""
    return f" WHERE {' AND '.join(conditions)}" if conditions else ""


def conjunction(conditions: Sequence[str]) -> str:
    """Write what goes after ON."""
    return " AND ".join(conditions) or "true"


def constant(s: Scope, column: str) -> str:
    """Choose one of the values that a column holds."""
    return f"{s.pick(s.world.pools[column])}::{s.world.families[column].types[0]}"


def filter_template(s: Scope) -> str:
    """Choose a condition on one row, with @ for its alias."""
    if s.chance(15):
        column = s.pick(TYPED)
        return f"@.{column} {s.pick(('=', '<>', '>', '<='))} {constant(s, column)}"
    return s.pick(FILTERS).replace("#", s.number())


def one_filter(s: Scope, rel: Rel) -> str:
    """Choose a condition on a row."""
    return filter_template(s).replace("@", rel.alias)


def filters(s: Scope, rel: Rel, percent: int) -> list[str]:
    """Give one condition on a row this often, or else none."""
    return [one_filter(s, rel)] if s.chance(percent) else []


def output(s: Scope, rel: Rel, column: str) -> str:
    """Show a column in a way that does not depend on the plan."""
    canonical = s.world.families[column].canonical
    name = f"{rel.alias}.{column}"
    return name if rel.exact or not canonical else canonical.replace("@", name)


def spelling(rel: Rel, column: str) -> str:
    """Show how a value is spelled, which tells 1 from 1.0."""
    return f'(concat({rel.alias}.{column}) COLLATE "C")'


def operand(s: Scope, rel: Rel, column: str) -> str:
    """Read a column, or now and then another of its family or an expression."""
    if not s.chance(12):
        return f"{rel.alias}.{column}"
    name = f"{rel.alias}.{s.pick(s.world.kin(column))}"
    coalesce = f"coalesce(@, {constant(s, column)})"
    return s.pick(("@", "@", coalesce, *s.world.families[column].transforms)).replace("@", name)


def dialect(s: Scope, column: str, op: str, *, exact: bool) -> tuple[str, str]:
    """Choose an operator's spelling, and what follows its right operand."""
    dialects = s.world.families[column].dialects
    if not s.chance(35) or not dialects or not exact:
        return op, ""
    template, suffix = s.pick(dialects)
    if template == "~?~" and op not in ORDERINGS:
        return op, ""
    if template == "|?|" and op == "=" and s.chance(25):
        return "===", ""
    return template.replace("?", op), suffix


def _roundabout(s: Scope, column: str, operands: str, op: str, *, exact: bool) -> str:
    """Spell a comparison with other operators, which take the place of @."""

    def spell(other: str) -> str:
        name, suffix = dialect(s, column, other, exact=exact)
        return operands.replace("@", name) + suffix

    if op in ("<>", "<=", ">=") and s.chance(40):
        return f"({spell(op[0])} OR {spell(op[1])})"
    if s.chance(25):
        return f"({spell(op)}) IS TRUE" if s.chance(50) else f"({spell(NEGATED[op])}) IS FALSE"
    return f"(NOT ({spell(NEGATED[op])}))"


def compare(s: Scope, left: Rel, right: Rel, column: str, op: str) -> str:
    """Compare a column of right with that of left, written either way round."""
    a, b = operand(s, right, column), operand(s, left, column)
    if column == "id" and left.is_table and right.is_table and s.chance(25):
        system = s.pick(("ctid", "ctid", "ctid", "tableoid"))
        a, b = f"{right.alias}.{system}", f"{left.alias}.{system}"
    if s.chance(35):
        a, b, op = b, a, COMMUTED[op]
    exact = left.exact and right.exact
    if s.chance(10):
        return _roundabout(s, column, f"{a} @ {b}", op, exact=exact)
    op, suffix = dialect(s, column, op, exact=exact)
    return f"{a} {op} {b}{suffix}"


def key(s: Scope, left: Rel, right: Rel, column: str) -> str:
    """Equate a column of two rows, or nearly."""
    equality = compare(s, left, right, column, "=")
    if not s.chance(12):
        return equality
    a, b = f"{left.alias}.{column}", f"{right.alias}.{column}"
    forms = [
        f"({equality}) IS NOT FALSE",
        f"({equality}) IS NOT FALSE",
        f"({equality}) IS TRUE",
        f"({equality}) IS NOT TRUE",
        f"{a} IS NOT DISTINCT FROM {b}",
        f"{b} IS NOT DISTINCT FROM {a}",
        f"NOT ({a} IS DISTINCT FROM {b})",
        f"({equality} OR {a} IS NULL AND {b} IS NULL)",
        f"({b} IS NULL AND {a} IS NULL OR {equality})",
        f"({equality} OR {a} IS NULL AND {right.alias}.w IS NULL)",
        f"({equality} OR {a} IS NULL OR {b} IS NULL)",
        f"({equality} OR {b} IS NULL)",
    ]
    if left.exact and right.exact:
        forms += [f"{spelling(left, column)} = {spelling(right, column)}"] * 2
    return s.pick(forms)


def keys(s: Scope, left: Rel, right: Rel) -> list[str]:
    """Equate some columns of two rows; between small tables, perhaps none."""
    if s.world.large:
        return [compare(s, left, right, column, "=") for column in s.pick(("k", "k", "kf", "kj"))]
    if s.chance(6):
        return []
    return [key(s, left, right, column) for column in s.pick(KEY_SETS)]


def plain_keys(s: Scope, left: Rel, right: Rel, columns: str = "") -> list[str]:
    """Equate some columns of two rows by the type's own equality."""
    return [f"{right.alias}.{c} = {left.alias}.{c}" for c in columns or s.pick(KEY_SETS)]


def _ordering(s: Scope, left: Rel, right: Rel) -> str:
    return compare(s, left, right, s.pick(VALUES), s.pick(ORDERINGS))


def _other_value(s: Scope, left: Rel, right: Rel) -> str:
    return compare(s, left, right, s.pick(VALUES), "<>")


def _distinct_from(s: Scope, left: Rel, right: Rel) -> str:
    column = s.pick(VALUES)
    a, b = s.pick(((right, left), (left, right)))
    test = s.pick(("IS DISTINCT FROM",) * 5 + ("IS NOT DISTINCT FROM",))
    return f"{operand(s, a, column)} {test} {operand(s, b, column)}"


def _row_comparison(s: Scope, left: Rel, right: Rel) -> str:
    columns = s.pick((("v", "id"), ("v", "w"), ("f", "v"), ("v", "w", "id"), ("f", "w", "v")))
    pairs = [(operand(s, right, column), operand(s, left, column)) for column in columns]
    if s.chance(10):
        pairs[-1] = pairs[-1][::-1]
    first, second = s.pick(((0, 1), (1, 0)))
    a, b = (", ".join(pair[side] for pair in pairs) for side in (first, second))
    return f"({a}) {s.pick((*ORDERINGS, *ORDERINGS, '<>', 'IS DISTINCT FROM'))} ({b})"


def _tie_break(s: Scope, left: Rel, right: Rel) -> str:
    """Spell a row comparison with OR, often with one part out of place."""
    first, second = s.pick((("v", "id"), ("v", "w"), ("f", "v")))
    op = s.pick("><")
    major = compare(s, left, right, first, s.pick((op,) * 7 + (op + "=",)))
    tie = compare(s, left, right, s.pick((first,) * 9 + ("j",)), "=")
    minor = compare(s, left, right, second, s.pick((op, op, op + "=", op + "=", *ORDERINGS, "<>")))
    rest = s.pick((f"({tie} AND {minor})", f"({minor} AND {tie})"))
    return s.pick((f"({major} OR {rest})", f"({rest} OR {major})"))


def _combined(s: Scope, left: Rel, right: Rel) -> str:
    if not s.nest(100):
        return _ordering(s, left, right)
    glue = s.pick(("OR", "OR", "OR", "AND"))
    return f"({residual(s, left, right)} {glue} {residual(s, left, right)})"


def _or_one_sided(s: Scope, left: Rel, right: Rel) -> str:
    one_sided = one_filter(s, s.pick((left, right)))
    comparison = _ordering(s, left, right)
    return s.pick(
        (
            f"({comparison} OR {one_sided})",
            f"({comparison} AND {one_sided} OR {_other_value(s, left, right)})",
            f"NOT ({comparison})",
            f"({comparison}) IS NOT FALSE",
            f"({comparison}) IS NOT TRUE",
        )
    )


def _arithmetic(s: Scope, left: Rel, right: Rel) -> str:
    """Compare integers in ways that have no summary, or that can fail."""
    a, b = left.alias, right.alias
    forms = [
        f"({a}.id + {b}.id) % 3 = 0",
        f"{b}.id > {a}.id + {s.number()}",
        f"{b}.id - {a}.f > {a}.id",
        f"{b}.f BETWEEN {a}.f - 1 AND {a}.f + 1",
        f"{b}.id > volatile_copy({a}.id)",
        f"{b}.f + {s.number()} <> {a}.f",
        f"{BARE_DIVISION}{b}.f > {a}.id",
        f"{b}.id > {BARE_DIVISION}{a}.f",
        f"{b}.id > (SELECT max(id) - {a}.id FROM t0)",
    ]
    if s.world.families["v"] is INTEGER:
        forms.append(f"{b}.v > {a}.v::numeric")
    return s.pick(forms)


def _two_comparisons(s: Scope, left: Rel, right: Rel) -> str:
    """Compare one column twice or two once each, perhaps with a <> beside them."""
    columns = [s.pick(VALUES), s.pick(VALUES)]
    ops = [s.pick((*ORDERINGS, "<>")) for _ in columns]
    if s.chance(30):
        columns.append(s.pick(("id", "f", "j")))
        ops.append(s.pick(("<>",) * 4 + (">",)))
    return conjunction([compare(s, left, right, *pair) for pair in zip(columns, ops, strict=True)])


def _ends(s: Scope) -> tuple[str, str]:
    """Choose two columns as the ends of an interval. Nothing keeps them in order."""
    first = s.pick(("v", "v", "f"))
    return first, s.pick([c for c in s.world.kin(first) if c != first] or [first])


def _between(s: Scope, left: Rel, right: Rel) -> str:
    start, end = _ends(s)
    point, span = s.pick(((left, right), (right, left)))
    test = s.pick(("BETWEEN",) * 6 + ("NOT BETWEEN", "BETWEEN SYMMETRIC"))
    return f"{operand(s, point, start)} {test} {operand(s, span, start)} AND {span.alias}.{end}"


def _open_ended(s: Scope, a: str, op: str, b: str) -> str:
    """A comparison in which a NULL may stand for no bound."""
    nulls = s.pick(((), (), (a,), (b,), (a, b)))
    return "(" + " OR ".join((*(f"{end} IS NULL" for end in nulls), f"{a} {op} {b}")) + ")"


def _overlap(s: Scope, left: Rel, right: Rel) -> str:
    start, end = _ends(s)
    a, b = s.pick(((left.alias, right.alias), (right.alias, left.alias)))
    family = s.world.families[start]
    if family is TIME and s.chance(60):
        test = f"({a}.{start}, {a}.{end}) OVERLAPS ({b}.{start}, {b}.{end})"
    elif family is RANGE and s.chance(85):
        op = s.pick(("&&", "@>", "<@") * 3 + ("-|-", "<<", "&<"))
        test = f"{a}.{start} {op} {b}.{s.pick((start, end))}"
        if s.chance(20):
            test = s.pick((f"{a}.{start} @> {b}.f::int", f"{a}.f::int <@ {b}.{start}"))
    elif s.chance(20):
        ends = s.pick(("'[]'", "'[)'", "'()'"))
        spans = (
            f"int8range(least({r}.f, {r}.id), greatest({r}.f, {r}.id), {ends})" for r in (a, b)
        )
        test = s.pick((" && ", " @> ", " <@ ")).join(spans)
    else:
        before, after = s.pick(("<", "<=")), s.pick((">", ">="))
        test = " AND ".join(
            _open_ended(s, x, op, y)
            for x, op, y in (
                (f"{a}.{start}", before, f"{b}.{end}"),
                (f"{a}.{end}", after, f"{b}.{start}"),
            )
        )
    return test + s.pick(("", "", f" AND {a}.id <> {b}.id", f" AND NOT ({a}.f = {b}.f)"))


def _window(s: Scope, left: Rel, right: Rel) -> str:
    """Look a step ahead or back, by arithmetic that overflows on the extreme values."""
    column = "v" if s.world.families["v"].steps else "id"
    step = s.pick(s.world.families[column].steps)
    a, b = (f"{rel.alias}.{column}" for rel in s.pick(((left, right), (right, left))))
    near = f"{a} {s.pick(('<', '<=') if '+' in step else ('>', '>='))} {b}"
    far = f"{a}{step} {s.pick(('>', '>=') if '+' in step else ('<', '<='))} {b}"
    return s.pick((f"{near} AND {far}",) * 3 + (f"{far} AND {near}", far, f"NOT {far}"))


BOUNDS = weighted({_two_comparisons: 4, _between: 2, _overlap: 5, _window: 3})


def bounds(s: Scope, left: Rel, right: Rel) -> str:
    """Hold a right row within bounds that the left row sets."""
    return f"({s.pick(BOUNDS)(s, left, right)})"


RESIDUALS = weighted(
    {
        _ordering: 8,
        bounds: 5,
        _other_value: 5,
        _distinct_from: 3,
        _row_comparison: 4,
        _tie_break: 4,
        _combined: 4,
        _or_one_sided: 2,
        _arithmetic: 3,
    }
)


def residual(s: Scope, left: Rel, right: Rel) -> str:
    """Compare two rows by something other than equality."""
    return s.pick(RESIDUALS)(s, left, right)


def match(s: Scope, left: Rel, right: Rel) -> list[str]:
    """List the conditions under which a right row matches a left row."""
    conditions = keys(s, left, right)
    if s.chance(50):
        conditions.append(residual(s, left, right))
    conditions += filters(s, right, 25) + filters(s, left, 8)
    return conditions[::-1] if s.chance(15) else conditions
