# SPDX-License-Identifier: GPL-2.0-only
"""The testbed from Python.  docs/reference/testbed.md has an example."""

from collections.abc import Iterable
from pathlib import Path

from .errors import RunError, ScenarioError
from .report.metrics import measured, metric
from .report.result import Result, load_results
from .report.summary import group, interval
from .run.backends import Backend
from .run.experiment import Experiment, load
from .run.runner import run_jobs

__all__ = [
    "Experiment",
    "Result",
    "RunError",
    "ScenarioError",
    "group",
    "interval",
    "load",
    "load_results",
    "measured",
    "metric",
    "run",
]


def run(
    experiments: Experiment | Iterable[Experiment],
    out: str | Path,
    *,
    jobs: int | None = None,
    backend: str | None = None,
    kernel: str | None = None,
    quiet: bool = False,
) -> list[Result]:
    """Run what the folder `out` lacks, `jobs` at a time, and return all the results."""
    chosen = Backend.choose(backend, kernel)
    several = [experiments] if isinstance(experiments, Experiment) else experiments
    wanted = [job for experiment in several for job in experiment.jobs(chosen)]
    return run_jobs(wanted, Path(out), jobs, quiet)
