"""The one difference from stock that does not fail a run: where stock's own rows are wrong.

Stock takes a semi join's right rows for duplicates by the column's collation. With a caseless
r.k that holds 'a' and 'A', it keeps one of them before it tests r.k = l.k COLLATE "C", and so
loses matches. An excused case is still counted and saved.
"""

import re

from generator import oracle
from generator.failure import Failure
from generator.server import Server

EXCUSE = "stock drops duplicates by the wrong collation"
NO_GROUPING = ("enable_hashagg = off", "enable_sort = off")
GROUPING_NODE = re.compile(r"\b(?:Unique|HashAggregate)\b")


def _groupings(server: Server, failure: Failure, settings: list[str]) -> int:
    (plan,) = server.run([failure.case], [*settings, *oracle.STOCK], "EXPLAIN ")
    return len(GROUPING_NODE.findall(plan.text()))


def find_excuse(server: Server, failure: Failure) -> str:
    """Excuse a failure if stock's plan drops duplicates, and one that does not gives our rows."""
    text = failure.case.text()
    caseless_columns = any(" COLLATE caseless" in sql for sql in failure.schema)
    overridden = " COLLATE caseless" in text or (caseless_columns and ' COLLATE "C"' in text)
    if failure.kind not in ("different rows", "different command tags") or not overridden:
        return ""
    settings = [*failure.settings, *NO_GROUPING]
    if _groupings(server, failure, settings) >= _groupings(server, failure, failure.settings):
        return ""
    (other,) = oracle.run_stock(server, [failure.case], settings)
    is_ours = not other.sqlstate and not oracle.result_difference(failure.case, other, failure.ours)
    return EXCUSE if is_ours else ""
