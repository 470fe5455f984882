# SPDX-License-Identifier: GPL-2.0-only
"""Random links for scripts/tune and the ablation.  None is a case of a scorecard.

What these lack, flower gets wrong.  So when flower fails somewhere, add that kind here.
"""

import random
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

from ..run.experiment import Experiment
from ..spec.units import PACKET_BYTES
from ..suites import field_survey, survey

Keys = dict[str, Any]
# A run costs by its packets, and a fast link teaches nothing that a slower one does not.
MOST_MEGABITS = 2500
DOWNLOAD_SHARE, SEEN_SHARE = 0.2, 0.1
GEO_SHARE = 0.4  # of the paths that are drawn here: they are our users'
COARSE = {"sample": "1s", "probe.every": "200ms"}


@dataclass
class Draft:
    """A link with our flow on it, for a kind to add to.  Times are in phases."""

    dice: random.Random
    mbit: float
    rtt_ms: float
    phases: float = 3
    link: Keys = field(default_factory=dict)
    ours: Keys = field(default_factory=dict)
    others: list[Keys] = field(default_factory=list)
    changes: list[Keys] = field(default_factory=list)
    goals: Keys = field(default_factory=dict)

    def draw(self, low: float, high: float) -> float:
        return survey.draw(self.dice, (low, high))

    def ms(self, low: float, high: float) -> str:
        return f"{self.draw(low, high):g}ms"

    def rate(self, part: float) -> str:
        return f"{self.mbit * part:.3g}Mbit"

    def sent_in(self, low_s: float, high_s: float) -> str:
        return f"{max(self.mbit * 125 * self.draw(low_s, high_s), 3):.0f}kB"

    def buffer(self, low_bdp: float, high_bdp: float, least_packets: int) -> None:
        packets = self.mbit * self.rtt_ms * 125 / PACKET_BYTES * self.draw(low_bdp, high_bdp)
        self.link["buffer"] = f"{max(round(packets), least_packets)}packets"

    def at(self, phase: float) -> str:
        return f"{phase * max(survey.phase_seconds(self.mbit, self.rtt_ms), 20):g}s"

    def span(self, metric: str, start: float, end: float) -> Keys:
        flows = "company" if metric in ("kept", "wait") else "background"
        return {"metric": metric, "flows": flows, "from": self.at(start), "to": self.at(end)}

    def least(self, name: str, metric: str, start: float, end: float, percent: float) -> None:
        self.goals[name] = self.span(metric, start, end) | {"at_least": f"{percent}%"}

    def most(self, metric: str, start: float, end: float, delay_ms: float) -> None:
        delay_ms = max(delay_ms, field_survey.GOAL_PACKETS * PACKET_BYTES * 8e-3 / self.mbit)
        self.goals[metric] = self.span(metric, start, end) | {"at_most": f"{delay_ms:.0f}ms"}

    def alone(self, use: float, mid_ms: float = 40, start: float = 1) -> None:
        self.least("use", "use", start, self.phases, use)
        self.most("mid", start, self.phases, mid_ms)

    def visit(self, kept: float, back: float, start: float = 1) -> None:
        """A rival comes, and goes again."""
        cc = self.dice.choice(["cubic", "cubic", "reno", "bbr"])
        self.others = [{"name": "company", "cc": cc, "start": self.at(start), "stop": self.at(3.5)}]
        self.phases = 4.5
        self.least("kept", "kept", max(start, 1), 3.5, kept)
        self.least("back", "use", 3.5, 4.5, back)

    def radio(self) -> None:
        """Its rate moves all the time, stops now and then, and sinks to a trickle for seconds."""
        self.buffer(5, 25, 60)
        fade = {"every": "100ms", "step": f"{self.draw(20, 100)}%", "settles": self.ms(700, 5e3)}
        stops = {"every": self.ms(2e3, 15e3), "length": self.ms(50, 300), "random": True}
        dips = {"every": self.ms(12e3, 60e3), "length": self.ms(500, 4e3), "random": True}
        self.link |= {
            "bursts": self.ms(1, 6),
            "fade": fade | {"min_rate": self.rate(0.1), "max_rate": self.rate(self.draw(1.4, 3))},
            "holds": [stops, dips | {"leaves": f"{self.draw(4, 50)}%"}],
        }


def idle(d: Draft) -> None:
    d.phases = 2
    d.least("first", "use", 0, 1, 88)
    d.least("use", "use", 1, 2, 97)
    d.most("q95", 1, 2, 20)
    d.most("peak", 0, 2, 150)


def rival(d: Draft) -> None:
    d.least("first", "use", 0, 1, 88)
    d.visit(kept=97, back=80)


def shallow(d: Draft) -> None:
    d.buffer(0.1, 0.5, 8)
    d.least("first", "use", 0, 1, 85)
    d.visit(kept=90, back=75)


def thin(d: Draft) -> None:
    d.rtt_ms = d.draw(10, 150)
    d.link["buffer"] = f"{d.dice.randint(3, 8)}packets"
    d.least("use", "use", 1, 3, 85)


