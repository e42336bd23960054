"""The main loop: each statement of a scene in some surroundings, and the report of a finding."""

import re
import time
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from functools import partial, reduce
from pathlib import Path
from random import Random

from generator.settings import FEATURES

from surroundings import cases, copies, judge, tree
from surroundings.cases import Case, Surrounding
from surroundings.judge import Finding, Judge, UnfitError
from surroundings.scenes import Scene
from surroundings.stage import CrashError, Stage

ROWS_SHOWN = 6
STATEMENTS_PER_SCENE = 50
RARE_SHARE = 0.08
MOST_TRIES = 6
KEEP_ORDER = {"subquery_lookup", "keys_to_index"}


@contextmanager
def _undone(stage: Stage) -> Iterator[None]:
    nested = stage.session.in_transaction()
    stage.send("SAVEPOINT cases" if nested else "BEGIN")
    yield
    stage.send("ROLLBACK TO cases; RELEASE cases" if nested else "ROLLBACK")


def _judge(stage: Stage, case: Case) -> tuple[Case, Judge]:
    case, draft = cases.build(case, partial(copies.describe, stage.session), stage.version)
    return case, Judge(stage, case, draft)


def _shrink(stage: Stage, case: Case, finding: Finding) -> tuple[Case, Finding]:
    """Leave out each surrounding and switch off each feature, if the finding stays."""
    steps: list[Callable[[Case], Case]] = [
        *(partial(Case.without, place=n) for n in reversed(range(len(case.surroundings)))),
        lambda case: case._replace(settings=()),
        *(partial(Case.switched_off, feature=feature) for feature in FEATURES),
    ]
    for step in steps:
        with suppress(UnfitError):
            smaller, trial = _judge(stage, step(case))
            if (again := trial.verdict((finding.mode,))) and again.kind == finding.kind:
                case, finding = smaller, again
    return case, finding


def _is_free_choice(stage: Stage, case: Case, finding: Finding) -> bool:
    """Tell whether rows differ only where SQL leaves it open, as under LIMIT without ORDER BY.

    Without workers, lookups and keys promise stock's order, and may choose no other rows.
    With workers, stock's own choice varies, even if no feature applies.
    """
    if finding.kind not in ("different rows", "different command tags"):
        return False
    ordered, trial = _judge(stage, case.in_order())
    has_workers = trial.draft.is_parallel
    if ordered == case or (set(case.features()) <= KEEP_ORDER and not has_workers):
        return False
    with suppress(UnfitError):
        return not trial.verdict() and (has_workers or bool(trial.applied))
    return False


def _headline(case: Case, finding: Finding) -> str:
    features, names = (", ".join(words) for words in (case.features(), case.names()))
    return f"{finding.kind} under {finding.mode}, by {features}, in {names or 'no surrounding'}"


def _script(stage: Stage, case: Case, finding: Finding) -> str:
    notes = [_headline(case, finding), case.sql]
    stock, ours = judge.rows(finding.stock), judge.rows(finding.ours)
    if finding.ours.error:
        notes.append(f"pg_semijoin: {finding.ours.error}")
    else:
        for side, extra in (("stock", stock - ours), ("pg_semijoin", ours - stock)):
            notes += [f"only {side}: {row.decode():.200}" for row in list(extra)[:ROWS_SHOWN]]
    notes.append("Run after test/prelude.sql and test/surroundings/schema.sql.")
    comments = "".join(f"-- {' '.join(note.split())}\n" for note in notes)
    steps = [*stage.history, "BEGIN", *finding.sent, "ROLLBACK"]
    return comments + "".join(f"{step.rstrip(';')};\n" for step in steps)


@dataclass
class Run:
    """Puts each statement in so many of these surroundings in each round, and counts."""

    seed: int
    surroundings: Sequence[Surrounding]
    left_out: Sequence[Surrounding]
    features_off: Sequence[str]
    each: int
    out: Path
    deadline: float
    most_findings: int
    counts: Counter[tuple[str, str]] = field(default_factory=Counter)
    unfit: Counter[str] = field(default_factory=Counter)
    findings: int = 0

    def _save(self, stage: Stage, case: Case, finding: Finding, name: str) -> Path:
        path = self.out / f"{name}.sql"
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(_script(stage, case, finding), encoding="utf-8")
        return path

    def _report(self, stage: Stage, case: Case, finding: Finding) -> None:
        self.findings += 1
        path = self._save(stage, case, finding, f"{self.seed}-{self.findings}")
        print(f"# {_headline(case, finding)}: {path}", flush=True)
        print(f"#   {' '.join(case.sql.split())}", flush=True)

    def _try(self, stage: Stage, case: Case) -> set[str]:
        """Judge a case, and give the features that applied to it."""
        case, trial = _judge(stage, case)
        names = ("all", *case.names())
        try:
            if finding := trial.verdict():
                case, finding = _shrink(stage, case, finding)
                if _is_free_choice(stage, case, finding):
                    self.counts["all", "open"] += 1
                    self._save(
                        stage, case, finding, f"open/{self.seed}-{self.counts['all', 'open']}"
                    )
                else:
                    self._report(stage, case, finding)
        except UnfitError as error:
            self.counts.update((name, "unfit") for name in names)
            self.unfit[re.sub(r'"[^"]*"|\d+', "_", str(error))] += 1
            return set()
        except CrashError as crash:
            self._report(stage, case, crash.args[0] if crash.args else Finding("crash", "", []))
            raise
        self.counts.update((name, "compared") for name in names)
        self.counts.update((name, "changed") for name in names if trial.applied)
        self.counts["all", "armed"] += trial.is_armed
        self.counts.update((feature, "applied") for feature in trial.applied)
        return trial.applied

    def _surround(self, stage: Stage, sql: str, round_number: int) -> None:
        """Later rounds take the next surroundings. A feature that is seldom seen gets more."""
        first = Random(f"{self.seed}/{sql}").getrandbits(32) + round_number * self.each
        for turn in range(first, first + self.each):
            wanted = self.surroundings[turn % len(self.surroundings)]
            rng = Random(f"{self.seed}/{turn}/{sql}")
            for _ in range(MOST_TRIES):
                case = cases.choose_case(rng, sql, wanted, self.left_out)
                with _undone(stage):
                    applied = self._try(stage, reduce(Case.switched_off, self.features_off, case))
                rare = RARE_SHARE * self.counts["all", "compared"]
                if all(self.counts[feature, "applied"] >= rare for feature in applied):
                    break
                wanted = rng.choice(self.surroundings)

    def is_over(self) -> bool:
        """Tell whether to stop."""
        return time.monotonic() > self.deadline or self.findings >= self.most_findings

    def play(self, name: str, scene: Scene, round_number: int) -> None:
        """Surround a scene's statements. After the first round, a long scene gives a sample."""
        rng = Random(f"{self.seed}/{round_number}/{name}")
        findings = self.findings
        try:
            for stage, sql in scene(rng):
                if self.is_over():
                    return
                if round_number == 0:
                    self.counts.update((what, "statements") for what in ("all", name))
                elif rng.random() * self.counts[name, "statements"] > STATEMENTS_PER_SCENE:
                    continue
                if tree.can_change(sql):
                    self._surround(stage, sql, round_number)
                else:
                    self.unfit["the statement is too deep, or pglast cannot print it"] += 1
        except CrashError:
            self.findings = max(self.findings, findings + 1)
            print(f"# a crash ended the scene {name}", flush=True)
