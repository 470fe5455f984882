# SPDX-License-Identifier: GPL-2.0-only
"""Rossi et al., "News from the Internet congestion control world": LEDBAT's first study."""

from collections.abc import Iterator
from typing import Any

from matplotlib.figure import Figure

from testbed.api import Result, metric
from testbed.report.plots import with_error

from .claims import JAIN_POINTS, STARVED, Claim, near
from .drawing import firsts, legend, panels, windows_and_queue
from .runs import Runs, first_time, window_series
from .study import Part, Study

SOURCE = "Rossi et al."

RACE = (
    "LEDBAT's descent races TCP's first loss, and loses by two packets of buffer, so it gets down "
    "only in the second cycle. With 42 packets it is down at 6.05 s and the loss is at 6.35 s."
)
NO_LOSS = (
    "Twice the target is 8.3 packets and fits the buffer of 10, so nothing is lost and the first "
    "flow stays starved. The paper has a few losses, and each empties the queue. With 8 packets we "
    "have them too, and the index at a gap of 10 s is 97 %."
)
FEW_DRAWS = (
    "Fairness falls from nearly 100 % to 53 % as the gap grows past the 2 s that the first flow "
    "needs to fill the link. The default draws the random gap twice, and the paper 100 times."
)
CHANCE = "These runs differ widely, as do the paper's, and two repeats cannot tell the means apart."
CAUSES = {
    ("ledbat", "2 Mbit/s", "without"): NO_LOSS,
    ("ledbat", "2 Mbit/s", "with"): CHANCE,
    ("ledbat", "10 Mbit/s", "without"): FEW_DRAWS,
}
FULL_ALREADY = (
    "With a buffer of one BDP, TCP alone leaves the link idle only as it starts. The paper seems "
    "to compare sums of windows, which count queued packets too: that sum rises by 11 % here."
)


def tcp_claims(runs: Runs) -> Iterator[Claim]:
    shared = runs.at(background="ledbat")
    yield near("Jain's index", 65, shared.values("jain"), "%", JAIN_POINTS)
    times_s = shared.values(
        lambda run: first_time(window_series(run, "background"), lambda size: size <= 1, from_s=1)
    )
    yield near("LEDBAT is down to one packet at", 6, times_s, "s").because(RACE)
    alone = runs.at(background="none").mean("use")
    gains = [100 * (use / alone - 1) for use in shared.values("use")]
    yield near("Rise in utilisation over TCP alone", 16, gains, "%").because(FULL_ALREADY)


def tcp_figures(runs: Runs) -> Iterator[Figure]:
    result = runs.at(background="ledbat").first
    yield windows_and_queue("Figure 2a: TCP and LEDBAT", {"40 packets": result})


def two_claims(runs: Runs) -> Iterator[Claim]:
    together, early, shallow, deep = runs.along("case").values()
    yield Claim("Jain's index, starting together", "over 99 %", together.values("jain"), "%", 99)
    yield Claim("The first flow's share, gap 2 s", "the larger", early.values("share"), "%", 50)
    subject = "The first flow's share, gap 10 s, 100 packets"
    yield Claim(subject, "starved", deep.values("share"), "%", most=STARVED)
    subject = "With 40 packets, where a loss empties the queue"
    yield Claim(subject, "fairer again", shallow.values("share"), "%", STARVED)


def two_figures(runs: Runs) -> Iterator[Figure]:
    yield windows_and_queue("Figures 2b and 3: two LEDBAT flows", firsts(runs, "case"))


LINKS = {
    "2 Mbit/s": {"link.rate": "2Mbit", "link.buffer": "10 packets"},
    "10 Mbit/s": {"link.rate": "10Mbit", "link.buffer": "50 packets"},
}
GAPS = {
    "2 s": {"flow.second.start": "2s"},
    "10 s": {"flow.second.start": "10s"},
    "0-10 s": {"flow.second.start": "0s", "flow.second.start_jitter": "10s"},
}
SLOW_START: dict[str, dict[str, Any]] = {
    "without": {"flow.first.slow_start": False, "parameters.tcp_ledbat.slow_start": 0},
    "with": {"parameters.tcp_ledbat.slow_start": 2},
}
# Table I.  For each gap: utilisation and Jain's index in %, and losses in 10 000 packets.
# Our copy has lost a digit of most utilisations without slow start, so those are left out.
TABLE: dict[tuple[str, str, str], list[tuple[Any, float, float]]] = {
    ("reno", "2 Mbit/s", "without"): [(None, 60, 62), (None, 60, 62), (None, 61, 62)],
    ("reno", "2 Mbit/s", "with"): [(99, 58, 150), (94, 58, 130), (98, 60, 66)],
    ("reno", "10 Mbit/s", "without"): [(None, 53, 3.0), (None, 55, 3.1), (None, 54, 3.0)],
    ("reno", "10 Mbit/s", "with"): [(99, 57, 12), (97, 58, 13), (98, 55, 6.8)],
    ("ledbat", "2 Mbit/s", "without"): [(None, 70, 0.58), (None, 80, 0.48), (None, 83, 0.38)],
    ("ledbat", "2 Mbit/s", "with"): [(99, 85, 7.1), (96, 83, 6.4), (98, 83, 11)],
    ("ledbat", "10 Mbit/s", "without"): [(None, 73, 0), (None, 53, 0), (None, 64, 0)],
    ("ledbat", "10 Mbit/s", "with"): [(99, 93, 4.3), (96, 99, 4.1), (98, 96, 4.4)],
}


