# SPDX-License-Identifier: GPL-2.0-only
"""The switches that scripts/ablate builds flower with."""

import re
import shutil

from testbed import api
from testbed.guest import ROOT
from testbed.guest.errors import run_tool
from tests.ablation import random_links
from tests.ablation.page import PAGE, rows, write_table
from tests.ablation.variants import (
    VARIANTS,
    compiler_flag,
    scenario_path,
    switch,
    switches,
    write_sources,
)


def test_each_switch_has_cases_that_show_it():
    assert {switch(name) for name in VARIANTS} == switches().keys()
    for cases in VARIANTS.values():
        assert cases and all(scenario_path(case).is_file() for case in cases)


def test_each_switch_changes_the_code():
    def code(*flags):
        probe = ROOT / "tests/unit/bpf_probe.c"
        return run_tool("gcc", "-Og", "-Werror", f"-I{ROOT}", *flags, "-S", "-o", "-", probe)

    whole = code()
    assert whole == code("-DFLOWER_WITHOUT=0")
    assert [name for name in VARIANTS if code(compiler_flag(name)) == whole] == []


def test_a_variant_is_the_same_sources_with_a_flag(tmp_path):
    name = next(iter(VARIANTS))
    write_sources(name, tmp_path)
    kbuild = (tmp_path / "Kbuild").read_text()
    assert compiler_flag(name) in kbuild
    assert kbuild.count("\nobj-") == 1
    assert (tmp_path / "tcp_flower.c").read_text() == (ROOT / "tcp_flower.c").read_text()


def test_the_table_has_intervals_and_marks_a_missed_goal(tmp_path):
    case = api.load(scenario_path("idle-dsl-1m-bloated")).set({"repeats": 2})
    experiments = [case, case.set({"flow.background.cc": "reno"}).label(without="all")]
    pair = api.group(api.run(experiments, tmp_path, jobs=1, quiet=True))
    page = shutil.copy(PAGE, tmp_path / "design.md")
    write_table(rows(next(iter(VARIANTS)), "bloated", *pair), 2, page)
    assert "Means of 2 runs" in page.read_text()
    assert re.search(r"\| q95 \| [\d.]+ ± [\d.]+ \| [\d.]+ ± [\d.]+\\\* \|", page.read_text())


def test_on_random_links_a_mechanism_that_matters_shows():
    *_, whole, without = random_links.rows(["noise"], 22, jobs=1)["noise"]
    assert int(without) < int(whole) <= 22
