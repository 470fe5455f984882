# SPDX-License-Identifier: GPL-2.0-only
"""Chapter 3 of Trang's thesis: where LEDBAT fails to yield, and how it may be tuned."""

import math
from collections.abc import Iterator
from typing import Any

from matplotlib.figure import Figure

from testbed.api import Result
from testbed.report.plots import COLOURS, Palette
from testbed.spec.units import PACKET_BYTES

from .claims import STARVED, YIELDS, Claim, every, exceeds, near
from .drawing import TCP_COLOUR, curve, legend, panels, windows_and_queue
from .runs import Point, Runs, number, quantity_of
from .study import Part, Study

SOURCE = "Thesis, chapter 3"
KEEPS = 100 - YIELDS
RIVALS = {"reno": "NewReno", "cubic": "CUBIC"}

SLOWER = (
    "The thesis says that it takes longer against CUBIC, but not how long. Here LEDBAT draws level "
    "after 160 s, and in a longer run has two thirds of the link after 500 s."
)
EDGE = (
    "The thesis chose these as the largest targets that still yield, so they stand at the edge of "
    "the hostile region, and Linux's edge is a few ms lower. At 62 ms NewReno has 92.8 %. CUBIC "
    "has 91 % at 76 ms, and 99 % at 65 ms."
)
COARSE = (
    "The gain matters only where the buffer is near the target, as figure 3.3 shows. "
    "It changes no case of the thinned grid."
)
AHEAD = 0.01  # a tie is no lead
TIMEOUTS = (
    "A quarter of all packets are lost, so timeouts decide, not the controller: a third of the "
    "LEDBAT flows are backed off or have given up. Other settings of Linux's loss recovery or of "
    "LEDBAT give 60 to 81 %. Which detail of ns-2 gives 53 % is not known."
)
OFFSETS = (
    "Linux's lp computes its delay from raw timestamps, and the random offset that these have "
    "today blinds it: it acts as Reno. Without the offsets (lp-one-clock) it yields."
)


def total(result: Result) -> float:
    return quantity_of(result, "tcp") + quantity_of(result, "background")


def regions_claims(runs: Runs) -> Iterator[Claim]:
    usual = runs.at(target_ms=100, decrease_gain=1)
    shares = usual.at(rival="reno", buffer="0.1 BDP").values("share")
    yield Claim("LEDBAT's share, buffer 0.1 of the target", "as TCP's", shares, "%", 35, 65)
    for rival, name in RIVALS.items():
        shares = usual.at(rival=rival, buffer="1.1 BDP").values("share")
        subject, why = f"Its share against {name}, buffer 1.1", SLOWER if rival == "cubic" else ""
        yield Claim(subject, "more than TCP's", shares, "%", 50, why=why)
    reno = runs.at(rival="reno")
    deep = reno.where(lambda run: buffer_ms(run) > 1.5 * run.point["target_ms"])
    yield every("NewReno, buffers over 1.5", "LEDBAT yields", deep, "tcp", least=KEEPS)
    edge = reno.at(target_ms=100).where(lambda run: 105 < buffer_ms(run) < 150 and is_first(run))
    subject = "NewReno's gain from a decrease gain of 10, buffers 1.1 to 1.5"
    yield exceeds(subject, "positive", edge.at(decrease_gain=10), edge.at(decrease_gain=1), "tcp")


def buffer_ms(result: Result) -> float:
    return number(result.point["buffer"]) * result.base_rtt_s * 1e3


def is_first(result: Result) -> bool:
    return bool(result.data["repeat"] == 1)


