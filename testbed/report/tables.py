# SPDX-License-Identifier: GPL-2.0-only
"""Tables of the scenarios' measures, as text and as CSV."""

import csv
import io
import math
from collections.abc import Sequence

from ..spec.scenario import Measure
from .metrics import METRICS
from .result import Result
from .summary import Repeats, group, interval, median

CSV_COLUMNS = (
    *("measure", "unit", "runs", "median", "min", "max", "mean", "ci95"),
    *("at_least", "at_most", "met", "backend", "kernel", "commit"),
)
FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r")


def number(value: float) -> str:
    if math.isnan(value):
        return "-"
    return f"{value:.2f}" if abs(value) < 10 else f"{value:.1f}"


def goal(measure: Measure) -> str:
    bounds = ((">=", measure.at_least), ("<=", measure.at_most))
    return " ".join(f"{sign} {bound:g}" for sign, bound in bounds if bound is not None)


def printable(text: str) -> str:
    return "".join(character if character.isprintable() else " " for character in text)


def aligned(rows: Sequence[Sequence[str]]) -> str:
    rows = [list(map(printable, row)) for row in rows]
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    lines = ("  ".join(map(str.ljust, row, widths)).rstrip() for row in rows)
    return "\n".join(lines)


def swept_keys(groups: Sequence[Repeats]) -> list[str]:
    """The keys of the points, and "place" if the results come from several."""
    keys = list(dict.fromkeys(key for repeats in groups for key in repeats.first.point))
    places = {repeats.first.label("place") for repeats in groups}
    return [*keys, "place"] if len(places) > 1 else keys


def labels(repeats: Repeats, keys: Sequence[str]) -> list[str]:
    return [repeats.first.name, *map(repeats.first.label, keys)]


def heading(measure: Measure) -> str:
    return f"{measure.name} ({METRICS[measure.metric].unit})"


def cell(repeats: Repeats, measure: Measure) -> str:
    values = repeats.values(measure)
    text = number(median(values))
    if len(values) > 1:
        text += f" [{number(min(values))}, {number(max(values))}]"
    if measure.has_goal:
        text += f" {'meets' if measure.is_met_by(median(values)) else 'MISSES'} {goal(measure)}"
    return text


def text_table(results: Sequence[Result]) -> str:
    """A row for each point: medians, with the range where there are repeats."""
    groups = group(results)
    keys = swept_keys(groups)
    cells = [{heading(m): cell(repeats, m) for m in repeats.first.measures} for repeats in groups]
    headings = list(dict.fromkeys(name for row in cells for name in row))
    rows = [["scenario", *keys, "runs", *headings]]
    for repeats, row in zip(groups, cells, strict=True):
        figures = [row.get(name, "") for name in headings]
        rows.append([*labels(repeats, keys), str(len(repeats.results)), *figures])
    return aligned(rows)


def csv_cell(value: object) -> object:
    """Text that a spreadsheet would run as a formula gets an apostrophe."""
    if isinstance(value, float):
        return "" if math.isnan(value) else f"{value:.6g}"
    is_formula = isinstance(value, str) and value.lstrip(" ").startswith(FORMULA_STARTS)
    return f"'{value}" if is_formula else value


def csv_figures(repeats: Repeats, measure: Measure) -> list[object]:
    values = repeats.values(measure)
    met = str(measure.is_met_by(median(values))).lower() if measure.has_goal else ""
    return [
        *(measure.name, METRICS[measure.metric].unit, len(values)),
        *(median(values), min(values), max(values), *interval(values)),
        *(measure.at_least, measure.at_most, met),
        *(repeats.first.data[key] for key in ("backend", "kernel", "commit")),
    ]


def csv_table(results: Sequence[Result]) -> str:
    """A row for each point and measure."""
    groups = group(results)
    keys = swept_keys(groups)
    rows: list[Sequence[object]] = [["scenario", *keys, *CSV_COLUMNS]]
    for repeats in groups:
        for measure in repeats.first.measures:
            rows.append([*labels(repeats, keys), *csv_figures(repeats, measure)])
    text = io.StringIO()
    csv.writer(text, lineterminator="\n").writerows(map(csv_cell, row) for row in rows)
    return text.getvalue()
