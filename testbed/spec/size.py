# SPDX-License-Identifier: GPL-2.0-only
"""What a run will cost, and the limits on that."""

from .fields import Table
from .scenario import DIRECTIONS, Flow, Scenario
from .units import PACKET_BYTES

MAX_SAMPLES = 10_000_000  # a result file of some 300 MB
MAX_TRAFFIC_BYTES = 1e12  # hours of CPU time


def link_bytes(scenario: Scenario, direction: str) -> float:
    timeline = scenario.link[direction].timeline
    times_s = [min(then.at_s, scenario.duration_s) for then in timeline]
    spans = zip(timeline, times_s, [*times_s[1:], scenario.duration_s], strict=True)
    return sum((then.rate_bps or 0) / 8 * (to_s - from_s) for then, from_s, to_s in spans)


def pieces(flow: Flow) -> float:
    return (flow.stop_s - flow.start_s) / flow.every_s + 1 if flow.every_s else 0


def traffic_bytes(scenario: Scenario, direction: str) -> float:
    """UDP is sent whether or not it fits, and a small packet costs what a full one does."""
    flows = [flow for flow in scenario.flows if flow.direction == direction]
    udp_bytes = sum(
        flow.rate_bps / 8 * (flow.stop_s - flow.start_s) * PACKET_BYTES / flow.packet_bytes
        for flow in flows
        if not flow.cc
    )
    wanted = [flow.size_bytes or pieces(flow) * flow.chunk_bytes for flow in flows if flow.cc]
    capacity = link_bytes(scenario, direction)
    if not capacity:
        return udp_bytes + sum(wanted)
    return max(udp_bytes, min(capacity, udp_bytes + sum(wanted)) if all(wanted) else capacity)


def samples(scenario: Scenario) -> float:
    """The connections of pages and files are few at a time, so each group counts as one."""
    spans_s = {
        flow.group if flow.kind in ("web", "files") else flow.name: flow.stop_s - flow.start_s
        for flow in reversed(scenario.flows)
    }
    return (scenario.duration_s + sum(spans_s.values())) / scenario.sample_s


def draws(scenario: Scenario) -> int:
    """How much a parsed scenario holds."""
    return len(scenario.flows) + sum(len(scenario.link[way].timeline) for way in DIRECTIONS)


def check_size(top: Table, scenario: Scenario) -> None:
    if (count := samples(scenario)) > MAX_SAMPLES:
        top.fail("sample", f"{count:.0f} samples are over {MAX_SAMPLES}: sample less often")
    if scenario.probe_s and scenario.duration_s / scenario.probe_s > MAX_SAMPLES:
        top.fail("probe.every", f"that is over {MAX_SAMPLES} probes: probe less often")
    if sum(map(pieces, scenario.flows)) > MAX_SAMPLES:
        top.fail("flow", f"that is over {MAX_SAMPLES} segments and messages: send fewer")
    if any(traffic_bytes(scenario, way) > MAX_TRAFFIC_BYTES for way in DIRECTIONS):
        top.fail("duration", "the link would carry over 1 TB: shorten the run or lower the rate")
