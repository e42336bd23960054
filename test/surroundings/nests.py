"""Surroundings that put the whole statement into another."""

from pglast import ast

from surroundings import tree
from surroundings.draft import Draft
from surroundings.levels import add_anywhere

# Ways for a row, @, to depend on the outer value ?.
DEPENDENCES = (
    "@.grp <> ?",
    "@.grp = ?",
    "@.row_no % 5 = ?",
    "@.grp <> (SELECT mark_y FROM around.marks WHERE mark_x = ?)",
    "@.grp NOT IN (SELECT mark_y FROM around.marks WHERE mark_x <= ?)",
    "@.grp IN (SELECT mark_y FROM around.marks WHERE mark_x <= ?) OR @.row_no = 1",
)
# Subqueries whose size depends on it.
SUBQUERIES = (
    "(SELECT * FROM (SELECT *, row_number() OVER (ORDER BY row_no) AS place FROM @) numbered"
    " WHERE place <= 7 * ?)",
    "(SELECT * FROM @ ORDER BY row_no LIMIT 7 * ?)",
)


def _depend(d: Draft, value: str) -> None:
    """Make some part of the statement read an outer value."""
    way = d.rng.random()
    if way < 0.2:
        spot = d.pick(
            c.spot for c in d.columns() if c.is_integer() and tree.operator(c.spot.parent)
        )
        spot.replace(tree.expression(f"{tree.text(spot.node)} + {value}"))
        return
    source = d.pick(d.copyable())
    copy = d.copy(source)
    if way < 0.4 and source.spot.field != "relation":
        subquery = d.pick(SUBQUERIES).replace("@", copy.name).replace("?", value)
        source.spot.replace(tree.from_item(f"{subquery} {source.alias}"))
    else:
        condition = d.pick(DEPENDENCES).replace("@", source.alias).replace("?", value)
        add_anywhere(d, source.level, tree.expression(condition))


def _nest(d: Draft, *forms: str) -> None:
    """Put the statement in the place of @, reading the outer value if the form has one."""
    form, alias = d.pick(forms), d.new_name("o")
    d.query()
    if "#" in form:
        _depend(d, f"{alias}.outer_x")
    d.tree = tree.statement(form.replace("#", alias).replace("@", d.query()))


def correlated(d: Draft) -> None:
    """Run it for each row of an outer query."""
    _nest(
        d,
        "SELECT outer_no, unnest(ARRAY(SELECT s::text FROM (@) s)) FROM around.outers #",
        "SELECT outer_no, (SELECT count(*) FROM (@) s) FROM around.outers #",
        "SELECT outer_no, EXISTS (@) FROM around.outers #",
    )


def two_levels_up(d: Draft) -> None:
    """Run it several times for each outer row."""
    _nest(
        d,
        "SELECT outer_no, (SELECT sum((SELECT count(*) + mark_x FROM (@) s)) FROM around.marks)"
        " FROM around.outers #",
        "SELECT outer_no, (SELECT count(*) FROM around.marks WHERE mark_x < 2"
        " AND mark_y < (SELECT count(*) FROM (@) s)) FROM around.outers #",
    )


def correlated_within(d: Draft) -> None:
    """Tie one of its own subqueries to a level above."""
    source = d.pick(s for s in d.copyable() if len(s.spot.levels) > 1)
    above = d.pick(s for s in d.sources() if any(s.level is up for up in source.spot.levels[1:]))
    value = f"({d.pick(above.integers())} % 4)"
    d.copy(source)
    condition = d.pick(DEPENDENCES).replace("@", source.alias).replace("?", value)
    add_anywhere(d, source.level, tree.expression(condition))


def lateral(d: Draft) -> None:
    """Join it laterally."""
    _nest(
        d,
        "SELECT outer_no, s::text FROM around.outers #, LATERAL (@) s",
        "SELECT outer_no, s::text FROM around.outers # LEFT JOIN LATERAL (@) s ON true",
    )


def recursive_cte(d: Draft) -> None:
    """Run it in each round of a recursion."""
    _nest(
        d,
        "WITH RECURSIVE rounds (outer_x, found) AS (SELECT 0, 0::int8 UNION ALL"
        " SELECT outer_x + 1, (SELECT count(*) FROM (@) s) FROM rounds # WHERE outer_x < 4)"
        " TABLE rounds",
    )


