# SPDX-License-Identifier: GPL-2.0-only
"""flower meets the goals of the scenario files, or else the floors of floors.py.

Every case runs in the simulator, and some of each kind in the kernel.  A seed gives
the same run each time in both.
"""

import statistics
from dataclasses import replace

import pytest

from testbed import api
from testbed.guest import ROOT
from testbed.sim import bench, program
from testbed.spec.scenario import Measure
from testbed.suites import field, score
from tests.ablation.variants import scenario_path
from tests.floors import KERNEL_FLOORS, MOST_SLACK, SIMULATOR_FLOORS

SEEDS = (11, 12, 13)
GENERATED = [path for path in field.case_files() if not field.needs_recordings(path)]
CASES = [*score.case_files(), *GENERATED, *sorted((ROOT / "scenarios/flower").glob("*.toml"))]
KINDS = [
    *("idle-geo", "idle-dsl-1m-bloated", "yield-cubic-geo", "yield-reno-geo-shallow"),
    *("yield-bbr-land", "aqm-codel-land", "crowd-3-late-geo", "rough-blackout-geo"),
    *("rough-reverse-full-geo", "rough-route-geo", "rough-loss-geo", "rough-on-demand-geo"),
    *("rough-bucket-geo", "rough-policer-geo", "rough-jitter-30-geo", "rough-early-packets"),
    *("rough-greeting-geo", "rough-slow-reader", "reported-holds-geo", "people-call-3m"),
    *("rival-8-beside-cubic-ship", "rival-32-beside-cubic-land", "twin-lte-up"),
    *("hundred-uploads", "five-on-a-slow-link", "four-in-a-small-buffer", "path-step"),
    *("crowd-32-on-1m", "many-addresses-50", "hosts-3-late-land", "few-packets"),
]


def misses(figures, floors):
    def floored(measure):
        bound = "at_most" if measure.at_least is None else "at_least"
        return replace(measure, **{bound: floors[measure.name]})

    judged = [(floored(each) if each.name in floors else each, value) for each, value in figures]
    return {each.name: value for each, value in judged if not each.is_met_by(value)}


def stale(figures, floors):
    """The floors whose goal is met, or that the figure has left far behind."""
    values = {each.name: (each, value) for each, value in figures}
    return {
        name: values[name][1]
        for name, floor in floors.items()
        if values[name][0].is_met_by(values[name][1])
        or abs(values[name][1] - floor) > MOST_SLACK * floor
    }


def assert_holds(figures, floors):
    assert misses(figures, floors) == {}
    assert stale(figures, floors) == {}, "move these floors, or delete them"


def test_a_floor_is_missed_or_stale():
    use = Measure("use", "use", at_least=90)
    assert misses([(use, 55)], {"use": 57}) and not stale([(use, 55)], {"use": 57})
    assert not misses([(use, 60)], {"use": 57}) and not stale([(use, 60)], {"use": 57})
    assert stale([(use, 80)], {"use": 57}) and stale([(use, 91)], {"use": 88})


@pytest.mark.parametrize("path", CASES, ids=lambda path: path.stem)
def test_in_the_simulator(path):
    runs = [bench.Case.of(api.load(path), seed).figures(program()) for seed in SEEDS]
    medians = [
        (same[0][0], statistics.median(value for _, value in same))
        for same in zip(*runs, strict=True)
    ]
    assert_holds(medians, SIMULATOR_FLOORS.get(path.stem, {}))


@pytest.mark.parametrize("case", dict.fromkeys([*KINDS, *KERNEL_FLOORS]))
def test_in_the_kernel(case, tmp_path):
    experiment = api.load(scenario_path(case)).set({"repeats": 1, "seed": SEEDS[0]})
    (result,) = api.run(experiment, tmp_path, jobs=1, quiet=True)
    values = api.measured(result)
    figures = [(measure, values[measure.name]) for measure in result.measures]
    assert_holds(figures, KERNEL_FLOORS.get(case, {}))
    if case.startswith(("idle", "yield")):
        assert api.metric(result, "stall", "background") < score.STALL_LIMIT_S


def test_whenever_it_starts_beside_a_rival_it_keeps_watch_and_comes_back(tmp_path):
    """Its small window makes it look like one of a crowd, which pauses long and climbs slowly."""
    case = api.load(scenario_path("yield-cubic-geo-first")).set({"repeats": 1, "seed": SEEDS[0]})
    pauses_s = []
    for start_s in range(0, 200, 15):
        late = case.set({"flow.background.start": f"{start_s}s"})
        (result,) = api.run(late, tmp_path, backend="sim", jobs=1, quiet=True)
        assert api.measured(result)["back"] > 65, start_s
        pauses_s.append(api.metric(result, "stall", "background", 220, 240))
    assert statistics.median(pauses_s) < 4


def test_flows_whose_trains_are_never_timed_still_give_way(tmp_path):
    background = {"cc": "flower", "count": 5, "start": "10s", "stagger": "2s", "initial_window": 2}
    document = {
        "duration": "80s",
        "link": {"rate": "10Mbit", "delay": "10ms", "buffer": "0.2 BDP"},
        "flow": [background, {"cc": "reno", "count": 5}],
    }
    (result,) = api.run(api.Experiment(document), tmp_path, jobs=1, quiet=True)
    assert api.metric(result, "share", "flower", 40, 80) < 25


def test_each_of_a_crowd_keeps_the_least_speed_that_apache_asks_for(tmp_path):
    """Apache goes by the mean since the request began, so these begin beside the rival.

    It allows 20 s on top, and 10 in Debian's configuration.
    """
    case = api.load(scenario_path("rival-32-beside-cubic-land"))
    case = case.set({"flow.background.start": "80s"})
    (result,) = api.run(case.set({"repeats": 1, "seed": SEEDS[0]}), tmp_path, jobs=1, quiet=True)
    for flow in result.select(["background"]):
        for to_s in range(120, 241, 5):
            use = api.metric(result, "use", flow["name"], flow["start_s"], to_s)
            seconds = to_s - flow["start_s"]
            sent_bytes = use / 100 * 9.65e6 / 8 * seconds
            assert sent_bytes >= 500 * (seconds - 10), (flow["name"], to_s)


def test_under_fq_it_finds_a_policers_rate(tmp_path):
    case = api.load(scenario_path("reported-policer-2m")).set({"repeats": 1, "link.fq": True})
    (result,) = api.run(case, tmp_path, jobs=1, quiet=True)
    assert api.measured(result)["use"] > 80


def test_a_sender_that_pauses_comes_back_paced(tmp_path):
    """The pause is too short for an idle restart, so the whole window is open at once."""
    document = {
        "duration": "60s",
        "link": {"preset": "geo"},
        "flow": [{"cc": "flower", "chunk": "20MB", "pause": "10ms"}],
    }
    (result,) = api.run(api.Experiment(document), tmp_path, jobs=1, quiet=True)
    assert 80 < api.metric(result, "use", None, 10) < 99
    assert api.metric(result, "peak") < 50


@pytest.mark.parametrize("target_ms", [3, 30])
def test_target_ms_sets_the_queue(target_ms, tmp_path):
    document = {
        "duration": "40s",
        "link": {"preset": "geo"},
        "flow": [{"cc": "flower"}],
        "parameters": {"tcp_flower": {"target_ms": target_ms}},
    }
    (result,) = api.run(api.Experiment(document), tmp_path, jobs=1, quiet=True)
    assert api.metric(result, "q50", None, 20, 40) == pytest.approx(target_ms, abs=2)
