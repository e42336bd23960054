"""Existence tests whose condition holds a right row within bounds."""

from generator import conditions, reads, sources
from generator.conditions import filters, where
from generator.scope import Scope
from generator.statement import Statement


def _within_bounds(s: Scope) -> Statement:
    first = sources.source(s)
    left, right = s.alias(first), s.alias(first if s.chance(40) else sources.source(s))
    keys = s.pick(("k", "k", "f", "f", "", "")) if not s.world.large else s.pick("kf")
    tests = [conditions.key(s, left, right, column) for column in keys]
    tests += [conditions.bounds(s, left, right), *filters(s, right, 15)]
    exists = f"{s.pick(('', 'NOT '))}EXISTS (SELECT FROM {right.item}{where(tests)})"
    return Statement(f"SELECT {reads.shown(s, left)} FROM {left.item} WHERE {exists}")


KINDS = {_within_bounds: 14}