def changing_setting(d: Draft) -> None:
    """Run it for each outer row, which first changes a setting that it reads."""
    d.query()
    _depend(d, "current_setting('around.level')::int")
    d.setup.append("SET LOCAL around.level = 0")
    _nest(
        d,
        "SELECT outer_no, (SELECT count(*) + same FROM (@) s) FROM (SELECT outer_no, outer_no / 9"
        " AS same, set_config('around.level', outer_x::text, true) FROM around.outers) changing",
        "SELECT outer_no, s::text FROM (SELECT outer_no, set_config('around.level', outer_x::text,"
        " true) FROM around.outers) changing, LATERAL (SELECT s FROM (@) s WHERE outer_no > 0"
        " OFFSET 0) s",
    )


def stopped_early(d: Draft) -> None:
    """Read only its first rows."""
    _nest(d, "SELECT count(*) FROM (SELECT FROM (@) s LIMIT 1) first", "SELECT EXISTS (@)")


def counted(d: Draft) -> None:
    """Read none of its columns."""
    _nest(d, "SELECT count(*) FROM (@) s")


def in_cte(d: Draft) -> None:
    """Read it from a CTE, twice."""
    _nest(
        d,
        "WITH kept AS (@) SELECT s::text FROM kept s UNION ALL SELECT count(*)::text FROM kept",
        "WITH kept AS NOT MATERIALIZED (@) SELECT s::text FROM kept s WHERE EXISTS (TABLE kept)",
    )


def _shown(d: Draft) -> None:
    """Have the statement return one of its integers, as "shown"."""
    source = d.pick(s for s in d.sources() if s.level is d.top())
    tree.add_output(d.tree, d.pick(source.integers()), "shown")
    if d.tree.sortClause:
        d.tree.sortClause += tree.statement("SELECT ORDER BY shown").sortClause


def joined(d: Draft) -> None:
    """Join its result."""
    _shown(d)
    fence = d.pick(("", " OFFSET 0"))
    kind = d.pick(("", "", "LEFT", "RIGHT", "FULL"))
    _nest(
        d,
        f"SELECT s::text, mark_y FROM (SELECT * FROM (@) s{fence}) s"
        f" {kind} JOIN around.marks ON shown = mark_x",
    )


def tested(d: Draft) -> None:
    """Only test its result, perhaps against a value with a side effect."""
    _shown(d)
    value = d.pick(("mark_x", "mark_x", "around.counted(mark_x) + 1000"))
    d.counts_calls |= "counted" in value
    test = f"{value} {d.pick(('IN', 'NOT IN', '> ALL', '< ANY'))} (SELECT shown FROM (@) s)"
    _nest(d, f"SELECT mark_x FROM around.marks WHERE {test}", f"SELECT {test} FROM around.marks")


def _from_and_where(d: Draft) -> tuple[str, str, str]:
    """Take the top level apart: its WITH, its FROM list and its WHERE."""
    level = d.top()
    with_clause = (
        f"WITH {tree.text(level.withClause).removeprefix('WITH ')} " if level.withClause else ""
    )
    items = " CROSS JOIN ".join(map(tree.text, level.fromClause))
    return with_clause, items, tree.text(level.whereClause) if level.whereClause else "true"


def merged(d: Draft) -> None:
    """Make its tables the source of a MERGE, and its WHERE a part of the ON."""
    with_clause, items, where = _from_and_where(d)
    key, value = (
        d.pick(d.pick(s for s in d.sources() if s.level is d.tree).integers()) for _ in range(2)
    )
    d.tree = tree.statement(
        f"{with_clause}MERGE INTO around.sink USING {items} ON sunk = {key} AND ({where})"
        f" WHEN MATCHED THEN DO NOTHING WHEN NOT MATCHED THEN INSERT VALUES ({value})"
    )
    d.steps.append("TABLE around.sink")


def written(d: Draft) -> None:
    """Delete, update or lock the rows of its first table."""
    with_clause, _, where = _from_and_where(d)
    first, *others = d.tree.fromClause
    target = d.pick(
        s for s in d.copyable() if s.spot.node is first and isinstance(first, ast.RangeVar)
    )
    d.copy(target)
    rest = ", ".join(map(tree.text, others))
    verb, word = d.pick(
        (
            (f"DELETE FROM {tree.text(first)}", "USING"),
            (f"UPDATE {tree.text(first)} SET part = part", "FROM"),
        )
    )
    sql = f"{verb} {rest and f'{word} {rest}'} WHERE {where} RETURNING {target.alias}.row_no"
    if d.often(0.3):
        items = ", ".join(map(tree.text, d.tree.fromClause))
        sql = (
            f"SELECT {target.alias}.row_no FROM {items} WHERE {where} FOR UPDATE OF {target.alias}"
        )
    d.tree = tree.statement(with_clause + sql)


RERUNS = (correlated, two_levels_up, correlated_within, lateral, recursive_cte, changing_setting)
READERS = (stopped_early, counted, in_cte, joined, tested)
WRITES = (merged, written)
