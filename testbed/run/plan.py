# SPDX-License-Identifier: GPL-2.0-only
"""The traffic program, and the plan that it plays."""

import itertools
from pathlib import Path

from ..guest.cache import cached, digest
from ..guest.errors import run_tool
from ..spec.scenario import DIRECTIONS, NODES, Flow, Scenario
from .controllers import BPF_FLOWER
from .places import End, flow_ends, probe_ends
from .qdiscs import QUEUE_HANDLE
from .schedule import ns
from .topology import Topology, socket_bytes

SOURCES = Path(__file__).parents[1] / "traffic"
# Static, because loading libraries is slow in a guest.
COMPILER_FLAGS = ("-O2", "-Wall", "-D_GNU_SOURCE", "-static", "-s")
PROBE_PORT = 9999
FIRST_PORT = 10000  # of the first flow's listener
UDP_HEADER_BYTES = 28
MIN_BATCH_BYTES = 128 << 10
MAX_BATCH_BYTES = 4 << 20


def program_digest() -> str:
    return digest(*COMPILER_FLAGS, *(path.read_bytes() for path in sorted(SOURCES.glob("*.[ch]"))))


def program() -> Path:
    def fill(folder: Path) -> None:
        run_tool("gcc", *COMPILER_FLAGS, "-o", folder / "traffic", *sorted(SOURCES.glob("*.c")))

    return cached(f"traffic/{program_digest()}", fill) / "traffic"


def line(verb: str, **values: object) -> str:
    return "\t".join([verb, *(f"{key}={value}" for key, value in values.items())])


def plan(topology: Topology) -> str:
    """Changes come before the probe and the flows, so that they act first at a given time."""
    scenario = topology.scenario
    lines = [
        line("change", at=ns(at_s), node=NODES.index(node), command=command)
        for at_s, node, command in topology.changes()
    ]
    if scenario.probe_s:
        lines.append(probe_line(scenario))
    lines.append(clock_line(scenario))
    lines += [
        queue_line(topology, direction)
        for direction in DIRECTIONS
        if scenario.link[direction].initial.rate_bps
    ]
    if topology.for_tools:
        lines.append(buffers_line(scenario))
    return "\n".join([*lines, *flow_lines(scenario), *swarm_lines(scenario), ""])


def clock_line(scenario: Scenario) -> str:
    return line(
        "clock",
        duration=ns(scenario.duration_s),
        sample=ns(scenario.sample_s),
        seed=scenario.seed,
        replay=int(scenario.link.is_replayed),
    )


def buffers_line(scenario: Scenario) -> str:
    """A flow reads in batches, which defeats autotuning.  A scenario's own sysctl prevails."""
    given = {name for values in scenario.sysctl.values() for name in values}
    send, receive = (
        0 if f"net.ipv4.tcp_{kind}" in given else socket_bytes(scenario)
        for kind in ("wmem", "rmem")
    )
    return line("buffers", send=send, receive=receive)


def end_fields(source: End, sink: End) -> dict[str, object]:
    nodes = {"source_node": source.number, "sink_node": sink.number}
    return {"source": source.address, "sink": sink.address, **nodes}


def probe_line(scenario: Scenario) -> str:
    return line(
        "probe",
        reverse=DIRECTIONS.index(scenario.probe_direction),
        **end_fields(*probe_ends(scenario)),
        port=PROBE_PORT,
        gap=ns(scenario.probe_s),
    )


def queue_line(topology: Topology, direction: str) -> str:
    node, device = topology.queue_place(direction)
    handle = QUEUE_HANDLE << 16
    return line("queue", direction=direction, node=NODES.index(node), device=device, handle=handle)


def batch_bytes(scenario: Scenario, flow: Flow) -> int:
    """How much to write or read at a time: about a second of the flow's fair share."""
    rate_bps = scenario.link[flow.direction].initial.rate_bps or 0
    share = round(rate_bps / 8 / len(scenario.flows))
    return min(max(share, MIN_BATCH_BYTES), MAX_BATCH_BYTES)


def read_batch_bytes(scenario: Scenario, flow: Flow) -> int:
    # Each bundle ends with PSH, and reading that at once hastens the ACK.  A slow reader
    # must not hide behind the low-water mark.
    if scenario.link.offload or flow.read_every_s:
        return 1
    return min(batch_bytes(scenario, flow), flow.receive_window_bytes or MAX_BATCH_BYTES)


def flow_lines(scenario: Scenario) -> list[str]:
    return [flow_line(scenario, index, *ends) for index, ends in enumerate(flow_ends(scenario))]


def flow_line(scenario: Scenario, index: int, source: End, sink: End) -> str:
    flow = scenario.flows[index]
    common = {
        "id": index,
        "reverse": DIRECTIONS.index(flow.direction),
        **end_fields(source, sink),
        "port": FIRST_PORT + index,
        "start": ns(flow.start_s),
        "stop": ns(flow.stop_s),
        "tos": flow.dscp << 2,
    }
    if not flow.cc:
        gap = ns(flow.frame_packets * flow.packet_bytes * 8 / flow.rate_bps)
        payload = flow.packet_bytes - UDP_HEADER_BYTES
        return line("udp", **common, gap=gap, frame=flow.frame_packets, payload=payload)
    return line(
        "tcp",
        **common,
        cc="flower" if flow.cc == BPF_FLOWER else flow.cc,
        receiver=flow.receiver,
        fetch=int(flow.kind in ("fetch", "web")),
        slow_start=int(flow.slow_start),
        size=flow.size_bytes,
        chunk=flow.chunk_bytes,
        pause=ns(flow.pause_s),
        every=ns(flow.every_s),
        greetings=flow.greetings,
        greeting=flow.greeting_bytes,
        apart=ns(flow.greeting_apart_s),
        reply=flow.reply_bytes,
        reconnect=int(flow.reconnect),
        read_every=ns(flow.read_every_s),
        window=flow.receive_window_bytes,
        write_batch=batch_bytes(scenario, flow),
        read_batch=read_batch_bytes(scenario, flow),
    )


def swarm_lines(scenario: Scenario) -> list[str]:
    lines = []
    for _, group in itertools.groupby(enumerate(scenario.flows), lambda pair: pair[1].group):
        members = list(group)
        first, flow = members[0]
        if flow.active:
            size = {"first": first, "count": len(members), "active": flow.active}
            lines.append(line("swarm", **size, persistence=flow.persistence_percent / 100))
    return lines
