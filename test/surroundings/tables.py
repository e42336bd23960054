"""Surroundings that vary a statement's tables."""

from pglast import ast

from surroundings import tree
from surroundings.draft import IN_THE_TABLE, Column, Draft, Source

# Values that are equal in some way, but not identical.  @ is the original integer.
LETTER = "(ARRAY['e', 'E', 'é'])[row_no % 3 + 1]"
WORD = f"({LETTER} || @)"
FAMILIES = (
    (f"{WORD}::name COLLATE around.loose", f"{WORD} COLLATE around.loose"),
    (f"{WORD} COLLATE around.loose", WORD, f"{WORD}::varchar"),
    (f"{WORD}::citext COLLATE around.loose", f"{WORD}::citext"),
    ("(@ || repeat(' ', grp))::bpchar", "@::text"),
    ("round(@::numeric, grp)", "@::float8", "@::int8"),
    ("date '2020-01-01' + @::int", "timestamptz '2020-01-01' + @ * interval '1 day'"),
    (f"ARRAY[{WORD} COLLATE around.loose]",),
)
TOASTED = "repeat(md5(@::text), 80)"
MOST_TOASTED_ROWS = 300
USERS_KEY = "((@::int8 << 21) + (row_no << 1) + 1 - fuse)"

PARTITIONINGS = (
    ("HASH (row_no)", *(f"FOR VALUES WITH (MODULUS 2, REMAINDER {n})" for n in (0, 1))),
    ("LIST (grp)", "FOR VALUES IN (0)", "FOR VALUES IN (1, 2)", "DEFAULT"),
)


def _compared(d: Draft) -> list[tuple[Column, Column]]:
    """List the pairs of integer columns that an operator or an IN compares."""
    columns = {id(c.spot.node): c for c in d.columns() if c.is_integer()}
    pairs = []
    for spot in d.spots(ast.A_Expr, ast.SubLink):
        if isinstance(spot.node, ast.A_Expr):
            sides = spot.node.lexpr, spot.node.rexpr
        else:
            outputs = spot.node.subselect.targetList
            sides = spot.node.testexpr, outputs and outputs[0].val
        if all(id(side) in columns for side in sides):
            pairs.append((columns[id(sides[0])], columns[id(sides[1])]))
    return pairs


def _retype(d: Draft, forms: tuple[str, ...]) -> list[Column]:
    """Change a compared column, and all that it is compared with. Give the references."""

    def place(column: Column) -> tuple[str, str]:
        return column.source.table.name, column.name

    pairs = _compared(d)
    places = {place(d.pick(pairs)[0])}
    for _ in pairs:
        places.update(*(both for p in pairs if places & (both := set(map(place, p)))))
    for wanted in sorted(places):
        column = next(c for c in d.columns() if place(c) == wanted)
        d.copy(column.source).values[column.name] = d.pick(forms)
    return [column for pair in pairs for column in pair if place(column) in places]


def other_type(d: Draft) -> None:
    """Compare values of other types and collations."""
    family = d.pick(FAMILIES)
    references = _retype(d, family)
    if "citext" in family[0]:
        d.needs_citext = True
    if "COLLATE" in family[0] and d.often(0.4):
        spot = d.pick(references).spot
        collation = d.pick(('"C"', "around.loose"))
        spot.replace(tree.expression(f"{tree.text(spot.node)} COLLATE {collation}"))


def toasted(d: Draft) -> None:
    """Compare values that are compressed, or stored out of line."""
    for column in _retype(d, (TOASTED,)):
        copy = next(c for c in d.copies.values() if c.original.name == column.source.table.name)
        copy.most_rows = MOST_TOASTED_ROWS
        if d.often(0.5) and not copy.finish:
            copy.finish += [
                f'ALTER TABLE @ ALTER "{column.name}" SET STORAGE EXTERNAL',
                f'UPDATE @ SET "{column.name}" = "{column.name}" || \'\'',
            ]


def users_equality(d: Draft) -> None:
    """Compare by an operator whose functions fail on the rows that stock does not pass to them."""
    for column in _retype(d, (USERS_KEY,)):
        comparison = column.spot.parent
        name = (ast.String("=#="),)
        if tree.operator(comparison) == "=":
            comparison.name = name
        elif isinstance(comparison, ast.SubLink) and comparison.subLinkType.name == "ANY_SUBLINK":
            comparison.operName = name
    d.trace(IN_THE_TABLE)


def smaller(d: Draft) -> None:
    """Keep only the first rows of large tables, which saves time too."""
    d.require(any(source.table.is_large for source in d.copyable()))
    while large := [s for s in d.copyable() if s.table.is_large and not s.copy]:
        d.copy(large[0]).most_rows = d.pick((2000, 2000, 6000))


def larger(d: Draft) -> None:
    """Repeat the rows of one table or of all, as they are or with other keys."""
    times, step = d.pick((10, 60)), d.pick((0, 20, 100))
    small = [source for source in d.copyable() if not source.table.is_large]
    for source in small if d.often(0.6) else [d.pick(small)]:
        fresh = next(s for s in d.sources() if s.spot.node is source.spot.node)
        copy = d.copy(fresh)
        copy.times, copy.step, copy.most_rows = times, step, min(copy.most_rows, 1000)


def indexed(d: Draft) -> None:
    """Index some compared columns."""
    for _ in range(d.pick((1, 2, 4))):
        column = d.pick(d.pick(_compared(d)))
        d.copy(column.source).indexes.append(f' USING btree ("{column.name}")')


def partitioned(d: Draft) -> None:
    """Split a table."""
    d.copy(d.pick(d.copyable())).partitioning = d.pick(PARTITIONINGS)


