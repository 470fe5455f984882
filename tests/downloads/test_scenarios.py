# SPDX-License-Identifier: GPL-2.0-only
"""Downloads on the dumbbell.  A seed gives the same run each time."""

import pytest

from testbed import api
from testbed.run.topology import LEFT
from testbed.sim import bench, program
from testbed.spec.scenario import Measure
from testbed.suites import card, score
from tests.ablation.variants import scenario_path
from tests.clocks.clock import Clock
from tests.floors import DOWNLOAD_FLOORS, KERNEL_DOWNLOAD_FLOORS
from tests.test_flower import GENERATED, SEEDS, assert_holds

CLOCKS = {
    "tick-1us": Clock(1),
    "tick-4ms": Clock(4000),
    "tick-10ms": Clock(10_000),
    "tick-100ms": Clock(100_000),
    "fast": Clock(drift_ppm=200),
    "slow": Clock(drift_ppm=-200),
    "wraps": Clock(first_stamp=2**32 - 100_000),
    "jumps": Clock(fault="jump", fault_at_s=100, jump_ms=3_600_000),
    "frozen": Clock(fault="frozen", fault_at_s=100),
    "unaligned": Clock(unaligned=1),
}


def run(document, out):
    (result,) = api.run(api.Experiment(document), out, jobs=1, quiet=True)
    return result


def download(server="cubic", receiver="flower", **more):
    return {"name": "background", "cc": server, "receiver": receiver, **more}


@pytest.mark.parametrize("path", [*score.case_files(), *GENERATED], ids=lambda path: path.stem)
def test_in_the_simulator(path):
    case = bench.Case.of(card.contested(api.load(path), ["flower"], "cubic"), SEEDS[0])
    assert_holds(case.figures(program()), DOWNLOAD_FLOORS.get(path.stem, {}))


def assert_meets(floors, **figures):
    """Each figure is a value and its goal.  Only a queue is better low."""
    bounds = {name: "at_most" if name.startswith("q") else "at_least" for name in figures}
    judged = [
        (Measure(name, name, **{bounds[name]: goal}), value)
        for name, (value, goal) in figures.items()
    ]
    print(figures)
    assert_holds(judged, floors)


def run_on_geo(server, rival, out, use, back):
    case = api.load(scenario_path(f"yield-{rival}-geo")).set({"repeats": 1, "seed": SEEDS[0]})
    (result,) = api.run(card.contested(case, ["flower"], server), out, jobs=1, quiet=True)
    assert_meets(
        KERNEL_DOWNLOAD_FLOORS.get(f"{server}-beside-{rival}", {}),
        use=(api.metric(result, "use", "background", 30, 60), use),
        q95=(api.metric(result, "q95", None, 30, 60), 25),
        kept=(api.measured(result)["kept"], 95),
        back=(api.measured(result)["back"], back),
    )
    return result


@pytest.mark.parametrize("rival", ["cubic", "reno"])
def test_on_geo(rival, tmp_path):
    result = run_on_geo("cubic", rival, tmp_path, use=97, back=80)
    assert api.metric(result, "use", "background", 0, 60) >= 80


def test_on_geo_from_a_bbr_server(tmp_path):
    run_on_geo("bbr", "cubic", tmp_path, use=90, back=70)


@pytest.mark.parametrize("name", CLOCKS)
def test_whatever_the_servers_clock(name, tmp_path):
    """In 300 s a drift of 200 ppm comes to 60 ms."""
    document = {
        "duration": "360s",
        "link": {"rate": "1Mbit", "rtt": "200ms", "buffer": "500ms"},
        "flow": [download(), {"name": "rival", "cc": "cubic", "start": "300s"}],
    }
    result = run(document | CLOCKS[name].scenario_keys(LEFT), tmp_path)
    assert api.metric(result, "use", "background", 200, 300) > 90
    assert api.metric(result, "q50", None, 200, 300) < 50
    assert api.metric(result, "use", "rival", 320) > 85


@pytest.mark.parametrize("name", ["aligned", "unaligned"])
def test_the_servers_stamps_keep_a_slow_way_back_out(name, tmp_path):
    """By round trips, the sawtooth of the upload's queue would drive the download off."""
    way_back = {"rate": "2Mbit", "buffer": "300ms"}
    document = {
        "duration": "60s",
        "link": {"rate": "2Mbit", "rtt": "200ms", "buffer": "300ms", "reverse": way_back},
        "flow": [download(), {"cc": "cubic", "direction": "reverse", "start": "15s"}],
    }
    result = run(document | Clock(unaligned=int(name == "unaligned")).scenario_keys(LEFT), tmp_path)
    assert api.metric(result, "use", "background", 20) > 60


@pytest.mark.parametrize("timestamps", [0, 1])
def test_a_server_that_pauses_is_no_rival(timestamps, tmp_path):
    document = {
        "duration": "60s",
        "link": {"rate": "2Mbit", "rtt": "100ms", "buffer": "1s"},
        "flow": [download(chunk="500kB", pause="500ms")],
        "sysctl": {"sender": {"net.ipv4.tcp_timestamps": timestamps}},
    }
    result = run(document, tmp_path)
    assert api.metric(result, "use", "background", 10) > 60
    assert api.metric(result, "q50", None, 10) < 40


def test_eight_at_once_fill_the_link_and_leave_it(tmp_path):
    document = {
        "duration": "120s",
        "link": {"rate": "4Mbit", "rtt": "600ms"},
        "flow": [download(count=8), {"name": "rival", "cc": "cubic", "start": "60s"}],
    }
    result = run(document, tmp_path)
    assert api.metric(result, "use", "background", 30, 60) > 90
    assert api.metric(result, "q50", None, 30, 60) < 40
    kept = api.metric(result, "use", "rival", 100)
    assert_meets(KERNEL_DOWNLOAD_FLOORS.get("eight", {}), kept=(kept, 90))


def test_ledbatpp_at_the_receiver_holds_its_own_target(tmp_path):
    document = {
        "duration": "60s",
        "link": {"rate": "2Mbit", "rtt": "100ms", "buffer": "1s"},
        "flow": [download(receiver="ledbatpp")],
    }
    result = run(document, tmp_path)
    assert api.metric(result, "use", "background", 10) > 75
    assert 35 < api.metric(result, "q50", None, 10) < 85
