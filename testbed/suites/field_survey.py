# SPDX-License-Identifier: GPL-2.0-only
"""Random rough links with random people: the survey that goes with the field scorecard."""

import math
import random
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

from ..report.result import Result
from ..report.tables import aligned
from ..run.experiment import Experiment
from ..spec.units import PACKET_BYTES
from . import card
from .survey import SHOWN_LINKS, draw, phase_seconds

RATE_MBIT = (0.5, 30)
RTT_MS = (20, 800)
BUFFER_BDP = (1, 16)
MIN_BUFFER_PACKETS = 20  # thinner ones are the other survey's
IMPAIRMENT_COUNTS = (0, 1, 1, 1, 2, 2)
FLOW_COUNTS = (1, 1, 1, 2, 4, 8, 16)
PHASE_S = 30  # holds, fades and pages come seconds apart on any path
COMPANY_PHASES = 3
# The goals of the field scorecard, for a link with no impairment
USE_PERCENT, MID_MS, KEPT_PERCENT, WAIT_PERCENT, CALL_ADDED_MS = 90, 40, 90, 115, 25
# A page of 30 ms would miss a ratio by one packet's time, so it may always wait this much longer.
SLACK_MS, SLACK_PACKETS = 25, 3
GOAL_PACKETS = 4  # on a slow link a delay cannot be finer than a few of them


@dataclass(frozen=True)
class Path:
    rate_mbit: float
    rtt_ms: float
    dice: random.Random

    def ms(self, low: float, high: float) -> str:
        return f"{draw(self.dice, (low, high)):g}ms"

    def percent(self, low: float, high: float) -> str:
        return f"{draw(self.dice, (low, high)):g}%"

    def share(self, part: float) -> str:
        return f"{self.rate_mbit * part:.3g}Mbit"

    def sent_in(self, low_s: float, high_s: float) -> str:
        """What the link carries in so long."""
        return f"{max(self.rate_mbit * 125 * draw(self.dice, (low_s, high_s)), 3):.0f}kB"


@dataclass(frozen=True)
class Impairment:
    """Two of one `family` do not go together."""

    family: str
    keys: Callable[[Path], dict[str, Any]]
    costs_percent: float = 5  # off the goals for use, as in the scorecard's like cases
    costs_rtts: float = 0  # on to the goals for delay


@dataclass(frozen=True)
class Company:
    keys: Callable[[Path], dict[str, Any]]
    goals: dict[str, float]  # none: a rival, which is judged by what it keeps


def ms_keys(**ranges: tuple[float, float]) -> Callable[[Path], dict[str, Any]]:
    return lambda path: {key: path.ms(*bounds) for key, bounds in ranges.items()}


def nested(key: str, keys: Callable[[Path], dict[str, Any]]) -> Callable[[Path], dict[str, Any]]:
    return lambda path: {key: keys(path)}


IMPAIRMENTS = {
    "bursts": Impairment("shaper", ms_keys(bursts=(2, 10))),
    "holds": Impairment("holds", nested("holds", ms_keys(every=(5e3, 20e3), length=(50, 400)))),
    "fade": Impairment("holds", lambda path: {"fade": {"every": path.ms(3e3, 10e3)}}),
    "bucket": Impairment("shaper", lambda path: {"burst": path.sent_in(0.02, 0.3)}, 0),
    "policer": Impairment("shaper", lambda path: {"policer": path.sent_in(0.05, 0.3)}, 10),
    "on-demand": Impairment(
        "shaper holds",
        lambda path: {
            "on_demand": {"fixed": path.share(0.032), "lead_frames": math.ceil(path.rtt_ms / 26.5)}
        },
        costs_percent=15,
        costs_rtts=1.1,
    ),
    "repairs": Impairment("late", nested("repairs", ms_keys(every=(1e3, 5e3), up_to=(20, 100)))),
    "late": Impairment("late", lambda path: {"late": {"share": "0.5%", "by": path.ms(5, 40)}}),
    "early": Impairment("jitter", lambda path: {"early": path.percent(0.03, 0.3)}, 0),
    "jitter": Impairment("jitter", lambda path: {"jitter": path.ms(0.5, path.rtt_ms / 20)}),
    "loss": Impairment("loss", lambda path: {"loss": path.percent(0.05, 2)}, 15),
    "burst-loss": Impairment(
        "loss", lambda path: {"burst_loss": {"enter": path.percent(0.01, 0.1), "leave": "10%"}}, 15
    ),
}
COMPANIES = {
    "cubic": Company(lambda _: {"cc": "cubic"}, {}),
    "bbr": Company(lambda _: {"cc": "bbr"}, {}),
    # A page is about 1.1 MB, so these take a twentieth to a quarter of the link.
    "web": Company(
        lambda path: {
            "kind": "web",
            "every": path.ms(35e3 / path.rate_mbit, 180e3 / path.rate_mbit),
        },
        {"spare": 55, "wait": WAIT_PERCENT},
    ),
    "video": Company(
        lambda path: {"kind": "video", "every": "4s", "size": path.sent_in(0.4, 1.2)},
        {"spare": 55, "wait": WAIT_PERCENT},
    ),
    "messages": Company(
        lambda path: {"kind": "messages", "every": "2s", "size": path.sent_in(0.01, 0.05)},
        {"spare": 75, "wait": WAIT_PERCENT},
    ),
    "call": Company(
        lambda path: {"kind": "call", "every": "33ms", "size": f"{path.rate_mbit * 0.6:.2f}kB"},
        {"spare": 75, "added": CALL_ADDED_MS},
    ),
}
HABITS: dict[str, Callable[[Path], dict[str, Any]]] = {
    "greeting": lambda path: {
        "greeting": {"count": 2, "size": "300B", "apart": f"{path.rtt_ms}ms"}
    },
    "slow-reader": ms_keys(read_every=(20, 100)),
    "requests": lambda path: {"chunk": path.sent_in(20, 40), "reply": "200B"},
}


