# SPDX-License-Identifier: GPL-2.0-only
"""What a controller takes from a Reno flow when its peer's clock lies.

For comparison, a second Reno flow runs in its place, with an honest peer.
"""

from dataclasses import dataclass

from testbed.api import Experiment, metric

from .clock import Clock

RIVAL_AT_S = 30
# Of the link.  The worst lie leaves about 91 %, and an honest clock 98.
LEAST_LEFT = 85
# Link: the run's length, which gives two Reno flows dozens of losses or, on GEO, a few
DURATIONS_S = {"land": 180, "geo": 900}


@dataclass(frozen=True)
class Lie:
    name: str
    clock: Clock
    link: str

    HEADINGS = ("use (%)", "rival's use", "beside Reno")

    def experiment(self, name, controller, clock):
        scenario = {
            "name": name,
            "duration": f"{DURATIONS_S[self.link]}s",
            "link": {"preset": self.link, "rate": "4Mbit"},
            "probe": {"every": "never"},
            "flow": [
                {"name": "background", "cc": controller},
                {"name": "rival", "cc": "reno", "start": f"{RIVAL_AT_S}s"},
            ],
        }
        return Experiment(scenario | clock.scenario_keys()).label(cc=controller)

    def experiments(self, controller):
        return [
            self.experiment(self.name, controller, self.clock),
            self.experiment(f"yardstick-{self.link}", "reno", Clock()),
        ]

    def judge(self, result, yardstick):
        use, left, left_by_reno = (
            metric(run, "use", flow, RIVAL_AT_S)
            for run, flow in ((result, "background"), (result, "rival"), (yardstick, "rival"))
        )
        faults = [f"leaves under {LEAST_LEFT} %"] if left < LEAST_LEFT else []
        return (use, left, left_by_reno), faults


CLOCKS = {
    "honest": Clock(),
    "hiding": Clock(fault="hiding"),
    "hiding-later": Clock(fault="hiding", fault_at_s=RIVAL_AT_S - 5),
    # A clock that loses time makes the way out seem ever shorter.
    "losing-200ppm": Clock(drift_ppm=-200),
    "losing-2pc": Clock(drift_ppm=-20_000),
    "gaining-2pc": Clock(drift_ppm=20_000),
    "freezing": Clock(fault="frozen", fault_at_s=RIVAL_AT_S + 5),
    "jumping-back": Clock(fault="jump", fault_at_s=RIVAL_AT_S + 5, jump_ms=-40),
    "jumping-ahead": Clock(fault="jump", fault_at_s=RIVAL_AT_S - 5, jump_ms=40),
    "random": Clock(fault="random", fault_at_s=RIVAL_AT_S - 5),
}
LIES = [
    Lie(f"lie-{name}-{link}", clock, link) for link in DURATIONS_S for name, clock in CLOCKS.items()
]
