# SPDX-License-Identifier: GPL-2.0-only
"""Runs tests/selftests/ in guests.  Each TAP result is a subtest."""

import re

import pytest

from testbed.guest import ROOT, Guest
from tests.selftests.lib.controllers import CONTROLLERS
from tests.tap import check_each, tap_results

SELFTESTS = ROOT / "tests/selftests"
PROGRAMS = sorted(path.name for path in SELFTESTS.glob("*.py"))
KSFT_FAIL, KSFT_SKIP = 1, 4
# The modules share all that depends on the kernel's version, in kernel/.  So on a stock kernel,
# where emulation is slow, each is loaded and carries a transfer, and one or two run every case.
FOR_EVERY_MODULE = "defaults_are_as_described,autoload_by_setsockopt,info_follows_the_transfer"
STOCK_WORDS = {
    "6.1": f"flower,ledbat,{FOR_EVERY_MODULE}",
    "6.12": f"flower,{FOR_EVERY_MODULE}",  # User-Mode Linux has the same source
}


@pytest.mark.parametrize("program", PROGRAMS)
def test_every_case_in_user_mode_linux(program, subtests):
    result = Guest().run([SELFTESTS / program])
    cases = check_each(result.stdout, subtests, result.stderr)
    assert len(cases) > (1 if program == "paths.py" else len(CONTROLLERS)) > 0
    assert bool(result.status) == ("\nnot ok" in result.stdout)


@pytest.mark.parametrize("kernel", STOCK_WORDS)
def test_on_a_stock_kernel(kernel, subtests):
    # In virtual time a busy host changes nothing, and waiting is free.
    guest = Guest(kernel=kernel, icount=0)
    make = ["make", "--silent", "-C", SELFTESTS, "run_tests", f"WORDS={STOCK_WORDS[kernel]}"]
    result = guest.run(make, timeout_s=3600)
    _, *parts = re.split(r"(?m)^# selftests: (.*)\n", result.stdout)
    outputs = dict(zip(parts[::2], parts[1::2], strict=True))
    assert sorted(outputs) == PROGRAMS, result.stderr
    for output in outputs.values():
        assert len(check_each(output, subtests, result.stderr)) > 1
    assert bool(result.status) == ("\nnot ok" in result.stdout)
    assert all(f"transfer {name}\n" in outputs["reporting.py"] for name in CONTROLLERS)
    assert ("microseconds" in outputs["timestamps.py"]) == (kernel == "6.12")


def test_without_the_modules_a_selftest_skips():
    result = Guest(modules="auto").run([SELFTESTS / "selection.py"])
    assert result.status == KSFT_SKIP
    assert "1..0 # SKIP not loaded: tcp_" in result.stdout


def test_a_failed_case_and_a_kernel_warning_are_reported():
    program = (
        "from tests.selftests.lib.ksft import *\n"
        "def warn(): open('/dev/kmsg', 'wb', 0).write(b'<4>trouble\\n')\n"
        "ksft_run([('fine', warn), ('wrong', lambda: ksft_eq(1, 2, 'one'))])"
    )
    result = Guest(modules="none").run(["python3", "-c", program])
    assert result.status == KSFT_FAIL
    assert [result[:2] for result in tap_results(result.stdout)] == [
        ("ok", "fine"),
        ("not ok", "wrong"),
        ("not ok", "clean_kernel_log"),
    ]