def thin_rival(d: Draft) -> None:
    d.rtt_ms = d.draw(10, 150)
    d.link["buffer"] = f"{d.dice.randint(2, 8)}packets"
    d.visit(kept=85, back=70)


def narrow(d: Draft) -> None:
    """The path holds only a few packets."""
    d.mbit = d.draw(0.2, 3)
    d.rtt_ms = d.draw(1, 6) * PACKET_BYTES * 8e-3 / d.mbit
    d.buffer(1, 20, 4)
    d.least("first", "use", 0, 1, 85)
    d.visit(kept=90, back=80)


def per_flow(d: Draft) -> None:
    d.link = {"queue": "fq_codel"}
    d.ours["count"] = d.dice.choice([1, 8, 24])
    d.least("first", "use", 0.3, 1, 88)
    d.visit(kept=80, back=75)


def latecomer(d: Draft) -> None:
    d.ours["start"] = d.at(1)
    d.visit(kept=95, back=80, start=0)


def aqm(d: Draft) -> None:
    d.link = {"queue": d.dice.choice(["codel", "pie"])}
    d.least("first", "use", 0, 1, 85)
    d.visit(kept=90, back=75)


def level(d: Draft) -> None:
    """The rival's window is full, so its queue never moves."""
    d.buffer(8, 12, round(d.mbit * 40) + 20)
    d.visit(kept=90, back=80)
    window_bytes = d.mbit * 125 * (d.rtt_ms + d.draw(40, 200)) * 1.3 + 6000
    d.others[0] |= {"cc": "cubic", "receive_window": f"{window_bytes:.0f}B"}


def policer(d: Draft) -> None:
    d.link = {"policer": d.sent_in(0.05, 0.4)}
    d.least("use", "use", 0.5, 1.5, 80)
    d.visit(kept=80, back=70, start=1.5)


def bucket(d: Draft) -> None:
    d.link["burst"] = d.sent_in(0.02, 0.3)
    d.least("first", "use", 0, 1, 80)
    d.least("use", "use", 1, 3, 95)
    d.most("added", 1, 3, 25)


def route(d: Draft) -> None:
    step_ms = d.draw(2, 100)
    for number in range(1, d.dice.randint(2, 3)):
        d.changes.append({"at": d.at(number / 2), "delay": f"{d.rtt_ms / 2 + number * step_ms}ms"})
    d.least("use", "use", 1.5, 3, 90)


def creep(d: Draft) -> None:
    """The path grows in steps that are too small to raise an alarm."""
    step_ms = d.draw(0.3, 2)
    for number in range(1, 20):
        delay_ms = d.rtt_ms / 2 + number * step_ms
        d.changes.append({"at": d.at(0.5 + number / 10), "delay": f"{delay_ms:g}ms"})
    d.least("use", "use", 1, 3, 90)


def handovers(d: Draft) -> None:
    d.rtt_ms = d.draw(20, 60)
    d.buffer(2, 8, 40)
    d.link["handover"] = {"every": "15s", "extra_rtt": d.ms(10, 30), "min_rate": d.rate(0.4)}
    if d.dice.random() < 0.5:
        d.link["repairs"] = [
            {"every": "10ms", "up_to": d.ms(4, 15)},
            {"every": d.ms(2e3, 6e3), "up_to": d.ms(40, 100)},
        ]
    d.least("use", "use", 0.5, 3, 85)
    d.most("added", 0.5, 3, 30)


def low_orbit(d: Draft) -> None:
    """A fast link whose rate and delay move a little all the time."""
    d.rtt_ms, d.mbit = d.draw(18, 50), d.draw(15, 40)
    d.phases = 2
    d.buffer(3, 8, 100)
    bounds = {"min_rate": d.rate(0.6), "max_rate": d.rate(1.3)}
    d.link |= {
        "bursts": d.ms(1, 4),
        "fade": {"every": "100ms", "step": f"{d.draw(8, 25)}%", "settles": "1s"} | bounds,
        "repairs": {"every": "10ms", "up_to": d.ms(2, 8)},
    }
    d.least("use", "use", 0.3, 2, 85)
    d.most("added", 0.3, 2, 22)


def step(d: Draft) -> None:
    change = d.dice.choice([{"rate": d.rate(d.draw(0.1, 3))}] * 2 + [{"blackout": d.ms(500, 5e3)}])
    d.changes = [{"at": d.at(1)} | change]
    d.alone(90, 60, start=1.3)


def mobile(d: Draft) -> None:
    d.rtt_ms = d.draw(30, 120)
    d.radio()
    d.alone(85, max(40, 75 / d.mbit), start=0.3)


def mobile_rival(d: Draft) -> None:
    d.rtt_ms = d.draw(30, 120)
    d.radio()
    d.visit(kept=92, back=72)


