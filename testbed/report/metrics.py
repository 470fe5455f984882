# SPDX-License-Identifier: GPL-2.0-only
"""Figures from one result, over a span of time.  NaN means that there was nothing to measure."""

import math
import statistics
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

from ..errors import ScenarioError
from ..spec.fields import suggestion
from ..spec.scenario import Measure
from .result import Flows, Result

STALL_FRACTION = 0.1


@dataclass(frozen=True)
class Span:
    result: Result
    flows: Flows
    from_s: float
    to_s: float

    @property
    def direction(self) -> str:
        chosen = self.result.select(self.flows)
        return str(chosen[0]["direction"]) if chosen else "forward"

    def delivered_bytes(self) -> float:
        before, after = self.result.delivered_bytes(self.flows, [self.from_s, self.to_s])
        return after - before

    def each_flows_bytes(self) -> list[float]:
        chosen = self.result.select(self.flows)
        return [replace(self, flows=flow["name"]).delivered_bytes() for flow in chosen]

    def within(self, times_s: Sequence[float], values: Sequence[float]) -> list[float]:
        pairs = zip(times_s, values, strict=True)
        return [value for time_s, value in pairs if self.from_s <= time_s < self.to_s]

    def delays_ms(self) -> list[float]:
        return self.within(*self.result.probe_series)

    def alone(self) -> "Span":
        return replace(self, result=self.result.baseline(self.flows))


def percentage(part: float, whole: float) -> float:
    return 100 * part / whole if whole else math.nan


def mean(values: Sequence[float]) -> float:
    return statistics.fmean(values) if values else math.nan


def percentile(values: Sequence[float], rank: float) -> float:
    """By the nearest rank."""
    return sorted(values)[max(0, math.ceil(len(values) * rank / 100) - 1)] if values else math.nan


def goodput(span: Span) -> float:
    return span.delivered_bytes() * 8 / (span.to_s - span.from_s) / 1e6


def use(span: Span) -> float:
    capacity = span.result.capacity_bytes(span.direction, span.from_s, span.to_s)
    return percentage(span.delivered_bytes(), capacity)


def share(span: Span) -> float:
    flows = span.result.data["flows"]
    names = [flow["name"] for flow in flows if flow["direction"] == span.direction]
    return percentage(span.delivered_bytes(), replace(span, flows=names).delivered_bytes())


def kept(span: Span) -> float:
    return percentage(span.delivered_bytes(), span.alone().delivered_bytes())


def jain(span: Span) -> float:
    amounts = span.each_flows_bytes()
    return percentage(sum(amounts) ** 2, len(amounts) * sum(amount**2 for amount in amounts))


def least(span: Span) -> float:
    amounts = span.each_flows_bytes()
    return percentage(min(amounts, default=0), mean(amounts))


def queue(span: Span) -> float:
    series = span.result.data["queues"].get(span.direction, {"time_s": [], "packets": []})
    return mean(span.within(series["time_s"], series["packets"]))


def window(span: Span) -> float:
    samples = []
    for flow in span.result.select(span.flows):
        if flow["cc"]:
            samples += span.within(flow["series"]["time_s"], flow["series"]["cwnd_packets"])
    return mean(samples)


def completion(span: Span) -> float:
    """The median over the flows that start in the span.  One that never ends takes for ever."""
    times_s = [
        math.inf if flow["done_s"] is None else flow["done_s"] - flow["start_s"]
        for flow in span.result.select(span.flows)
        if flow["size_bytes"] and span.from_s <= flow["start_s"] < span.to_s
    ]
    return statistics.median(times_s) if times_s else math.nan


def slowdown(span: Span) -> float:
    return percentage(completion(span), completion(span.alone()))


def stall(span: Span) -> float:
    """The longest that a flow with the link to itself stays under a tenth of it."""
    result = span.result
    names = {flow["name"] for flow in result.select(span.flows)}
    neighbours = [flow for flow in result.data["flows"] if flow["direction"] == span.direction]
    step_s = max(1, math.ceil(2 * result.base_rtt_s))  # a flow may send once per RTT
    longest_s = stalled_s = 0
    for start_s in range(math.ceil(span.from_s), int(span.to_s) - step_s + 1, step_s):
        step = replace(span, from_s=start_s, to_s=start_s + step_s)
        present = [
            flow["name"]
            for flow in neighbours
            if flow["start_s"] < step.to_s and start_s < (flow["done_s"] or flow["stop_s"])
        ]
        is_alone = len(present) == 1 and present[0] in names
        is_stalled = is_alone and use(replace(step, flows=present)) < 100 * STALL_FRACTION
        stalled_s = stalled_s + step_s if is_stalled else 0
        longest_s = max(longest_s, stalled_s)
    return longest_s


@dataclass(frozen=True)
class Metric:
    unit: str
    compute: Callable[[Span], float]
    needs_baseline: bool = False


METRICS = {
    "goodput": Metric("Mbit/s", goodput),
    "use": Metric("%", use),
    "share": Metric("%", share),
    "kept": Metric("%", kept, needs_baseline=True),
    "jain": Metric("%", jain),
    "least": Metric("%", least),
    "qmean": Metric("ms", lambda span: mean(span.delays_ms())),
    "q50": Metric("ms", lambda span: percentile(span.delays_ms(), 50)),
    "q95": Metric("ms", lambda span: percentile(span.delays_ms(), 95)),
    "peak": Metric("ms", lambda span: percentile(span.delays_ms(), 100)),
    "queue": Metric("packets", queue),
    "window": Metric("packets", window),
    "completion": Metric("s", completion),
    "slowdown": Metric("%", slowdown, needs_baseline=True),
    "stall": Metric("s", stall),
}


def metric(
    result: Result, name: str, flows: Flows = None, from_s: float = 0, to_s: float | None = None
) -> float:
    """For example metric(result, "use", "background", 60, 300)."""
    if name not in METRICS:
        raise ScenarioError(f"no metric {name}: {suggestion(name, METRICS)}")
    to_s = result.duration_s if to_s is None else min(to_s, result.duration_s)
    if from_s >= to_s:
        return math.nan
    return METRICS[name].compute(Span(result, flows, from_s, to_s))


def value_of(result: Result, measure: Measure) -> float:
    return metric(result, measure.metric, measure.flows, measure.from_s, measure.to_s)


def measured(result: Result) -> dict[str, float]:
    """The scenario's own measures, by name."""
    return {measure.name: value_of(result, measure) for measure in result.measures}
