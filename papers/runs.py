# SPDX-License-Identifier: GPL-2.0-only
"""The results of a study, picked by their place in its grid."""

import re
import statistics
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any

from testbed.api import Result
from testbed.report.metrics import value_of

Point = Mapping[str, Any]
# The name of one of the scenario's measures, or a function
Quantity = str | Callable[[Result], float]


def matches(point: Point, wanted: Mapping[str, Any]) -> bool:
    """A list stands for any of its values."""
    return all(
        point[axis] in (value if isinstance(value, list) else [value])
        for axis, value in wanted.items()
    )


def number(value: Any) -> float:
    """Of an axis's value: 0.5 for "0.5 BDP"."""
    return float(re.split(r"[^\d.]", value)[0] if isinstance(value, str) else value)


def quantity_of(result: Result, quantity: Quantity) -> float:
    if callable(quantity):
        return quantity(result)
    return value_of(result, {measure.name: measure for measure in result.measures}[quantity])


def window_series(result: Result, flow: str) -> tuple[list[float], list[float]]:
    series = result.flow(flow)["series"]
    return series["time_s"], series["cwnd_packets"]


def queue_packets(result: Result) -> tuple[list[float], list[float]]:
    queue = result.data["queues"]["forward"]
    return queue["time_s"], queue["packets"]


def between(series: tuple[list[float], list[float]], from_s: float, to_s: float) -> list[float]:
    return [value for time_s, value in zip(*series, strict=True) if from_s <= time_s < to_s]


def first_time(
    series: tuple[list[float], list[float]], test: Callable[[float], bool], from_s: float = 0
) -> float:
    """When the series first passes the test; infinity if it never does."""
    pairs = zip(*series, strict=True)
    return next((at_s for at_s, value in pairs if at_s >= from_s and test(value)), float("inf"))


class Runs:
    def __init__(self, results: Sequence[Result]) -> None:
        self.results = results

    def __iter__(self) -> Iterator[Result]:
        return iter(self.results)

    def __len__(self) -> int:
        return len(self.results)

    @property
    def first(self) -> Result:
        return self.results[0]

    def where(self, test: Callable[[Result], bool]) -> "Runs":
        return Runs([result for result in self if test(result)])

    def at(self, **wanted: Any) -> "Runs":
        return self.where(lambda result: matches(result.point, wanted))

    def within(self, axis: str, least: float, most: float) -> "Runs":
        return self.where(lambda result: least <= number(result.point[axis]) <= most)

    def along(self, axis: str) -> dict[Any, "Runs"]:
        values = dict.fromkeys(result.point[axis] for result in self)
        return {value: self.at(**{axis: value}) for value in values}

    def points(self) -> list["Runs"]:
        """The repeats of each point."""
        found: dict[str, list[Result]] = {}
        for result in self:
            found.setdefault(str(result.point), []).append(result)
        return list(map(Runs, found.values()))

    def values(self, quantity: Quantity) -> list[float]:
        return [quantity_of(result, quantity) for result in self]

    def mean(self, quantity: Quantity) -> float:
        return statistics.fmean(self.values(quantity))

    def less(self, other: "Runs", quantity: Quantity) -> list[float]:
        """Differences, run by run, from another slice of the same shape."""
        return [a - b for a, b in zip(self.values(quantity), other.values(quantity), strict=True)]
