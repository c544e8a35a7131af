"""Drawing a report's panels. The only module here that needs matplotlib."""

from pathlib import Path

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from aec.papers.experiments.report import Panel

PANEL_INCHES, DPI = (4.6, 3.6), 100
FEW_POINTS = 20  # curves this sparse get a marker at each measurement
# Twin filters often coincide; a second dash pattern keeps the lower one in sight.
LINE_STYLES = ("-", "-", "-", "--", "--", "--")


def save(panels: list[Panel], path: Path) -> None:
    """Draw the panels side by side into a PNG file, which must not exist yet."""
    width, height = PANEL_INCHES
    figure = Figure(figsize=(width * max(len(panels), 1.5), height), dpi=DPI, layout="constrained")
    for axes, panel in zip(figure.subplots(1, len(panels), squeeze=False)[0], panels, strict=True):
        _draw_panel(axes, panel)
    with path.open("xb") as file:
        figure.savefig(file, format="png")


def _draw_panel(axes: Axes, panel: Panel) -> None:
    if panel.surface:
        axes.contour(*panel.surface, levels=12, colors="0.8", linewidths=0.8)
    else:
        axes.grid(color="0.92")
    for index, (start, end) in enumerate(panel.double_talk):
        axes.axvspan(start, end, color="0.9", label="" if index else "double talk")
    for index, (name, (x, y)) in enumerate(panel.curves.items()):
        marker = "." if np.size(x) <= FEW_POINTS else ""
        axes.plot(x, y, marker + LINE_STYLES[index % len(LINE_STYLES)], label=name, linewidth=1.2)
    if panel.y_range:
        axes.set_ylim(panel.y_range)
    axes.set(title=panel.title, xlabel=panel.x_label, ylabel=panel.y_label)
    axes.set_xscale("log" if panel.log_x else "linear")
    axes.legend(
        fontsize="x-small",
        ncols=3 if len(panel.curves) > 4 else 2,
        frameon=False,
        loc="upper center",
        bbox_to_anchor=(0.5, -0.2),
    )
