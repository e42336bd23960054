"""The groups of measurements, in the order in which they run."""

from bench.groups import blocks, calibration, headline, losses, overhead, scaling, shapes, sweep

GROUPS = [
    *headline.GROUPS,
    *blocks.GROUPS,
    *shapes.GROUPS,
    *scaling.GROUPS,
    *losses.GROUPS,
    *overhead.GROUPS,
    *sweep.GROUPS,
    *calibration.GROUPS,
]
