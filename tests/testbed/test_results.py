# SPDX-License-Identifier: GPL-2.0-only
"""Metrics, tables and plots, from made-up results whose right figures are known."""

import csv
import io
import json
import math

import pytest
from dumbbell import cli, made_up

from testbed import api
from testbed.report import plots, tables
from testbed.run.backends import Backend

# 15 Mbit/s carries 14.48 Mbit/s of payload.
CONTEST = {
    "duration": "100s",
    "link": {"rate": "15Mbit", "rtt": "100ms"},
    "flow": [{"name": "a", "cc": "reno"}, {"name": "b", "cc": "cubic", "start": "50s"}],
    "measure": {"goodput": {"flows": "a", "at_least": "2Mbit"}, "q95": {}},
}


def jobs(**changes):
    return api.Experiment(CONTEST | changes).jobs(Backend())


def swept(folder=None, **changes):
    """Flow a gets as many Mbit/s as the seed, or twice that with vegas."""
    sweep = {"flow.a.cc": ["reno", "vegas"], "link.buffer": ["1BDP", "2BDP"]}
    results = []
    for job in jobs(repeats=3, sweep=sweep, **changes):
        rate = job.scenario.seed * (2 if "vegas" in job.controllers else 1)
        results.append(made_up(job, lambda *_, rate=rate: rate, lambda second: 7, folder))
    return results


@pytest.mark.parametrize(
    ("name", "flows", "from_s", "expected"),
    [
        ("goodput", "a", 0, 3.62),
        ("goodput", "b", 0, 5.43),
        ("use", "a", 0, 25),
        ("use", None, 50, 100),
        ("share", "a", 50, 25),
        ("jain", None, 50, 80),
        ("least", None, 50, 50),
        ("qmean", None, 0, 50.5),
        ("q50", None, 0, 50),
        ("q95", None, 0, 95),
        ("peak", None, 0, 100),
        ("queue", None, 0, 2),
        ("window", "b", 0, 74),
    ],
)
def test_metric(name, flows, from_s, expected):
    run = made_up(jobs()[0], lambda flow, _: {"a": 3.62, "b": 10.86}[flow], lambda s: s + 1)
    assert api.metric(run, name, flows, from_s) == pytest.approx(expected)


def test_use_follows_a_change_of_rate():
    (job,) = jobs(change=[{"at": "20s", "rate": "7.5Mbit"}])
    run = made_up(job, lambda _, second: 14.48 if second < 20 else 7.24)
    assert api.metric(run, "use", "a") == pytest.approx(100)


def test_kept_compares_with_the_baseline():
    run = made_up(jobs()[0], lambda *_: 3)
    run.data["baselines"] = {"b": made_up(jobs()[0], lambda *_: 12).data}
    assert api.metric(run, "kept", "b", 50) == pytest.approx(25)


def test_a_stall_counts_only_while_the_flow_is_alone():
    run = made_up(jobs()[0], lambda _, second: 1 if second >= 15 else 14)
    assert api.metric(run, "stall", "a") == 35


def test_no_figure_meets_no_goal():
    (job,) = jobs(measure={"completion": {"at_most": "1s"}})
    assert "- MISSES <= 1" in tables.text_table([made_up(job, lambda *_: 1)])


@pytest.mark.parametrize(("count", "t"), [(2, 12.706), (3, 4.303), (6, 2.571), (31, 2.042)])
def test_interval_is_students(count, t):
    deviation = math.sqrt(count * (count + 1) / 12)
    expected = (count - 1) / 2, t * deviation / math.sqrt(count)
    assert api.interval(range(count)) == pytest.approx(expected, rel=1e-3)


def test_table_and_csv_come_from_the_files(tmp_path):
    swept(tmp_path)
    heading, *rows = cli("table", ".", cwd=tmp_path).stdout.splitlines()
    assert heading.split()[:4] == ["scenario", "flow.a.cc", "link.buffer", "runs"]
    assert " ".join(rows[2].split()[1:]).startswith("vegas 1BDP 3 4.00 [2.00, 6.00] meets >= 2")
    first = next(csv.DictReader(io.StringIO(cli("table", "--csv", ".", cwd=tmp_path).stdout)))
    columns = ("flow.a.cc", "measure", "median", "ci95", "met")
    assert [first[key] for key in columns] == ["reno", "goodput", "2", "2.48414", "true"]


