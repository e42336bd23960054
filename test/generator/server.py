"""The generator's database, and running cases in it across crashes."""

import time
from collections.abc import Sequence
from pathlib import Path

from generator.cases import Case
from generator.wire import Connection, ConnectionLostError, Reply, row_values

DATABASE = "regress_generator"
PRELUDE = Path(__file__).with_name("prelude.sql")
CRASH = "crash"
TIMEOUT = "57014"
RESTART_SECONDS = 120

NEW_SCHEMA = (
    "DROP SCHEMA IF EXISTS world CASCADE",
    "CREATE SCHEMA world",
    "GRANT USAGE ON SCHEMA world TO PUBLIC",
)
BASE_SETTINGS = ("search_path = world, public", "jit = off", "max_parallel_workers_per_gather = 0")


def set_commands(settings: Sequence[str]) -> list[str]:
    """Turn settings into statements, those that every case needs first."""
    return [f"SET {setting}" for setting in (*BASE_SETTINGS, *settings)]


class Server:
    """A session in a database of our own."""

    def __init__(self) -> None:
        """Create the database afresh."""
        admin = Connection("postgres")
        admin.require(f"DROP DATABASE IF EXISTS {DATABASE} WITH (FORCE)")
        admin.require(f"CREATE DATABASE {DATABASE} TEMPLATE template0 ENCODING 'UTF8' LOCALE 'C'")
        admin.close()
        self._connect()
        self._session.require(PRELUDE.read_text(encoding="utf-8"))
        number = self._session.require("SHOW server_version_num").rows[0]
        self.version = int(row_values(number)[0]) // 10000

    def _connect(self) -> None:
        """Connect, waiting for the server to recover if it has crashed."""
        deadline = time.monotonic() + RESTART_SECONDS
        while True:
            try:
                self._session = Connection(DATABASE)
                self._session.require("LOAD 'pg_semijoin'")
            except ConnectionLostError:
                if time.monotonic() > deadline:
                    raise
                time.sleep(0.1)
            else:
                return

    def build(self, statements: Sequence[str]) -> Reply:
        """Replace the schema, unless one of the statements fails."""
        reset = ["RESET ALL", *set_commands(["pg_semijoin.mode = off"])]
        return self._session.send(";\n".join([*reset, *NEW_SCHEMA, *statements]))

    def run(self, cases: Sequence[Case], settings: Sequence[str], prefix: str = "") -> list[Reply]:
        """Run cases. One that loses the connection gets CRASH for its SQLSTATE."""
        setup = "; ".join(["RESET ALL", *set_commands(settings)])
        replies: list[Reply] = []
        while len(replies) < len(cases):
            scripts = [case.messages(prefix) for case in cases[len(replies) :]]
            try:
                if self._run_scripts(setup, scripts, replies):
                    continue
            except ConnectionLostError as error:
                replies.append(Reply(sqlstate=CRASH, error=str(error)))
            self._session.close()
            self._connect()
        return replies

    def _run_scripts(self, setup: str, scripts: list[list[str]], replies: list[Reply]) -> bool:
        """Add a reply for each script, unless a timeout leaves the session in an unknown state.

        On a busy machine, one can hit even the settings or a rollback.
        """
        ready = self._session.send(setup)
        if ready.sqlstate == TIMEOUT:
            return False
        if ready.sqlstate:
            raise RuntimeError(ready.error)

        stream = self._session.pipeline([text for script in scripts for text in script])
        for script in scripts:
            reply, *cleanup = (next(stream) for _ in script)
            replies.append(reply)
            if any(step.sqlstate for step in cleanup):
                return False
        return True
