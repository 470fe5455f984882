# SPDX-License-Identifier: GPL-2.0-only
"""The cases of scenarios/sight.  tests/operator checks which packets are counted."""

import pytest

from testbed import api
from testbed.guest import ROOT
from testbed.sim import bench, program
from testbed.suites import card
from tests.ablation.variants import compiler_flag
from tests.sight import cases


def name(path):
    return path.stem


def assert_meets_its_goals(repeats):
    assert repeats.meets_goals(), card.medians(repeats)


@pytest.mark.parametrize("path", cases.SEEN, ids=name)
def test_it_gives_way_to_what_it_can_count(path, tmp_path):
    assert_meets_its_goals(cases.run(path, cases.load(path, 3), "module", tmp_path, jobs=1))


@pytest.mark.parametrize("case", ["seen-video-geo", "seen-fq_codel"])
def test_so_do_eight_connections_under_fq(case, tmp_path):
    path = cases.FOLDER / f"{case}.toml"
    crowd = cases.load(path, 1).set({"flow.background.count": 8, "link.fq": True})
    assert_meets_its_goals(cases.run(path, crowd, "module", tmp_path, jobs=1))


@pytest.mark.parametrize(
    "path",
    [
        pytest.param(path, marks=[pytest.mark.long] * (path.stem in ("again-bridge", "again-vlan")))
        for path in cases.MISLEADING
    ],
    ids=name,
)
def test_a_count_that_misleads_makes_nothing_worse(path, tmp_path):
    case = cases.load(path, 1)
    sighted, blind = (cases.run(path, case, form, tmp_path, jobs=1) for form in ("module", "blind"))
    assert cases.losses(sighted, blind) == {}


def test_a_loss_is_noticed(tmp_path):
    path = cases.FOLDER / "seen-pages-geo.toml"
    case = cases.load(path, 1)
    sighted, blind = (cases.run(path, case, form, tmp_path, jobs=1) for form in ("module", "blind"))
    assert cases.losses(blind, sighted).keys() == {"spare", "wait"}


def test_the_simulator_has_sight_on_our_host_only():
    video = api.load(cases.FOLDER / "seen-video-geo.toml")

    def spare(host, *flags):
        case = bench.Case.of(video.set({"flow.people.host": host}), cases.SEED)
        return case.figures(program(*flags))[0][1]

    assert spare("ours") > 90
    assert spare("other") == spare("ours", compiler_flag("sight")) < 50


@pytest.mark.parametrize("backend", ["uml", "sim"])
@pytest.mark.parametrize("host", ["ours", "other"])
def test_a_bypass_has_its_own_rate_and_round_trip(backend, host, tmp_path):
    bypass = {"rate": "6Mbit", "rtt": "30ms"}
    document = {
        "duration": "20s",
        "link": {"rate": "2Mbit", "rtt": "200ms"},
        "flow": [
            {"cc": "flower"},
            {"name": "aside", "cc": "reno", "count": 2, "host": host, "bypass": bypass},
        ],
    }
    (result,) = api.run(api.Experiment(document), tmp_path, backend=backend, jobs=1, quiet=True)
    assert api.metric(result, "use", "flower", 10) > 95
    assert api.metric(result, "use", "aside", 10) == pytest.approx(300, rel=0.03)
    for flow in result.select(["aside"]):
        assert 30e3 <= min(flow["series"]["rtt_us"]) < 100e3


@pytest.mark.parametrize(
    ("changes", "reason"),
    [
        ({"flow.local.direction": "reverse", "link.reverse.rate": "1Mbit"}, "only a forward flow"),
        ({"link.on_sender": True}, "only a forward flow"),
        ({"flow.local.extra_delay": "5ms"}, "already gives the round trip"),
        ({"flow.local.bypass": {"rate": "1Mbit"}}, "rtt"),
        ({"flow.local.bypass": "1Mbit"}, "bypass"),
        ({"flow": 17 * [{"cc": "reno", "bypass": {"rate": "1Mbit", "rtt": "1ms"}}]}, "over 16"),
    ],
)
def test_a_bypass_that_cannot_be_built_is_refused(changes, reason, tmp_path):
    case = api.load(ROOT / "scenarios/sight/astray-lan-routed.toml")
    with pytest.raises(api.ScenarioError, match=reason):
        api.run(case.set(changes), tmp_path, backend="sim", quiet=True)
