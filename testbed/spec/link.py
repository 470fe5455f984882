# SPDX-License-Identifier: GPL-2.0-only
"""[link]"""

import re
from dataclasses import replace
from pathlib import Path

from . import fields, traces
from .changes import CHANGE_KEYS, changed_values, fades, handovers, parse_change, timeline
from .fields import Table
from .presets import with_preset
from .replay import REPLAY_KEYS, parse_replay
from .scenario import DIRECTIONS, Conditions, Direction, Link, Replay
from .units import DELAY, RATE, SHARE, buffer_packets, seconds, size_bytes

QUEUES = ("fifo", "red", "codel", "pie", "fq_codel", "cake", "netem")
QUEUES_WITH_OWN_LIMIT = ("codel", "pie", "fq_codel", "cake")
QUEUE_KEYS = "buffer queue queue_options burst policer on_sender fade"
DIRECTION_KEYS = (
    f"rate delay loss burst_loss jitter jitter_shape in_order early slot {QUEUE_KEYS} {REPLAY_KEYS}"
)
LINK_KEYS = f"preset rtt ecn offload fq reverse handover {DIRECTION_KEYS}"
BURST = size_bytes.between("1B", "10MB")


def parse_link(top: Table, duration_s: float, seed: int, folder: Path) -> Link:
    table = with_preset(top.table("link", LINK_KEYS))
    tables = {"forward": table, "reverse": table.table("reverse", DIRECTION_KEYS)}
    if "trace" not in table:
        table.need("rate", RATE, "10Mbit")
    replays = {
        way: parse_replay(tables[way], f"{way} {seed}", duration_s, folder) for way in tables
    }
    delay_s = default_delay_s(table, tables["reverse"])
    initial = {way: initial_conditions(tables[way], delay_s, replays[way]) for way in tables}
    rtt_s = sum(mean_delay_s(initial[way], replays[way]) for way in tables)

    changes = handovers(table, initial, duration_s, seed)
    for way in tables:
        if rate_bps := initial[way].rate_bps:
            changes += fades(tables[way], way, rate_bps, duration_s, seed)
    for change in top.tables("change", CHANGE_KEYS):
        changes += parse_change(change, initial, duration_s)
    forward, reverse = (
        parse_direction(tables[way], timeline(initial[way], way, changes), rtt_s, replays[way])
        for way in DIRECTIONS
    )
    if forward.on_sender or reverse.on_sender:
        table.refuse("offload", "the sender's interface is the bottleneck")
    ecn, offload, fq = (table.get(key, fields.flag, False) for key in ("ecn", "offload", "fq"))
    return Link(forward, reverse, ecn, offload, fq)


def default_delay_s(forward: Table, reverse: Table) -> float:
    """Of a direction that has none of its own."""
    if "rtt" in forward:
        forward.refuse("delay", "rtt already gives the delay")
        reverse.refuse("delay", "link.rtt already gives the delay")
        return forward.need("rtt", seconds.between("0s", "20s"), "") / 2
    if "delay_trace" in forward and ("delay" in reverse or "delay_trace" in reverse):
        return 0
    return forward.need("delay", DELAY, "300ms")


def initial_conditions(table: Table, delay_s: float, replay: Replay | None) -> Conditions:
    plain = Conditions(at_s=0, rate_bps=None, delay_s=delay_s, jitter_s=0, loss_percent=0)
    values = changed_values(table)
    if replay and replay.trace:
        values["rate_bps"] = traces.mean_rate_bps(replay.trace)
    if replay and replay.delay_trace:
        values["delay_s"] = traces.least_and_mean_delay_s(replay.delay_trace)[0]
    return replace(plain, **values)


def mean_delay_s(initial: Conditions, replay: Replay | None) -> float:
    if replay and replay.delay_trace:
        return traces.least_and_mean_delay_s(replay.delay_trace)[1]
    return initial.delay_s


def tc_words(value: object) -> str:
    if not re.fullmatch(r"[\w.% -]*", fields.text(value), re.ASCII):
        raise ValueError(f'{value!r} is not for tc: write it like "target 20ms interval 600ms"')
    return str(value).lower()


def parse_buffer(table: Table, queue: str, rate_bps: float, rtt_s: float) -> int | None:
    if "policer" in table:
        table.refuse("buffer queue burst", "a policer has a burst, and a queue of one packet")
        return 1
    if "buffer" in table:
        return table.need("buffer", lambda value: buffer_packets(value, rate_bps, rtt_s), "")
    if queue in QUEUES_WITH_OWN_LIMIT:
        return None
    try:
        return buffer_packets("1 BDP", rate_bps, rtt_s)
    except ValueError as error:
        table.fail("buffer", f"the default of {error}")


def parse_burst_loss(table: Table) -> tuple[float, float] | None:
    if "burst_loss" not in table:
        return None
    table.refuse("loss", "burst_loss already gives the loss")
    chances = table.table("burst_loss", "enter leave")
    return chances.need("enter", SHARE, "0.02%"), chances.need("leave", SHARE, "10%")


def refuse_conflicts(table: Table, way: Direction) -> None:
    if way.initial.rate_bps is None:
        keys = f"{QUEUE_KEYS} bursts frames holds on_demand"
        table.refuse(keys, "without a rate there is no queue")
    if way.queue in ("cake", "netem"):
        table.refuse("burst", f"{way.queue} does its own shaping")
    if way.queue == "netem":
        table.refuse(f"{REPLAY_KEYS} on_sender in_order", "netem does its own shaping")
    if way.on_sender:
        table.refuse("delay_trace repairs late", "the sender would count these packets as queued")
    if len({then.rate_bps for then in way.timeline}) > 1:
        table.refuse("trace on_demand", "a change, fade or handover sets the rate too")


def parse_direction(
    table: Table, history: tuple[Conditions, ...], rtt_s: float, replay: Replay | None
) -> Direction:
    rate_bps = history[0].rate_bps
    queue = table.get("queue", fields.choice(QUEUES), "fifo")
    way = Direction(
        timeline=history,
        queue=queue,
        queue_options=table.get("queue_options", tc_words, ""),
        buffer_packets=parse_buffer(table, queue, rate_bps, rtt_s) if rate_bps else None,
        burst_bytes=table.get("policer", BURST, table.get("burst", BURST, None)),
        slot_s=table.get("slot", DELAY, 0.0),
        jitter_shape=table.get("jitter_shape", fields.choice(("uniform", "normal")), "uniform"),
        in_order=table.get("in_order", fields.flag, True),
        early_percent=table.get("early", SHARE, 0.0),
        burst_loss_percent=parse_burst_loss(table),
        on_sender=table.get("on_sender", fields.flag, False),
        replay=replay,
    )
    refuse_conflicts(table, way)
    return way
