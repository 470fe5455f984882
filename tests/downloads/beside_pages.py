# SPDX-License-Identifier: GPL-2.0-only
"""On the host: real programs download over a ship's link, while people browse."""

import json
from dataclasses import replace
from typing import NamedTuple

from testbed.api import Experiment, Result, RunError, metric
from testbed.guest import flowerctl
from testbed.run.backends import Backend

DOWN_BPS = 20e6
PAYLOAD = 1448 / 1500
SCENARIO = {
    "duration": "600s",
    "link": {"rate": "20Mbit", "rtt": "600ms", "reverse": {"rate": "2Mbit"}},
    "probe": {"every": "never"},
    "flow": [{"name": "people", "kind": "web", "every": "8s"}],
    "trace": False,
}
LEAST_SPARE, MOST_WAIT = 50, 115
# For the last page to arrive.
AFTER_S = 30


class Figures(NamedTuple):
    seconds: float
    spare: float  # of what the pages leave, from the program's start to its end
    wait: float  # of the pages that were asked for meanwhile
    identical: bool

    @property
    def meet_goals(self):
        return self.identical and self.spare > LEAST_SPARE and self.wait <= MOST_WAIT


def play(command, kernel, seed):
    backend = replace(Backend.choose(kernel=kernel), path=(flowerctl.build().parent,))
    (job,) = Experiment(SCENARIO | {"seed": seed}).jobs(backend)
    lines = []
    status, data = replace(job, command=command).prepared().play(on_line=lines.append)
    if status:
        raise RunError("\n".join([f"{' '.join(command)} failed:", *lines]))
    return Result(data), lines


def measure(program, megabytes, kernel, seed):
    fetch = f"python3 -m tests.downloads.programs {program} {megabytes} 2>&1 && sleep {AFTER_S}"
    beside, lines = play(["sh", "-c", fetch], kernel, seed)
    said = json.loads(lines[-1])
    span = said["start_s"], said["end_s"]
    alone, _ = play(["sleep", str(span[1] + AFTER_S)], kernel, seed)
    left = 1 - metric(alone, "use", "people", *span) / 100
    seconds = span[1] - span[0]
    waits = [metric(result, "response", "people", *span) for result in (beside, alone)]
    spare = 8 * said["bytes"] / seconds / (DOWN_BPS * PAYLOAD * left)
    return Figures(seconds, 100 * spare, 100 * waits[0] / waits[1], said["identical"])
