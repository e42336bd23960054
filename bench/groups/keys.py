"""An IN under OR whose subquery has from one key to a million, whatever the planner expects."""

from bench.context import Context, Group
from bench.measure import RIGHT_ESTIMATES, WRONG_ESTIMATES, Query, Timing, rows_verdict, time_ratio
from bench.plot import log_log_svg
from bench.server import BRIEF

KEY_COUNTS = [10**power for power in range(7)]
WRITTEN = "SELECT count(*), sum(price) FROM items WHERE id IN ({keys}) OR owner_id = 7"
AS_ARRAY = "SELECT count(*), sum(price) FROM items WHERE id = ANY (ARRAY({keys})) OR owner_id = 7"
KEYS = "SELECT item_id FROM picks WHERE {condition}"

# What picks {n} keys, and our bound.  The planner guesses a third of the rows for the second,
# and for the third next to none.
ESTIMATES = {
    "keys_estimated": ("rank <= {n}", RIGHT_ESTIMATES),
    "keys_overestimated": ("rank <= (SELECT {n})", WRONG_ESTIMATES),
    "keys_underestimated": ("rank <= {n} AND rank * 0 = 0 AND item_id * 0 = 0", WRONG_ESTIMATES),
}
PLOTTED = "keys_estimated"

# With this much, stock hashes even a million keys, and so is never quadratic.
WORK_MEM = "64MB"
LIMIT = 5.0


def key_counts(bench: Context, names: list[str]) -> None:
    """Time each number of keys against stock, and for the plot also as an array."""
    for name in names:
        condition, bound = ESTIMATES[name]
        columns = ("Stock", "As an array", "pg_semijoin", "Over stock", f"{'Target':24}", "Rows")
        bench.report.table(f"{name}, work_mem = {WORK_MEM}", "Keys", *columns)
        stock_line: list[Timing] = []
        our_line: list[Timing] = []
        array_line: list[Timing] = []
        for count in KEY_COUNTS:
            keys = KEYS.format(condition=condition.format(n=count))
            query, array = (
                Query("keys", sql.format(keys=keys), limit=LIMIT).under(work_mem=WORK_MEM)
                for sql in (WRITTEN, AS_ARRAY)
            )
            ours, stock = bench.server.duel(query, query.stock(LIMIT), bound, BRIEF)
            stock_line.append(stock)
            our_line.append(ours)
            shown = ""
            if name == PLOTTED and not any(timing.timed_out for timing in array_line):
                array_line += bench.server.race(array.stock(LIMIT), effort=BRIEF)
                shown = str(array_line[-1])
            against = (time_ratio(ours, stock, None)[0], bound.judge(ours, stock))
            rows = rows_verdict(ours, stock)
            bench.report.row(f"{count:,}", str(stock), shown, str(ours), *against, rows)

        if name == PLOTTED:
            series = {
                f"PostgreSQL {bench.major_version}": stock_line,
                "with pg_semijoin": our_line,
                "= ANY (ARRAY(...))": array_line,
            }
            title = "IN under OR, over two million indexed rows"
            plot = log_log_svg(title, "keys", KEY_COUNTS, series, labelled=False)
            (bench.output / "keys.svg").write_text(plot)


GROUPS = [Group("key_counts", ESTIMATES, key_counts)]
