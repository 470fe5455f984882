# SPDX-License-Identifier: GPL-2.0-only
"""What the two scorecards share: finding their cases, and setting figures beside goals."""

import fnmatch
import math
from collections.abc import Iterable, Sequence
from pathlib import Path

from ..errors import ScenarioError
from ..report.result import Result
from ..report.summary import Repeats, group
from ..report.tables import goal, number
from ..run.experiment import Experiment
from ..spec.fields import suggestion
from ..spec.scenario import Measure

CONTROLLER = "flow.background.cc"
RECEIVER = "flow.background.receiver"
SERVER = "server"
Column = dict[str, Repeats]  # one controller's runs, by case


def case_files(folder: Path, groups: Sequence[str], patterns: Sequence[str]) -> list[Path]:
    """A pattern is a case's name, a group's, or a glob.  No pattern means all."""
    paths = [path for name in groups for path in sorted(folder.glob(f"{name}-*.toml"))]
    chosen = set()
    for pattern in map(str.lower, patterns):
        glob = f"{pattern}-*" if pattern in groups else pattern
        found = {path for path in paths if fnmatch.fnmatchcase(path.stem, glob)}
        if not found:
            fix = suggestion(pattern, [*groups, *(path.stem for path in paths)])
            raise ScenarioError(f"no case {pattern}: {fix}")
        chosen |= found
    return [path for path in paths if path in chosen or not patterns]


def contested(case: Experiment, controllers: Sequence[str], server: str | None) -> Experiment:
    """With a server, the background flow is a download, and the controllers are its receiver's."""
    if server:
        return case.set({CONTROLLER: server}).label(server=server).sweep({RECEIVER: controllers})
    return case.sweep({CONTROLLER: controllers})


def contender(result: Result, leave_out: str = "") -> str:
    """The controller, and whatever else was set or swept."""
    controller = RECEIVER if RECEIVER in result.point else CONTROLLER
    others = (key for key in result.point if key not in (controller, SERVER, leave_out))
    settings = (f"{key.rpartition('.')[2]}={result.label(key)}" for key in others)
    return " ".join([result.label(controller), *settings])


def columns(results: Sequence[Result]) -> dict[str, Column]:
    found: dict[str, Column] = {}
    for repeats in group(results):
        found.setdefault(contender(repeats.first), {})[repeats.first.name] = repeats
    return found


def goals(results: Sequence[Result]) -> dict[str, str]:
    return {
        result.name: ", ".join(f"{each.name} {goal(each)}".strip() for each in result.measures)
        for result in results
    }


def count_met(cases: Iterable[Repeats]) -> int:
    return sum(repeats.meets_goals() for repeats in cases)


def starred(measure: Measure, value: float) -> str:
    return number(value) + ("" if measure.is_met_by(value) else "*")


def medians(repeats: Repeats) -> str:
    """In the order of the goals, with a star on each that misses."""
    return " / ".join(starred(each, repeats.median(each)) for each in repeats.first.measures)


def figures(repeats: Repeats) -> str:
    return f"{'met ' if repeats.meets_goals() else 'MISS'} {medians(repeats)}"


def worst_value(repeats: Repeats, measure: Measure) -> float:
    values = repeats.values(measure)
    if any(map(math.isnan, values)):
        return math.nan
    return min(values) if measure.at_most is None else max(values)


def worst(repeats: Repeats) -> str:
    return " / ".join(starred(each, worst_value(repeats, each)) for each in repeats.first.measures)
