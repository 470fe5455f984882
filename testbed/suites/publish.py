# SPDX-License-Identifier: GPL-2.0-only
"""--write-docs: the scorecards' tables in the docs."""

from collections.abc import Callable, Sequence
from pathlib import Path

from ..guest import ROOT
from ..report.pages import markdown, write_block
from ..report.result import Result
from ..report.summary import Repeats
from ..run.controllers import BPF_FLOWER
from . import card

DOWNLOADS_PAGE = ROOT / "docs/results/downloads.md"
BPF_PAGE = ROOT / "docs/results/bpf.md"
SURVEYS_PAGE = ROOT / "docs/results/surveys.md"


def write_survey(kind: str, seed: int, report: str) -> None:
    write_block(SURVEYS_PAGE, f"survey-{kind}", f"Seed {seed}, single runs.\n\n```\n{report}\n```")


def escaped(figures: str) -> str:
    return figures.replace("*", "\\*")


def cell(repeats: Repeats) -> str:
    text = escaped(card.medians(repeats))
    return f"**{text}**" if repeats.meets_goals() else text


def method(results: Sequence[Result]) -> str:
    return method_of(sorted({result.data["seed"] for result in results}))


def method_of(seeds: Sequence[int]) -> str:
    runs = f"Medians of seeds {seeds[0]} to {seeds[-1]}" if seeds[1:] else f"Seed {seeds[0]} alone"
    return f"{runs}. Bold figures meet the goals, and a star marks one that does not."


def write(
    page: Path, name: str, results: Sequence[Result], totals: Callable[[card.Column], str]
) -> None:
    """flower alone fills the block `name`, and any other choice the block `name`-others.

    Downloads have a page of their own, with a block for each server, and so has any
    comparison with flower_bpf.
    """
    columns, goals = card.columns(results), card.goals(results)
    if card.SERVER in results[0].point:
        page, name = DOWNLOADS_PAGE, f"{name}-{results[0].label(card.SERVER)}"
    elif any(result.label(card.CONTROLLER) == BPF_FLOWER for result in results):
        page, name = BPF_PAGE, f"{name}-bpf"
    if list(columns) == ["flower"]:
        rows = [["Case", "Goals", "`flower`", "Worst run"]]
        for case, repeats in columns["flower"].items():
            goal = goals[case].replace(">=", "≥").replace("<=", "≤")
            rows.append([case, goal, cell(repeats), escaped(card.worst(repeats))])
    else:
        name += "-others"
        rows = [["Case", *(f"`{label}`" for label in columns)]]
        rows += [[case, *(cell(column[case]) for column in columns.values())] for case in goals]
    counts = "\n".join(f"- `{label}`: {totals(column)}." for label, column in columns.items())
    write_block(page, name, f"{method(results)}\n\n{markdown(rows)}\n\n{counts}")
