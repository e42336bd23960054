"""Statements that change a table."""

from generator import keys, reads, sources, sublinks, values
from generator.conditions import one_filter, where
from generator.scope import Rel, Scope, Source
from generator.statement import Statement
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


def _tests(s: Scope, target: Rel) -> str:
    return where(keys.any_of(s, target) if s.chance(15) else sublinks.tests(s, target))


def _delete(s: Scope, target: Rel) -> str:
    return f"DELETE FROM {target.item}{_tests(s, target)}{_returning(s, target)}"


def _set(s: Scope, target: Rel) -> str:
    # With a smaller step, a unique key on f would be violated in some orders of the rows only.
    violations = ("id = NULL", "f = 13") if target.is_table else ()
    assignment = s.pick((f"f = {target.alias}.f + 10",) * 14 + violations)
    return f"UPDATE {target.item} SET {assignment}"


def _update(s: Scope, target: Rel) -> str:
    return f"{_set(s, target)}{_tests(s, target)}{_returning(s, target)}"


def _update_from(s: Scope, target: Rel) -> str:
    other, items, tests = reads.joined_to(s, target)
    # Which of several matches is read depends on the plan, so let none of it show.
    unseen = f"({other.alias}.id * 0 > 1 IS TRUE)::int"
    update, returning = _set(s, target), _returning(s, target)
    if s.chance(15):
        update, returning = s.pick(
            (
                (f"{update} + {unseen}", returning),
                (f"{update} + 0 * volatile_copy({target.alias}.id)", returning),
                (update, f" RETURNING {unseen}"),
            )
        )
    return f"{update} FROM {items}{where(tests)}{returning}"


def _update_to_subquery(s: Scope, target: Rel) -> str:
    """Read, perhaps from the table that is being written, for SET or for RETURNING."""
    value = values.number(s, target)
    update = f"UPDATE {target.item} SET f = 100 * {target.alias}.id + 20"
    tests = where([one_filter(s, target)] if s.chance(30) else [])
    # RETURNING sees the new version's ctid, which differs from run to run in stock too.
    if s.chance(30) and f"{target.alias}.ctid" not in value:
        return f"{update}{tests} RETURNING {target.alias}.id, {value}"
    return f"{update} + {value} % 50{tests}"


def _insert(s: Scope, _target: Rel) -> str:
    return f"INSERT INTO audit SELECT q::text FROM ({reads.read(s).sql}) q"


def _merge(s: Scope, target: Rel) -> str:
    if s.world.server_version < FIRST_WITH_MERGE:
        return _update(s, target)
    rel = sources.relation(s)
    return (
        f"MERGE INTO {target.item} USING (SELECT DISTINCT {rel.alias}.id FROM {rel.item}"
        f"{where(sublinks.tests(s, rel))}) q ON q.id = {target.alias}.id "
        f"WHEN MATCHED AND {sublinks.sublink(s, target) if s.nest(40) else 'q.id > 3'} "
        f"THEN DELETE WHEN MATCHED THEN UPDATE SET f = 100 * q.id + 20"
    )


def _in_cte(s: Scope, target: Rel) -> str:
    """Test for existence in what a write returns."""
    statement = s.pick((_delete, _delete_using, _update_from))(s, target).partition(" RETURNING")[0]
    s.cte_definitions.append(f"gone AS ({statement} RETURNING {target.alias}.*)")
    s.ctes.append(Source("gone"))
    rel = s.alias(sources.table(s))
    test = s.pick(("IN", "NOT IN"))
    return f"SELECT {rel.alias}.id FROM {rel.item} WHERE {rel.alias}.k {test} (SELECT k FROM gone)"


WRITES = weighted(
    {
        _delete: 5,
        _delete_using: 8,
        _update: 3,
        _update_from: 8,
        _update_to_subquery: 3,
        _delete_unmatched: 1,
        _insert: 1,
        _merge: 2,
        _in_cte: 2,
    }
)


def _write(s: Scope) -> Statement:
    name = s.pick((*TABLES * 5, "v_plain", "v_barrier"))
    sql = s.pick(WRITES)(s, s.alias(Source(name)))
    return Statement(sql, after=f"; RESET ROLE; TABLE {name}; TABLE audit", is_write=True)


def current_of(s: Scope) -> Statement:
    """Update the rows of a cursor, which must know where its scan stands."""
    name = sources.table(s).sql
    rel = s.alias(Source(name))
    query = f"SELECT {rel.alias}.id FROM {rel.item}{_tests(s, rel)}"
    return Statement(
        f"DECLARE c CURSOR FOR {s.with_clause()}{query}",
        after=f"; SELECT update_each('c', '{name}'); RESET ROLE; TABLE {name}",
        is_write=True,
    )


KINDS = {_write: 24, current_of: 2}
