# SPDX-License-Identifier: GPL-2.0-only
"""The BPF programs behind a flow's `receiver`, flower_bpf and a gateway, for play.sh."""

import functools
import sysconfig
from pathlib import Path

from ..guest import ROOT, flowerctl
from ..guest.cache import cached, digest
from ..guest.errors import run_tool
from ..spec.scenario import Scenario
from .controllers import BPF_FLOWER

LEDBATPP = Path(__file__).with_name("ledbatpp.bpf.c")
COMPILER_FLAGS = ("-target", "bpf", "-mcpu=v3", "-O2", "-g", "-Wall", "-ffreestanding")


@functools.cache
def program(receiver: str) -> Path:
    """flowerctl itself, or an object for bpftool.  Its folder's name is a digest of its sources."""
    run_tool(str(ROOT / "scripts/setup"), "tools")
    if receiver == "flower":
        return flowerctl.build()

    def fill(folder: Path) -> None:
        system = f"/usr/include/{sysconfig.get_config_var('MULTIARCH')}"
        includes = (f"-I{ROOT}", "-idirafter", system)
        run_tool("clang", *COMPILER_FLAGS, *includes, "-c", LEDBATPP, "-o", folder / "ledbatpp.o")

    sources = [LEDBATPP, *sorted(ROOT.glob("published/*.h"))]
    key = digest(flowerctl.sources_digest(), *(path.read_bytes() for path in sources))
    return cached(f"programs/ledbatpp-{key}", fill) / "ledbatpp.o"


def programs(scenario: Scenario) -> dict[str, Path]:
    """By play.sh's names for them."""
    names = sorted({flow.receiver for flow in scenario.flows if flow.receiver})
    found = {f"receiver_{name}": program(name) for name in names}
    if scenario.gateway or any(flow.cc == BPF_FLOWER for flow in scenario.flows):
        found["loader"] = program("flower")
    return found
