"""Statements with one thing in them that an optimisation must notice, and leave alone.

Each function is a kind of fault. It puts its hazard into one of SHAPES, which between
them reach every feature. The fixed tables and functions are in schema.sql.
"""

from generator import sources
from generator.scope import Scope, Source
from generator.settings import LEADER_ONLY
from generator.statement import Statement
from generator.world import CALLER, READER

# {l} and {r} are tables, under those aliases. {x} is a column of l, and {y} one of r, which
# {eq} compares. {left} is a condition on l, and {right} one on r.
SHAPES = (
    "SELECT l.id FROM {l} WHERE {left} AND EXISTS (SELECT FROM {r} WHERE {y} {eq} {x} AND {right})",
    "SELECT l.id FROM {l} WHERE {left} AND NOT EXISTS "
    "(SELECT FROM {r} WHERE {y} {eq} {x} AND r.id > l.id AND {right})",
    "SELECT l.id FROM {l} WHERE {left} AND {x} {eq} ANY (SELECT {y} FROM {r} WHERE {right})",
    "SELECT l.id FROM {l} WHERE NOT {x} {eq} ANY (SELECT {y} FROM {r} WHERE {right}) AND {left}",
    "SELECT l.id FROM {l} LEFT JOIN {r} ON {y} {eq} {x} AND {right} WHERE r.id IS NULL AND {left}",
    "SELECT DISTINCT l.id FROM {l} JOIN {r} ON {y} {eq} {x} WHERE {left} AND {right}",
    "SELECT DISTINCT l.id, {left} FROM {l} JOIN {r} ON {y} {eq} {x} WHERE {right}",
    "SELECT count(DISTINCT l.id), bool_or({left}) FROM {l} JOIN {r} ON {y} {eq} {x} WHERE {right}",
    "SELECT l.id, r.id FROM {l} JOIN {r} ON {y} {eq} {x} WHERE {left} AND {right}",
    "SELECT l.id FROM {l} JOIN (SELECT {y} AS y, max(r.id) AS id, min(r.f) AS f FROM {r} "
    "GROUP BY 1) r ON r.y {eq} {x} WHERE {left} AND {right}",
    "SELECT l.id, (SELECT count(*) FROM {r} WHERE {y} {eq} {x} AND {right}) FROM {l} WHERE {left}",
    "SELECT l.id, (SELECT bool_or({right}) FROM {r} WHERE {y} {eq} {x}) FROM {l} WHERE {left}",
    "SELECT l.id FROM {l} WHERE (SELECT count(*) FROM {r} WHERE {y} {eq} {x} AND {right}) = 0 "
    "AND {left}",
    "SELECT l.id FROM {l} WHERE (SELECT r.id FROM {r} WHERE {y} {eq} {x} AND {right} LIMIT 1) "
    "IS NOT NULL AND {left}",
    "SELECT l.id FROM {l} WHERE l.id >= ALL (SELECT r.id FROM {r} WHERE {y} {eq} {x} AND {right}) "
    "AND {left}",
    "SELECT l.id FROM {l} WHERE {left} AND (l.id = 2 OR {x} {eq} ANY "
    "(SELECT {y} FROM {r} WHERE {right}))",
    "SELECT l.id FROM {l} WHERE NOT EXISTS "
    "(SELECT FROM {r} WHERE ({y} {eq} {x} OR r.id = l.id) AND {right}) AND {left}",
    "SELECT l.id FROM {l} WHERE {left} AND EXISTS "
    "(SELECT FROM {r} WHERE {y} {eq} {x} AND r.id < l.id + 2 AND r.f > l.f - 2 AND {right})",
    "SELECT l.id FROM {l} LEFT JOIN {r} ON {y} {eq} {x} AND {right} WHERE {left} "
    "GROUP BY l.id HAVING count(r.id) > 0",
    "SELECT DISTINCT l.id FROM {l} LEFT JOIN {r} ON {y} {eq} {x} WHERE {right} OR l.id = 2",
    "SELECT {x} FROM {l} WHERE {left} EXCEPT SELECT {y} FROM {r} WHERE {right}",
    "SELECT {x} FROM {l} WHERE {left} INTERSECT SELECT {y} FROM {r} WHERE {right}",
)

