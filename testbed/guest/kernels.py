# SPDX-License-Identifier: GPL-2.0-only
"""The kernels that modules can be built for and guests can boot, by name."""

import os
from dataclasses import dataclass
from pathlib import Path

from . import later, roots, stock, uml
from .debian import Archive
from .errors import GuestError, run_tool

# Name: files in configs/
UML = {
    "uml": ("uml.config", "seed.patch"),
    "uml-debug": ("uml.config", "seed.patch", "debug.config"),
    "uml-bpf": ("uml.config", "seed.patch", "bpf.config", "bpf.patch"),
}
# Name: the end of Debian's metapackages' names
STOCK = {
    "6.1": "amd64",
    "6.12": "6.12-amd64",
    "6.1-rt": "rt-amd64",
    "6.12-rt": "6.12-rt-amd64",
}
NEWEST = "newest"
BOOTABLE = (*UML, *STOCK, NEWEST)
# To compile for.  Name: the same, Debian's architecture, and what make needs
FOREIGN = {
    "6.1-i386": ("686-pae", "i386", "CROSS_COMPILE="),
    "6.1-arm64": ("arm64", "arm64", "CROSS_COMPILE=aarch64-linux-gnu-"),
    "6.12-arm64": ("6.12-arm64", "arm64", "CROSS_COMPILE=aarch64-linux-gnu-"),
}
DEBIAN_12 = Archive()


@dataclass(frozen=True)
class Kernel:
    name: str
    release: str  # what `uname -r` says
    built: Path | None  # its build folder, unless that is in a system of its own
    archive: Archive = DEBIAN_12

    @property
    def is_uml(self) -> bool:
        return self.name in UML

    @property
    def build(self) -> Path:
        """What KDIR= and make -C take."""
        if not self.built:
            raise GuestError(f"the headers of {self.release} need Debian {self.archive.release}")
        return self.built

    @property
    def image(self) -> Path:
        return stock.image(self.release, self.archive)

    @property
    def config(self) -> str:
        return (self.built / ".config" if self.built else self.image / "config").read_text()

    def make(self, folder: Path, *options: str) -> str:
        """Build the modules in `folder`.  Returns what the compiler said."""
        make = ("make", "-s", f"-j{len(os.sched_getaffinity(0))}", *self.make_arguments, *options)
        if self.built:
            return run_tool(*make, "-C", self.built, f"M={folder}", "modules")
        root = later.build_root(self.release, self.archive)
        headers = f"/usr/src/linux-headers-{self.release}"
        return roots.run_in(root, folder, *make, "-C", headers, "M=/mnt", "modules")

    @property
    def make_arguments(self) -> list[str]:
        if self.name in FOREIGN:
            return [FOREIGN[self.name][2]]
        if self.name == "uml-debug":
            # The red zones of a module's globals would outlive it here, and KASAN would
            # blame the next module at that address.  UBSAN still checks their bounds.
            return ["ARCH=um", "CFLAGS_MODULE=--param=asan-globals=0"]
        return ["ARCH=um"] if self.is_uml else []


def get_kernel(name: str) -> Kernel:
    """Fetch or build the kernel, unless the cache has it."""
    if name == NEWEST:
        release, archive = later.newest()
        return Kernel(name, release, None, archive)
    if name in UML:
        build = uml.build(name, UML[name])
    elif name in STOCK:
        build = stock.headers(STOCK[name])
    elif name in FOREIGN:
        build = stock.headers(*FOREIGN[name][:2])
    else:
        raise GuestError(f"no kernel '{name}': choose from {', '.join([*BOOTABLE, *FOREIGN])}")
    return Kernel(name, stock.release_of(build), build)
