# SPDX-License-Identifier: GPL-2.0-only
"""A flow's own link.  It leaves its host by the same device, and misses the bottleneck."""

from dataclasses import replace

from .fields import Table
from .scenario import Conditions, Direction, Flow, Link
from .units import DELAY, PACKET_BYTES, RATE

MAX_BYPASSES = 16
# The buffer holds a round trip, and at least what a switch's would.
LEAST_BUFFER_PACKETS = 32


def with_bypass(table: Table, flow: Flow, link: Link) -> Flow:
    if "bypass" not in table:
        return flow
    table.refuse("extra_delay", "bypass already gives the round trip")
    if flow.direction != "forward" or link.forward.on_sender:
        table.fail("bypass", "only a forward flow can turn off before a router's bottleneck")
    own = table.table("bypass", "rate rtt")
    rate_bps, rtt_s = own.need("rate", RATE, "100Mbit"), own.need("rtt", DELAY, "2ms")
    return replace(flow, bypass_bps=rate_bps, bypass_rtt_s=rtt_s)


def bypasses(flows: tuple[Flow, ...]) -> dict[str, tuple[int, Link]]:
    """The link of each group that has one, and its number from 1."""
    groups = {flow.group: flow for flow in flows if flow.bypass_bps}
    return {
        group: (number, link_of(flow)) for number, (group, flow) in enumerate(groups.items(), 1)
    }


def link_of(flow: Flow) -> Link:
    bdp_packets = round(flow.bypass_bps * flow.bypass_rtt_s / 8 / PACKET_BYTES)
    packets = max(bdp_packets, LEAST_BUFFER_PACKETS)

    def way(rate_bps: float | None, delay_s: float) -> Direction:
        conditions = Conditions(0, rate_bps, delay_s, jitter_s=0, loss_percent=0)
        return Direction((conditions,), "fifo", "", packets if rate_bps else None, None, slot_s=0)

    return Link(way(flow.bypass_bps, 0), way(None, flow.bypass_rtt_s), ecn=False, offload=False)
