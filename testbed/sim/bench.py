# SPDX-License-Identifier: GPL-2.0-only
"""Cases in the simulator without result files, to be run with one build after another."""

import multiprocessing
import random
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from ..report.metrics import baseline_of, value_of
from ..report.result import Result
from ..run.backends import Backend
from ..run.experiment import Experiment
from ..spec.scenario import Direction, Measure, Scenario
from . import program, simulate

Figures = list[tuple[Measure, float]]
# On a clean link the seed changes nothing, and a rule could fit one phase of the rival.
DELAY_SPREAD = 0.03


@dataclass(frozen=True)
class Case:
    scenario: Scenario
    rest: dict[str, Any]  # of its results: the heading and the baselines

    @classmethod
    def of(cls, experiment: Experiment, seed: int, shaken: bool = False) -> "Case":
        changes = {"seed": seed, "repeats": 1, "trace": False}
        (job,) = experiment.set(changes).jobs(Backend.choose("sim"))
        job.check()
        scenario = shake(job.scenario) if shaken else job.scenario
        baselines = {}
        for choice in set(filter(None, map(baseline_of, scenario.measures))):
            alone = replace(scenario, flows=tuple(filter(choice.has, scenario.flows)))
            baselines[choice.name] = job.heading() | simulate(alone, program())
        return cls(scenario, job.heading() | {"baselines": baselines})

    def figures(self, binary: Path) -> Figures:
        result = Result(self.rest | simulate(self.scenario, binary))
        return [(measure, value_of(result, measure)) for measure in result.measures]


def shake(scenario: Scenario) -> Scenario:
    """The same with a slightly longer or shorter path."""
    factor = 1 + random.Random(f"shake {scenario.seed}").uniform(-DELAY_SPREAD, DELAY_SPREAD)

    def stretched(way: Direction) -> Direction:
        timeline = (replace(then, delay_s=then.delay_s * factor) for then in way.timeline)
        return replace(way, timeline=tuple(timeline))

    link = scenario.link
    ways = replace(link, forward=stretched(link.forward), reverse=stretched(link.reverse))
    return replace(scenario, link=ways)


# Workers inherit them, since baselines are too large to send with each task.
loaded: Sequence[Case] = ()


def run_one(index: int, binary: Path) -> Figures:
    return loaded[index].figures(binary)


def run_all(cases: Sequence[Case], binary: Path) -> list[Figures]:
    global loaded
    loaded = cases
    with multiprocessing.get_context("fork").Pool() as pool:
        return pool.starmap(run_one, [(index, binary) for index in range(len(cases))], 1)
