# SPDX-License-Identifier: GPL-2.0-only
"""[[flow]]"""

import bisect
import collections
import math
import random
from dataclasses import replace

from . import fields
from .arrivals import arrivals
from .bypass import MAX_BYPASSES, with_bypass
from .fields import Table
from .hosts import with_hosts
from .scenario import DIRECTIONS, Flow, Link
from .units import DELAY, INTERVAL, PACKET_BYTES, RATE, SHARE, SIZE, TIME, seconds, size_bytes

MAX_FLOWS = 1000
MAX_CONNECTIONS = 20_000  # with those of pages and files; as in traffic/tcp.c
MAX_AT_ONCE = 200
COMMON_KEYS = "name kind direction start stop count stagger start_jitter dscp host bypass"
TCP_KEYS = (
    "cc receiver peer extra_delay delayed_ack slow_start initial_window receive_window read_every"
)
KEYS_OF_KIND = {
    "bulk": f"{TCP_KEYS} size greeting chunk pause reply reconnect active persistence",
    "fetch": f"{TCP_KEYS} size",
    "files": f"{TCP_KEYS} size every greeting",
    "web": f"{TCP_KEYS} every connections",
    "video": f"{TCP_KEYS} size every",
    "messages": f"{TCP_KEYS} size every",
    "udp": "rate packet_size",
    "call": "size every",
}
KIND_KEYS = dict.fromkeys(" ".join(KEYS_OF_KIND.values()).split())
KEYS = " ".join([COMMON_KEYS, *KIND_KEYS])
DSCP_NAMES = {"be": 0, "le": 1, "cs1": 8, "ef": 46}
MAX_FRAME_PACKETS = 64
RECEIVERS = ("flower", "ledbatpp", "none")
PEERS = ("same", "separate")


def parse_flows(top: Table, link: Link, duration_s: float, seed: int) -> tuple[Flow, ...]:
    tables = top.tables("flow", KEYS)
    flows: list[Flow] = []
    table_of: dict[str, Table] = {}
    listed = 0
    for table in tables:
        first = with_bypass(table, parse_flow(table, link, duration_s), link)
        first = replace(first, group=group_name(table, first, table_of))
        table_of[first.group] = table
        if first.bypass_bps and sum("bypass" in each for each in table_of.values()) > MAX_BYPASSES:
            table.fail("bypass", f"that makes over {MAX_BYPASSES} of them: use fewer")
        listed += count_of(table)
        if listed > MAX_FLOWS:
            table.fail("count", f"that makes over {MAX_FLOWS} flows in all: use fewer")
        for flow in multiply(table, first, seed):
            for connection in arrivals(table, flow, duration_s, seed):
                flows.append(connection)
                if len(flows) > MAX_CONNECTIONS:
                    table.fail("every", f"that is over {MAX_CONNECTIONS} connections: use fewer")
    if excess := first_too_many(flows):
        problem = f"that makes over {MAX_AT_ONCE} flows at once: use fewer"
        table_of[excess.group].fail("count", problem)
    return tuple(with_hosts(flows, table_of, link, list(top.table("setup", None))))


def first_too_many(flows: list[Flow]) -> Flow | None:
    """A flow with a size ends when it can, so only its start is known."""
    endless = [flow for flow in flows if not flow.size_bytes]
    starts_s = sorted(flow.start_s for flow in endless)
    stops_s = sorted(flow.stop_s for flow in endless)
    starting: collections.Counter[float] = collections.Counter()
    for flow in flows:
        starting[flow.start_s] += 1
        begun = bisect.bisect_left(starts_s, flow.start_s)
        ended = bisect.bisect_right(stops_s, flow.start_s)
        if begun - ended + starting[flow.start_s] > MAX_AT_ONCE:
            return flow
    return None


def group_name(table: Table, flow: Flow, taken: dict[str, Table]) -> str:
    if "name" in table:
        name = table.need("name", fields.name, "")
        if name in taken:
            table.fail("name", f"an earlier flow is called {name}: choose another name")
        return name
    stem = flow.cc if flow.kind == "bulk" else flow.kind
    name, number = stem, 1
    while name in taken:
        number += 1
        name = f"{stem}-{number}"
    return name


def dscp(value: object) -> int:
    word = str(value).lower()
    return DSCP_NAMES[word] if word in DSCP_NAMES else fields.whole(0, 63)(value)


