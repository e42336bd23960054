"""Surroundings that change one level of a statement: its joins, conditions and grouping."""

from pglast import ast, enums

from surroundings import tree
from surroundings.draft import Draft, Source
from surroundings.tree import Node, Spot

# @ is a table or a join, # the alias of what joins it, and ? and ! are integers in it.
JOINS = (
    "@ LEFT JOIN around.marks # ON #.mark_x = 1",
    "@ LEFT JOIN around.marks # ON #.mark_x = ?",
    "@ LEFT JOIN around.numbers # ON #.number = ?",
    "@ LEFT JOIN around.marks # ON #.mark_x = ? AND #.mark_y <= !",
    "@ JOIN around.marks # ON #.mark_x = ? AND (! = 1 OR #.mark_y = 2)",
    "around.marks # LEFT JOIN @ ON #.mark_x = ?",
    "around.numbers # LEFT JOIN @ ON #.number = ?",
    "@ CROSS JOIN LATERAL (SELECT ? + 1 AS mark_y OFFSET 0) #",
)
FULL_JOINS = (
    "@ FULL JOIN around.marks # ON #.mark_x = ?",
    # Only a strict condition above, which reduces the join, lets this one be planned.
    "@ FULL JOIN around.marks # ON #.mark_x > ?",
)
SELECTIVE_JOINS = (
    "@ JOIN around.marks # ON #.mark_x = ?",
    "@ JOIN around.no_marks # ON #.mark_x = ?",
    "@ JOIN around.numbers # ON #.number = ? AND #.number > 2",
)
BY_POSITION = ("row_number", "ntile", "lag", "lead", "first_value", "last_value", "nth_value")
SPELLINGS = ("(@) IS TRUE", "(NOT (@)) IS FALSE", "CASE WHEN @ THEN true END", "NOT NOT (@)")


def _joinable(d: Draft) -> list[Source]:
    return [source for source in d.sources() if source.spot.field != "relation"]


def _join(d: Draft, forms: tuple[str, ...]) -> None:
    """Join one more table to a source, or to a join that the source is part of."""
    source, alias = d.pick(_joinable(d)), d.new_name("joined")
    around = [source.spot] + [
        spot
        for spot in d.spots(ast.JoinExpr)
        if spot.levels[:1] == (source.level,)
        and any(below.node is source.spot.node for below in tree.walk(spot.node))
    ]
    spot, form = d.pick(around), d.pick(forms)
    inside = [spot.node, *(below.node for below in tree.walk(spot.node))]
    other = d.pick(
        s for s in d.sources() if s.level is source.level and any(s.spot.node is n for n in inside)
    )
    sql = form.replace("?", d.pick(source.integers())).replace("!", d.pick(other.integers()))
    # A placeholder keeps the nodes themselves, and with them their place in other joins.
    join = tree.from_item(sql.replace("@", "here").replace("#", alias))
    setattr(join, "larg" if form.startswith("@") else "rarg", spot.node)
    spot.replace(join)
    column = f"{alias}.{'number' if 'numbers' in form else 'mark_y'}"
    if source.level is d.tree and isinstance(d.tree, ast.SelectStmt) and d.often(0.5):
        tree.add_output(d.tree, column, alias)


def outer_join(d: Draft) -> None:
    """Add some joins, most of them outer."""
    for _ in range(d.pick((1, 1, 1, 2, 3))):
        _join(d, JOINS)


def full_join(d: Draft) -> None:
    """Add a full join."""
    _join(d, FULL_JOINS)


def selective_join(d: Draft) -> None:
    """Add a join that drops most rows, or all."""
    _join(d, SELECTIVE_JOINS)


def join_kind(d: Draft) -> None:
    """Make a join another kind."""
    join = d.pick(spot.node for spot in d.spots(ast.JoinExpr) if spot.node.quals)
    kinds = enums.JoinType
    join.jointype = d.pick((kinds.JOIN_INNER, kinds.JOIN_LEFT, kinds.JOIN_RIGHT, kinds.JOIN_FULL))