def draw_impairments(dice: random.Random) -> list[str]:
    names: list[str] = []
    for _ in range(dice.choice(IMPAIRMENT_COUNTS)):
        taken = {family for name in names for family in IMPAIRMENTS[name].family.split()}
        free = [name for name, each in IMPAIRMENTS.items() if not taken & set(each.family.split())]
        names.append(dice.choice(free))
    return names


def measures(
    path: Path, rough: Sequence[Impairment], company: Company, phase_s: int
) -> dict[str, Any]:
    cost_percent = sum(each.costs_percent for each in rough)
    packet_ms = PACKET_BYTES * 8 / path.rate_mbit / 1e3

    def delay_goal(plain_ms: float) -> str:
        goal_ms = max(plain_ms, GOAL_PACKETS * packet_ms)
        return f"{goal_ms + sum(each.costs_rtts for each in rough) * path.rtt_ms:.0f}ms"

    idle = {"flows": "background", "from": f"{phase_s}s", "to": f"{2 * phase_s}s"}
    ours, theirs = ({"flows": name, "from": idle["to"]} for name in ("background", "company"))
    found = {
        "use": idle | {"at_least": f"{USE_PERCENT - cost_percent}%"},
        "mid": idle | {"at_most": delay_goal(MID_MS)},
    }
    if not company.goals:
        return found | {"kept": theirs | {"at_least": f"{KEPT_PERCENT - cost_percent / 2}%"}}
    found["spare"] = ours | {"at_least": f"{company.goals['spare'] - cost_percent}%"}
    if "wait" in company.goals:
        floor_ms = (SLACK_MS + SLACK_PACKETS * packet_ms) * 100 / (WAIT_PERCENT - 100)
        goal = {"at_most": f"{company.goals['wait']}%", "floor": f"{floor_ms:.0f}ms"}
        return found | {"wait": theirs | goal}
    return found | {"added": ours | {"at_most": delay_goal(company.goals["added"])}}


def experiment(seed: int, link_number: int) -> Experiment:
    """A phase to start up, one to measure the idle link, and then the company."""
    dice = random.Random(f"field survey {seed} {link_number}")
    path = Path(draw(dice, RATE_MBIT), draw(dice, RTT_MS), dice)
    bdp_packets = path.rate_mbit * path.rtt_ms * 125 / PACKET_BYTES
    packets = max(round(bdp_packets * draw(dice, BUFFER_BDP)), MIN_BUFFER_PACKETS)
    names, company = draw_impairments(dice), dice.choice(list(COMPANIES))
    count, habit = dice.choice(FLOW_COUNTS), dice.choice([*HABITS, *[""] * len(HABITS)])

    link = {"rate": f"{path.rate_mbit:g}Mbit", "rtt": f"{path.rtt_ms:g}ms"}
    link |= {} if "policer" in names else {"buffer": f"{packets}packets"}
    for name in names:
        link |= IMPAIRMENTS[name].keys(path)
    phase_s = max(phase_seconds(path.rate_mbit, path.rtt_ms), PHASE_S)
    background = {"name": "background", "cc": "flower", "count": count, "start_jitter": "1s"}
    values = {
        "name": f"field-{seed}-{link_number}",
        "description": " ".join(filter(None, [*names, f"{count}x", habit, "beside", company])),
        "duration": f"{(2 + COMPANY_PHASES) * phase_s}s",
        "trace": count == 1,
        "link": link,
        "flow": [
            background | (HABITS[habit](path) if habit else {}),
            {"name": "company", "start": f"{2 * phase_s}s"} | COMPANIES[company].keys(path),
        ],
        "measure": measures(path, [IMPAIRMENTS[n] for n in names], COMPANIES[company], phase_s),
    }
    return Experiment(values, "survey")


def experiments(seed: int, numbers: Sequence[int], controllers: Sequence[str]) -> list[Experiment]:
    return [experiment(seed, n).sweep({card.CONTROLLER: controllers}) for n in numbers]


def totals(column: card.Column) -> str:
    return f"{card.count_met(column.values())} of {len(column)} links meet all their goals"


def controller_report(label: str, column: card.Column) -> str:
    rows = [["link", "rate", "rtt", "what", "goals", "figures"]]
    missed = [repeats for repeats in column.values() if not repeats.meets_goals()]
    for repeats in missed[:SHOWN_LINKS]:
        name, scenario = repeats.first.name, repeats.first.data["scenario"]
        link = [scenario["link"]["rate"], scenario["link"]["rtt"], scenario["description"]]
        goals = card.goals(repeats.results)[name]
        rows.append([name.rpartition("-")[2], *link, goals, card.medians(repeats)])
    table = f"{label}: the first links that miss\n{aligned(rows)}\n" if missed else ""
    return f"{table}{label}: {totals(column)}"


def report(results: Sequence[Result]) -> str:
    return "\n\n".join(controller_report(*pair) for pair in card.columns(results).items())
