"""A statement's tables, and the copies of them that surroundings may vary."""

from collections.abc import Collection
from dataclasses import dataclass, field
from typing import NamedTuple

from pgsession import Session

MOST_ROWS = 40_000
LARGE_BYTES = 150_000
INTEGERS = ("smallint", "integer", "bigint")
FIRST_WITH_VIRTUAL_COLUMNS = 18

# Each copy has these too.  "fuse" and "code" hold 1, or else a value that fails.
EXTRA_COLUMNS = ("row_no", "grp", "part", "fuse", "code")

DESCRIBE = """
SELECT attname, format_type(atttypid, atttypmod), attnotnull,
       relkind IN ('r', 'p') AND NOT relrowsecurity AND has_table_privilege(c.oid, 'SELECT'),
       (SELECT string_agg(concat(
                 CASE WHEN indisprimary THEN 'PRIMARY' WHEN indisunique THEN 'UNIQUE' END,
                 substring(pg_get_indexdef(indexrelid) FROM ' USING .*')),
               E'\\n' ORDER BY indexrelid)
        FROM pg_index WHERE indrelid = c.oid),
       (SELECT coalesce(sum(pg_relation_size(relid)), pg_relation_size(c.oid))
        FROM pg_partition_tree(c.oid))
FROM pg_class c JOIN pg_attribute ON attrelid = c.oid AND attnum > 0 AND NOT attisdropped
WHERE c.oid = to_regclass($${}$$) ORDER BY attnum"""


class Table(NamedTuple):
    """A table or view, as the catalog has it."""

    name: str
    types: dict[str, str]
    not_null: list[str]
    can_be_copied: bool
    # Each is PRIMARY, UNIQUE or nothing, and then its definition from USING on.
    indexes: list[str]
    is_large: bool


def describe(session: Session, name: str) -> Table | None:
    """Look a name up. The session must be in a transaction."""
    reply = session.send(DESCRIBE.format(name))
    rows = [[value.decode() for value in row] for row in reply.rows]
    if not rows:
        return None
    types = {row[0]: row[1] for row in rows}
    not_null = [row[0] for row in rows if row[2] == "t"]
    can_be_copied = rows[0][3] == "t" and types.keys().isdisjoint(EXTRA_COLUMNS)
    indexes = [] if rows[0][4] == "NULL" else rows[0][4].split("\n")
    return Table(name, types, not_null, can_be_copied, indexes, int(rows[0][5]) > LARGE_BYTES)


class World(NamedTuple):
    """What differs between the runs of one case."""

    # The numbers of the rows that stock reaches. While this is None, a plant reports them.
    reached: Collection[int] | None = None
    # Added to the integers of the rows that are hidden.
    hidden_shift: int = 0


@dataclass
class Copy:
    """How to make one copy."""

    original: Table
    name: str
    most_rows: int = MOST_ROWS
    # So many times the rows, with their integers moved up by a step each time.
    times: int = 1
    step: int = 0
    # Columns that hold another value than the original, @.
    values: dict[str, str] = field(default_factory=dict)
    indexes: list[str] = field(default_factory=list)
    partitioning: tuple[str, ...] = ()
    has_temporary_child: bool = False
    has_hidden_rows: bool = False
    is_analyzed: bool = True
    # A column that is computed when read, with a plant in it.
    computed: str = ""
    # Run last, with @ for the table.
    finish: list[str] = field(default_factory=list)

    def integers(self) -> list[str]:
        """List the original's columns that are integers here too."""
        return [c for c, t in self.original.types.items() if t in INTEGERS and c not in self.values]

    def _value(self, column: str, world: World) -> str:
        value = f'"{column}"'
        if self.original.types[column] in INTEGERS:
            if self.times > 1:
                value = f"({value} + time_no * {self.step})"
            if self.has_hidden_rows:
                value = f"({value} + (grp = 0)::int * {world.hidden_shift})"
        name = f"{column}_stored" if column == self.computed else column
        return f'{self.values.get(column, "@").replace("@", value)} AS "{name}"'

    def _rows(self, world: World) -> str:
        sound = "true"
        if world.reached is not None:
            sound = f"row_no = ANY ('{{{','.join(map(str, sorted(world.reached)))}}}'::int[])"
        values = ", ".join(self._value(column, world) for column in self.original.types)
        return (
            f"SELECT {values}, row_no, grp, 1 AS part, fuse, "
            "CASE fuse WHEN 1 THEN '1' ELSE 'x' END AS code FROM ("
            f"SELECT *, row_no % 4 AS grp, ({sound})::int AS fuse FROM ("
            "SELECT *, (row_number() OVER ())::int AS row_no "
            f"FROM generate_series(0, {self.times - 1}) time_no, "
            f"LATERAL (SELECT * FROM {self.original.name} WHERE time_no >= 0 OFFSET 0) original "
            f"LIMIT {self.most_rows}) numbered) marked"
        )

    def _index(self, table: str, index: str) -> str:
        kind, _, definition = index.partition(" USING ")
        if self.partitioning or (self.times > 1 and not self.step):
            kind = ""
        if kind == "PRIMARY":
            return f"ALTER TABLE {table} ADD PRIMARY KEY {definition.removeprefix('btree ')}"
        return f"CREATE {kind} INDEX ON {table} USING {definition}"

    def statements(self, world: World, server_version: int) -> list[str]:
        """Write the SQL that makes it."""
        # A virtual column may call no user's function, so a view stands in while tracing.
        is_tracing = world.reached is None
        has_view = self.computed and (is_tracing or server_version < FIRST_WITH_VIRTUAL_COLUMNS)
        table = f"{self.name}_rows" if has_view else self.name
        temporary = f"pg_temp.{self.name.replace('.', '_')}"
        rows = self._rows(world)

        if self.partitioning:
            key, *bounds = self.partitioning
            sql = [
                f"CREATE TABLE {table}_model AS {rows}",
                f"CREATE TABLE {table} (LIKE {table}_model) PARTITION BY {key}",
                *(
                    f"CREATE TABLE {table}_{n} PARTITION OF {table} {b}"
                    for n, b in enumerate(bounds)
                ),
                f"INSERT INTO {table} TABLE {table}_model",
            ]
        else:
            sql = [f"CREATE TABLE {table} AS {rows}"]
        if self.has_temporary_child:
            sql += [
                f"CREATE TABLE {temporary} () INHERITS ({table})",
                f"WITH moved AS (DELETE FROM {table} WHERE grp = 1 RETURNING *) "
                f"INSERT INTO {temporary} TABLE moved",
            ]
        for column in self.original.not_null:
            if column != self.computed:
                sql.append(f'ALTER TABLE {table} ALTER "{column}" SET NOT NULL')
        # A server with assertions crashes on a btree of equal values with other padding.
        is_padded = any("::bpchar" in value for value in self.values.values())
        for index in () if is_padded else self.original.indexes + self.indexes:
            if not self.computed or self.computed not in index.partition("(")[2]:
                sql.append(self._index(table, index))
        if has_view:
            divisor = "around.reach_1(row_no)" if is_tracing else "fuse"
            sql.append(
                f"CREATE VIEW {self.name} AS "
                f"SELECT *, {self.computed}_stored / {divisor} AS {self.computed} FROM {table}"
            )
        elif self.computed:
            sql.append(
                f"ALTER TABLE {table} ADD {self.computed} {self.original.types[self.computed]} "
                f"GENERATED ALWAYS AS ({self.computed}_stored / fuse) VIRTUAL"
            )
        if self.is_analyzed:
            sql.append(f"ANALYZE {table}")
        return sql + [step.replace("@", table) for step in self.finish]
