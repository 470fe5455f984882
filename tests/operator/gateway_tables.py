# SPDX-License-Identifier: GPL-2.0-only
"""Measure the tables of docs/results/gateway.md, and write them there."""

import argparse
import json
import sys
import tempfile
from pathlib import Path

from boots import boot_on_geo

from testbed import api
from testbed.guest import ROOT
from testbed.report.pages import markdown, write_block
from testbed.suites import card, publish

PAGE = ROOT / "docs/results/gateway.md"
CASES = [
    ROOT / f"scenarios/gateway/gateway-{name}.toml" for name in ("upload", "pages", "download")
]
SEED = 11
FAST = ("--rate", "100Mbit", "--rtt", "10ms", "--set", "link.reverse.rate=100Mbit")


def with_cake(case, told):
    """The best case: the background flow is marked, even by a download's server."""
    device = "access" if "download" in case.name else "wan"
    cake = f"tc qdisc add dev {device} root cake bandwidth {told} diffserv3 satellite overhead 0"
    return case.set({"gateway": True, "setup.gateway": cake, "flow.background.dscp": 1})


def row(path, repeats, out):
    case = api.load(path).set({"seed": SEED, "repeats": repeats})
    ways = [
        case.set({"gateway": True}),
        case,
        *(with_cake(case, t) for t in ("9700kbit", "19Mbit")),
    ]
    runs = [api.group(api.run(way, out, quiet=True))[0] for way in ways]
    (goals,) = card.goals([runs[0].first]).values()
    return [path.stem, goals.replace(">=", "≥").replace("<=", "≤"), *map(publish.cell, runs)]


def cost_rows(out):
    boot_on_geo("gateway_cost", "6.12", out, *FAST, "--set", "gateway=true", "--set", "sample=60s")
    if any(json.loads((out / "verdicts.json").read_text()).values()):
        sys.exit("a case failed, so the table stays as it is")
    return json.loads((out / "rows.json").read_text())


parser = argparse.ArgumentParser(prog="scripts/gateway", description=__doc__)
parser.add_argument("--only", choices=("links", "cost"), help="just this table")
parser.add_argument("--repeats", type=int, choices=range(1, 10), default=3, metavar="N")
options = parser.parse_args()
with tempfile.TemporaryDirectory() as folder:
    if options.only != "cost":
        heading = ["Case", "Goals", "Untouched", "Gateway", "CAKE, right rate", "CAKE, stale rate"]
        table = markdown([heading, *(row(path, options.repeats, Path(folder)) for path in CASES)])
        seeds = range(SEED, SEED + options.repeats)
        write_block(PAGE, "gateway", f"{publish.method_of(seeds)}\n\n{table}")
    if options.only != "links":
        write_block(PAGE, "gateway-cost", markdown(cost_rows(Path(folder))))
