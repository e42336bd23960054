"""Forms that no suite has, each of which one special case keeps from being quadratic."""

from bench.context import Context, Group
from bench.measure import Query, rows_verdict, speedup
from bench.server import BRIEF

TIMES_FASTER = 3

ENDS_AFTER = """SELECT count(*) FROM bookings_1000 a WHERE room_id < 60 AND EXISTS
    (SELECT FROM bookings_1000 b WHERE b.room_id = a.room_id AND b.starts_at < a.starts_at
     AND {end} > a.starts_at - interval '5 min')"""

QUERIES = {
    "lookup_for_list": """SELECT sum((SELECT count(*) FROM bookings_10 b
        WHERE b.room_id IN (a.id, a.room_id))) FROM bookings_100 a WHERE id < 200""",
    "lookup_for_hash_join": """SELECT sum((SELECT count(*) FROM bookings_10 b
        JOIN bookings_1000 c USING (id) WHERE b.room_id = a.id))
        FROM bookings_100 a WHERE id < 100""",
    "or_between_keys": """SELECT count(*) FROM bookings_100 a WHERE id % 1000 = 0 AND NOT EXISTS
        (SELECT FROM bookings_10 b WHERE b.starts_at = a.ends_at OR b.room_id = a.id)""",
    "interval_from_text": ENDS_AFTER.format(end="b.starts_at + (b.id % 5 || ' min')::interval"),
    "make_interval": ENDS_AFTER.format(end="b.starts_at + make_interval(mins => b.id % 5)"),
    "scaled_interval": ENDS_AFTER.format(end="b.starts_at + b.id % 5 * interval '1 min'"),
    "at_time_zone": ENDS_AFTER.format(end="b.ends_at AT TIME ZONE 'UTC' AT TIME ZONE 'UTC'"),
}


def rare_forms(bench: Context, names: list[str]) -> None:
    """Print a row for each form."""
    columns = ("Stock", "pg_semijoin", "Speed-up", "Target      ", "Rows")
    bench.report.table("Rare forms", f"{'Form':20}", *columns)
    for name in names:
        query = Query("ranges", QUERIES[name])
        ours, stock = bench.server.race(query, query.stock(), effort=BRIEF)
        against = speedup(stock, ours, TIMES_FASTER)
        bench.report.row(name, str(stock), str(ours), *against, rows_verdict(ours, stock))


GROUPS = [Group("rare_forms", QUERIES, rare_forms)]