def test_results_of_other_places_are_not_pooled():
    here, there = (made_up(job, lambda *_: 1) for job in jobs(repeats=2))
    there.data["place"] = "host"
    rows = [line.split()[1:3] for line in tables.text_table([here, there]).splitlines()]
    assert rows == [["place", "runs"], ["uml", "1"], ["host", "1"]]


def test_a_name_stays_text(tmp_path):
    name = '=1+1,"$\\x$"/../<b>\x1b'
    results = swept(tmp_path, name=name)
    assert list(csv.reader(io.StringIO(tables.csv_table(results))))[1][0] == f"'{name}"
    assert "\x1b" not in tables.text_table(results)
    (path,) = plots.write(results, ["tradeoff"], tmp_path, "svg")
    assert path.parent == tmp_path and "<b>" not in path.read_text()
    assert len(list(tmp_path.glob("*.json"))) == len(results)


@pytest.mark.parametrize(
    ("spoil", "complaint"),
    [
        (lambda text: text[:1000], "not a result"),
        (lambda text: "[]", "not a result"),
        (lambda text: json.dumps(json.loads(text) | {"flows": 3}), "not a result"),
        (lambda text: text.replace('"format":1', '"format":2'), "reads results of format 1"),
    ],
)
def test_a_bad_result_file_is_named(spoil, complaint, tmp_path):
    made_up(jobs()[0], lambda *_: 1, folder=tmp_path)
    (path,) = tmp_path.iterdir()
    path.write_text(spoil(path.read_text()))
    with pytest.raises(api.ScenarioError, match=f"{path}: .*{complaint}"):
        api.load_results([tmp_path])


def test_plot_over_time_has_delay_beneath_throughput():
    run = made_up(jobs()[0], lambda flow, _: {"a": 3, "b": 9}[flow], lambda second: 7)
    above, below = plots.time_figure(run).axes
    ends = {line.get_label(): line.get_ydata()[-1] for line in above.lines}
    assert ends == pytest.approx({"a (reno)": 3, "b (cubic)": 9, "link": 14.48})
    assert list(below.lines[0].get_ydata()) == pytest.approx([7] * 100)


def test_plot_of_the_estimate_beside_the_true_queue():
    run = made_up(jobs()[0], lambda *_: 1)
    run.flow("a")["trace"] = {"time_s": [1, 2], "qdelay_us": [1500, 2500], "cwnd": [2, 3]}
    above, below = plots.estimate_figure(run).axes
    assert list(above.lines[0].get_ydata()) == [1.5, 2.5]
    assert above.collections[0].get_paths()[0].vertices[:, 1].max() == pytest.approx(1.6)
    assert list(below.lines[0].get_ydata()) == [2, 3]


def test_plots_of_a_sweep_have_intervals():
    groups = api.group(swept())
    marks = {bars.get_label(): bars for bars in plots.tradeoff_figure(groups).axes[0].containers}
    assert list(marks["vegas, 1BDP"].lines[0].get_xydata()[0]) == pytest.approx([7, 4])
    reno, vegas = plots.sweep_figure(groups).axes[0].containers
    assert list(vegas.lines[0].get_ydata()) == pytest.approx([4, 4])
    bar = reno.lines[2][0].get_segments()[0][:, 1]
    assert list(bar) == pytest.approx([2 - 2.484, 2 + 2.484], abs=1e-3)


def test_plot_command(tmp_path):
    swept(tmp_path)
    written = cli("plot", ".", "--kind", "sweep,tradeoff", "-o", "to", cwd=tmp_path).stdout.split()
    assert written == ["to/scenario-sweep.png", "to/scenario-tradeoff.png"]
    assert (tmp_path / written[0]).read_bytes().startswith(b"\x89PNG")
