# SPDX-License-Identifier: GPL-2.0-only
"""The table of scripts/ablate, and its place in docs/results/ablation.md."""

import math

from testbed.api import interval
from testbed.guest import ROOT
from testbed.report.pages import markdown, write_block
from testbed.report.tables import number

from .variants import switch, switches

PAGE = ROOT / "docs/results/ablation.md"
HEADINGS = ["Taken out", "Case", "Figure", "With", "Without"]


def figure(repeats, measure):
    """The mean and its 95 % interval, with a star if the median misses the goal."""
    mean, error = interval(repeats.values(measure))
    spread = "" if math.isnan(error) else f" ± {number(error)}"
    return f"{number(mean)}{spread}{'' if measure.is_met_by(repeats.median(measure)) else '*'}"


def rows(name, case, whole, without):
    return [
        [name, case, measure.name, figure(whole, measure), figure(without, measure)]
        for measure in whole.first.measures
    ]


def write_table(table, repeats, page=PAGE):
    shown, last = [], (None, None)
    for name, case, *cells in table:
        title = "" if name == last[0] else f"`{name}`: {switches()[switch(name)]}"
        figures = (cell.replace("*", "\\*") for cell in cells)
        shown.append([title, "" if (name, case) == last else case, *figures])
        last = name, case
    caption = f"Means of {repeats} runs, with their 95 % confidence intervals."
    write_block(page, "ablation", f"{caption}\n\n{markdown([HEADINGS, *shown])}")
