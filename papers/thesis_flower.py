# SPDX-License-Identifier: GPL-2.0-only
"""Chapter 5 of Trang's thesis, and the FLOWER paper: FLOWER beside LEDBAT."""

from collections.abc import Iterator
from typing import Any

from matplotlib.figure import Figure

from testbed.api import Result, metric
from testbed.report.plots import COLOURS, with_error

from .claims import FAIR, STARVED, YIELDS, Claim, near
from .drawing import firsts, legend, panels, windows_and_queue
from .runs import Quantity, Runs, first_time, quantity_of, window_series
from .study import Part, Study
from .thesis_ledbat import KEEPS, RIVALS, bdp, buffer_ms

SOURCE = "Thesis, chapter 5, and the FLOWER paper"
CONTROLLERS = ("ledbat", "flower_paper", "flower")
TARGET_MS = 100

FLOOR = (
    "At 10 ms each way the path holds 20 to 33 packets, and five flows at the least window of two "
    "hold 10 of them, whatever the controller does. The text's least window is one."
)


def of_flower(subject: str, paper: str, runs: Runs, quantity: Quantity, **bounds: Any) -> Claim:
    """A claim about FLOWER is judged on flower_paper, with flower beside it."""
    published, ours = (runs.at(background=name).values(quantity) for name in CONTROLLERS[1:])
    return Claim(subject, paper, published, "%", flower=ours, **bounds)


def one_claims(runs: Runs) -> Iterator[Claim]:
    yield of_flower("FLOWER's share", "it yields", runs, "share", most=YIELDS)
    shares = runs.at(background="ledbat").values("share")
    yield Claim("LEDBAT's share", "too aggressive", shares, "%", YIELDS)


def one_figures(runs: Runs) -> Iterator[Figure]:
    yield windows_and_queue("Figure 5.1: one against one", firsts(runs, "background"))


def five_claims(runs: Runs) -> Iterator[Claim]:
    for rival, some in runs.along("rival").items():
        shallow = some.where(lambda run: buffer_ms(run) <= TARGET_MS)
        deep = some.where(lambda run: buffer_ms(run) >= 2.5 * TARGET_MS)
        shares = shallow.at(background="ledbat").values("share")
        subject = f"LEDBAT's share against {RIVALS[rival]}, buffers up to the target"
        yield Claim(subject, "it fails to yield", shares, "%", YIELDS)
        subject = "FLOWER's share there"
        yield of_flower(subject, "it yields", shallow, "share", most=YIELDS, why=FLOOR)
        shares = deep.at(background="ledbat").values("share")
        yield Claim("LEDBAT's, buffers from 2.5 targets", "it yields", shares, "%", most=YIELDS)
        yield of_flower(subject, "it yields", deep, "share", most=YIELDS)


def five_figures(runs: Runs) -> Iterator[Figure]:
    for rival, of_rival in runs.along("rival").items():
        title = f"Figure 5.2: rate distribution against {RIVALS[rival]}"
        figure, grid = panels(title, 3, len(runs.along("delay")), sharex=True, sharey=True)
        for row, (name, some) in zip(grid, of_rival.along("background").items(), strict=True):
            for axes, cells in zip(row, some.along("delay").values(), strict=True):
                buffers = cells.along("buffer")
                labels = [buffer.split()[0] for buffer in buffers]
                points = [with_error(cell.values("share")) for cell in buffers.values()]
                shares, errors = zip(*points, strict=True)
                axes.bar(labels, 100, color="#dddddd", label=RIVALS[rival])
                axes.bar(labels, shares, yerr=errors, color=COLOURS[name], label=name)
                axes.axhline(50, color="black", linestyle=":")
            row[0].set(ylabel="Share (%)", ylim=(0, 100))
        for top, bottom, delay in zip(grid[0], grid[-1], runs.along("delay"), strict=True):
            top.set_title(f"{delay} each way", fontsize="medium")
            bottom.set_xlabel("Buffer (BDP)")
        legend(figure)
        yield figure


def starved_at_s(result: Result) -> float:
    return first_time(window_series(result, "first"), lambda packets: packets <= 1, from_s=20)


