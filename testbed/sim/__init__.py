# SPDX-License-Identifier: GPL-2.0-only
"""The simulator, as a place where jobs can run.  See docs/researchers.md."""

import functools
import subprocess
import tempfile
from collections.abc import Callable, Iterator
from dataclasses import asdict
from pathlib import Path
from typing import Any

from ..errors import RunError
from ..guest import ROOT
from ..guest.cache import cached, digest
from ..guest.errors import run_tool
from ..run import plan, record
from ..run.job import Job
from ..run.qdiscs import NO_LIMIT
from ..run.schedule import ns, schedule
from ..spec.bypass import bypasses
from ..spec.scenario import DIRECTIONS, Flow, Link, Replay, Scenario

CONTROLLERS = ("flower", "reno", "cubic", "bbr")
QUEUE_LIMITS = {"fifo": NO_LIMIT, "netem": NO_LIMIT, "codel": 1000, "pie": 1000, "fq_codel": 10240}
TARGET, DEFAULT_TARGET_MS = "tcp_flower.target_ms", "10"
NO_TIMESTAMPS = {"net.ipv4.tcp_timestamps": "0"}
UNMODELLED_FLOW_KEYS = "extra_delay_s delayed_ack slow_start initial_window active reconnect"
PLAIN_FLOW = Flow("", "", "", "", 0, 0, 0)
PLAIN_LINK = Replay("", None, None, 0, False, (), (), None, 0, 0)
OWN_SOURCES = ("testbed/sim/*.[ch]", "testbed/traffic/plan.c", "testbed/traffic/system.c")
HEADERS = ("*.h", "core/**/*.h", "testbed/link/*.h", "testbed/traffic/*.h")
COMPILER_FLAGS = ("-O2", "-flto", "-Wall", "-D_GNU_SOURCE")


def sources() -> list[Path]:
    paths = (path for pattern in OWN_SOURCES for path in sorted(ROOT.glob(pattern)))
    return [path for path in paths if path.suffix == ".c"]


def build(folder: Path, *flags: str) -> Path:
    """Headers in `folder` take the place of the checkout's."""
    includes = (f"-I{folder}", f"-I{ROOT}")
    run_tool("gcc", *COMPILER_FLAGS, *flags, *includes, "-o", folder / "sim", *sources(), "-lm")
    return folder / "sim"


@functools.cache
def program(*flags: str) -> Path:
    files = [path for pattern in OWN_SOURCES + HEADERS for path in sorted(ROOT.glob(pattern))]
    key = digest(*COMPILER_FLAGS, *flags, *(path.read_bytes() for path in files))

    def fill(folder: Path) -> None:
        build(folder, *flags)

    return cached(f"sim/{key}", fill) / "sim"


def unmodelled(scenario: Scenario) -> Iterator[str]:
    for key in ("module_dirs", "setup"):
        if getattr(scenario, key):
            yield key.replace("module_dirs", "modules")
    if scenario.gateway is not None:
        yield "gateway"
    if any(values != NO_TIMESTAMPS for values in scenario.sysctl.values()):
        yield "sysctl"
    yield from (f"parameters.{name}" for name in scenario.parameters if name != TARGET)
    yield from (f"link.{key}" for key in ("ecn", "offload", "fq") if getattr(scenario.link, key))
    for way in (scenario.link.forward, scenario.link.reverse):
        if way.queue not in QUEUE_LIMITS or way.queue_options:
            yield "link.queue"
    for flow in scenario.flows:
        for key in UNMODELLED_FLOW_KEYS.split():
            if getattr(flow, key) != getattr(PLAIN_FLOW, key):
                yield f"flow.{flow.group}.{key.removesuffix('_s')}"


