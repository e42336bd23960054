"""Overlaps and windows in time, with ever more rows to a key, beside DuckDB."""

from bench.context import Context, Group
from bench.measure import Query, Timing, rows_verdict, speedup, time_ratio
from bench.report import Cell
from bench.server import BRIEF

ROWS_PER_KEY = [10, 100, 1000, 10_000, 100_000]
SPREAD = 3
FASTER_THAN_DUCKDB_FROM = 1000
LIMIT = 3.0
# Stock and DuckDB are stopped at this many times our time, but after no less than a second.
PATIENCE = 3

NEIGHBOURS = """SELECT count(*), sum(id) FROM
    (SELECT *, lead(starts_at) OVER room AS next_start,
            greatest(lag(ends_at) OVER room, lag(ends_at, 2) OVER room) AS last_end
     FROM {table} WINDOW room AS (PARTITION BY room_id ORDER BY starts_at)) s WHERE """

# Each query, and what gives stock the same rows.  No booking outlasts the next two.
QUERIES = {
    "overlap": (
        """SELECT count(*), sum(id) FROM {table} a WHERE EXISTS
            (SELECT FROM {table} b WHERE b.room_id = a.room_id
             AND b.starts_at < a.ends_at AND b.ends_at > a.starts_at AND b.id <> a.id)""",
        NEIGHBOURS + "next_start < ends_at OR last_end > starts_at",
    ),
    "time_window": (
        """SELECT count(*), sum(id) FROM {table} a WHERE NOT EXISTS
            (SELECT FROM {table} b WHERE b.room_id = a.room_id
             AND b.starts_at > a.starts_at
             AND b.starts_at <= a.starts_at + interval '5 minutes')""",
        NEIGHBOURS + "(next_start <= starts_at + interval '5 minutes') IS NOT TRUE",
    ),
}


def range_scaling(bench: Context, names: list[str]) -> None:
    """Time each query at each number of rows to a key.  Stock drops out once it is stopped."""
    for name in names:
        columns = ("Stock", "pg_semijoin", "DuckDB", "Times faster", "Target        ", "Rows")
        bench.report.table(f"{name} over 200,000 rows, work_mem = 4MB", "Rows per key", *columns)
        timings: list[Timing] = []
        stock_is_in = True
        for count in ROWS_PER_KEY:
            query, by_hand = (
                Query("ranges", sql.format(table=f"bookings_{count}")) for sql in QUERIES[name]
            )
            [ours] = bench.server.race(query.within(LIMIT), effort=BRIEF)
            timings.append(ours)
            limit = min(max(1, ours.seconds * PATIENCE), LIMIT)
            stock = "not run"
            if stock_is_in:
                [timing] = bench.server.race(query.stock(limit), effort=BRIEF)
                stock, stock_is_in = str(timing), not timing.timed_out
            against_duck: tuple[Cell, ...] = ("", "", "")
            if bench.duckdb:
                duck = bench.duckdb.time(query, BRIEF, limit)
                target = 1 if count >= FASTER_THAN_DUCKDB_FROM else None
                against_duck = (str(duck), *speedup(duck, ours, target))
            rows = rows_verdict(ours, bench.server.run(by_hand.reference()))
            bench.report.row(f"{count:,}", stock, str(ours), *against_duck, rows)
        timings.sort(key=lambda timing: timing.seconds)
        ratio, verdict = time_ratio(timings[-1], timings[0], SPREAD)
        bench.report.row("slowest over fastest", "", ratio, "", "", verdict, "")


GROUPS = [Group("range_scaling", QUERIES, range_scaling)]
