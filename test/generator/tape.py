"""The choices that make a query, kept as bytes so that a failure can shrink.

Every choice is written so that zero gives the simplest form. Any tape then
spells a valid query, and a tape with fewer or smaller bytes a simpler one.
"""

from collections.abc import Mapping, Sequence
from typing import TypeVar

T = TypeVar("T")

# A query that outruns its tape is finished with zeros, which bounds its size.
TAPE_LENGTH = 300
BYTE_VALUES = 256


def weighted(weights: Mapping[T, int]) -> tuple[T, ...]:
    """Repeat each option by its weight, for pick(). List the simplest first."""
    return tuple(option for option, weight in weights.items() for _ in range(weight))


class Tape:
    """Reads choices off a string of bytes."""

    def __init__(self, choices: bytes) -> None:
        """Start at the first byte."""
        self._choices = iter(choices)

    def chance(self, percent: int) -> bool:
        """Say yes this often."""
        return next(self._choices, 0) * 100 >> 8 >= 100 - percent

    def pick(self, options: Sequence[T]) -> T:
        """Choose one of the options. More than 256 take a second byte."""
        fraction = next(self._choices, 0) << 8
        if len(options) > BYTE_VALUES:
            fraction += next(self._choices, 0)
        return options[fraction * len(options) >> 16]
