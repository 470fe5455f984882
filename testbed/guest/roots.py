# SPDX-License-Identifier: GPL-2.0-only
"""Fresh Debian systems in the cache, for programs that the host cannot run or must not install."""

import os
import re
from collections.abc import Sequence
from pathlib import Path

from .cache import ROOT, cached, digest
from .debian import Archive
from .errors import run_tool

ENTER = """
    mount --bind "$1" "$0/mnt"
    mount --rbind /dev "$0/dev"
    mount --rbind /proc "$0/proc"
    shift
    exec chroot "$0" "$@"
"""


def as_root(*command: str | Path) -> list[str]:
    return [*([] if os.geteuid() == 0 else ["sudo"]), *map(str, command)]


def ways_to_the_mirror() -> list[str]:
    lines = run_tool("apt-config", "dump", "--no-empty", "Acquire").splitlines()
    return [f"--aptopt={line}" for line in lines if re.search("Proxy|Check-", line)]


def install(archive: Archive, packages: Sequence[str], target: Path) -> None:
    run_tool(str(ROOT / "scripts/setup"), "roots")
    options = (
        "--variant=apt",
        f"--include={','.join(packages)}",
        "--dpkgopt=force-unsafe-io",
        # A guest brings its own, and with these each depmod would take minutes.
        "--dpkgopt=path-exclude=/lib/modules/*/kernel/*",
        *ways_to_the_mirror(),
    )
    run_tool(*as_root("mmdebstrap", *options, archive.release, target, *archive.sources()))
    # It is read by whoever runs the tests, so a guest makes its own host key.
    run_tool(*as_root("find", target / "etc", "-name", "ssh_host_*", "-delete"))
    run_tool(*as_root("chmod", "-R", "a+rX", target))


def root_with(archive: Archive, packages: Sequence[str]) -> Path:
    def fill(folder: Path) -> None:
        install(archive, packages, folder / "root")

    name = f"{archive.release}-{digest(*packages)}"
    return cached(name, fill, f"Installing a fresh Debian {archive.release}") / "root"


def run_in(root: Path, folder: Path, *command: str | Path) -> str:
    """With `folder` as /mnt, and with no privilege beyond a namespace of its own."""
    isolate = ("unshare", "--map-root-user", "--mount", "--net")
    path = "PATH=/usr/sbin:/usr/bin:/sbin:/bin"
    return run_tool(*isolate, "env", "-i", path, "sh", "-ec", ENTER, root, folder, *command)
