# SPDX-License-Identifier: GPL-2.0-only
"""The places where a scenario can run."""

import contextlib
import fcntl
import os
import platform
import re
import subprocess
from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from ..errors import RunError, ScenarioError
from ..guest import BOOTABLE, Guest, get_kernel
from ..guest.cache import digest
from ..guest.emulators import INIT
from ..guest.errors import find_tool, tail
from ..guest.kernels import UML
from . import stage
from .affinity import one_cpu
from .controllers import Sources, parameters_of

NAMES = ("uml", "qemu", "host", "sim")
DEFAULT_KERNELS = {"uml": "uml", "qemu": "6.12", "host": "", "sim": ""}
# How late the shaper's timer may be without the link losing time.
TIMER_SLACK_S = {"uml": 10e-6, "qemu": 250e-6, "host": 1e-3}
ICOUNT_SHIFT = 2  # a CPU of 250 million instructions a second
HOST_LOCK = Path("/run/lock/flower-testbed")
# Private mounts, network and process ids: when the first process dies, nothing is left.
ISOLATE = ("--mount", "--net", "--pid", "--fork", "--kill-child", "--mount-proc")
PRIVATE_NETNS = 'mkdir -p /run/netns && mount -t tmpfs netns /run/netns && exec "$@"'
Build = tuple[set[str], set[str]]


@dataclass(frozen=True)
class Play:
    """One call of play.sh."""

    command: Sequence[str]
    out: Path  # where its writes must last
    sources: Sequence[Sources]
    parameters: Collection[str]
    timeout_s: float | None
    seed: int
    stream: bool = False
    interactive: bool = False
    on_line: Callable[[str], None] | None = None


@dataclass(frozen=True)
class Outcome:
    status: int
    output: str = ""
    kernel_log: str = ""


@dataclass(frozen=True)
class Backend:
    name: str = "uml"
    kernel: str = "uml"
    real_time: bool = False  # QEMU only
    timeout_s: float | None = None  # of the host's time, for each run; None: by its size
    path: tuple[Path, ...] = ()  # folders of programs for a guest
    known_sources: dict[Path, Sources] = field(default_factory=dict, compare=False)
    known_builds: dict[tuple[str, ...], Build] = field(default_factory=dict, compare=False)

    @classmethod
    def choose(
        cls,
        name: str | None = None,
        kernel: str | None = None,
        real_time: bool = False,
        timeout_s: float | None = None,
    ) -> "Backend":
        """Either of `name` and `kernel` implies the other."""
        if name and name not in NAMES:
            raise ScenarioError(f"no backend {name}: choose from {', '.join(NAMES)}")
        if kernel and kernel not in BOOTABLE:
            raise ScenarioError(f"no kernel {kernel}: choose from {', '.join(BOOTABLE)}")
        implied = "qemu" if kernel and kernel not in UML else "uml"
        if name and kernel and name != implied:
            raise ScenarioError(f"the kernel {kernel} needs the backend {implied}: drop one")
        name = name or implied
        if real_time and name in ("uml", "sim"):
            raise ScenarioError("real time needs QEMU: add --backend qemu")
        return cls(name, kernel or DEFAULT_KERNELS[name], real_time, timeout_s)

    @property
    def is_host(self) -> bool:
        return self.name == "host"

    @property
    def place(self) -> str:
        """Such as "uml", "qemu 6.1" or "host"."""
        if self.name != "qemu":
            return self.kernel or self.name
        return f"qemu {self.kernel}{' real-time' if self.real_time else ''}"

    @property
    def timer_slack_s(self) -> float:
        return TIMER_SLACK_S["host" if self.real_time else self.name]

    def sources(self, folder: Path) -> Sources:
        """Read once, so that all runs of a sweep have the same modules."""
        if folder not in self.known_sources:
            self.known_sources[folder] = Sources.read(folder)
        return self.known_sources[folder]

    def identity(self, controllers: Collection[str]) -> str:
        """What tells this kernel from another, with the controllers that come with it."""
        if not self.is_host:
            kernel = get_kernel(self.kernel)
            boot = digest(INIT.read_bytes())
            return f"{(kernel.built or kernel.image).name} {kernel.release} {boot} {self.real_time}"
        return " ".join([platform.release(), platform.version(), *host_modules(controllers)])

    def kernel_controllers(self) -> set[str]:
        config = get_kernel(self.kernel).config.lower()
        options = re.findall(r"^config_tcp_cong_(\w+)=", config, re.MULTILINE)
        return {"reno", *(option.replace("hstcp", "highspeed") for option in options)}

    def guest(self, sources: Sequence[Sources]) -> Guest:
        in_virtual_time = self.name == "qemu" and not self.real_time
        return Guest(
            kernel=self.kernel,
            modules="none",
            module_dirs=[source.frozen_folder() for source in sources],
            path=self.path,
            icount=ICOUNT_SHIFT if in_virtual_time else None,
        )

    def build(self, sources: Sequence[Sources]) -> Build:
        """Build the modules, and return their names and those of their parameters."""
        key = tuple(source.digest for source in sources)
        if key not in self.known_builds:
            modules = self.guest(sources).prepare()[1]
            names = {module.stem.replace("-", "_") for module in modules}
            self.known_builds[key] = names, parameters_of(modules)
        return self.known_builds[key]

    def play(self, play: Play) -> Outcome:
        if self.is_host:
            return play_on_host(play)
        guest = replace(self.guest(play.sources), out=play.out, seed=play.seed)
        guest.prepare()
        with one_cpu() if self.name == "uml" else contextlib.nullcontext():
            if play.interactive:
                return Outcome(guest.shell(play.command))
            done = guest.run(
                play.command, timeout_s=play.timeout_s, stream=play.stream, on_line=play.on_line
            )
        return Outcome(done.status, tail(done.stdout + done.stderr), done.kernel_log)


