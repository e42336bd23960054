"""Parsing, printing and walking statements, with PostgreSQL's own grammar."""

from collections.abc import Iterator
from typing import Any, NamedTuple

from pglast import ast, enums, parse_sql
from pglast.parser import ParseError
from pglast.stream import RawStream

Node = Any

# With partitions, stock's executor takes exponential time in the depth, and cannot be cancelled.
MOST_LEVELS = 10
LEVELS = (ast.SelectStmt, ast.UpdateStmt, ast.DeleteStmt)
OPERATIONS = (ast.A_Expr, ast.BoolExpr, ast.BooleanTest, ast.NullTest, ast.SubLink)
AGGREGATES = ("count", "sum", "min", "max", "avg", "array_agg", "string_agg", "bool_or", "bool_and")


class _Printer(RawStream):
    """Puts each operand in parentheses, some of which pglast would drop."""

    def print_node(self, node: Node, *arguments: Any, **options: Any) -> None:
        is_operand = isinstance(node, OPERATIONS) and isinstance(node.ancestors.node, OPERATIONS)
        self.write("(" * is_operand)
        super().print_node(node, *arguments, **options)
        self.write(")" * is_operand)


def text(node: Node) -> str:
    """Print a statement or any part of one."""
    return str(_Printer()(node))


def statement(sql: str) -> Node:
    """Parse one statement."""
    return parse_sql(sql)[0].stmt


def can_change(sql: str) -> bool:
    """Tell whether pglast knows all of a statement's syntax, and it is not too deep."""
    try:
        parsed = statement(sql)
        return bool(text(parsed)) and all(len(spot.levels) <= MOST_LEVELS for spot in walk(parsed))
    except (ParseError, TypeError):
        return False


def expression(sql: str) -> Node:
    """Parse an expression."""
    return statement(f"SELECT {sql}").targetList[0].val


def from_item(sql: str) -> Node:
    """Parse a table, a subquery or a join."""
    return statement(f"SELECT FROM {sql}").fromClause[0]


class Spot(NamedTuple):
    """A node, where it hangs, and the query levels around it, innermost first."""

    node: Node
    parent: Node
    field: str
    levels: tuple[Node, ...]

    def replace(self, new: Node) -> None:
        """Put another node in this one's place."""
        old = getattr(self.parent, self.field)
        if isinstance(old, tuple):
            new = tuple(new if item is self.node else item for item in old)
        setattr(self.parent, self.field, new)


def walk(parent: Node, levels: tuple[Node, ...] = ()) -> Iterator[Spot]:
    """Visit all that lies below a node."""
    if isinstance(parent, LEVELS):
        levels = (parent, *levels)
    for field in parent:
        value = getattr(parent, field)
        for node in value if isinstance(value, tuple) else (value,):
            if isinstance(node, ast.Node):
                yield Spot(node, parent, field, levels)
                yield from walk(node, levels)


def operator(node: Node) -> str:
    """Give the name of a binary operator, or nothing."""
    is_binary = isinstance(node, ast.A_Expr) and node.lexpr and isinstance(node.rexpr, ast.Node)
    return str(node.name[-1].sval) if is_binary else ""


def conjuncts(condition: Node) -> list[Node]:
    """Split a condition at its ANDs."""
    if isinstance(condition, ast.BoolExpr) and condition.boolop.name == "AND_EXPR":
        return list(condition.args)
    return [condition] if condition else []


def all_of(conditions: list[Node]) -> Node:
    """Join conditions by AND."""
    if len(conditions) > 1:
        return ast.BoolExpr(boolop=enums.BoolExprType.AND_EXPR, args=tuple(conditions))
    return conditions[0] if conditions else None


def is_grouped(level: Node) -> bool:
    """Tell whether a SELECT groups its rows."""
    return bool(level.groupClause or level.havingClause) or any(
        isinstance(spot.node, ast.FuncCall)
        and spot.node.funcname[-1].sval in AGGREGATES
        and not (spot.node.over or spot.levels)
        for target in level.targetList or ()
        for spot in walk(target)
    )


def add_output(level: Node, sql: str, name: str) -> None:
    """Have a SELECT return one more column."""
    if is_grouped(level):
        level.groupClause = (*(level.groupClause or ()), expression(sql))
    level.targetList = (*(level.targetList or ()), ast.ResTarget(name=name, val=expression(sql)))
