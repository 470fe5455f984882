# SPDX-License-Identifier: GPL-2.0-only
"""The meter and the goals of scripts/bench.  The goals themselves are for `make bench`."""

import shutil
import subprocess

import pytest

from testbed.guest import ROOT
from tests.bench.measure import HOOK_GOALS, Cost, goals, measure
from tests.bench.page import PAGE, write_tables
from tests.bench.profiles import describe


def cost(controller, flows, per_gb, per_ack):
    return Cost(controller, flows, 100, 100, 1, per_gb, per_ack, "")


def test_the_meter_counts(monkeypatch):
    monkeypatch.setattr("tests.bench.measure.window_s", lambda flows: 2)
    reno, flower = measure(["reno", "flower"], [1], 5 * 10**6, profile=True)
    assert reno.use > 95
    assert 5 < reno.per_ack < 60 < flower.per_ack
    for each in (reno, flower):
        assert each.acks_per_gb == pytest.approx(1e9 / (2 * 1448), rel=0.3)
        assert 5_000 < each.per_gb / each.acks_per_gb < 100_000
    assert "tcp_ack" in describe(flower)


def test_flows_can_share_a_link(monkeypatch):
    monkeypatch.setattr("tests.bench.measure.window_s", lambda flows: 2)
    (cubic,) = measure(["cubic"], [2], 5 * 10**6, shared=True)
    assert cubic.use == pytest.approx(100, abs=5)


def test_each_goal_can_be_missed():
    rivals = [cost(cc, flows, 100, 200) for cc in ("cubic", "bbr") for flows in (1, 100)]
    good = [cost("flower", 1, 100, 200), cost("flower", 100, 100, 200)]
    bad = [cost("flower", 1, 111, 201), cost("flower", 100, 123, 222)]
    bad[1] = bad[1]._replace(use=89)
    assert [goal.is_met for goal in goals(rivals + good)] == 9 * [True]
    assert [goal.is_met for goal in goals(rivals + bad)] == 9 * [False]


@pytest.mark.parametrize(("per_gb", "is_met"), [(109, True), (111, False)])
def test_a_download_is_held_against_an_untouched_one(per_gb, is_met):
    costs = [cost("cubic", 1, 100, 70), cost("download", 1, per_gb, 70)]
    assert [goal.is_met for goal in goals(costs)] == [True, is_met]


@pytest.mark.parametrize(("per_gb", "is_met"), [(109, True), (111, False)])
def test_bpf_is_held_against_the_module(per_gb, is_met):
    costs = [cost("flower", 1, 100, 70), cost("flower_bpf", 1, per_gb, 70)]
    assert [goal.is_met for goal in goals(costs)] == [True, is_met]


@pytest.mark.parametrize("controller", HOOK_GOALS)
@pytest.mark.parametrize(("per_gb", "is_met"), [(101, True), (103, False)])
def test_counted_traffic_is_held_against_the_same_uncounted(controller, per_gb, is_met):
    costs = [cost("cubic", 1, 100, 70), cost(controller, 1, per_gb, 70)]
    assert [goal.is_met for goal in goals(costs)] == [is_met]


def test_it_writes_its_own_tables_and_no_other(tmp_path):
    page = shutil.copy(PAGE, tmp_path / "cost.md")
    costs = [cost("flower", 1, 7e9, 450), cost("bbr", 1, 8e9, 300), cost("cubic", 1, 7e9, 70)]
    write_tables(costs, shared=True, page=page)
    before, after = page.read_text().split("<!-- begin bench-shared -->")
    assert PAGE.read_text().startswith(before)
    assert "| 1 | `flower` | 100 | 450 | 7000 |" in after
    assert "| per ACK, of bbr's | 1 | 1.50\\* |" in after


@pytest.mark.parametrize(
    "command",
    [
        "bench --flows 0",
        "bench --flows 100 --mbit 11",
        "bench --cc reno --write-docs",
        "bench --downloads --shared",
        "bench --downloads --bpf",
        "downloads --only curl --write-docs",
        "ablate --repeats 0",
        "sight --repeats 0",
        "ablate train --write-docs",
        "clocks no-such-case",
        "clocks frozen --write-docs",
        "papers --only aqm --write-docs",
        "torture --kernel uml",
        "torture --minutes nan",
    ],
)
def test_bad_arguments_are_refused(command):
    script, *arguments = command.split()
    done = subprocess.run([ROOT / "scripts" / script, *arguments], capture_output=True, text=True)
    assert done.returncode == 2
    assert f"scripts/{script}: error:" in done.stderr