def regions_figures(runs: Runs) -> Iterator[Figure]:
    usual = runs.at(target_ms=100, decrease_gain=1)
    yield windows_and_queue(
        "Figures 3.1, 3.2 and 3.6: a target of 100 ms",
        {
            "9 packets": usual.at(rival="reno", buffer="0.1 BDP").first,
            "92 packets": usual.at(rival="reno", buffer="1.1 BDP").first,
            "92 packets, CUBIC": usual.at(rival="cubic", buffer="1.1 BDP").first,
        },
    )
    targets = sorted(runs.along("target_ms"), reverse=True)
    title = "Figure 3.3: utilisation against buffer size"
    figure, grid = panels(title, len(targets), 2, sharex=True, sharey=True)
    for row, target in zip(grid, targets, strict=True):
        for axes, gain in zip(row, (1, 10), strict=True):
            for rival, name in RIVALS.items():
                some = runs.at(rival=rival, target_ms=target, decrease_gain=gain)
                curve(axes, some, "buffer", "tcp", name, color=COLOURS[rival])
                curve(axes, some, "buffer", total, f"{name} + LEDBAT", color=COLOURS[rival], ls=":")
            axes.set_title(f"target {target} ms, decrease gain {gain}", fontsize="medium")
        row[0].set(ylabel="Utilisation (%)", ylim=(0, 105))
    for axes in grid[-1]:
        axes.set_xlabel("Buffer (BDP)")
    legend(figure)
    yield figure


def is_redundant(point: Point) -> bool:
    """As in the thesis: a buffer of one packet, or of as many as the next larger one."""
    bdp = number(point["rate"]) * 1e6 * 2 * number(point["delay"]) / 1e3 / 8 / PACKET_BYTES
    part = number(point["buffer"])
    packets = round(part * bdp)
    return packets <= 1 or (part < 1 and packets == round((part + 0.1) * bdp))


def right_cases(runs: Runs) -> list[float]:
    """The thesis's classification (3.3.1): 100 for each right case, 0 for each wrong one."""

    def network(result: Result) -> tuple[Any, ...]:
        return tuple(value for axis, value in result.point.items() if axis != "buffer")

    def keeps(result: Result) -> bool:
        return quantity_of(result, "tcp") >= KEEPS

    references = {
        network(result): quantity_of(result, "background")
        for result in runs.at(buffer="1 BDP").where(keeps)
    }

    def is_right(result: Result) -> bool:
        reference = references.get(network(result), math.inf)
        return keeps(result) and abs(quantity_of(result, "background") - reference) <= 15

    return [100.0 * is_right(result) for result in runs]


def lead(better: Runs, worse: Runs) -> list[float]:
    return [a - b for a, b in zip(right_cases(better), right_cases(worse), strict=True)]


def tuning_claims(runs: Runs) -> Iterator[Claim]:
    reno = runs.at(rival="reno")
    best = reno.at(target_ms=5)
    yield Claim("Right cases, target 5 ms", "most", right_cases(best), "%", 50)
    ahead = lead(best, reno.at(target_ms=25))
    yield Claim("Right cases, 5 ms less 25 ms", "5 ms is best", ahead, "points", AHEAD)
    ahead = lead(reno.at(decrease_gain=10), reno.at(decrease_gain=1))
    yield Claim(
        "Right cases, decrease gain 10 less 1", "10 is better", ahead, "points", AHEAD, why=COARSE
    )
    by_rate = [right_cases(some) for some in reno.along("rate").values()]
    ahead = [sum(by_rate[-1]) / len(by_rate[-1]) - sum(by_rate[0]) / len(by_rate[0])]
    yield Claim("Right cases, fastest link less slowest", "positive", ahead, "points", AHEAD)


def tuning_figures(runs: Runs) -> Iterator[Figure]:
    for rival, of_rival in runs.along("rival").items():
        rates = of_rival.along("rate")
        title = f"Figures 3.4 and 3.5: right and wrong cases, against {RIVALS[rival]}"
        figure, (above, below) = panels(title, 2, len(rates), sharey="row")
        for top, bottom, (rate, some) in zip(above, below, rates.items(), strict=True):
            cases = [right_cases(each) for each in some.along("target_ms").values()]
            targets = [str(target) for target in some.along("target_ms")]
            top.bar(targets, list(map(len, cases)), color="#cccccc", label="wrong")
            top.bar(targets, [sum(each) / 100 for each in cases], color="#0072b2", label="right")
            top.set_title(rate, fontsize="medium")
            for gain, width, colour in ((1, -0.4, "#56b4e9"), (10, 0.4, "#000075")):
                of_gain = some.at(decrease_gain=gain).along("target_ms").values()
                counts = [sum(right_cases(each)) / 100 for each in of_gain]
                label = f"decrease gain {gain}"
                bottom.bar(targets, counts, width, align="edge", color=colour, label=label)
            bottom.set_xlabel("Target (ms)")
        above[0].set_ylabel("Cases")
        below[0].set_ylabel("Right cases")
        legend(figure)
        yield figure


