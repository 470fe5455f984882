# SPDX-License-Identifier: GPL-2.0-only
"""User-Mode Linux, built from source because Debian's package lacks time travel."""

import os
from pathlib import Path

from . import debian
from .cache import cached, digest
from .errors import GuestError, run_tool

CONFIGS = Path(__file__).with_name("configs")
SEED_PATCH = Path(__file__).with_name("seed.patch")
PATCHED_FILE = "drivers/char/random.c"


def options(fragments: tuple[str, ...]) -> list[str]:
    lines = [line for name in fragments for line in (CONFIGS / name).read_text().splitlines()]
    return sorted(line for line in lines if line.startswith("CONFIG_"))


def patch(folder: Path) -> None:
    """make prefers a file in the build folder to the source's, which so stays as it came."""
    (folder / PATCHED_FILE).parent.mkdir(parents=True, exist_ok=True)
    original = debian.kernel_source() / PATCHED_FILE
    run_tool("patch", "-o", folder / PATCHED_FILE, original, SEED_PATCH)


def build(name: str, fragments: tuple[str, ...]) -> Path:
    """The build folder of a kernel with just the options in these files."""
    wanted = options(fragments)

    def fill(folder: Path) -> None:
        make = ("make", "-s", "-C", str(debian.kernel_source()), "ARCH=um", f"O={folder}")
        (folder / "wanted.config").write_text("\n".join(wanted) + "\n")
        run_tool(*make, f"KCONFIG_ALLCONFIG={folder}/wanted.config", "allnoconfig")
        dropped = set(wanted) - set((folder / ".config").read_text().splitlines())
        if dropped:
            raise GuestError(f"the kernel's Kconfig dropped {' '.join(sorted(dropped))}")
        patch(folder)
        run_tool(*make, f"-j{len(os.sched_getaffinity(0))}", "linux", "modules")

    key = digest(*wanted, SEED_PATCH.read_bytes())
    return cached(f"{name}-{key}", fill, f"Building the kernel '{name}' (minutes)")
