# SPDX-License-Identifier: GPL-2.0-only
"""Build and run the modules' arithmetic in user space."""

import os
import re
import subprocess
from collections.abc import Sequence
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
UNIT = ROOT / "tests" / "unit"

# Clang 14's ASan can collide with a position-independent program's random address.
FLAGS = ["-std=gnu11", "-Wall", "-no-pie", "-fno-sanitize-recover=all"]
SANITIZERS = ["-g", "-fsanitize=address,undefined"]

# Only a program that hangs comes near this.
TIMEOUT_S = 600


def core_headers() -> list[Path]:
    """The arithmetic, the estimators, the inference and the published controllers."""
    patterns = ("*.h", "core/*.h", "published/*.h")
    headers = (header for pattern in patterns for header in ROOT.glob(pattern))
    return sorted(header for header in headers if header.name != "flower_info.h")  # no code


def policy_headers() -> list[Path]:
    """flower's own stages.  They promise outcomes, so simulated runs test them too."""
    headers = [*ROOT.glob("core/flower/*.h"), *ROOT.glob("core/receiver/*.h")]
    return sorted(header for header in headers if "inline" in header.read_text())


def own_code_start(source: str) -> int:
    """Where a header's own code begins: arith.h opens with stand-ins for the kernel."""
    return max(source.find("#endif /* __KERNEL__ */"), 0)


def unit_programs() -> list[Path]:
    return sorted(UNIT.glob("test_*.c"))


def included(source: Path) -> set[Path]:
    """Our headers that `source` includes, at any depth."""
    headers = set()
    for name in re.findall(r'^#include "(.+)"', source.read_text(), re.MULTILINE):
        header = next(path for path in (source.parent / name, ROOT / name) if path.exists())
        headers |= {header} | included(header)
    return headers


class BuildError(Exception):
    pass


def build(sources: Sequence[Path], folder: Path, flags: Sequence[str], root: Path = ROOT) -> Path:
    """Compile one program into `folder`, against the headers in `root`."""
    program = folder / sources[0].stem
    command = ["clang", *FLAGS, *flags, f"-I{root}", f"-I{UNIT}", *map(str, sources)]
    result = run([*command, "-o", program, "-lcmocka", "-lm"])
    if result.returncode:
        raise BuildError(result.stdout)
    return program


def run(
    command: Sequence[str | Path], timeout_s: float = TIMEOUT_S, **environment: str
) -> subprocess.CompletedProcess[str]:
    # Nothing allocates, and the leak checker needs ptrace, which containers may forbid.
    return subprocess.run(
        command,
        env={**os.environ, "ASAN_OPTIONS": "detect_leaks=0", **environment},
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
        errors="replace",
        timeout=timeout_s,
    )