# (TCP, buffer, setting): the utilisations of TCP and of LEDBAT
TABLES = {
    ("reno", "84 packets", "none"): (99.99, 0),
    ("reno", "84 packets", "25 ms; 1"): (98.04, 1.95),
    ("reno", "84 packets", "25 ms; 10"): (98.02, 1.97),
    ("reno", "84 packets", "5 ms; 10"): (99.13, 0.86),
    ("reno", "42 packets", "none"): (96.04, 0),
    ("reno", "42 packets", "25 ms; 1"): (88.77, 8.82),
    ("reno", "42 packets", "25 ms; 10"): (89.87, 8.02),
    ("reno", "42 packets", "5 ms; 10"): (94.21, 3.53),
    ("reno", "84 packets", "65 ms; 1"): (92.35, 7.64),
    ("cubic", "84 packets", "5 ms; 10"): (99.34, 0.65),
    ("cubic", "84 packets", "80 ms; 1"): (98.89, 1.10),
}
# Figure 3.7 also tries each TCP's best target against the other.
CROSSED = [("reno", "84 packets", "80 ms; 1"), ("cubic", "84 packets", "65 ms; 1")]
SETTINGS: dict[str, dict[str, Any]] = {"none": {"flow.background.size": "1B"}} | {
    f"{target} ms; {gain}": {
        "parameters.tcp_ledbat.target_ms": target,
        "parameters.tcp_ledbat.decrease_gain": gain,
    }
    for target, gain in ((25, 1), (25, 10), (5, 10), (65, 1), (80, 1))
}


def tables_claims(runs: Runs) -> Iterator[Claim]:
    for (rival, buffer, setting), (tcp, ledbat) in TABLES.items():
        some = runs.at(rival=rival, buffer=buffer, setting=setting)
        if setting == "none":
            yield near(f"{RIVALS[rival]} alone, {buffer}", tcp, some.values("tcp"), "%")
            continue
        subject = f"{RIVALS[rival]} beside ({setting}), {buffer}"
        why = EDGE if setting in ("65 ms; 1", "80 ms; 1") else ""
        yield near(subject, tcp, some.values("tcp"), "%").because(why)
        yield near("LEDBAT there", ledbat, some.values("background"), "%").because(why)


def tables_figures(runs: Runs) -> Iterator[Figure]:
    title = "Figure 3.7: each TCP beside LEDBAT at the best target for NewReno, and for CUBIC"
    figure, grid = panels(title, 2, 2, sharex=True, sharey=True)
    for row, (rival, name) in zip(grid, RIVALS.items(), strict=True):
        for axes, setting in zip(row, ("65 ms; 1", "80 ms; 1"), strict=True):
            result = runs.at(rival=rival, setting=setting).first
            axes.plot(*result.goodput_series("rival", 2), color=COLOURS[rival], label=name)
            ledbat = result.goodput_series("background", 2)
            axes.plot(*ledbat, color=COLOURS["ledbat"], label="LEDBAT")
            axes.set_title(f"({setting})", fontsize="medium")
        row[0].set_ylabel("Goodput (Mbit/s)")
    for axes in grid[-1]:
        axes.set_xlabel("Time (s)")
    legend(figure)
    yield figure


def latecomer_claims(runs: Runs) -> Iterator[Claim]:
    yield Claim("The first flow's share", "starved", runs.values("share"), "%", most=STARVED)


def latecomer_figures(runs: Runs) -> Iterator[Figure]:
    yield windows_and_queue("Figure 3.8: the latecomer", {"(5 ms; 10)": runs.first})


CROWDS: dict[str, dict[str, Any]] = {
    name: {"flow.background.cc": name} for name in ("ledbat", "nice", "lp")
} | {
    # As in a simulator: timestamps without a random offset
    "lp-one-clock": {
        "flow.background.cc": "lp",
        "sysctl.sender.net.ipv4.tcp_timestamps": 2,
        "sysctl.receiver.net.ipv4.tcp_timestamps": 2,
    }
}


