# SPDX-License-Identifier: GPL-2.0-only
"""flower_bpf in the testbed.  tests/operator has the form as users meet it."""

import pytest

from testbed import api

CROWD = {
    "duration": "50s",
    "link": {"rate": "1Mbit", "rtt": "40ms", "buffer": "1000ms"},
    "flow": [{"cc": "flower_bpf", "count": 16}],
}


@pytest.mark.parametrize("fq", [False, True])
def test_pauses_take_a_crowd_below_a_pair_each(fq, tmp_path):
    """A pair in flight for each would queue for 340 ms."""
    experiment = api.Experiment(CROWD).set({"link.fq": fq})
    (result,) = api.run(experiment, tmp_path, kernel="6.12", jobs=1, quiet=True)
    assert api.metric(result, "use", None, 25) > 70
    assert api.metric(result, "q50", None, 25) < 170


@pytest.mark.parametrize(
    ("kernel", "other", "reason"),
    [("uml", "reno", "add --kernel uml-bpf"), ("6.12", "flower", "beside the module")],
)
def test_what_cannot_run_is_refused(kernel, other, reason, tmp_path):
    experiment = api.Experiment(CROWD | {"flow": [*CROWD["flow"], {"cc": other}]})
    with pytest.raises(api.ScenarioError, match=reason):
        api.run(experiment, tmp_path, kernel=kernel, quiet=True)
