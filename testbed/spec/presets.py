# SPDX-License-Identifier: GPL-2.0-only
"""Links that are typical of their kind."""

from collections.abc import Mapping
from typing import Any

from . import fields
from .fields import Table

PRESETS: dict[str, dict[str, Any]] = {
    "geo": {"rate": "10Mbit", "delay": "300ms"},
    "meo": {"rate": "20Mbit", "delay": "70ms"},
    "leo": {
        "rate": "16Mbit",
        "delay": "20ms",
        "buffer": "150 packets",  # one BDP at the highest rate and the longest path
        "handover": {
            "every": "15s",
            "extra_rtt": "30ms",
            "min_rate": "8Mbit",
            "max_rate": "25Mbit",
        },
    },
    "dsl": {"rate": "1Mbit", "delay": "20ms", "buffer": "83 packets"},
    "land": {"rate": "10Mbit", "delay": "25ms"},
    "ship": {"rate": "2Mbit", "delay": "300ms", "reverse": {"rate": "20Mbit"}},
    # The next two follow the statistics of recordings: see docs/results/field.md.
    "starlink": {
        "rate": "15Mbit",
        "delay": "9ms",
        "buffer": "420 packets",
        "handover": {"every": "15s", "extra_rtt": "24ms"},
        "repairs": [{"every": "10ms", "up_to": "14ms"}, {"every": "2s", "up_to": "100ms"}],
    },
    "lte": {
        "rate": "6Mbit",
        "delay": "25ms",
        "buffer": "500 packets",
        "bursts": "3ms",
        "fade": {"every": "1s", "step": "100%", "min_rate": "2Mbit", "max_rate": "12Mbit"},
        "holds": {"every": "10s", "length": "250ms", "random": True},
    },
}
# What a key of the user's makes needless in a preset
REPLACES = {
    "rtt": "delay",
    "trace": "rate bursts fade holds handover",
    "delay_trace": "handover repairs",
    "frames": "bursts",
    "policer": "buffer",
}


def merged(preset: Mapping[str, Any], given: Mapping[str, Any]) -> dict[str, Any]:
    """The user's keys win, also within a preset's own tables."""
    needless = {word for key in given for word in REPLACES.get(key, "").split()}
    values = {key: value for key, value in preset.items() if key not in needless}
    for key, value in given.items():
        both_tables = isinstance(value, dict) and isinstance(values.get(key), dict)
        values[key] = merged(values[key], value) if both_tables else value
    return values


def with_preset(table: Table) -> Table:
    preset = PRESETS.get(table.get("preset", fields.choice(PRESETS), ""), {})
    return Table(merged(preset, table.values), table.source, table.path, None)
