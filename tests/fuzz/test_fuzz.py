# SPDX-License-Identifier: GPL-2.0-only
"""Drive each controller's core with libFuzzer.  FUZZ_RUNS and FUZZ_SEED make it go further."""

import base64
import os
import tomllib
from pathlib import Path

import pytest

from tests.selftests.lib.controllers import CONTROLLERS
from tests.unit.toolchain import TIMEOUT_S, build, run

HERE = Path(__file__).parent
RUNS = int(os.environ.get("FUZZ_RUNS", "30000"))
SEED = int(os.environ.get("FUZZ_SEED", "1"))
KNOWN_INPUTS = tomllib.loads((HERE / "flower_inputs.toml").read_text())

# Comparisons and the stack's depth feed addresses to the search, which no seed fixes.
SEARCH_FLAGS = [f"-I{HERE}", "-fno-sanitize-coverage=trace-cmp,stack-depth"]
FLAGS = [
    "-g",
    "-O1",
    "-Werror",
    "-fsanitize=fuzzer,undefined,unsigned-integer-overflow,implicit-integer-truncation",
    f"-fsanitize-ignorelist={HERE / 'modular.txt'}",
    *SEARCH_FLAGS,
]
# A receiver's sequence numbers and clocks wrap nearly everywhere.
RECEIVER_FLAGS = ["-fno-sanitize=unsigned-integer-overflow,implicit-integer-truncation"]


def options(folder):
    search = [f"-runs={RUNS}", f"-seed={SEED}", "-max_len=400", "-len_control=0"]
    return [*search, f"-artifact_prefix={folder}/", "-verbosity=0", "-print_final_stats=1"]


def fuzz(target, folder, driver=(HERE / "driver.c",), flags=()):
    command = [build([target, *driver], folder, [*FLAGS, *flags]), *options(folder)]
    return run(command, TIMEOUT_S + RUNS / 100, UBSAN_OPTIONS="print_stacktrace=1")


@pytest.mark.parametrize("name", CONTROLLERS)
def test_no_input_breaks(name, tmp_path):
    result = fuzz(HERE / f"fuzz_{name}.c", tmp_path)
    assert result.returncode == 0, result.stdout
    assert f"number_of_executed_units: {RUNS}\n" in result.stdout


@pytest.mark.parametrize("name", KNOWN_INPUTS)
def test_an_input_that_once_broke_flower(name, tmp_path):
    (tmp_path / "input").write_bytes(base64.b64decode(KNOWN_INPUTS[name]))
    program = build([HERE / "fuzz_flower.c", HERE / "driver.c"], tmp_path, FLAGS)
    result = run([program, tmp_path / "input"], TIMEOUT_S)
    assert result.returncode == 0, result.stdout


def test_no_server_breaks_the_receiver(tmp_path):
    result = fuzz(HERE / "fuzz_receiver.c", tmp_path, (), RECEIVER_FLAGS)
    assert result.returncode == 0, result.stdout
    assert f"number_of_executed_units: {RUNS}\n" in result.stdout


BROKEN = """
#include "fuzz.h"
const u32 controller_least_window = WINDOW_UNIT;
void controller_tune(void) {}
void controller_ack(void *state, const struct ack *ack)
{
	struct control *c = state;
	%s;
	window_add(c, STEP_UNIT, WINDOW_UNIT);
}
"""


@pytest.mark.parametrize(
    ("fault", "complaint"),
    [
        ("c->trend_us = 1000 / ack->rtt_us", "division by zero"),
        ("c->round_delivered = ack->acked * ack->rtt_us", "unsigned integer overflow"),
        ("if (details.ecn_echo) { c->window = 0; return; }", "within its bounds"),
        ("c->mode |= details.lost > 9; if (c->mode) return", "grows once the path is calm"),
    ],
    ids=["division", "overflow", "bounds", "stall"],
)
def test_a_broken_controller_is_noticed(fault, complaint, tmp_path):
    target = tmp_path / "broken.c"
    target.write_text(BROKEN % fault)
    result = fuzz(target, tmp_path)
    assert result.returncode != 0
    assert complaint in result.stdout
