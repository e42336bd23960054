"""Compare generated queries under pg_semijoin.mode = off, on and force."""

import argparse
import itertools
import math
import os
import sys
import time
from pathlib import Path

from generator import strictness
from generator.cases import KINDS, choose_kinds, kind_name
from generator.run import Run
from generator.server import Server

PROGRESS_SECONDS = 30


def parse_arguments() -> argparse.Namespace:
    """Read the command line."""
    parser = argparse.ArgumentParser(
        prog="generator",
        description=__doc__,
        epilog=f"The kinds of statement: {', '.join(map(kind_name, KINDS))}",
        formatter_class=argparse.ArgumentDefaultsHelpFormatter,
    )
    add = parser.add_argument
    add("--seed", type=int, default=1, help="the same seed gives the same queries")
    add("--queries", type=int, default=12_000, help="how many to compare, at least")
    add("--seconds", type=float, default=math.inf, help="stop sooner, after this long")
    add("--only", nargs="+", default=[""], metavar="KIND", help="kinds whose names begin so")
    add("--first-schema", type=int, default=0, help="where in the seed's schemas to start")
    add("--slow-every", type=int, default=2, help="one schema in this many is large")
    add("--max-failures", type=int, default=3, help="stop after this many")
    add("--shrink-seconds", type=float, default=20, help="time to spend on each failure")
    add("--out", type=Path, default=Path("build/generator"), help="where cases are saved")
    arguments = parser.parse_args()
    if not choose_kinds(arguments.only):
        parser.error("no kind of statement has such a name; --help lists them")
    if not {"PGHOST", "PGPORT", "PGUSER"} <= os.environ.keys():
        parser.error('no test cluster is in use; run "make test-generator"')
    return arguments


def say(text: str) -> None:
    """Print at once, even into a pipe."""
    sys.stdout.write(text + "\n")
    sys.stdout.flush()


def generate(run: Run, arguments: argparse.Namespace) -> None:
    """Go through the seed's schemas until there are enough queries, or failures."""
    reported = time.monotonic()
    deadline = reported + arguments.seconds
    saved = itertools.count(1)
    for number in itertools.count(arguments.first_schema):
        for failure in run.explore(number):
            path = arguments.out / f"{run.seed}-{number}-{next(saved)}.sql"
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_text(failure.script(), encoding="utf-8")
            say(f"# {failure.kind} under {failure.trial.mode}, in {failure.case.kind}: {path}")
            say(f"#   {failure.case.text()}")
            if run.failures.total() >= arguments.max_failures:
                return
        done = run.coverage.queries["compared"]
        if done >= arguments.queries or time.monotonic() > deadline:
            return
        if time.monotonic() > reported + PROGRESS_SECONDS:
            reported = time.monotonic()
            say(f"# {done} of {arguments.queries} queries")


def main() -> int:
    """Run, and report in the form that scripts/run-tests counts."""
    arguments = parse_arguments()
    server = Server()
    for mistake, is_refused in strictness.verdicts(server):
        say(f"{'ok' if is_refused else 'not ok'} the oracle refuses {mistake}")
        if not is_refused:
            return 1

    started = time.monotonic()
    run = Run(
        server,
        choose_kinds(arguments.only),
        arguments.seed,
        slow_every=arguments.slow_every,
        shrink_seconds=arguments.shrink_seconds,
    )
    generate(run, arguments)
    for line in "\n".join(run.coverage.report()).split("\n"):
        say(f"# {line}".rstrip())

    done = run.coverage.queries["compared"]
    seconds = time.monotonic() - started
    summary = f"{done} queries of seed {run.seed} in {seconds:.0f} s"
    if run.failures:
        kinds = ", ".join(f"{kind} ({count})" for kind, count in run.failures.items())
        say(f"not ok {summary}: {kinds}")
        return 1
    say(f"ok {summary} give stock's results")
    if arguments.only != [""]:
        return 0
    if missing := run.coverage.missing():
        say(f"not ok never applied: {', '.join(missing)}")
        return 1
    say("ok every feature and every form of the join applied")
    return 0


if __name__ == "__main__":
    sys.exit(main())
