# SPDX-License-Identifier: GPL-2.0-only
"""Plots, from result files alone."""

import functools
import itertools
import math
import re
import zlib
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import Any

import matplotlib
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from ..spec.units import split
from .metrics import metric
from .result import Points, Result
from .summary import Repeats, group, interval
from .tables import heading, printable, swept_keys

# A controller has the same colour in every plot.
COLOURS = {
    "flower": "#009e73",
    "flower_bpf": "#009e73",
    "flower_paper": "#0072b2",
    "ledbat": "#cc79a7",
    "cubic": "#d55e00",
    "reno": "#e69f00",
    "bbr": "#6a3d9a",
}
OTHER_COLOURS = ("#56b4e9", "#8c564b", "#bcbd22", "#17becf", "#e41a1c", "#000075", "#469990")
DELAY_COLOUR = "#555555"
LINK_LINES = {"forward": ("link", ":"), "reverse": ("reverse link", "-.")}
QUEUE_AREAS = {"forward": ("true queue", "#cccccc"), "reverse": ("true reverse queue", "#c6dbefaa")}
MARKERS = "osD^v<>P"
MAX_LINES = 8  # with more flows, a line is a group's total
MAX_POINTS = 150
RTTS_PER_POINT = 4  # a window leaves in a burst, once per RTT
Plots = Iterator[tuple[str, Figure]]

matplotlib.rcParams.update(
    {
        "text.parse_math": False,  # names are text, dollar signs and all
        "axes.grid": True,
        "grid.alpha": 0.25,
        "axes.spines.top": False,
        "axes.spines.right": False,
        "legend.frameon": False,
        "figure.constrained_layout.use": True,
        "savefig.dpi": 120,
    }
)


class Palette:
    """Hands out each controller's colour, and another if the plot has that one already."""

    def __init__(self) -> None:
        self.used: set[str] = set()

    def take(self, name: str) -> str:
        first = zlib.crc32(name.encode()) % len(OTHER_COLOURS)
        choices = [COLOURS.get(name), *OTHER_COLOURS[first:], *OTHER_COLOURS[:first]]
        colour = next((c for c in choices if c and c not in self.used), OTHER_COLOURS[first])
        self.used.add(colour)
        return colour


def title(result: Result) -> str:
    settings = (f"{key} = {value}" for key, value in result.point.items())
    return printable(", ".join([result.name, *settings]))


def legend_above(axes: Axes) -> None:
    axes.legend(loc="lower left", bbox_to_anchor=(0, 0.98), ncols=4, fontsize="small")


def line_labels(result: Result) -> dict[str, str]:
    """The flows or groups that get a line each, with their controllers."""
    flows = result.data["flows"]
    key = "name" if len(flows) <= MAX_LINES else "group"
    return {flow[key]: flow["cc"] or flow["kind"] for flow in flows}


def capacity_series(result: Result, direction: str, step_s: float) -> Points:
    """The edges of the steps, and what the link could carry in each, in Mbit/s of payload."""
    steps = max(1, int(result.duration_s / step_s))
    edges_s = [*(step * step_s for step in range(steps)), result.duration_s]
    return edges_s, [
        result.capacity_bytes(direction, from_s, to_s) * 8 / 1e6 / (to_s - from_s)
        for from_s, to_s in itertools.pairwise(edges_s)
    ]


def draw_goodput(axes: Axes, result: Result) -> None:
    flows = result.data["flows"]
    samples_s: list[float] = max((f["series"]["time_s"] for f in flows), key=len, default=[])
    sample_s = samples_s[2] - samples_s[1] if len(samples_s) > 3 else 0
    step_s = max(RTTS_PER_POINT * result.base_rtt_s, result.duration_s / MAX_POINTS, sample_s)
    palette = Palette()
    for name, controller in line_labels(result).items():
        label = name if name.startswith(controller) else f"{name} ({controller})"
        if result.select(name)[0]["direction"] == "reverse":
            label += ", reverse"
        axes.plot(*result.goodput_series(name, step_s), color=palette.take(controller), label=label)
    used = {flow["direction"] for flow in flows} or {"forward"}
    for direction, (label, style) in LINK_LINES.items():
        times_s, rates = capacity_series(result, direction, step_s)
        if direction in used and any(rates):
            axes.step(times_s, [*rates, rates[-1]], style, where="post", color="black", label=label)
    axes.set(ylabel="Goodput (Mbit/s)", xlim=(0, result.duration_s), ylim=(0, None))
    legend_above(axes)


