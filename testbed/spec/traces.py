# SPDX-License-Identifier: GPL-2.0-only
"""Recorded links: files with a number on each line."""

import functools
import hashlib
import math
import os
from collections.abc import Iterator
from pathlib import Path

from ..errors import ScenarioError
from . import document
from .scenario import Recording
from .units import PACKET_BYTES

MAX_FILE_BYTES = 32 << 20  # some ten minutes of 100 Mbit/s
MAX_TIME_MS = 24 * 3600 * 1000
MAX_DELAY_S = 10
# Sweeps parse a scenario once for each run, and a link has up to four files.
KEPT_FILES = 16


def numbered(text: str, path: str) -> Iterator[tuple[int, float]]:
    for number, line in enumerate(text.split("\n"), 1):
        if not line.strip():
            continue
        try:
            value = float(line)
        except ValueError:
            value = math.nan
        if not 0 <= value < math.inf:
            problem = f"{line.strip()[:40]!r} is not a number from 0 up: write one on each line"
            raise ScenarioError(f"{path}: line {number}: {problem}")
        yield number, value


@functools.lru_cache(KEPT_FILES)
def text_with(path: str, digest: str) -> str:
    text = document.read_text(Path(path), MAX_FILE_BYTES, "a trace file")
    if digest_of(text) != digest:
        raise ScenarioError(f"{path}: changed while in use: start again")
    return text


def digest_of(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()


@functools.lru_cache(KEPT_FILES)
def file_digest(path: Path, _changed_ns: int) -> str:
    text = document.read_text(path, MAX_FILE_BYTES, "a trace file")
    if not text.strip():
        raise ScenarioError(f"{path}: is empty: name a trace file, with a number on each line")
    return digest_of(text)


def recording(path: Path, scale: float = 1e-3, step_s: float = 0) -> Recording:
    changed_ns = path.stat().st_ctime_ns if os.path.exists(path) else 0
    return Recording(str(path), file_digest(path, changed_ns), scale, step_s)


@functools.lru_cache(KEPT_FILES)
def chances(trace: Recording) -> dict[float, int]:
    """Mahimahi's format: how many full packets may leave, by the time in seconds."""
    counts: dict[float, int] = {}
    last_ms = 0.0
    for number, time_ms in numbered(text_with(trace.path, trace.digest), trace.path):
        if time_ms < last_ms:
            problem = f"{time_ms:g} is before {last_ms:g}: the times must ascend"
            raise ScenarioError(f"{trace.path}: line {number}: {problem}")
        last_ms = time_ms
        counts[time_ms / 1e3] = counts.get(time_ms / 1e3, 0) + 1
    if not 1 <= last_ms <= MAX_TIME_MS:
        raise ScenarioError(f"{trace.path}: ends at {last_ms:g}: give times in ms, over 1ms to 24h")
    return counts


@functools.lru_cache(KEPT_FILES)
def mean_rate_bps(trace: Recording) -> float:
    """The file starts over at its last time."""
    counts = chances(trace)
    return sum(counts.values()) * PACKET_BYTES * 8 / max(counts)


@functools.lru_cache(KEPT_FILES)
def delays_s(trace: Recording) -> list[float]:
    found = []
    for number, value in numbered(text_with(trace.path, trace.digest), trace.path):
        if value * trace.scale > MAX_DELAY_S:
            problem = f'{value:g} is over {MAX_DELAY_S}s: set the unit, like unit = "ns"'
            raise ScenarioError(f"{trace.path}: line {number}: {problem}")
        found.append(value * trace.scale)
    return found


@functools.lru_cache(KEPT_FILES)
def least_and_mean_delay_s(trace: Recording) -> tuple[float, float]:
    values = delays_s(trace)
    return min(values), sum(values) / len(values)
