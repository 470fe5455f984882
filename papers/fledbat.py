# SPDX-License-Identifier: GPL-2.0-only
"""Carofiglio et al. on fLEDBAT: a multiplicative decrease makes LEDBAT fair."""

import math
from collections.abc import Iterator
from typing import Any

from matplotlib.figure import Figure

from testbed.api import Result, metric
from testbed.report.plots import DELAY_COLOUR, Palette

from .claims import EFFICIENT, FAIR, YIELDS, Claim, every, exceeds, near
from .drawing import curve, draw_windows, firsts, legend, panels
from .runs import Runs, between, queue_packets
from .study import Part, Study

SOURCE = "Carofiglio et al."
CAPACITY = 10e6 / 12000  # packets a second
RTT_S = 0.05
TARGET_S = 0.025
ZETA = "parameters.tcp_fledbat.zeta"

NO_FLUSH = (
    "Fairness needs one round's decrease to empty the queue of 21 packets, and at ζ = 5 that takes "
    "an overshoot of 1.7 ms. Here the queue moves by single packets of 1.2 ms and is timed in "
    "microseconds, so it seldom empties. At ζ = 10 it does."
)
TOO_GENTLE = (
    "Equation 3 itself allows no more. Even with the buffer full, the decrease outweighs the "
    "increase only above 260 packets at ζ = 0.001, and above 26 at ζ = 0.01; the path holds 142."
)
PAUSES = "Two flows cannot fill each other's pauses between chunks. The rule is missed by a tenth."
DICE = (
    "Our five flows start together, so LEDBAT has no latecomer at a persistence of 100 %. At 80 % "
    "the index of a short run mostly shows which peers the dice chose; without pacing the sign is "
    "the paper's. The paper does not say how its flows start."
)
IN_STEP = (
    "With no persistence the five equal fLEDBAT flows stay in step, and leave the link half idle "
    "each time they all start afresh. LEDBAT's flows drift apart."
)


def equilibrium(zeta: float, flows: int = 2) -> float:
    """Equation 9: the queue in packets, for alpha = 1."""
    return CAPACITY * TARGET_S + flows * TARGET_S / (zeta * RTT_S)


def fluid_model(zeta: float, starts_s: list[float], to_s: float) -> list[tuple[float, ...]]:
    """Equations 7 and 8, by Euler's method: the time, the queue and each rate."""
    step_s, queue, rates, rows = 0.001, 0.0, [0.0] * len(starts_s), []
    for step in range(round(to_s / step_s)):
        over = max(0, queue / CAPACITY - TARGET_S) / TARGET_S
        for index, start_s in enumerate(starts_s):
            if step * step_s >= start_s:
                rates[index] += (1 / RTT_S - zeta * over * rates[index]) / RTT_S * step_s
        queue = max(0, queue + (sum(rates) - CAPACITY) * step_s)
        rows.append((step * step_s, queue, *rates))
    return rows


def queue_claims(runs: Runs) -> Iterator[Claim]:
    yield near("Mean queue", round(equilibrium(0.1), 1), runs.values("queue"), "packets")
    yield Claim("Jain's index", "fair", runs.values("jain"), "%", FAIR)
    yield Claim("Utilisation", "efficient", runs.values("use"), "%", EFFICIENT)


def queue_figures(runs: Runs) -> Iterator[Figure]:
    result = runs.first
    title = "Figure 2: rates and queue"
    figure, (rates, queues) = panels(title, 2, 2, sharex=True, sharey="row")
    times_s, queue, *model = zip(*fluid_model(0.1, [0, 2], result.duration_s), strict=True)
    for name, fluid in zip(("first", "second"), model, strict=True):
        rates[0].plot(*result.goodput_series(name, 0.5), label=name)
        rates[1].plot(times_s, [rate * 12000 / 1e6 for rate in fluid])
    queues[0].plot(*queue_packets(result), color=DELAY_COLOUR, linewidth=0.7)
    queues[1].plot(times_s, queue, color=DELAY_COLOUR)
    for top, bottom, name in zip(rates, queues, ("Linux", "The fluid model"), strict=True):
        top.set_title(name, fontsize="medium")
        bottom.axhline(equilibrium(0.1), color="black", linestyle=":", label="equation 9")
        bottom.set_xlabel("Time (s)")
    rates[0].set_ylabel("Rate (Mbit/s)")
    queues[0].set_ylabel("Queue (packets)")
    legend(figure)
    yield figure


