# SPDX-License-Identifier: GPL-2.0-only
"""How well a controller knows the queue, whatever clock its peer has.

Each cycle holds a spell of extra delay on the way back, which one-way delay
must ignore, and a CUBIC flow, whose queue it must see.
"""

import bisect
from dataclasses import dataclass
from typing import NamedTuple

from testbed.api import Experiment, metric
from testbed.report.metrics import percentile

from .clock import Clock

RTT_S = 0.2
REVERSE_QUEUE_S = 0.06
REVERSE_SPELL_S = (50, 70)
RIVAL_SPELL_S = (80, 100)
FAULT_AT_S = 30
# To find a clock's rate, or to notice its fault.
GRACE_S = 10
# The coarsest clock that gives one-way delay.
USEFUL_TICK_US = 10_000
TOLERANCE_MS = 5


class Round(NamedTuple):
    time_s: float
    mode: str
    error_ms: float


def waits(result):
    """From module/odd_clock.c: when each span of packets began, and its least and longest wait."""
    assert not result.data["lost_trace_events"]
    trace = result.data["other_traces"]["0"]  # the events name no port
    ages = zip(trace["time_s"], trace["age_us"], strict=True)
    return (
        [time_s - age_us / 1e6 for time_s, age_us in ages],
        *([wait_us / 1000 for wait_us in trace[name]] for name in ("least_us", "most_us")),
    )


@dataclass(frozen=True)
class Estimate:
    name: str
    clock: Clock
    duration_s: int = 120
    cycle_s: int = 120
    rate: str = "4Mbit"

    HEADINGS = ("one-way (%)", "error p50 (ms)", "p99", "worst", "at (s)", "use (%)")

    def spells(self, spell_s):
        cycles_s = range(0, self.duration_s, self.cycle_s)
        return [(start_s + spell_s[0], start_s + spell_s[1]) for start_s in cycles_s]

    def experiments(self, controller):
        rivals = [
            {"name": f"rival{start_s}", "cc": "cubic", "start": f"{start_s}s", "stop": f"{stop_s}s"}
            for start_s, stop_s in self.spells(RIVAL_SPELL_S)
        ]
        changes = [
            {"at": f"{at_s}s", "direction": "reverse", "delay": f"{RTT_S / 2 + extra_s:.3f}s"}
            for spell_s in self.spells(REVERSE_SPELL_S)
            for at_s, extra_s in zip(spell_s, (REVERSE_QUEUE_S, 0), strict=True)
        ]
        scenario = {
            "name": self.name,
            "duration": f"{self.duration_s}s",
            "sample": f"{self.cycle_s / 120}s",
            "link": {"rate": self.rate, "rtt": f"{RTT_S}s", "buffer": "300ms"},
            "probe": {"every": "never"},
            "flow": [{"name": "background", "cc": controller}, *rivals],
            "change": changes,
        }
        return [Experiment(scenario | self.clock.scenario_keys()).label(cc=controller)]

    def rounds(self, result):
        """Each round's estimate, against the waits that its own packets had in the queue.

        A probe would not do: between two probes the queue dips by a packet's time or more.
        An estimate from round trips is allowed the reverse queue too.
        """
        sent_s, lows_ms, highs_ms = waits(result)
        trace = result.flow("background")["trace"]
        for start_s, time_s, mode, qdelay_us in zip(
            [0, *trace["time_s"][:-1]],
            *(trace[name] for name in ("time_s", "mode", "qdelay_us")),
            strict=True,
        ):
            last = max(1, bisect.bisect(sent_s, time_s - RTT_S))
            # A round's first packet left two round trips ago.
            since_s = time_s - 2 * (RTT_S + REVERSE_QUEUE_S + highs_ms[last - 1] / 1000)
            first = max(0, bisect.bisect(sent_s, since_s) - 1)
            # Or earlier, if it was in flight at the start and met a queue that has since gone.
            while first and since_s < start_s < sent_s[first] + highs_ms[first - 1] / 1000 + RTT_S:
                first -= 1
            spans = slice(first, last)
            least_ms, most_ms = min(lows_ms[spans]), max(highs_ms[spans])
            if mode == "rtt" and any(
                from_s < time_s and since_s < until_s
                for from_s, until_s in self.spells(REVERSE_SPELL_S)
            ):
                most_ms += 1000 * REVERSE_QUEUE_S
            error_ms = max(least_ms - qdelay_us / 1000, qdelay_us / 1000 - most_ms, 0)
            yield Round(time_s, mode, error_ms)

    def judge(self, result):
        """The figures, and where they fall short of what `flower` promises."""
        rounds = [each for each in self.rounds(result) if each.time_s > GRACE_S]
        errors_ms = [each.error_ms for each in rounds]
        worst = max(rounds, key=lambda each: each.error_ms)
        figures = (
            100 * sum(each.mode == "owd" for each in rounds) / len(rounds),
            *(percentile(errors_ms, rank) for rank in (50, 99, 100)),
            worst.time_s,
            metric(result, "use", "background", GRACE_S),
        )
        faults = list(self.mode_faults(rounds))
        if self.is_useful and worst.error_ms > TOLERANCE_MS + self.clock.tick_us / 1000:
            faults.append(f"wrong by over {TOLERANCE_MS} ms and a tick")
        if rounds[-1].time_s < self.duration_s - GRACE_S:
            faults.append(f"no round after {rounds[-1].time_s:.0f} s")
        return figures, faults

    @property
    def is_useful(self):
        return self.clock.fault == "none" and self.clock.tick_us <= USEFUL_TICK_US

    def mode_faults(self, rounds):
        noticed_s = self.clock.fault_at_s + GRACE_S
        if self.clock.fault == "jump":
            # The clock is steady again at once, and may be trusted again later.
            after = [each for each in rounds if self.clock.fault_at_s < each.time_s < noticed_s]
            if all(each.mode == "owd" for each in after):
                yield "the jump went unnoticed"
            return
        wanted = "owd" if self.is_useful else "rtt"
        wrong = [each for each in rounds if each.time_s > noticed_s and each.mode != wanted]
        if wrong:
            yield f"{len(wrong)} rounds in mode {wrong[0].mode}, from {wrong[0].time_s:.0f} s"


