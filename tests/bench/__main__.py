# SPDX-License-Identifier: GPL-2.0-only
"""scripts/bench"""

import argparse
import sys

from testbed.api import ScenarioError
from testbed.guest import GuestError
from testbed.report.tables import aligned
from testbed.run.controllers import BPF_FLOWER

from .measure import DOWNLOAD, IDLE_BPF, SEEN, SEEN_IN_BPF, YARDSTICKS, goals, measure
from .page import write_tables
from .profiles import describe

ROW = "{:>5}  {:<16}  {:>7}  {:>11}  {:>7}  {:>17}  {:>11}"
HEADINGS = ("flows", "cc", "use (%)", "fastest (%)", "per ACK", "per GB (millions)", "ACKs per GB")
MOST_FLOWS = 400  # two descriptors each, of the usual 1024
# Beyond this the guest's CPU, at an instruction a nanosecond, is the bottleneck.
MOST_MBIT = 1000


def counts(text):
    values = sorted({int(word) for word in text.split(",")})
    if not 1 <= values[0] <= values[-1] <= MOST_FLOWS:
        raise argparse.ArgumentTypeError(f"give numbers from 1 to {MOST_FLOWS}")
    return values


def parse_arguments():
    parser = argparse.ArgumentParser(
        prog="scripts/bench",
        description="Count the instructions that controllers cost on Debian's 6.12, in QEMU.  "
        "The exit status is 1 if flower misses a goal.",
    )
    add = parser.add_argument
    default = ",".join(["flower", *YARDSTICKS, SEEN])
    add("--cc", default=default, metavar="NAME,...", help="controllers (%(default)s)")
    add("--flows", type=counts, default="1,10,100", metavar="N,...", help="(%(default)s)")
    add("--mbit", type=int, default=5, metavar="N", help="Mbit/s for each flow (%(default)s)")
    add("--shared", action="store_true", help="let the flows compete for the sum of their rates")
    add("--downloads", action="store_true", help="compare a steered download with an untouched one")
    add("--bpf", action="store_true", help="compare flower in BPF with the module")
    add("--profile", action="store_true", help="list the costliest functions, with the most flows")
    add("--write-docs", action="store_true", help="put the tables in docs/results/cost.md")
    options = parser.parse_args()
    if options.write_docs and (options.cc, options.mbit) != (default, parser.get_default("mbit")):
        parser.error("--write-docs needs the usual --cc and --mbit")
    chosen = options.shared + (options.cc != default) + options.downloads + options.bpf
    if (options.downloads or options.bpf) and chosen > 1:
        parser.error("--downloads and --bpf go with neither --shared, --cc nor each other")
    if options.bpf:
        options.cc = f"flower,{BPF_FLOWER},cubic,{SEEN_IN_BPF},{IDLE_BPF}"
    if options.downloads:
        options.cc = f"cubic,{DOWNLOAD}"
    if not 1 <= options.mbit * options.flows[-1] <= MOST_MBIT:
        parser.error(f"all flows together must have 1 to {MOST_MBIT} Mbit/s")
    return options


def show(cost):
    figures = cost.use, cost.fastest, cost.per_ack, cost.per_gb / 1e6, cost.acks_per_gb
    print(ROW.format(cost.flows, cost.controller, *(f"{f:.0f}" for f in figures)), flush=True)


def main():
    options = parse_arguments()
    print(f"Instructions, at {options.mbit} Mbit/s a flow")
    print(ROW.format(*HEADINGS), flush=True)
    controllers, rate_bps = options.cc.split(","), options.mbit * 10**6
    costs = measure(controllers, options.flows, rate_bps, options.shared, options.profile, show)
    for cost in costs:
        if cost.profile:
            print(f"\n{describe(cost)}")
    judged = list(goals(costs))
    rows = [
        [
            f"{goal.flows} flows: {goal.name}" if goal.flows else goal.name,
            f"{goal.ratio:.3f}",
            f"{'meets' if goal.is_met else 'MISSES'} {goal.at_most}",
        ]
        for goal in judged
    ]
    if rows:
        print("\n" + aligned([["flower", "ratio", "goal"], *rows]))
    if options.write_docs:
        write_tables(costs, options.shared, options.downloads)
    return int(not all(goal.is_met for goal in judged))


try:
    sys.exit(main())
except (GuestError, ScenarioError, OSError) as error:
    print(f"bench: {error}", file=sys.stderr)
    sys.exit(2)
except KeyboardInterrupt:
    sys.exit(130)