def frames(d: Draft) -> None:
    """A geostationary uplink, which grants some packets in each frame."""
    d.rtt_ms, d.mbit = d.draw(550, 750), d.draw(0.5, 5)
    d.buffer(2, 10, 60)
    fade = {"every": d.ms(100, 1e3), "step": f"{d.draw(10, 35)}%", "settles": d.ms(300, 5e3)}
    bounds = {"min_rate": d.rate(0.4), "max_rate": d.rate(2)}
    d.link |= {"frames": d.ms(15, 50), "fade": fade | bounds}
    d.alone(90, 80, start=0.6)


def jitter(d: Draft) -> None:
    d.link["jitter"] = d.ms(d.rtt_ms / 80, d.rtt_ms / 15)
    d.link["jitter_shape"] = d.dice.choice(["uniform", "normal"])
    d.alone(88)


def way_back(d: Draft) -> None:
    d.link["reverse"] = {"rate": d.rate(d.draw(0.1, 1)), "buffer": d.ms(200, 1500)}
    d.others = [{"name": "company", "cc": "cubic", "direction": "reverse", "start": d.at(0.5)}]
    d.least("use", "use", 1, 3, 85)


def pauses(d: Draft) -> None:
    sending_s = max(d.draw(2, 10), d.rtt_ms / 100)
    d.ours = {"chunk": d.sent_in(sending_s, sending_s), "reply": "200B", "pause": d.ms(50, 3e3)}
    d.least("use", "use", 0.5, 3, 60)
    d.most("added", 0.5, 3, 30)


def hosts(d: Draft) -> None:
    """They know nothing of each other, and each must get its part."""
    count = d.dice.choice([2, 3, 5, 8])
    d.ours = {"count": count, "host": "separate", "stagger": d.at(1 / count)}
    d.phases = 5
    d.buffer(1, 8, 40)
    d.least("use", "use", 3, 5, 95)
    d.least("jain", "jain", 3, 5, 90)
    d.most("mid", 3, 5, 30 + count * 24 / d.mbit)


def crowd(d: Draft) -> None:
    apart = d.dice.choice([{}, {"host": "separate"}, {"peer": "separate"}])
    d.ours = {"count": d.dice.choice([4, 8, 16, 32]), "start_jitter": "2s"} | apart
    d.buffer(1, 4, 40)
    d.visit(kept=90, back=80)


def made_by(kind: Callable[[Draft], None]) -> Callable[[random.Random], Experiment]:
    def make(dice: random.Random) -> Experiment:
        rtts_ms = (500, 750) if dice.random() < GEO_SHARE else (15, 500)
        d = Draft(dice, survey.draw(dice, (0.7, 15)), survey.draw(dice, rtts_ms))
        d.buffer(0.7, 6, 20)
        kind(d)
        values = {
            "duration": d.at(d.phases),
            "link": {"rate": d.rate(1), "rtt": f"{d.rtt_ms:g}ms"} | d.link,
            "flow": [{"name": "background", "cc": "flower"} | d.ours, *d.others],
            "change": d.changes,
            "measure": d.goals,
        }
        return Experiment(values, "training")

    return make


# No survey has a negative seed, so no link that is trained on can be one that judges.
def rough(dice: random.Random) -> Experiment:
    return field_survey.experiment(-1, dice.getrandbits(48))


def clean(dice: random.Random) -> Experiment:
    link = survey.experiment(-1, dice.getrandbits(48))
    return link.set({survey.RIVAL: dice.choice(survey.RIVALS)})


DRAFTED = {
    **{idle: 1, rival: 3, shallow: 2, thin: 1, latecomer: 1, aqm: 2, level: 1, policer: 1},
    **{bucket: 1, route: 1, handovers: 1, step: 1, mobile: 6, mobile_rival: 1, frames: 3},
    **{jitter: 1, way_back: 1, pauses: 1, hosts: 1, crowd: 2, narrow: 1, per_flow: 1},
    **{low_orbit: 2, thin_rival: 2, creep: 1},
}
# Each kind is there as often as it is to be drawn.
KINDS: list[tuple[str, Callable[[random.Random], Experiment]]] = [
    *[("rough", rough)] * 22,
    *[("clean", clean)] * 3,
    *((kind.__name__, made_by(kind)) for kind, times in DRAFTED.items() for _ in range(times)),
]


def megabits(link: Experiment) -> float:
    rate, duration = link.values["link"]["rate"], link.values["duration"]
    return float(rate.removesuffix("Mbit")) * float(duration.removesuffix("s"))


def experiment(seed: int, number: int) -> Experiment:
    """The kinds take turns, so any `len(KINDS)` numbers in a row have them all."""
    dice = random.Random(f"training {seed} {number}")
    name, make = KINDS[number % len(KINDS)]
    while megabits(link := make(dice)) > MOST_MEGABITS:
        pass
    changes: Keys = {"name": f"{name}-{number}", **COARSE}
    lot = dice.random()
    if lot < DOWNLOAD_SHARE:
        changes |= {"flow.background.cc": "cubic", "flow.background.receiver": "flower"}
    elif lot < DOWNLOAD_SHARE + SEEN_SHARE and link.values["flow"][-1]["name"] == "company":
        changes["flow.company.host"] = "ours"
    return link.set(changes)
