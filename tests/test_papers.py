# SPDX-License-Identifier: GPL-2.0-only
"""Each paper's main claim in one or two runs, and scripts/papers itself."""

import math
import signal
import subprocess

import pytest

from papers import fledbat, gain, report, rossi
from papers.catalogue import STUDIES
from papers.claims import Claim, near
from papers.study import SCENARIOS
from testbed import api
from testbed.api import measured
from testbed.guest import ROOT
from testbed.run.backends import Backend

each_study = pytest.mark.parametrize("study", STUDIES.values(), ids=STUDIES)


@pytest.fixture
def run(tmp_path):
    def one_run(name, changes=None, **point):
        experiment = STUDIES[name].experiment(point).set(changes or {})
        return api.run(experiment, tmp_path, jobs=1, quiet=True)[0]

    return one_run


def papers(*words):
    return subprocess.run([ROOT / "scripts/papers", *words], capture_output=True, text=True)


@pytest.mark.long
def test_thesis_ledbat_fails_to_yield_with_a_buffer_near_its_target(run):
    point = {"rival": "reno", "buffer": "1.1 BDP", "decrease_gain": 1}
    assert measured(run("regions", target_ms=100, **point))["share"] > 40
    assert measured(run("regions", target_ms=25, **point))["share"] < 5


@pytest.mark.long
def test_flower_yields_where_ledbat_does_not(run):
    point = {"rival": "reno", "delay": "50ms", "buffer": "0.6 BDP"}
    assert measured(run("five-on-five", background="ledbat", **point))["share"] > 35
    assert measured(run("five-on-five", background="flower_paper", **point))["share"] < 20


@pytest.mark.long
def test_rossi_slow_start_cures_the_latecomer(run):
    point = {"first": "ledbat", "link": "10 Mbit/s", "gap": "10 s"}
    without, with_it = (
        run("rossi-table", {"duration": "60s"}, slow_start=choice, **point)
        for choice in ("without", "with")
    )
    assert rossi.jain(without) < 75
    assert rossi.jain(with_it) > 90


@pytest.mark.long
def test_fledbat_shares_at_its_equilibrium_queue(run):
    figures = measured(run("fledbat-queue"))
    assert figures["queue"] == pytest.approx(fledbat.equilibrium(0.1), rel=0.2)
    assert figures["jain"] > 98
    assert figures["use"] > 98


@pytest.mark.long
def test_a_dynamic_gain_is_steady_where_a_high_one_swings(run):
    shorter = {"duration": "35s", "measure.goodput.from": "25s"}
    fixed, dynamic = (run("gain-udp", shorter, gain=g, available=205) for g in (800, gain.DYNAMIC))
    assert gain.steady_s(dynamic) < 3
    assert gain.throughput(fixed) < 95
    assert gain.throughput(dynamic) > 98
    assert gain.deviation(dynamic) < gain.deviation(fixed) / 4


def test_the_fluid_model_settles_at_equation_9():
    _, queue, *rates = fledbat.fluid_model(0.1, [0, 2], 30)[-1]
    assert queue == pytest.approx(30.83, abs=0.05)
    assert rates == pytest.approx([fledbat.CAPACITY / 2] * 2, rel=0.001)


def test_every_scenario_file_has_its_study():
    assert {path.stem for path in SCENARIOS.iterdir()} == set(STUDIES)


@each_study
def test_the_default_is_a_part_of_the_papers_grid(study):
    for part in study.thinned:
        for axis, values in part.values.items():
            assert set(values if isinstance(values, list) else [values]) <= set(study.axes[axis])
    assert 0 < study.count(full=False) <= study.count(full=True)


@each_study
def test_the_scenarios_are_valid(study):
    backend = Backend.choose("uml", None)
    for full in (False, True):
        plan = study.plan(full)
        for point, _ in plan[:: 1 + len(plan) // 50]:
            (job,) = study.experiment(point, full=full).jobs(backend)
            job.check()


def test_the_manual_lists_every_study():
    manual = (ROOT / "docs/results/papers.md").read_text()
    assert [name for name in STUDIES if f"| `{name}` |" not in manual] == []


@pytest.mark.parametrize(
    ("claim", "agrees"),
    [
        (near("", 50, [51, 54], "%"), True),
        (near("", 50, [53, 54], "%"), False),
        (near("", 10, [7.9], "s"), False),
        (near("", 10, [math.inf, 10], "s"), False),
        (Claim("", "", [math.nan], "%", most=20), False),
        (Claim("", "", [1, 30], "%", most=20), True),
        (Claim("", "", [1, 30], "%", most=20, points=[1, 30]), False),
    ],
)
def test_the_rule_of_agreement(claim, agrees):
    assert claim.agrees == agrees


def test_a_cause_is_given_only_where_we_differ():
    claims = [
        near("a <b>", 50, [50], "%").because("unused"),
        near("c", 50, [60, 62], "%").because("the cause"),
        near("d", 50, [60], "%"),
    ]
    sections = [report.Section(STUDIES["aqm"], claims)]
    page, table = report.html(sections, full=False), report.markdown(sections)
    assert "a &lt;b&gt;" in page
    assert "1 of 3" in page
    for text in (page, table):
        assert "unused" not in text
        assert all(part in text for part in ("61.0 ± 12.7 %", "no (1)", "the cause", "not known"))


def test_a_full_run_resumes_and_reports(tmp_path):
    words = ["--only", "fledbat-queue", "--full", "--jobs", "1", "--out", str(tmp_path)]
    command = [ROOT / "scripts/papers", *words]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as first:
        next(line for line in first.stderr if line.startswith("[1/10"))
        first.send_signal(signal.SIGTERM)
        first.stderr.read()  # closing the pipe while it writes would end it with SIGPIPE
    assert first.returncode == 128 + signal.SIGTERM
    kept = {path: path.stat().st_mtime_ns for path in tmp_path.glob("full/*/*.json")}
    assert 0 < len(kept) < 10
    assert "not run" in papers(*words, "--report-only").stdout

    done = papers(*words)
    assert done.returncode == 0, done.stderr
    assert f"{len(kept)} already done" in done.stderr
    assert kept == {path: path.stat().st_mtime_ns for path in kept}
    assert "| `fledbat-queue` | Mean queue | 30.8 packets |" in done.stdout
    page = (tmp_path / "full/fledbat-queue.html").read_text()
    assert all(part in page for part in ("3 of 3", "data:image/png", "The whole grid: 10 runs"))


@pytest.mark.parametrize(
    ("words", "hint"),
    [(["--only", "crowd,rossi-tabel"], "rossi-table"), (["--only", ","], "--list")],
)
def test_a_wrong_name_is_refused_before_anything_runs(words, hint, tmp_path):
    done = papers(*words, "--out", str(tmp_path / "out"))
    assert done.returncode == 2
    assert hint in done.stderr
    assert not (tmp_path / "out").exists()
