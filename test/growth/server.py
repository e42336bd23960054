"""A connection to the server that meter.c watches."""

import time
from typing import Any, NamedTuple

import psycopg


class Cost(NamedTuple):
    steps: int
    bytes: int
    rows: list[str]


class CutOffError(Exception):
    """The backend ran past its limit, or crashed."""


class Server:
    def __init__(self) -> None:
        self.notice = ""
        self.connect()

    def connect(self) -> None:
        """Wait for the server, which starts again after a backend is cut off."""
        deadline = time.monotonic() + 120
        while True:
            try:
                self.connection = psycopg.connect(autocommit=True, prepare_threshold=None)
                break
            except psycopg.OperationalError:
                if time.monotonic() > deadline:
                    raise
                time.sleep(0.2)
        self.connection.add_notice_handler(self.take_notice)

    def take_notice(self, notice: psycopg.errors.Diagnostic) -> None:
        self.notice = notice.message_primary or ""

    def run(self, statement: str, role: str, mode: str, limit: int = 10**10) -> list[Any]:
        try:
            self.notice = ""
            self.connection.execute(
                f"SET ROLE {role}; SET pg_semijoin.mode = {mode}; SET growth.most_steps = {limit}"
            )
            return self.connection.execute(statement).fetchall()
        except psycopg.OperationalError as error:
            if not self.connection.closed:
                raise
            self.connect()
            raise CutOffError(f"under {mode}, it ran past {limit:,} steps or crashed") from error

    def measure(self, statement: str, role: str, mode: str, limit: int) -> Cost:
        rows = self.run(statement, role, mode, limit)
        steps, peak = map(int, self.notice.split())
        return Cost(steps, peak, sorted(map(repr, rows)))