def link_lines(
    scenario: Scenario, number: int, link: Link, direction: str, folder: Path
) -> Iterator[str]:
    """`number` is 0 for the bottleneck, or that of a bypass."""
    way, reverse = link[direction], 2 * number + DIRECTIONS.index(direction)
    path = folder / f"{reverse}.schedule"
    size = path.write_bytes(schedule(way, way.replay or PLAIN_LINK, scenario.duration_s).packed)
    enter, leave = way.burst_loss_percent or (0, 0)
    yield plan.line(
        "link",
        **{"name": direction, "reverse": reverse, "schedule": path, "schedule_bytes": size},
        **{"queue": way.queue, "limit": way.buffer_packets or QUEUE_LIMITS[way.queue]},
        **{"shaped": int(bool(way.initial.rate_bps) and not number)},
        **{"on_sender": int(way.on_sender)},
        **{"slot": ns(way.slot_s), "early": way.early_percent, "enter": enter, "leave": leave},
        **{"normal": int(way.jitter_shape == "normal"), "in_order": int(way.in_order)},
    )
    for then in way.timeline:
        times = {"at": ns(then.at_s), "delay": ns(then.delay_s), "jitter": ns(then.jitter_s)}
        yield plan.line("conditions", reverse=reverse, **times, loss=then.loss_percent)


def write_plan(scenario: Scenario, folder: Path) -> Path:
    target_us = 1000 * int(scenario.parameters.get(TARGET, DEFAULT_TARGET_MS))
    lines = [f"{plan.clock_line(scenario)}\ttarget_us={target_us}"]
    own_links = bypasses(scenario.flows)
    for number, link in ((0, scenario.link), *own_links.values()):
        for direction in DIRECTIONS:
            lines += link_lines(scenario, number, link, direction, folder)
    lines += [plan.probe_line(scenario)] if scenario.probe_s else []
    for flow, line in zip(scenario.flows, plan.flow_lines(scenario), strict=True):
        number = own_links[flow.group][0] if flow.bypass_bps else 0
        lines.append(f"{line}\ttimestamps={int(not scenario.sysctl)}\tlink={2 * number}")
    (folder / "plan").write_text("\n".join(lines), encoding="utf-8")
    return folder / "plan"


def simulate(
    scenario: Scenario,
    binary: Path,
    env: dict[str, str] | None = None,
    planned: dict[str, Any] | None = None,
) -> dict[str, Any]:
    """The measured part of a result."""
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        command = [binary, write_plan(scenario, folder), folder / "log"]
        command += [folder / "trace"] if scenario.trace else []
        done = subprocess.run(command, capture_output=True, text=True, check=False, env=env)
        if done.returncode:
            raise RunError(f"the simulator failed with status {done.returncode}: {done.stderr}")
        (folder / "release").write_text("simulator")
        (folder / "parameters").touch()
        return record.read(folder, scenario, planned)


class SimulatedJob(Job):
    def check(self) -> None:
        for key in unmodelled(self.scenario):
            self.refuse(key, "the simulator has no model of this: use a kernel")
        for flow in self.scenario.flows:
            if flow.cc and flow.cc not in CONTROLLERS:
                self.refuse(f"flow.{flow.group}.cc", f"the simulator has {', '.join(CONTROLLERS)}")
            if flow.receiver not in ("", "flower"):
                self.refuse(f"flow.{flow.group}.receiver", "the simulator has only flower")
        target_ms = self.scenario.parameters.get(TARGET, DEFAULT_TARGET_MS)
        if not (target_ms.isdecimal() and 1 <= int(target_ms) <= 1000):
            self.refuse(f"parameters.{TARGET}", "give a whole number from 1 to 1000")

    def prepared(self) -> Job:
        program()
        return self

    def source_digests(self) -> list[str]:
        return [program().parent.name]

    def key(self) -> str:
        return digest(str(asdict(self.scenario)), *self.source_digests())

    def play(
        self,
        out: Path | None = None,
        interactive: bool = False,
        on_line: Callable[[str], None] | None = None,
    ) -> tuple[int, dict[str, Any]]:
        if self.command:
            self.refuse("--backend", "the simulator runs no programs: use a kernel")
        return 0, self.heading() | simulate(self.scenario, program())
