"""The few kinds of difference from stock that do not fail a run.

Each kind was read and explained before it came here, and each needs evidence from
the server for the very case. An excused case is still counted and saved.
"""

import re
from collections.abc import Iterable, Iterator

from generator import oracle
from generator.failure import Failure
from generator.reply import TIMEOUT, Reply
from generator.server import Server

JOIN_METHODS = tuple(
    tuple(f"enable_{other} = {other == method}" for other in ("nestloop", "hashjoin", "mergejoin"))
    for method in ("nestloop", "hashjoin", "mergejoin")
)
NO_GROUPING = ("enable_hashagg = off", "enable_sort = off")
OTHER_PLANS = (*JOIN_METHODS, NO_GROUPING, *((*NO_GROUPING, *method) for method in JOIN_METHODS))

TOTAL_COST = re.compile(r"\(cost=[\d.]+\.\.([\d.]+) ")
# Stock finished in 250 ms, and we have 20 s.
DEARER = 80


def _under_other_plans(
    server: Server, failure: Failure, plans: Iterable[tuple[str, ...]]
) -> Iterator[Reply]:
    for plan in plans:
        yield from oracle.run_stock(server, [failure.case], [*failure.settings, *plan])


def _stock_ignores_collation(server: Server, failure: Failure) -> bool:
    """Stock takes a semi join's right rows for duplicates by the column's collation.

    With a caseless r.k that holds 'a' and 'A', it keeps one of them before it tests
    r.k = l.k COLLATE "C", and so loses matches. Kept from that, it must give our rows.
    """
    text = failure.case.text()
    caseless_columns = any(" COLLATE caseless" in sql for sql in failure.schema)
    overridden = " COLLATE caseless" in text or (caseless_columns and ' COLLATE "C"' in text)
    if failure.kind not in ("different rows", "different command tags") or not overridden:
        return False
    return any(
        not other.sqlstate and not oracle.result_difference(failure.case, other, failure.ours)
        for other in _under_other_plans(server, failure, (NO_GROUPING,))
    )


def _force_ignores_cost(server: Server, failure: Failure) -> bool:
    """Under force, we ran a plan that the planner itself expected to be too slow.

    Take a self-join that stock reaches through an index for each left row. Forced into
    an aggregate with hash joins disabled, it ends in a nested loop over every group.
    """
    if failure.ours.sqlstate != TIMEOUT or failure.trial.mode != "force":
        return False
    costs = []
    for mode in ("off", "force"):
        settings = oracle.Trial(mode).settings(failure.settings)
        (plan,) = server.run([failure.case], settings, "EXPLAIN ")
        if not (cost := TOTAL_COST.search(plan.text())):
            return False
        costs.append(float(cost[1]))
    return costs[1] > DEARER * costs[0]


EXCUSES = {
    "stock drops duplicates by the wrong collation": _stock_ignores_collation,
    "timeout of a forced plan, at 80 times stock's cost": _force_ignores_cost,
}


def find_excuse(server: Server, failure: Failure) -> str:
    """Name the excuse that holds for a failure, if one does."""
    return next((name for name, holds in EXCUSES.items() if holds(server, failure)), "")
