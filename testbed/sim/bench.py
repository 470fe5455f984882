# SPDX-License-Identifier: GPL-2.0-only
"""Cases in the simulator without result files, to be run with one build after another."""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from ..report.metrics import baseline_of, value_of
from ..report.result import Result
from ..run import record
from ..run.backends import Backend
from ..run.experiment import Experiment
from ..spec.scenario import Measure, Scenario
from . import program, simulate

Figures = list[tuple[Measure, float]]


@dataclass(frozen=True)
class Case:
    scenario: Scenario
    planned: dict[str, Any]
    rest: dict[str, Any]  # of its results: the heading and the baselines

    @classmethod
    def of(cls, experiment: Experiment, seed: int) -> "Case":
        changes = {"seed": seed, "repeats": 1, "trace": False}
        (job,) = experiment.set(changes).jobs(Backend.choose("sim"))
        job.check()
        scenario, baselines = job.scenario, {}
        planned = record.planned(scenario, scenario.duration_s)
        for choice in set(filter(None, map(baseline_of, scenario.measures))):
            alone = replace(scenario, flows=tuple(filter(choice.has, scenario.flows)))
            baselines[choice.name] = job.heading() | simulate(alone, program(), None, planned)
        return cls(scenario, planned, job.heading() | {"baselines": baselines})

    def figures(self, binary: Path, env: dict[str, str] | None = None) -> Figures:
        result = Result(self.rest | simulate(self.scenario, binary, env, self.planned))
        return [(measure, value_of(result, measure)) for measure in result.measures]
