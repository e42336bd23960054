"""The search for losses: time generated cases off and on, and confirm those that seem slower.

We run first, and stock is stopped once it has taken as long, since it then cannot win.  Every
case is timed, because planning can lose time without changing the plan.
"""

from collections import Counter
from dataclasses import dataclass, replace

from pgsession import SqlError

from bench.context import Context, Group
from bench.error import BenchError
from bench.measure import RIGHT_ESTIMATES, WRONG_ESTIMATES, Timing, rows_verdict, time_ratio
from bench.report import ROWS_DIFFER, progress
from bench.search.cases import DATABASE, Case, generate
from bench.server import best

# Our limits in a first run and in the repeats, and the least that stock gets.
FIRST_LIMIT = 0.2
REPEAT_LIMIT = 1.0
LEAST_LIMIT = 0.01

# A seeming loss is repeated at once and again at the end, when the machine may be quieter.
REPEATS = 4
# From this ratio on, one repeat each time is enough.
CLEAR_LOSS = 4
WORST_SHOWN = 30
PROGRESS_EVERY = 250


@dataclass(frozen=True)
class Trial:
    """A case and the best times so far."""

    case: Case
    ours: Timing
    stock: Timing

    @property
    def ratio(self) -> float:
        """Our time over stock's."""
        return self.ours.seconds / self.stock.seconds

    @property
    def slower(self) -> bool:
        """Whether it passes the tighter bound."""
        allowed = RIGHT_ESTIMATES.over(self.stock.seconds)
        return not self.stock.timed_out and self.ours.seconds > allowed

    @property
    def beyond_bound(self) -> bool:
        """Whether it passes its own bound."""
        return self.slower and self.ours.seconds > self.case.bound.over(self.stock.seconds)


def run_both(bench: Context, case: Case, limit: float) -> Trial:
    """Run a case once in each mode."""
    ours = bench.server.run(case.query.within(limit))
    # Where we were stopped, only a stock that is twice as fast shows anything.
    stock_limit = limit / 2 if ours.timed_out else max(ours.seconds, LEAST_LIMIT)
    return Trial(case, ours, bench.server.run(case.query.reference().within(stock_limit)))


def repeat(bench: Context, trial: Trial) -> Trial:
    """Run a case again for as long as it seems slower."""
    for _ in range(REPEATS):
        if not trial.slower:
            break
        again = run_both(bench, trial.case, REPEAT_LIMIT)
        ours, stock = best([trial.ours, again.ours]), best([trial.stock, again.stock])
        trial = replace(trial, ours=ours, stock=stock)
        if trial.ratio > CLEAR_LOSS:
            break
    return trial


def script(case: Case) -> str:
    """Return the statements that run a case by hand."""
    query = case.query
    lines = [
        f"-- case {case.number}: {' '.join(case.traits)}",
        *([f"-- rival: {query.rival}"] if query.rival else []),
        "BEGIN;",
        *(f"SET LOCAL {name} = '{value}';" for name, value in query.settings.items()),
        *([f"{query.setup};"] if query.setup else []),
        f"{query.sql};",
        "ROLLBACK; DEALLOCATE ALL;",
    ]
    return "\n".join(lines)


def try_cases(bench: Context) -> list[Trial]:
    """Try each case, and report at once those that fail or give different rows."""
    every = (generate(bench.search.seed, number) for number in bench.search.numbers)
    cases = [case for case in every if bench.search.pieces <= set(case.traits)]
    if not cases:
        raise BenchError(f"No case has all of: {' '.join(sorted(bench.search.pieces))}")
    trials = []
    for tried, case in enumerate(cases, start=1):
        name = f"case {case.number}"
        try:
            trial = repeat(bench, run_both(bench, case, FIRST_LIMIT))
        except SqlError as error:
            bench.report.failure(name, SqlError(f"{error}\n{script(case)}"))
            continue
        if rows_verdict(trial.ours, trial.stock) == ROWS_DIFFER:
            bench.report.failure(name, SqlError(f"the rows differ\n{script(case)}"))
        trials.append(trial)
        if tried % PROGRESS_EVERY == 0:
            progress(f"{tried} cases, {sum(t.beyond_bound for t in trials)} beyond their bound")
    return trials


def report_worst(bench: Context, slower: list[Trial]) -> None:
    """Print the worst cases, and save the statements of all that were slower."""
    columns = ("Stock", "pg_semijoin", "Over stock", "Bound           ", "Plan", "Made of")
    bench.report.table("The worst generated cases", "Case", *columns)
    for trial in slower[:WORST_SHOWN]:
        times = (str(trial.stock), str(trial.ours), time_ratio(trial.ours, trial.stock, None)[0])
        case = trial.case
        plan = "changed" if bench.server.plan_changes(case.query) else "stock's"
        bench.report.row(str(case.number), *times, str(case.bound), plan, " ".join(case.traits))
    scripts = (
        f"-- stock {t.stock}, ours {t.ours}, bound {t.case.bound}\n{script(t.case)}\n\n"
        for t in slower
    )
    (bench.output / f"search-{bench.search.seed}.sql").write_text("".join(scripts))


def report_traits(bench: Context, trials: list[Trial], slower: list[Trial]) -> None:
    """Print what the cases beyond their bound have in common, the likeliest cause first."""
    tried = Counter(trait for trial in trials for trait in trial.case.traits)
    lost = Counter(trait for trial in slower if trial.beyond_bound for trait in trial.case.traits)
    columns = ("Cases", "Beyond the bound", "Worst", "Its case")
    bench.report.table("What the losses are made of", "Piece", *columns)
    for trait in sorted(lost, key=lambda trait: -lost[trait] / tried[trait]):
        worst = next(t for t in slower if t.beyond_bound and trait in t.case.traits)
        ratio = time_ratio(worst.ours, worst.stock, None)[0]
        bench.report.row(trait, str(tried[trait]), str(lost[trait]), ratio, str(worst.case.number))


def report_bounds(bench: Context, trials: list[Trial], slower: list[Trial]) -> None:
    """Print the verdict for the cases with right estimates, and for those with wrong ones."""
    columns = ("Cases", "Both stopped", "Beyond the bound", "Worst", f"{'Target':24}")
    bench.report.table(f"The search for losses, seed {bench.search.seed}", "Estimates", *columns)
    for name, bound in [("right", RIGHT_ESTIMATES), ("wrong", WRONG_ESTIMATES)]:
        tried = [trial for trial in trials if trial.case.bound == bound]
        losses = [trial for trial in slower if trial.case.bound == bound]
        stopped = sum(trial.ours.timed_out and trial.stock.timed_out for trial in tried)
        beyond = sum(trial.beyond_bound for trial in losses)
        worst = "none slower"
        if losses:
            worst = f"{time_ratio(losses[0].ours, losses[0].stock, None)[0]} of {losses[0].stock}"
        counts = map(str, (len(tried), stopped, beyond))
        bench.report.row(name, *counts, worst, (str(bound), beyond == 0))


def search(bench: Context, _: list[str]) -> None:
    """Search, and print what was found."""
    relations = "SELECT relname FROM pg_class WHERE relnamespace = 'public'::regnamespace"
    bench.server.prewarm(DATABASE, bench.server.session(DATABASE).execute(relations).lines())
    trials = try_cases(bench)
    confirmed = [repeat(bench, trial) for trial in trials if trial.slower]
    slower = sorted((t for t in confirmed if t.slower), key=lambda trial: -trial.ratio)
    report_worst(bench, slower)
    report_traits(bench, trials, slower)
    report_bounds(bench, trials, slower)


GROUPS = [Group("search", ["search"], search, by_default=False)]
