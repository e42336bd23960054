"""Just enough of the PostgreSQL protocol to pipeline queries to a test cluster.

A driver would decode every value and wait for every reply. Here rows stay as
bytes and a batch is sent at once, which leaves the server as the bottleneck.
"""

import os
import socket
import struct
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

PROTOCOL_3 = 3 << 16
# Less than a socket's buffer, so that sending never waits for us to read.
PIPELINE_BYTES = 32_000
LENGTH = struct.Struct("!i")


class ConnectionLostError(Exception):
    """The server went away, or would not let us in."""


@dataclass
class Reply:
    """All that the server said to one message of one or more statements."""

    headers: list[bytes] = field(default_factory=list)
    rows: list[bytes] = field(default_factory=list)
    tags: list[bytes] = field(default_factory=list)
    notices: list[bytes] = field(default_factory=list)
    sqlstate: str = ""
    error: str = ""


def report_fields(body: bytes) -> dict[str, str]:
    """Split an error or a notice by field code."""
    return {part[0]: part[1:] for part in body.decode().split("\0") if part}


def row_values(row: bytes) -> list[str]:
    """Decode a row's columns."""
    values = []
    at = 2
    while at < len(row):
        (length,) = LENGTH.unpack_from(row, at)
        at += 4
        values.append("NULL" if length < 0 else row[at : at + length].decode())
        at += max(length, 0)
    return values


class Connection:
    """A session with the cluster that PGHOST, PGPORT and PGUSER name."""

    def __init__(self, database: str) -> None:
        """Connect through the Unix socket, where the cluster must trust us."""
        self._socket = socket.socket(socket.AF_UNIX)
        self._buffer = b""
        self._at = 0
        options = f"user\0{os.environ['PGUSER']}\0database\0{database}\0\0"
        startup = LENGTH.pack(PROTOCOL_3) + options.encode()
        try:
            self._socket.connect(f"{os.environ['PGHOST']}/.s.PGSQL.{os.environ['PGPORT']}")
            self._socket.sendall(LENGTH.pack(len(startup) + 4) + startup)
            self._read_reply()
        except OSError as error:
            raise ConnectionLostError(error) from error

    def close(self) -> None:
        """End the session."""
        self._socket.close()

    def pipeline(self, messages: Sequence[str]) -> Iterator[Reply]:
        """Yield a reply for each message, in order."""
        done = 0
        while done < len(messages):
            packet = bytearray()
            sent = done
            while sent < len(messages) and len(packet) < PIPELINE_BYTES:
                text = messages[sent].encode()
                packet += b"Q" + LENGTH.pack(len(text) + 5) + text + b"\0"
                sent += 1
            try:
                self._socket.sendall(packet)
                for _ in range(done, sent):
                    yield self._read_reply()
            except OSError as error:
                raise ConnectionLostError(error) from error
            done = sent

    def send(self, sql: str) -> Reply:
        """Send one message, which may fail."""
        return next(self.pipeline([sql]))

    def require(self, sql: str) -> Reply:
        """Send one message, which must succeed."""
        reply = self.send(sql)
        if reply.sqlstate:
            message = f"{reply.error}, in:\n{sql}"
            raise RuntimeError(message)
        return reply

    def _read_reply(self) -> Reply:
        reply = Reply()
        lists = {
            ord("D"): reply.rows,
            ord("T"): reply.headers,
            ord("C"): reply.tags,
            ord("N"): reply.notices,
        }
        data, at = self._buffer, self._at
        while True:
            end = at + 5
            if end <= len(data):
                end = at + 1 + LENGTH.unpack_from(data, at + 1)[0]
            if end > len(data):
                more = self._socket.recv(1 << 16)
                if not more:
                    raise ConnectionLostError(reply.error or "the server closed the connection")
                data, at = data[at:] + more, 0
                continue
            kind, body, at = data[at], data[at + 5 : end], end
            if kind in lists:
                lists[kind].append(body)
            elif kind == ord("E"):
                fields = report_fields(body)
                reply.sqlstate, reply.error = fields["C"], fields["M"]
            elif kind == ord("Z"):
                self._buffer, self._at = data, at
                return reply
