"""Put a switch on each guard in a copy of the source, and list the guards.

usage: instrument.py SOURCE_DIRECTORY

A guard is one alternative of a condition that leads to a refusal, or to the
cautious answer of a function in proofs.txt. Those in exempt.txt are left out.
It is a guard of cost if the refusal's kind is COST or SETTING, or if it is in
costs.txt, and else one of correctness.

Each line of the list is NUMBER CHECKSUM KIND NAME.  The checksum is of the name
alone, so a sample by it does not shift when other guards come and go.
"""

import re
import sys
import zlib
from collections.abc import Iterator
from fnmatch import fnmatchcase
from pathlib import Path
from typing import NamedTuple

HERE = Path(__file__).parent
COMMENT = re.compile(r"/\*.*?\*/", re.DOTALL)
NOT_CODE = re.compile(r"/\*.*?\*/|\"(?:\\.|[^\"\\])*\"|'(?:\\.|[^'\\])'", re.DOTALL)
FUNCTION = re.compile(r"^(\w+)\([^;{]*\)\n\{\n.*?^\}", re.DOTALL | re.MULTILINE)
# What follows an if: a block with none inside it, or one statement.
BODY = re.compile(r"\s*(\{[^{}]*\}|[^{};]*;)")
REFUSAL = re.compile(r"(?<![=!]= )\bSJ_REFUSE_(\w+)")
COST_REASON = re.compile(r'^SJ_REASON\((\w+),\s*"\w+",\s*(?:COST|SETTING),', re.MULTILINE)


class Guard(NamedTuple):
    """A stretch of a file that is true, or for negated false, when the guard fires."""

    start: int
    end: int
    negated: bool
    refusals: set[str]
    name: str


def read_list(name: str) -> list[str]:
    """Read the lines of a file here, without comments."""
    lines = (HERE / name).read_text(encoding="utf-8").splitlines()
    return [line for line in lines if line and not line.startswith("#")]


def matching(patterns: list[str], guard: Guard) -> set[str]:
    """Find the patterns that fit a guard's name."""
    return {each for each in patterns if fnmatchcase(guard.name, each.replace("[", "[[]"))}


def outermost(code: str, start: int) -> Iterator[int]:
    """Yield the positions outside inner parentheses, up to the expression's end."""
    depth = 0
    for at in range(start, len(code)):
        depth -= code[at] == ")"
        if depth <= 0:
            yield at
        if depth < 0 or code[at] == ";":
            return
        depth += code[at] == "("


def operands(code: str, start: int, operator: str) -> list[tuple[int, int]]:
    """Split the expression at start by && or ||, if that is what binds it last."""
    *positions, end = outermost(code, start)
    looser = ("?", "||") if operator == "&&" else ("?",)
    if any(code.startswith(looser, at) for at in positions):
        return [(start, end)]
    cuts = [at for at in positions if code.startswith(operator, at)]
    return list(zip([start, *(cut + 2 for cut in cuts)], [*cuts, end], strict=True))


def conditions(
    code: str, function: re.Match[str], cautious: str
) -> Iterator[tuple[int, int, bool, set[str]]]:
    """Find the guards of one function."""
    for keyword in re.compile(r"\bif \(|\breturn ").finditer(code, *function.span()):
        if keyword[0] == "if (":
            parts = operands(code, keyword.end(), "||")
            body = BODY.match(code, parts[-1][1] + 1)
            if not body or "if (" in body[1]:
                continue
            refusals = set(REFUSAL.findall(body[1]))
            if refusals or (cautious and cautious in body[1]):
                yield from ((*part, False, refusals) for part in parts)
        elif cautious in ("return true;", "return false;"):
            negated = cautious == "return false;"
            parts = operands(code, keyword.end(), "&&" if negated else "||")
            if len(parts) > 1:
                yield from ((*part, negated, set()) for part in parts)


def find_guards(text: str, file: str, proofs: dict[str, str]) -> Iterator[Guard]:
    """Find the guards of one file, crossing the functions that have any off the proofs."""
    code = NOT_CODE.sub(lambda found: " " * len(found[0]), text)
    for function in FUNCTION.finditer(code):
        place = f"{file} {function[1]}"
        for start, end, negated, refusals in conditions(code, function, proofs.get(place, "")):
            proofs.pop(place, None)
            name = f"{place}: {' '.join(COMMENT.sub('', text[start:end]).split())}"
            yield Guard(start, end, negated, refusals, name)


def instrument(path: Path, guards: list[Guard], first_number: int) -> None:
    """Wrap a file's guards, which are in order."""
    text = path.read_text(encoding="utf-8")
    for number, guard in reversed(list(enumerate(guards, first_number))):
        sign = "!" if guard.negated else ""
        wrapped = f" {sign}SJ_GUARD({number}, {sign}({text[guard.start : guard.end]})) "
        text = text[: guard.start] + wrapped + text[guard.end :]
    first = '#include "postgres.h"\n'
    path.write_text(text.replace(first, f'{first}#include "switch.h"\n'), encoding="utf-8")


def main(directory: str) -> None:
    """Print each guard's number, checksum, kind and name."""
    proofs = dict(line.split(": ") for line in read_list("proofs.txt"))
    exempt, cheap = read_list("exempt.txt"), read_list("costs.txt")
    stale = {*exempt, *cheap}
    reasons = "".join(path.read_text(encoding="utf-8") for path in Path(directory).rglob("*.def"))
    costs = set(COST_REASON.findall(reasons))
    count = 0
    for path in sorted(Path(directory).rglob("*.c")):
        guards = []
        file = str(path.relative_to(directory))
        for guard in find_guards(path.read_text(encoding="utf-8"), file, proofs):
            exemptions = matching(exempt, guard)
            stale -= exemptions | matching(cheap, guard)
            if not exemptions:
                guards.append(guard)
        instrument(path, guards, count + 1)
        for guard in guards:
            count += 1
            saves_work = matching(cheap, guard) or (guard.refusals and guard.refusals <= costs)
            kind = "cost" if saves_work else "correctness"
            sys.stdout.write(f"{count} {zlib.crc32(guard.name.encode())} {kind} {guard.name}\n")
    if proofs or stale:
        sys.exit("\n  ".join(["Listed in test/guards, but not in the source:", *proofs, *stale]))


if __name__ == "__main__":
    main(*sys.argv[1:])
