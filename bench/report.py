"""Markdown tables, printed a row at a time, and the targets in them."""

import sys
from dataclasses import dataclass, field

Cell = str | tuple[str, bool | None]
"""Text, or a target and whether it was met: None if a time limit hides that."""

VERDICTS = {True: "met", False: "MISSED", None: "unknown"}
ROWS_DIFFER = "DIFFERENT"


def progress(message: str) -> None:
    """Tell the user what is taking time, outside the report."""
    print(f"... {message}", file=sys.stderr, flush=True)


def duration(seconds: float) -> str:
    """Format a time to about three digits."""
    if seconds >= 1:
        return f"{seconds:.3g} s"
    decimals = sum(seconds < bound for bound in (0.1, 0.01, 0.001))
    return f"{seconds * 1000:.{decimals}f} ms"


def times(ratio: float) -> str:
    """Format a ratio."""
    return f"{ratio:.{0 if ratio >= 100 else 1 if ratio >= 10 else 2}f}x"


def size(kilobytes: float) -> str:
    """Format an amount of memory or disk."""
    return f"{kilobytes / 1024:.1f} MB" if kilobytes >= 1024 else f"{kilobytes:.0f} kB"


def at_least(ratio: float, target: float, *, lower_bound: bool = False) -> Cell:
    """Judge a ratio that should be high; a lower bound can only meet a target."""
    return f">= {target:g}x", ratio >= target or (None if lower_bound else False)


def at_most(ratio: float, target: float, *, lower_bound: bool = False) -> Cell:
    """Judge a ratio that should be low; a lower bound can only miss a target."""
    return f"<= {target:g}x", ratio <= target and (None if lower_bound else True)


@dataclass
class Report:
    """Everything printed so far, and the count of each outcome."""

    jit: str = "off"
    lines: list[str] = field(default_factory=list)
    verdicts: list[bool | None] = field(default_factory=list)
    mismatches: int = 0
    failures: int = 0
    _heading: list[str] = field(default_factory=list)
    _widths: list[int] = field(default_factory=list)

    def text(self, *lines: str) -> None:
        """Add lines as they are."""
        self.lines.extend(lines)
        print(*lines, sep="\n", flush=True)

    def table(self, title: str, *columns: str) -> None:
        """Begin a table, which appears with its first row."""
        self._widths = [max(len(column), 9) for column in columns]
        self._widths[0] = max(self._widths[0], 28)
        rule = ["-" * width for width in self._widths]
        title = f"### {title}; JIT {self.jit} unless a case sets it"
        self._heading = ["", title, "", self._line(list(columns)), self._line(rule)]

    def row(self, *cells: Cell) -> None:
        """Add a row to the current table."""
        self.verdicts += [cell[1] for cell in cells if isinstance(cell, tuple)]
        self.mismatches += ROWS_DIFFER in cells
        texts = [c if isinstance(c, str) else f"{c[0]}: {VERDICTS[c[1]]}" for c in cells]
        self.text(*self._heading, self._line(texts))
        self._heading = []

    def failure(self, what: str, error: Exception) -> None:
        """Note a measurement that an error cut short."""
        self.failures += 1
        self.text("", f"FAILED {what}: {error}")

    def summary(self) -> str:
        """Return the closing line."""
        met, missed, unknown = (self.verdicts.count(verdict) for verdict in VERDICTS)
        return (
            f"Targets: {met} met, {missed} missed, {unknown} unknown. "
            f"Queries with different rows: {self.mismatches}. Errors: {self.failures}."
        )

    def _line(self, texts: list[str]) -> str:
        padded = (text.ljust(width) for text, width in zip(texts, self._widths, strict=True))
        return f"| {' | '.join(padded)} |"
