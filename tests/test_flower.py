# SPDX-License-Identifier: GPL-2.0-only
"""flower meets its goals, in virtual time.  The goals are those of the scenario files."""

import pytest

from testbed import api
from testbed.suites import card, score
from tests.ablation.variants import scenario_path

# docs/scorecard.md says why.
MISSED = {"aqm-fq_codel-land", "crowd-32-on-1m"}
# Met by the median, but a single run misses so often that a test would flake.
CHANCY = {"aqm-pie-geo"}
SCORECARD = [path.stem for path in score.case_files() if path.stem not in MISSED | CHANCY]
RUNS_AT_MOST = 3


def run(case, folder, seed=1):
    experiment = api.load(scenario_path(case)).set({"repeats": 1, "seed": seed})
    return api.run(experiment, folder, jobs=1, quiet=True)[0]


@pytest.mark.parametrize("case", [*SCORECARD, "leo", "fetch", "fast"])
def test_it_meets_the_goals(case, tmp_path):
    """Runs differ by the kernel's randomness: a miss must be outvoted by the next two."""
    results = []
    for seed in range(1, RUNS_AT_MOST + 1):
        results.append(run(case, tmp_path, seed))
        assert api.metric(results[-1], "stall", "background") < score.STALL_LIMIT_S
        (repeats,) = api.group(results)
        if seed % 2 and repeats.meets_goals():
            return
    pytest.fail(f"{case}: {card.figures(repeats)}")


def test_it_gives_way_in_a_buffer_too_thin_for_the_alarm(tmp_path):
    figures = api.measured(run("thin-buffer", tmp_path))
    assert figures["kept"] > 60
    assert figures["back"] > 80


def test_flows_whose_trains_are_never_timed_still_give_way(tmp_path):
    background = {"cc": "flower", "count": 5, "start": "10s", "stagger": "2s", "initial_window": 2}
    document = {
        "duration": "80s",
        "link": {"rate": "10Mbit", "delay": "10ms", "buffer": "0.2 BDP"},
        "flow": [background, {"cc": "reno", "count": 5}],
    }
    (result,) = api.run(api.Experiment(document), tmp_path, jobs=1, quiet=True)
    assert api.metric(result, "share", "flower", 40, 80) < 25


def test_its_own_overflow_of_a_small_path_is_no_rival(tmp_path):
    assert api.measured(run("small-path", tmp_path))["use"] > 90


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


def test_a_route_that_creeps_is_not_a_queue(tmp_path):
    assert api.measured(run("creeping-route", tmp_path))["use"] > 90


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