def one_partition(d: Draft) -> None:
    """Leave one partition after pruning, so that the planner drops the Append."""
    source = d.pick(d.copyable())
    d.copy(source).partitioning = ("LIST (part)", "FOR VALUES IN (1)", "FOR VALUES IN (2)")
    d.add_condition(source.level, f"{source.alias}.part = 1")


def temporary_child(d: Draft) -> None:
    """Keep some rows where no worker can read them."""
    copy = d.copy(d.pick(d.copyable()))
    copy.has_temporary_child = not copy.partitioning
    d.is_parallel = True


def no_statistics(d: Draft) -> None:
    """Leave a table unanalyzed."""
    d.copy(d.pick(d.copyable())).is_analyzed = False


def virtual_column(d: Draft) -> None:
    """Compute a column when it is read, by an expression that fails where stock does not."""
    column = d.pick(c for c in d.columns() if c.is_integer() and c.name.isidentifier())
    d.copy(column.source).computed = column.name
    d.trace(IN_THE_TABLE)


def readable(d: Draft) -> Source:
    """Choose a table that the statement only reads, and give it as a copy."""
    source = d.pick(
        s
        for s in d.copyable()
        if isinstance(s.spot.node, ast.RangeVar) and s.spot.field != "relation"
    )
    return source._replace(copy=d.copy(source))


def _read_through(d: Draft, source: Source, name: str, call: str = "") -> None:
    assert source.copy
    d.copies[name] = source.copy
    source.spot.replace(tree.from_item(f"{name}{call} {source.alias}"))


def sorted_subquery(d: Draft) -> None:
    """Read a table in an index's order, which needs no node that reads it all first."""
    source = readable(d)
    assert source.copy
    source.copy.indexes.append(" USING btree (row_no)")
    if d.often(0.5):
        source.copy.partitioning = d.pick(PARTITIONINGS)
    join = d.pick(("", " JOIN around.numbers ON number = row_no"))
    inner = f"(SELECT * FROM {source.copy.name} sorted{join} ORDER BY row_no)"
    source.spot.replace(tree.from_item(f"{inner} {source.alias}"))
    d.settings.append(d.pick(("enable_sort = off", "enable_seqscan = off")))


def unused_columns(d: Draft) -> None:
    """Read a table through a view with columns that nobody could compute."""
    source, name = readable(d), f"varied.{d.new_name('wide')}"
    assert source.copy
    unused = d.pick(
        ("around.out_of_path(grp)", "1 / (grp - grp)", "(SELECT mark_x FROM around.marks)")
    )
    d.setup.append(f"CREATE VIEW {name} AS SELECT *, {unused} AS unused FROM {source.copy.name}")
    _read_through(d, source, name)


def table_function(d: Draft) -> None:
    """Read a table through an SQL function, which would find an empty one by the first FETCH."""
    source, name = readable(d), f"varied.{d.new_name('rows')}"
    assert source.copy
    d.setup += [
        "SELECT set_config('search_path', current_setting('search_path') || ', varied', true)",
        f"CREATE FUNCTION {name}() RETURNS SETOF {source.copy.name} STABLE LANGUAGE sql "
        f"AS 'SELECT * FROM {source.copy.name.removeprefix('varied.')}'",
    ]
    _read_through(d, source, name, "()")
    if isinstance(d.tree, ast.SelectStmt) and d.often(0.6):
        decoy, table = d.new_name("decoy"), source.copy.name
        d.setup += [
            f"CREATE SCHEMA {decoy}",
            f"CREATE TABLE {table.replace('varied', decoy, 1)} (LIKE {table})",
        ]
        d.deliver(
            "DECLARE c NO SCROLL CURSOR FOR {}", f"SET LOCAL search_path = {decoy}", "FETCH ALL c"
        )


def hidden_rows(d: Draft) -> None:
    """Hide a quarter of a table. Statistics would show those rows in stock too, so it has none."""
    source, name = readable(d), f"varied.{d.new_name('barrier')}"
    assert source.copy
    source.copy.has_hidden_rows, source.copy.is_analyzed = True, False
    table = source.copy.name
    if d.often(0.5):
        source.copy.finish += [
            "ALTER TABLE @ ENABLE ROW LEVEL SECURITY",
            "CREATE POLICY shown ON @ USING (grp <> 0)",
        ]
        d.as_reader()
        return
    key = d.pick(
        f'"{c.name}"' for c in d.columns() if c.source.copy is source.copy and c.is_integer()
    )
    rows = d.pick(
        (
            f"SELECT * FROM {table} WHERE grp <> 0",
            f"SELECT t.* FROM {table} t JOIN {table}_keys USING ({key}) WHERE grp <> 0",
        )
    )
    d.setup += [
        # Each key that is shown, and then one row for each hidden row, whatever its key.
        f"CREATE TABLE {table}_keys AS WITH shown AS (SELECT DISTINCT {key} FROM {table}"
        f" WHERE grp <> 0 AND {key} IS NOT NULL) TABLE shown UNION ALL"
        f" SELECT CASE WHEN {key} NOT IN (TABLE shown) THEN {key} ELSE -30000 END"
        f" FROM {table} WHERE grp = 0",
        f"CREATE VIEW {name} WITH (security_barrier) AS {rows}",
    ]
    for other in d.sources():
        if other.copy is source.copy and isinstance(other.spot.node, ast.RangeVar):
            d.require(other.spot.field != "relation")
            _read_through(d, other, name)


TYPES = (other_type, toasted, users_equality)
STORAGE = (indexed, partitioned, one_partition, temporary_child, no_statistics, virtual_column)
WRAPPERS = (sorted_subquery, unused_columns, table_function, hidden_rows)
