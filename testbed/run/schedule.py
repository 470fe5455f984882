# SPDX-License-Identifier: GPL-2.0-only
"""The schedule of a replayed link, in the form that link/replay.h describes."""

import functools
import heapq
import itertools
import math
import random
import struct
from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

from ..spec import traces
from ..spec.replay import REPAIR_SLOT_S
from ..spec.scenario import Direction, Holds, Replay
from ..spec.units import PACKET_BYTES
from .qdiscs import USUAL_BURST_BYTES

MAX_LUMP_BYTES = 1 << 30


class Step(NamedTuple):
    at_s: float
    bytes_per_s: float
    lump_bytes: int = 0


@dataclass(frozen=True)
class Schedule:
    steps: list[Step]
    steps_loop_s: float
    packed: bytes

    def capacity_bytes(self, times_s: list[float]) -> list[int]:
        """What the link could have carried before each of these times, which ascend."""
        loops = itertools.count(0, self.steps_loop_s) if self.steps_loop_s else [0.0]
        steps = (
            Step(at_s + loop_s, rate, lump) for loop_s in loops for at_s, rate, lump in self.steps
        )
        totals, total = [], 0.0
        current, following = Step(0, 0), next(steps, None)
        for time_s in times_s:
            while following and following.at_s < time_s:
                total += (
                    current.bytes_per_s * (following.at_s - current.at_s) + following.lump_bytes
                )
                current, following = following, next(steps, None)
            totals.append(round(total + current.bytes_per_s * (time_s - current.at_s)))
        return totals


def hold_edges(holds: Holds, duration_s: float, dice: random.Random) -> Iterator[tuple[float, int]]:
    """+1 as a hold begins, and -1 as it ends."""

    def drawn(mean_s: float) -> float:
        return dice.expovariate(1 / mean_s) if holds.random else mean_s

    start_s = 0.0
    while (start_s := start_s + drawn(holds.every_s)) < duration_s:
        at_s = start_s
        for _ in range(holds.count):
            end_s = at_s + drawn(holds.length_s)
            yield from ((at_s, 1), (end_s, -1))
            at_s = end_s + holds.apart_s


def rate_steps(way: Direction, replay: Replay, duration_s: float) -> list[Step]:
    """The timeline's rates, or what the deepest hold leaves of them."""
    dice = random.Random(f"holds {replay.seed}")
    edges = sorted(
        (at_s, change, holds.leaves_percent / 100)
        for holds in replay.holds
        for at_s, change in hold_edges(holds, duration_s, dice)
    )
    rates = ((then.at_s, 0, then.rate_bps or 0) for then in way.timeline)
    steps, rate_bps = [], 0.0
    held: Counter[float] = Counter()
    for at_s, change, value in heapq.merge(rates, edges):
        if change:
            held[value] += change
        else:
            rate_bps = value or rate_bps
        steps.append(Step(at_s, rate_bps / 8 * min(+held, default=1)))
    return steps


def in_bursts(steps: list[Step], replay: Replay, duration_s: float) -> list[Step]:
    """What the rate has earned is sent all at once, now and then, outside the holds."""
    dice = random.Random(f"bursts {replay.seed}")
    bursts, earned_bytes, burst_s = [Step(0, 0)], 0.0, 0.0
    for step, end_s in zip(steps, [*(step.at_s for step in steps[1:]), duration_s], strict=True):
        at_s, end_s = step.at_s, min(end_s, duration_s)
        while burst_s < end_s:
            earned_bytes += step.bytes_per_s * (burst_s - at_s)
            if step.bytes_per_s and earned_bytes >= 1:
                bursts.append(Step(burst_s, 0, min(int(earned_bytes), MAX_LUMP_BYTES)))
                earned_bytes -= bursts[-1].lump_bytes
            at_s = burst_s
            burst_s += replay.bursts_s * (1 if replay.bursts_are_regular else dice.expovariate(1))
        earned_bytes += step.bytes_per_s * max(end_s - at_s, 0)
    return bursts


def capacity_steps(way: Direction, replay: Replay, duration_s: float) -> tuple[list[Step], float]:
    if replay.trace:
        chances = traces.chances(replay.trace)
        return [Step(at_s, 0, n * PACKET_BYTES) for at_s, n in chances.items()], max(chances)
    if replay.on_demand or not way.initial.rate_bps:
        return [], 0
    steps = rate_steps(way, replay, duration_s)
    return in_bursts(steps, replay, duration_s) if replay.bursts_s else steps, 0


def lags(replay: Replay, duration_s: float) -> tuple[list[tuple[float, float]], float]:
    """From when on packets are how late, and when that starts over."""
    if trace := replay.delay_trace:
        delays_s, least_s = traces.delays_s(trace), traces.least_and_mean_delay_s(trace)[0]
        found = [(n * trace.step_s, delay_s - least_s) for n, delay_s in enumerate(delays_s)]
        return found, len(delays_s) * trace.step_s

    dice = random.Random(f"repairs {replay.seed}")
    by_slot: dict[int, float] = defaultdict(float)
    for repairs in replay.repairs:
        chance, slot = REPAIR_SLOT_S / repairs.every_s, -1
        while slot * REPAIR_SLOT_S < duration_s:
            # The slots up to the next repair are geometric.
            slot += 1 + (int(dice.expovariate(-math.log1p(-chance))) if chance < 1 else 0)
            by_slot[slot] += dice.uniform(0, repairs.up_to_s)
            by_slot.setdefault(slot + 1, 0)
    return [(slot * REPAIR_SLOT_S, by_slot[slot]) for slot in sorted(by_slot)], 0


def ns(seconds: float) -> int:
    return round(seconds * 1e9)


def demand_fields(way: Direction, replay: Replay) -> tuple[int, ...]:
    if not (demand := replay.on_demand):
        return 0, 0, 0, 0
    rates_bps = (demand.fixed_bps, way.initial.rate_bps or 0)
    frame_bytes = (round(rate_bps / 8 * demand.frame_s) for rate_bps in rates_bps)
    return ns(demand.frame_s), demand.lead_frames, *frame_bytes


@functools.lru_cache(4)
def schedule(way: Direction, replay: Replay, duration_s: float) -> Schedule:
    steps, steps_loop_s = capacity_steps(way, replay, duration_s)
    delays, lags_loop_s = lags(replay, duration_s)
    header = (
        *(len(steps), ns(steps_loop_s), len(delays), ns(lags_loop_s)),
        # HTB sends a packet on any credit at all, so its burst is one packet more.
        round(way.burst_bytes or USUAL_BURST_BYTES) + PACKET_BYTES,
        *demand_fields(way, replay),
        *(round(replay.late_percent / 100 * 2**32), ns(replay.late_s)),
        random.Random(f"late {replay.seed}").getrandbits(64),
    )
    parts = [struct.pack(f"={len(header)}Q", *header)]
    parts += [struct.pack("=QII", ns(at_s), round(rate), lump) for at_s, rate, lump in steps]
    parts += [struct.pack("=QQ", ns(at_s), ns(delay_s)) for at_s, delay_s in delays]
    return Schedule(steps, steps_loop_s, b"".join(parts))
