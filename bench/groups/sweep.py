"""All TPC-DS and TPC-H queries, serial and parallel: none may get slower.

A query runs only if its plan changes.  Until the sweep ends, each result is kept
in a journal for this build of the library, so that an interrupted sweep goes on
where it stopped.
"""

import hashlib
import json
import os
from dataclasses import replace
from pathlib import Path

from bench.context import Context, Group
from bench.datasets import TPC_QUERY_COUNTS
from bench.groups.losses import NO_SLOWER
from bench.measure import Bound, Query, rows_verdict, time_ratio
from bench.report import Cell, progress
from bench.session import SqlError

STOCK_LIMIT = 10.0

CASES = [
    f"{database}_q{number}_{how}"
    for database in ("tpcds", "tpch", "tpch_indexed")
    for how in ("serial", "parallel")
    for number in range(1, TPC_QUERY_COUNTS[database.removesuffix("_indexed")] + 1)
]


def journal_path(bench: Context) -> Path:
    """Return the journal for this server and library."""
    library = Path(os.environ["SJ_BUILD"], "pg_semijoin.so").read_bytes()
    return bench.output / f"sweep-{hashlib.sha256(library).hexdigest()[:12]}.json"


def stock_accepts(bench: Context, query: Query) -> bool:
    """Tell whether the query, as generated, is valid in PostgreSQL."""
    try:
        bench.server.explain(query.reference(), "COSTS OFF")
    except SqlError:
        return False
    return True


def measure(bench: Context, query: Query) -> list[Cell]:
    """Time a query off and on; ours is stopped once it is clearly past stock's limit."""
    stock_query = query.stock(STOCK_LIMIT)
    limited = replace(query, limit=bench.server.limit(stock_query) * NO_SLOWER * 1.1)
    ours, stock = bench.server.duel(limited, stock_query, Bound(NO_SLOWER))
    needs_stand_in = stock.timed_out and not ours.timed_out
    duck = bench.duckdb.time(query, limit=20) if needs_stand_in and bench.duckdb else None
    rows = rows_verdict(ours, stock, DuckDB=duck)
    return [str(stock), str(ours), *time_ratio(ours, stock, NO_SLOWER), rows]


def sweep(bench: Context, names: list[str]) -> None:
    """Print a row for each query whose plan changes."""
    path = journal_path(bench)
    journal = json.loads(path.read_text()) if path.exists() else {}
    if journal:
        progress(f"Going on with an interrupted sweep; delete {path} to start afresh")
    unchanged, invalid = 0, []

    columns = ("Stock", "pg_semijoin", "Over stock", "Target        ", "Rows")
    bench.report.table("Every TPC query whose plan changes", "Query", *columns)
    for name in names:
        base, _, how = name.rpartition("_")
        query = bench.query(base).in_parallel() if how == "parallel" else bench.query(base)
        try:
            if not stock_accepts(bench, query):
                invalid.append(name)
            elif not bench.server.plan_changes(query):
                unchanged += 1
            else:
                cells = journal[name] = journal.get(name) or measure(bench, query)
                path.write_text(json.dumps(journal))
                bench.report.row(name, *(tuple(c) if isinstance(c, list) else c for c in cells))
        except SqlError as error:
            bench.report.failure(name, error)
    path.unlink(missing_ok=True)

    bench.report.text("", f"{unchanged} of {len(names)} plans are the same as stock's.")
    if invalid:
        bench.report.text(f"Stock PostgreSQL rejects: {', '.join(invalid)}.")


GROUPS = [Group("sweep", CASES, sweep, by_default=False)]
