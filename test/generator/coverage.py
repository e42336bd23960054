"""Counts how often each feature applied, so that a run cannot pass by doing nothing."""

import re
from collections import Counter
from collections.abc import Iterator

from pgsession import Reply

from generator.cases import Case
from generator.settings import FEATURES

DECISION = re.compile(r"^pg_semijoin: (\w+) (?:applied|declined: (\w+))$", re.MULTILINE)

# The properties of a join node, which stand between its name and its children.
JOIN_NODE = re.compile(r"(?:Parallel )?Custom Scan \(SemiJoin\).*?(?=->|\Z)", re.DOTALL)
JOIN_FORMS = {
    "semi join": re.compile(r"Join Type: Semi"),
    "anti join": re.compile(r"Join Type: Anti"),
    "left side built": re.compile(r"Build Side: Left"),
    "right side built": re.compile(r"Build Side: Right"),
    "residual": re.compile(r"Residual:"),
    "witnesses": re.compile(r"Witnesses:"),
    "NULL-aware key": re.compile(r"Null-Aware Cond:"),
    "recheck": re.compile(r"Recheck:"),
    "key filter skipped rows": re.compile(r"Rows Skipped by Key Filter: [1-9]"),
    "stopped early": re.compile(r"Stopped Early: true"),
    "rescanned": re.compile(r"loops=(?!1\))"),
    "spilled": re.compile(r"Batches: (?:[2-9]|1\d)"),
    "parallel": re.compile(r"\AParallel"),
    "parallel and spilled": re.compile(r"\AParallel.*Batches: (?:[2-9]|1\d)", re.DOTALL),
}
KEYS_FORMS = {
    "keys from a hash table": re.compile(r"Keys From: .*SubPlan.*\n *Runs by Keys: [1-9]"),
    "keys from a subquery's table": re.compile(r"Keys From: .*a table.*\n *Runs by Keys: [1-9]"),
    "keys skipped partitions": re.compile(r"Partitions Skipped: [1-9]"),
    "keys chose a scan's pages": re.compile(r"Scans by Index: [1-9]"),
    "an index scan sought a key": re.compile(r"Index Seeks: [1-9]"),
}

# Likewise for the nodes that spare a subquery its reruns.
LOOKUP_NODE = re.compile(r"Custom Scan \((?:Lookup|Result Cache)\).*?(?=->|\Z)", re.DOTALL)
LOOKUP_FORMS = {
    "lookup probed": re.compile(r"Probes: [1-9]"),
    "lookup by several keys": re.compile(r"Lookup Key: .*, "),
    "lookup by a NULL-safe key": re.compile(r"Lookup Key: .*IS NOT DISTINCT FROM"),
    "lookup of witnesses": re.compile(r"Lookup Keeps:"),
    "lookup built again": re.compile(r"Builds: (?:[2-9]|1\d)"),
    "NOT IN probed an index": re.compile(r"Index Probes: [1-9]"),
    "cached result used": re.compile(r"Cache Hits: [1-9]"),
}


class Coverage:
    """What a run has exercised. Each count is of queries."""

    def __init__(self) -> None:
        """Start from nothing."""
        self.queries: Counter[str] = Counter()
        self.kinds: Counter[tuple[str, str]] = Counter()
        self.applied: Counter[tuple[str, str]] = Counter()
        self.declined: Counter[tuple[str, str]] = Counter()
        self.forms: Counter[str] = Counter()

    def note_case(self, case: Case, stock: Reply) -> None:
        """Count a case that will be compared."""
        self.queries["compared"] += 1
        self.queries["  of which stock returns rows for"] += any(stock.results)
        self.queries["  of which stock raises an error for"] += bool(stock.error)
        self.kinds[case.kind, "compared"] += 1
        self.kinds[case.kind, "error"] += bool(stock.error)

    def note_decisions(self, case: Case, mode: str, reply: Reply) -> None:
        """Read the decision log that came with a reply."""
        decisions = set(DECISION.findall("\n".join(reply.notices)))
        self.applied.update((feature, mode) for feature, reason in decisions if not reason)
        if mode == "force":
            self.declined.update((feature, reason) for feature, reason in decisions if reason)
            self.kinds[case.kind, "changed"] += any(not reason for _, reason in decisions)

    def note_plan(self, reply: Reply) -> None:
        """Read the output of EXPLAIN ANALYZE."""
        self.queries["  of which also explained"] += 1
        for node, forms in ((JOIN_NODE, JOIN_FORMS), (LOOKUP_NODE, LOOKUP_FORMS)):
            nodes = node.findall(reply.text())
            self.forms.update(
                name for name, pattern in forms.items() if any(map(pattern.search, nodes))
            )
        self.forms.update(name for name, form in KEYS_FORMS.items() if form.search(reply.text()))

    def missing(self) -> list[str]:
        """List the features and forms that never applied."""
        return [feature for feature in FEATURES if not self.applied[feature, "force"]] + [
            form for form in JOIN_FORMS | LOOKUP_FORMS | KEYS_FORMS if not self.forms[form]
        ]

    def report(self) -> Iterator[str]:
        """Lay the counts out."""
        for name, count in self.queries.items():
            yield f"{name:<56}{count:>9}"
        yield f"\n{'kind of statement':<38}{'compared':>9}{'errors':>9}{'changed':>9}"
        for kind in sorted({kind for kind, _ in self.kinds}):
            counts = (self.kinds[kind, what] for what in ("compared", "error", "changed"))
            yield f"  {kind:<36}{''.join(f'{count:>9}' for count in counts)}"
        yield f"\n{'applied under':<47}{'on':>9}{'force':>9}"
        for feature in FEATURES:
            on, force = (self.applied[feature, mode] for mode in ("on", "force"))
            yield f"  {feature:<45}{on:>9}{force:>9}"
        yield "\nin the plans that were explained"
        for form in JOIN_FORMS | LOOKUP_FORMS | KEYS_FORMS:
            yield f"  {form:<54}{self.forms[form]:>9}"
        yield "\ndeclined under force"
        for (feature, reason), count in sorted(self.declined.items()):
            yield f"  {f'{feature}: {reason}':<54}{count:>9}"
