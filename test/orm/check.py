"""Runs an idiom under each mode, and judges its rows and its plan."""

import re
from collections.abc import Callable, Iterable
from typing import Any

from pgsession import Session

# What a plan says where each feature has applied.
NOT_IN = "NOT IN to anti join"
LEFT_JOIN = "LEFT JOIN with IS NULL to anti join"
HAVING = "count in HAVING to semi or anti join"
DISTINCT = "join under DISTINCT or GROUP BY to semi join"
IN_SUBQUERY = "join in a subquery to semi join"
SELF_JOIN = "self-join to aggregate"
SCALAR = "scalar subquery to EXISTS"
SET_OPERATION = "EXCEPT or INTERSECT to anti or semi join"
UPDATE_FROM = "UPDATE FROM to semi join"
DELETE_USING = "DELETE USING to semi join"
JOIN = r"Custom Scan \(SemiJoin\)"
SUMMARY = "Witnesses"
LOOKUP = r"Custom Scan \(Lookup\)"


class Checker:
    """Watches the session that an ORM uses, whose notices are the plans that auto_explain sends."""

    def __init__(self, orm: str, session: Session) -> None:
        self.orm = orm
        self.session = session

    def run(self, mode: str, idiom: Callable[[], Iterable[Any]]) -> tuple[list[str], str]:
        self.session.execute(f"SET pg_semijoin.mode = {mode}")
        self.session.connection.commit()
        rows = sorted(map(repr, idiom()))
        return rows, "\n".join(self.session.notices)

    def find_fault(self, feature: str, idiom: Callable[[], Iterable[Any]]) -> str | None:
        stock, plan = self.run("off", idiom)
        if not stock or re.search(feature, plan):
            return f"it shows nothing, given {len(stock)} rows and this under off:\n{plan}"

        for mode in ("on", "force"):
            rows, plan = self.run(mode, idiom)
            if rows != stock:
                return f"{len(rows)} rows under {mode} differ from stock's {len(stock)}:\n{plan}"

        # The tables are too small for "on" to bother.
        return None if re.search(feature, plan) else f'no "{feature}" under force:\n{plan}'

    def check(self, name: str, feature: str, idiom: Callable[[], Iterable[Any]]) -> None:
        fault = self.find_fault(feature, idiom)
        print("not ok" if fault else "ok", f"{self.orm}: {name}")
        for line in (fault or "").splitlines():
            print("#", line)
