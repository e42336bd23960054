"""The pieces of SQL that cases are made of, over tables.sql.

A number beside a piece is its weight.  In a template, {l} and {r} are the aliases of the left and
right side, {R} is the right table, {x} and {y} are the left and right key column, {on} is the
whole condition between the sides, {key} its equality alone, and {keep} the right side's filter.
"""

LEFT_TABLES = {
    "tiny": 1,
    "small": 3,
    "small_indexed": 2,
    "mid": 4,
    "mid_indexed": 5,
    "big": 2,
    "big_indexed": 4,
    "stale": 1.5,
    "unanalyzed": 0.5,
    "parted": 0.5,
    "daily": 0.5,
}
RIGHT_TABLES = LEFT_TABLES | {"mid": 2, "mid_indexed": 2, "big": 6, "big_indexed": 8}
MISLEADING_TABLES = {"stale", "unanalyzed"}

# A left and a right column.  A plain join on the keys that KEYS adds would have too many rows.
JOIN_KEYS = {("id", "k"): 6, ("k", "id"): 3, ("k", "k"): 2, ("t", "t"): 2, ("id", "k8"): 1}
KEYS = JOIN_KEYS | {("few", "few"): 3, ("id", "few"): 2, ("hot", "hot"): 0.5}

# Each has a template for a table with the alias {t}, and values for {n}.
FILTERS = {
    ("true", (0,)): 8,
    ("{t}.v < {n}", (1, 10, 100, 500, 990)): 4,
    ("{t}.id <= {n}", (1, 2, 20, 500, 5000)): 4,
    ("{t}.k = {n}", (42, 4242)): 1,
}
MISLEADING_FILTERS = {
    "guessed_high": ("{t}.id <= (SELECT {n})", (1, 20, 128)),
    "guessed_low": ("{t}.v % 2 = 1 AND {t}.id % 2 = 1 AND {t}.few % {n} = 1", (2, 10)),
    "correlated_columns": ("{t}.a = {n} AND {t}.b = {n} AND {t}.c = {n}", (1,)),
}
# Filters that suit one table.  The second prunes partitions, but only at run time.
OWN_FILTERS = {
    "stale": "{t}.state = 1",
    "daily": "{t}.v = length(current_setting('block_size'))",
}

RESIDUALS = {
    "differs": "{r}.v <> {l}.v",
    "later": "{r}.ts > {l}.ts",
    "later_and_differs": "{r}.ts > {l}.ts + 180000 AND {r}.v <> {l}.v",
    "window": "{r}.ts > {l}.ts AND {r}.ts <= {l}.ts + 100",
    "between": "{r}.v BETWEEN {l}.v - 5 AND {l}.v + 5",
    "overlap": "{r}.ts < {l}.te AND {r}.te > {l}.ts AND {r}.id <> {l}.id",
    "range_overlap": "int4range({r}.ts, {r}.te) && int4range({l}.ts, {l}.te)",
    "right_arithmetic": "{r}.ts + 60 < {l}.ts",
    "pairwise": "({r}.v + {l}.v) % 7 = 0",
}

_MATCHES = "FROM {R} {r} WHERE {on} AND {keep}"
_KEYS = "SELECT {r}.{y} FROM {R} {r} WHERE {keep}"

# Conditions on a left row.
TESTS = {
    ("exists", f"EXISTS (SELECT {_MATCHES})"): 10,
    ("not_exists", f"NOT EXISTS (SELECT {_MATCHES})"): 8,
    ("in", "{l}.{x} IN (" + _KEYS + ")"): 6,
    ("not_in", "{l}.{x} NOT IN (" + _KEYS + ")"): 7,
    ("django_not_in", "NOT ({l}.{x} IN (" + _KEYS + ") AND {l}.{x} IS NOT NULL)"): 1,
    ("in_ordered", "{l}.{x} IN (" + _KEYS + " ORDER BY {r}.id)"): 1,
    ("any_array", "{l}.{x} = ANY (ARRAY(" + _KEYS + " AND {r}.id <= 500))"): 1,
    ("all_array", "{l}.{x} <> ALL (ARRAY(" + _KEYS + "))"): 1,
    ("count_positive", f"(SELECT count(*) {_MATCHES}) > 0"): 1.5,
    ("count_zero", f"(SELECT count(*) {_MATCHES}) = 0"): 1.5,
    ("count_several", f"(SELECT count(*) {_MATCHES}) > 3"): 1,
    ("first_not_null", f"(SELECT {{r}}.id {_MATCHES} LIMIT 1) IS NOT NULL"): 1,
    ("equals_max", f"{{l}}.v = (SELECT max({{r}}.v) {_MATCHES})"): 2,
    ("equals_latest", f"{{l}}.v = (SELECT {{r}}.v {_MATCHES} ORDER BY {{r}}.ts DESC LIMIT 1)"): 2,
    ("at_least_all", f"{{l}}.v >= ALL (SELECT {{r}}.v {_MATCHES})"): 1,
    ("correlated_in", f"{{l}}.a IN (SELECT {{r}}.a {_MATCHES})"): 1,
    (
        "wide_not_in",
        "({l}.a, {l}.b, {l}.c, {l}.state, {l}.{x}) NOT IN"
        " (SELECT {r}.a, {r}.b, {r}.c, {r}.state, {r}.{y} FROM {R} {r} WHERE {keep})",
    ): 1,
    (
        "null_safe_key",
        "NOT EXISTS (SELECT FROM {R} {r} WHERE {r}.{y} IS NOT DISTINCT FROM {l}.{x} AND {keep})",
    ): 1,
    (
        "either_key",
        "NOT EXISTS (SELECT FROM {R} {r} WHERE ({key} OR {r}.id = {l}.te) AND {keep})",
    ): 1,
    (
        "union_inside",
        f"EXISTS (SELECT 1 {_MATCHES} UNION ALL SELECT 1 FROM third u WHERE u.k = {{l}}.k)",
    ): 1,
    (
        "join_inside",
        "EXISTS (SELECT FROM {R} {r} JOIN third j ON j.id = {r}.k AND {on}"
        " WHERE j.v < 500 AND {keep})",
    ): 1.5,
    (
        "self_join_inside",
        "{l}.{x} IN (SELECT {r}.{y} FROM {R} {r} JOIN {R} j ON j.k = {r}.k AND j.v <> {r}.v"
        " WHERE {keep})",
    ): 1.5,
}

