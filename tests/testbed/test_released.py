# SPDX-License-Identifier: GPL-2.0-only
"""Files that users stored with a release still open.  Commit bd33b2e made those of format 1."""

import json
from dataclasses import asdict
from pathlib import Path

from dumbbell import cli

from testbed import api
from testbed.run.backends import Backend

RELEASED = Path(__file__).with_name("released")


def is_within(old, new):
    """Keys may have been added."""
    if isinstance(old, dict):
        return all(is_within(value, new[key]) for key, value in old.items())
    if isinstance(old, list):
        return len(old) == len(new) and all(map(is_within, old, new))
    return old == new


def test_a_result_gives_the_same_figures_and_its_plots(tmp_path):
    table = cli("table", "--csv", RELEASED / "format-1.json", cwd=tmp_path).stdout
    assert table == (RELEASED / "format-1.csv").read_text()
    assert len(cli("plot", RELEASED / "format-1.json", "-o", ".", cwd=tmp_path).stdout.split()) == 2


def test_a_scenario_means_the_same():
    (job,) = api.load(RELEASED / "format-1.toml").jobs(Backend())
    stored, scenario = json.loads((RELEASED / "format-1.json").read_text()), asdict(job.scenario)
    for flow in stored["flows"]:
        for measured in ("done_s", "broken_s", "series", "trace"):
            del flow[measured]
    for key in ("link", "flows", "measures"):
        assert is_within(stored[key], scenario[key]), key
