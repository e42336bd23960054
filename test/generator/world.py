"""A generated schema with its data.

Every table and view has the columns id, k, j, v, w and f. Queries mostly join
on k and j, compare v and w, and filter on the small integer f. In a table, id
is unique and not NULL.
"""

from dataclasses import dataclass, field
from random import Random

from generator.families import FAMILIES, INTEGER, RANGE, TIME, Family

TYPED = ("k", "j", "v", "w")
COLUMNS = ("id", *TYPED, "f")
ALL_COLUMNS = ", ".join(COLUMNS)
TABLES = ("t0", "t1", "t2", "t3")
# The reader has rights on the tables. The caller also may call every function.
READER = "regress_generator_reader"
CALLER = "regress_generator_caller"
NOT_NULL_IS_A_CONSTRAINT = 18
FIRST_WITH_VIRTUAL_COLUMNS = 18
SHARE_WITH_INTERVALS = 0.2

# Columns that nobody reads move the key within a row, and its bit among the NULL bits.
FILLERS = ("bool DEFAULT true", "int2 DEFAULT 1", "int8 DEFAULT 1", "name DEFAULT 'n'", "int4")

# @ is the policy's own table, and ? one that it reads.
LEVEL = "current_setting('generator.level')::int"
POLICIES = (
    "f <> 0",
    "id % 3 > 0",
    f"f = {LEVEL}",
    "k NOT IN (SELECT k FROM ?)",
    f"k IN (SELECT k FROM ? WHERE f >= {LEVEL})",
    f"id IN (SELECT id FROM ? WHERE f = {LEVEL}) OR f = 2",
    f"EXISTS (SELECT FROM ? p WHERE p.k = @.k AND p.f <> {LEVEL})",
    f"(k, {LEVEL}) IN (SELECT k, f FROM ?)",
    f"(SELECT max(p.f) FROM ? p WHERE p.id = @.id) >= {LEVEL}",
    "NOT EXISTS (SELECT FROM ? p WHERE p.k = @.k AND p.id > @.id)",
)


@dataclass
class World:
    """What queries need to know about a schema, and the SQL that makes it."""

    server_version: int
    large: bool
    families: dict[str, Family]
    # The few values that each column holds, so that matches are common.
    pools: dict[str, list[str]]
    statements: list[str] = field(default_factory=list)

    def kin(self, column: str) -> list[str]:
        """List the columns that this one can be compared with."""
        return [other for other in COLUMNS if self.families[other] is self.families[column]]