def faulty(fault, **more):
    return Clock(fault=fault, fault_at_s=FAULT_AT_S, **more)


def wrapping(tick_us, at):
    """The stamp passes `at` while the way back is slow."""
    return Clock(tick_us, first_stamp=at - sum(REVERSE_SPELL_S) * 500_000 // tick_us)


def two_hours(name, clock):
    """This also crosses the wrap of the sender's own microseconds, at 4295 s."""
    return Estimate(name, clock, duration_s=7200, cycle_s=600, rate="2Mbit")


TICKS_US = (1, 10, 100, 977, 1000, 3333, 4000, 10_000, 15_625, 100_000, 500_000)
ESTIMATES = [
    *(Estimate(f"tick-{tick_us}us", Clock(tick_us)) for tick_us in TICKS_US),
    Estimate("wrap-1us", wrapping(1, 2**32)),
    Estimate("wrap-1ms", wrapping(1000, 2**32)),
    Estimate("wrap-sign", wrapping(1000, 2**31)),
    Estimate("jump-ahead-1h", faulty("jump", jump_ms=3_600_000)),
    Estimate("jump-ahead-100ms", faulty("jump", jump_ms=100)),
    # The stack drops the ACKs until the clock has caught up (PAWS, RFC 7323).
    Estimate("jump-back-100ms", faulty("jump", jump_ms=-100)),
    Estimate("jump-back-2s", faulty("jump", jump_ms=-2000)),
    Estimate("frozen", Clock(fault="frozen")),
    Estimate("frozen-later", faulty("frozen")),
    Estimate("random", Clock(fault="random")),
    Estimate("random-later", faulty("random")),
    two_hours("drift-fast", Clock(drift_ppm=200)),
    two_hours("drift-slow", Clock(drift_ppm=-200)),
]
