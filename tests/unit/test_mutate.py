# SPDX-License-Identifier: GPL-2.0-only
"""A sample of `make mutate`, and the planter itself."""

import pytest

from tests.unit.faults import faults_in
from tests.unit.mutate import all_faults, harmless, hunt
from tests.unit.plot import programs_for
from tests.unit.toolchain import ROOT, run

SAMPLE, POLICY_SAMPLE = 200, 20


def mutate(*arguments):
    return run([ROOT / "scripts" / "mutate", *arguments], JOBS="1")


@pytest.mark.long
def test_a_sample_of_faults_is_found():
    result = mutate("--sample", str(SAMPLE))
    assert result.returncode == 0, result.stdout
    assert f"{SAMPLE} found, 0 missed" in result.stdout


@pytest.mark.long
def test_most_of_a_sample_of_faults_in_the_policy_are_found():
    result = mutate("--policy", "--sample", str(POLICY_SAMPLE))
    assert result.returncode == 0, result.stdout


def test_each_excuse_names_a_fault():
    assert harmless() - {fault.name for fault in all_faults()} == set()


def test_a_fault_that_no_test_notices_is_reported(capsys):
    names = harmless()
    excused = [fault for fault in all_faults() if fault.name in names]
    fault = min(excused, key=lambda fault: len(programs_for(fault.header)))
    assert hunt([fault]) == 1
    assert fault.name in capsys.readouterr().out


def test_each_kind_of_fault_is_derived(tmp_path):
    header = tmp_path / "h.h"
    header.write_text(
        "static const int t[] = { 7 };\n"
        "static const int u[] = {\n\t-1,\n};\n"
        "static inline void f(int *p)\n{\n\t/* a + b */\n\tif (!*p)\n\t\t*p = min(*p + 1, -9);\n}\n"
    )
    faults = faults_in(header)
    assert {(f.scope.name, f.source[f.edit[0] : f.edit[1]], f.edit[2]) for f in faults} == {
        ("t", "7", "8"),
        ("u", "-1", "0"),
        ("f", "+", "-"),
        ("f", "-", ""),
        ("f", "!", ""),
        ("f", "!*p", "true"),
        ("f", "!*p", "false"),
        ("f", "min(*p + 1, -9)", "(*p + 1)"),
        ("f", "min(*p + 1, -9)", "(-9)"),
        ("f", "*p = min(*p + 1, -9);", ";"),
    }


@pytest.mark.parametrize(
    ("arguments", "complaint"),
    [(["tcp_glue.h"], "none of the core headers"), (["--sample", "0"], "at least 1")],
)
def test_bad_arguments_are_refused(arguments, complaint):
    result = mutate(*arguments)
    assert result.returncode == 2
    assert complaint in result.stdout
