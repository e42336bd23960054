"""Connections to the benchmark's cluster."""

import json
import subprocess
import time
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import psycopg
from psycopg.adapt import AdaptersMap
from psycopg.types.string import TextLoader

# Every value stays the text that the server sent; type 0 stands for all types.
AS_TEXT = AdaptersMap()
AS_TEXT.register_loader(0, TextLoader)


class BenchError(Exception):
    """A failure that the user should read, with no traceback."""


class SqlError(BenchError):
    """A statement failed."""


class StatementTimeoutError(SqlError):
    """A statement ran into its time limit."""


@dataclass(frozen=True)
class Reply:
    """The result of the last statement sent, and how long it took to arrive."""

    cursor: psycopg.Cursor[tuple[Any, ...]]
    seconds: float

    @cached_property
    def rows(self) -> list[str]:
        """The rows, with fields separated by "|"."""
        rows = self.cursor.fetchall() if self.cursor.description else []
        return ["|".join("NULL" if value is None else value for value in row) for row in rows]


class Session:
    """One backend, whose caches stay warm."""

    def __init__(self, database: str, host: str | None = None, port: int | None = None) -> None:
        try:
            self._connection = psycopg.connect(
                dbname=database,
                host=host,
                port=port,
                autocommit=True,
                prepare_threshold=None,
                context=AS_TEXT,
            )
        except psycopg.OperationalError as error:
            raise BenchError(str(error)) from error

    def execute(self, sql: str) -> Reply:
        """Run one or more statements."""
        cursor, statement = self._connection.cursor(), sql.encode()
        try:
            start = time.perf_counter()
            cursor.execute(statement)
            seconds = time.perf_counter() - start
        except psycopg.errors.QueryCanceled as error:
            raise StatementTimeoutError(str(error)) from error
        except psycopg.Error as error:
            if self._connection.closed:
                raise BenchError(f"The connection was lost in:\n{sql}\n{error}") from error
            raise SqlError(str(error)) from error
        while cursor.nextset():
            pass
        return Reply(cursor, seconds)

    def value(self, sql: str) -> str:
        """Return the result of a query for one value, or "" for no row."""
        return "\n".join(self.execute(sql).rows)

    def json(self, sql: str) -> Any:
        """Return the decoded result of a query for one JSON value."""
        return json.loads(self.value(sql))

    def roll_back(self) -> None:
        """End the transaction, if the connection is still there."""
        if self._connection.closed:
            return
        try:
            self.execute("ROLLBACK")
        except StatementTimeoutError:
            # The transaction's own time limit applied to the first attempt.
            self.execute("ROLLBACK")

    def close(self) -> None:
        """Disconnect."""
        self._connection.close()


def run_script(database: str, script: str) -> None:
    """Run a psql script on a connection of its own, stopping at an error."""
    command = ["psql", "-X", "-q", "-v", "ON_ERROR_STOP=1", "-d", database]
    done = subprocess.run(command, input=script, text=True, capture_output=True, check=False)
    if done.returncode != 0:
        raise SqlError(done.stderr)