def busy_direction(result: Result) -> str:
    """Forward, unless all flows go the other way, through a queue."""
    used = {flow["direction"] for flow in result.data["flows"]}
    return "reverse" if used == {"reverse"} and "reverse" in result.data["queues"] else "forward"


def draw_delay(axes: Axes, result: Result) -> None:
    has_probe = bool(result.probe_series[0])
    direction = result.data["probe"]["direction"] if has_probe else busy_direction(result)
    points = result.probe_series if has_probe else result.queue_series(direction)
    axes.plot(*points, color=DELAY_COLOUR, linewidth=0.8)
    what = "Queuing delay" if direction == "forward" else "Reverse queuing delay"
    axes.set(xlabel="Time (s)", ylabel=f"{what} (ms)", ylim=(0, None))


def two_panels(result: Result) -> tuple[Figure, Any]:
    figure = Figure(figsize=(9, 5.5))
    figure.suptitle(title(result), wrap=True)
    return figure, figure.subplots(2, sharex=True)


def time_figure(result: Result) -> Figure:
    """Throughput, with delay beneath it."""
    figure, (above, below) = two_panels(result)
    draw_goodput(above, result)
    draw_delay(below, result)
    return figure


def traced_flows(result: Result) -> list[dict[str, Any]]:
    return [flow for flow in result.data["flows"] if "qdelay_us" in flow["trace"]][:MAX_LINES]


def estimate_figure(result: Result) -> Figure:
    """Each controller's estimate beside the true queue, with its window beneath."""
    figure, (above, below) = two_panels(result)
    used = {flow["direction"] for flow in traced_flows(result)}
    for direction, (label, colour) in QUEUE_AREAS.items():
        if direction in used and direction in result.data["queues"]:
            above.fill_between(*result.queue_series(direction), color=colour, label=label)
    palette = Palette()
    for flow in traced_flows(result):
        trace = flow["trace"]
        style: dict[str, Any] = {"color": palette.take(flow["cc"]), "linewidth": 1}
        estimates_ms = [delay_us / 1e3 for delay_us in trace["qdelay_us"]]
        above.plot(trace["time_s"], estimates_ms, label=f"{flow['name']}'s estimate", **style)
        below.plot(trace["time_s"], trace["cwnd"], **style)
    above.set(ylabel="Queuing delay (ms)", xlim=(0, result.duration_s), ylim=(0, None))
    below.set(xlabel="Time (s)", ylabel="Window (packets)", ylim=(0, None))
    legend_above(above)
    return figure


def with_error(values: Sequence[float]) -> tuple[float, float]:
    mean, error = interval(values)
    return mean, 0 if math.isnan(error) else error


def varied_keys(groups: Sequence[Repeats]) -> list[str]:
    return [key for key in swept_keys(groups) if len({g.first.label(key) for g in groups}) > 1]


def point_label(result: Result, keys: Sequence[str]) -> str:
    return printable(", ".join(filter(None, map(result.label, keys))))


def sweep_title(groups: Sequence[Repeats]) -> str:
    repeated = any(len(repeats.results) > 1 for repeats in groups)
    return printable(groups[0].first.name) + (": means with 95 % intervals" if repeated else "")