def crowd_claims(runs: Runs) -> Iterator[Claim]:
    crowded = runs.at(background="ledbat", flows=100)
    kept = crowded.values("kept")
    yield near("What TCP keeps beside 100 LEDBAT flows", 53, kept, "%").because(TIMEOUTS)
    yield near("Their mean window", 1.3, crowded.values("window"), "packets")
    for name, some in runs.along("background").items():
        why, one = OFFSETS if name == "lp" else "", some.at(flows=1)
        subject = f"What TCP keeps beside one {name} flow"
        yield Claim(subject, "nearly all", one.values("kept"), "%", KEEPS, why=why)
        lost = [one.mean("kept") - value for value in some.at(flows=100).values("kept")]
        yield Claim("What it loses from there to 100", "more", lost, "points", 0, why=why)


def crowd_figures(runs: Runs) -> Iterator[Figure]:
    figure, ((left, right),) = panels("Figure 3.9: N background flows beside N NewReno flows", 1, 2)
    palette = Palette()
    for name, some in runs.along("background").items():
        colour = palette.take(name)
        curve(left, some, "flows", "background", name, color=colour)
        curve(left, some, "flows", "tcp", f"TCP beside {name}", color=colour, ls=":")
        curve(right, some, "flows", "kept", name, color=colour)
    right.plot([100], [53], "*", color=TCP_COLOUR, markersize=10, label="thesis: LEDBAT")
    left.set(xlabel="N", ylabel="Utilisation (%)", ylim=(0, 105))
    right.set(xlabel="N", ylabel="What TCP keeps (%)", ylim=(0, 105))
    legend(figure)
    yield figure


def bdp(*parts: float) -> list[str]:
    return [f"{part:g} BDP" for part in parts]


STUDIES = [
    Study(
        "regions",
        "LEDBAT over buffer, target and decrease gain",
        SOURCE,
        regions_claims,
        regions_figures,
        thinned=[
            Part(1, target_ms=100, buffer=bdp(0.1, 0.5, 0.8, 1.1, 1.3, 1.6, 2)),
            Part(1, target_ms=25, buffer=bdp(0.1, 0.2, 0.3, 0.5, 1.1)),
            Part(3, rival="reno", target_ms=100, decrease_gain=1, buffer=bdp(0.1)),
            Part(3, target_ms=100, decrease_gain=1, buffer=bdp(1.1)),
        ],
    ),
    Study(
        "tuning",
        "The best target and decrease gain, over capacity and delay",
        SOURCE,
        tuning_claims,
        tuning_figures,
        omit=is_redundant,
        thinned=[
            Part(
                1,
                rival="reno",
                rate=["1Mbit", "5Mbit"],
                target_ms=[5, 25, 100],
                delay=["50ms", "150ms"],
                buffer=bdp(0.3, 1),
            ),
            Part(1, rival="cubic", rate="5Mbit", target_ms=5, delay="50ms", buffer=bdp(0.3, 1)),
            Part(1, rival="cubic", rate="5Mbit", target_ms=100, delay="50ms", buffer=bdp(0.3, 1)),
        ],
        shorter={
            "duration": "250s",
            "flow.rival.start": "50s",
            "measure.tcp.from": "125s",
            "measure.background.from": "125s",
        },
    ),
    Study(
        "tables",
        "Tables 3.1 and 3.2",
        SOURCE,
        tables_claims,
        tables_figures,
        cases={"setting": SETTINGS},
        omit=lambda point: tuple(point.values()) not in [*TABLES, *CROSSED],
    ),
    Study(
        "tuned-latecomer",
        "The latecomer, with the best setting",
        SOURCE,
        latecomer_claims,
        latecomer_figures,
    ),
    Study(
        "crowd",
        "N + N flows",
        SOURCE,
        crowd_claims,
        crowd_figures,
        cases={
            "background": CROWDS,
            "flows": {
                count: {"flow.background.count": count, "flow.rival.count": count}
                for count in (1, 10, 20, 40, 60, 80, 100)
            },
        },
        thinned=[Part(1, flows=[1, 20, 100]), Part(3, background="ledbat", flows=100)],
        shorter={
            "duration": "300s",
            "flow.rival.start_jitter": "50s",
            "flow.background.start": "75s",
            "flow.background.start_jitter": "50s",
        }
        | {f"measure.{name}.from": "150s" for name in ("tcp", "background", "kept", "window")},
    ),
]
