"""The generator's database, and running cases in it across crashes."""

from collections.abc import Sequence
from pathlib import Path

from pgsession import CRASH, RESTART_SECONDS, TIMEOUT, Reply, connect

from generator.cases import Case, Message

DATABASE = "regress_generator"
PRELUDE = Path(__file__).parent.with_name("prelude.sql")
SCHEMA = Path(__file__).with_name("schema.sql")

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


def create_database(name: str, schema: Path) -> int:
    """Make it afresh, with the tests' prelude and a script. Give the server's major version."""
    with connect("postgres", wait=RESTART_SECONDS) as admin:
        admin.execute(f"DROP DATABASE IF EXISTS {name} WITH (FORCE)")
        admin.execute(f"CREATE DATABASE {name} TEMPLATE template0 ENCODING 'UTF8' LOCALE 'C'")
    with connect(name) as session:
        for script in (PRELUDE, schema):
            session.execute(script.read_text(encoding="utf-8"))
        return session.version


class Server:
    """Two sessions in a database of our own: one for the cases, one that acts meanwhile."""

    def __init__(self) -> None:
        """Create the database afresh."""
        self.version = create_database(DATABASE, SCHEMA)
        self._open_sessions()

    def _open_sessions(self) -> None:
        # After a crash, the server may take a session before it has noticed, and then end it.
        while True:
            self._session = connect(DATABASE, wait=RESTART_SECONDS)
            self._other = connect(DATABASE, wait=RESTART_SECONDS)
            if self._session.send("SELECT pg_sleep(0.1)").sqlstate != CRASH:
                break
        self._session.execute("LOAD 'pg_semijoin'")

    def _reconnect(self) -> None:
        self._session.close()
        self._other.close()
        self._open_sessions()

    def build(self, statements: Sequence[str]) -> Reply:
        """Replace the schema, unless one of the statements fails."""
        reset = ["RESET ALL", *set_commands(["pg_semijoin.mode = off"])]
        return self._session.send(";\n".join([*reset, *NEW_SCHEMA, *statements]))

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
        return (self._other if message.in_other_session else self._session).send(message.sql)

    def _set_up(self, setup: str) -> None:
        while (ready := self._session.send(setup)).sqlstate in (TIMEOUT, CRASH):
            self._reconnect()
        if ready.sqlstate:
            raise RuntimeError(ready.error)
