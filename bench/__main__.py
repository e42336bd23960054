"""Measure pg_semijoin against stock PostgreSQL, and write Markdown tables."""

import argparse
import os
import platform
import re
import sys
import time
from fnmatch import fnmatch
from pathlib import Path

from pgsession import Session, SessionError, SqlError, connect

from bench.context import Context, Group, Search
from bench.datasets import DATABASES, Datasets
from bench.duck import DUCKDB_DATABASES, DuckDB
from bench.error import BenchError
from bench.groups import GROUPS
from bench.report import Report, progress
from bench.server import Server


def parse_arguments() -> argparse.Namespace:
    """Read the command line."""
    parser = argparse.ArgumentParser(prog="bench/run", description=__doc__)
    parser.add_argument(
        "names",
        nargs="*",
        metavar="NAME",
        help='a group, a query, or GROUP/PATTERN; "list" names them, "load" only loads the data',
    )
    parser.add_argument("--limit", type=float, help="seconds before stock and DuckDB are stopped")
    parser.add_argument("--no-duckdb", action="store_true", help="leave DuckDB out")
    parser.add_argument("--seed", type=int, default=1, help="of the search for losses")
    parser.add_argument("--start", type=int, default=0, help="the number of its first case")
    parser.add_argument("--count", type=int, default=500, help="how many cases it tries")
    parser.add_argument("--pieces", default="", help="try only the cases that have all of these")
    parser.add_argument("--scale", type=int, required=True, help=argparse.SUPPRESS)
    parser.add_argument("--library", type=Path, required=True, help=argparse.SUPPRESS)
    parser.add_argument("--data", type=Path, required=True, help=argparse.SUPPRESS)
    parser.add_argument("--output", type=Path, required=True, help=argparse.SUPPRESS)
    arguments = parser.parse_args()
    if arguments.limit is not None and not arguments.limit >= 0.1:
        parser.error("the limit must be at least 0.1 seconds")
    if arguments.start < 0 or arguments.count < 1:
        parser.error("the start must be at least 0, and the count at least 1")
    return arguments


def picks(name: str, group: Group, case: str) -> bool:
    """Tell whether a name selects a case; "q95" is short for "tpcds_q95"."""
    if name == group.name or fnmatch(f"{group.name}/{case}", name):
        return True
    return group.by_default and (case == name or fnmatch(case, f"tpc*_{name}"))


def select(names: list[str]) -> list[tuple[Group, list[str]]]:
    """Return the groups to run, each with its chosen cases."""
    names = names or [group.name for group in GROUPS if group.by_default]
    for name in names:
        if not any(picks(name, group, case) for group in GROUPS for case in group.cases):
            raise BenchError(f'No query or group is named "{name}". Try: make bench ONLY=list')
    chosen = (
        (group, [case for case in group.cases if any(picks(n, group, case) for n in names)])
        for group in GROUPS
    )
    return [(group, cases) for group, cases in chosen if cases]


def list_groups() -> None:
    """Print each group with its cases, or the first and last of very many."""
    for group in GROUPS:
        cases = [case for case in group.cases if case != group.name]
        shown = cases if group.by_default or len(cases) < 4 else [cases[0], "...", cases[-1]]
        print(group.name, *shown, sep="\n    ")


def conditions(session: Session) -> str:
    """Describe the server and the machine."""
    cpuinfo = Path("/proc/cpuinfo")
    models = re.findall(r"model name\s*: (.*)", cpuinfo.read_text() if cpuinfo.exists() else "")
    return (
        f"PostgreSQL {session.value('SHOW server_version')} on {os.cpu_count()} cores of "
        f"{models[0] if models else platform.machine()}, "
        f"shared_buffers = {session.value('SHOW shared_buffers')}.\n"
        f"Warm, with {session.value('SHOW max_parallel_workers_per_gather')} workers "
        f"and JIT {session.value('SHOW jit')} unless stated. "
        "Best of several runs in turns; slow queries run "
        'once; ">" is a time limit.\nThe figures are not comparable to published TPC results.'
    )


def run(arguments: argparse.Namespace, datasets: Datasets, server: Server) -> bool:
    """Run the chosen groups, saving the tables of each; tell whether all gave stock's rows."""
    selection = select(arguments.names)
    with connect("postgres") as session:
        report = Report(jit=session.value("SHOW jit"))
        report.text(conditions(session))

    duckdb = None if arguments.no_duckdb else DuckDB(datasets, server)
    numbers = range(arguments.start, arguments.start + arguments.count)
    search = Search(arguments.seed, numbers, set(arguments.pieces.split()))
    bench = Context(datasets, server, duckdb, report, arguments.output, session.version, search)
    bench.output.mkdir(parents=True, exist_ok=True)
    for group, cases in selection:
        start, started = len(report.lines), time.monotonic()
        try:
            group.run(bench, cases)
        except SqlError as error:
            report.failure(group.name, error)
        progress(f"{group.name} took {time.monotonic() - started:.0f} s")
        (bench.output / f"{group.name}.md").write_text("\n".join([*report.lines[start:], ""]))
    report.text("", report.summary())
    (bench.output / "report.md").write_text("\n".join([*report.lines, ""]))
    progress(f"The tables are in {bench.output}")
    return report.mismatches == 0 and report.failures == 0


def load(arguments: argparse.Namespace, datasets: Datasets, server: Server) -> None:
    """Prepare all the data, so that a later run only measures."""
    # Only the TPC data grows with the scale.
    wanted = [name for name in DATABASES if arguments.scale == 1 or name.startswith("tpc")]
    for database in wanted:
        datasets.ensure(database)
    if not arguments.no_duckdb:
        for database in filter(wanted.__contains__, DUCKDB_DATABASES):
            DuckDB(datasets, server).ensure(database)


def main() -> int:
    """Return the exit status: a missed target is no failure, but different rows and errors are."""
    arguments = parse_arguments()
    datasets = Datasets(arguments.data, arguments.scale)
    server = Server(datasets, arguments.library, arguments.limit)
    try:
        if arguments.names == ["list"]:
            list_groups()
        elif arguments.names == ["load"]:
            load(arguments, datasets, server)
        elif not run(arguments, datasets, server):
            return 1
    except (BenchError, SessionError) as error:
        print(error, file=sys.stderr)
        return 1
    except KeyboardInterrupt:
        return 130
    finally:
        server.close()
    return 0


if __name__ == "__main__":
    sys.exit(main())
