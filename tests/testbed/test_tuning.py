# SPDX-License-Identifier: GPL-2.0-only
"""scripts/tune, its links, and the constants that ship."""

import re
import subprocess
from dataclasses import replace

import pytest

from testbed.guest import ROOT
from testbed.run.backends import Backend
from testbed.sim import links, program, tune
from testbed.sim.bench import Case
from testbed.sim.cost import cost
from testbed.spec.scenario import Measure

TEXT = (ROOT / tune.HEADER).read_text()
SHIPPED = {knob.name: str(knob.start) for knob in tune.knobs()}
START = [knob.first_place for knob in tune.knobs()]


def test_every_range_is_read_and_holds_its_constant():
    assert len(tune.knobs()) == len(re.findall(r"\d\.\.\d+ \*/", TEXT))
    assert tune.header(SHIPPED.values()) == TEXT
    for knob in tune.knobs():
        assert knob.least <= knob.start <= knob.most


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


def test_a_try_runs_what_a_build_with_its_constants_would(tmp_path):
    case = Case.of(links.experiment(1, 0), 1)
    binary = tune.build_for_tuning(tmp_path)
    assert case.figures(binary, SHIPPED) == case.figures(program())
    assert case.figures(binary, tune.environment([0] * len(START))) != case.figures(program())


def test_the_constants_move_towards_the_better_try():
    up = [1.0] * len(START)
    assert tune.improved(START, [(up, 0.1, 0.2)], 1)[0] > START[0]
    assert tune.improved(START, [(up, 0.2, 0.1)], 1)[0] < START[0]


def test_a_search_that_was_stopped_goes_on_to_the_same_constants(tmp_path, monkeypatch, capsys):
    monkeypatch.setattr(links, "KINDS", links.KINDS[:2])
    monkeypatch.setattr(tune.Knob, "settled", tune.Knob.at)
    whole = tune.search(1, 3, tmp_path / "whole")
    improved = tune.improved

    def stop_in_the_last(places, tries, pace):
        if pace < 0.5:
            raise KeyboardInterrupt
        return improved(places, tries, pace)

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(tune, "improved", stop_in_the_last)
        tune.search(1, 3, tmp_path / "stopped")
    capsys.readouterr()
    assert tune.search(1, 3, tmp_path / "stopped") == whole != [k.start for k in tune.knobs()]
    assert capsys.readouterr().out.count("generation") == 1


@pytest.mark.long
def test_the_search_finds_no_better_constants_than_those_that_ship(tmp_path):
    subprocess.run([ROOT / "scripts/tune", "-o", tmp_path], check=True)
    assert (tmp_path / "constants.h").read_text() == TEXT
