# SPDX-License-Identifier: GPL-2.0-only
"""The command lines of User-Mode Linux and QEMU, and what they boot into."""

import shutil
import subprocess
from pathlib import Path
from typing import TYPE_CHECKING

from . import debian
from .cache import cached, digest
from .errors import find_tool, run_tool
from .kernels import Kernel
from .modules import module_tree

if TYPE_CHECKING:
    from .machine import Guest

INIT = Path(__file__).with_name("init.sh")
BOOT_MODULES = ("virtio_pci", "9pnet_virtio", "9p", "overlay")
QEMU_MACHINE = (
    *("-nodefaults", "-no-user-config", "-no-reboot", "-display", "none", "-nic", "none"),
    *("-cpu", "qemu64,+rdrand,+ssse3,+sse4.1,+sse4.2,+popcnt"),
)
QEMU_KERNEL_ARGUMENTS = (
    "console=ttyS0",
    "panic=-1",  # with -no-reboot, QEMU exits
    "mitigations=off",
    "norandmaps",  # QEMU then reuses the code that it has translated for an earlier process
    "cryptomgr.notests",
    "no_timer_check",  # it fails on a busy host
    "tsc=reliable",
)


def terminal(kernel: Kernel) -> str:
    """The guest's device for the user's terminal."""
    return "/dev/tty1" if kernel.is_uml else "/dev/ttyS1"


def command(guest: "Guest", kernel: Kernel, job: Path, interactive: bool) -> list[str]:
    build = uml_command if kernel.is_uml else qemu_command
    return build(guest, kernel, job, interactive)


def first_root(kernel: Kernel) -> Path:
    """The file system that init.sh starts in: `root`, and the same as `root.cpio`."""

    def fill(folder: Path) -> None:
        root = folder / "root"
        for name in ("dev", "host", "memory", "modules", "new", "proc"):
            (root / name).mkdir(parents=True)
        shutil.copy(debian.busybox(), root / "busybox")
        shutil.copyfile(INIT, root / "init")
        (root / "init").chmod(0o755)
        if not kernel.is_uml:
            copy_boot_modules(kernel, root / "modules")
        names = "\n".join(str(path.relative_to(root)) for path in sorted(root.rglob("*")))
        cpio = [find_tool("cpio"), "--quiet", "-o", "-H", "newc", "-O", f"{root}.cpio"]
        subprocess.run(cpio, input=names, text=True, cwd=root, check=True)

    key = digest(kernel.release, INIT.read_bytes(), *BOOT_MODULES)
    return cached(f"roots/{kernel.name}-{key}", fill)


def copy_boot_modules(kernel: Kernel, target: Path) -> None:
    """Copy the modules that mount the host's files, numbered in the order of loading."""
    where = ("-d", str(module_tree(kernel, [])), "-S", kernel.release, "-C", "/dev/null")
    plan = run_tool("modprobe", *where, "--show-depends", "-a", *BOOT_MODULES)
    paths = [line.split()[1] for line in plan.splitlines() if line.startswith("insmod")]
    for number, path in enumerate(dict.fromkeys(paths)):
        shutil.copy(path, target / f"{number:02}-{Path(path).name}")


def uml_command(guest: "Guest", kernel: Kernel, job: Path, interactive: bool) -> list[str]:
    # Virtual time would race ahead while a person thinks.
    clock_or_terminal = "con1=fd:0,fd:1" if interactive else "time-travel=inf-cpu"
    return [
        str(kernel.build / "linux"),
        f"mem={guest.memory_mb}M",
        "con=null",
        "con0=null,fd:2",
        clock_or_terminal,
        f"random.seed={guest.seed}",
        f"uml_dir={job}",
        "umid=uml",
        "rootfstype=hostfs",
        f"rootflags={first_root(kernel)}/root",
        "ro",
        "quiet",
        "init=/init",
        f"hostfs_job={job}",
        *guest.kernel_args,
    ]


def qemu_share(tag: str, path: Path, *options: str) -> list[str]:
    fixed = f"local,mount_tag={tag},path={path},security_model=none,multidevs=remap"
    return ["-virtfs", ",".join([fixed, *options])]


def qemu_command(guest: "Guest", kernel: Kernel, job: Path, interactive: bool) -> list[str]:
    arguments = [find_tool("qemu-system-x86_64"), *QEMU_MACHINE]
    arguments += ["-m", str(guest.memory_mb), "-smp", str(guest.cpus)]
    if guest.icount is None:
        arguments += ["-accel", f"tcg,thread={'multi' if guest.cpus > 1 else 'single'}"]
    else:
        arguments += ["-accel", "tcg", "-icount", f"shift={guest.icount},sleep=off"]
    arguments += ["-kernel", str(kernel.image / "vmlinux")]
    arguments += ["-initrd", str(first_root(kernel) / "root.cpio")]
    arguments += ["-append", " ".join([*QEMU_KERNEL_ARGUMENTS, "quiet", *guest.kernel_args])]
    arguments += ["-chardev", f"file,id=log,path={job}/console,append=on", "-serial", "chardev:log"]
    if interactive:
        arguments += ["-chardev", "stdio,id=user,signal=off", "-serial", "chardev:user"]
    arguments += qemu_share("host", Path("/"), "readonly=on") + qemu_share("job", job)
    if guest.out:
        arguments += qemu_share("out", job / "out")
    return arguments
