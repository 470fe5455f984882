# SPDX-License-Identifier: GPL-2.0-only
"""The tables of docs/results/cost.md."""

from testbed.guest import ROOT
from testbed.report.pages import markdown, write_block
from testbed.run.controllers import BPF_FLOWER

from .measure import goals

PAGE = ROOT / "docs/results/cost.md"


def cost_table(costs):
    heading = ["Flows", "Controller", "Use (%)", "Per ACK", "Per GB (millions)"]
    rows = [
        [str(cost.flows), f"`{cost.controller}`"]
        + [f"{figure:.0f}" for figure in (cost.use, cost.per_ack, cost.per_gb / 1e6)]
        for cost in costs
    ]
    return markdown([heading, *rows])


def goal_table(costs):
    counts = sorted({cost.flows for cost in costs})
    cells = {}
    for goal in goals(costs):
        if goal.flows:
            star = "" if goal.is_met else "\\*"
            cells.setdefault((goal.name, goal.at_most), {})[goal.flows] = f"{goal.ratio:.2f}{star}"
    heading = ["Goal for `flower`", "At most", *(f"With {count}" for count in counts)]
    rows = [
        [name, f"{most:g}", *(ratios.get(count, "") for count in counts)]
        for (name, most), ratios in cells.items()
    ]
    return markdown([heading, *rows])


def write_tables(costs, shared, downloads=False, page=PAGE):
    name = "bench" + "-shared" * shared + "-downloads" * downloads
    name += "-bpf" * any(cost.controller == BPF_FLOWER for cost in costs)
    write_block(page, name, f"{cost_table(costs)}\n\n{goal_table(costs)}")
