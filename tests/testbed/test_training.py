# SPDX-License-Identifier: GPL-2.0-only
"""scripts/train, its links, and the tables that it has written."""

import random
import subprocess
from dataclasses import replace

import pytest

from testbed.guest import ROOT
from testbed.run.backends import Backend
from testbed.sim import links, printing, program, train
from testbed.sim.bench import Case
from testbed.sim.cost import cost
from testbed.sim.tables import PLACES, TABLES
from testbed.spec.scenario import Measure

SHIPPED = printing.shipped()


def test_the_header_and_the_design_page_have_the_same_tables():
    assert (ROOT / printing.HEADER).read_text() == printing.header(SHIPPED)
    assert printing.page(SHIPPED) in printing.PAGE.read_text()


@pytest.mark.parametrize("index", range(len(TABLES)), ids=[table.name for table in TABLES])
def test_a_table_keeps_its_slopes_bounds_and_fixed_cells(index):
    table, dice = TABLES[index], random.Random(1)
    shaken = train.moved(SHIPPED, [train.random_change(dice) for _ in TABLES], 20)
    for cells in (table.start, SHIPPED[index], shaken[index]):
        for r, c in PLACES:
            assert table.bounds[0] <= cells[r][c] <= table.bounds[1]
            assert not r or (cells[r][c] - cells[r - 1][c]) * table.slopes[0] >= 0
            assert not c or (cells[r][c] - cells[r][c - 1]) * table.slopes[1] >= 0
        assert all(cells[r][c] == table.start[r][c] for r, c in table.fixed)


def test_the_links_are_of_every_kind_in_both_directions_and_can_run():
    drawn = [links.experiment(1, number) for number in range(5 * len(links.KINDS))]
    for link in drawn:
        (job,) = link.jobs(Backend.choose("sim"))
        job.check()
        assert all(measure.has_goal for measure in job.scenario.measures)
    assert {link.name.partition("-")[0] for link in drawn} == {name for name, _ in links.KINDS}
    flows = [flow for link in drawn for flow in link.values["flow"]]
    assert {flow.get("host") for flow in flows} == {None, "ours", "separate"}
    assert {flow.get("receiver") for flow in flows} == {None, "flower"}
    assert drawn[3].values == links.experiment(1, 3).values != links.experiment(2, 3).values


def test_harm_costs_more_than_idle_capacity_and_a_miss_more_than_a_pass():
    use = Measure("use", "use", (), 0, None, at_least=90)
    kept = replace(use, metric="kept")
    assert cost([(kept, 80)]) > cost([(use, 80)]) > cost([(use, 89)]) > cost([(use, 99)]) > 0


def test_a_try_runs_what_a_build_with_its_tables_would(tmp_path):
    case = Case.of(links.experiment(1, 0), 1)
    binary = train.build_for_training(tmp_path)
    others = train.moved(SHIPPED, [train.random_change(random.Random(1)) for _ in TABLES], 3)
    assert case.figures(binary, train.environment(SHIPPED)) == case.figures(program())
    assert case.figures(binary, train.environment(others)) != case.figures(program())


def test_the_tables_move_towards_the_better_try():
    start = [table.start for table in TABLES]
    up = [[[1.0] * 4] * 4 for _ in TABLES]
    assert train.improved(start, [(up, 0.1, 0.2)], 1)[0][0][0] > start[0][0][0]
    assert train.improved(start, [(up, 0.2, 0.1)], 1)[0][0][0] < start[0][0][0]


def test_a_search_that_was_stopped_goes_on_to_the_same_tables(tmp_path, monkeypatch, capsys):
    monkeypatch.setattr(links, "KINDS", links.KINDS[:2])
    whole = train.search(1, 3, tmp_path / "whole")
    improved = train.improved

    def stop_in_the_last(tables, tries, pace):
        if pace < 0.5:
            raise KeyboardInterrupt
        return improved(tables, tries, pace)

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(train, "improved", stop_in_the_last)
        train.search(1, 3, tmp_path / "stopped")
    capsys.readouterr()
    assert train.search(1, 3, tmp_path / "stopped") == whole != [table.start for table in TABLES]
    assert capsys.readouterr().out.count("generation") == 1


@pytest.mark.long
def test_one_command_reproduces_the_tables_that_ship(tmp_path):
    subprocess.run([ROOT / "scripts/train", "-o", tmp_path], check=True)
    assert (tmp_path / "tables.h").read_text() == (ROOT / printing.HEADER).read_text()
