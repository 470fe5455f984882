# SPDX-License-Identifier: GPL-2.0-only
"""The tests run all code of the core headers, and take every condition both ways."""

import json
import subprocess
from collections import Counter
from itertools import chain
from pathlib import Path

import pytest

from testbed import api, sim
from testbed.sim import bench
from tests.ablation.variants import VARIANTS, scenario_path, switch, switches
from tests.fuzz import test_fuzz
from tests.unit import simulated
from tests.unit.toolchain import (
    build,
    core_headers,
    own_code_start,
    policy_headers,
    run,
    unit_programs,
)

CODE_REGION = 0
FLAGS = ["-fprofile-instr-generate", "-fcoverage-mapping"]
WITHOUT = """
#include <stdlib.h>
#define FLOWER_WITHOUT without
static int without;
__attribute__((constructor)) static void choose(void) { without = atoi(getenv("WITHOUT")); }
"""


def exported(program, folder):
    """What llvm-cov says of each function, after the runs that have left profiles in `folder`."""
    raws, indexed = list(folder.glob("*.raw")), folder / "profile"
    subprocess.run(["llvm-profdata", "merge", *raws, "-o", indexed], check=True)
    for raw in raws:
        raw.unlink()
    report = subprocess.check_output(["llvm-cov", "export", program, "-instr-profile", indexed])
    return json.loads(report)["data"][0]["functions"]


def profile(source, folder, more=(), flags=(), arguments=()):
    program = build([source, *more], folder, [*FLAGS, *flags])
    result = run([program, *arguments], LLVM_PROFILE_FILE=str(folder / "%m.raw"))
    assert result.returncode == 0, result.stdout
    return exported(program, folder)


def profile_of_the_simulator(folder):
    """With the whole of flower, and then without each mechanism on the cases that show it."""
    (folder / "without.h").write_text(WITHOUT)
    flags = [*FLAGS, "-O2", "-D_GNU_SOURCE", "-w", f"-include{folder}/without.h"]
    program = build(sim.sources(), folder, flags)
    env = {"LLVM_PROFILE_FILE": str(folder / "%m.raw")}
    for check in simulated.checks():
        check(program, env | {"WITHOUT": "0"})
    for name, cases in VARIANTS.items():
        number = list(switches()).index(switch(name)) + 1
        for case in cases:
            bench.Case.of(api.load(scenario_path(case)), 1).figures(
                program, env | {"WITHOUT": str(number)}
            )
    return exported(program, folder)


def profile_of_a_fuzzer(name, folder, *more):
    flags = ["-O1", "-fsanitize=fuzzer", *test_fuzz.SEARCH_FLAGS]
    return profile(test_fuzz.HERE / name, folder, more, flags, test_fuzz.options(folder))


def count_outcomes(profiles):
    """How often each (file, line, column, outcome) came about.

    File number 0 is the function's own.  The others are macros such as min(),
    which the kernel defines for itself; the planted faults test those bounds.
    """
    counts = Counter()
    for function in chain.from_iterable(profiles):
        name = Path(function["filenames"][0]).resolve()
        for line, column, _, _, runs, file, _, kind in function["regions"]:
            if file == 0 and kind == CODE_REGION:
                counts[name, line, column, "run"] += runs
        for line, column, _, _, true, false, file, *_ in function["branches"]:
            if file == 0:
                counts[name, line, column, "true"] += true
                counts[name, line, column, "false"] += false
    return counts


def gaps(counts, headers):
    texts = {header: header.read_text() for header in headers}
    first_line = {name: text.count("\n", 0, own_code_start(text)) for name, text in texts.items()}
    return [
        f"{name.name}:{line}:{column}: never {outcome}"
        for (name, line, column, outcome), count in sorted(counts.items())
        if name in texts and line >= first_line[name] and not count
    ]


def test_branch_coverage_is_complete(tmp_path):
    counts = count_outcomes(profile(source, tmp_path) for source in unit_programs())
    with_code = {header for header in core_headers() if "inline" in header.read_text()}
    assert with_code - {name for name, *_ in counts} == set(), "no test includes these"
    missed = gaps(counts, core_headers())
    assert not missed, "\n".join(missed)


@pytest.mark.long
def test_so_is_that_of_the_policy_and_the_receiver(tmp_path):
    """By the unit tests, the simulated cases and the fuzzers together."""
    counts = count_outcomes(
        [
            *(profile(source, tmp_path) for source in unit_programs()),
            profile_of_the_simulator(tmp_path),
            profile_of_a_fuzzer("fuzz_flower.c", tmp_path, test_fuzz.HERE / "driver.c"),
            profile_of_a_fuzzer("fuzz_receiver.c", tmp_path),
        ]
    )
    assert set(policy_headers()) - {name for name, *_ in counts} == set(), "no test includes these"
    missed = gaps(counts, policy_headers())
    assert not missed, "\n".join(missed)


def test_a_gap_is_noticed(tmp_path):
    (tmp_path / "gap.h").write_text(
        "static inline int unused(void) { return 1; }\n"
        "static inline int both(int a, int b) { return a && b; }\n"
    )
    source = tmp_path / "gap.c"
    source.write_text('#include "gap.h"\nint main(void) { return both(0, 0) + both(1, 0); }\n')
    assert gaps(count_outcomes([profile(source, tmp_path)]), [tmp_path / "gap.h"]) == [
        "gap.h:1:32: never run",
        "gap.h:2:52: never true",
    ]
