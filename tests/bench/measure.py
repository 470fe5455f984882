# SPDX-License-Identifier: GPL-2.0-only
"""On the host: boot the guest, and hold its figures against the goals."""

import json
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from testbed.guest import Guest, flowerctl
from testbed.run.controllers import BPF_FLOWER

GUEST = Guest(kernel="6.12", icount=0, module_dirs=[Path(__file__).with_name("module")])
YARDSTICKS = ("cubic", "bbr")
# Not a controller: CUBIC sends, and flowerctl steers it at the receiver.
DOWNLOAD = "download"
# Nor are these: CUBIC sends, and the hook of sight counts it.  In BPF the hook is always there.
SEEN, SEEN_IN_BPF, IDLE_BPF = "cubic+flower", "cubic+flower_bpf", "cubic+idle_bpf"
HOOK_GOALS = {
    SEEN: "CUBIC per GB, counted",
    SEEN_IN_BPF: "CUBIC per GB, counted in BPF",
    IDLE_BPF: "CUBIC per GB, with BPF loaded and no connection",
}
HOOK_COST = 1.02
# "Flat": no more than this times the cost with the fewest flows.
FLAT = 1.1
# Costs compare only between runs that fill their links.
IDLE = 0.1


class Cost(NamedTuple):
    controller: str
    flows: int
    use: float
    fastest: float  # of the flows, in % of the rate that each should have
    acks_per_gb: float
    per_gb: float
    per_ack: float
    profile: str


class Goal(NamedTuple):
    name: str
    ratio: float
    at_most: float
    flows: int = 0  # 0 if it is about all runs

    @property
    def is_met(self):
        return self.ratio <= self.at_most


def window_s(flows):
    """20 s for a lone flow, and 2 s for a hundred."""
    return 20 / flows**0.5


def measure(controllers, flow_counts, rate_bps, shared=False, profile=False, on_cost=None):
    runs = [
        {
            "controller": controller,
            "count": count,
            "rate_bps": rate_bps,
            "shared": shared,
            "seconds": window_s(count),
            "profile": profile and count == max(flow_counts),
        }
        for count in flow_counts
        for controller in controllers
    ]
    costs = []

    def take(line):
        costs.append(Cost(**json.loads(line)))
        if on_cost:
            on_cost(costs[-1])

    command = ["python3", "-m", "tests.bench.traffic", json.dumps(runs)]
    needs_flowerctl = {DOWNLOAD, BPF_FLOWER, SEEN_IN_BPF, IDLE_BPF} & set(controllers)
    guest = replace(GUEST, path=[flowerctl.build().parent] if needs_flowerctl else [])
    guest.run(command, timeout_s=None, on_line=take, check=True)
    return costs


def goals(costs):
    """Those of `flower`, as far as these runs bear on them."""
    by_run = {(cost.controller, cost.flows): cost for cost in costs}
    ours = sorted((cost for cost in costs if cost.controller == "flower"), key=lambda c: c.flows)
    downloads = [cost for cost in costs if cost.controller == DOWNLOAD]
    if ours or downloads:
        yield Goal("the most of a link left idle", 1 - min(c.use for c in costs) / 100, IDLE)
    for cost in ours:
        ratios = []
        if bbr := by_run.get(("bbr", cost.flows)):
            ratios += [("per ACK, of bbr's", cost.per_ack / bbr.per_ack, 1)]
            ratios += [("per GB, of bbr's", cost.per_gb / bbr.per_gb, 1)]
        if cubic := by_run.get(("cubic", cost.flows)):
            ratios += [("per GB, of cubic's", cost.per_gb / cubic.per_gb, 1.1)]
        if bpf := by_run.get((BPF_FLOWER, cost.flows)):
            ratios += [("per GB in BPF, of the module's", bpf.per_gb / cost.per_gb, 1.1)]
        if cost is not ours[0]:
            fewest = f"of its own with {ours[0].flows}"
            ratios += [(f"per ACK, {fewest}", cost.per_ack / ours[0].per_ack, FLAT)]
            ratios += [(f"per GB, {fewest}", cost.per_gb / ours[0].per_gb, FLAT)]
        yield from (Goal(*ratio, cost.flows) for ratio in ratios)
    for cost in downloads:
        if cubic := by_run.get(("cubic", cost.flows)):
            yield Goal("per GB downloaded, of cubic's", cost.per_gb / cubic.per_gb, 1.1, cost.flows)
    for cost in costs:
        if cost.controller in HOOK_GOALS and (cubic := by_run.get(("cubic", cost.flows))):
            name = f"{HOOK_GOALS[cost.controller]}, of its own"
            yield Goal(name, cost.per_gb / cubic.per_gb, HOOK_COST, cost.flows)
