# SPDX-License-Identifier: GPL-2.0-only
"""The scorecard: each case's medians beside its goals."""

import fnmatch
from collections.abc import Sequence
from pathlib import Path

from ..errors import ScenarioError
from ..guest import ROOT
from ..report.metrics import metric
from ..report.result import Result
from ..report.summary import Repeats, group
from ..report.tables import aligned, goal, number
from ..run.experiment import Experiment, load
from ..spec.fields import suggestion

CASES = ROOT / "scenarios/scorecard"
GROUPS = ("idle", "yield", "aqm", "crowd", "rough")
CONTROLLER = "flow.background.cc"
STALL_LIMIT_S = 30


def case_files(patterns: Sequence[str] = ()) -> list[Path]:
    """A pattern is a case's name, a group's, or a glob.  No pattern means all."""
    paths = [path for name in GROUPS for path in sorted(CASES.glob(f"{name}-*.toml"))]
    chosen = set()
    for pattern in map(str.lower, patterns):
        glob = f"{pattern}-*" if pattern in GROUPS else pattern
        found = {path for path in paths if fnmatch.fnmatchcase(path.stem, glob)}
        if not found:
            fix = suggestion(pattern, [*GROUPS, *(path.stem for path in paths)])
            raise ScenarioError(f"no case {pattern}: {fix}")
        chosen |= found
    return [path for path in paths if path in chosen or not patterns]


def cases(controllers: Sequence[str], patterns: Sequence[str] = ()) -> list[Experiment]:
    return [load(path).sweep({CONTROLLER: controllers}) for path in case_files(patterns)]


def contender(result: Result, leave_out: str = "") -> str:
    """The controller, and whatever else was set or swept."""
    others = (key for key in result.point if key not in (CONTROLLER, leave_out))
    settings = (f"{key.rpartition('.')[2]}={result.label(key)}" for key in others)
    return " ".join([result.label(CONTROLLER), *settings])


def figures(repeats: Repeats) -> str:
    """The medians in the order of the goals, with a star on each that misses."""
    parts = []
    for measure in repeats.first.measures:
        value = repeats.median(measure)
        parts.append(number(value) + ("" if measure.is_met_by(value) else "*"))
    return f"{'met ' if repeats.meets_goals() else 'MISS'} {' / '.join(parts)}"


def stalls(results: Sequence[Result]) -> str:
    lengths = [(metric(result, "stall", "background"), result.name) for result in results]
    long = dict.fromkeys(name for length_s, name in lengths if length_s >= STALL_LIMIT_S)
    where = f"; {STALL_LIMIT_S} s or more in {', '.join(long)}" if long else ""
    return f"longest stall {max(lengths)[0]:g} s{where}"


def report(results: Sequence[Result]) -> str:
    columns: dict[str, dict[str, Repeats]] = {}
    for repeats in group(results):
        columns.setdefault(contender(repeats.first), {})[repeats.first.name] = repeats
    rows = [["case", "goal", *columns]]
    for name, measures in {result.name: result.measures for result in results}.items():
        goals = ", ".join(f"{measure.name} {goal(measure)}".strip() for measure in measures)
        rows.append([name, goals, *(figures(column[name]) for column in columns.values())])
    lines = [aligned(rows), "", "Medians, in % or (q95, peak) in ms.  A star marks a missed goal."]
    for label, column in columns.items():
        met = sum(repeats.meets_goals() for repeats in column.values())
        runs = [result for repeats in column.values() for result in repeats.results]
        lines.append(f"{label}: {met} of {len(column)} cases met; {stalls(runs)}")
    return "\n".join(lines)
