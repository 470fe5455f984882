# SPDX-License-Identifier: GPL-2.0-only
"""The field scorecard and its survey, as instruments."""

import collections
import re
from dataclasses import replace

from dumbbell import cli, made_up

from testbed.run.backends import Backend
from testbed.suites import field, field_survey


def test_there_are_57_cases_and_a_twin_of_each_recorded_one(tmp_path):
    for path in field.case_files(["recorded"]):
        for name in re.findall(r'(?:trace|file) = "(.*?)"', path.read_text()):
            (tmp_path / name).write_text("1\n2\n")
    jobs = [job for case in field.cases(["flower"], [], tmp_path) for job in case.jobs(Backend())]
    measures = {job.name: [replace(m, of_bps=None) for m in job.scenario.measures] for job in jobs}
    twins = [name for name in measures if name.startswith("twin-")]
    assert (len(measures) - len(twins), len(jobs)) == (57, 3 * len(measures))
    assert all(measure.has_goal for each in measures.values() for measure in each)
    assert len(twins) == len(field.case_files(["recorded"]))
    assert all(measures[name] == measures[name.replace("twin", "recorded")] for name in twins)


def test_the_report_has_the_median_and_the_worst():
    (case,) = field.cases(["flower"], ["rough-bucket-land"])
    results = []
    for job in case.jobs(Backend()):
        rate, delay_ms = [(9.6, 9), (0.3, 1), (9.5, 20)][job.repeat - 1]
        results.append(made_up(job, lambda *_, r=rate: r, lambda _, d=delay_ms: d))
        results[-1].data["baselines"] = {"without background": made_up(job, lambda *_: 0).data}
    report = field.report(results, ["rough-bucket-land", "recorded-viasat"])
    assert re.search(r"use >= 95, added <= 15 +met  98.4 / 9.00 +3.11\* / 20.0\*", report)
    assert re.search("recorded-viasat +not run", report)
    assert "flower: 1 of 2 cases met, 1 not run" in report


def test_field_command(tmp_path):
    words = ["field", "--cc", "cubic", "--case", "*-viasat", "--repeats", 1]
    output = cli(*words, cwd=tmp_path).stdout
    assert re.search(r"twin-viasat .* MISS (9\d|10\d)\.\d / \d{4}\.\d\*", output)
    assert "cubic: 0 of 1 cases met, 1 not run; 0 of 1 twins met" in output
    assert "No such file" in cli(*words, "--traces", ".", cwd=tmp_path, status=2).stderr
    assert "not a folder" in cli(*words, "--traces", "x", cwd=tmp_path, status=2).stderr


def test_the_survey_draws_valid_scenarios_of_every_kind():
    drawn = [field_survey.experiment(1, number) for number in range(1, 301)]
    for experiment in drawn:
        (job,) = experiment.jobs(Backend())
        assert all(measure.has_goal for measure in job.scenario.measures)
    words = collections.Counter(w for each in drawn for w in each.values["description"].split())
    kinds = [*field_survey.IMPAIRMENTS, *field_survey.COMPANIES, *field_survey.HABITS, "1x", "16x"]
    assert min(words[kind] for kind in kinds) >= 5
    assert field_survey.experiment(1, 7).values == drawn[6].values
    assert field_survey.experiment(2, 7).values["link"] != drawn[6].values["link"]


def test_survey_command(tmp_path):
    """CUBIC in the background fills the queue."""
    done = cli("survey", "--field", "--cc", "cubic", "--links", "1", cwd=tmp_path)
    assert "cubic: 0 of 1 links meet all their goals" in done.stdout
