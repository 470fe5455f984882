# SPDX-License-Identifier: GPL-2.0-only
"""Random links, to show that a controller is not fitted to the scorecard."""

import math
import random
from collections.abc import Sequence

from ..report.result import Result
from ..report.summary import group
from ..report.tables import aligned, number
from ..run.experiment import Experiment
from ..spec.units import PACKET_BYTES
from .card import CONTROLLER, contender

RATE_MBIT = (0.5, 100)
RTT_MS = (10, 1200)
BUFFER_BDP = (0.2, 8)
RIVALS = ("cubic", "reno", "bbr")
RIVAL = "flow.rival.cc"
GOAL_PERCENT = 90
# A phase is 60 s on GEO, as in the scorecard, and no shorter than any of these.
PHASE_RTTS = 100
PHASE_PACKETS = 2500
PHASE_S = 10
RIVAL_PHASES = 3
SHOWN_LINKS = 15


def draw(dice: random.Random, bounds: tuple[float, float]) -> float:
    """Log-uniform, to three digits."""
    return float(f"{math.exp(dice.uniform(*map(math.log, bounds))):.3g}")


def phase_seconds(rate_mbit: float, rtt_ms: float) -> int:
    packet_s = PACKET_BYTES * 8 / (rate_mbit * 1e6)
    return math.ceil(max(PHASE_RTTS * rtt_ms / 1e3, PHASE_PACKETS * packet_s, PHASE_S))


def experiment(seed: int, link_number: int) -> Experiment:
    """A phase to start up, one to measure idle use, and then the rival."""
    dice = random.Random(f"survey {seed} {link_number}")
    rate_mbit, rtt_ms, bdp = (draw(dice, bounds) for bounds in (RATE_MBIT, RTT_MS, BUFFER_BDP))
    phase_s = phase_seconds(rate_mbit, rtt_ms)
    settled, contested, goal = f"{phase_s}s", f"{2 * phase_s}s", f"{GOAL_PERCENT}%"
    idle = {"metric": "use", "flows": "background", "from": settled, "to": contested}
    values = {
        "name": f"link-{seed}-{link_number}",
        "duration": f"{(2 + RIVAL_PHASES) * phase_s}s",
        "link": {"rate": f"{rate_mbit:g}Mbit", "rtt": f"{rtt_ms:g}ms", "buffer": f"{bdp:g}BDP"},
        "flow": [
            {"name": "background", "cc": "flower"},
            {"name": "rival", "cc": "cubic", "start": contested},
        ],
        "measure": {
            "idle": idle | {"at_least": goal},
            "kept": {"flows": "rival", "from": contested, "at_least": goal},
        },
    }
    return Experiment(values, "survey")


def experiments(
    seed: int,
    numbers: Sequence[int],
    controllers: Sequence[str],
    rivals: Sequence[str],
    take_turns: bool = False,
) -> list[Experiment]:
    """With `take_turns`, each link meets only one of the rivals."""
    found = []
    for link_number in numbers:
        met = [rivals[(link_number - 1) % len(rivals)]] if take_turns else rivals
        found.append(experiment(seed, link_number).sweep({CONTROLLER: controllers, RIVAL: met}))
    return found


def link_figures(results: Sequence[Result]) -> dict[str, float]:
    """One link's lowest idle use, and what each rival kept.  No figure at all counts as 0."""
    figures = {"idle": math.inf}
    for repeats in group(results):
        medians = (repeats.median(measure) for measure in repeats.first.measures[:2])
        idle, kept = (0 if math.isnan(value) else value for value in medians)
        figures["idle"] = min(figures["idle"], idle)
        figures[f"{repeats.first.point[RIVAL]} kept"] = kept
    return figures


def link_columns(result: Result) -> list[str]:
    link = result.data["scenario"]["link"]
    packets = result.data["link"]["forward"]["buffer_packets"]
    number_in_survey = result.name.rpartition("-")[2]
    return [number_in_survey, link["rate"], link["rtt"], link["buffer"], str(packets)]


def controller_report(label: str, links: Sequence[Sequence[Result]]) -> str:
    scored = [(link_figures(results), results[0]) for results in links]
    names = list(dict.fromkeys(name for figures, _ in scored for name in figures))
    scored.sort(key=lambda pair: min(pair[0].values()))
    rows = [["link", "rate", "rtt", "buffer", "packets", *(f"{name} (%)" for name in names)]]
    for figures, result in scored[:SHOWN_LINKS]:
        rows.append([*link_columns(result), *(number(figures.get(n, math.nan)) for n in names)])
    counts = []
    for name in names:
        values = [figures[name] for figures, _ in scored if name in figures]
        counts.append(f"{name} {sum(value >= GOAL_PERCENT for value in values)}/{len(values)}")
    met = sum(min(figures.values()) >= GOAL_PERCENT for figures, _ in scored)
    return (
        f"{label}: the worst links\n{aligned(rows)}\n"
        f"{label}: {met} of {len(scored)} links reach {GOAL_PERCENT} % in every column "
        f"({', '.join(counts)})"
    )


def report(results: Sequence[Result]) -> str:
    by_controller: dict[str, dict[str, list[Result]]] = {}
    for result in results:
        label = contender(result, leave_out=RIVAL)
        by_controller.setdefault(label, {}).setdefault(result.name, []).append(result)
    return "\n\n".join(
        controller_report(label, list(links.values())) for label, links in by_controller.items()
    )
