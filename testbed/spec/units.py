# SPDX-License-Identifier: GPL-2.0-only
"""Quantities as people type them.  Each parser raises ValueError with the fix."""

import re
import unicodedata
from collections.abc import Mapping
from dataclasses import dataclass

PACKET_BYTES = 1500  # rates and buffers count whole IP packets
PAYLOAD_BYTES = 1448  # less the IP and TCP headers, with timestamps

NUMBER_AND_UNIT = re.compile(r"([-+]?(?:\d[\d_]*+\.?+\d*+|\.\d++)(?:e[-+]?\d++)?)\s*+([^\d.,]*+)")
DECIMAL = {"": 1.0, "k": 1e3, "m": 1e6, "g": 1e9, "t": 1e12}
BINARY = {"ki": 2.0**10, "mi": 2.0**20, "gi": 2.0**30}


def spellings(scale: float, names: str) -> dict[str, float]:
    return dict.fromkeys(names.split(), scale)


def prefixed(prefixes: Mapping[str, float], names: str) -> dict[str, float]:
    return {prefix + name: scale for prefix, scale in prefixes.items() for name in names.split()}


def split(value: object) -> tuple[float, str] | None:
    """The number and its unit, in lower case and without spaces."""
    if isinstance(value, bool) or not isinstance(value, str | int | float):
        return None
    match = NUMBER_AND_UNIT.fullmatch(unicodedata.normalize("NFKC", str(value)).strip().lower())
    if not match:
        return None
    return float(match[1].replace("_", "")), "".join(match[2].split())


@dataclass(frozen=True)
class Quantity:
    """Called on a value, it gives the amount in the unit whose scale is 1."""

    noun: str
    example: str
    scales: Mapping[str, float]

    def __call__(self, value: object) -> float:
        parts = split(value)
        if parts == (0, ""):
            return 0.0
        if parts and not parts[1]:
            raise ValueError(f'{value} has no unit: write it like "{self.example}"')
        if not parts or parts[1] not in self.scales:
            raise ValueError(f'{value!r} is not {self.noun}: write it like "{self.example}"')
        return parts[0] * self.scales[parts[1]]

    def between(self, low: str, high: str) -> "Range":
        return Range(self, low, high)


@dataclass(frozen=True)
class Range:
    quantity: Quantity
    low: str
    high: str

    def __call__(self, value: object) -> float:
        amount = self.quantity(value)
        if not self.quantity(self.low) <= amount <= self.quantity(self.high):
            raise ValueError(f"{value} is out of range: choose from {self.low} to {self.high}")
        return amount


seconds = Quantity(
    "a time",
    "300ms",
    spellings(1e-6, "us μs usec usecs microsecond microseconds")
    | spellings(1e-3, "ms msec msecs millisecond milliseconds")
    | spellings(1, "s sec secs second seconds")
    | spellings(60, "min mins minute minutes")
    | spellings(3600, "h hr hour hours"),
)
# "Mb/s" is missing on purpose: with letter case ignored, it could be bits or bytes.
bits_per_second = Quantity(
    "a rate in bits", "10Mbit", prefixed(DECIMAL, "bit bits bit/s bits/s bit/sec bits/sec bps")
)
size_bytes = Quantity("a size", "250kB", prefixed(DECIMAL | BINARY, "b byte bytes"))
percent = Quantity("a percentage", "0.1%", spellings(1, "% percent"))

RATE = bits_per_second.between("8kbit", "10Gbit")
DELAY = seconds.between("0s", "10s")
SHARE = percent.between("0%", "100%")
SIZE = size_bytes.between("1B", "1TB")
TIME = seconds.between("0s", "24h")
INTERVAL = seconds.between("1ms", "24h")


def buffer_packets(value: object, rate_bps: float, rtt_s: float) -> int:
    packets_per_s = rate_bps / 8 / PACKET_BYTES
    scales = (
        spellings(1, "p pkt pkts packet packets")
        | spellings(packets_per_s * rtt_s, "bdp xbdp ×bdp")
        | {name: scale * packets_per_s for name, scale in seconds.scales.items()}
        | {name: scale / PACKET_BYTES for name, scale in size_bytes.scales.items()}
    )
    packets = Quantity("a buffer size", '84 packets", "100ms" or "1 BDP', scales)(value)
    if not 0 < packets <= 1e6:
        raise ValueError(f"{value} is {packets:.0f} packets: choose from 1 to 1000000 packets")
    return max(1, round(packets))