def latecomer_claims(runs: Runs) -> Iterator[Claim]:
    ledbat = runs.at(background="ledbat")
    queues = ledbat.values(lambda run: metric(run, "queue", from_s=19.5, to_s=20.5))
    yield near("Queue as the second LEDBAT flow starts", 50, queues, "packets")
    yield near("The first is down to one packet at", 131, ledbat.values(starved_at_s), "s")
    yield Claim("Its share at the end", "starved", ledbat.values("share"), "%", most=STARVED)
    yield of_flower("Jain's index of two FLOWER flows", "fair", runs, "jain", least=FAIR)


def latecomer_figures(runs: Runs) -> Iterator[Figure]:
    yield windows_and_queue("Figure 5.3: the latecomer", firsts(runs, "background"))


QUEUES = {
    "DropTail": {"link.queue": "fifo"},
    # ns-2 works out 5 and 15 packets for this link.  Its weight of 1/1024 cannot be had: under
    # HTB, RED's average does not decay while the link is idle, and would stay up after slow start.
    "RED": {"link.queue": "red", "link.queue_options": "min 7500 max 22500 burst 9"},
    "CoDel": {"link.queue": "codel"},
    "PIE": {"link.queue": "pie", "link.queue_options": "target 20ms tupdate 30ms"},
}


def bloat(result: Result) -> float:
    buffer_packets = result.data["link"]["forward"]["buffer_packets"]
    return float(100 * quantity_of(result, "queue") / buffer_packets)


def aqm_claims(runs: Runs) -> Iterator[Claim]:
    fifo = runs.at(queue="DropTail")
    shares = fifo.at(background="ledbat").values("share")
    yield Claim("TCP's share beside LEDBAT, DropTail", "nearly all", shares, "%", KEEPS)
    yield of_flower("Beside FLOWER", "nearly all", fifo, "share", least=KEEPS)
    managed = runs.at(queue=list(QUEUES)[1:])
    for queue, some in managed.along("queue").items():
        ledbat = some.at(background="ledbat")
        subject = f"TCP's share beside LEDBAT, {queue}"
        yield Claim(subject, "about half", ledbat.values("share"), "%", 40, 60)
        yield of_flower("Beside FLOWER", "more", some, "share", least=ledbat.mean("share"))
    yield of_flower("Mean queue with an AQM, of the buffer", "low", managed, bloat, most=10)


def aqm_figures(runs: Runs) -> Iterator[Figure]:
    figure, (row,) = panels("Figure 5.4: bufferbloat and TCP's share", 1, len(QUEUES), sharey=True)
    for axes, (queue, of_queue) in zip(row, runs.along("queue").items(), strict=True):
        for name, some in of_queue.along("background").items():
            points = [with_error(some.values(quantity)) for quantity in (bloat, "share")]
            means, errors = zip(*points, strict=True)
            axes.errorbar([0, 1], means, errors, color=COLOURS[name], capsize=2, label=name)
        axes.set_xticks([0, 1], ["queue / buffer", "TCP's share"])
        axes.set(xlim=(-0.3, 1.3), ylim=(0, 100))
        axes.set_title(queue, fontsize="medium")
    row[0].set_ylabel("%")
    legend(figure)
    yield figure


STUDIES = [
    Study("one-on-one", "One against one", SOURCE, one_claims, one_figures),
    Study(
        "five-on-five",
        "5 + 5 flows over delay and buffer",
        SOURCE,
        five_claims,
        five_figures,
        thinned=[Part(1, delay=["10ms", "50ms", "250ms"], buffer=bdp(0.2, 0.6, 1))],
        shorter={
            "duration": "300s",
            "flow.background.start": "80s",
            "flow.background.start_jitter": "30s",
            "measure.share.from": "150s",
        },
    ),
    Study(
        "latecomer",
        "The latecomer",
        SOURCE,
        latecomer_claims,
        latecomer_figures,
        cases={
            "background": {
                name: {"flow.first.cc": name, "flow.second.cc": name} for name in CONTROLLERS
            }
        },
    ),
    Study("aqm", "RED, CoDel and PIE", SOURCE, aqm_claims, aqm_figures, cases={"queue": QUEUES}),
]
