# SPDX-License-Identifier: GPL-2.0-only
"""One run of one scenario: checked, played, and saved as a result file."""

import functools
import json
import re
import subprocess
import tempfile
from collections.abc import Callable, Sequence
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Any, NoReturn

from ..errors import RunError, ScenarioError
from ..guest import ROOT, cache_dir
from ..guest.cache import cached, digest
from ..guest.errors import tail
from ..report import result
from ..report.metrics import Baseline, baseline_of
from ..spec.fields import suggestion
from ..spec.scenario import Scenario
from ..spec.units import PACKET_BYTES
from . import plan, receivers, record, stage
from .backends import Backend, Outcome, Play, host_has
from .controllers import BPF_FLOWER, KERNEL_CONTROLLERS, Sources
from .topology import Topology

KERNEL_TROUBLE = re.compile(r"\b(BUG:|WARNING:|Oops|UBSAN:)")
REPLAY_MODULE = ROOT / "testbed/link"
MAX_STEM_CHARACTERS = 120
# Allowances of the host's time, some twenty times what a run needs.
BOOT_ALLOWANCE_S = 600
PACKET_ALLOWANCE_S = {"uml": 400e-6, "qemu": 8e-3, "host": 0}


@functools.cache
def commit() -> str:
    """The checkout's commit, marked if files differ from it; empty outside git."""
    command = ["git", "-C", str(ROOT), "describe", "--always", "--dirty", "--abbrev=12"]
    try:
        return subprocess.run(command, capture_output=True, text=True, check=False).stdout.strip()
    except OSError:
        return ""


