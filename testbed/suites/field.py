# SPDX-License-Identifier: GPL-2.0-only
"""The field scorecard: recorded and rough links, and people.  See docs/results/field.md."""

import os
from collections.abc import Sequence
from pathlib import Path

from ..errors import ScenarioError
from ..guest import ROOT
from ..report.result import Result
from ..report.tables import aligned
from ..run.experiment import Experiment, load
from . import card

CASES = ROOT / "scenarios/field"
GROUPS = ("recorded", "rough", "people", "rival", "reported", "twin")
PAGE = ROOT / "docs/results/field.md"
LEGEND = (
    "The median of each figure, and then its worst run: in %, or (added, mid) in ms.  "
    "A star marks a missed goal."
)


def case_files(patterns: Sequence[str] = ()) -> list[Path]:
    return card.case_files(CASES, GROUPS, patterns)


def needs_recordings(path: Path) -> bool:
    return path.stem.startswith("recorded-")


def cases(
    controllers: Sequence[str],
    patterns: Sequence[str] = (),
    traces: Path | None = None,
    server: str | None = None,
) -> list[Experiment]:
    """Those that can run.  The recorded ones name their files within `traces`."""
    if traces and not os.path.isdir(traces):
        raise ScenarioError(f"{traces}: not a folder: name the one that has the recordings")
    found = []
    for path in case_files(patterns):
        if not needs_recordings(path):
            found.append(load(path))
        elif traces:
            found.append(Experiment(load(path).values, str(path), traces))
    return [card.contested(case, controllers, server) for case in found]


def totals(column: card.Column, absent: Sequence[str]) -> str:
    twins = [repeats for name, repeats in column.items() if name.startswith("twin-")]
    proper = [repeats for name, repeats in column.items() if not name.startswith("twin-")]
    text = f"{card.count_met(proper)} of {len(proper) + len(absent)} cases met"
    text += f", {len(absent)} not run" if absent else ""
    return f"{text}; {card.count_met(twins)} of {len(twins)} twins met"


def report(results: Sequence[Result], patterns: Sequence[str] = ()) -> str:
    columns, goals = card.columns(results), card.goals(results)
    absent = [path.stem for path in case_files(patterns) if path.stem not in goals]
    rows = [["case", "goal", *(part for label in columns for part in (label, "worst"))]]
    rows += [[name, "not run", *[""] * (2 * len(columns))] for name in absent]
    for name, goal in goals.items():
        runs = [column[name] for column in columns.values()]
        rows.append(
            [name, goal, *(cell for r in runs for cell in (card.figures(r), card.worst(r)))]
        )
    lines = [aligned(rows), "", LEGEND]
    if absent:
        lines.append("Recorded cases need TRACES=DIR, or --traces: see docs/results/field.md.")
    lines += [f"{label}: {totals(column, absent)}" for label, column in columns.items()]
    return "\n".join(lines)
