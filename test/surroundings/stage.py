"""A session in a fresh database, which remembers how it came to its state."""

from pathlib import Path

from generator.server import create_database
from pgsession import CRASH, RESTART_SECONDS, Reply, connect

DATABASE = "regress_around"
TEMPLATE = f"{DATABASE}_template"
SCHEMA = Path(__file__).with_name("schema.sql")
START = "LOAD 'pg_semijoin'; SET jit = off; SET max_parallel_workers_per_gather = 0"


class CrashError(Exception):
    """The session is gone, and its state with it."""


def make_template() -> int:
    """Make the database that each stage copies, and give the server's major version."""
    return create_database(TEMPLATE, SCHEMA)


def new_database() -> None:
    """Replace the database, and drop the roles that an earlier scene left."""
    with connect("postgres", wait=RESTART_SECONDS) as admin:
        admin.execute(f"DROP DATABASE IF EXISTS {DATABASE} WITH (FORCE)")
        roles = "SELECT rolname FROM pg_roles WHERE rolname ~ '^regress_(?!around|generator)'"
        for (role,) in admin.execute(roles).rows:
            admin.send(f"DROP ROLE {role.decode()}")
        admin.execute(f"CREATE DATABASE {DATABASE} TEMPLATE {TEMPLATE}")


class Stage:
    """Where a scene's statements run, and the cases made from them."""

    def __init__(self) -> None:
        """Start in an empty database."""
        new_database()
        self.session = connect(DATABASE)
        self.version = self.session.version
        self.history: list[str] = []
        self._history_at_begin = 0
        self.step(START)

    def __del__(self) -> None:
        """Hang up."""
        self.session.close()

    def send(self, sql: str) -> Reply:
        """Send a message that the history need not have."""
        reply = self.session.send(sql)
        if reply.sqlstate == CRASH:
            raise CrashError
        return reply

    def step(self, sql: str) -> Reply:
        """Run a scene's statement. As in the tests, its error does not end a transaction."""
        is_control = sql.lstrip().upper().startswith(("ROLLBACK", "COMMIT", "SAVEPOINT", "RELEASE"))
        is_guarded = self.session.in_transaction() and not is_control
        if not self.session.in_transaction():
            self._history_at_begin = len(self.history)
        if is_guarded:
            self.send("SAVEPOINT step")
        reply = self.send(f"{sql}\n; RELEASE step" if is_guarded else sql)
        if reply.sqlstate and is_guarded:
            self.send("ROLLBACK TO step; RELEASE step")
        elif not reply.sqlstate:
            self.history.append(sql)
        if reply.tags == [b"ROLLBACK"] and not self.session.in_transaction():
            del self.history[self._history_at_begin :]
        return reply
