"""All TPC-DS and TPC-H queries: each suite gets faster on the whole, and no query slower.

Until the sweep ends, each result is kept in a journal for this build of the library, so that an
interrupted sweep goes on where it stopped.
"""

import hashlib
import json
from dataclasses import asdict, dataclass
from pathlib import Path
from statistics import geometric_mean

from pgsession import SqlError

from bench.context import Context, Group
from bench.datasets import TPC_QUERY_COUNTS, plain_database
from bench.groups.losses import NO_SLOWER
from bench.measure import TIME_LIMIT, Bound, Query, Timing, rows_verdict, speedup, time_ratio
from bench.plot import speedups_svg
from bench.report import Cell, at_least, progress, times
from bench.server import BRIEF

# With pg_semijoin, no query should take longer than this at scale 1.
LONG_SECONDS = 12


@dataclass(frozen=True)
class Suite:
    """A database's queries, serial or parallel, and the target for their mean speed-up."""

    database: str
    how: str
    target: float | None

    @property
    def name(self) -> str:
        """A name such as tpch_serial."""
        return f"{self.database}_{self.how}"

    @property
    def cases(self) -> list[str]:
        """Names such as tpch_q4_serial."""
        count = TPC_QUERY_COUNTS[plain_database(self.database)]
        return [f"{self.database}_q{number}_{self.how}" for number in range(1, count + 1)]

    @property
    def suits_duckdb(self) -> bool:
        """Whether DuckDB has as many threads.  It has the rows, but no indexes or partitions."""
        return self.how == "serial"


SUITES = [
    Suite("tpcds", "serial", 2.2),
    Suite("tpcds", "parallel", 1.5),
    Suite("tpcds_partitioned", "serial", 4),
    Suite("tpcds_partitioned", "parallel", None),
    Suite("tpch", "serial", 1.7),
    Suite("tpch", "parallel", 1.5),
    Suite("tpch_indexed", "serial", 1.4),
    Suite("tpch_indexed", "parallel", None),
]


@dataclass(frozen=True)
class Result:
    """A query's timings, without their rows, and the verdict on those."""

    ours: Timing
    stock: Timing
    duck: Timing | None
    rows: str


class Journal:
    """The results so far, for this server and library."""

    def __init__(self, bench: Context) -> None:
        digest = hashlib.sha256(bench.server.library.read_bytes()).hexdigest()[:12]
        self.path: Path = bench.output / f"sweep-{digest}.jsonl"
        self.results: dict[str, Result] = {}
        if self.path.exists():
            progress(f"Going on with an interrupted sweep; delete {self.path} to start afresh")
            for line in self.path.read_text().splitlines():
                name, saved = json.loads(line)
                ours, stock = Timing(**saved["ours"]), Timing(**saved["stock"])
                duck = saved["duck"] and Timing(**saved["duck"])
                self.results[name] = Result(ours, stock, duck, saved["rows"])

    def add(self, name: str, result: Result) -> None:
        """Keep a result."""
        self.results[name] = result
        with self.path.open("a") as file:
            print(json.dumps([name, asdict(result)]), file=file)


def without_rows(timing: Timing) -> Timing:
    """Keep only the time, and whether it is a limit."""
    return Timing(timing.seconds, None if timing.timed_out else [])


def measure(bench: Context, suite: Suite, query: Query) -> Result:
    """Time a query off and on; ours is stopped once it is clearly past stock's limit."""
    limit = max(bench.server.limit(query.stock()) * NO_SLOWER * 1.1, LONG_SECONDS)
    ours, stock = bench.server.duel(query.within(limit), query.stock(), Bound(NO_SLOWER), BRIEF)
    duck = None
    if bench.duckdb and (suite.suits_duckdb or (stock.timed_out and not ours.timed_out)):
        duck = bench.duckdb.time(query, BRIEF, TIME_LIMIT)
    rows = rows_verdict(ours, stock, DuckDB=duck)
    shown = without_rows(duck) if duck and suite.suits_duckdb else None
    return Result(without_rows(ours), without_rows(stock), shown, rows)


