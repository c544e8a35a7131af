"""A line chart as SVG, styled by report.css."""

import math
from collections.abc import Sequence
from html import escape

import numpy as np

WIDTH, HEIGHT = 480, 230
LEFT, RIGHT, TOP, BOTTOM = 36, 468, 8, 196
RANGE_DB = 70  # anything lower is drawn at the bottom


def line_chart(title: str, x_label: str, lines: Sequence[tuple[int, np.ndarray]]) -> str:
    """Each line is a colour's number and rows of (x, dB). NaN leaves a gap."""
    lines = [(colour, rows) for colour, rows in lines if np.isfinite(rows[:, 1]).any()]
    if not lines:
        return ""
    x, y = np.concatenate([rows for _, rows in lines]).T
    high = float(np.nanmax(y))
    x_ticks = _ticks(0, x.max())
    y_ticks = _ticks(max(np.nanmin(y), high - RANGE_DB), high)

    def across(value: float) -> str:
        return f"{np.interp(value, x_ticks[[0, -1]], (LEFT, RIGHT)):.1f}"

    def down(value: float) -> str:
        return f"{np.interp(value, y_ticks[[0, -1]], (BOTTOM, TOP)):.1f}"

    parts = [
        f'<path class="grid" d="M{LEFT} {down(tick)}H{RIGHT}"/>'
        f'<text x="{LEFT - 6}" y="{down(tick)}" dy="4" text-anchor="end">{tick:zg}</text>'
        for tick in y_ticks
    ]
    parts += [f'<text x="{across(tick)}" y="{BOTTOM + 15}">{tick:g}</text>' for tick in x_ticks]
    parts.append(f'<text x="{(LEFT + RIGHT) / 2}" y="{HEIGHT - 3}">{escape(x_label)}</text>')
    for colour, rows in lines:
        drawn = np.isfinite(rows[:, 1])
        starts = drawn & ~np.append(False, drawn[:-1])
        steps = (
            f"M{across(a)} {down(b)}h0" if start else f"L{across(a)} {down(b)}"
            for (a, b), start in zip(rows[drawn], starts[drawn], strict=True)
        )
        parts.append(f'<path class="line colour{colour}" d="{"".join(steps)}"/>')
    return (
        f"<figure><figcaption>{escape(title)}</figcaption>"
        f'<svg viewBox="0 0 {WIDTH} {HEIGHT}" role="img" aria-label="{escape(title)}" '
        f'text-anchor="middle">{"".join(parts)}</svg></figure>'
    )


def _ticks(low: float, high: float) -> np.ndarray:
    """Round values that enclose a range in about six steps."""
    high = max(high, low + 1)
    unit = 10 ** math.floor(math.log10((high - low) / 8))
    step = next(unit * factor for factor in (1, 2, 5, 10) if unit * factor * 8 >= high - low)
    return step * np.arange(math.floor(low / step), math.ceil(high / step) + 1)
