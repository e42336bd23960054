"""A connection to the benchmark's cluster, through psql."""

import json
import re
import subprocess
from dataclasses import dataclass
from typing import Any

QUERY_CANCELED = "57014"
END_MARK = "\x01end"
TIMING = re.compile(r"Time: ([0-9.]+) ms")


class BenchError(Exception):
    """A failure that the user should read, with no traceback."""


class SqlError(BenchError):
    """A statement failed."""


class StatementTimeoutError(SqlError):
    """A statement ran into its time limit."""


@dataclass(frozen=True)
class Reply:
    """A statement's rows, with fields separated by "|", and its duration."""

    rows: list[str]
    seconds: float


class Session:
    """One psql process, and so one backend whose caches stay warm."""

    def __init__(self, database: str) -> None:
        options = ["-X", "-q", "-A", "-t", "-P", "null=NULL", "-d", database]
        self._process = subprocess.Popen(
            ["psql", *options, "-c", r"\timing on", "-f", "-"],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            encoding="utf-8",
        )

    def execute(self, sql: str) -> Reply:
        """Run one or more statements; only the last one's error is noticed."""
        assert self._process.stdin and self._process.stdout
        statement = sql.strip().rstrip(";")
        self._process.stdin.write(f"{statement}\n;\n\\echo {END_MARK} :SQLSTATE\n")
        self._process.stdin.flush()

        rows: list[str] = []
        seconds = 0.0
        for line in self._process.stdout:
            if line.startswith(END_MARK):
                state = line.split()[1]
                if state == "00000":
                    return Reply(rows, seconds)
                kind = StatementTimeoutError if state == QUERY_CANCELED else SqlError
                raise kind("\n".join(rows))
            if timing := TIMING.match(line):
                seconds += float(timing[1]) / 1000
            else:
                rows.append(line.rstrip("\n"))
        raise BenchError("\n".join(["The connection was lost:", *rows]))

    def value(self, sql: str) -> str:
        """Return the result of a query for one value, or "" for no row."""
        return "\n".join(self.execute(sql).rows)

    def json(self, sql: str) -> Any:
        """Return the decoded result of a query for one JSON value."""
        return json.loads(self.value(sql))

    def close(self) -> None:
        """Disconnect, abandoning any statement that is still running."""
        self._process.terminate()
        self._process.wait()


def run_script(database: str, script: str) -> None:
    """Run a psql script on a connection of its own, stopping at an error."""
    command = ["psql", "-X", "-q", "-v", "ON_ERROR_STOP=1", "-d", database]
    done = subprocess.run(command, input=script, text=True, capture_output=True, check=False)
    if done.returncode != 0:
        raise SqlError(done.stderr)
