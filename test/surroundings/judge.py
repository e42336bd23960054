"""Runs a case under stock and under us, and says how we differ."""

import json
import re
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any

from generator.coverage import DECISION
from generator.settings import FEATURES, LOG_DECISIONS, PARALLEL
from pgsession import TIMEOUT, Reply

from surroundings.cases import Case
from surroundings.copies import Copy, World
from surroundings.draft import READER, Draft, Script
from surroundings.stage import CrashError, Stage

MODES = ("force", "on")
INHERITED = tuple(f"pg_semijoin.{feature} = inherit" for feature in FEATURES)
STOCK_TIME = "statement_timeout = '250ms'"
PATIENCE = "statement_timeout = '60s'"
# Workers share the rows out by chance. With none, the leader runs a parallel plan alone.
NO_WORKERS = "max_parallel_workers = 0"
RUNS_WITH_WORKERS = 10

# Equal values that are spelled differently: which one DISTINCT keeps is left open.
SPELLING = re.compile(rb"(?:E|\xc3\xa9)(?=-?\d)|\.0+\b|[ \"\\]+")
DENIED = re.compile(r"permission denied for (?:function|aggregate) (\w+)")
MOST_GRANTS = 40

EXPLAIN = "EXPLAIN (ANALYZE, FORMAT JSON, COSTS OFF, TIMING OFF, SUMMARY OFF, BUFFERS OFF) "
SIZES = re.compile("Memory|Space|Storage|Disk")
SCAN_METHOD = ("Node Type", "Relation Name", "Index Cond", "Recheck Cond")
HIDDEN_SHIFT = 20000


@dataclass
class Finding:
    """A way in which we differ from stock, with the statements that show it."""

    kind: str
    mode: str
    sent: list[str]
    stock: Reply = field(default_factory=Reply)
    ours: Reply = field(default_factory=Reply)


class UnfitError(Exception):
    """Stock cannot run the case, or is too slow. Its argument says why."""


def rows(reply: Reply) -> Counter[bytes]:
    """Give a reply's rows as a multiset."""
    return Counter(
        SPELLING.sub(lambda found: b"e" * (found[0][:1] in b"E\xc3"), b"|".join(row))
        for row in reply.rows
    )


def difference(stock: Reply, ours: Reply) -> str:
    """Name what is wrong with our reply to a statement that stock runs."""
    if ours.sqlstate:
        return f"new error {ours.sqlstate}"
    if ours.columns != stock.columns:
        return "different columns"
    if (mine := rows(ours)) != (theirs := rows(stock)):
        are_calls = all(row.startswith(b"calls|") for row in (mine - theirs) + (theirs - mine))
        return "different side effects" if are_calls else "different rows"
    return "different command tags" if ours.tags != stock.tags else ""


def _without_sizes(properties: dict[str, Any]) -> dict[str, Any]:
    return {name: value for name, value in properties.items() if not SIZES.search(name)}


def _scans(plan: dict[str, Any], tables: set[str]) -> set[tuple[str, ...]]:
    """List how the server has scanned these tables and their children."""
    found = set().union(*(_scans(child, tables) for child in plan.get("Plans", ())))
    name = "" if plan["Node Type"] == "Custom Scan" else plan.get("Relation Name", "")
    if plan["Actual Loops"] and any(table in name for table in tables):
        found.add(tuple(plan.get(key, "") for key in SCAN_METHOD))
    return found


