"""What the generator of each kind of statement hands back."""

from typing import NamedTuple


class Statement(NamedTuple):
    """A statement without its WITH clause, and what it needs around it."""

    sql: str
    ordered: bool = False
    # Statements that run first in its transaction, each ending in a semicolon.
    before: str = ""
    # Queries that show what it did, each beginning with a semicolon.
    after: str = ""
    is_write: bool = False
    # It reads every row under any plan, so no error of stock's may vanish.
    keeps_errors: bool = False
    # Any plan calls its volatile functions as often as stock's does.
    keeps_calls: bool = False
    # Its fault would show only in EXPLAIN.
    explain: bool = False
    # What another session commits before the transaction, and after its snapshot is taken.
    meanwhile: tuple[str, str] | None = None
