# SPDX-License-Identifier: GPL-2.0-only
"""flower_bpf in the testbed.  tests/operator has the form as users meet it."""

import pytest

from testbed import api

BESIDE_RENO = {
    "duration": "40s",
    "link": {"rate": "2Mbit", "rtt": "20ms", "buffer": "100ms"},
    "flow": [{"name": "background", "cc": "flower_bpf"}, {"cc": "reno", "start": "5s"}],
}


@pytest.mark.parametrize("fq", [False, True])
def test_pauses_take_it_below_a_packet_a_round_trip(fq, tmp_path):
    """Even behind a full buffer, a packet each round trip would use 5 % of the link."""
    experiment = api.Experiment(BESIDE_RENO).set({"link.fq": fq})
    (result,) = api.run(experiment, tmp_path, kernel="6.12", jobs=1, quiet=True)
    assert api.metric(result, "use", "background", 1, 5) > 70
    assert api.metric(result, "use", "background", 15) < 5


@pytest.mark.parametrize(
    ("kernel", "other", "reason"),
    [("uml", "reno", "add --kernel uml-bpf"), ("6.12", "flower", "beside the module")],
)
def test_what_cannot_run_is_refused(kernel, other, reason, tmp_path):
    experiment = api.Experiment(BESIDE_RENO | {"flow": [{"cc": "flower_bpf"}, {"cc": other}]})
    with pytest.raises(api.ScenarioError, match=reason):
        api.run(experiment, tmp_path, kernel=kernel, quiet=True)
