"""Sessions for the tests and the benchmarks, with every value left as the text that was sent.

A cursor would convert the values, and lose the difference between 1.0 and 1.00 or fail on
a date that Python cannot hold. It also drops the results that came before an error. So this
uses psycopg's wrapper of libpq.
"""

import json
import subprocess
import time
from dataclasses import dataclass, field
from functools import cached_property
from select import select
from typing import Any

import psycopg
from psycopg.pq import DiagnosticField, ExecStatus, TransactionStatus
from psycopg.pq.abc import PGresult

# Values of Reply.sqlstate. CRASH is for any loss of the connection.
CRASH = "crash"
TIMEOUT = "57014"

# How long a server may take to recover from a crash.
RESTART_SECONDS = 120

Row = tuple[bytes, ...]
# A column's name, type and modifier, and the table and column that it comes from.
Column = tuple[bytes | None, int, int, int, int]


class SessionError(Exception):
    """What was asked of the server could not be done."""


class DisconnectedError(SessionError):
    """The connection was refused or lost."""


class SqlError(SessionError):
    """A statement failed."""


class StatementTimeoutError(SqlError):
    """A statement ran into its time limit."""


@dataclass
class Reply:
    """The results of one or more statements, up to the first error.

    Rows are read only on demand, so that is no part of the time that they took to arrive.
    """

    completed: list[PGresult] = field(default_factory=list)
    notices: list[str] = field(default_factory=list)
    sqlstate: str = ""
    error: str = ""
    seconds: float = 0

    @property
    def tags(self) -> list[bytes]:
        """List each statement's command tag."""
        return [result.command_status or b"" for result in self.completed]

    @property
    def columns(self) -> list[Column]:
        """List the columns of all the results."""
        return [
            (each.fname(n), each.ftype(n), each.fmod(n), each.ftable(n), each.ftablecol(n))
            for each in self.completed
            for n in range(each.nfields)
        ]

    @cached_property
    def results(self) -> list[list[Row]]:
        """List the rows of each statement that returns rows."""
        return [_rows(result) for result in self.completed if result.status == ExecStatus.TUPLES_OK]

    @property
    def rows(self) -> list[Row]:
        """List the rows of all the results."""
        return [row for result in self.results for row in result]

    def lines(self) -> list[str]:
        """List the last statement's rows, with fields separated by "|"."""
        return [b"|".join(row).decode() for row in _rows(self.completed[-1])]

    def text(self) -> str:
        """Join the first column's values, which for EXPLAIN gives the plan."""
        return b"\n".join(row[0] for row in self.rows).decode()


def _rows(result: PGresult) -> list[Row]:
    rows, get = range(result.ntuples), result.get_value
    columns = [
        [b"NULL" if (value := get(row, n)) is None else bytes(value) for row in rows]
        for n in range(result.nfields)
    ]
    return list(zip(*columns, strict=True)) if columns else [() for _ in rows]


class Session:
    """One backend."""

    def __init__(self, connection: psycopg.Connection[Any]) -> None:
        """Use a connection from connect(), or watch one that belongs to an ORM."""
        self.connection = connection
        self.version = connection.info.server_version // 10000
        # The notices since send() was last called.
        self.notices: list[str] = []
        connection.add_notice_handler(lambda note: self.notices.append(note.message_primary or ""))

    def __enter__(self) -> "Session":
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        """Disconnect."""
        self.connection.close()

    def in_transaction(self) -> bool:
        """Tell whether a transaction block is open, failed or not."""
        status = self.connection.info.transaction_status
        return status in (TransactionStatus.INTRANS, TransactionStatus.INERROR)

    def send(self, sql: str) -> Reply:
        """Send one message, which may fail."""
        reply, message = Reply(), sql.encode()
        self.notices = reply.notices
        start = time.perf_counter()
        try:
            self.connection.pgconn.send_query(message)
            self._receive(reply)
        except psycopg.OperationalError as error:
            reply.sqlstate, reply.error = CRASH, reply.error or str(error)
        except KeyboardInterrupt:
            self.connection.cancel()
            self._receive(reply)
            raise
        reply.seconds = time.perf_counter() - start
        if self.connection.closed:
            reply.sqlstate = CRASH
        return reply

    def _receive(self, reply: Reply) -> None:
        """Wait in Python and not in libpq, so that other threads and Ctrl-C can act."""
        pgconn = self.connection.pgconn
        socket = [pgconn.socket]
        while pgconn.flush():
            select(socket, socket, [])
        while True:
            while pgconn.is_busy():
                select(socket, [], [])
                pgconn.consume_input()
            if (result := pgconn.get_result()) is None:
                return
            if result.status == ExecStatus.FATAL_ERROR:
                field = result.error_field
                reply.sqlstate = (field(DiagnosticField.SQLSTATE) or b"").decode() or CRASH
                reply.error = (field(DiagnosticField.MESSAGE_PRIMARY) or b"").decode()
            else:
                reply.completed.append(result)

    def execute(self, sql: str) -> Reply:
        """Send one message, which must succeed."""
        reply = self.send(sql)
        if reply.sqlstate:
            kinds = {CRASH: DisconnectedError, TIMEOUT: StatementTimeoutError}
            raise kinds.get(reply.sqlstate, SqlError)(f"{reply.error}\nin: {sql:.2000}")
        return reply

    def value(self, sql: str) -> str:
        """Return the result of a query for one value, or "" for no row."""
        return "\n".join(self.execute(sql).lines())

    def json(self, sql: str) -> Any:
        """Return the decoded result of a query for one JSON value."""
        return json.loads(self.value(sql))

    def roll_back(self) -> None:
        """End the transaction, whose own time limit may hit the first attempt."""
        while self.send("ROLLBACK").sqlstate == TIMEOUT:
            pass


def connect(
    database: str | None = None, host: str | None = None, port: int | None = None, wait: float = 0
) -> Session:
    """Connect, trying again for so many seconds. The environment supplies what is left out."""
    deadline = time.monotonic() + wait
    while True:
        try:
            return Session(
                psycopg.connect(
                    dbname=database, host=host, port=port, autocommit=True, client_encoding="UTF8"
                )
            )
        except psycopg.OperationalError as error:
            if time.monotonic() > deadline:
                raise DisconnectedError(str(error)) from error
            time.sleep(0.1)


def run_script(database: str, script: str) -> None:
    """Run a psql script on a connection of its own, stopping at an error."""
    command = ["psql", "-X", "-q", "-v", "ON_ERROR_STOP=1", "-d", database]
    done = subprocess.run(command, input=script, text=True, capture_output=True, check=False)
    if done.returncode != 0:
        raise SqlError(done.stderr)
