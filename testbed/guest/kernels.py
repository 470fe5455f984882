# SPDX-License-Identifier: GPL-2.0-only
"""The kernels that modules can be built for and guests can boot, by name."""

from dataclasses import dataclass
from pathlib import Path

from . import stock, uml
from .errors import GuestError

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
BOOTABLE = (*UML, *STOCK)
# To compile for.  Name: the same, Debian's architecture, and what make needs
FOREIGN = {
    "6.1-i386": ("686-pae", "i386", "CROSS_COMPILE="),
    "6.1-arm64": ("arm64", "arm64", "CROSS_COMPILE=aarch64-linux-gnu-"),
    "6.12-arm64": ("6.12-arm64", "arm64", "CROSS_COMPILE=aarch64-linux-gnu-"),
}


@dataclass(frozen=True)
class Kernel:
    name: str
    build: Path  # what KDIR= and make -C take

    @property
    def is_uml(self) -> bool:
        return self.name in UML

    @property
    def release(self) -> str:
        return stock.release_of(self.build)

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
    if name in UML:
        return Kernel(name, uml.build(name, UML[name]))
    if name in STOCK:
        return Kernel(name, stock.headers(STOCK[name]))
    if name in FOREIGN:
        return Kernel(name, stock.headers(*FOREIGN[name][:2]))
    raise GuestError(f"no kernel '{name}': choose from {', '.join([*BOOTABLE, *FOREIGN])}")