def run_suite(
    bench: Context, suite: Suite, names: list[str], journal: Journal
) -> dict[str, Result]:
    """Print a row for each query, and return the results by names such as q4."""
    columns = ("Stock", "pg_semijoin", "Speed-up", "Target over stock", "DuckDB", "Rows")
    bench.report.table(f"{suite.name} at scale {bench.datasets.scale}", "Query", *columns)
    results = {}
    for name in names:
        base = name.removesuffix(f"_{suite.how}")
        query = bench.query(base).in_parallel() if suite.how == "parallel" else bench.query(base)
        try:
            if name not in journal.results:
                journal.add(name, measure(bench, suite, query))
        except SqlError as error:
            bench.report.failure(name, error)
            continue
        result = results[base.rpartition("_")[2]] = journal.results[name]
        ours, stock = result.ours, result.stock
        against = (speedup(stock, ours)[0], time_ratio(ours, stock, NO_SLOWER)[1])
        bench.report.row(name, str(stock), str(ours), *against, str(result.duck or ""), result.rows)
    return results


def summary(bench: Context, suite: Suite, results: dict[str, Result]) -> list[Cell]:
    """Sum up a suite.  Means leave out the queries on which stock was stopped.

    The targets are for a whole suite at scale 1, with stock's usual limit.
    """
    finished = {name: r for name, r in results.items() if not r.stock.timed_out}
    if not finished:
        return ["0", *[""] * 6]
    gains = {name: r.stock.seconds / r.ours.seconds for name, r in finished.items()}
    mean, worst = geometric_mean(gains.values()), min(gains, key=gains.__getitem__)
    ducks = [r.stock.seconds / r.duck.seconds for r in finished.values() if r.duck]
    long = sum(r.ours.seconds >= LONG_SECONDS for r in results.values())
    usual_limit = bench.server.limit(Query("", "").stock()) == TIME_LIMIT
    whole = len(results) == len(suite.cases) and bench.datasets.scale == 1
    return [
        f"{len(finished)} of {len(results)}",
        times(mean),
        at_least(mean, suite.target) if suite.target and whole and usual_limit else "",
        times(geometric_mean(ducks)) if ducks else "",
        f"{worst} at {times(1 / gains[worst])}",
        str(long),
        ("none", long == 0) if whole else "",
    ]


def plot(bench: Context, suites: dict[Suite, dict[str, Result]]) -> None:
    """Draw the speed-up of each serial query without indexes."""
    series = {
        {"tpcds": "TPC-DS", "tpch": "TPC-H"}[suite.database]: {
            name: (r.stock.seconds / r.ours.seconds, r.stock.timed_out)
            for name, r in results.items()
            if not (r.ours.timed_out and r.stock.timed_out)
        }
        for suite, results in suites.items()
        if suite.how == "serial" and suite.database in TPC_QUERY_COUNTS
    }
    if any(series.values()):
        title = f"Times faster than PostgreSQL {bench.major_version}, query by query"
        (bench.output / "speed-ups.svg").write_text(speedups_svg(title, series))


def sweep(bench: Context, names: list[str]) -> None:
    """Print each suite's queries, then a row for each suite."""
    journal = Journal(bench)
    suites = {
        suite: run_suite(bench, suite, chosen, journal)
        for suite in SUITES
        if (chosen := [name for name in suite.cases if name in names])
    }
    journal.path.unlink(missing_ok=True)

    columns = ("Stock finishes", "Mean speed-up", "Target        ", "DuckDB's", "Worst over stock")
    long = (f"Over {LONG_SECONDS} s", "Target      ")
    bench.report.table("Geometric means", "Suite", *columns, *long)
    for suite, results in suites.items():
        bench.report.row(suite.name, *summary(bench, suite, results))
    plot(bench, suites)


CASES = [name for suite in SUITES for name in suite.cases]
GROUPS = [Group("sweep", CASES, sweep, by_default=False)]