# Each advances the sequence "calls". The planner adds the call to the last two.
SIDE_EFFECTS = (
    "nextval('calls') + @.f > 0",
    "counted(@.f) <> 1",
    "tagged(@.f) <> 1",
    "wrapped(@.f)",
)

# Each fails on the row of "fragile" whose id is 7, and on no other.
FAILURES = (
    "12 / (@.id - 7) <> 0",
    "@.id % (@.id - 7) IS NOT NULL",
    "@.code::int > 0",
    "@.path LIKE 'C:\\'",
    "@.code LIKE @.pattern",
    "@.code ~ @.pattern",
    "@.a > @.b",
    "@.a <> @.b",
    "ARRAY[@.a] < ARRAY[@.b]",
    "greatest(@.a, @.b) IS NOT NULL",
    "@.big + 1 > 0",
    "@.big::int2 > 0",
    "-@.small > 0",
    "abs(@.small) > 0",
    "@.ratio::float4 > 0",
    "@.ratio * @.ratio > 0",
    "@.amount::int > 0",
    "@.amount::numeric(4, 1) > 0",
    "@.day::timestamp IS NOT NULL",
    "@.day + 1 IS NOT NULL",
    "@.day + interval '1 day' IS NOT NULL",
    "substr(@.code, 1, @.width) <> ''",
    "int4range(0, @.width) IS NOT NULL",
    "@.width::positive IS NOT NULL",
    "ARRAY[@.list, '{1}'] IS NOT NULL",
    "(SELECT jsonb_object_agg(x.label, 1) FROM fragile x WHERE x.id = @.id) IS NOT NULL",
    "(SELECT sum(x.ratio) FROM fragile x, generate_series(1, 2) WHERE x.id = @.id) > 0",
    "(SELECT count(*) FROM fragile x WHERE x.id = @.id "
    "GROUP BY GROUPING SETS ((), ()) HAVING count(x.label) = 0) IS NULL",
    "(SELECT 1 FROM fragile x WHERE x.id = @.id LIMIT @.width) IS NOT NULL",
)
# {fails} is such an expression on l, and each shape keeps row 7 from it in some way.
GUARDED_SHAPES = (
    "SELECT l.id FROM fragile l WHERE l.id NOT IN (TABLE broken) AND {fails}",
    "SELECT l.id, {fails} FROM fragile l WHERE l.id NOT IN (TABLE broken)",
    "SELECT {fails} FROM fragile l WHERE l.id NOT IN (TABLE broken) ORDER BY 1 LIMIT 2",
    "SELECT {fails} FROM fragile l LEFT JOIN broken b ON b.id = l.id WHERE b.id IS NULL ORDER BY 1",
    "SELECT l.id FROM fragile l WHERE NOT (l.id IN (TABLE broken) AND l.id IS NOT NULL) "
    "AND {fails}",
    "SELECT l.id FROM fragile l WHERE l.id <> ALL (ARRAY(TABLE broken)) AND {fails}",
    "SELECT l.id FROM fragile l WHERE l.id IN (TABLE broken) OR {fails}",
    "SELECT l.id FROM fragile l LEFT JOIN broken b ON b.id = l.id GROUP BY l.id "
    "HAVING count(b.id) = 0 AND {fails}",
    "SELECT s.id, (SELECT bool_or({fails}) FROM fragile l WHERE l.id = s.id) FROM sound s",
    "SELECT s.id, (SELECT count(*) FROM fragile l WHERE l.id = s.id AND {fails}) FROM sound s",
    "SELECT s.id FROM sound s WHERE (SELECT count(*) FROM fragile l "
    "WHERE l.id = s.id AND {fails}) > 0",
    "SELECT s.id FROM sound s WHERE (SELECT 1 FROM fragile l WHERE l.id = s.id AND {fails} "
    "LIMIT 1) IS NOT NULL",
    "SELECT s.id FROM sound s WHERE true NOT IN (SELECT {fails} FROM fragile l WHERE l.id = s.id)",
    "SELECT s.id FROM sound s WHERE true >= ALL (SELECT {fails} FROM fragile l WHERE l.id = s.id)",
    "SELECT s.id FROM sound s WHERE s.id > 0 OR s.id IN (SELECT l.id FROM fragile l WHERE {fails})",
    "SELECT s.id FROM sound s WHERE EXISTS (SELECT FROM sound t JOIN fragile l "
    "ON l.id = t.id AND l.id = s.id AND (l.id <> s.id OR {fails}))",
    "SELECT s.id FROM sound s WHERE NOT EXISTS "
    "(SELECT FROM fragile l WHERE l.id = s.id AND ({fails}) > (s.id > 3))",
    "SELECT s.id FROM sound s WHERE EXISTS "
    "(SELECT FROM fragile l WHERE l.id = s.id AND l.id < s.id + 1 AND ({fails}) >= (s.id > 3))",
    "SELECT DISTINCT s.id FROM sound s LEFT JOIN fragile l ON l.id = s.id "
    "WHERE l.id > 3 AND {fails} OR s.id = 1",
)

