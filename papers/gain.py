# SPDX-License-Identifier: GPL-2.0-only
"""Abu and Gordon on LEDBAT's gain: a high one to start, a low one to stay."""

import statistics
from collections.abc import Iterator
from typing import Any

from matplotlib.figure import Figure

from testbed.api import Result
from testbed.report.plots import DELAY_COLOUR
from testbed.spec.units import PACKET_BYTES, PAYLOAD_BYTES

from .claims import PROPORTION, Claim, every, near
from .drawing import curve, draw_windows, firsts, legend, panels, windows_and_queue
from .runs import Quantity, Runs, between, first_time, number, quantity_of, window_series
from .study import Part, Study

SOURCE = "Abu and Gordon"
TARGET_MS = 25
CAPACITY = 1250  # packets a second
FULL = 99  # % of what is available: what a plot shows as all of it
DYNAMIC = "dynamic"

LATE = (
    "Equation 4 leaves out the handshake and the first round trips, about half a second here, and "
    "takes the queue to rise in a straight line, where it approaches the target ever more slowly. "
    "The paper finds its own simulations slower than the equation at a low gain."
)
EARLY = (
    "The paper's 3 s is read off a plot of two minutes. Its own equation 4 gives 1.3 s, and the "
    "handshake and the first round trips add half a second."
)
STABLE = (
    "The loop oscillates only where the gain is above π/2 times the available rate: below 510 "
    "packets/s at gain 800. The paper's figure 10 too is steady at 750 packets/s."
)


def gains(*fixed: int) -> dict[Any, dict[str, Any]]:
    """The paper's gain is per second of delay: the RFC's GAIN divided by the target."""
    keys = ("parameters.tcp_ledbat.gain", "parameters.tcp_ledbat.decrease_gain")
    return {gain: dict.fromkeys(keys, gain * TARGET_MS / 1e3) for gain in fixed}


WITH_DYNAMIC = {DYNAMIC: {"flow.background.cc": "dgledbat"}}


def label(gain: Any) -> str:
    return "dgledbat" if gain == DYNAMIC else f"gain {gain}"


def is_steady(delay_ms: float) -> bool:
    return delay_ms >= 0.9 * TARGET_MS


def steady_s(result: Result) -> float:
    """Once the bursts of a window that is still too small have stopped reaching the mark."""
    times_s, delays_ms = result.queue_series()
    lows_ms = [min(delays_ms[index : index + 3]) for index in range(len(delays_ms))]
    return first_time((times_s, lows_ms), is_steady)


def predicted_s(result: Result) -> float:
    """Equation 4."""
    rate = number(result.point["rate"]) * 1e6 / 8 / PACKET_BYTES
    rtt_s, target_s = result.base_rtt_s, TARGET_MS / 1e3
    return float((rate * (rtt_s + target_s) ** 2 - 2 * rtt_s) / target_s / result.point["gain"])


def startup_claims(runs: Runs) -> Iterator[Claim]:
    fixed = runs.where(lambda run: run.point["gain"] != DYNAMIC)
    ratios = fixed.values(lambda run: steady_s(run) / predicted_s(run))
    subject = "Time to steady state, over equation 4's"
    yield Claim(subject, "near 1", ratios, "", 1 - PROPORTION, 1 + PROPORTION, LATE)
    fastest = list(runs.along("rate").values())[-1]
    ahead = fastest.at(gain=800).less(fastest.at(gain=40), "use")
    subject = "Utilisation in 30 s on the fastest link, gain 800 less 40"
    yield Claim(subject, "much higher", ahead, "points", 20)
    times_s = runs.at(gain=DYNAMIC).values(steady_s)
    yield near("dgledbat's time to steady state, on any link", 3, times_s, "s").because(LATE)


