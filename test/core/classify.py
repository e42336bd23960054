"""Tell harmless differences between two runs of pg_regress from real ones.

usage: classify.py STOCK_RESULTS OUR_RESULTS

A plan may differ, and so may the order of rows that the query does not order.
Anything else is printed, and makes the exit status 1.
"""

import difflib
import re
import sys
from collections import Counter
from pathlib import Path
from typing import NamedTuple

# A result as psql prints it: a header, a rule, the rows, and their count.
TABLE = re.compile(r"^( .*)\n-{3,}(?:\+-+)*\n((?:.*\n)*?)\(\d+ rows?\)\n", re.MULTILINE)
# Some tests pass EXPLAIN through a function, to mask what varies.
PLAN_HEADER = re.compile(r" *(QUERY PLAN|explain_\w+) *")
PARENTHESES = re.compile(r"\([^()]*\)")


class Result(NamedTuple):
    """A table, with all the output between it and the one before."""

    before: str
    header: str
    rows: list[str]

    def is_ordered(self) -> bool:
        """Tell whether the statement has an ORDER BY outside all parentheses."""
        statement = re.sub(r"--.*", "", self.before).rstrip("; \n").rpartition(";\n")[2]
        while PARENTHESES.search(statement):
            statement = PARENTHESES.sub("", statement)
        return re.search(r"order\s+by", statement, re.IGNORECASE) is not None

    def lines(self) -> list[str]:
        """Give the text back, for a diff."""
        return [*self.before.splitlines(), self.header, *self.rows]


def read_results(path: Path) -> list[Result]:
    """Split a test's output at its tables."""
    text = path.read_text(encoding="utf-8", errors="replace") if path.exists() else ""
    results = []
    end = 0
    for table in TABLE.finditer(text):
        results.append(Result(text[end : table.start()], table[1], table[2].splitlines()))
        end = table.end()
    return [*results, Result(text[end:], "", [])]


def classify(stock: Result, ours: Result) -> str:
    """Name the way in which two results differ."""
    if stock == ours:
        return "same"
    if stock.before != ours.before or stock.header.split() != ours.header.split():
        return "real"
    if PLAN_HEADER.fullmatch(stock.header):
        return "plan"
    if sorted(stock.rows) == sorted(ours.rows) and not stock.is_ordered():
        return "row order"
    return "real"


def compare_test(stock_path: Path, our_path: Path) -> Counter[str]:
    """Count the kinds of result in one test, and print the real differences."""
    stock, ours = read_results(stock_path), read_results(our_path)
    if len(stock) != len(ours):
        stock, ours = (
            [Result("\n".join(line for result in run for line in result.lines()), "", [])]
            for run in (stock, ours)
        )
    kinds: Counter[str] = Counter()
    for a, b in zip(stock, ours, strict=True):
        kind = classify(a, b)
        kinds[kind] += 1
        if kind == "real":
            diff = difflib.unified_diff(
                a.lines(), b.lines(), str(stock_path), str(our_path), n=8, lineterm=""
            )
            sys.stdout.writelines(f"{line}\n" for line in diff)
    return kinds


def main(stock_directory: str, our_directory: str) -> int:
    """Compare every test."""
    total: Counter[str] = Counter()
    for path in sorted(Path(stock_directory).glob("*.out")):
        total += compare_test(path, Path(our_directory, path.name))
    sys.stdout.write(
        f"{total.total()} results: {total['same']} the same, {total['plan']} with another plan, "
        f"{total['row order']} with unordered rows in another order, "
        f"{total['real']} really different\n"
    )
    return 1 if total["real"] or not total["same"] else 0


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