def tradeoff_figure(groups: Sequence[Repeats]) -> Figure:
    """The first group of flows' throughput against delay, a colour for each controller."""
    figure = Figure(figsize=(7.5, 5))
    axes, palette = figure.subplots(), Palette()
    colour_of = functools.cache(palette.take)
    marks: Counter[str] = Counter()
    for repeats in groups:
        first = repeats.first.data["flows"][0]
        x, x_error = interval([metric(run, "q95") for run in repeats.results])
        y, y_error = interval([metric(run, "goodput", first["group"]) for run in repeats.results])
        marker = MARKERS[marks[first["cc"]] % len(MARKERS)]
        marks[first["cc"]] += 1
        label = point_label(repeats.first, varied_keys(groups))
        style: dict[str, Any] = {"color": colour_of(first["cc"]), "capsize": 3, "label": label}
        if len(repeats.results) > 1:
            style |= {"xerr": x_error, "yerr": y_error}
        axes.errorbar(x, y, fmt=marker, **style)
    axes.update_datalim([(0, 0)])
    axes.set(xlabel="Queuing delay, 95th percentile (ms)", xlim=(0, None), ylim=(0, None))
    axes.set(ylabel=f"Goodput of {first['group']} (Mbit/s)")
    axes.set_title(sweep_title(groups))
    figure.legend(loc="outside right center", fontsize="small")
    return figure


def sweep_figure(groups: Sequence[Repeats]) -> Figure:
    """Each measure against a swept key.  The other keys make the lines."""
    keys = varied_keys(groups)
    key = next((key for key in keys if split(groups[0].first.label(key))), keys[0])
    keys.remove(key)
    ticks = list(dict.fromkeys(repeats.first.label(key) for repeats in groups))
    lines: dict[str, list[Repeats]] = {}
    for repeats in groups:
        lines.setdefault(point_label(repeats.first, keys), []).append(repeats)
    count = min(len(repeats.first.measures) for repeats in groups)
    figure = Figure(figsize=(7.5, 1 + 1.9 * count))
    panels = figure.subplots(count, sharex=True, squeeze=False)[:, 0]
    for index, axes in enumerate(panels):
        palette = Palette()
        for label, line in lines.items():
            x = [ticks.index(repeats.first.label(key)) for repeats in line]
            values = [repeats.values(repeats.first.measures[index]) for repeats in line]
            y, errors = zip(*map(with_error, values), strict=True)
            style = "o-" if split(ticks[0]) else "o"
            colour, bars = palette.take(label), errors if any(errors) else None
            axes.errorbar(x, y, bars, fmt=style, capsize=3, color=colour, label=label)
        axes.set(ylabel=heading(groups[0].first.measures[index]))
    panels[-1].set(xticks=range(len(ticks)), xticklabels=ticks, xlabel=key)
    if len(lines) > 1:
        legend_above(panels[0])
    figure.suptitle(sweep_title(groups))
    return figure


def stem(result: Result) -> str:
    return result.path.stem if result.path else re.sub(r"[^\w-]+", "-", result.name)


def time_plots(groups: Sequence[Repeats]) -> Plots:
    for repeats in groups:
        yield stem(repeats.first), time_figure(repeats.first)


def estimate_plots(groups: Sequence[Repeats]) -> Plots:
    for repeats in groups:
        if traced_flows(repeats.first):
            yield stem(repeats.first), estimate_figure(repeats.first)


def sweeps(groups: Sequence[Repeats]) -> Iterator[tuple[str, list[Repeats]]]:
    """The scenarios that have several points, by a name fit for a file."""
    for name in dict.fromkeys(repeats.first.name for repeats in groups):
        points = [repeats for repeats in groups if repeats.first.name == name]
        if varied_keys(points) and points[0].first.data["flows"]:
            yield re.sub(r"[^\w-]+", "-", name)[:100], points


KINDS: dict[str, Callable[[Sequence[Repeats]], Plots]] = {
    "time": time_plots,
    "estimate": estimate_plots,
    "tradeoff": lambda groups: ((name, tradeoff_figure(some)) for name, some in sweeps(groups)),
    "sweep": lambda groups: ((name, sweep_figure(some)) for name, some in sweeps(groups)),
}


def write(
    results: Sequence[Result], kinds: Sequence[str], folder: Path, suffix: str
) -> Iterator[Path]:
    """Plots over time show the first of each point's repeats."""
    folder.mkdir(parents=True, exist_ok=True)
    groups = group(results)
    for kind in kinds:
        seen: Counter[str] = Counter()
        for name, figure in KINDS[kind](groups):
            # Results from several folders may have the same name.
            seen[name] += 1
            number = f"-{seen[name]}" if seen[name] > 1 else ""
            path = folder / f"{name}{number}-{kind}.{suffix}"
            figure.savefig(path)
            yield path
