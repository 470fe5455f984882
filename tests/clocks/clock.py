# SPDX-License-Identifier: GPL-2.0-only
"""A clock, and the scenario keys that give it to one end of the first flow."""

from dataclasses import asdict, dataclass
from pathlib import Path

from testbed.run.places import RIGHT


@dataclass(frozen=True)
class Clock:
    """The parameters of module/odd_clock.c."""

    tick_us: int = 1000
    drift_ppm: int = 0
    first_stamp: int = 1_000_000
    fault: str = "none"
    fault_at_s: int = 0
    jump_ms: int = 0
    unaligned: int = 0

    def scenario_keys(self, side=RIGHT):
        return {
            "modules": [str(Path(__file__).with_name("module"))],
            "parameters": {"odd_clock": asdict(self) | {"peer": side.flow_address(0)}},
        }
