# SPDX-License-Identifier: GPL-2.0-only
"""The scorecard of clean links: each case's medians beside its goals."""

from collections.abc import Sequence
from pathlib import Path

from ..guest import ROOT
from ..report.metrics import metric
from ..report.result import Result
from ..report.tables import aligned
from ..run.experiment import Experiment, load
from . import card

CASES = ROOT / "scenarios/scorecard"
GROUPS = ("idle", "yield", "aqm", "crowd", "rough")
PAGE = ROOT / "docs/results/scorecard.md"
STALL_LIMIT_S = 30


def case_files(patterns: Sequence[str] = ()) -> list[Path]:
    return card.case_files(CASES, GROUPS, patterns)


def cases(
    controllers: Sequence[str], patterns: Sequence[str] = (), server: str | None = None
) -> list[Experiment]:
    return [card.contested(load(path), controllers, server) for path in case_files(patterns)]


def stalls(results: Sequence[Result]) -> str:
    lengths = [(metric(result, "stall", "background"), result.name) for result in results]
    long = dict.fromkeys(name for length_s, name in lengths if length_s >= STALL_LIMIT_S)
    where = f"; {STALL_LIMIT_S} s or more in {', '.join(long)}" if long else ""
    return f"longest stall {max(lengths)[0]:g} s{where}"


def totals(column: card.Column) -> str:
    runs = [result for repeats in column.values() for result in repeats.results]
    return f"{card.count_met(column.values())} of {len(column)} cases met; {stalls(runs)}"


def report(results: Sequence[Result]) -> str:
    columns = card.columns(results)
    rows = [["case", "goal", *columns]]
    for name, goal in card.goals(results).items():
        rows.append([name, goal, *(card.figures(column[name]) for column in columns.values())])
    lines = [aligned(rows), "", "Medians, in % or (q95, peak) in ms.  A star marks a missed goal."]
    return "\n".join(lines + [f"{label}: {totals(column)}" for label, column in columns.items()])
