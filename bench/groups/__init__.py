"""The groups of measurements, in the order in which they run."""

from bench.groups import (
    blocks,
    calibration,
    headline,
    jit,
    keys,
    lookups,
    losses,
    overhead,
    pages,
    ranges,
    rare_forms,
    scaling,
    search,
    shapes,
    shards,
    sweep,
)

GROUPS = [
    *headline.GROUPS,
    *blocks.GROUPS,
    *shapes.GROUPS,
    *scaling.GROUPS,
    *lookups.GROUPS,
    *keys.GROUPS,
    *shards.GROUPS,
    *ranges.GROUPS,
    *rare_forms.GROUPS,
    *losses.GROUPS,
    *overhead.GROUPS,
    *jit.GROUPS,
    *search.GROUPS,
    *sweep.GROUPS,
    *pages.GROUPS,
    *calibration.GROUPS,
]
