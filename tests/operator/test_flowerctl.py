# SPDX-License-Identifier: GPL-2.0-only
"""flowerctl on stock kernels.  The checks are in inside/."""

import pytest
from boots import run_checks
from programs import flowerctl

from testbed.guest import Guest, build_modules, get_kernel


@pytest.mark.parametrize("kernel", ["6.1", "6.12"])
def test_run(subtests, tmp_path, kernel):
    run_checks(subtests, "run", Guest(kernel=kernel, modules="auto", out=tmp_path))


def test_forms(subtests, tmp_path):
    """test_one_file has 6.12."""
    run_checks(subtests, "forms", Guest(kernel="6.1", modules="auto", out=tmp_path))


def test_a_kernel_that_has_neither_form():
    result = Guest(modules="none").run([flowerctl(), "run", "echo", "ran"])
    assert (result.status, result.stdout, result.stderr.count("\n")) == (125, "", 1)
    assert "cannot run in BPF: this kernel has no " in result.stderr


def test_doctor(subtests, tmp_path):
    (other,) = [ko for ko in build_modules(get_kernel("6.12")) if ko.stem == "tcp_flower"]
    env = {"MODULE_FOR_6_12": str(other)}
    run_checks(subtests, "doctor", Guest(kernel="6.1", modules="auto", out=tmp_path, env=env))
