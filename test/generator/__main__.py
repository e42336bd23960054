"""Compare generated queries under pg_semijoin.mode = off, on and force."""

import argparse
import itertools
import os
import sys
import time
from pathlib import Path

from generator.run import Run
from generator.server import Server
from generator.shrink import Shrinker

PROGRESS_SECONDS = 30


def parse_arguments() -> argparse.Namespace:
    """Read the command line."""
    parser = argparse.ArgumentParser(
        prog="generator",
        description=__doc__,
        formatter_class=argparse.ArgumentDefaultsHelpFormatter,
    )
    add = parser.add_argument
    add("--seed", type=int, default=1, help="the same seed gives the same queries")
    add("--queries", type=int, default=15_000, help="how many to compare, at least")
    add("--first-schema", type=int, default=0, help="where in the seed's schemas to start")
    add("--slow-every", type=int, default=2, help="one schema in this many is large")
    add("--max-failures", type=int, default=3, help="stop after this many")
    add("--shrink-seconds", type=float, default=20, help="time to spend on each failure")
    add("--out", type=Path, default=Path("build/generator"), help="where failures are written")
    arguments = parser.parse_args()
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
    for number in itertools.count(arguments.first_schema):
        for world, failure in run.explore(number):
            Shrinker(run.server, world, failure, arguments.shrink_seconds).shrink()
            path = arguments.out / f"{run.seed}-{number}-{run.failures.total()}.sql"
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_text(failure.script(), encoding="utf-8")
            say(f"# {failure.kind} under {failure.trial.mode}: {path}")
            say(f"#   {failure.case.messages()[0]}")
            if run.failures.total() >= arguments.max_failures:
                return
        done = run.coverage.queries["compared"]
        if done >= arguments.queries:
            return
        if time.monotonic() > reported + PROGRESS_SECONDS:
            reported = time.monotonic()
            say(f"# {done} of {arguments.queries} queries")


def main() -> int:
    """Run, and report in the form that scripts/run-tests counts."""
    arguments = parse_arguments()
    started = time.monotonic()
    run = Run(Server(), arguments.seed, arguments.slow_every)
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
    if missing := run.coverage.missing():
        say(f"not ok never applied: {', '.join(missing)}")
        return 1
    say("ok every feature and every form of the join applied")
    return 0


if __name__ == "__main__":
    sys.exit(main())
