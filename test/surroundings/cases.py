"""A statement with a choice of surroundings and settings."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import cache
from random import Random
from typing import NamedTuple

from generator.settings import FEATURES, LITTLE_MEMORY
from pglast.parser import ParseError

from surroundings import callers, levels, nests, plants, tables
from surroundings.copies import Table
from surroundings.draft import DoesNotFitError, Draft

Surrounding = Callable[[Draft], None]

# In the order in which they apply, each group with the chance that it joins another's case.
GROUPS: tuple[tuple[float, tuple[Surrounding, ...]], ...] = (
    (0.92, (tables.smaller,)),
    (0.12, tables.TYPES),
    (0.25, (tables.larger,)),
    (0.25, tables.STORAGE),
    (0.25, levels.JOINING),
    (0.30, levels.CONDITIONS),
    (0.10, levels.GROUPING),
    (0.05, (levels.ordered,)),
    (0.15, tables.WRAPPERS),
    (0.05, nests.WRITES),
    (0.15, nests.RERUNS),
    (0.20, nests.READERS),
    (0.35, (plants.failing_value,)),
    (0.08, plants.PLANTS),
    (0.08, callers.STORES),
    (0.08, callers.CALLERS),
)
SURROUNDINGS = tuple(dict.fromkeys(s for _, group in GROUPS for s in group))

# What a surrounding seldom matters without. Each joins it in half of its cases.
COMPANIONS: dict[Surrounding, tuple[Surrounding, ...]] = {
    tables.other_type: (tables.larger,),
    tables.partitioned: (nests.two_levels_up,),
    tables.one_partition: (nests.correlated,),
    tables.sorted_subquery: (levels.selective_join, nests.stopped_early, plants.failing_value),
    tables.hidden_rows: (plants.failing_value,),
    levels.outer_join: (levels.distinct,),
    levels.selective_join: (plants.failing_value,),
    levels.added_condition: (tables.indexed, tables.larger, plants.failing_value),
    levels.respelled: (levels.distinct, plants.failing_value),
    levels.alternative: (tables.indexed, plants.failing_value),
    nests.merged: (levels.outer_join,),
    plants.side_effect: (nests.correlated,),
}

SETTINGS = (
    (0.4, ("pg_semijoin.build_left_min_right_size = 0", "pg_semijoin.build_left_min_ratio = 0")),
    (0.2, ("pg_semijoin.build_left = off", "pg_semijoin.summary_join = off")),
    *((0.07, (f"pg_semijoin.{feature} = off",)) for feature in FEATURES),
    (0.12, ("enable_hashjoin = off",)),
    (0.12, ("enable_nestloop = off",)),
    (0.12, ("enable_mergejoin = off",)),
    (0.05, ("enable_hashagg = off",)),
    (0.05, ("enable_seqscan = off",)),
    (0.10, LITTLE_MEMORY),
    (0.40, ("parallel_leader_participation = off",)),
)


class Case(NamedTuple):
    """Each surrounding has a seed of its own, so that leaving one out changes the others little."""

    sql: str
    surroundings: tuple[tuple[Surrounding, int], ...]
    settings: tuple[str, ...]

    def names(self) -> list[str]:
        """Name the surroundings."""
        return [surrounding.__name__ for surrounding, _ in self.surroundings]

    def features(self) -> list[str]:
        """List the features that are not switched off."""
        return [name for name in FEATURES if f"pg_semijoin.{name} = off" not in self.settings]

    def switched_off(self, feature: str) -> "Case":
        """Do without a feature."""
        return self._replace(settings=(*self.settings, f"pg_semijoin.{feature} = off"))

    def in_order(self) -> "Case":
        """Leave no choice among rows open."""
        more = {**dict(self.surroundings), levels.ordered: 0}
        return self._replace(surroundings=tuple((s, more[s]) for s in SURROUNDINGS if s in more))

    def without(self, place: int) -> "Case":
        """Leave one surrounding out."""
        rest = self.surroundings[:place] + self.surroundings[place + 1 :]
        return self._replace(surroundings=rest)


def choose_case(
    rng: Random, sql: str, wanted: Surrounding, left_out: Sequence[Surrounding]
) -> Case:
    """Choose some surroundings besides the wanted one."""
    picked = {rng.choice(group) for share, group in GROUPS if rng.random() < share}
    picked |= {other for other in COMPANIONS.get(wanted, ()) if rng.random() < 1 / 2}
    chosen = [s for s in SURROUNDINGS if s is wanted or (s in picked and s not in left_out)]
    settings = [setting for share, group in SETTINGS if rng.random() < share for setting in group]
    return Case(sql, tuple((s, rng.getrandbits(32)) for s in chosen), tuple(settings))


def build(case: Case, describe: Callable[[str], Table | None], version: int) -> tuple[Case, Draft]:
    """Apply the surroundings, and give the case without those that do not fit."""
    describe = cache(describe)
    while True:
        draft = Draft(case.sql, describe, version)
        place = 0
        with suppress(DoesNotFitError, ParseError):
            for surrounding, seed in case.surroundings:
                draft.rng = Random(seed)
                surrounding(draft)
                place += 1
            return case, draft
        case = case.without(place)
