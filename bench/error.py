"""The benchmark's own failures."""


class BenchError(Exception):
    """A failure that the user should read, with no traceback."""
