"""A line chart of timings on logarithmic axes, as SVG."""

import math
from collections.abc import Iterator
from dataclasses import dataclass

from bench.measure import Timing

WIDTH, HEIGHT = 640, 360
LEFT, RIGHT, TOP, BOTTOM = 80, 590, 70, 305
COLOURS = ["#b3541e", "#1f6fb2"]


@dataclass(frozen=True)
class Axis:
    """Maps the values from low to high onto the pixels from start to end."""

    low: float
    high: float
    start: int
    end: int

    def pixel(self, value: float) -> int:
        """Return where a value lies."""
        share = math.log(value / self.low) / math.log(self.high / self.low)
        return round(self.start + share * (self.end - self.start))


def _text(x: float, y: float, text: str, anchor: str = "middle", fill: str = "#333") -> str:
    escaped = text.replace(">", "&gt;")
    return f'<text x="{x}" y="{y}" text-anchor="{anchor}" fill="{fill}">{escaped}</text>'


def _line(points: list[tuple[int, int]], timings: list[Timing], colour: str) -> Iterator[str]:
    """Draw a series.  A time limit is a hollow point."""
    path = " ".join(f"{x},{y}" for x, y in points)
    yield f'<polyline points="{path}" fill="none" stroke="{colour}" stroke-width="2"/>'
    for (x, y), timing in zip(points, timings, strict=True):
        fill = "white" if timing.timed_out else colour
        yield f'<circle cx="{x}" cy="{y}" r="4" fill="{fill}" stroke="{colour}"/>'
        yield _text(x, y - 10, str(timing), fill=colour)


def log_log_svg(title: str, x_label: str, xs: list[int], series: dict[str, list[Timing]]) -> str:
    """Plot two series of timings against xs; a series may end early."""
    exponents = [math.log10(timing.seconds) for line in series.values() for timing in line]
    decades = range(math.floor(min(exponents)), math.floor(max(exponents)) + 2)
    x_axis = Axis(xs[0], xs[-1], LEFT + 30, RIGHT - 10)
    y_axis = Axis(10 ** decades[0], 10 ** decades[-1], BOTTOM, TOP)

    parts = [
        f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {WIDTH} {HEIGHT}"'
        f' width="{WIDTH}" height="{HEIGHT}" font-family="sans-serif" font-size="13">',
        f'<rect width="{WIDTH}" height="{HEIGHT}" fill="white"/>',
        _text(WIDTH / 2, 24, title),
        _text((LEFT + RIGHT) / 2, BOTTOM + 42, x_label),
        *(_text(x_axis.pixel(x), BOTTOM + 20, f"{x:,}") for x in xs),
    ]
    for decade in decades:
        y = y_axis.pixel(10**decade)
        parts.append(f'<path d="M{LEFT} {y}H{RIGHT}" stroke="#ddd"/>')
        parts.append(_text(LEFT - 8, y + 4, f"{10**decade:g} s", "end"))
    for i, (name, timings) in enumerate(series.items()):
        pairs = zip(xs, timings, strict=False)
        points = [(x_axis.pixel(x), y_axis.pixel(timing.seconds)) for x, timing in pairs]
        parts += _line(points, timings, COLOURS[i])
        parts.append(_text(WIDTH / 2 - 80 + 160 * i, 46, name, fill=COLOURS[i]))
    return "\n".join([*parts, "</svg>", ""])
