"""Tests the oracle: a reply that stock gives only to another spelling must be a failure."""

from collections.abc import Iterator
from typing import NamedTuple

from generator import oracle
from generator.cases import Case
from generator.server import Server
from generator.statement import Statement


class Mistake(NamedTuple):
    """A statement that stock gets right, and a careless rewrite that stands for our reply."""

    name: str
    schema: list[str]
    written: str
    rewritten: str


MISTAKES = (
    Mistake(
        "an error that another join order raises",
        [
            "CREATE TABLE l AS SELECT g % 2 AS kind, (ARRAY['n/a', '1'])[g % 2 + 1] AS code"
            " FROM generate_series(1, 400) g",
            "CREATE TABLE kinds AS SELECT 1 AS kind",
            "CREATE TABLE r AS SELECT g % 9 AS k FROM generate_series(1, 90) g",
            "ANALYZE l, kinds, r",
        ],
        "SELECT count(*) FROM l JOIN kinds USING (kind) JOIN r ON k = code::int",
        "SELECT count(*) FROM (SELECT kind FROM l JOIN r ON k = code::int OFFSET 0) l"
        " JOIN kinds USING (kind)",
    ),
    Mistake(
        "rows that a semi join loses by its collation",
        [
            "CREATE TABLE l AS SELECT (ARRAY['a', 'A', 'b' || g])[g % 3 + 1] AS x"
            " FROM generate_series(1, 900) g",
            "CREATE TABLE r AS SELECT (ARRAY['a', 'A'])[g % 2 + 1] COLLATE caseless AS y"
            " FROM generate_series(1, 200) g",
            "ANALYZE l, r",
        ],
        'SELECT count(*) FROM l WHERE (SELECT count(*) FROM r WHERE y = x COLLATE "C") > 0',
        'SELECT count(*) FROM l JOIN (SELECT min(y COLLATE "C") AS y FROM r) r ON y = x',
    ),
)


def verdicts(server: Server) -> Iterator[tuple[str, bool]]:
    """Tell for each mistake whether it would fail a run."""
    trial = oracle.Trial("on")
    for mistake in MISTAKES:
        built = server.build(mistake.schema)
        cases = [Case(b"", "", Statement(sql)) for sql in (mistake.written, mistake.rewritten)]
        stock, ours = oracle.Trial("off").run(server, cases, [])
        is_sound = not (built.sqlstate or stock.sqlstate)
        yield mistake.name, is_sound and bool(trial.difference(cases[0], stock, ours))