TRAFFIC: dict[str, dict[str, Any]] = {
    "chunks, ζ = 0.01": {ZETA: 0.01, "flow.first.chunk": "250kB", "flow.second.chunk": "250kB"},
    "backlogged, ζ = 0.01": {ZETA: 0.01},
    "backlogged, ζ = 5": {ZETA: 5},
    "backlogged, ζ = 10": {ZETA: 10},
}


def traffic_claims(runs: Runs) -> Iterator[Claim]:
    chunks, gentle, harsh, harsher = runs.along("traffic").values()
    yield Claim("Jain's index, chunks, ζ = 0.01", "fair", chunks.values("jain"), "%", FAIR)
    yield Claim("Backlogged, ζ = 0.01", "unfair", gentle.values("jain"), "%", most=FAIR)
    yield Claim("Backlogged, ζ = 5", "fair", harsh.values("jain"), "%", FAIR, why=NO_FLUSH)
    yield Claim("Utilisation there", "not full", harsh.values("use"), "%", most=99, why=NO_FLUSH)
    yield Claim("Jain's index, backlogged, ζ = 10", "fair", harsher.values("jain"), "%", FAIR)


def traffic_figures(runs: Runs) -> Iterator[Figure]:
    figure, (above, below) = panels(
        "Figure 3: windows, and the queue's distribution", 2, len(TRAFFIC)
    )
    for top, bottom, (name, run) in zip(above, below, firsts(runs, "traffic").items(), strict=True):
        draw_windows(top, run)
        top.set_title(name, fontsize="medium")
        top.set_xlabel("Time (s)")
        queue = between(queue_packets(run), 30, run.duration_s)
        bottom.hist(queue, range(0, 124, 2), density=True, color=DELAY_COLOUR)
        predicted = equilibrium(TRAFFIC[name][ZETA])
        bottom.axvline(predicted, color="black", linestyle=":", label="equation 9")
        bottom.set_xlabel("Queue (packets)")
        bottom.legend(fontsize="x-small")
    above[0].set_ylabel("Window (packets)")
    below[0].set_ylabel("Density")
    yield figure


RIVALS: dict[str, dict[str, Any]] = {
    "reno": {"flow.rival.cc": "reno"},
    "ledbat": {"flow.rival.cc": "ledbat"},
    "fledbat": {
        "flow.rival.cc": "fledbat",
        "flow.rival.start": "10s",
        "flow.rival.start_jitter": "100ms",
        "flow.background.start_jitter": "0s",
    },
}


def zeta_claims(runs: Runs) -> Iterator[Claim]:
    reno, ledbat, pair = runs.along("rival").values()
    subject = "Share against Reno, ζ = 0.0001"
    yield every(subject, "it does not yield", reno.at(zeta=0.0001), "share", least=YIELDS)
    for least, most, why in ((0.001, 0.01, TOO_GENTLE), (0.05, 10, "")):
        some = reno.within("zeta", least, most)
        yield every(f"ζ {least} to {most}", "it yields", some, "share", most=YIELDS).because(why)
    subject = "Share against LEDBAT, ζ below 0.01"
    yield every(subject, "over 80 %", ledbat.within("zeta", 0, 0.005), "share", least=80)
    yield every("ζ = 1", "over half", ledbat.at(zeta=1), "share", least=50)
    yield every("ζ = 10", "under half", ledbat.at(zeta=10), "share", most=50)
    pair = pair.within("zeta", 0.01, 0.5)
    yield every("Jain's index of two, ζ 0.01 to 0.5", "fair", pair, "jain", least=FAIR)
    yield every("Their utilisation", "efficient", pair, "use", least=EFFICIENT)


def zeta_figures(runs: Runs) -> Iterator[Figure]:
    figure, (row,) = panels("Figure 4: sensitivity to ζ", 1, 3, sharey=True)
    lines = {"use": "utilisation", "jain": "Jain's index", "share": "fLEDBAT's share"}
    for axes, (rival, some) in zip(row, runs.along("rival").items(), strict=True):
        for measure, label in lines.items():
            curve(axes, some, "zeta", measure, label)
        axes.set(xscale="log", xlabel="ζ", ylim=(0, 105))
        axes.xaxis.set_major_formatter("{x:g}")
        axes.set_title(f"against {rival}", fontsize="medium")
    row[0].set_ylabel("%")
    legend(figure)
    yield figure