def startup_figures(runs: Runs) -> Iterator[Figure]:
    figure, ((left, right),) = panels("Figures 3 and 4: start-up against capacity", 1, 2)
    for index, (gain, some) in enumerate(runs.along("gain").items()):
        colour = f"C{index}"
        curve(left, some, "rate", steady_s, label(gain), color=colour)
        curve(right, some, "rate", "use", label(gain), color=colour)
        if gain != DYNAMIC:
            curve(left, some, "rate", predicted_s, "equation 4", color=colour, ls=":", marker="")
    left.set(xlabel="Capacity (Mbit/s)", ylabel="Time to steady state (s)", yscale="log")
    left.yaxis.set_major_formatter("{x:g}")
    right.set(xlabel="Capacity (Mbit/s)", ylabel="Utilisation in 30 s (%)", ylim=(0, 105))
    legend(figure)
    yield figure


def example_claims(runs: Runs) -> Iterator[Claim]:
    for gain, paper_s in ((40, 420), (400, 42)):
        times_s = runs.at(gain=gain).values(steady_s)
        yield near(f"Time to steady state, gain {gain}", paper_s, times_s, "s")


def example_figures(runs: Runs) -> Iterator[Figure]:
    results = {f"gain {gain}": result for gain, result in firsts(runs, "gain").items()}
    yield windows_and_queue("Figure 2: the window and the queue during start-up", results)


def steady_span(result: Result) -> tuple[float, float]:
    return result.measures[0].from_s, result.duration_s


def throughput(result: Result) -> float:
    """In % of the packets that UDP leaves."""
    packets = quantity_of(result, "goodput") * 1e6 / 8 / PAYLOAD_BYTES
    return float(100 * packets / result.point["available"])


def deviation(result: Result, span: tuple[float, float] | None = None) -> float:
    """The window's mean deviation, in packets."""
    windows = between(window_series(result, "background"), *(span or steady_span(result)))
    mean = statistics.fmean(windows)
    return statistics.fmean(abs(window - mean) for window in windows)


def swing(result: Result) -> float:
    """Above 1, the window's troughs leave the link idle."""
    return float(deviation(result) / (result.point["available"] * TARGET_MS / 1e3))


def excess_ms(result: Result) -> float:
    """Equation 13, over samples of the queue rather than packets."""
    delays_ms = between(result.queue_series(), *steady_span(result))
    return statistics.fmean([ms - TARGET_MS for ms in delays_ms if ms >= TARGET_MS] or [0])


def udp_claims(runs: Runs) -> Iterator[Claim]:
    high, dynamic = runs.at(gain=[600, 800]), runs.at(gain=DYNAMIC)
    for least, most, why in ((100, 300, ""), (400, 750, STABLE)):
        some = high.within("available", least, most)
        subject = f"Throughput at gains 600 and 800, {least} to {most} packets/s available"
        yield every(subject, "below 100 %", some, throughput, most=FULL).because(why)
    yield every("At gain 40, at any load", "100 %", runs.at(gain=40), throughput, least=FULL)
    yield every("dgledbat's, at any load", "100 %", dynamic, throughput, least=FULL)
    yield every("Its window's deviation, over its queue", "below 1", dynamic, swing, "", most=1)
    worst = max(runs.at(gain=800).points(), key=lambda point: point.mean(excess_ms))
    same = dynamic.at(available=worst.first.point["available"])
    ratios = [excess / worst.mean(excess_ms) for excess in same.values(excess_ms)]
    subject = "Its delay above the target, over gain 800's at its worst"
    yield Claim(subject, "greatly reduced", ratios, "", most=0.5)


def udp_figures(runs: Runs) -> Iterator[Figure]:
    figure, (row,) = panels("Figures 5 and 7 to 9: steady state beside UDP", 1, 3)
    shown: dict[str, Quantity] = {
        "Throughput (%)": throughput,
        "Window's deviation (packets)": deviation,
        "Delay above target (ms)": excess_ms,
    }
    for axes, (name, quantity) in zip(row, shown.items(), strict=True):
        for gain, some in runs.along("gain").items():
            curve(axes, some, "available", quantity, label(gain))
        axes.set(xlabel="Available (packets/s)", ylabel=name)
    legend(figure)
    yield figure


