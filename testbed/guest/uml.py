# SPDX-License-Identifier: GPL-2.0-only
"""User-Mode Linux, built from source because Debian's package lacks time travel."""

import os
import re
import shutil
from pathlib import Path

from . import debian
from .cache import cached, digest
from .errors import GuestError, run_tool

CONFIGS = Path(__file__).with_name("configs")


def options(fragments: tuple[str, ...]) -> list[str]:
    lines = [line for name in fragments for line in (CONFIGS / name).read_text().splitlines()]
    return sorted(line for line in lines if line.startswith("CONFIG_"))


def apply(patch: Path, folder: Path) -> None:
    """make prefers a file in the build folder to the source's, which so stays as it came."""
    for name in re.findall(r"^\+\+\+ b/(\S+)", patch.read_text(), re.MULTILINE):
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(debian.kernel_source() / name, folder / name)
    run_tool("patch", "--strip=1", "--directory", folder, "--input", patch)


def build(name: str, fragments: tuple[str, ...]) -> Path:
    """The build folder of a kernel with just the options and the patches in these files."""
    wanted = options(tuple(file for file in fragments if file.endswith(".config")))
    patches = [CONFIGS / file for file in fragments if file.endswith(".patch")]

    def fill(folder: Path) -> None:
        make = ("make", "-s", "-C", str(debian.kernel_source()), "ARCH=um", f"O={folder}")
        for patch in patches:
            apply(patch, folder)
        (folder / "wanted.config").write_text("\n".join(wanted) + "\n")
        run_tool(*make, f"KCONFIG_ALLCONFIG={folder}/wanted.config", "allnoconfig")
        dropped = set(wanted) - set((folder / ".config").read_text().splitlines())
        if dropped:
            raise GuestError(f"the kernel's Kconfig dropped {' '.join(sorted(dropped))}")
        run_tool(*make, f"-j{len(os.sched_getaffinity(0))}", "linux", "modules")

    key = digest(*wanted, *(patch.read_bytes() for patch in patches))
    return cached(f"{name}-{key}", fill, f"Building the kernel '{name}' (minutes)")
