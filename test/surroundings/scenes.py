"""Where the statements come from. A scene sets the stage, and yields each when its tables exist."""

import re
import subprocess
import tempfile
from collections.abc import Callable, Iterator
from functools import cache, partial
from pathlib import Path
from random import Random

from generator.cases import choose_kinds, make_case
from generator.server import NEW_SCHEMA, SCHEMA, set_commands
from generator.tape import TAPE_LENGTH
from generator.world import make_world
from pglast import split

from surroundings.stage import DATABASE, Stage, new_database

Scene = Callable[[Random], Iterator[tuple[Stage, str]]]

QUERY = re.compile(r"\s*\(*(SELECT|WITH|UPDATE|DELETE)\b")
# What asks about plans, their work, their memory or us has another answer under each mode.
ABOUT_PLANS = "EXPLAIN|explain_under|plan_json|pg_semijoin|pg_stat_|pg_locks|memory|_timestamp\\("
LOGGED = re.compile(r"^/?\*+ QUERY \*+/?\n(.*?)\n/?\*{20,}/?$", re.DOTALL | re.MULTILINE)
COMMENT = re.compile(r"^\s*--.*\n", re.MULTILINE)
# Within a view, no surrounding can put these in order.
OPEN_CHOICE = "LIMIT|DISTINCT ON|row_number"
FIRST_USER_OID = 16384
WORLDS = 8
STATEMENTS_PER_WORLD = 40

# A regression test passes its statements to these helpers, which then only tell us of them.
TELL = "statement: "
HELPERS = f"""
CREATE OR REPLACE FUNCTION rows_under(query text, mode text, OUT result text[]) LANGUAGE plpgsql
  AS $$BEGIN RAISE INFO '{TELL}%', query; result := '{{}}'; END$$;
CREATE OR REPLACE FUNCTION explain_under(options text, query text, mode text, OUT lines text[])
  LANGUAGE plpgsql AS $$BEGIN RAISE INFO '{TELL}%', query; lines := '{{[]}}'; END$$;
SET statement_timeout = '5s'"""
# They make their own database, or test other things than a statement's answer.
NOT_SCENES = ("setup", "traps", "large_queries", "settings", "function_explain")


def _has_one_answer(stage: Stage, sql: str) -> bool:
    """Tell whether it is a query whose functions and views leave its answer fixed."""
    if not QUERY.match(sql):
        return False
    asks = stage.send(
        f"SELECT FROM pg_proc WHERE oid >= {FIRST_USER_OID} AND prosrc ~ '{ABOUT_PLANS}'"
        f" AND strpos($sql${sql}$sql$, proname || '(') > 0 UNION ALL"
        f" SELECT FROM pg_class WHERE oid >= {FIRST_USER_OID} AND relkind = 'v'"
        f" AND strpos($sql${sql}$sql$, relname) > 0 AND pg_get_viewdef(oid) ~ '{OPEN_CHOICE}'"
    )
    return not (asks.rows or re.search(ABOUT_PLANS, sql))


@cache
def _as_sent(test: Path) -> list[str]:
    """Have psql expand a test's variables and includes."""
    new_database()
    with tempfile.NamedTemporaryFile("r", encoding="utf-8") as log:
        files = ["-c", HELPERS, "-f", str(test)]
        command = ["psql", "-X", "-d", DATABASE, "-L", log.name, *files]
        subprocess.run(command, capture_output=True, check=False)
        return LOGGED.findall(log.read())


def _regression_test(test: Path, _: Random) -> Iterator[tuple[Stage, str]]:
    steps, stage, seen = _as_sent(test), Stage(), set()
    for step in steps:
        notices = stage.step(step).notices
        told = [notice.removeprefix(TELL) for notice in notices if notice.startswith(TELL)]
        if told and stage.history[-1] == step:
            stage.history.pop()
        for sql in told:
            if sql not in seen and _has_one_answer(stage, sql):
                seen.add(sql)
                yield stage, sql


def _blocks(cases: Path, _: Random) -> Iterator[tuple[Stage, str]]:
    stage = Stage()
    for path in cases.parent.parent.glob("schema.sql"):
        for step in split(path.read_text(encoding="utf-8"), with_parser=False):
            stage.step(step)
    stage.step("SET statement_timeout = '5s'")
    for block in re.split(r"^(?=-- name:)", cases.read_text(encoding="utf-8"), flags=re.MULTILINE):
        stage.step("BEGIN")
        for step in split(COMMENT.sub("", block), with_parser=False):
            if _has_one_answer(stage, step):
                yield stage, step
            stage.step(step)
        stage.step("ROLLBACK")


def _generated(rng: Random) -> Iterator[tuple[Stage, str]]:
    stage = Stage()
    world = make_world(rng, stage.version, large=rng.random() < 1 / 4)
    stage.step(SCHEMA.read_text(encoding="utf-8"))
    stage.step(";\n".join([*set_commands([]), *NEW_SCHEMA, *world.statements]))
    for _ in range(STATEMENTS_PER_WORLD):
        made = make_case(world, choose_kinds([""]), rng.randbytes(TAPE_LENGTH)).statement
        if QUERY.match(made.sql) and not made.before:
            yield stage, made.sql


def list_scenes() -> dict[str, Scene]:
    """Name each scene."""
    scenes: dict[str, Scene] = {}
    for test in sorted(Path("sql").glob("*.sql")):
        if test.stem not in NOT_SCENES:
            scenes[f"sql/{test.stem}"] = partial(_regression_test, test)
    for cases in sorted(Path("test").glob("*/cases/*.sql")):
        scenes[f"{cases.parts[1]}/{cases.stem}"] = partial(_blocks, cases)
    return scenes | {f"generator/{number}": _generated for number in range(WORLDS)}