def yield_s(result: Result) -> float:
    """From the first UDP flow's start until the queue is back within a fifth of the target."""
    queue = result.queue_series()
    risen_s = first_time(queue, lambda delay_ms: delay_ms > 1.5 * TARGET_MS, from_s=10)
    return first_time(queue, lambda delay_ms: delay_ms <= 1.2 * TARGET_MS, risen_s) - 10


def regain_s(result: Result) -> float:
    return first_time(result.queue_series(), is_steady, from_s=40.5) - 40


def response_claims(runs: Runs) -> Iterator[Claim]:
    fixed, dynamic = runs.at(gain=800), runs.at(gain=DYNAMIC)
    for name, some in (("gain 800", fixed), ("dgledbat", dynamic)):
        yield near(f"Time to steady state, {name}", 3, some.values(steady_s), "s").because(EARLY)
    later = dynamic.less(fixed, yield_s)
    yield Claim("Time to yield, dgledbat's less gain 800's", "positive", later, "s", 0)
    later = dynamic.less(fixed, regain_s)
    yield Claim("The same for the time to regain the link", "no difference", later, "s", -0.5, 0.5)
    ratios = [
        deviation(ours, (90, 110)) / deviation(theirs, (90, 110))
        for ours, theirs in zip(dynamic, fixed, strict=True)
    ]
    subject = "dgledbat's window deviation over gain 800's, 205 packets/s"
    yield Claim(subject, "much smoother", ratios, "", most=0.5)


def response_figures(runs: Runs) -> Iterator[Figure]:
    title = "Figure 10: UDP flows come and go"
    figure, (above, below) = panels(title, 2, 2, sharex=True, sharey="row")
    for top, bottom, (gain, some) in zip(above, below, runs.along("gain").items(), strict=True):
        draw_windows(top, some.first)
        top.set_title(label(gain), fontsize="medium")
        bottom.plot(*some.first.queue_series(), color=DELAY_COLOUR, linewidth=0.7)
        bottom.axhline(TARGET_MS, color="black", linestyle=":")
        bottom.set_xlabel("Time (s)")
    above[0].set_ylabel("Window (packets)")
    below[0].set_ylabel("Queuing delay (ms)")
    yield figure


STUDIES = [
    Study(
        "gain-startup",
        "Time to steady state",
        SOURCE,
        startup_claims,
        startup_figures,
        cases={"gain": gains(40, 200, 400, 600, 800) | WITH_DYNAMIC},
        thinned=[Part(1, rate=["5Mbit", "15Mbit", "30Mbit"], gain=[40, 200, 800, DYNAMIC])],
        shorter={"duration": "60s"},
    ),
    Study(
        "gain-example",
        "Time to steady state at 100 Mbit/s",
        SOURCE,
        example_claims,
        example_figures,
        cases={"gain": {40: gains(40)[40] | {"duration": "500s"}} | gains(400)},
        thinned=[Part(1)],
    ),
    Study(
        "gain-udp",
        "Throughput and fairness under UDP load",
        SOURCE,
        udp_claims,
        udp_figures,
        cases={
            "gain": gains(40, 200, 400, 600, 800) | WITH_DYNAMIC,
            "available": {
                rate: {"flow.udp.rate": f"{(CAPACITY - rate) * PACKET_BYTES * 8}bit"}
                for rate in (100, 205, 300, 400, 500, 625, 750, 900, 1000, 1100)
            },
        },
        thinned=[Part(1, gain=[40, 600, 800, DYNAMIC], available=[205, 500, 750, 1000])],
        shorter={"duration": "60s", "flow.udp.start": "10s", "measure.goodput.from": "35s"},
    ),
    Study(
        "gain-response",
        "Responsiveness",
        SOURCE,
        response_claims,
        response_figures,
        cases={"gain": gains(800) | WITH_DYNAMIC},
    ),
]