class Judge:
    """Judges one case, within a transaction that it rolls back."""

    def __init__(self, stage: Stage, case: Case, draft: Draft) -> None:
        """Take a case that has been built."""
        self.stage = stage
        self.draft = draft
        workers = PARALLEL if draft.is_parallel else (NO_WORKERS,)
        self.settings = [*case.settings, *draft.settings, *workers]
        self.sent: list[str] = []
        self.applied: set[str] = set()
        self.is_armed = False

    def _send(self, sql: str, mode: str, unsaved: list[str]) -> Reply:
        try:
            return self.stage.send(sql)
        except CrashError as crash:
            crash.args = (Finding("crash", mode, [*self.sent, *unsaved]),)
            raise

    def _prepare(self, sql: str) -> None:
        self.sent.append(sql)
        if (reply := self._send(sql, "off", [])).sqlstate:
            raise UnfitError(f"set-up: {reply.error}")

    @contextmanager
    def _world(self, world: World) -> Iterator[Script]:
        script = self.draft.script(world)
        role = self.stage.send("SHOW role").text()
        self.sent = []
        self.stage.send("SAVEPOINT world")
        try:
            self._prepare(
                "; ".join(
                    f"SET LOCAL {s}" for s in (*INHERITED, "pg_semijoin.mode = off", PATIENCE)
                )
            )
            self._prepare(
                ";\n".join(["SET LOCAL ROLE NONE", *script.setup, f"SET LOCAL ROLE {role}"])
            )
            yield script
        finally:
            self.stage.send("ROLLBACK TO world; RELEASE world")

    def _opening(self, mode: str, *more: str) -> str:
        settings = [*self.settings, f"pg_semijoin.mode = {mode}", *more]
        return "; ".join(["SAVEPOINT run", *(f"SET LOCAL {s}" for s in settings)])

    def _run(self, judged: list[str], mode: str, *more: str) -> Reply:
        limit = STOCK_TIME if mode == "off" else PATIENCE
        # Under "on" nobody reads the decision log, as in production.
        opening = self._opening(mode, limit, *[LOG_DECISIONS] * (mode == "force"), *more)
        message = ";\n".join(judged)
        self.stage.send(opening)
        reply = self._send(message, mode, [opening, message])
        # The timeout may still be pending.
        while self.stage.send("ROLLBACK TO run").sqlstate == TIMEOUT:
            pass
        self.stage.send("RELEASE run; DEALLOCATE ALL")
        decisions = DECISION.findall("\n".join(reply.notices))
        self.applied.update(feature for feature, reason in decisions if not reason)
        return reply

    def _stock(self, judged: list[str], *more: str) -> Reply:
        reply = self._run(judged, "off", *more)
        if reply.sqlstate:
            raise UnfitError("too slow" if reply.sqlstate == TIMEOUT else reply.error)
        return reply

    def _reached(self) -> set[int]:
        """Ask stock which rows the plant meets."""
        if not (self.draft.plant and self.draft.plant.tracer):
            return set()
        with self._world(World()) as script:
            return _traced(self._stock(script.judged, "around.tracing = on"))

    def _has_failing_row(self, copy: Copy) -> bool:
        return self._run([f"SELECT sum(1 / fuse) FROM {copy.name}"], "off").sqlstate == "22012"

    def _grant_what_stock_needs(self, judged: list[str]) -> None:
        grant = "UPDATE pg_proc SET proacl = {} WHERE pronamespace = 'pg_catalog'::regnamespace"
        self._prepare(grant.format("'{postgres=X/postgres}'"))
        for _ in range(MOST_GRANTS):
            if not (denied := DENIED.match(self._run(judged, "off").error)):
                return
            acl = f"'{{{READER}=X/postgres}}'"
            self._prepare(f"{grant.format(acl)} AND proname = '{denied[1]}'")

    def _finding(
        self, kind: str, mode: str, judged: list[str], stock: Reply, ours: Reply
    ) -> Finding:
        undo = "ROLLBACK TO run; DEALLOCATE ALL"
        runs = [sql for m in ("off", mode) for sql in (self._opening(m), *judged, undo)]
        return Finding(kind, mode, [*self.sent, *runs], stock, ours)

    def _repeats(self, stock: Reply, judged: list[str]) -> bool:
        """Tell whether stock has one answer. Rolled-back writes and workers can change it."""
        runs = RUNS_WITH_WORKERS if self.draft.is_parallel else 1
        return not any(difference(stock, self._run(judged, "off", PATIENCE)) for _ in range(runs))

    def _is_race(self, judged: list[str], mode: str) -> bool:
        """Tell whether workers reach a planted value only by chance, as stock's may."""
        return self.draft.is_parallel and not all(
            self._run(judged, mode).sqlstate for _ in range(RUNS_WITH_WORKERS)
        )

    def _answer(self, modes: tuple[str, ...]) -> Finding | None:
        reached = self._reached()
        # Without a tracer no row may fail, and no row's number is in a set that is unknown.
        has_tracer = self.draft.plant and self.draft.plant.tracer
        with self._world(World(reached if has_tracer else None)) as script:
            if self.draft.has_least_privileges:
                self._grant_what_stock_needs(script.judged)
            stock = self._stock(script.judged)
            self.is_armed = bool(reached) and any(
                map(self._has_failing_row, self.draft.copies.values())
            )
            for mode in modes:
                ours = self._run(script.judged, mode)
                if ours.sqlstate.startswith("22") and self._is_race(script.judged, mode):
                    continue
                if (kind := difference(stock, ours)) and self._repeats(stock, script.judged):
                    return self._finding(kind, mode, script.judged, stock, ours)
        return None

    def _leak(self, mode: str) -> Finding | None:
        """Change the hidden rows. What stock then shows unchanged, our nodes must too.

        Any plan's own row counts tell something of hidden rows, in stock as well. A rewrite
        gives stock's plan of another spelling, so it has no counts to be compared with. Nor
        are there any where a changed plan scans the table as stock's plan does not.
        """
        self.settings.append(NO_WORKERS)
        self.settings += [f"pg_semijoin.{name} = off" for name in FEATURES if "rewrite" in name]
        seen, shown = [], []
        for shift in (0, HIDDEN_SHIFT):
            with self._world(World(hidden_shift=shift)) as script:
                judged = [EXPLAIN * (sql == script.judged[-1]) + sql for sql in script.judged]
                replies = self._stock(judged), self._run(judged, mode)
                if replies[1].sqlstate:
                    return self._finding(difference(*replies), mode, judged, *replies)
                seen.append(
                    [
                        (_traced(r), json.loads(r.rows[-1][0], object_hook=_without_sizes))
                        for r in replies
                    ]
                )
                shown += [
                    "SAVEPOINT world",
                    *self._finding("", mode, judged, *replies).sent,
                    "ROLLBACK TO world",
                ]
        (stock, ours), (stock_after, ours_after) = seen
        hiding = {c.name.split(".")[-1] for c in self.draft.copies.values() if c.has_hidden_rows}
        stock_scans, our_scans = (_scans(run[1][0]["Plan"], hiding) for run in (stock, ours))
        if stock == stock_after and ours != ours_after and our_scans <= stock_scans:
            return Finding(
                "leak through " + ("calls" if ours[0] != ours_after[0] else "EXPLAIN"), mode, shown
            )
        return None

    def verdict(self, modes: tuple[str, ...] = MODES) -> Finding | None:
        """Find the first difference."""
        draft = self.draft
        hides_rows = any(copy.has_hidden_rows for copy in draft.copies.values())
        can_explain = draft.steps[-1] == "{}" and not draft.counts_calls
        return self._answer(modes) or (self._leak(modes[0]) if hides_rows and can_explain else None)


def _traced(reply: Reply) -> set[int]:
    return {int(notice[4:]) for notice in reply.notices if notice.startswith("row ")}