# {some} picks rows at random or by the plan. Each answer is the same whichever they are.
UNREPEATABLE = (
    "SELECT count(*) FROM {l} WHERE coalesce(l.f, 0) + 100000 "
    "NOT IN (SELECT r.id FROM {some} WHERE r.id = 3)",
    "SELECT count(*) FROM (WITH c AS (SELECT a.f FROM {table} a JOIN {table} b "
    "ON a.f = b.f AND a.id <> b.id JOIN {some} ON r.id = a.f) SELECT FROM {l} "
    "WHERE EXISTS (SELECT FROM c WHERE c.f = l.f) "
    "AND NOT EXISTS (SELECT FROM c WHERE c.f = l.f)) q",
    "SELECT count(*) <> 1 FROM (VALUES (3, 0), (0, 3)) l (x, y) WHERE NOT EXISTS "
    "(SELECT FROM {some} WHERE r.id = 3 AND (r.id + 0 = l.x OR r.id * 1 = l.y))",
    "SELECT count(*) <> 1 FROM (VALUES (1), (2)) l (x) WHERE l.x = 0 OR l.x IN "
    "(SELECT g FROM {some}, generate_series(1, 2) g WHERE r.id = 3)",
    "SELECT count(*) <> 1 FROM (SELECT DISTINCT l.x FROM (VALUES (1), (2)) l (x) LEFT JOIN {some} "
    "ON r.id = 3 WHERE r.id = l.x + 2 OR r.id = l.x + 1) q",
)

RECORD = "SELECT l.id, l.f, information_schema._pg_expandarray(ARRAY[l.f]) AS x FROM {l}"


def _shape(s: Scope, **parts: str) -> str:
    usual = {
        "l": f"{sources.table(s).sql} l",
        "r": f"{sources.table(s).sql} r",
        "x": s.pick(("l.f", "l.id")),
        "y": s.pick(("r.f", "r.id")),
        "eq": "=",
        "left": s.pick(("true", "true", "l.id > 0")),
        "right": s.pick(("true", "true", "r.id > 0")),
    }
    return s.pick(SHAPES).format_map(usual | parts)


def _side_effect(s: Scope) -> Statement:
    side = s.pick(("right", "left"))
    effect = s.pick(SIDE_EFFECTS).replace("@", side[0])
    return Statement(_shape(s, **{side: effect}), keeps_calls=True)


