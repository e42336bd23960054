"""Surroundings that plant an expression which must meet the rows that it meets in stock.

One that can fail is first run under stock as a tracer, which reports the rows that it meets.
Every other row then gets a value that fails.
"""

from pglast import ast

from surroundings import tree
from surroundings.draft import IN_THE_TABLE, READER, Draft, Plant, extra_columns
from surroundings.levels import add_anywhere

UNLESS_REACHED = "CASE WHEN {} = 0 THEN {} ELSE 1 END"
FAILING = (
    Plant("@.code::int", "around.reach_2(@.row_no)"),
    Plant("@.code::int", "around.reach_2(@.row_no)"),
    Plant("1 / @.fuse", "around.reach_1(@.row_no)"),
    Plant("1 / @.fuse", "around.reach_1(@.row_no)"),
    Plant("around.inlined_parse(@.code)", "around.reach_2(@.row_no)"),
    *(Plant(f"around.parse_{n}(@.code)", f"around.reach_{n}(@.row_no)") for n in (1, 100, 10000)),
    # What fails here reads no row.
    *(
        Plant(
            *(UNLESS_REACHED.format(test, value) for test in ("@.fuse", "around.reach_1(@.row_no)"))
        )
        for value in ("current_setting('around.unset')::int", "(SELECT mark_x FROM around.marks)")
    ),
)


def _as_condition(d: Draft) -> None:
    """Add it as a condition, on its own level or in a subquery of that."""
    source = d.pick(d.copyable())
    d.copy(source)
    below = [s.level for s in d.sources() if any(up is source.level for up in s.spot.levels)]
    level = d.pick(below) if d.often(0.3) else source.level
    add_anywhere(d, level, tree.expression(f"{source.alias}.planted > 0"))


def _as_operand(d: Draft) -> None:
    """Make it part of a value that is compared or returned."""
    copyable = [source.spot.node for source in d.copyable()]
    column = d.pick(
        c
        for c in d.columns()
        if any(c.source.spot.node is node for node in copyable)
        and isinstance(c.spot.parent, ast.A_Expr | ast.SubLink | ast.ResTarget | ast.RowExpr)
    )
    value, plant = tree.text(column.spot.node), f"{column.source.alias}.planted"
    if isinstance(column.spot.parent, ast.ResTarget):
        column.spot.parent.name = column.spot.parent.name or column.name
    form = f"{value} * {plant}" if column.is_integer() else f"CASE {plant} WHEN 1 THEN {value} END"
    d.copy(column.source)
    column.spot.replace(tree.expression(form))


def _above(d: Draft) -> None:
    """Test it in a query above, from where the planner may move it down."""
    source = d.pick(s for s in d.copyable() if s.level is d.top())
    d.copy(source)
    for column in extra_columns(source.alias):
        tree.add_output(d.tree, column, f"above_{column.rpartition('.')[2]}")
    names = "above_row_no AS row_no, above_fuse AS fuse, above_code AS code"
    test = d.pick(("WHERE", "GROUP BY row_no, fuse, code HAVING"))
    d.tree = tree.statement(
        f"SELECT row_no FROM (SELECT {names} FROM ({d.query()}) s) above {test} above.planted > 0"
    )


def _plant(d: Draft, plant: Plant) -> None:
    d.require(d.plant in (None, IN_THE_TABLE))
    if plant.tracer:
        d.trace(plant)
    d.pick((_as_condition, _as_condition, _as_operand, _as_operand, _as_operand, _above))(d)
    d.plant = plant


def failing_value(d: Draft) -> None:
    """Fail on each row that stock does not reach."""
    _plant(d, d.pick(FAILING))


def side_effect(d: Draft) -> None:
    """Count the calls of a volatile function."""
    _plant(d, Plant(d.pick(("around.counted(@.row_no)", "around.counted_by_default(@.row_no)"))))
    d.counts_calls = True


def replaced_function(d: Draft) -> None:
    """Give a function a side effect, under a cached plan that calls it through another."""
    _plant(d, Plant("around.calls_replaced(@.row_no)"))
    d.counts_calls = True
    d.deliver(
        "PREPARE p AS {}",
        "EXECUTE p",
        "CREATE OR REPLACE FUNCTION around.replaced(n int) RETURNS int VOLATILE LANGUAGE sql"
        " AS 'SELECT around.counted(n)'",
        "EXECUTE p",
    )


def lost_privilege(d: Draft) -> None:
    """Fetch as a role that may not call a function of the cursor."""
    _plant(d, Plant("around.private(@.row_no)"))
    d.query()
    d.deliver("DECLARE c NO SCROLL CURSOR FOR {}", f"SET LOCAL ROLE {READER}", "FETCH ALL c")


PLANTS = (failing_value, side_effect, replaced_function, lost_privilege)