def flows_claims(runs: Runs) -> Iterator[Claim]:
    def worst(some: Runs) -> float:
        return min(count.mean("jain") for count in some.along("count").values())

    best = max(runs.along("zeta").values(), key=worst)
    yield every("Jain's index of 2 to 10 flows, at the best ζ", "fair", best, "jain", least=FAIR)
    yield every("Utilisation, at every ζ", "efficient", runs, "use", least=EFFICIENT).because(
        PAUSES
    )


def flows_figures(runs: Runs) -> Iterator[Figure]:
    figure, ((axes,),) = panels("Figure 5: fairness against the number of flows")
    for zeta, some in runs.along("zeta").items():
        curve(axes, some, "count", "jain", f"ζ = {zeta}")
    axes.set(xlabel="Flows", ylabel="Jain's index (%)", ylim=(50, 102))
    legend(figure)
    yield figure


def unequal_delays() -> list[str]:
    """Ten quantiles of an exponential with a mean of 37.9 ms, long and short in turn."""
    quantiles = [-math.log(1 - (index * 3 % 10 + 0.5) / 10) for index in range(10)]
    return [f"{37.9 * 10 * quantile / sum(quantiles):.1f}ms" for quantile in quantiles]


PEERS: dict[str, dict[str, Any]] = {
    "equal": {},
    "unequal": {"link.reverse.delay": "0ms", "flow.background.extra_delay": unequal_delays()},
}


def served_jain(result: Result) -> float:
    names = [flow["name"] for flow in result.select()]
    served = [name for name in names if metric(result, "goodput", name, from_s=10)]
    return metric(result, "jain", served, from_s=10)


def swarm_claims(runs: Runs) -> Iterator[Claim]:
    for delays, some in runs.along("delays").items():
        plain, fair = some.along("background").values()
        subject = f"fLEDBAT's utilisation less LEDBAT's, {delays} delays"
        why = IN_STEP if delays == "equal" else ""
        yield exceeds(subject, "positive", fair, plain, "use").because(why)
        plain, fair = some.within("persistence", 80, 100).along("background").values()
        subject = "The same for Jain's index, persistence from 80 %"
        yield exceeds(subject, "positive", fair, plain, served_jain).because(DICE)


def swarm_figures(runs: Runs) -> Iterator[Figure]:
    figure, (above, below) = panels("Figure 6: the swarm", 2, 2, sharex=True, sharey="row")
    columns = runs.along("delays").items()
    for top, bottom, (delays, of_delays) in zip(above, below, columns, strict=True):
        palette = Palette()
        for name, some in of_delays.along("background").items():
            colour = palette.take(name)
            curve(top, some, "persistence", "use", name, color=colour)
            curve(bottom, some, "persistence", served_jain, name, color=colour)
        top.set_title(f"{delays} delays", fontsize="medium")
        bottom.set_xlabel("Persistence (%)")
    above[0].set_ylabel("Utilisation (%)")
    below[0].set_ylabel("Jain's index (%)")
    legend(figure)
    yield figure


STUDIES = [
    Study("fledbat-queue", "The equilibrium queue", SOURCE, queue_claims, queue_figures),
    Study(
        "fledbat-traffic",
        "Chunked and backlogged flows",
        SOURCE,
        traffic_claims,
        traffic_figures,
        cases={"traffic": TRAFFIC},
    ),
    Study(
        "fledbat-zeta",
        "The sweep over ζ",
        SOURCE,
        zeta_claims,
        zeta_figures,
        cases={"rival": RIVALS},
        thinned=[Part(1, zeta=[0.001, 0.01, 0.1, 1, 5]), Part(2, zeta=[0.0001, 10])],
        shorter={"duration": "100s"},
    ),
    Study(
        "fledbat-flows",
        "2 to 10 flows",
        SOURCE,
        flows_claims,
        flows_figures,
        thinned=[Part(1, zeta=[0.01, 0.1, 0.5], count=[2, 5, 10])],
        shorter={"duration": "160s"},
    ),
    Study(
        "fledbat-swarm",
        "The swarm of 10 peers",
        SOURCE,
        swarm_claims,
        swarm_figures,
        cases={"delays": PEERS},
        thinned=[Part(1, persistence=["0%", "50%", "80%", "100%"])],
        shorter={"duration": "100s"},
    ),
]