def _holders(d: Draft) -> list[tuple[Node, str, Node]]:
    """List each node that takes conditions, with their field and its level."""
    joins = [spot for spot in d.spots(ast.JoinExpr) if spot.node.quals and spot.levels]
    levels = {id(source.level): source.level for source in d.sources()}.values()
    return [(spot.node, "quals", spot.levels[0]) for spot in joins] + [
        (level, "whereClause", level) for level in levels
    ]


def add_anywhere(d: Draft, level: Node, condition: Node) -> None:
    """Put a condition in the WHERE or in an ON of a level."""
    holder, field = d.pick((h, f) for h, f, of in _holders(d) if of is level)
    conditions = tree.conjuncts(getattr(holder, field))
    conditions.insert(d.rng.randint(0, len(conditions)), condition)
    setattr(holder, field, tree.all_of(conditions))


def moved_condition(d: Draft) -> None:
    """Move a condition between WHERE and the ONs of its level."""
    holder, field, level = d.pick(h for h in _holders(d) if getattr(h[0], h[1]))
    conditions = tree.conjuncts(getattr(holder, field))
    moved = conditions.pop(d.rng.randrange(len(conditions)))
    setattr(holder, field, tree.all_of(conditions) or tree.expression("true"))
    add_anywhere(d, level, moved)


def added_condition(d: Draft) -> None:
    """Test one table of a level, or either of two."""
    source = d.pick(d.sources())
    other = d.pick(s for s in d.sources() if s.level is source.level)
    x, y = d.pick(source.integers()), d.pick(other.integers())
    forms = (f"{x} > 2", f"{x} <= 9", f"{x} = 1 OR {y} = 2", f"{x} IS NOT NULL", f"{x} <> {y}")
    if d.often(0.3):
        # The planner tests it last, so that a cheaper expression that joins it goes first.
        add_anywhere(d, source.level, tree.expression(f"around.dear_test({x})"))
        return
    add_anywhere(d, source.level, tree.expression(d.pick(forms)))


def _conditions(d: Draft) -> list[Spot]:
    return [
        spot
        for spot in d.spots(*tree.OPERATIONS)
        if spot.field in ("quals", "whereClause") or isinstance(spot.parent, ast.BoolExpr)
    ]


def respelled(d: Draft) -> None:
    """Spell a condition so that the planner, or we, must see through it."""
    spot = d.pick(_conditions(d))
    sql, node = tree.text(spot.node), spot.node
    forms = [form.replace("@", sql) for form in SPELLINGS]
    if isinstance(node, ast.SubLink) and node.subLinkType.name == "EXISTS_SUBLINK":
        node.subselect.targetList = (ast.ResTarget(val=tree.expression("count(*)")),)
        forms = [f"({tree.text(node.subselect)}) > 0"]
    elif tree.operator(node) == "=" and node.kind.name == "AEXPR_OP":
        x, y = tree.text(node.lexpr), tree.text(node.rexpr)
        forms += [f"(({x}) <> ({y})) IS FALSE", f"({x}) IS NOT DISTINCT FROM ({y})"] * 2
    spot.replace(tree.expression(d.pick(forms)))


def alternative(d: Draft) -> None:
    """Give a condition a second arm, on any table that it can see."""
    spot = d.pick(_conditions(d))
    seen = [s for s in d.sources() if any(s.level is level for level in spot.levels)]
    x, y = (d.pick(d.pick(seen).integers()) for _ in range(2))
    sql, node = tree.text(spot.node), spot.node
    forms = [f"({sql}) OR {x} = 1", f"{x} = 1 OR ({sql})", f"({sql}) OR {x} = {y}"]
    if tree.operator(node) == "=":
        left, right = d.rng.sample([tree.text(node.lexpr), tree.text(node.rexpr)], 2)
        forms += [f"({left}) IN ({right}, {x})"] * 2
    spot.replace(tree.expression(d.pick(forms)))


