# SPDX-License-Identifier: GPL-2.0-only
"""Quantities as people type them.  Each parser raises ValueError with the fix."""

import re
import unicodedata
from collections.abc import Mapping
from dataclasses import dataclass

PACKET_BYTES = 1500  # rates and buffers count whole IP packets
PAYLOAD_BYTES = 1448  # less the IP and TCP headers, with timestamps

NUMBER = r"[-+]?(?:\d[\d_]*+\.?+\d*+|\.\d++)(?:[eE][-+]?\d++)?"
NUMBER_AND_UNIT = re.compile(rf"({NUMBER})\s*+([^\d.,]*+)")
# Only the case of a letter tells a bit from a byte, and tc and rsync ignore case: their "kbps"
# is bytes.  So a small b is a bit only where its writer has used capitals too.
BYTES_A_SECOND = re.compile(r"([kKmMgGtT][iI]?)?B(?:ps|/[sS]|/sec)")
BITS_A_SECOND = re.compile(r"([KMGT]i?)b(?:ps|/s|/sec)")
PREFIX = re.compile(r"([kmgt]?)i?(?:b|b/s|b/sec|bps)?", re.IGNORECASE)
DECIMAL = {"": 1.0, "k": 1e3, "m": 1e6, "g": 1e9, "t": 1e12}
BINARY = {"ki": 2.0**10, "mi": 2.0**20, "gi": 2.0**30}


def spellings(scale: float, names: str) -> dict[str, float]:
    return dict.fromkeys(names.split(), scale)


def prefixed(prefixes: Mapping[str, float], names: str) -> dict[str, float]:
    return {prefix + name: scale for prefix, scale in prefixes.items() for name in names.split()}


def as_typed(value: object) -> tuple[float, str] | None:
    """The number and its unit, without spaces."""
    if isinstance(value, bool) or not isinstance(value, str | int | float):
        return None
    match = NUMBER_AND_UNIT.fullmatch(unicodedata.normalize("NFKC", str(value)).strip())
    if not match:
        return None
    return float(match[1].replace("_", "")), "".join(match[2].split())


def split(value: object) -> tuple[float, str] | None:
    """The same with the unit in lower case, and spelt out where its case mattered."""
    if not (parts := as_typed(value)):
        return None
    number, unit = parts
    for pattern, word in (BYTES_A_SECOND, "byte/s"), (BITS_A_SECOND, "bit/s"):
        if match := pattern.fullmatch(unit):
            unit = (match[1] or "") + word
    return number, unit.lower()


def both_meanings(value: object, per: str) -> str | None:
    """For a unit that is a prefix, with or without a b: what to write in its place."""
    parts = as_typed(value)
    match = PREFIX.fullmatch(parts[1]) if parts and parts[1] else None
    if not (parts and match):
        return None
    start = f"{parts[0]:g}{match[1].upper().replace('K', 'k')}"
    return f'{value} could be bits or bytes: write "{start}bit" or "{start}B{per}"'


def doubt_about(value: object) -> str | None:
    """Why a rate or size that scenario format 1 reads in one way could be meant in the other."""
    parts, unit = as_typed(value), (split(value) or (0, ""))[1]
    if unit.endswith("bps"):
        return both_meanings(value, "/s")
    return both_meanings(value, "") if parts and re.fullmatch("[KMGT]i?b", parts[1]) else None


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
            if "bit/s" in self.scales and (complaint := both_meanings(value, "/s")):
                raise ValueError(complaint)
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
PREFIXES = DECIMAL | BINARY
bits_per_second = Quantity(
    "a rate",
    "10Mbit",
    prefixed(PREFIXES, "bit bits bit/s bits/s bit/sec bits/sec bps")
    | prefixed({name: 8 * scale for name, scale in PREFIXES.items()}, "byte/s bytes/s"),
)
size_bytes = Quantity(
    "a size",
    "250kB",
    prefixed(PREFIXES, "b byte bytes")
    | prefixed({name: scale / 8 for name, scale in PREFIXES.items()}, "bit bits")
    | BINARY
    | {name[0]: scale for name, scale in BINARY.items()},  # as in tc, rsync, curl and rclone
)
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
    del scales["m"]  # more likely a slip for "ms" than mebibytes
    packets = Quantity("a buffer size", '84 packets", "100ms" or "1 BDP', scales)(value)
    if not 0 < packets <= 1e6:
        raise ValueError(f"{value} is {packets:.0f} packets: choose from 1 to 1000000 packets")
    return max(1, round(packets))
