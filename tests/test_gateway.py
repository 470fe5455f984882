# SPDX-License-Identifier: GPL-2.0-only
"""The gateway meets the goals of its scenarios.  tests/operator has it as users meet it."""

import pytest

from testbed import api
from testbed.guest import ROOT
from tests.test_flower import SEEDS, misses

CASES = sorted((ROOT / "scenarios/gateway").glob("*.toml"))


@pytest.mark.long
@pytest.mark.parametrize("path", CASES, ids=lambda path: path.stem)
def test_its_goals(path, tmp_path):
    experiment = api.load(path).set({"seed": SEEDS[0]})
    (runs,) = api.group(api.run(experiment, tmp_path, jobs=1, quiet=True))
    assert misses([(each, runs.median(each)) for each in runs.first.measures], {}) == {}


def test_it_takes_a_hosts_cubic_into_the_background(tmp_path):
    document = {
        "duration": "50s",
        "gateway": "--from 10.1.0.0/16",
        "link": {"rate": "2Mbit", "rtt": "100ms", "buffer": "500ms"},
        "flow": [{"name": "nas", "cc": "cubic"}, {"cc": "reno", "host": "other", "start": "25s"}],
    }
    (result,) = api.run(api.Experiment(document), tmp_path, jobs=1, quiet=True)
    assert api.metric(result, "use", "nas", 10, 25) > 95
    assert api.metric(result, "q95", None, 10, 25) < 30
    assert api.metric(result, "use", "reno", 30) > 95


@pytest.mark.parametrize(
    ("changes", "backend", "reason"),
    [({"gateway": "maybe"}, "uml", "write true"), ({}, "sim", "no model")],
)
def test_what_cannot_run_is_refused(changes, backend, reason, tmp_path):
    with pytest.raises(api.ScenarioError, match=reason):
        api.run(api.load(CASES[0]).set(changes), tmp_path, backend=backend, quiet=True)
