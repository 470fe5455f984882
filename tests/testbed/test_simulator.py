# SPDX-License-Identifier: GPL-2.0-only
"""The simulator, and the tables that it must not write."""

import subprocess

import pytest

from testbed import api
from testbed.guest import ROOT
from testbed.sim import bench, program
from testbed.suites import publish, score
from tests.ablation.variants import scenario_path


def simulated(case, seed):
    figures = bench.Case.of(api.load(scenario_path(case)), seed).figures(program())
    return {measure.name: value for measure, value in figures}


def run(tool, *words):
    command = [ROOT / "scripts" / tool, *words]
    return subprocess.run(command, capture_output=True, text=True, check=False)


def test_the_seed_decides_a_run():
    assert simulated("twin-umts-up", 1) == simulated("twin-umts-up", 1)
    assert simulated("twin-umts-up", 1) != simulated("twin-umts-up", 2)


def test_it_agrees_with_the_kernel_whose_figures_go_into_the_page(tmp_path):
    (case,) = score.cases(["flower"], ["yield-cubic-geo"])
    results = api.run(case.set({"repeats": 1, "seed": 11}), tmp_path, jobs=1, quiet=True)
    assert simulated("yield-cubic-geo", 11) == pytest.approx(api.measured(results[0]), abs=10)

    page = tmp_path / "page.md"
    page.write_text("Before\n<!-- begin score -->\nstale\n<!-- end score -->\nAfter\n")
    publish.write(page, "score", results, score.totals)
    text = page.read_text()
    assert "| yield-cubic-geo | kept ≥ 97, back ≥ 80 | **" in text
    assert "1 of 1 cases met" in text
    assert "stale" not in text and text.startswith("Before") and text.endswith("After\n")


@pytest.mark.parametrize(
    ("words", "complaint"),
    [
        (["score", "--backend", "sim", "--write-docs"], "--write-docs needs the whole"),
        (["score", "--case", "idle", "--write-docs"], "--write-docs needs the whole"),
        (["field", "--write-docs"], "add --traces"),
        (["run", "--flow", "ledbat", "--backend", "sim"], "ledbat"),
        (["run", "--flow", "flower", "--set", "link.ecn=true", "--backend", "sim"], "link.ecn"),
    ],
)
def test_refusals(words, complaint, tmp_path):
    done = run("testbed", *words, "-o", tmp_path)
    assert done.returncode == 2
    assert complaint in done.stderr
