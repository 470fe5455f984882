# SPDX-License-Identifier: GPL-2.0-only
"""The kinds of plot that the papers share."""

from collections.abc import Mapping
from typing import Any

from matplotlib.axes import Axes
from matplotlib.figure import Figure

from testbed.api import Result
from testbed.report.plots import COLOURS, DELAY_COLOUR, Palette, with_error

from .runs import Quantity, Runs, number, queue_packets, window_series

TCP_COLOUR = COLOURS["reno"]
WIDTH_INCHES = 10


def panels(title: str, rows: int = 1, columns: int = 1, **share: Any) -> tuple[Figure, Any]:
    """A figure, and its axes by row and column."""
    figure = Figure(figsize=(WIDTH_INCHES, 1.2 + 2.1 * rows))
    figure.suptitle(title)
    return figure, figure.subplots(rows, columns, squeeze=False, **share)


def legend(figure: Figure) -> None:
    """One for all panels, with each label once."""
    handles: dict[str, Any] = {}
    for axes in figure.axes:
        for handle, label in zip(*axes.get_legend_handles_labels(), strict=True):
            handles.setdefault(label, handle)
    figure.legend(list(handles.values()), list(handles), loc="outside lower center", ncols=5)


def curve(axes: Axes, runs: Runs, axis: str, quantity: Quantity, label: str, **style: Any) -> None:
    """Means along a numeric axis, with their intervals where a point was repeated."""
    points = {number(x): some.values(quantity) for x, some in runs.along(axis).items()}
    if points:
        means, errors = zip(*map(with_error, points.values()), strict=True)
        style = {"marker": "o", "markersize": 3, "capsize": 2, **style}
        axes.errorbar(list(points), means, errors, label=label, **style)


def draw_windows(axes: Axes, result: Result) -> None:
    palette = Palette()
    for flow in result.select():
        if flow["cc"]:
            style: dict[str, Any] = {"color": palette.take(flow["cc"]), "linewidth": 1}
            label = f"{flow['name']} ({flow['cc']})"
            axes.plot(*window_series(result, flow["name"]), label=label, **style)
    # Leave room for the legend.
    axes.set(xlim=(0, result.duration_s), ylim=(0, 1.3 * axes.get_ylim()[1]))
    axes.legend(fontsize="x-small", loc="upper right")


def windows_and_queue(title: str, results: Mapping[str, Result]) -> Figure:
    """A column for each run: the windows above, the bottleneck's queue below."""
    figure, (above, below) = panels(title, 2, len(results), sharex="col")
    for top, bottom, (label, result) in zip(above, below, results.items(), strict=True):
        draw_windows(top, result)
        top.set_title(label, fontsize="medium")
        bottom.plot(*queue_packets(result), color=DELAY_COLOUR, linewidth=0.7)
        bottom.set(xlabel="Time (s)", ylim=(0, None))
    above[0].set_ylabel("Window (packets)")
    below[0].set_ylabel("Queue (packets)")
    return figure


def firsts(runs: Runs, axis: str) -> dict[str, Result]:
    """The first repeat at each value of an axis."""
    return {str(value): some.first for value, some in runs.along(axis).items()}
