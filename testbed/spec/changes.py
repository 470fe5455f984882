# SPDX-License-Identifier: GPL-2.0-only
"""How a link changes over time: [[change]], [link.handover] and [link.fade]."""

import math
import random
from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

from . import fields
from .fields import Table
from .scenario import DIRECTIONS, Conditions
from .units import DELAY, RATE, SHARE, percent, seconds

CHANGE_KEYS = "at direction rate delay jitter loss blackout"
MAX_DRAWS = 10_000  # of handovers, and of fades
# Key in a file: field of Conditions, and its parser
CHANGEABLE = {
    "rate": ("rate_bps", RATE),
    "delay": ("delay_s", DELAY),
    "jitter": ("jitter_s", DELAY),
    "loss": ("loss_percent", SHARE),
}


@dataclass(frozen=True)
class Change:
    at_s: float
    direction: str
    values: Mapping[str, Any]
    blackouts: int = 0  # +1 as one begins, -1 as it ends


def changed_values(table: Table) -> dict[str, Any]:
    present = (key for key in CHANGEABLE if key in table)
    return {CHANGEABLE[key][0]: table.need(key, CHANGEABLE[key][1], "") for key in present}


def parse_change(
    table: Table, initial: Mapping[str, Conditions], duration_s: float
) -> list[Change]:
    at_s = table.need("at", seconds.between("0s", f"{duration_s:g}s"), "60s")
    direction = table.get("direction", fields.choice((*DIRECTIONS, "both")), "forward")
    values = changed_values(table)
    blackout_s = table.get("blackout", seconds.between("1ms", "24h"), 0.0)
    if not values and not blackout_s:
        table.fail("", "changes nothing: add rate, delay, jitter, loss or blackout")
    changes = []
    for way in DIRECTIONS if direction == "both" else [direction]:
        if "rate" in table and initial[way].rate_bps is None:
            table.fail("rate", "the reverse path has no rate to change: set link.reverse.rate")
        changes.append(Change(at_s, way, values, blackouts=1 if blackout_s else 0))
        if blackout_s:
            changes.append(Change(at_s + blackout_s, way, {}, blackouts=-1))
    return changes


def moments(table: Table, duration_s: float, noun: str) -> list[float]:
    every_s = table.need("every", seconds.between("100ms", "24h"), "15s")
    if duration_s / every_s > MAX_DRAWS:
        table.fail("every", f"that is over {MAX_DRAWS} {noun}: make them rarer")
    return [number * every_s for number in range(1, int(duration_s / every_s) + 1)]


def rate_range(table: Table, low_bps: float, high_bps: float) -> tuple[float, float]:
    low_bps, high_bps = table.get("min_rate", RATE, low_bps), table.get("max_rate", RATE, high_bps)
    if low_bps > high_bps:
        table.fail("min_rate", "is above max_rate: lower it")
    return low_bps, high_bps


def handovers(
    link: Table, initial: Mapping[str, Conditions], duration_s: float, seed: int
) -> list[Change]:
    if "handover" not in link:
        return []
    table = link.table("handover", "every extra_rtt min_rate max_rate")
    extra_rtt_s = table.get("extra_rtt", DELAY, 0.0)
    rate_bps = initial["forward"].rate_bps or 0
    rates_bps = rate_range(table, rate_bps, rate_bps)

    dice = random.Random(f"handover {seed}")
    changes = []
    for at_s in moments(table, duration_s, "handovers"):
        extra_s, drawn_bps = dice.uniform(0, extra_rtt_s) / 2, dice.uniform(*rates_bps)
        for way in DIRECTIONS:
            changes.append(Change(at_s, way, {"delay_s": initial[way].delay_s + extra_s}))
        if "fade" not in link:
            changes.append(Change(at_s, "forward", {"rate_bps": drawn_bps}))
    return changes


def fades(link: Table, way: str, rate_bps: float, duration_s: float, seed: int) -> list[Change]:
    """The rate walks at random, as far up as down on a log scale."""
    if "fade" not in link:
        return []
    table = link.table("fade", "every step settles min_rate max_rate")
    stride = math.log1p(table.get("step", percent.between("0%", "1000%"), 25.0) / 100)
    low_bps, high_bps = rate_range(table, rate_bps / 3, rate_bps)

    settles_s = table.get("settles", seconds.between("100ms", "24h"), math.inf)

    dice = random.Random(f"fade {way} {seed}")
    changes: list[Change] = []
    usual_bps = rate_bps
    for at_s in moments(table, duration_s, "fades"):
        since_s = at_s - (changes[-1].at_s if changes else 0)
        rate_bps *= (usual_bps / rate_bps) ** -math.expm1(-since_s / settles_s)
        rate_bps = min(max(rate_bps * math.exp(dice.uniform(-stride, stride)), low_bps), high_bps)
        changes.append(Change(at_s, way, {"rate_bps": rate_bps}))
    return changes


def timeline(initial: Conditions, direction: str, changes: list[Change]) -> tuple[Conditions, ...]:
    """Changes add up.  A blackout hides the rate of loss until it is over."""
    by_time = {0.0: initial}
    current, blackouts = initial, 0
    for change in sorted(changes, key=lambda change: change.at_s):
        if change.direction == direction:
            current = replace(current, at_s=change.at_s, **change.values)
            blackouts += change.blackouts
            by_time[change.at_s] = replace(current, loss_percent=100) if blackouts else current
    return tuple(by_time.values())
