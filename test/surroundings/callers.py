"""Surroundings that store the statement, or send it in another way."""

from pglast import ast

from surroundings import tree
from surroundings.draft import Draft


def _view(d: Draft, options: str) -> None:
    name = f"varied.{d.new_name('view')}"
    d.setup.append(f"CREATE VIEW {name} {options} AS SELECT s::text AS shown FROM ({d.query()}) s")
    d.tree = tree.statement(f"SELECT * FROM {name} {d.pick(('', 'WHERE length(shown) > 3'))}")


def in_view(d: Draft) -> None:
    """Read it through a view."""
    _view(d, "")


def in_barrier_view(d: Draft) -> None:
    """Read it through a security barrier."""
    _view(d, "WITH (security_barrier)")


def in_policy(d: Draft) -> None:
    """Make its WHERE, with its other tables, the policy of its first table."""
    level = d.top()
    first, *others = level.fromClause
    target = d.pick(
        s for s in d.copyable() if s.spot.node is first and isinstance(first, ast.RangeVar)
    )
    d.require(level.whereClause and not level.withClause)
    where = tree.text(level.whereClause)
    if others:
        where = f"EXISTS (SELECT FROM {', '.join(map(tree.text, others))} WHERE {where})"
    # A table of its own, named as its alias is: a policy that reads its own table is an error.
    rows = d.copy(target).name
    table = f"{d.new_name('varied')}.{target.alias}"
    d.setup += [
        f"CREATE SCHEMA {table.partition('.')[0]}",
        f"CREATE TABLE {table} (LIKE {rows} INCLUDING INDEXES)",
        f"INSERT INTO {table} TABLE {rows}",
        f"ANALYZE {table}",
        f"ALTER TABLE {table} ENABLE ROW LEVEL SECURITY",
        f"CREATE POLICY shown ON {table} USING ({where})",
    ]
    d.tree = tree.statement(f"SELECT row_no FROM {table} {d.pick(('', 'WHERE grp = 1'))}")
    d.as_reader()


def in_function(d: Draft) -> None:
    """Run it from PL/pgSQL or SQL, to its end or for one row."""
    name, query = f"varied.{d.new_name('caller')}", f"SELECT s::text FROM ({d.query()}) s"
    language, body = d.pick(
        (
            ("plpgsql", f"BEGIN RETURN QUERY {query}; END"),
            (
                "plpgsql",
                f"DECLARE r text; BEGIN FOR r IN {query} LOOP RETURN NEXT r; END LOOP; END",
            ),
            ("plpgsql", f"DECLARE r text; BEGIN {query} INTO r; RETURN NEXT FOUND; END"),
            ("sql STABLE", query),
            ("sql", query),
        )
    )
    d.setup.append(
        f"CREATE FUNCTION {name}() RETURNS SETOF text LANGUAGE {language} AS $f${body}$f$"
    )
    d.tree = tree.statement(d.pick((f"SELECT * FROM {name}()", f"SELECT {name}()")))


def in_cursor(d: Draft) -> None:
    """Fetch it in pieces, backwards too, or stop after a row."""
    d.query()
    d.deliver(
        *d.pick(
            (
                ("DECLARE c NO SCROLL CURSOR FOR {}", "FETCH 2 c", "FETCH ALL c"),
                ("DECLARE c NO SCROLL CURSOR FOR {}", "MOVE 1 c"),
                ("DECLARE c SCROLL CURSOR FOR {}", "MOVE 2 c", "MOVE ABSOLUTE 0 c", "FETCH ALL c"),
                ("DECLARE c SCROLL CURSOR FOR {}", "MOVE ALL c", "FETCH BACKWARD ALL c"),
            )[: 2 if d.counts_calls else None]
        )
    )


def prepared(d: Draft) -> None:
    """Run a generic plan twice."""
    d.settings.append("plan_cache_mode = force_generic_plan")
    d.deliver("PREPARE p AS {}", "EXECUTE p", "EXECUTE p")


def in_parallel(d: Draft) -> None:
    """Give it workers."""
    d.is_parallel = True


def least_privileges(d: Draft) -> None:
    """Run it as a role that may call only the functions that stock needs."""
    d.has_least_privileges = True
    d.as_reader()


STORES = (in_view, in_barrier_view, in_policy, in_function)
CALLERS = (in_cursor, prepared, in_parallel, least_privileges)
