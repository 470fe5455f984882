# SPDX-License-Identifier: GPL-2.0-only
"""The cases of scripts/clocks.  One of each kind is quick, and the others are long."""

import pytest

from testbed.api import Experiment, metric, run
from tests.clocks.cases import CASES, verdicts
from tests.clocks.clock import Clock
from tests.clocks.estimates import Estimate
from tests.selftests.lib.controllers import CONTROLLERS, ROUND_TRIP_CONTROLLERS

QUICK = ("tick-4000us", "wrap-sign", "jump-back-2s", "frozen-later", "lie-hiding-later-land")
WRAP_S = 2**32 / 1e6


@pytest.fixture(scope="module")
def out(tmp_path_factory):
    """Shared, so that a yardstick runs once."""
    return tmp_path_factory.mktemp("clocks")


def verdict(case, controller, out):
    ((figures, faults),) = verdicts([(case, controller)], out, jobs=1, quiet=True)
    return dict(zip(case.HEADINGS, figures, strict=True)), faults


@pytest.mark.parametrize(
    "name", [pytest.param(name, marks=[] if name in QUICK else pytest.mark.long) for name in CASES]
)
def test_flower(name, out):
    figures, faults = verdict(CASES[name], "flower", out)
    assert not faults, figures


def test_the_router_changes_the_clock_and_the_judge_notices(out):
    """RFC 6817 takes drift for queue: 200 ppm for two minutes, less the tick that it allows."""
    figures, faults = verdict(Estimate("drift", Clock(drift_ppm=200)), "ledbat", out)
    assert 18 < figures["worst"] < 28
    assert faults


def test_hiding_fools_the_rfcs_estimator(out):
    figures, _ = verdict(CASES["lie-hiding-land"], "ledbat", out)
    assert figures["use (%)"] > 30


@pytest.mark.parametrize("controller", CONTROLLERS)
def test_our_own_microseconds_wrap(controller, out):
    """The run begins 60 s before the guest's clock passes 2^32 µs."""
    scenario = {
        "name": f"wrap-{controller}",
        "duration": "100s",
        "link": {"rate": "2Mbit", "rtt": "100ms", "buffer": "500ms"},
        "flow": [{"name": "background", "cc": controller}],
        "setup": {"sender": f"sleep $(({WRAP_S:.0f} - 60 - $(cut -d. -f1 /proc/uptime)))"},
    }
    (result,) = run(Experiment(scenario), out, jobs=1, quiet=True)
    trace = result.flow("background")["trace"]
    modes = {mode for at_s, mode in zip(trace["time_s"], trace["mode"], strict=True) if at_s > 30}
    assert modes == {"rtt" if controller in ROUND_TRIP_CONTROLLERS else "owd"}
    for name, tolerance in (("use", 10), ("q95", 15)):
        before, after = (metric(result, name, None, *span) for span in ((20, 55), (55, 100)))
        assert after == pytest.approx(before, abs=tolerance), name
