"""Statements that change a table."""

from generator import reads, sources, sublinks
from generator.conditions import where
from generator.scope import Rel, Scope, Source
from generator.tape import weighted
from generator.world import TABLES

FIRST_WITH_MERGE = 15


def _returning(s: Scope, target: Rel) -> str:
    return f" RETURNING {reads.shown(s, target)}" if s.chance(50) else ""


def _delete_using(s: Scope, target: Rel) -> str:
    other, items, tests = reads.joined_to(s, target)
    # Which of several matches is returned depends on the plan, so show none of it.
    returning = f" RETURNING {other.alias}.id * 0 > 1 IS TRUE" if s.chance(6) else ""
    return (
        f"DELETE FROM {target.item} USING {items}{where(tests)}{returning or _returning(s, target)}"
    )


def _delete_unmatched(s: Scope, target: Rel) -> str:
    left = sources.relation(s)
    _, items, tests = reads.unmatched(s, left)
    tests.append(f"{target.alias}.id = {left.alias}.id")
    return f"DELETE FROM {target.item} USING {items}{where(tests)}{_returning(s, target)}"


def _delete(s: Scope, target: Rel) -> str:
    return f"DELETE FROM {target.item}{where(sublinks.tests(s, target))}{_returning(s, target)}"


def _update(s: Scope, target: Rel) -> str:
    # With a smaller step, a unique key on f would be violated in some orders of the rows only.
    update = f"UPDATE {target.item} SET f = {target.alias}.f + 10"
    if s.chance(20):
        _, items, tests = reads.joined_to(s, target)
        return f"{update} FROM {items}{where(tests)}"
    return f"{update}{where(sublinks.tests(s, target))}{_returning(s, target)}"


def _insert(s: Scope, _target: Rel) -> str:
    return f"INSERT INTO audit SELECT q::text FROM ({reads.read(s).sql}) q"


def _merge(s: Scope, target: Rel) -> str:
    if s.world.server_version < FIRST_WITH_MERGE:
        return _update(s, target)
    rel = sources.relation(s)
    return (
        f"MERGE INTO {target.item} USING (SELECT DISTINCT {rel.alias}.id FROM {rel.item}"
        f"{where(sublinks.tests(s, rel))}) q ON q.id = {target.alias}.id "
        f"WHEN MATCHED AND q.id > 3 THEN DELETE WHEN MATCHED THEN UPDATE SET f = 9"
    )


def _in_cte(s: Scope, target: Rel) -> str:
    """Test for existence in what a write returns."""
    statement = s.pick((_delete, _delete_using))(s, target).partition(" RETURNING")[0]
    s.cte_definitions.append(f"gone AS ({statement} RETURNING {target.alias}.*)")
    s.ctes.append(Source("gone"))
    rel = s.alias(sources.table(s))
    test = s.pick(("IN", "NOT IN"))
    return f"SELECT {rel.alias}.id FROM {rel.item} WHERE {rel.alias}.k {test} (SELECT k FROM gone)"


WRITES = weighted(
    {
        _delete: 5,
        _delete_using: 10,
        _update: 4,
        _delete_unmatched: 1,
        _insert: 1,
        _merge: 1,
        _in_cte: 2,
    }
)


def write(s: Scope) -> tuple[str, str]:
    """Generate a write, and the queries that show what it did."""
    name = s.pick((*TABLES * 5, "v_plain", "v_barrier"))
    return s.pick(WRITES)(s, s.alias(Source(name))), f"TABLE {name}; TABLE audit"
