"""A session on the server that meter.c watches."""

from typing import NamedTuple

from pgsession import RESTART_SECONDS, DisconnectedError, Reply, Row, connect


class Cost(NamedTuple):
    steps: int
    bytes: int
    rows: list[Row]


class CutOffError(Exception):
    """The backend ran past its limit, or crashed."""


class Server:
    def __init__(self) -> None:
        self.session = connect(wait=RESTART_SECONDS)

    def run(self, statement: str, role: str, mode: str, limit: int = 10**10) -> Reply:
        try:
            self.session.execute(
                f"SET ROLE {role}; SET pg_semijoin.mode = {mode}; SET growth.most_steps = {limit}"
            )
            return self.session.execute(statement)
        except DisconnectedError as error:
            # The server starts again after a backend is cut off.
            self.session = connect(wait=RESTART_SECONDS)
            raise CutOffError(f"under {mode}, it ran past {limit:,} steps or crashed") from error

    def measure(self, statement: str, role: str, mode: str, limit: int) -> Cost:
        reply = self.run(statement, role, mode, limit)
        steps, peak = map(int, reply.notices[-1].split())
        return Cost(steps, peak, sorted(reply.rows))