class TableMaker:
    """Writes the statements for one table."""

    def __init__(self, rng: Random, world: World, name: str) -> None:
        """Choose the table's column types and how often each is NULL."""
        self.rng = rng
        self.world = world
        self.name = name
        self.emit = world.statements.append
        self.types = {column: rng.choice(world.families[column].types) for column in TYPED}
        self.types |= {"id": "int4", "f": "int4"}
        self.null_share = {column: rng.choice((0, 0, 0.1, 0.2, 0.5)) for column in COLUMNS}
        self.null_share["id"] = 0
        self.declared = [
            column for column in COLUMNS if not self.null_share[column] and self.often(0.6)
        ]
        self.next_id = rng.choice((0, 1, 1, 3))
        # Padding spreads a few rows over several pages.
        self.padding = rng.choice((0, 0, 3, 150, 900))
        self.fillers = [f"x{i} {rng.choice(FILLERS)}" for i in range(rng.choice((0, 0, 2, 12)))]
        self.virtual = ""

    def often(self, share: float) -> bool:
        """Say yes this often."""
        return self.rng.random() < share

    def definition(self, column: str) -> str:
        """Define a column."""
        collation = self.world.families[column].collation
        constraint = " NOT NULL" if column in self.declared else ""
        return f"{column} {self.types[column]}{collation}{constraint}"

    def create(self, name: str, *, without: str = "", tail: str = "") -> None:
        """Create a table whose columns stand in an order of its own."""
        columns = [self.definition(column) for column in COLUMNS if column != without]
        if self.padding:
            columns.append(f"pad text DEFAULT repeat('p', {self.padding})")
        columns += self.fillers
        dropped = self.often(0.2)
        if dropped:
            columns.append("gone int8 DEFAULT 1")
        self.rng.shuffle(columns)
        self.emit(f"CREATE TABLE {name} ({', '.join(columns)}){tail}")
        if dropped:
            self.emit(f"ALTER TABLE {name} DROP gone")

    def value(self, column: str) -> str:
        """Choose a column's value for one row."""
        if self.often(self.null_share[column]):
            return "NULL"
        extremes = self.world.families[column].extremes.get(self.types[column])
        if extremes and column in TYPED and self.often(0.04):
            return self.rng.choice(extremes)
        return self.rng.choice(self.world.pools[column])

    def series(self, column: str) -> str:
        """Compute a column from id, with a hot value and perhaps NULLs."""
        distinct = self.rng.choice((700, 1500, 4000) if column == "k" else (3, 7, 40, 900))
        spread = f"(id * {self.rng.choice((1, 7, 13))} % {5 if column == 'f' else distinct})"
        cast = "::" + self.types[column]
        usual = self.world.families[column].series.replace("@", spread)
        hot = f"({self.value(column)}){cast}"
        nulls = "WHEN id % 97 = 5 THEN NULL " if self.null_share[column] else ""
        every = self.rng.choice((11, 200, 200, 200))
        return f"CASE {nulls}WHEN id % {every} = 1 THEN {hot} ELSE ({usual}){cast} END"

    def insert(self, name: str, *, without: str = "") -> None:
        """Add some rows, or none."""
        columns = [column for column in COLUMNS[1:] if column != without]
        into = f"INSERT INTO {name} (id, {', '.join(columns)})"
        first = self.next_id
        if self.world.large:
            self.next_id += self.rng.choice((20, 700, 1200, 1800))
            self.emit(
                f"{into} SELECT id, {', '.join(map(self.series, columns))} "
                f"FROM generate_series({first}, {self.next_id - 1}) id ON CONFLICT DO NOTHING"
            )
            return
        self.next_id += self.rng.choice((0, 1, 2, 3, 4, 5, 6, 7, 8, 8, 9, 10, 11, 12, 14))
        for row in range(first, self.next_id):
            values = ", ".join(map(self.value, columns))
            self.emit(f"{into} VALUES ({row}, {values}) ON CONFLICT DO NOTHING")

    def primary_key(self) -> None:
        """Declare id to be the key, or not."""
        if self.often(0.6):
            self.emit(f"ALTER TABLE {self.name} ADD PRIMARY KEY (id)")

    def plain(self) -> None:
        """Make an ordinary table, perhaps with unique keys."""
        self.create(self.name, tail=self.rng.choice(("", " WITH (fillfactor = 10)")))
        self.primary_key()
        if self.often(0.3):
            key = self.rng.choice(("(k)", "(k)", "(k, f)", "(k) WHERE f > 0", "(j)"))
            self.emit(f"CREATE UNIQUE INDEX ON {self.name} {key}")
        self.insert(self.name)
        if self.often(0.3):
            self.unproven_constraint()

    def unproven_constraint(self) -> None:
        """Forbid NULLs without looking at the rows that hold them."""
        column = self.rng.choice(TYPED)
        if self.world.server_version < NOT_NULL_IS_A_CONSTRAINT:
            self.emit(f"ALTER TABLE {self.name} ADD CHECK (num_nulls({column}) = 0) NOT VALID")
        elif column not in self.declared:
            self.emit(f"ALTER TABLE {self.name} ADD NOT NULL {column} NOT VALID")

    def evolved(self) -> None:
        """Make a table whose old rows lack a column."""
        late = self.rng.choice(("k", "k", "j", "v"))
        self.create(self.name, without=late)
        self.insert(self.name, without=late)
        self.emit(f"ALTER TABLE {self.name} ADD {self.definition(late)} DEFAULT {self.value(late)}")
        self.insert(self.name)

    def computed(self) -> None:
        """Make a table with a column that is not stored."""
        column = self.rng.choice(("k", "j", "v"))
        version = self.world.server_version
        if version < FIRST_WITH_VIRTUAL_COLUMNS or self.world.families[column] is not INTEGER:
            self.plain()
            return
        self.virtual = column
        self.create(self.name, without=column)
        self.insert(self.name, without=column)
        value = self.rng.choice(("f", "coalesce(f, 1)", "nullif(id % 5, 2)"))
        self.emit(f"ALTER TABLE {self.name} ADD {column} int4 GENERATED ALWAYS AS ({value})")

    def partitioned(self) -> None:
        """Make a partitioned table."""
        if self.world.families["k"].hashable and self.often(0.6):
            scheme = "HASH (k)"
            bounds = [f"FOR VALUES WITH (MODULUS 2, REMAINDER {i})" for i in (0, 1)]
        elif self.often(0.4):
            scheme = "RANGE (id)"
            bounds = ["FOR VALUES FROM (MINVALUE) TO (3)", "FOR VALUES FROM (3) TO (7)", "DEFAULT"]
        else:
            scheme = "LIST (f)"
            bounds = ["FOR VALUES IN (0, 1)", "DEFAULT"]
        self.create(self.name, tail=f" PARTITION BY {scheme}")
        for number, bound in enumerate(bounds):
            self.create(f"{self.name}_{number}")
            self.emit(f"ALTER TABLE {self.name} ATTACH PARTITION {self.name}_{number} {bound}")
        self.insert(self.name)

    def inherited(self) -> None:
        """Make a parent with a child that lacks its NOT NULL constraints."""
        promised, self.declared = self.declared, []
        child = f"{self.name}_child"
        self.create(self.name)
        self.insert(self.name)
        self.null_share |= dict.fromkeys(TYPED, 0.2)
        self.create(child)
        self.insert(child)
        self.emit(f"ALTER TABLE {child} INHERIT {self.name}")
        for column in promised:
            if self.world.server_version < NOT_NULL_IS_A_CONSTRAINT:
                self.emit(f"ALTER TABLE ONLY {self.name} ALTER {column} SET NOT NULL")
            else:
                self.emit(f"ALTER TABLE {self.name} ADD NOT NULL {column} NO INHERIT")

    def wear(self) -> None:
        """Add indexes, dead rows, and statistics that may be missing or far off."""
        share = self.rng.choice((0.1, 0.1, 0.8))
        for key in ("k", "k, id", "v", "j", "id", "f"):
            if self.often(share) and self.virtual not in key.split(", "):
                self.emit(f"CREATE INDEX ON {self.name} ({key})")
        if self.often(0.3):
            self.emit(f"DELETE FROM {self.name} WHERE id % 7 = 2")
        if self.often(0.75):
            self.emit(f"ANALYZE {self.name}")
        if self.often(0.4):
            self.emit(
                f"UPDATE pg_class SET relpages = 1, reltuples = {self.rng.choice((1, 300, 30000))} "
                f"WHERE relname ~ '^{self.name}' AND relkind = 'r'"
            )

    def policies(self) -> None:
        """Add policies. They read only earlier tables, since a cycle would be an error."""
        others = ("v_plain", *TABLES[: TABLES.index(self.name)])
        kinds = self.rng.choice(
            (["PERMISSIVE"],) * 2 + (["PERMISSIVE"] * 2, ["PERMISSIVE", "RESTRICTIVE"])
        )
        for number, kind in enumerate(kinds):
            rule = self.rng.choice(POLICIES).replace("?", self.rng.choice(others))
            self.emit(
                f"CREATE POLICY p{number} ON {self.name} AS {kind} "
                f"USING ({rule.replace('@', self.name)})"
            )

    def govern(self) -> None:
        """Add privileges, row security, and things that fire on a write."""
        name = self.name
        readable = self.rng.choice(("",) * 5 + ("(id, k, v, f)", "(id, k, j, v, w)"))
        self.emit(f"GRANT SELECT {readable}, INSERT, UPDATE, DELETE ON {name} TO {READER}")
        if self.often(0.55):
            self.emit(f"ALTER TABLE {name} ENABLE ROW LEVEL SECURITY")
            self.policies()
        if self.often(0.15):
            self.emit(f"ALTER TABLE {name} ADD CHECK (f <> 13) NOT VALID")
        if self.often(0.25):
            self.emit(
                f"CREATE TRIGGER log {self.rng.choice(('BEFORE', 'AFTER'))} DELETE OR UPDATE "
                f"ON {name} FOR EACH ROW EXECUTE FUNCTION log_row()"
            )
        if self.often(0.07):
            self.emit(
                f"CREATE RULE log AS ON DELETE TO {name} "
                "DO ALSO INSERT INTO audit VALUES ('rule', OLD.id)"
            )


