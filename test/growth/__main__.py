"""Check that ten times the size costs us at most what it costs stock, times three.

Each statement runs at two sizes under off, on and force.  What counts is all from
the planner's start to the executor's end, on tables of three rows: the instructions,
and the peak of allocated memory.  A line shows, for on and then for force, how many
times stock's cost ours is at the large size, and how many times as fast it has grown.
"""

import argparse
import sys
from fnmatch import fnmatch

from psycopg import sql

from growth.cases import Case, all_cases
from growth.server import Cost, CutOffError, Server

MODES = ("on", "force")
MOST_GROWTH = 3

# A statement is cut off after so many steps, and so many times stock's.
SPARE_STEPS = 1_000_000_000
RUNAWAY = 10


def applies(server: Server, case: Case) -> bool:
    """Does the small statement reach the feature, under one mode or the other?"""
    question = (
        f"SELECT applied, reason FROM pg_semijoin_explain({sql.quote(case.small)})"
        f" WHERE feature = '{case.setting}'"
    )
    return any(
        applied == b"t" or reason.decode() in case.surrounding.refusals
        for mode in MODES
        for applied, reason in server.run(question, case.surrounding.role, mode).rows
    )


def measure(server: Server, case: Case, statement: str) -> dict[str, Cost]:
    role = case.surrounding.role
    server.run(f"EXPLAIN {statement}", role, "off")  # fills the catalog caches
    stock = server.measure(statement, role, "off", RUNAWAY * SPARE_STEPS)
    limit = SPARE_STEPS + RUNAWAY * stock.steps
    return {"off": stock} | {mode: server.measure(statement, role, mode, limit) for mode in MODES}


def check(server: Server, case: Case) -> tuple[list[str], str]:
    """The faults and the figures."""
    faults = [] if applies(server, case) else [f"{case.setting} does not apply"]
    small = measure(server, case, case.small)
    large = measure(server, case, case.large)
    figures = []
    for unit in ("steps", "bytes"):
        before = {mode: getattr(cost, unit) for mode, cost in small.items()}
        after = {mode: getattr(cost, unit) for mode, cost in large.items()}
        ratio = {mode: after[mode] / after["off"] for mode in MODES}
        # To save stock's fixed costs at the small size, such as a hash table's, is no growth.
        growth = {mode: ratio[mode] / max(before[mode] / before["off"], 1) for mode in MODES}
        faults += [f"{unit} outgrow stock's under {m}" for m in MODES if growth[m] > MOST_GROWTH]
        figures.append(
            f"{unit} {' '.join(f'{ratio[mode]:4.1f}' for mode in MODES)}"
            f" growth {' '.join(f'{growth[mode]:3.1f}' for mode in MODES)}"
        )
    faults += [
        f"other rows under {mode}"
        for mode in MODES
        if any(size[mode].rows != size["off"].rows for size in (small, large))
    ]
    return faults, "  ".join(figures)


def main() -> int:
    parser = argparse.ArgumentParser(prog="test/growth/run", description=__doc__)
    parser.add_argument("patterns", nargs="*", help="for SHAPE/FEATURE/SURROUNDING")
    parser.add_argument("--all", action="store_true", help="every surrounding, not one in turn")
    parser.add_argument("--show", action="store_true", help="only print the small statements")
    options = parser.parse_args()
    cases = [
        case
        for case in all_cases()
        if (options.all or case.is_sampled)
        and any(fnmatch(case.name, pattern) for pattern in options.patterns or ["*"])
    ]
    if not cases:
        parser.error("no case matches; one outside the sample needs --all")
    if options.show:
        print(*(f"-- {case.name}\n{case.small};" for case in cases), sep="\n")
        return 0

    server = Server()
    failed = 0
    for case in cases:
        try:
            faults, figures = check(server, case)
        except CutOffError as error:
            faults, figures = [str(error)], ""
        failed += bool(faults)
        print("not ok" if faults else "ok", f"{case.name:40}", figures, *faults, flush=True)
    print(f"{len(cases) - failed} passed, {failed} failed")
    return int(failed > 0)


sys.exit(main())
