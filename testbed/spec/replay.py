# SPDX-License-Identifier: GPL-2.0-only
"""The keys of [link] that need the testbed's own qdisc."""

from pathlib import Path

from . import fields, traces
from .fields import Table
from .scenario import Holds, OnDemand, Recording, Repairs, Replay
from .units import DELAY, INTERVAL, RATE, SHARE, TIME, seconds

REPLAY_KEYS = "trace delay_trace bursts frames holds repairs on_demand late"
HOLD_KEYS = "every length count apart random leaves"
REPAIR_SLOT_S = 0.01  # a repair delays what left the queue in such a slot
MAX_EVENTS = 2_000_000  # of each kind: a schedule of 32 MB
MAX_LEAD_FRAMES = 1000  # as in link/replay.h


def parse_replay(table: Table, seed: str, duration_s: float, folder: Path) -> Replay | None:
    if not any(key in table for key in REPLAY_KEYS.split()):
        return None
    if "trace" in table:
        table.refuse(
            "rate bursts frames holds on_demand burst policer", "the trace gives the capacity"
        )
    if "on_demand" in table:
        table.refuse("bursts frames holds burst policer", "on_demand says when the link sends")
    gaps = "frames" if "frames" in table else "bursts"
    if gaps in table:
        table.refuse("burst policer", f"with {gaps}, no credit is gathered")
    if "frames" in table:
        table.refuse("bursts", "frames already says when the link sends")
    if "delay_trace" in table:
        table.refuse("repairs", "the trace gives the delay")
    late = table.table("late", "share by")
    replay = Replay(
        seed=seed,
        trace=table.get("trace", lambda value: capacity_trace(folder, value), None),
        delay_trace=parse_delay_trace(table, folder),
        bursts_s=table.get(gaps, seconds.between("100us", "10s"), 0.0),
        bursts_are_regular=gaps == "frames",
        holds=tuple(map(parse_holds, table.one_or_more("holds", HOLD_KEYS))),
        repairs=tuple(map(parse_repairs, table.one_or_more("repairs", "every up_to"))),
        on_demand=parse_on_demand(table),
        late_percent=late.need("share", SHARE, "1%") if "late" in table else 0,
        late_s=late.need("by", DELAY, "20ms") if "late" in table else 0,
    )
    per_second = {
        gaps: replay.bursts_s and 1 / replay.bursts_s,
        "holds": sum(holds.count / holds.every_s for holds in replay.holds),
        "repairs": sum(1 / repairs.every_s for repairs in replay.repairs),
    }
    for key, frequency in per_second.items():
        if frequency * duration_s > MAX_EVENTS:
            table.fail(key, f"that is over {MAX_EVENTS} {key}: make them rarer or the run shorter")
    return replay


def capacity_trace(folder: Path, value: object) -> Recording:
    trace = traces.recording(fields.path_from(folder)(value))
    RATE(f"{traces.mean_rate_bps(trace):.0f}bit")
    return trace


def parse_delay_trace(link: Table, folder: Path) -> Recording | None:
    """A path, or a table that also says how to read the file."""
    if "delay_trace" not in link:
        return None
    table, key, scale, step_s = link, "delay_trace", 1e-3, 0.01
    if isinstance(link.values[key], dict):
        table, key = link.table(key, "file unit every"), "file"
        scales = {"s": 1, "ms": 1e-3, "us": 1e-6, "ns": 1e-9}
        scale = scales[table.get("unit", fields.choice(scales), "ms")]
        step_s = table.get("every", INTERVAL, step_s)

    def checked(value: object) -> Recording:
        trace = traces.recording(fields.path_from(folder)(value), scale, step_s)
        traces.delays_s(trace)
        return trace

    return table.need(key, checked, "delays.txt")


def parse_holds(table: Table) -> Holds:
    holds = Holds(
        every_s=table.need("every", INTERVAL, "5s"),
        length_s=table.need("length", INTERVAL, "150ms"),
        count=table.get("count", fields.whole(1, 1000), 1),
        apart_s=table.get("apart", TIME, 0.0),
        random=table.get("random", fields.flag, False),
        leaves_percent=table.get("leaves", SHARE, 0.0),
    )
    if holds.count * (holds.length_s + holds.apart_s) - holds.apart_s >= holds.every_s:
        table.fail("length", "the link would never send: make the holds shorter or rarer")
    return holds


def parse_repairs(table: Table) -> Repairs:
    every = seconds.between(f"{REPAIR_SLOT_S}s", "24h")
    return Repairs(table.need("every", every, "3s"), table.need("up_to", DELAY, "100ms"))


def parse_on_demand(link: Table) -> OnDemand | None:
    if "on_demand" not in link:
        return None
    table = link.table("on_demand", "fixed frame lead_frames")
    demand = OnDemand(
        fixed_bps=table.need("fixed", RATE, "64kbit"),
        frame_s=table.get("frame", seconds.between("1ms", "1s"), 0.0265),
        lead_frames=table.get("lead_frames", fields.whole(1, MAX_LEAD_FRAMES), 23),
    )
    if demand.fixed_bps > link.need("rate", RATE, "2Mbit"):
        table.fail("fixed", "is above the link's rate: lower it")
    return demand