def parse_flow(table: Table, link: Link, duration_s: float) -> Flow:
    within_run = seconds.between("0s", f"{duration_s:g}s")
    flow = Flow(
        name="",
        group="",
        kind=table.get("kind", fields.choice(KEYS_OF_KIND), "bulk"),
        direction=table.get("direction", fields.choice(DIRECTIONS), "forward"),
        start_s=table.get("start", within_run, 0.0),
        stop_s=table.get("stop", within_run, duration_s),
        dscp=table.get("dscp", dscp, 0),
    )
    for key in table:
        kinds = [kind for kind, keys in KEYS_OF_KIND.items() if key in keys.split()]
        if kinds and flow.kind not in kinds:
            table.refuse(key, f"this is for the kind {' or '.join(kinds)}")
    if flow.kind == "udp":
        return with_udp_keys(table, flow)
    if flow.kind == "call":
        return with_call_keys(table, flow)

    if link["reverse" if flow.direction == "forward" else "forward"].queue == "netem":
        table.refuse("extra_delay", "the ACKs' path is a netem queue, which has one delay")
    flow = with_tcp_keys(table, flow)
    if flow.kind == "fetch":
        return replace(flow, size_bytes=round(table.need("size", SIZE, "100kB")))
    if flow.kind in ("video", "messages"):
        chunk_bytes = round(table.need("size", SIZE, "1MB"))
        return replace(flow, chunk_bytes=chunk_bytes, every_s=table.need("every", INTERVAL, "4s"))
    if flow.kind != "bulk":
        return flow
    if link[flow.direction].initial.rate_bps is None and "size" not in table:
        table.fail("direction", "nothing would limit this flow: set link.reverse.rate")
    return with_bulk_keys(table, flow)


def with_udp_keys(table: Table, flow: Flow) -> Flow:
    packet_size = size_bytes.between("64B", f"{PACKET_BYTES}B")
    return replace(
        flow,
        rate_bps=table.need("rate", RATE, "2Mbit"),
        packet_bytes=round(table.get("packet_size", packet_size, PACKET_BYTES)),
    )


def with_call_keys(table: Table, flow: Flow) -> Flow:
    """A frame is as few equal packets as will hold it."""
    frame_size = size_bytes.between("64B", f"{MAX_FRAME_PACKETS * PACKET_BYTES}B")
    frame_bytes = table.need("size", frame_size, "6kB")
    packets = math.ceil(frame_bytes / PACKET_BYTES)
    packet_bytes = round(frame_bytes / packets)
    rate_bps = packets * packet_bytes * 8 / table.need("every", INTERVAL, "33ms")
    return replace(flow, rate_bps=rate_bps, packet_bytes=packet_bytes, frame_packets=packets)


def with_tcp_keys(table: Table, flow: Flow) -> Flow:
    greeting = table.table("greeting", "count size apart")
    if "greeting" in table:
        flow = replace(
            flow,
            greetings=greeting.get("count", fields.whole(1, 100), 1),
            greeting_bytes=round(greeting.need("size", size_bytes.between("1B", "16kB"), "300B")),
            greeting_apart_s=greeting.get("apart", TIME, 0.0),
        )
    cc_is_optional = flow.kind in ("web", "video", "messages") and "cc" not in table
    window_size = size_bytes.between("3kB", "1GB")
    receiver = table.get("receiver", fields.choice(RECEIVERS), "none")
    peer = table.get("peer", fields.choice(PEERS), "separate" if "active" in table else "same")
    return replace(
        flow,
        cc="cubic" if cc_is_optional else table.need("cc", fields.name, "cubic"),
        has_own_peer=peer == "separate",
        receiver="" if receiver == "none" else receiver,
        delayed_ack=table.get("delayed_ack", fields.flag, True),
        slow_start=table.get("slow_start", fields.flag, True),
        initial_window=table.get("initial_window", fields.whole(1, 1000), None),
        receive_window_bytes=round(table.get("receive_window", window_size, 0)),
        read_every_s=table.get("read_every", INTERVAL, 0.0),
    )


def with_bulk_keys(table: Table, flow: Flow) -> Flow:
    if "chunk" not in table:
        table.refuse("pause active reply reconnect", "this needs a chunk size")
    if "active" in table:
        table.refuse("size stagger start_jitter", "a swarm's flows start and stop together")
        table.refuse("greeting reconnect", "a swarm's flows connect as they take turns")
    else:
        table.refuse("persistence", "this needs the number of active flows")
    if "reconnect" in table:
        table.refuse("size", "each connection carries one chunk")
    return replace(
        flow,
        size_bytes=round(table.get("size", SIZE, 0)),
        chunk_bytes=round(table.get("chunk", SIZE, 0)),
        pause_s=table.get("pause", TIME, 0.0),
        reply_bytes=round(table.get("reply", size_bytes.between("1B", "16kB"), 0)),
        reconnect=table.get("reconnect", fields.flag, False),
        active=table.get("active", fields.whole(1, count_of(table)), 0),
        persistence_percent=table.get("persistence", SHARE, 0.0),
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
