# SPDX-License-Identifier: GPL-2.0-only
"""Figures from one result, over a span of time.  NaN means that there was nothing to measure."""

import math
import statistics
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any

from ..errors import ScenarioError
from ..spec.fields import suggestion
from ..spec.scenario import Flow, Measure
from ..spec.units import PACKET_BYTES, PAYLOAD_BYTES
from .result import Flows, Result, baseline_name, interpolate

STALL_FRACTION = 0.1
# A metric's baseline has only the measured flows, or all but those.
ALONE, ABSENT = "alone", "absent"


@dataclass(frozen=True)
class Baseline:
    names: tuple[str, ...]
    without: bool

    @property
    def name(self) -> str:
        return baseline_name(self.names, self.without)

    def has(self, flow: Flow) -> bool:
        return flow.is_among(self.names) != self.without


@dataclass(frozen=True)
class Span:
    result: Result
    flows: Flows
    from_s: float
    to_s: float
    without: Flows = None
    of_bps: float | None = None
    floor_s: float = 0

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
        baseline = self.result.baseline(self.without or self.flows, bool(self.without))
        return replace(self, result=baseline)

    def absent(self) -> "Span":
        """The other flows of this direction, in the run without the measured ones."""
        baseline = self.result.baseline(self.flows, without=True)
        others = (flow for flow in baseline.data["flows"] if flow["direction"] == self.direction)
        return replace(self, result=baseline, flows=list({flow["group"] for flow in others}))

    def capacity_bytes(self) -> float:
        if self.of_bps:
            return self.of_bps / 8 * (self.to_s - self.from_s) * PAYLOAD_BYTES / PACKET_BYTES
        return self.result.capacity_bytes(self.direction, self.from_s, self.to_s)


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
    return percentage(span.delivered_bytes(), span.capacity_bytes())


def spare(span: Span) -> float:
    people = span.absent()
    used_bytes = people.delivered_bytes() if people.flows else 0
    return percentage(span.delivered_bytes(), max(span.capacity_bytes() - used_bytes, 0))


def added_delay_ms(span: Span, rank: float) -> float:
    """Of whole delays, since on a rough link the path's own is not one number."""

    def delay_ms(result: Result) -> float:
        probe = result.data["probe"]
        return percentile(span.within(probe["time_s"], probe["delay_s"]), rank) * 1e3

    return delay_ms(span.result) - delay_ms(span.absent().result)


def loss(span: Span) -> float:
    def dropped_percent(result: Result) -> float:
        series = result.data["queues"].get(span.direction)
        if not series:
            return math.nan
        drops, sent = (
            interpolate(series["time_s"], series[column], span.to_s)
            - interpolate(series["time_s"], series[column], span.from_s)
            for column in ("drops", "sent")
        )
        return percentage(drops, drops + sent) if drops else 0

    return dropped_percent(span.result) - dropped_percent(span.absent().result)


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


def pieces(flow: dict[str, Any]) -> Iterator[tuple[str, float, float | None]]:
    """What people wait for: its name, when it was asked for, and when it came."""
    if every_s := flow.get("every_s"):
        came_s = flow["chunks_done_s"]
        for number in range(math.ceil((flow["stop_s"] - flow["start_s"]) / every_s)):
            done_s = came_s[number] if number < len(came_s) else None
            yield f"{flow['name']} {number}", flow["start_s"] + number * every_s, done_s
    elif flow["size_bytes"]:
        yield flow.get("page") or flow["name"], flow["start_s"], flow["done_s"]


def response(span: Span) -> float:
    """The mean time for a page, segment or message.  One that never comes counts until the stop."""
    times_s: dict[str, float] = {}
    for flow in span.result.select(span.flows):
        for name, asked_s, done_s in pieces(flow):
            if span.from_s <= asked_s < span.to_s:
                times_s[name] = max(times_s.get(name, 0), (done_s or flow["stop_s"]) - asked_s)
    return mean(list(times_s.values()))


def wait(span: Span) -> float:
    alone_s = response(span.alone())
    return 100 + percentage(response(span) - alone_s, max(alone_s, span.floor_s))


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
    baseline: str = ""


METRICS = {
    "goodput": Metric("Mbit/s", goodput),
    "use": Metric("%", use),
    "share": Metric("%", share),
    "kept": Metric("%", kept, ALONE),
    "spare": Metric("%", spare, ABSENT),
    "jain": Metric("%", jain),
    "least": Metric("%", least),
    "qmean": Metric("ms", lambda span: mean(span.delays_ms())),
    "q50": Metric("ms", lambda span: percentile(span.delays_ms(), 50)),
    "q95": Metric("ms", lambda span: percentile(span.delays_ms(), 95)),
    "peak": Metric("ms", lambda span: percentile(span.delays_ms(), 100)),
    "added": Metric("ms", lambda span: added_delay_ms(span, 95), ABSENT),
    "mid": Metric("ms", lambda span: added_delay_ms(span, 50), ABSENT),
    "loss": Metric("%", loss, ABSENT),
    "queue": Metric("packets", queue),
    "window": Metric("packets", window),
    "completion": Metric("s", completion),
    "slowdown": Metric("%", slowdown, ALONE),
    "response": Metric("s", response),
    "wait": Metric("%", wait, ALONE),
    "stall": Metric("s", stall),
}


def metric(
    result: Result, name: str, flows: Flows = None, from_s: float = 0, to_s: float | None = None
) -> float:
    """For example metric(result, "use", "background", 60, 300)."""
    names = (flows,) if isinstance(flows, str) else tuple(flows or ())
    return value_of(result, Measure(name, name, names, from_s, to_s))


def value_of(result: Result, measure: Measure) -> float:
    if measure.metric not in METRICS:
        raise ScenarioError(f"no metric {measure.metric}: {suggestion(measure.metric, METRICS)}")
    to_s = result.duration_s if measure.to_s is None else min(measure.to_s, result.duration_s)
    if measure.from_s >= to_s:
        return math.nan
    options = (measure.without, measure.of_bps, measure.floor_s)
    span = Span(result, measure.flows, measure.from_s, to_s, *options)
    return METRICS[measure.metric].compute(span)


def baseline_of(measure: Measure) -> Baseline | None:
    """The other run that this measure needs."""
    kind = METRICS[measure.metric].baseline
    if not kind:
        return None
    return Baseline(measure.without or measure.flows, kind == ABSENT or bool(measure.without))


def measured(result: Result) -> dict[str, float]:
    """The scenario's own measures, by name."""
    return {measure.name: value_of(result, measure) for measure in result.measures}