# A focused case takes these instead: the plainest tests, where there is most to gain and to lose.
FOCUSED_TESTS = dict(list(TESTS.items())[:4])
FOCUSED_KEYS = {("id", "k"): 2, ("id", "few"): 1}
FOCUSED_LEFT_TABLES = {"small": 2, "mid_indexed": 4, "big": 2, "big_indexed": 4, "daily": 0.5}
FOCUSED_RIGHT_TABLES = {"big": 3, "big_indexed": 3, "small": 0.5}

# What may stand beside a test under OR.
OTHER_ARMS = ["{l}.id = 7", "{l}.k = 42", "{l}.v < 500", "{l}.v < 998"]

# Statements with the columns id and v.  {L} is the left table and {left} its filter.
_JOINED = "FROM {L} l JOIN {R} r ON {on} WHERE {left} AND {keep}"
_LEFT_JOINED = "FROM {L} l LEFT JOIN {R} r ON {on} AND {keep}"
_OPERANDS = (
    "SELECT l.{{x}} FROM {{L}} l WHERE {{left}} {} SELECT r.{{y}} FROM {{R}} r WHERE {{keep}}"
)
JOINS = {
    ("join", f"SELECT l.id, r.v {_JOINED}"): 6,
    (
        "star_join",
        "SELECT l.id, r.v FROM {L} l JOIN {R} r ON {on} JOIN small j ON j.id = r.v"
        " WHERE {left} AND {keep} AND j.few < 3",
    ): 2,
    (
        "join_to_groups",
        "SELECT l.id, r.v FROM {L} l JOIN"
        " (SELECT r.{y}, max(r.v) AS v FROM {R} r WHERE {keep} GROUP BY 1) r ON {key} WHERE {left}",
    ): 1.5,
    ("distinct_join", f"SELECT DISTINCT l.id, l.v {_JOINED}"): 4,
    ("count_distinct_join", f"SELECT max(l.id) AS id, count(DISTINCT l.v) AS v {_JOINED}"): 1,
    ("left_join_is_null", f"SELECT l.id, l.v {_LEFT_JOINED} WHERE {{left}} AND r.id IS NULL"): 3,
    (
        "left_join_count_zero",
        f"SELECT l.id, l.v {_LEFT_JOINED} WHERE {{left}} GROUP BY 1, 2 HAVING count(r.id) = 0",
    ): 1,
    (
        "distinct_left_join_or",
        f"SELECT DISTINCT l.id, l.v {_LEFT_JOINED} WHERE {{left}} AND (r.v < 10 OR l.k = 42)",
    ): 1.5,
    ("except", f"SELECT 1 AS id, 1 AS v FROM ({_OPERANDS.format('EXCEPT')}) o"): 1,
    ("intersect", f"SELECT 1 AS id, 1 AS v FROM ({_OPERANDS.format('INTERSECT')}) o"): 1,
}

# What reads the {rows}.  No result depends on which rows a LIMIT picks.
CONSUMERS = {
    ("all_rows", "SELECT count(*), sum(v) FROM ({rows}) s"): 10,
    ("limit", "SELECT count(*), count(v) >= 0 FROM (SELECT * FROM ({rows}) s LIMIT {n}) page"): 3,
    ("any_row", "SELECT EXISTS ({rows})"): 1.5,
    ("ordered_page", "SELECT id, v * 0 FROM ({rows}) s ORDER BY id LIMIT {n}"): 2,
    (
        "row_number_page",
        "SELECT max(id) FROM (SELECT id, row_number() OVER (ORDER BY id) AS n FROM ({rows}) s) page"
        " WHERE n <= {n}",
    ): 1.5,
    ("cursor", "DECLARE page CURSOR FOR SELECT 1 FROM ({rows}) s;\nFETCH {n} FROM page"): 0.5,
}

# What runs the {rows} again for each row of d, and the condition that ties l to d.
RERUNS = {
    "in_subquery": (
        "SELECT sum((SELECT count(*) + sum(v) FROM ({rows}) s)) FROM small d WHERE d.id <= {n}",
        "l.k = d.id",
    ),
    "in_lateral": (
        "SELECT count(*) FROM small d, LATERAL (SELECT * FROM ({rows}) s ORDER BY id LIMIT 3) top"
        " WHERE d.id <= {n}",
        "l.k = d.id",
    ),
    "in_nested_loop": (
        "SELECT count(*) FROM small d JOIN ({rows}) s ON s.v > d.id + 900"
        " WHERE d.a = 1 AND d.b = 1 AND d.c = 1 AND d.id <= 400",
        "l.id <= 3000",
    ),
}

WRITES = {
    "update_where": "UPDATE written l SET te = te + 1 WHERE {left} AND {test}",
    "update_from": "UPDATE written l SET te = l.te + 1 FROM {R} r WHERE {left} AND {on} AND {keep}",
    "delete_using": "DELETE FROM written l USING {R} r WHERE {left} AND {on} AND {keep}",
}
RIVAL = "UPDATE written SET ts = ts # 1, v = v # 1 WHERE id <= {n}"
