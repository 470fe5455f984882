# SPDX-License-Identifier: GPL-2.0-only
"""scripts/demo: iperf3 across a satellite link, in a stock kernel, with a rival."""

import argparse
import itertools
import re
import sys
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Any

from matplotlib.figure import Figure

from ..errors import RunError
from ..guest import flowerctl
from ..report import plots, result
from ..report.metrics import metric
from ..report.result import Result
from ..report.tables import aligned, number
from ..run.backends import Backend
from ..run.experiment import Experiment
from ..run.job import Job
from ..run.runner import run_jobs
from ..spec import fields
from ..spec.scenario import Flow
from .exits import guarded
from .options import typed

SCRIPT = Path(__file__).with_name("demo.sh")
CONTROLLERS = ("flower", "download", "ledbat")
DOWNLOAD_SERVER = "cubic"
RIVALS = ("reno", "cubic")
PROGRESS_EVERY_S = 20
TIMEOUT_S = 7200
# A receiver's line, such as: flower 5002345 [  5]   1.00-2.00   sec  1.15 MBytes  9650 Kbits/sec
INTERVAL = re.compile(r"(\w+) (\d+) \[ *\d+\] +([\d.]+)-([\d.]+) +sec .* ([\d.]+) Kbits/sec *$")


@dataclass(frozen=True)
class Timing:
    duration_s: int

    @property
    def alone_s(self) -> tuple[int, int]:
        """From when the background flow has had time to settle, until the rival comes."""
        return self.duration_s // 6, self.duration_s // 3

    @property
    def rival_s(self) -> int:
        return self.duration_s * 5 // 12


class Transfers:
    """Gathers what demo.sh prints."""

    def __init__(self, label: str) -> None:
        self.label = label
        self.lines: list[str] = []
        self.next_progress_s = PROGRESS_EVERY_S

    def on_line(self, line: str) -> None:
        self.lines.append(line)
        match = INTERVAL.match(line)
        if match and int(match[2]) / 1e6 >= self.next_progress_s:
            print(f"  {self.label}: {self.next_progress_s} s", file=sys.stderr, flush=True)
            self.next_progress_s += PROGRESS_EVERY_S

    def flow(self, controller: str) -> dict[str, Any]:
        """A transfer, as a flow of a result file."""
        mine = [line for line in self.lines if line.startswith(f"{controller} ")]
        sender = DOWNLOAD_SERVER if controller == "download" else controller
        if not any(line.endswith(f"snd_tcp_congestion {sender}") for line in mine):
            raise RunError("\n".join([f"iperf3 did not report that it ran {sender}:", *mine]))
        matches = filter(None, map(INTERVAL.match, mine))
        rows = [[float(field) for field in match.groups()[1:]] for match in matches]
        start_s = min(stamp_us / 1e6 - to_s for stamp_us, _, to_s, _ in rows)
        amounts = (round(kbit * 125 * (to_s - from_s)) for _, from_s, to_s, kbit in rows)
        times_s = [start_s + to_s for _, _, to_s, _ in rows]
        flow = Flow(controller, controller, "bulk", "forward", start_s, times_s[-1], 0, controller)
        series = {"time_s": times_s, "delivered_bytes": list(itertools.accumulate(amounts))}
        return asdict(flow) | {"done_s": None, "broken_s": None, "series": series, "trace": {}}


class DemoJob(Job):
    def is_done(self, folder: Path) -> bool:
        return False

    def run(self, folder: Path) -> None:
        transfers = Transfers(self.name)
        status, data = self.play(on_line=transfers.on_line)
        if status:
            said = (line for line in transfers.lines if not INTERVAL.match(line))
            raise RunError("\n".join(["iperf3 failed:", *said]))
        data["flows"] = [transfers.flow(controller) for controller in self.command[2::3]]
        result.save(folder / self.file_name, data)


def demo_job(name: str, transfers: list[tuple[str, int, int]], backend: Backend) -> Job:
    document = {"name": name, "duration": f"{transfers[0][2]}s", "link": {"preset": "geo"}}
    (job,) = Experiment(document, "demo").jobs(backend)
    command = ["bash", str(SCRIPT), *map(str, itertools.chain(*transfers))]
    return DemoJob(**vars(replace(job, command=command)))