def host_has(controller: str) -> bool:
    available = Path("/proc/sys/net/ipv4/tcp_available_congestion_control").read_text()
    if controller in available.split():
        return True
    ask = [find_tool("modprobe"), "--dry-run", "--quiet", f"tcp_{controller}"]
    return subprocess.run(ask, check=False).returncode == 0


def host_modules(controllers: Collection[str]) -> list[str]:
    """The builds and the parameters of the loaded modules that these controllers are named for."""
    found = []
    for module in sorted({f"tcp_{name.split('_')[0]}" for name in controllers}):
        folder = Path("/sys/module", module)
        paths = [*folder.glob("notes/.note.gnu.build-id"), *sorted(folder.glob("parameters/*"))]
        found += [path.read_bytes().hex() for path in paths]
    return found


@contextlib.contextmanager
def host_borrowed(parameters: Collection[str]) -> Iterator[None]:
    """Module parameters and the trace belong to the whole host: take turns, and put them back."""
    with HOST_LOCK.open("w") as lock, contextlib.ExitStack() as undo:
        fcntl.flock(lock, fcntl.LOCK_EX)
        remove_trace()
        undo.callback(remove_trace)
        for name in parameters:
            subprocess.run([find_tool("modprobe"), "--quiet", name.split(".")[0]], check=False)
            path = Path(stage.parameter_path(name))
            if path.exists():
                undo.callback(path.write_text, path.read_text())
        yield


def remove_trace() -> None:
    if stage.TRACE_INSTANCE.exists():
        stage.TRACE_INSTANCE.rmdir()


def play_on_host(play: Play) -> Outcome:
    if os.geteuid():
        raise RunError("the host backend needs root: use sudo, or another backend")
    command = [find_tool("setpriv"), "--pdeathsig", "KILL", find_tool("unshare"), *ISOLATE]
    command += ["sh", "-c", PRIVATE_NETNS, "sh", *play.command]
    captured = None if play.stream or play.interactive else subprocess.PIPE
    with host_borrowed(play.parameters):
        try:
            done = subprocess.run(
                command,
                env=os.environ | {"FLOWER_OUT": str(play.out)},
                stdout=captured,
                stderr=captured and subprocess.STDOUT,
                timeout=play.timeout_s,
                check=False,
            )
        except subprocess.TimeoutExpired:
            raise RunError(f"the run was still going after {play.timeout_s:g} s") from None
    return Outcome(done.returncode, tail((done.stdout or b"").decode(errors="replace")))
