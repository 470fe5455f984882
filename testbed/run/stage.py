# SPDX-License-Identifier: GPL-2.0-only
"""The files that play.sh needs for one run."""

import shlex
from pathlib import Path

from ..spec import size
from ..spec.scenario import Scenario
from . import plan, receivers
from .places import LEFT, RIGHT
from .qdiscs import REPLAY_HANDLES
from .schedule import schedule
from .topology import Topology

PLAY = Path(__file__).with_name("play.sh")
TRACE_INSTANCE = Path("/sys/kernel/tracing/instances/flower-testbed")
TRACE_EVENT_BYTES = 80
MAX_TRACE_KB = 128 << 10
TOOLS_TRACE_KB = 8 << 10
# Limits of the whole kernel, raised only in a guest.  Neither may drop a packet.
GUEST_SETTINGS = {
    "/proc/sys/net/core/netdev_max_backlog": "1000000",
    "/proc/sys/net/ipv4/tcp_mem": "4000000 4000000 4000000",
}
ENVIRONMENT = {
    "SENDER": LEFT.address,
    "RECEIVER": RIGHT.address,
    "SENDER6": LEFT.address6,
    "RECEIVER6": RIGHT.address6,
}


def parameter_path(name: str) -> str:
    module, parameter = name.split(".")
    return f"/sys/module/{module}/parameters/{parameter}"


def trace_kb(scenario: Scenario, for_tools: bool) -> int:
    """Room for an event per flow and base RTT, and as much again."""
    if not scenario.trace:
        return 0
    flow_seconds = sum(flow.stop_s - flow.start_s for flow in scenario.flows if flow.cc)
    flow_seconds = min(flow_seconds, size.samples(scenario) * scenario.sample_s)
    events = 2 * flow_seconds / max(scenario.link.rtt_s, 1e-4)
    # Tools bring flows of their own, and modules may bring events.
    least_kb = TOOLS_TRACE_KB if for_tools or scenario.module_dirs else 64
    return min(least_kb + round(events * TRACE_EVENT_BYTES / 1024), MAX_TRACE_KB)


def settings(topology: Topology) -> list[str]:
    scenario, for_tools = topology.scenario, topology.for_tools
    # A module may hold several controllers: tcp_flower has flower_paper.
    stems = {stem for flow in scenario.flows for stem in (flow.cc, flow.cc.split("_")[0]) if stem}
    stems |= {"flower"} if scenario.gateway else set()
    variables = {
        "for_tools": int(for_tools),
        "nodes": " ".join(topology.nodes),
        "modules": " ".join(sorted({name.split(".")[0] for name in scenario.parameters})),
        "controllers": " ".join(sorted({flow.cc for flow in scenario.flows})).strip(),
        "controller_modules": " ".join(sorted(f"tcp_{stem}" for stem in stems)),
        "trace": TRACE_INSTANCE,
        "trace_kb": trace_kb(scenario, for_tools),
    } | receivers.programs(scenario)
    lines = [f"{name}={shlex.quote(str(value))}" for name, value in variables.items()]
    return lines + [f"export {name}={value}" for name, value in ENVIRONMENT.items()]


def files(topology: Topology, in_guest: bool) -> dict[str, str]:
    scenario = topology.scenario
    kernel = {parameter_path(name): value for name, value in scenario.parameters.items()}
    kernel |= GUEST_SETTINGS if in_guest else {}
    lines = {
        "settings": settings(topology),
        "kernel.settings": [f"{path} {value}" for path, value in kernel.items()],
        "create.ip": topology.creation,
    }
    for node in topology.nodes:
        lines[f"{node}.ip"] = topology.ip[node]
        lines[f"{node}.tc"] = topology.tc[node]
        lines[f"{node}.sysctl"] = [
            f"/proc/sys/{name.replace('.', '/')} {value}"
            for name, value in topology.sysctls(node).items()
        ]
    lines |= {f"{node}.setup": [command] for node, command in scenario.setup.items()}
    if scenario.gateway:
        lines["gateway.start"] = [f'exec "$1" gateway {shlex.join(scenario.gateway)}']
    texts = {name: "".join(f"{line}\n" for line in content) for name, content in lines.items()}
    return texts | {"plan": plan.plan(topology)}


def schedules(scenario: Scenario) -> dict[str, bytes]:
    return {
        f"{handle}.schedule": schedule(way, way.replay, scenario.duration_s).packed
        for direction, handle in REPLAY_HANDLES.items()
        if (way := scenario.link[direction]).replay
    }


def write(folder: Path, scenario: Scenario, texts: dict[str, str]) -> list[str]:
    """Put the files in `folder`, and return the command that plays them."""
    for name, text in texts.items():
        (folder / name).write_text(text, encoding="utf-8")
    for name, content in schedules(scenario).items():
        (folder / name).write_bytes(content)
    with (folder / "settings").open("a", encoding="utf-8") as file:
        file.write(f"traffic={shlex.quote(str(plan.program()))}\n")
    return ["sh", str(PLAY), str(folder)]
