"""The generator's database, and running cases in it across crashes."""

import time
from collections.abc import Sequence
from pathlib import Path

import psycopg

from generator.cases import Case, Message
from generator.reply import CRASH, TIMEOUT, Reply, Session, send

DATABASE = "regress_generator"
PRELUDE = Path(__file__).parent.with_name("prelude.sql")
SCHEMA = Path(__file__).with_name("schema.sql")
RESTART_SECONDS = 120

NEW_SCHEMA = (
    "DROP SCHEMA IF EXISTS world CASCADE",
    "CREATE SCHEMA world",
    "GRANT USAGE ON SCHEMA world TO PUBLIC",
)
BASE_SETTINGS = (
    "search_path = world, public",
    "jit = off",
    "max_parallel_workers_per_gather = 0",
    "generator.level = 1",
)


def set_commands(settings: Sequence[str]) -> list[str]:
    """Turn settings into statements, those that every case needs first."""
    return [f"SET {setting}" for setting in (*BASE_SETTINGS, *settings)]


def connect(database: str) -> Session:
    """Connect, waiting for the server to recover if it has crashed."""
    deadline = time.monotonic() + RESTART_SECONDS
    while True:
        try:
            return psycopg.connect(dbname=database, autocommit=True, client_encoding="UTF8")
        except psycopg.OperationalError:
            if time.monotonic() > deadline:
                raise
            time.sleep(0.1)


def require(connection: Session, sql: str) -> Reply:
    """Send a message that must succeed."""
    reply = send(connection, sql)
    if reply.sqlstate:
        message = f"{reply.error}, in:\n{sql}"
        raise RuntimeError(message)
    return reply


class Server:
    """Two sessions in a database of our own: one for the cases, one that acts meanwhile."""

    def __init__(self) -> None:
        """Create the database afresh."""
        with connect("postgres") as admin:
            require(admin, f"DROP DATABASE IF EXISTS {DATABASE} WITH (FORCE)")
            require(
                admin, f"CREATE DATABASE {DATABASE} TEMPLATE template0 ENCODING 'UTF8' LOCALE 'C'"
            )
        self._open_sessions()
        for script in (PRELUDE, SCHEMA):
            require(self._session, script.read_text(encoding="utf-8"))
        self.version = self._session.info.server_version // 10000

    def _open_sessions(self) -> None:
        # After a crash, the server may take a session before it has noticed, and then end it.
        while True:
            self._session, self._other = connect(DATABASE), connect(DATABASE)
            if send(self._session, "SELECT pg_sleep(0.1)").sqlstate != CRASH:
                break
        require(self._session, "LOAD 'pg_semijoin'")

    def _reconnect(self) -> None:
        self._session.close()
        self._other.close()
        self._open_sessions()

    def build(self, statements: Sequence[str]) -> Reply:
        """Replace the schema, unless one of the statements fails."""
        reset = ["RESET ALL", *set_commands(["pg_semijoin.mode = off"])]
        return send(self._session, ";\n".join([*reset, *NEW_SCHEMA, *statements]))

    def run(self, cases: Sequence[Case], settings: Sequence[str], prefix: str = "") -> list[Reply]:
        """Run cases, each with the prefix before its statement."""
        setup = "; ".join(["RESET ALL", *set_commands(settings)])
        replies: list[Reply] = []
        self._set_up(setup)
        for case in cases:
            steps = [(message, self._send(message)) for message in case.messages(prefix)]
            reply = next(reply for message, reply in steps if message.is_judged)
            replies.append(reply)
            # On a busy machine, a timeout can hit even a rollback.
            if reply.sqlstate == CRASH or any(r.sqlstate for m, r in steps if not m.is_judged):
                self._reconnect()
                self._set_up(setup)
        return replies

    def _send(self, message: Message) -> Reply:
        return send(self._other if message.in_other_session else self._session, message.sql)

    def _set_up(self, setup: str) -> None:
        while (ready := send(self._session, setup)).sqlstate in (TIMEOUT, CRASH):
            self._reconnect()
        if ready.sqlstate:
            raise RuntimeError(ready.error)
