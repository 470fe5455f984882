# SPDX-License-Identifier: GPL-2.0-only
"""[link] and [[change]]"""

import random
import re
from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

from . import fields
from .fields import Table
from .scenario import DIRECTIONS, Conditions, Direction, Link
from .units import bits_per_second, buffer_packets, percent, seconds, size_bytes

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
}
QUEUES = ("fifo", "red", "codel", "pie", "fq_codel", "cake", "netem")
QUEUES_WITH_OWN_LIMIT = ("codel", "pie", "fq_codel", "cake")
DIRECTION_KEYS = "rate delay buffer queue queue_options burst loss jitter slot"
LINK_KEYS = f"preset rtt ecn offload reverse handover {DIRECTION_KEYS}"
CHANGE_KEYS = "at direction rate delay jitter loss blackout"
MAX_HANDOVERS = 10_000

RATE = bits_per_second.between("8kbit", "10Gbit")
DELAY = seconds.between("0s", "10s")
LOSS = percent.between("0%", "100%")
# Key in a file: field of Conditions, and its parser
CHANGEABLE = {
    "rate": ("rate_bps", RATE),
    "delay": ("delay_s", DELAY),
    "jitter": ("jitter_s", DELAY),
    "loss": ("loss_percent", LOSS),
}


@dataclass(frozen=True)
class Change:
    at_s: float
    direction: str
    values: Mapping[str, Any]
    blackouts: int = 0  # +1 as one begins, -1 as it ends


def with_preset(table: Table) -> Table:
    preset = dict(PRESETS.get(table.get("preset", fields.choice(PRESETS), ""), {}))
    if "rtt" in table:
        table.refuse("delay", "rtt already gives the delay")
        preset.pop("delay", None)
    values = preset | dict(table.values)
    if "handover" in preset:
        values["handover"] = preset["handover"] | dict(table.table("handover", None).values)
    return Table(values, table.source, table.path, LINK_KEYS)


def parse_link(top: Table, duration_s: float, seed: int) -> Link:
    table = with_preset(top.table("link", LINK_KEYS))
    tables = {"forward": table, "reverse": table.table("reverse", DIRECTION_KEYS)}
    table.need("rate", RATE, "10Mbit")
    if "rtt" in table:
        tables["reverse"].refuse("delay", "link.rtt already gives the delay")
        delay_s = table.need("rtt", seconds.between("0s", "20s"), "") / 2
    else:
        delay_s = table.need("delay", DELAY, "300ms")

    plain = Conditions(at_s=0, rate_bps=None, delay_s=delay_s, jitter_s=0, loss_percent=0)
    initial = {way: replace(plain, **changed_values(tables[way])) for way in DIRECTIONS}
    rtt_s = sum(conditions.delay_s for conditions in initial.values())
    changes = handovers(table, initial, duration_s, seed)
    for change in top.tables("change", CHANGE_KEYS):
        changes += parse_change(change, initial, duration_s)
    forward, reverse = (
        parse_direction(tables[way], timeline(initial[way], way, changes), rtt_s)
        for way in DIRECTIONS
    )
    ecn, offload = (table.get(key, fields.flag, False) for key in ("ecn", "offload"))
    return Link(forward, reverse, ecn, offload)


def changed_values(table: Table) -> dict[str, Any]:
    present = (key for key in CHANGEABLE if key in table)
    return {CHANGEABLE[key][0]: table.need(key, CHANGEABLE[key][1], "") for key in present}


def tc_words(value: object) -> str:
    if not re.fullmatch(r"[\w.% -]*", fields.text(value), re.ASCII):
        raise ValueError(f'{value!r} is not for tc: write it like "target 20ms interval 600ms"')
    return str(value).lower()


def parse_direction(table: Table, history: tuple[Conditions, ...], rtt_s: float) -> Direction:
    rate_bps = history[0].rate_bps
    queue = table.get("queue", fields.choice(QUEUES), "fifo")
    buffer = None
    if rate_bps is None:
        table.refuse("buffer queue queue_options burst", "without a rate there is no queue")
    elif "buffer" in table:
        buffer = table.need("buffer", lambda value: buffer_packets(value, rate_bps, rtt_s), "")
    elif queue not in QUEUES_WITH_OWN_LIMIT:
        try:
            buffer = buffer_packets("1 BDP", rate_bps, rtt_s)
        except ValueError as error:
            table.fail("buffer", f"the default of {error}")
    if queue in ("cake", "netem"):
        table.refuse("burst", f"{queue} does its own shaping")
    return Direction(
        timeline=history,
        queue=queue,
        queue_options=table.get("queue_options", tc_words, ""),
        buffer_packets=buffer,
        burst_bytes=table.get("burst", size_bytes.between("1B", "10MB"), None),
        slot_s=table.get("slot", DELAY, 0.0),
    )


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


def handovers(
    link: Table, initial: Mapping[str, Conditions], duration_s: float, seed: int
) -> list[Change]:
    if "handover" not in link:
        return []
    table = link.table("handover", "every extra_rtt min_rate max_rate")
    every_s = table.need("every", seconds.between("100ms", "24h"), "15s")
    extra_rtt_s = table.get("extra_rtt", DELAY, 0.0)
    rate_bps = initial["forward"].rate_bps or 0
    low_bps, high_bps = table.get("min_rate", RATE, rate_bps), table.get("max_rate", RATE, rate_bps)
    if low_bps > high_bps:
        table.fail("min_rate", "is above max_rate: lower it")
    if duration_s / every_s > MAX_HANDOVERS:
        table.fail("every", f"that is over {MAX_HANDOVERS} handovers: make them rarer")

    dice = random.Random(f"handover {seed}")
    changes = []
    for number in range(1, int(duration_s / every_s) + 1):
        at_s, extra_s = number * every_s, dice.uniform(0, extra_rtt_s) / 2
        for way in DIRECTIONS:
            changes.append(Change(at_s, way, {"delay_s": initial[way].delay_s + extra_s}))
        changes.append(Change(at_s, "forward", {"rate_bps": dice.uniform(low_bps, high_bps)}))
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
