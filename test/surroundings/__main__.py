"""Put the statements of the tests into surroundings, and compare off with on and force."""

import argparse
import itertools
import math
import os
import sys
import time
from collections.abc import Iterator
from fnmatch import fnmatch
from pathlib import Path
from random import Random

from generator.settings import FEATURES

from surroundings.cases import SURROUNDINGS
from surroundings.run import Run
from surroundings.scenes import list_scenes
from surroundings.stage import make_template

NAMES = [surrounding.__name__ for surrounding in SURROUNDINGS]
OLDEST_VERSIONS = {"merged": 15}
REASONS_SHOWN = 12


def parse_arguments() -> argparse.Namespace:
    """Read the command line."""
    parser = argparse.ArgumentParser(
        prog="surroundings",
        description=__doc__,
        epilog=f"The surroundings: {', '.join(NAMES)}",
        formatter_class=argparse.ArgumentDefaultsHelpFormatter,
    )
    add = parser.add_argument
    add("--seed", type=int, default=1, help="the same seed gives the same cases")
    add("--each", type=int, default=1, help=f"surroundings for each statement, of {len(NAMES)}")
    add("--minutes", type=float, help="go round for this long, instead of once")
    add("--scenes", nargs="+", default=["*"], metavar="GLOB", help="such as 'traps/*' 'sql/keys*'")
    add("--only", nargs="+", default=NAMES, choices=NAMES, metavar="SURROUNDING", help="take turns")
    add("--without", nargs="+", default=[], choices=NAMES, metavar="SURROUNDING", help="never join")
    add("--off", nargs="+", default=[], choices=FEATURES, metavar="FEATURE", help="switch off")
    add("--max-findings", type=int, default=10, help="stop after this many")
    add("--out", type=Path, default=Path("build/surroundings"), help="where findings are saved")
    arguments = parser.parse_args()
    if not {"PGHOST", "PGPORT", "PGUSER"} <= os.environ.keys():
        parser.error('no test cluster is in use; run "make test-surroundings"')
    arguments.scenes = {
        name: scene
        for name, scene in list_scenes().items()
        if any(fnmatch(name, glob) for glob in arguments.scenes)
    }
    if not arguments.scenes:
        parser.error(f"the scenes are: {', '.join(list_scenes())}")
    return arguments


def play(arguments: argparse.Namespace) -> Run:
    """Play the scenes, in an order of the seed's."""
    left_out = [s for s in SURROUNDINGS if s.__name__ in arguments.without]
    run = Run(
        arguments.seed,
        [s for s in SURROUNDINGS if s.__name__ in arguments.only and s not in left_out],
        left_out,
        arguments.off,
        arguments.each,
        arguments.out,
        time.monotonic() + 60 * (arguments.minutes or math.inf),
        arguments.max_findings,
    )
    names = Random(run.seed).sample(list(arguments.scenes), len(arguments.scenes))
    for round_number in itertools.count() if arguments.minutes else (0,):
        for name in names:
            if run.is_over():
                return run
            run.play(name, arguments.scenes[name], round_number)
    return run


def report(run: Run) -> Iterator[str]:
    """Lay the counts out."""
    yield f"{'':<24}{'compared':>9}{'changed':>9}{'unfit':>9}"
    for name in (*NAMES, "all"):
        counts = (run.counts[name, what] for what in ("compared", "changed", "unfit"))
        yield f"{name:<24}{''.join(f'{count:>9}' for count in counts)}"
    for feature in FEATURES:
        yield f"{feature:<33}{run.counts[feature, 'applied']:>9}"
    yield f"{'agreed once ordered':<33}{run.counts['all', 'open']:>9}"
    yield "Why stock could not run a case:"
    for reason, count in run.unfit.most_common(REASONS_SHOWN):
        yield f"{count:>9}  {reason:.90}"


def main() -> int:
    """Run, and print "ok" or "not ok" for each check."""
    arguments = parse_arguments()
    version = make_template()
    skipped = [name for name, oldest in OLDEST_VERSIONS.items() if version < oldest]
    for name in skipped:
        print(f"# skipped {name}: needs version {OLDEST_VERSIONS[name]}")
    arguments.without += skipped
    run = play(arguments)
    for line in report(run):
        print(f"# {line}")

    size = f"{run.counts['all', 'compared']} cases of {run.counts['all', 'statements']} statements"
    checks = {f"{size} give stock's results": run.counts["all", "compared"] and not run.findings}
    if len(arguments.scenes) == len(list_scenes()):
        checks["each kind of scene gave statements"] = all(
            any(run.counts[name, "statements"] for name in names)
            for _, names in itertools.groupby(arguments.scenes, lambda name: name.split("/")[0])
        )
        checks["a feature applied in every surrounding"] = all(
            run.counts[s.__name__, "changed"] for s in run.surroundings
        )
        checks["planted values fail once they are reached"] = run.counts["all", "armed"] > 0
        checks["every feature applied"] = all(run.counts[f, "applied"] for f in FEATURES)
    for check, holds in checks.items():
        print("ok" if holds else "not ok", check)
    passed = sum(map(bool, checks.values()))
    print(f"{passed} passed, {len(checks) - passed} failed, {len(skipped)} skipped")
    return int(passed < len(checks))


if __name__ == "__main__":
    sys.exit(main())
