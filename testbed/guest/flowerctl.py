# SPDX-License-Identifier: GPL-2.0-only
"""This checkout's flowerctl, built in the cache."""

from pathlib import Path

from .cache import ROOT, cached, digest
from .errors import run_tool

SOURCES = ROOT / "tools/flowerctl"


def build(*make_arguments: str) -> Path:
    """The program.  Its folder holds no other."""
    inputs = [*sorted(SOURCES.glob("*.[chS]")), SOURCES / "Makefile"]
    inputs += [ROOT / "flower_info.h", ROOT / "dkms.conf"]

    def fill(folder: Path) -> None:
        run_tool("make", "-s", "-C", SOURCES, f"O={folder}", *make_arguments)

    key = digest(*make_arguments, *(path.read_bytes() for path in inputs))
    return cached(f"programs/flowerctl-{key}", fill) / "flowerctl"
