# SPDX-License-Identifier: GPL-2.0-only
"""Transfers in a stock kernel: each fills a link, and then leaves it to CUBIC."""

from testbed import api

KINDS = {
    "An upload, with the module": {"cc": "flower"},
    "An upload, in BPF": {"cc": "flower_bpf"},
    "A download": {"cc": "cubic", "receiver": "flower"},
}
GOALS = {"use": 90, "kept": 95}


def figures(kernel, kind, out):
    document = {
        "duration": "60s",
        "link": {"rate": "2Mbit", "rtt": "100ms", "buffer": "300ms"},
        "flow": [{"name": "ours", **KINDS[kind]}, {"name": "rival", "cc": "cubic", "start": "20s"}],
    }
    (result,) = api.run(api.Experiment(document), out, kernel=kernel, jobs=1, quiet=True)
    return {
        "use": api.metric(result, "use", "ours", 5, 20),
        "kept": api.metric(result, "use", "rival", 30),
    }


def meets_goals(found):
    return all(found[name] >= goal for name, goal in GOALS.items())
