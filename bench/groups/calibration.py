"""Checking the cost model and the gate defaults: the forced join, estimated and measured."""

from dataclasses import dataclass, replace

from bench.context import Context, Group
from bench.measure import Query, rows_verdict, time_ratio
from bench.report import size, times

DROP = "DROP TABLE IF EXISTS fit_left, fit_right"
EXISTS = "SELECT count(*) FROM fit_left l WHERE EXISTS (SELECT FROM fit_right r WHERE r.k = l.k{})"


@dataclass(frozen=True)
class Shape:
    """Two tables.  The left has each key once, and the right each of its keys equally often."""

    left_rows: int
    right_rows: int = 400_000
    right_keys: int = 100_000
    key: str = "'key ' || {}"
    hot_percent: int = 0
    residual: str = ""

    def statements(self) -> list[str]:
        """Return the statements that make the tables."""
        spread = f"i::bigint * 7919 % {self.right_keys} + 1"
        right_key = f"(CASE WHEN i % 100 < {self.hot_percent} THEN 1 ELSE {spread} END)::int"
        tables = {"left": ("i", self.left_rows), "right": (right_key, self.right_rows)}
        creates = [
            f"CREATE TABLE fit_{side} AS SELECT {self.key.format(key)} AS k, i % 1009 AS v"
            f" FROM generate_series(1, {rows}) i"
            for side, (key, rows) in tables.items()
        ]
        return [DROP, *creates, "VACUUM (FREEZE, ANALYZE) fit_left, fit_right"]


SHAPES = {
    "tiny_right": Shape(5, 200, 50),
    "small_right": Shape(500, 20_000, 5_000),
    "few_keys_pass": Shape(1_000),
    "a_tenth_passes": Shape(10_000),
    "half_passes": Shape(50_000),
    "all_pass": Shape(100_000),
    "left_as_large": Shape(400_000),
    "left_larger": Shape(1_600_000),
    "dense_integers": Shape(100_000, key="{}"),
    "sparse_integers": Shape(100_000, key="{}::bigint * 1000003"),
    "few_right_keys": Shape(100_000, right_keys=100),
    "hot_right_key": Shape(10_000, hot_percent=90, residual=" AND greatest(r.v, l.v) = 0"),
    "summary_small_left": Shape(1_000, residual=" AND r.v > l.v"),
    "summary_large_left": Shape(400_000, residual=" AND r.v > l.v"),
}


def calibration(bench: Context, names: list[str]) -> None:
    """Show our cost and our time, each over stock's, and what mode = on does."""
    columns = ("Right size", "Size ratio", "Estimated", "Measured", "Under on", "Rows")
    bench.report.table("The forced join's cost and time over stock's", "Case", *columns)
    session = bench.server.session("cases")
    try:
        for name in names:
            for statement in SHAPES[name].statements():
                session.execute(statement)
            forced = Query("cases", EXISTS.format(SHAPES[name].residual), "force")
            plan = bench.server.explain(forced, "COSTS")["Plan"]
            stock_cost = bench.server.explain(forced.stock(), "COSTS")["Plan"]["Total Cost"]
            left = plan["Plans"][0]["Plans"][0]
            right_bytes = int(session.value("SELECT pg_relation_size('fit_right')"))
            ours, stock = bench.server.race(forced, forced.stock())
            bench.report.row(
                name,
                size(right_bytes // 1024),
                f"{right_bytes / (left['Plan Rows'] * left['Plan Width']):,.1f}",
                times(plan["Total Cost"] / stock_cost),
                time_ratio(ours, stock, None)[0],
                "applies" if bench.server.plan_changes(replace(forced, mode="on")) else "declines",
                rows_verdict(ours, stock),
            )
    finally:
        session.execute(DROP)


GROUPS = [Group("calibration", SHAPES, calibration, by_default=False)]
