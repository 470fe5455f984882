# SPDX-License-Identifier: GPL-2.0-only
"""This checkout's flowerctl, built in the cache."""

from pathlib import Path

from .cache import ROOT, cached, digest
from .errors import run_tool

SOURCES = ROOT / "tools/flowerctl"


def sources_digest() -> str:
    inputs = [*SOURCES.rglob("*.[ch]"), SOURCES / "Makefile", ROOT / "VERSION"]
    inputs += ROOT.glob("bpf/*.[ch]")
    inputs += [*ROOT.glob("*.h"), *ROOT.glob("core/**/*.h"), *ROOT.glob("kernel/*.h")]
    return digest(*(path.read_bytes() for path in sorted(inputs) if ".skel" not in path.suffixes))


def build(*make_arguments: str) -> Path:
    """The program.  Its folder holds no other."""

    def fill(folder: Path) -> None:
        # Without the commit in its version, a commit alone calls for no new build.
        version = f"VERSION={(ROOT / 'VERSION').read_text().strip()}"
        run_tool("make", "-s", "-C", SOURCES, f"O={folder}", version, *make_arguments)

    key = digest(*make_arguments, sources_digest())
    return cached(f"programs/flowerctl-{key}", fill) / "flowerctl"