def jobs(controllers: list[str], rivals: list[str], timing: Timing) -> list[Job]:
    backend = Backend.choose("qemu", timeout_s=TIMEOUT_S)
    backend = replace(backend, path=(flowerctl.build().parent,))
    contests = [
        demo_job(
            f"{controller} and {rival}",
            [(controller, 0, timing.duration_s), (rival, timing.alone_s[1], timing.rival_s)],
            backend,
        )
        for controller in controllers
        for rival in rivals
    ]
    alone = [demo_job(f"{name} alone", [(name, 0, timing.rival_s)], backend) for name in rivals]
    return contests + alone


def rivals_goodput(run: Result, timing: Timing) -> float:
    rival = run.data["flows"][-1]
    start_s = rival["start_s"]
    return metric(run, "goodput", rival["name"], start_s, start_s + timing.rival_s)


def table(contests: list[Result], alone: dict[str, Result], timing: Timing) -> str:
    rows = [["background", "rival", "link use alone", "delay added", "the rival kept"]]
    for run in contests:
        controller, rival = (flow["cc"] for flow in run.data["flows"])
        # iperf3 spends some round trips on agreeing what to do, for both transfers.
        span = [run.flow(controller)["start_s"] + time_s for time_s in timing.alone_s]
        use, delay_ms = metric(run, "use", controller, *span), metric(run, "q50", None, *span)
        kept = 100 * rivals_goodput(run, timing) / rivals_goodput(alone[rival], timing)
        figures = f"{number(use)} %", f"{number(delay_ms)} ms", f"{number(kept)} %"
        rows.append([controller, rival, *figures])
    from_s, to_s = timing.alone_s
    return (
        f"{aligned(rows)}\n\n"
        f"Use and the median delay are from {from_s} to {to_s} s of the transfer.\n"
        "What the rival kept is of its goodput on an empty link.\n"
        "A download is sent by CUBIC, and flower runs at its receiver."
    )


def figure(contests: list[Result], columns: int) -> Figure:
    rows = len(contests) // columns
    whole = Figure(figsize=(6 * columns, 4.2 * rows))
    whole.suptitle("iperf3 over 10 Mbit/s with a round trip of 600 ms")
    note = "Peaks above the link: the receiver gets a window at once when a loss is repaired."
    whole.supxlabel(note, fontsize="small")
    parts = whole.subfigures(rows, columns, squeeze=False).flat
    for part, run in zip(parts, contests, strict=True):
        above, below = part.subplots(2, sharex=True, height_ratios=(3, 2))
        plots.draw_goodput(above, run)
        plots.draw_delay(below, run)
        background = run.data["flows"][0]
        above.set(ylim=(0, 13), xlim=(background["start_s"], background["stop_s"]))
        below.set(ylim=(0, 650))
    return whole


def demonstrate(controllers: list[str], rivals: list[str], timing: Timing, folder: Path) -> int:
    print(f"{timing.duration_s} s of iperf3 for each pair, in Debian's Linux 6.12.", flush=True)
    results = run_jobs(jobs(controllers, rivals, timing), folder)
    contests, alone = results[: -len(rivals)], results[-len(rivals) :]
    print(f"\n{table(contests, dict(zip(rivals, alone, strict=True)), timing)}")
    figure(contests, len(rivals)).savefig(folder / "demo.png")
    print(f"The plot is {folder / 'demo.png'}")
    return 0


def main() -> int:
    parser = argparse.ArgumentParser(prog="scripts/demo", description=__doc__, allow_abbrev=False)
    parser.add_argument("--cc", choices=CONTROLLERS, help="only this background controller")
    parser.add_argument("--rival", choices=RIVALS, help="only this rival")
    length = typed(fields.whole(30, 600))
    parser.add_argument("--seconds", type=length, default=120, metavar="N", help="a pair (120)")
    parser.add_argument("-o", "--out", type=Path, default=Path("results/demo"), metavar="DIR")
    options = parser.parse_args()
    controllers = [options.cc] if options.cc else list(CONTROLLERS)
    rivals = [options.rival] if options.rival else list(RIVALS)
    return guarded(lambda: demonstrate(controllers, rivals, Timing(options.seconds), options.out))


if __name__ == "__main__":
    sys.exit(main())
