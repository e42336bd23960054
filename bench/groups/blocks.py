"""Slow statements as people and ORMs write them, against a fast way to write each.

A block is solved when, as written, it is within its bound of the reference's better time of
off and on.
"""

import re
from dataclasses import dataclass, replace

from pgsession import SqlError

from bench.context import Context, Group
from bench.datasets import named_blocks
from bench.measure import Bound, Query, Timing, rows_verdict, time_ratio
from bench.report import ROWS_DIFFER, Cell
from bench.server import BRIEF, ONCE, best

# Each folder of bench/cases, and its database.
FOLDERS = {"spellings": "workloads"} | {f: f for f in ("orm", "reports", "indexed", "joined")}

# A lookup waits before it builds, so it has more time.
SOLVED = {
    "spellings": Bound(2, 0.002),
    "lookups": Bound(3, 0.002),
    "keys": Bound(2, 0.002),
    "ranges": Bound(2, 0.002),
}
# An ORM's lookup may instead take this many seconds.
ORM_LOOKUP_SECONDS = 1.0
# The variants of an ORM's blocks that have a target.
JUDGED_VARIANTS = {("spellings", "parallel"), ("lookups", "no_fk")}

# Stock is only here to show that the statement was slow.
STOCK_LIMIT = 0.5
# We are stopped at this many times what the bound allows, but after no less than a second.
PATIENCE = 3


@dataclass(frozen=True)
class Case:
    """A block under some conditions."""

    feature: str
    query: Query
    reference: Query
    judged: bool = True

    def variant(self, name: str) -> "Case":
        """Return the case in parallel, or without the indexes on foreign keys."""
        query, reference = (
            q.in_parallel() if name == "parallel" else replace(q, database="orm_no_fk")
            for q in (self.query, self.reference)
        )
        return Case(self.feature, query, reference, (self.feature, name) in JUDGED_VARIANTS)


def read_cases() -> dict[str, Case]:
    """Return every block, and the variants of the ORMs', with each database's together."""
    cases: dict[str, Case] = {}
    for folder, database in FOLDERS.items():
        references = named_blocks(f"cases/{folder}/references.sql")
        blocks = {
            name: Case(
                block.feature, Query.of(database, block), Query.of(database, references[name])
            )
            for name, block in named_blocks(f"cases/{folder}/queries.sql").items()
        }
        cases |= blocks
        for variant in ("parallel", "no_fk") if folder == "orm" else ():
            cases |= {f"{name}_{variant}": case.variant(variant) for name, case in blocks.items()}
    return cases


CASES = read_cases()


def time_case(bench: Context, case: Case) -> tuple[Timing, Timing]:
    """Return our time and the reference's."""
    bound = SOLVED[case.feature]
    # A reference may itself need the extension, so stock gets only the time to beat that.
    [on] = bench.server.race(case.reference, effort=ONCE)
    stock_form = case.reference.reference().within(on.seconds * 1.5 + 0.05)
    [off] = bench.server.race(stock_form, effort=ONCE)
    forms = [case.reference] if off.timed_out else [case.reference, stock_form]

    query = case.query.within(max(1, PATIENCE * bound.over(best([on, off]).seconds)))
    ours, *others = bench.server.race(query, *forms, effort=BRIEF)
    reference = best([off, on, *others])
    if not ours.timed_out and 1 < ours.seconds / bound.over(reference.seconds) < 2:
        again, *others = bench.server.race(query, *forms, effort=BRIEF)
        return best([ours, again]), best([reference, *others])
    return ours, reference


def verdict(case: Case, ours: Timing, reference: Timing) -> Cell:
    """Say whether a case is solved."""
    if not case.judged:
        return ""
    bound = SOLVED[case.feature]
    if case.feature == "lookups" and case.query.database.startswith("orm"):
        allowed = max(bound.over(reference.seconds), ORM_LOOKUP_SECONDS)
        return f"{bound}, or < 1 s", not ours.timed_out and ours.seconds <= allowed
    return bound.judge(ours, reference)


def check_rows(bench: Context, case: Case, ours: Timing, stock: Timing, reference: Timing) -> str:
    """Compare our rows with stock's or the reference's.  A LIMIT without ORDER BY may pick any."""
    unlimited, limits = re.subn(r"LIMIT \d+;$", "", case.reference.sql)
    if not limits or "ORDER BY" in unlimited or ours.rows is None or reference.rows is None:
        return rows_verdict(ours, stock, reference=reference)
    every = bench.server.run(replace(case.reference, sql=unlimited).reference()).rows or []
    right = len(ours.rows) == len(reference.rows) and set(ours.rows) <= set(every)
    return "among reference's" if right else ROWS_DIFFER


def blocks(bench: Context, names: list[str]) -> None:
    """Print a row for each case."""
    features = ", ".join(dict.fromkeys(CASES[name].feature for name in names))
    columns = ("Stock", "Reference", "pg_semijoin", "Over reference", f"{'Solved':30}", "Rows")
    bench.report.table(f"As written, against by hand: {features}", f"{'Block':41}", *columns)
    for name in names:
        case = CASES[name]
        try:
            ours, reference = time_case(bench, case)
            [stock] = bench.server.race(case.query.stock(STOCK_LIMIT), effort=ONCE)
        except SqlError as error:
            bench.report.failure(name, error)
            continue
        against = (time_ratio(ours, reference, None)[0], verdict(case, ours, reference))
        rows = check_rows(bench, case, ours, stock, reference)
        bench.report.row(name, str(stock), str(reference), str(ours), *against, rows)


GROUPS = [
    *(
        Group(feature, [n for n, c in CASES.items() if c.judged and c.feature == feature], blocks)
        for feature in SOLVED
    ),
    Group("orm_variants", [n for n, c in CASES.items() if not c.judged], blocks, by_default=False),
]