@dataclass(frozen=True)
class Job:
    name: str
    source: str  # names the scenario in complaints
    document: dict[str, Any]
    point: dict[str, Any]
    repeat: int
    scenario: Scenario
    backend: Backend
    position: int = 0  # of the point in its sweep
    command: Sequence[str] = ()  # a tool to run in the sender, for as long as it takes

    @property
    def file_name(self) -> str:
        """Readable, and through the digest different for any two points or places."""
        place = self.backend.place
        words = "-".join([self.name, *map(str, self.point.values()), place.removeprefix("uml")])
        stem = re.sub(r"[^a-z0-9_.]+", "-", words.lower()).strip("-.")[:MAX_STEM_CHARACTERS]
        mark = digest(self.name, place, json.dumps(self.point, sort_keys=True, default=str))[:6]
        return f"{stem}-{mark}-seed{self.scenario.seed}.json"

    @property
    def controllers(self) -> set[str]:
        """flower's receiver takes its target from the module."""
        flows = self.scenario.flows
        senders = {flow.cc for flow in flows if flow.cc}
        if self.scenario.parameters and any(flow.receiver == "flower" for flow in flows):
            return senders | {"flower"}
        return senders

    def refuse(self, key: str, problem: str) -> NoReturn:
        raise ScenarioError(f"{self.source}: {key}: {problem}")

    def offered_sources(self) -> list[Sources]:
        """The user's modules, and ours unless those have controllers of the same names."""
        theirs = [self.backend.sources(Path(folder)) for folder in self.scenario.module_dirs]
        ours = self.backend.sources(ROOT)
        replaced = any(source.controllers & ours.controllers for source in theirs)
        return theirs if replaced or not ours.controllers else [*theirs, ours]

    def sources(self) -> list[Sources]:
        """Only what can act on the run is loaded, so other edits leave its result valid."""
        if self.backend.is_host:
            return []
        link = [self.backend.sources(REPLAY_MODULE)] if self.scenario.link.is_replayed else []
        if self.command or self.scenario.setup or self.scenario.gateway:
            return link + self.offered_sources()
        return link + [
            source
            for source in self.offered_sources()
            if source.controllers & self.controllers or not source.controllers
        ]

    def source_digests(self) -> list[str]:
        """An edit to one of our controllers leaves the results of the others valid."""
        ours = None if self.command or self.scenario.setup else self.backend.sources(ROOT)
        return [
            source.digest_for(self.controllers) if source is ours else source.digest
            for source in self.sources()
        ]

    def check_controllers(self, kernels_own: Sequence[str]) -> None:
        known = [name for source in self.offered_sources() for name in sorted(source.controllers)]
        known += [*kernels_own, BPF_FLOWER]
        for flow in self.scenario.flows:
            if flow.cc and flow.cc not in known:
                fix = suggestion(flow.cc, known)
                self.refuse(f"flow.{flow.group}.cc", f"no controller {flow.cc} here: {fix}")

    def check_bpf(self, key: str) -> None:
        if self.backend.name != "qemu" and self.backend.kernel != "uml-bpf":
            self.refuse(key, f"{BPF_FLOWER} cannot run here: add --kernel uml-bpf, or 6.12")
        if self.controllers & {"flower", "flower_paper"}:
            self.refuse(key, f"{BPF_FLOWER} cannot run beside the module tcp_flower")

    def check(self) -> None:
        """What can be checked before anything is built."""
        for flow in self.scenario.flows:
            if flow.cc == BPF_FLOWER:
                self.check_bpf(f"flow.{flow.group}.cc")
        if not self.backend.is_host:
            self.check_controllers(KERNEL_CONTROLLERS)
            return
        if self.scenario.module_dirs:
            self.refuse("modules", "the host backend builds nothing: load your module yourself")
        if self.scenario.gateway:
            self.refuse("gateway", "running one needs a guest")
        if self.scenario.link.is_replayed:
            self.refuse("link", "this link needs the testbed's own qdisc: use a guest")
        for flow in self.scenario.flows:
            if flow.receiver:
                self.refuse(f"flow.{flow.group}.receiver", "this needs a guest")
            if flow.cc and not host_has(flow.cc):
                self.refuse(f"flow.{flow.group}.cc", f"this host has no {flow.cc}: install it")

    def prepared(self) -> "Job":
        """Build what the run needs, and drop the parameters of modules that it does not load."""
        plan.program()
        receivers.programs(self.scenario)
        if self.backend.is_host:
            return self
        self.check_controllers(sorted(self.backend.kernel_controllers()))
        loaded = self.backend.build(self.sources())[0]
        if not self.scenario.parameters:
            return self
        offered, known = self.backend.build(self.offered_sources())
        kernels_own = {f"tcp_{name}" for name in KERNEL_CONTROLLERS}
        kept = {}
        for name, value in self.scenario.parameters.items():
            module = name.split(".")[0]
            if name not in known and module not in kernels_own:
                self.refuse(f"parameters.{name}", f"unknown: {suggestion(name, sorted(known))}")
            if module in loaded or module not in offered:
                kept[name] = value
        return replace(self, scenario=replace(self.scenario, parameters=kept))

    def files(self) -> dict[str, str]:
        topology = Topology(self.scenario, self.backend.timer_slack_s, bool(self.command))
        return stage.files(topology, in_guest=not self.backend.is_host)

    def key(self) -> str:
        """Equal for two jobs only if the result of one will do for the other."""
        return digest(
            str(result.FORMAT),
            json.dumps([asdict(replace(self.scenario, module_dirs=())), self.files()]),
            *stage.schedules(self.scenario).values(),
            stage.PLAY.read_bytes(),
            plan.program_digest(),
            self.backend.identity(self.controllers),
            *self.source_digests(),
        )

    def timeout_s(self) -> float | None:
        if self.backend.timeout_s or self.command:
            return self.backend.timeout_s
        link = self.scenario.link
        rate_bps = max(then.rate_bps or 0 for then in link.forward.timeline + link.reverse.timeline)
        per_second = rate_bps / 8 / PACKET_BYTES * PACKET_ALLOWANCE_S[self.backend.name]
        return round(BOOT_ALLOWANCE_S + self.scenario.duration_s * (1 + per_second))

    def play(
        self,
        out: Path | None = None,
        interactive: bool = False,
        on_line: Callable[[str], None] | None = None,
    ) -> tuple[int, dict[str, Any]]:
        """The command's exit status, and the result.  `out` is where the command may write."""
        parent = out or cache_dir() / "jobs"
        parent.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=parent.resolve(), prefix=".stage-") as name:
            folder = Path(name)
            play = Play(
                command=[*stage.write(folder, self.scenario, self.files()), *self.command],
                out=out.resolve() if out else folder,
                sources=self.sources(),
                parameters=self.scenario.parameters,
                timeout_s=self.timeout_s(),
                seed=self.scenario.seed,
                stream=bool(self.command) and not on_line,
                interactive=interactive,
                on_line=on_line,
            )
            outcome = self.backend.play(play)
            self.check_outcome(outcome, record.is_complete(folder))
            return outcome.status, self.heading() | record.read(folder, self.scenario)

    def check_outcome(self, outcome: Outcome, complete: bool) -> None:
        if KERNEL_TROUBLE.search(outcome.kernel_log):
            raise RunError(f"{self.source}: the kernel complained:\n{tail(outcome.kernel_log)}")
        if not complete or (outcome.status and not self.command):
            raise RunError(f"{self.source}: the run failed: {outcome.output}")

    def heading(self) -> dict[str, Any]:
        return {
            "format": result.FORMAT,
            "key": self.key(),
            "name": self.name,
            "point": self.point,
            "position": self.position,
            "repeat": self.repeat,
            "seed": self.scenario.seed,
            "scenario": self.document,
            "backend": self.backend.name,
            "place": self.backend.place,
            "commit": commit(),
            "module_sources": self.source_digests(),
        }

    def baseline(self, choice: Baseline) -> dict[str, Any]:
        """The same run with fewer flows, played once and then kept in the cache."""
        flows = tuple(flow for flow in self.scenario.flows if choice.has(flow))
        scenario = replace(self.scenario, flows=flows, measures=(), trace=False)
        alone = replace(self, name="baseline", document={}, point={}, scenario=scenario).prepared()

        def fill(folder: Path) -> None:
            result.save(folder / "result.json", alone.play()[1])

        return result.read(cached(f"baselines/{alone.key()}", fill) / "result.json")

    def run(self, folder: Path) -> None:
        data = self.play()[1]
        choices = dict.fromkeys(filter(None, map(baseline_of, self.scenario.measures)))
        data["baselines"] = {choice.name: self.baseline(choice) for choice in choices}
        result.save(folder / self.file_name, data)

    def is_done(self, folder: Path) -> bool:
        return result.key_of(folder / self.file_name) == self.key()
