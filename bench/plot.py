"""Charts on logarithmic axes, as SVG."""

import math
from collections.abc import Iterator
from dataclasses import dataclass

from bench.measure import Timing

WIDTH, HEIGHT = 640, 360
LEFT, RIGHT, TOP, BOTTOM = 80, 590, 70, 305
COLOURS = ["#b3541e", "#1f6fb2", "#5c8a3a"]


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


def _chart(title: str, x_label: str, legend: list[str], parts: list[str]) -> str:
    """Put a chart's parts on a page, under its title and legend."""
    page = [
        f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {WIDTH} {HEIGHT}"'
        f' width="{WIDTH}" height="{HEIGHT}" font-family="sans-serif" font-size="13">',
        f'<rect width="{WIDTH}" height="{HEIGHT}" fill="white"/>',
        _text(WIDTH / 2, 24, title),
        _text((LEFT + RIGHT) / 2, BOTTOM + 42, x_label),
    ]
    for i, name in enumerate(legend):
        page.append(_text(WIDTH / 2 + 160 * i - 80 * (len(legend) - 1), 46, name, fill=COLOURS[i]))
    return "\n".join([*page, *parts, "</svg>", ""])


def _grid_line(y: int, label: str) -> list[str]:
    return [f'<path d="M{LEFT} {y}H{RIGHT}" stroke="#ddd"/>', _text(LEFT - 8, y + 4, label, "end")]


def _line(
    points: list[tuple[int, int]], timings: list[Timing], colour: str, labelled: bool
) -> Iterator[str]:
    """Draw a series.  A time limit is a hollow point."""
    path = " ".join(f"{x},{y}" for x, y in points)
    yield f'<polyline points="{path}" fill="none" stroke="{colour}" stroke-width="2"/>'
    for (x, y), timing in zip(points, timings, strict=True):
        fill = "white" if timing.timed_out else colour
        yield f'<circle cx="{x}" cy="{y}" r="4" fill="{fill}" stroke="{colour}"/>'
        if labelled:
            yield _text(x, y - 10, str(timing), fill=colour)


def log_log_svg(
    title: str, x_label: str, xs: list[int], series: dict[str, list[Timing]], labelled: bool = True
) -> str:
    """Plot up to three series of timings against xs; a series may end early."""
    exponents = [math.log10(timing.seconds) for line in series.values() for timing in line]
    decades = range(math.floor(min(exponents)), math.floor(max(exponents)) + 2)
    x_axis = Axis(xs[0], xs[-1], LEFT + 30, RIGHT - 10)
    y_axis = Axis(10 ** decades[0], 10 ** decades[-1], BOTTOM, TOP)

    parts = [_text(x_axis.pixel(x), BOTTOM + 20, f"{x:,}") for x in xs]
    for decade in decades:
        parts += _grid_line(y_axis.pixel(10**decade), f"{10**decade:g} s")
    for i, timings in enumerate(series.values()):
        pairs = zip(xs, timings, strict=False)
        points = [(x_axis.pixel(x), y_axis.pixel(timing.seconds)) for x, timing in pairs]
        parts += _line(points, timings, COLOURS[i], labelled)
    return _chart(title, x_label, list(series), parts)


def speedups_svg(title: str, series: dict[str, dict[str, tuple[float, bool]]]) -> str:
    """Draw a bar for each named speed-up, in rising order.  A lower bound is a hollow bar."""
    bars = sorted(
        (ratio, lower_bound, f"{suite} {name}", COLOURS[i])
        for i, (suite, queries) in enumerate(series.items())
        for name, (ratio, lower_bound) in queries.items()
    )
    low = min(-1, math.floor(math.log2(bars[0][0])))
    high = max(1, math.ceil(math.log2(bars[-1][0])))
    axis = Axis(2**low, 2**high, BOTTOM, TOP)
    width = (RIGHT - LEFT) / len(bars)

    parts = []
    for power in range(low, high + 1):
        parts += _grid_line(axis.pixel(2**power), f"{2**power:g}x")
    for i, (ratio, lower_bound, name, colour) in enumerate(bars):
        top, bottom = sorted([axis.pixel(1), axis.pixel(ratio)])
        parts.append(
            f'<rect x="{LEFT + i * width:.1f}" y="{top}" width="{width * 0.6:.1f}"'
            f' height="{max(bottom - top, 1)}" fill="{"white" if lower_bound else colour}"'
            f' stroke="{colour}" stroke-width="0.7"><title>{name}: {ratio:.2f}x</title></rect>'
        )
    return _chart(title, "a hollow bar is a lower bound: stock was stopped", list(series), parts)
