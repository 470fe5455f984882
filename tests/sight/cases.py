# SPDX-License-Identifier: GPL-2.0-only
"""The cases of scenarios/sight, and the ways in which each is run."""

from testbed import api
from testbed.guest import ROOT
from testbed.run.controllers import BPF_FLOWER
from testbed.suites.card import CONTROLLER
from tests.ablation.variants import write_sources

FOLDER = ROOT / "scenarios/sight"
# The count crosses the bottleneck, and the files have goals.
SEEN = sorted(FOLDER.glob("seen-*.toml"))
# It does not, or it is our own, and flower must do as well as it would without sight.
MISLEADING = sorted(set(FOLDER.glob("*.toml")) - set(SEEN))
MARGIN_POINTS = 3
NEED_A_STOCK_KERNEL = ("again-bridge", "again-vlan", "again-wireguard")
SEED = 11


def load(path, repeats):
    return api.load(path).set({"seed": SEED, "repeats": repeats})


def kernel_for(path, form):
    if path.stem in NEED_A_STOCK_KERNEL:
        return "6.12"
    return "uml-bpf" if form == "bpf" else "uml"


def in_form(case, form, folder):
    """`form` is "module", "bpf", or "blind" for the module built without sight."""
    if form == "blind":
        write_sources("sight", folder / "blind")
        return case.set({"modules": [str(folder.resolve() / "blind")]}).label(without="sight")
    return case.set({CONTROLLER: BPF_FLOWER}) if form == "bpf" else case


def settings(case):
    """A case that has a crowd keeps it, and one whose bottleneck is our device has no fq."""
    counts = [case.values["flow"][0]["count"]] if "count" in case.values["flow"][0] else [1, 8]
    for fq in [False] if case.values["link"].get("on_sender") else [False, True]:
        for count in counts:
            yield count, fq, case.set({"flow.background.count": count, "link.fq": fq})


def run(path, case, form, folder, jobs=None):
    experiment = in_form(case, form, folder)
    results = api.run(experiment, folder, kernel=kernel_for(path, form), jobs=jobs, quiet=True)
    (repeats,) = api.group(results)
    return repeats


def losses(sighted, blind):
    """The figures by which sight does worse, beyond the margin.  Only a wait is better low."""
    lost = {}
    for each in sighted.first.measures:
        points = blind.median(each) - sighted.median(each)
        lost[each.name] = -points if each.metric == "wait" else points
    return {name: points for name, points in lost.items() if not points <= MARGIN_POINTS}
