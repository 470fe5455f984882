# SPDX-License-Identifier: GPL-2.0-only
"""Plots show each flow against its own direction of the link, and go to the right folder."""

import pytest
from dumbbell import cli, made_up

from testbed import api
from testbed.report import plots
from testbed.run.backends import Backend

# 15 Mbit/s carries 14.48 Mbit/s of payload, and 1.5 a tenth of that.
LINK = {"rate": "15Mbit", "rtt": "100ms", "reverse": {"rate": "1.5Mbit"}}
UP, DOWN = {"cc": "reno"}, {"cc": "cubic", "direction": "reverse"}


def result_of(*flows, folder=None, **keys):
    document = {"duration": "100s", "link": LINK, "flow": list(flows), **keys}
    return made_up(api.Experiment(document).jobs(Backend())[0], lambda *_: 1, folder=folder)


def lines(run):
    return {line.get_label(): line.get_ydata() for line in plots.time_figure(run).axes[0].lines}


@pytest.mark.parametrize(
    ("flows", "expected"),
    [
        ([DOWN], {"cubic, reverse": 1, "reverse link": 1.448}),
        ([UP, DOWN], {"reno": 1, "cubic, reverse": 1, "link": 14.48, "reverse link": 1.448}),
    ],
)
def test_each_direction_in_use_has_its_capacity(flows, expected):
    ends = {label: values[-1] for label, values in lines(result_of(*flows)).items()}
    assert ends == pytest.approx(expected)


def test_the_capacity_follows_a_change():
    change = {"at": "50s", "direction": "reverse", "rate": "3Mbit"}
    rates = lines(result_of(DOWN, change=[change]))["reverse link"]
    assert (rates[0], rates[-1]) == pytest.approx((1.448, 2.896))


def test_a_reverse_flow_is_drawn_beside_the_reverse_queue():
    run = result_of(DOWN)
    run.data["probe"] |= {"time_s": [], "delay_s": []}
    run.data["queues"]["reverse"] = run.data["queues"]["forward"]  # 3000 bytes
    run.flow("cubic")["trace"] = {"time_s": [1], "qdelay_us": [15_000], "cwnd": [2]}
    assert max(plots.time_figure(run).axes[1].lines[0].get_ydata()) == pytest.approx(16)
    (queue,) = plots.estimate_figure(run).axes[0].collections
    assert queue.get_paths()[0].vertices[:, 1].max() == pytest.approx(16)


def test_each_folder_gets_its_own_plots_and_none_is_overwritten(tmp_path):
    result_of(UP, folder=tmp_path / "a")
    result_of(DOWN, folder=tmp_path / "b")
    for options, counts in ([], {"a": 1, "b": 1}), (["-o", "both"], {"a": 1, "both": 2}):
        cli("plot", "a", "b", "--format", "svg", *options, cwd=tmp_path)
        assert {name: len(list(tmp_path.glob(f"{name}/*.svg"))) for name in counts} == counts
    first, second = (path.read_text() for path in sorted(tmp_path.glob("?/*.svg")))
    assert "reverse link" in second and "reverse link" not in first