def both_from_s(result: Result) -> float:
    return float(result.flow("second")["start_s"])


def use(result: Result) -> float:
    return metric(result, "use", from_s=both_from_s(result))


def jain(result: Result) -> float:
    return metric(result, "jain", from_s=both_from_s(result))


def losses(result: Result) -> float:
    queue = result.data["queues"]["forward"]
    start = sum(time_s <= both_from_s(result) for time_s in queue["time_s"][1:])
    drops, sent = (queue[name][-1] - queue[name][start] for name in ("drops", "sent"))
    return float(1e4 * drops / (drops + sent))


def table_claims(runs: Runs) -> Iterator[Claim]:
    """A row stands for the table's three gaps: the mean of theirs against the mean of ours."""
    for (first, link, slow_start), cells in TABLE.items():
        some = runs.at(first=first, link=link, slow_start=slow_start)
        paper = round(sum(cell[1] for cell in cells) / len(cells))
        # Each gap counts the same, however often it was run.
        by_gap = [gap.values(jain) for gap in some.along("gap").values()]
        means = [sum(values) / len(values) for values in zip(*by_gap, strict=False)]
        subject = f"Jain's index, {first} first, {link}, {slow_start} slow start"
        why = CAUSES.get((first, link, slow_start), "")
        yield near(subject, paper, means, "%", JAIN_POINTS).because(why)
    worst = runs.at(first="ledbat", link="10 Mbit/s", gap="10 s")
    for slow_start, paper in (("without", 53), ("with", 99)):
        values = worst.at(slow_start=slow_start).values(jain)
        yield near(f"The worst case, {slow_start} slow start", paper, values, "%", JAIN_POINTS)
    started = runs.at(slow_start="with")
    yield near("Utilisation with slow start", 97.6, started.values(use), "%")
    values = started.at(first="ledbat").values(losses)
    yield Claim("Losses of two LEDBAT flows with it", "up to 11", values, "in 10 000", most=11)


def table_figures(runs: Runs) -> Iterator[Figure]:
    figure, grid = panels("Table I, cell by cell", 3, 4, sharex=True, sharey="row")
    columns = [(first, link) for first in ("reno", "ledbat") for link in LINKS]
    for column, (first, link) in zip(grid.T, columns, strict=True):
        for slow_start, shift, colour in (("without", -0.12, "#d55e00"), ("with", 0.12, "#0072b2")):
            gaps = runs.at(first=first, link=link, slow_start=slow_start).along("gap").values()
            places = [place + shift for place in range(len(GAPS))]
            for index, (axes, quantity) in enumerate(zip(column, (use, jain, losses), strict=True)):
                points = [with_error(gap.values(quantity)) for gap in gaps]
                means, errors = zip(*points, strict=True)
                style = {"color": colour, "label": f"{slow_start} slow start"}
                axes.errorbar(places, means, errors, fmt="o", markersize=4, **style)
                paper = [cell[index] for cell in TABLE[first, link, slow_start]]
                axes.plot(places, paper, "_", color="black", markersize=14, label="paper")
        column[0].set_title(f"{first} first, {link}", fontsize="medium")
        column[-1].set(xticks=range(len(GAPS)), xticklabels=list(GAPS), xlabel="Gap")
    grid[0][0].set(ylabel="Utilisation (%)", ylim=(90, 101))
    grid[1][0].set(ylabel="Jain's index (%)", ylim=(45, 103))
    grid[2][0].set_yscale("symlog", linthresh=1)
    grid[2][0].yaxis.set_major_formatter("{x:g}")
    grid[2][0].set(ylabel="Losses in 10 000", ylim=(-0.2, 300))
    legend(figure)
    yield figure


STUDIES = [
    Study(
        "rossi-tcp",
        "LEDBAT against TCP",
        SOURCE,
        tcp_claims,
        tcp_figures,
        cases={"background": {"ledbat": {}, "none": {"flow.background.size": "1B"}}},
    ),
    Study(
        "rossi-two",
        "Two LEDBAT flows",
        SOURCE,
        two_claims,
        two_figures,
        cases={
            "case": {
                f"gap {gap} s, {packets} packets": {
                    "flow.second.start": f"{gap}s",
                    "link.buffer": f"{packets} packets",
                }
                for gap, packets in ((0, 40), (2, 40), (10, 40), (10, 100))
            }
        },
    ),
    Study(
        "rossi-table",
        "Table I: with and without slow start",
        SOURCE,
        table_claims,
        table_figures,
        cases={"link": LINKS, "gap": GAPS, "slow_start": SLOW_START},
        extra=[Part(100, gap="0-10 s")],
    ),
]