def _unrepeatable(s: Scope) -> Statement:
    table = sources.table(s).sql
    some = s.pick(("sound r TABLESAMPLE BERNOULLI (50)",) * 2 + ("(TABLE sound LIMIT 3) r",))
    return Statement(s.pick(UNREPEATABLE).format(l=f"{table} l", table=table, some=some))


def _newer_constraint(s: Scope) -> Statement:
    """Add constraints that hold only for the rows that are newer than our snapshot."""
    earlier = (
        "SET search_path = world, public; ALTER TABLE late DROP CONSTRAINT IF EXISTS late_pkey; "
        "ALTER TABLE late ALTER id DROP NOT NULL, ALTER f DROP NOT NULL; TRUNCATE late; "
        f"INSERT INTO late SELECT id, f FROM {sources.table(s).sql} WHERE id < 20; "
        "INSERT INTO late VALUES (NULL, 1), (30, NULL), (31, 2), (31, 2), (NULL, NULL)"
    )
    on_id = s.pick(("ALTER id SET NOT NULL", "ADD PRIMARY KEY (id)"))
    later = (
        "DELETE FROM late WHERE id > 19 OR f IS NULL OR id IS NULL; "
        f"ALTER TABLE late ALTER f SET NOT NULL, {on_id}"
    )
    side = s.pick("rl")
    # Stock itself trusts a unique index on a join's key, so join on the other column.
    parts = {side: f"late {side}", "x": "l.f", "y": "r.f"}
    return Statement(_shape(s, **parts), meanwhile=(earlier, later))


def _hidden_rows(s: Scope) -> Statement:
    """Compare by an operator whose functions raise an error if they see a hidden row."""
    side = s.pick("rl")
    protected = s.pick(
        (
            "secret",
            "secret_barrier",
            # PostgreSQL 18 removes this join, and moves the policy to the table that stays.
            "(SELECT s.* FROM secret s JOIN secret_ids i ON i.id = s.id)",
            "(SELECT s.* FROM secret_ids i JOIN secret s ON i.id = s.id)",
            "(TABLE secret UNION ALL TABLE secret_barrier)",
        )
    )
    parts = {side: f"{protected} {side}", "x": "l.f", "y": "r.f", "eq": "=="}
    return Statement(_shape(s, **parts), before=f"SET LOCAL ROLE {CALLER}; ")


def _guarded_failure(s: Scope) -> Statement:
    sql = s.pick(GUARDED_SHAPES).replace("{fails}", s.pick(FAILURES).replace("@", "l"))
    settings = LEADER_ONLY if s.chance(30) else ()
    return Statement(sql, before="".join(f"SET LOCAL {setting}; " for setting in settings))


def _forbidden_function(s: Scope) -> Statement:
    """Run as a role that may not call min() and max() of money, nor the function of ==."""
    if s.chance(30):
        sql = "SELECT DISTINCT a.f FROM priced a JOIN priced b ON a.f = b.f AND a.price <> b.price"
    else:
        sql = _shape(s, eq="==")
    return Statement(sql, before=f"SET LOCAL ROLE {READER}; ")


def _polymorphic_operator(s: Scope) -> Statement:
    """Compare by a function that must be told the types of its arguments."""
    return Statement(_shape(s, l="moody l", r="moody r", x="l.mood", y="r.mood", eq="=="))


def _record_field(s: Scope) -> Statement:
    """Read a field of a record, whose name EXPLAIN must look for in the plan below."""
    rows = RECORD.format(l=f"{sources.table(s).sql} l")
    wrapped = sources.as_cte(s, Source(f"({rows})")).sql if s.chance(50) else f"({rows})"
    return Statement(_shape(s, l=f"{wrapped} l", x="(l.x).n"), explain=True)


KINDS = {
    _side_effect: 4,
    _unrepeatable: 1,
    _newer_constraint: 2,
    _hidden_rows: 3,
    _guarded_failure: 6,
    _forbidden_function: 1,
    _polymorphic_operator: 1,
    _record_field: 1,
}