def view_statements(rng: Random) -> list[str]:
    """Define the views and functions that queries read."""
    a, b, c, d, e = (rng.choice(TABLES) for _ in range(5))
    return [
        f"CREATE VIEW v_plain AS SELECT {ALL_COLUMNS} FROM {a}",
        f"CREATE VIEW v_barrier WITH (security_barrier) AS "
        f"SELECT {ALL_COLUMNS} FROM {b} WHERE f <> 0",
        f"CREATE VIEW v_union AS SELECT {ALL_COLUMNS} FROM {c} "
        f"UNION ALL SELECT {ALL_COLUMNS} FROM {d}",
        f"CREATE VIEW v_pairs {rng.choice(('', '', 'WITH (security_barrier) '))}AS "
        f"SELECT a.id, a.k, b.j, a.v, b.w, a.f FROM {e} a JOIN {e} b "
        f"ON a.k = b.k AND a.v {rng.choice(('<>', '<'))} b.v",
        "CREATE FUNCTION inlined() RETURNS SETOF v_plain STABLE LANGUAGE sql AS 'TABLE v_plain'",
        f"GRANT ALL ON v_plain, v_barrier, v_union, v_pairs, audit TO {READER}",
    ]


def make_world(rng: Random, server_version: int, *, large: bool) -> World:
    """Generate a schema. A large one has tables that outgrow a small work_mem."""
    k, j, v, w = (rng.choice(FAMILIES) for _ in TYPED)
    if rng.random() < SHARE_WITH_INTERVALS:
        v = rng.choice((TIME, RANGE))
    j, v, w = rng.choice(((j, v, w), (k, v, v), (k, v, v), (j, v, v), (k, k, k)))
    families = {"id": INTEGER, "k": k, "j": j, "v": v, "w": w, "f": INTEGER}
    pools = {"id": ["1", "2", "5"], "f": ["0", "1", "2", "3"]}
    for column in TYPED:
        # Neighbours in a family's list are often equal values spelled differently.
        values = families[column].values
        start = rng.choice((0, rng.randrange(len(values))))
        pools[column] = [*(values * 2)[start : start + rng.randint(2, 5)], rng.choice(values)]

    world = World(server_version, large, families, pools)
    world.statements.append("CREATE TABLE audit (event text, id int)")
    makers = [TableMaker(rng, world, name) for name in TABLES]
    for maker in makers:
        unusual = [maker.evolved, maker.computed, maker.partitioned, maker.inherited]
        rng.choice([maker.plain] * 4 + unusual)()
        maker.wear()
    world.statements += view_statements(rng)
    for maker in makers:
        maker.govern()
    return world
