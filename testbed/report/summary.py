# SPDX-License-Identifier: GPL-2.0-only
"""Figures over the repeats of a run."""

import json
import math
import statistics
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from ..spec.scenario import Measure
from .metrics import value_of
from .result import Result

CONFIDENCE = 0.95


def median(values: Sequence[float]) -> float:
    return math.nan if any(map(math.isnan, values)) else statistics.median(values)


def t_probability(t: float, freedom: int) -> float:
    """P(|T| < t) in Student's distribution: Abramowitz and Stegun, 26.7.3 and 26.7.4."""
    angle = math.atan(t / math.sqrt(freedom))
    odd = freedom % 2
    total, term = 0.0, math.cos(angle) if odd else 1.0
    for power in range(odd, freedom - 1, 2):
        total += term
        term *= math.cos(angle) ** 2 * (power + 1) / (power + 2)
    return 2 / math.pi * (angle + math.sin(angle) * total) if odd else math.sin(angle) * total


def t_quantile(freedom: int) -> float:
    low, high = 0.0, 100.0
    while high - low > 1e-6:
        middle = (low + high) / 2
        low, high = (middle, high) if t_probability(middle, freedom) < CONFIDENCE else (low, middle)
    return high


def interval(values: Sequence[float]) -> tuple[float, float]:
    """The mean, and half the width of its 95 % confidence interval (NaN for one value)."""
    mean = statistics.fmean(values)
    if len(values) < 2 or not math.isfinite(mean):
        return mean, math.nan
    return mean, t_quantile(len(values) - 1) * statistics.stdev(values) / math.sqrt(len(values))


@dataclass(frozen=True)
class Repeats:
    """Results that differ only in their seeds."""

    results: list[Result]

    @property
    def first(self) -> Result:
        return self.results[0]

    def values(self, measure: Measure) -> list[float]:
        return [value_of(result, measure) for result in self.results]

    def median(self, measure: Measure) -> float:
        return median(self.values(measure))

    def meets_goals(self) -> bool:
        return all(measure.is_met_by(self.median(measure)) for measure in self.first.measures)


def group(results: Iterable[Result]) -> list[Repeats]:
    """Results of other scenarios, kernels or module sources are never pooled."""
    groups: dict[str, list[Result]] = {}
    for result in results:
        data = result.data
        scenario = {key: value for key, value in data["scenario"].items() if key != "seed"}
        same = [data[key] for key in ("name", "point", "place", "kernel", "module_sources")]
        groups.setdefault(json.dumps([*same, scenario], sort_keys=True), []).append(result)
    return [Repeats(results) for results in groups.values()]
