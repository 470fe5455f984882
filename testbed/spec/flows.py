# SPDX-License-Identifier: GPL-2.0-only
"""[[flow]]"""

import random
from dataclasses import replace

from . import fields
from .fields import Table
from .link import DELAY, RATE
from .scenario import DIRECTIONS, Flow, Link
from .units import PACKET_BYTES, percent, seconds, size_bytes

MAX_FLOWS = 1000  # as in traffic/tcp.c
MAX_AT_ONCE = 200
COMMON_KEYS = "name kind direction start stop count stagger start_jitter dscp"
TCP_KEYS = "cc extra_delay delayed_ack slow_start initial_window size"
BULK_KEYS = "chunk pause active persistence"
UDP_KEYS = "rate packet_size"
KEYS = f"{COMMON_KEYS} {TCP_KEYS} {BULK_KEYS} {UDP_KEYS}"
DSCP_NAMES = {"be": 0, "le": 1, "cs1": 8, "ef": 46}

SIZE = size_bytes.between("1B", "1TB")
TIME = seconds.between("0s", "24h")


def parse_flows(top: Table, link: Link, duration_s: float, seed: int) -> tuple[Flow, ...]:
    flows: list[Flow] = []
    for table in top.tables("flow", KEYS):
        first = parse_flow(table, link, duration_s)
        first = replace(first, group=group_name(table, first, {flow.group for flow in flows}))
        flows += multiply(table, first, seed)
        if len(flows) > MAX_FLOWS:
            table.fail("count", f"that makes over {MAX_FLOWS} flows in all: use fewer")
        if most_at_once(flows) > MAX_AT_ONCE:
            table.fail("count", f"that makes over {MAX_AT_ONCE} flows at once: use fewer")
    return tuple(flows)


def most_at_once(flows: list[Flow]) -> int:
    """A flow with a size ends when it can, so only its start is known."""
    endless = [flow for flow in flows if not flow.size_bytes]
    most = 0
    for moment_s in {flow.start_s for flow in flows}:
        running = sum(flow.start_s < moment_s < flow.stop_s for flow in endless)
        most = max(most, running + sum(flow.start_s == moment_s for flow in flows))
    return most


def group_name(table: Table, flow: Flow, taken: set[str]) -> str:
    if "name" in table:
        name = table.need("name", fields.name, "")
        if name in taken:
            table.fail("name", f"an earlier flow is called {name}: choose another name")
        return name
    stem = flow.cc if flow.kind == "bulk" else flow.kind
    names = [stem, *(f"{stem}-{number}" for number in range(2, len(taken) + 2))]
    return next(name for name in names if name not in taken)


def dscp(value: object) -> int:
    word = str(value).lower()
    return DSCP_NAMES[word] if word in DSCP_NAMES else fields.whole(0, 63)(value)


def parse_flow(table: Table, link: Link, duration_s: float) -> Flow:
    within_run = seconds.between("0s", f"{duration_s:g}s")
    flow = Flow(
        name="",
        group="",
        kind=table.get("kind", fields.choice(("bulk", "fetch", "udp")), "bulk"),
        direction=table.get("direction", fields.choice(DIRECTIONS), "forward"),
        start_s=table.get("start", within_run, 0.0),
        stop_s=table.get("stop", within_run, duration_s),
        dscp=table.get("dscp", dscp, 0),
    )
    if flow.kind == "udp":
        return with_udp_keys(table, flow)
    if link[flow.direction].initial.rate_bps is None and "size" not in table:
        table.fail("direction", "nothing would limit this flow: set link.reverse.rate")
    if link["reverse" if flow.direction == "forward" else "forward"].queue == "netem":
        table.refuse("extra_delay", "the ACKs' path is a netem queue, which has one delay")
    flow = with_tcp_keys(table, flow)
    if flow.kind == "fetch":
        table.need("size", SIZE, "100kB")
        table.refuse(BULK_KEYS, "a fetch is one piece")
        return flow
    return with_chunk_keys(table, flow)


def with_udp_keys(table: Table, flow: Flow) -> Flow:
    table.refuse(f"{TCP_KEYS} {BULK_KEYS}", "this is for TCP flows")
    packet_size = size_bytes.between("64B", f"{PACKET_BYTES}B")
    return replace(
        flow,
        rate_bps=table.need("rate", RATE, "2Mbit"),
        packet_bytes=round(table.get("packet_size", packet_size, PACKET_BYTES)),
    )


def with_tcp_keys(table: Table, flow: Flow) -> Flow:
    table.refuse(UDP_KEYS, 'this is for kind = "udp"')
    return replace(
        flow,
        cc=table.need("cc", fields.name, "cubic"),
        delayed_ack=table.get("delayed_ack", fields.flag, True),
        slow_start=table.get("slow_start", fields.flag, True),
        initial_window=table.get("initial_window", fields.whole(1, 1000), None),
        size_bytes=round(table.get("size", SIZE, 0)),
    )


def with_chunk_keys(table: Table, flow: Flow) -> Flow:
    if "chunk" not in table:
        table.refuse("pause active", "this needs a chunk size")
    if "active" in table:
        table.refuse("size stagger start_jitter", "a swarm's flows start and stop together")
    else:
        table.refuse("persistence", "this needs the number of active flows")
    return replace(
        flow,
        chunk_bytes=round(table.get("chunk", SIZE, 0)),
        pause_s=table.get("pause", TIME, 0.0),
        active=table.get("active", fields.whole(1, count_of(table)), 0),
        persistence_percent=table.get("persistence", percent.between("0%", "100%"), 0.0),
    )


def count_of(table: Table) -> int:
    return table.get("count", fields.whole(1, MAX_FLOWS), 1)


def multiply(table: Table, first: Flow, seed: int) -> list[Flow]:
    """The group's flows.  Its dice are its own, so other groups may come and go."""
    count = count_of(table)
    stagger_s, jitter_s = table.get("stagger", TIME, 0.0), table.get("start_jitter", TIME, 0.0)
    if first.start_s + (count - 1) * stagger_s + jitter_s >= first.stop_s:
        table.fail("start", f"a flow would not start before its stop at {first.stop_s:g}s: move it")
    extra_delays = table.get("extra_delay", fields.several(DELAY), [0.0])
    if len(extra_delays) not in (1, count):
        table.fail("extra_delay", f"give one delay, or one for each of the {count} flows")
    dice = random.Random(f"{first.group} {seed}")
    return [
        replace(
            first,
            name=first.group if count == 1 else f"{first.group}.{index + 1}",
            start_s=first.start_s + index * stagger_s + dice.uniform(0, jitter_s),
            extra_delay_s=extra_delays[index % len(extra_delays)],
        )
        for index in range(count)
    ]
