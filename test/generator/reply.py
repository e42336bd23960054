"""What the server said to one message, with every value left as the text that it sent."""

from dataclasses import dataclass, field
from typing import Any

import psycopg
from psycopg.pq import DiagnosticField, ExecStatus
from psycopg.pq.abc import PGresult

CRASH = "crash"
TIMEOUT = "57014"

Session = psycopg.Connection[tuple[Any, ...]]
Row = tuple[bytes, ...]
# A column's name, type and modifier, and the table and column that it comes from.
Column = tuple[bytes | None, int, int, int, int]


@dataclass
class Reply:
    """The results of one or more statements, up to the first error."""

    columns: list[Column] = field(default_factory=list)
    results: list[list[Row]] = field(default_factory=list)
    tags: list[bytes] = field(default_factory=list)
    notices: list[str] = field(default_factory=list)
    sqlstate: str = ""
    error: str = ""

    @property
    def rows(self) -> list[Row]:
        """List the rows of all the results."""
        return [row for result in self.results for row in result]

    def text(self) -> str:
        """Join the first column's values, which for EXPLAIN gives the plan."""
        return b"\n".join(row[0] for row in self.rows).decode()

    def add(self, result: PGresult) -> None:
        """Take in one statement's result."""
        if result.status == ExecStatus.FATAL_ERROR:
            self.sqlstate = (result.error_field(DiagnosticField.SQLSTATE) or b"").decode() or CRASH
            self.error = (result.error_field(DiagnosticField.MESSAGE_PRIMARY) or b"").decode()
            return
        self.tags.append(result.command_status or b"")
        if result.status == ExecStatus.TUPLES_OK:
            numbers = range(result.nfields)
            self.columns += [_column(result, number) for number in numbers]
            self.results.append(
                [tuple(_value(result, row, n) for n in numbers) for row in range(result.ntuples)]
            )


def _column(result: PGresult, n: int) -> Column:
    return result.fname(n), result.ftype(n), result.fmod(n), result.ftable(n), result.ftablecol(n)


def _value(result: PGresult, row: int, column: int) -> bytes:
    value = result.get_value(row, column)
    return b"NULL" if value is None else bytes(value)


def send(connection: Session, sql: str) -> Reply:
    """Send one message. If that loses the connection, the SQLSTATE is CRASH.

    A cursor would convert the values, and lose the difference between 1.0 and 1.00 or
    fail on a date that Python cannot hold. So this uses psycopg's wrapper of libpq.
    """
    reply = Reply()

    def note(notice: psycopg.errors.Diagnostic) -> None:
        reply.notices.append(notice.message_primary or "")

    connection.add_notice_handler(note)
    try:
        connection.pgconn.send_query(sql.encode())
        while result := connection.pgconn.get_result():
            reply.add(result)
    except psycopg.OperationalError as error:
        reply.error = str(error)
    finally:
        connection.remove_notice_handler(note)
    if connection.closed:
        reply.sqlstate = CRASH
    return reply
