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


def test_each_of_a_crowd_looks_at_the_link_every_few_seconds(tmp_path):
    """With the module's longest pause, a quarter of these spans would be silent."""
    crowd = {"name": "background", "cc": "flower_bpf", "count": 24, "stagger": "250ms"}
    crowd |= {"host": "separate"}
    document = {
        "duration": "42s",
        "seed": 21,
        "link": {"rate": "8Mbit", "rtt": "100ms", "buffer": "2 BDP"},
        "flow": [crowd, {"cc": "cubic", "start": "20s"}],
    }
    (result,) = api.run(api.Experiment(document), tmp_path, kernel="6.12", jobs=1, quiet=True)
    uses = [
        api.metric(result, "use", f"background.{flow}", start_s, start_s + 4)
        for flow in range(1, 25)
        for start_s in (30, 34, 38)
    ]
    assert uses.count(0) < len(uses) / 10


@pytest.mark.parametrize(
    ("kernel", "other", "reason"),
    [("uml", "reno", "add --kernel uml-bpf"), ("6.12", "flower", "beside the module")],
)
def test_what_cannot_run_is_refused(kernel, other, reason, tmp_path):
    experiment = api.Experiment(BESIDE_RENO | {"flow": [{"cc": "flower_bpf"}, {"cc": other}]})
    with pytest.raises(api.ScenarioError, match=reason):
        api.run(experiment, tmp_path, kernel=kernel, quiet=True)


@pytest.mark.long
def test_the_interpreter_lets_it_set_options_while_a_program_writes(tmp_path):
    """An ACK that comes during a write is handled under the writer's lock on the socket."""
    flow = {"name": "background", "cc": "flower_bpf", "count": 5, "chunk": "16MB"}
    flow |= {"greeting": {"count": 2, "size": "300B", "apart": "600ms"}}
    flow |= {"reply": "200B", "pause": "500ms"}
    document = {"duration": "200s", "seed": 11, "link": {"preset": "geo"}, "flow": [flow]}
    (result,) = api.run(api.Experiment(document), tmp_path, kernel="uml-bpf", jobs=1, quiet=True)
    assert api.metric(result, "use", "background", 40) > 90