def grouping_sets(d: Draft) -> None:
    """Group a level by ROLLUP, CUBE or GROUPING SETS."""
    column = d.pick(c for c in d.columns() if isinstance(c.source.level, ast.SelectStmt))
    level = d.top() if d.often(0.6) else column.source.level
    own = [tree.text(c.spot.node) for c in d.columns() if c.source.level is level]
    shown = [tree.text(t.val) for t in level.targetList or () if isinstance(t.val, ast.ColumnRef)]
    keys = [tree.text(key) for key in level.groupClause or ()] or shown
    if level is d.tree:
        keys = [*[key for key in keys if "*" not in key][:2], d.pick(own)]
        value = d.pick(("1", f"count(DISTINCT {d.pick(own)})", f"{keys[-1]} IS NULL"))
        # Of equal values that are spelled differently, a group may show any.
        integers = [tree.text(c.spot.node) for c in d.columns() if c.is_integer()]
        shown = [key if key in integers else f"({key}) IS NULL" for key in keys]
        level.targetList = tree.statement(f"SELECT {', '.join(shown)}, {value}").targetList
        level.sortClause = None
    listed = ", ".join(keys[:4] or [d.pick(own)])
    form = d.pick((f"ROLLUP ({listed})", f"CUBE ({listed})", f"GROUPING SETS ({listed})"))
    level.groupClause = tree.statement(f"SELECT GROUP BY {form}").groupClause
    level.distinctClause = None
    if keys and d.often(0.4):
        level.havingClause = tree.expression(f"{d.pick(keys)} IS NULL")


def distinct(d: Draft) -> None:
    """Ask for the distinct values of some columns, so that the other tables are only tested."""
    level = d.top()
    own = [s for s in d.sources() if s.level is level]
    shown = ", ".join(
        f"{d.pick(d.pick(own).integers())} AS shown_{n}" for n in range(d.pick((1, 1, 2, 3)))
    )
    model = tree.statement(f"SELECT DISTINCT {shown}")
    level.targetList, level.distinctClause = model.targetList, model.distinctClause
    level.groupClause = level.havingClause = level.sortClause = None


def ordered(d: Draft) -> None:
    """Order the rows among which LIMIT, DISTINCT ON, a window or an aggregate may choose."""
    free = [
        level
        for level in (d.tree, *(spot.node for spot in d.spots(ast.SelectStmt)))
        if isinstance(level, ast.SelectStmt)
        and (level.limitCount or level.limitOffset or any(level.distinctClause or ()))
    ]
    lists = [
        spot.node
        for spot in d.spots(ast.FuncCall)
        if spot.node.funcname[-1].sval.endswith("_agg") and not spot.node.over
    ]
    windows = [
        spot
        for spot in d.spots(ast.FuncCall)
        if spot.node.over and spot.node.funcname[-1].sval in BY_POSITION
    ]
    d.require(free or lists or windows)
    for spot in windows:
        plain = (t.val for t in spot.levels[0].targetList if isinstance(t.val, ast.ColumnRef))
        if keys := [key for key in map(tree.text, plain) if "*" not in key]:
            spot.node.over.orderClause = (*(spot.node.over.orderClause or ()), *_order_by(keys))
    for call in lists:
        call.agg_order = (*(call.agg_order or ()), *_order_by([tree.text(call.args[0])]))
    for level in free:
        outputs = [tree.text(target.val) for target in level.targetList or ()]
        keys = [str(place + 1) for place in range(len(outputs))] or ["1"]
        if any(output.endswith("*") for output in outputs):
            own = (s for s in d.sources() if s.level is level)
            keys = [f'{s.alias}."{column}"' for s in own for column in s.table.types] or keys
        first = [tree.text(key) for key in level.distinctClause or () if key]
        level.sortClause = (*(level.sortClause or ()), *_order_by(first + keys))


def _order_by(keys: list[str]) -> Node:
    return tree.statement(f"SELECT ORDER BY {', '.join(keys)}").sortClause


JOINING = (outer_join, full_join, selective_join, join_kind)
CONDITIONS = (moved_condition, added_condition, respelled, alternative)
GROUPING = (grouping_sets, distinct)
