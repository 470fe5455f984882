# SPDX-License-Identifier: GPL-2.0-only
"""What a guest is made of, and the job that it is handed."""

import os
import re
import shlex
import tempfile
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from . import boot, emulators
from .cache import ROOT, cache_dir
from .errors import GuestError
from .kernels import BOOTABLE, UML, Kernel, get_kernel
from .modules import build_modules, module_tree

MODULE_MODES = ("load", "auto", "none")
SYSTEM_PATH = "/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin"
MEMORY_RANGE_MB = (128, 65536)
MAX_CPUS = 64
MAX_ICOUNT_SHIFT = 10  # QEMU's limit
MAX_SEED = 2**64 - 1  # see seed.patch


@dataclass(frozen=True)
class Guest:
    """A recipe for a guest.  Each call of run() or shell() boots a fresh one."""

    kernel: str = "uml"
    # The checkout's modules: loaded, left to modprobe and autoload, or absent.
    modules: str = "load"
    # More folders with a Kbuild.  Their modules are loaded unless `modules` is "auto".
    module_dirs: Sequence[Path] = ()
    # The one folder where the guest's writes reach the host; $FLOWER_OUT in the guest.
    out: Path | None = None
    memory_mb: int = 2048
    # QEMU only: virtual time, at 2**icount ns an instruction.  None is real time.
    icount: int | None = None
    # QEMU only: without icount, each CPU is a host thread.
    cpus: int = 1
    env: Mapping[str, str] = field(default_factory=dict)
    kernel_args: Sequence[str] = ()
    # User-Mode Linux only: all of the kernel's random numbers follow from it.
    seed: int = 1
    # Folders of programs, which come first in the guest's PATH.
    path: Sequence[Path] = ()

    def __post_init__(self) -> None:
        low_mb, high_mb = MEMORY_RANGE_MB
        if self.kernel not in BOOTABLE:
            raise GuestError(f"no kernel '{self.kernel}': choose from {', '.join(BOOTABLE)}")
        if self.modules not in MODULE_MODES:
            raise GuestError(f"modules must be one of {', '.join(MODULE_MODES)}")
        if not low_mb <= self.memory_mb <= high_mb:
            raise GuestError(f"memory must be {low_mb} to {high_mb} MB")
        if not 1 <= self.cpus <= MAX_CPUS:
            raise GuestError(f"cpus must be 1 to {MAX_CPUS}")
        if self.icount is not None and not 0 <= self.icount <= MAX_ICOUNT_SHIFT:
            raise GuestError(f"icount must be 0 to {MAX_ICOUNT_SHIFT}")
        if not 0 <= self.seed <= MAX_SEED:
            raise GuestError(f"seed must be 0 to {MAX_SEED}")
        if self.kernel in UML and (self.cpus > 1 or self.icount is not None):
            raise GuestError("cpus and icount need a QEMU kernel, such as 6.12")
        for name in self.env:
            if not re.fullmatch(r"[A-Za-z_]\w*", name):
                raise GuestError(f"'{name}' cannot name an environment variable")

    def prepare(self) -> tuple[Kernel, list[Path]]:
        """Fetch and build what is missing; return the kernel and the .ko files."""
        kernel = get_kernel(self.kernel)
        folders = [ROOT] if self.modules != "none" and (ROOT / "Kbuild").exists() else []
        folders += map(Path, self.module_dirs)
        return kernel, [module for folder in folders for module in build_modules(kernel, folder)]

    def run(
        self,
        command: Sequence[str | Path],
        *,
        timeout_s: float | None = 1800,
        stream: bool = False,
        on_line: Callable[[str], None] | None = None,
        check: bool = False,
    ) -> boot.Result:
        """Run `command` in the current folder, with no input.

        `stream` copies its output to ours as it comes, and `on_line` gets each
        line of its stdout.  GuestError is raised if the guest crashes, if it
        outlasts `timeout_s` of the host's time, or, with `check`, if the command fails.
        """
        result = self._boot(command, boot.Watch(timeout_s, stream, on_line))
        if check and result.status:
            raise GuestError(result.describe_failure(command))
        return result

    def shell(self, command: Sequence[str | Path] = ("bash",)) -> int:
        """Run `command` on our terminal.  User-Mode Linux then keeps real time."""
        if not (os.isatty(0) and os.isatty(1)):
            raise GuestError("an interactive guest needs a terminal: give it a command")
        return self._boot(command, boot.Watch(interactive=True)).status

    def _boot(self, command: Sequence[str | Path], watch: boot.Watch) -> boot.Result:
        kernel, modules = self.prepare()
        out = Path(self.out).resolve() if self.out else None
        settings = {
            "tree": f"{module_tree(kernel, modules)}/lib/modules/{kernel.release}",
            "release": kernel.release,
            "load": "" if self.modules == "auto" else " ".join(ko.stem for ko in modules),
            "out": str(out or ""),
            "cwd": os.getcwd(),
            "seed": str(self.seed) if kernel.is_uml else "",
            "terminal": emulators.terminal(kernel) if watch.interactive else "",
        }
        (cache_dir() / "jobs").mkdir(exist_ok=True)
        with tempfile.TemporaryDirectory(dir=cache_dir() / "jobs") as name:
            job = Path(name)
            if out:
                out.mkdir(parents=True, exist_ok=True)
                (job / "out").symlink_to(out)  # spares the emulators its punctuation
            write_job(job, settings, [*self._environment(out), *map(str, command)])
            emulator = emulators.command(self, kernel, job, watch.interactive)
            return boot.supervise(emulator, job, watch)

    def _environment(self, out: Path | None) -> list[str]:
        variables = {
            "PATH": ":".join([*map(str, self.path), f"{cache_dir()}/venv/bin", SYSTEM_PATH]),
            "HOME": "/root",
            "LANG": "C.UTF-8",
            "TERM": os.environ.get("TERM", "dumb"),
            "PYTHONPATH": str(ROOT),
            "FLOWER_CACHE": str(cache_dir()),
            "FLOWER_GUEST": self.kernel,
            "FLOWER_OUT": str(out or "/tmp"),
            **self.env,
        }
        return [f"{name}={value}" for name, value in variables.items()]


def write_job(job: Path, settings: dict[str, str], env_arguments: list[str]) -> None:
    """Leave the shell variables and the arguments of env(1) that init.sh reads."""
    lines = [f"{name}={shlex.quote(value)}" for name, value in settings.items()]
    lines.append(f"set -- {shlex.join(env_arguments)}\n")
    (job / "settings").write_bytes(os.fsencode("\n".join(lines)))
