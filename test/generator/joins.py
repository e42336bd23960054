"""Ordinary joins: those of core's hash joins get key filters, and its nested loops lookups."""

from generator import conditions, sources
from generator.conditions import conjunction, filters, where
from generator.scope import Rel, Scope, Source
from generator.statement import Statement
from generator.tape import weighted

JOINS = weighted({"JOIN": 10, "LEFT JOIN": 3, "RIGHT JOIN": 2, "FULL JOIN": 1})


def _relation(s: Scope) -> Rel:
    """Choose a source, often one that a filter must pass through or stop at."""
    return s.alias(sources.derived(s) if s.nest(35) else sources.table(s))


def _chain(s: Scope) -> tuple[list[Rel], str, list[str]]:
    """Join two to four sources, as a star or a chain, and list the conditions for WHERE."""
    rels = [_relation(s)]
    items = rels[0].item
    for _ in range(s.pick((1, 1, 2) if s.world.large else (1, 1, 2, 2, 3))):
        rel = _relation(s)
        on = conditions.keys(s, s.pick((rels[0], rels[-1])), rel) + filters(s, rel, 30)
        if s.chance(20):
            on.append(conditions.residual(s, s.pick(rels), rel))
        items += f" {s.pick(JOINS)} {rel.item} ON {conjunction(on)}"
        rels.append(rel)
    tests = filters(s, rels[-1], 50) + filters(s, s.pick(rels), 20)
    if s.nest(12):
        tests.append(s.sublink(s, s.pick(rels)))
    return rels, items, tests


def _totals(rels: list[Rel]) -> str:
    return ", ".join(["count(*)", *(f"sum({rel.alias}.id * ({rel.alias}.f + 1))" for rel in rels)])


def _joined(s: Scope) -> Statement:
    rels, items, tests = _chain(s)
    rest = f"FROM {items}{where(tests)}"
    if s.world.large or s.chance(50):
        by = s.pick(("", f" GROUP BY {rels[0].alias}.f"))
        return Statement(f"SELECT {_totals(rels)} {rest}{by}")
    listed = ", ".join(f"{rel.alias}.id" for rel in rels)
    if s.chance(25):
        order = f"ORDER BY {listed}{s.pick(('', ' LIMIT 3'))}"
        return Statement(f"SELECT {listed} {rest} {order}", ordered=True)
    return Statement(f"SELECT {listed} {rest}")


def _rescanned(s: Scope) -> Statement:
    """Run a join again for each value of a parameter that only some of its inputs read."""
    s.variables.append("g")
    rels, items, tests = _chain(s)
    tests.append(f"{s.pick(rels).alias}.{s.pick(('f', 'id % 4'))} {s.pick(('=', '<>'))} g")
    inner = f"SELECT {_totals(rels)} FROM {items}{where(tests)}"
    return Statement(f"SELECT * FROM generate_series(0, 3) g, LATERAL ({inner}) q")


def _recursive(s: Scope) -> Statement:
    walk, rel = s.alias(Source("walk")), _relation(s)
    on = conjunction(conditions.keys(s, walk, rel) + filters(s, rel, 30))
    return Statement(
        f"SELECT * FROM (WITH RECURSIVE walk AS (SELECT id, k, j, v, w, 0 AS f "
        f"FROM {sources.table(s).sql} WHERE id < 4 UNION ALL "
        f"SELECT {rel.alias}.id::int, {', '.join(f'{walk.alias}.{c}' for c in 'kjvw')}, "
        f"{walk.alias}.f + 1 FROM {walk.item} JOIN {rel.item} ON {on} "
        f"AND {rel.alias}.id > {walk.alias}.id WHERE {walk.alias}.f < 2) SELECT id, f FROM walk) q"
    )


KINDS = {_joined: 16, _rescanned: 4, _recursive: 1}
