# SPDX-License-Identifier: GPL-2.0-only
"""The unit tests run all code of the core headers, and take every condition both ways."""

import json
import subprocess
from collections import Counter
from pathlib import Path

from tests.unit.toolchain import build, core_headers, own_code_start, run, unit_programs

CODE_REGION = 0


def profile(source, folder):
    """What llvm-cov says of each function that `source` compiles."""
    raw, indexed = folder / "profile.raw", folder / "profile"
    program = build([source], folder, ["-fprofile-instr-generate", "-fcoverage-mapping"])
    result = run([program], LLVM_PROFILE_FILE=str(raw))
    assert result.returncode == 0, result.stdout
    subprocess.run(["llvm-profdata", "merge", raw, "-o", indexed], check=True)
    report = subprocess.check_output(["llvm-cov", "export", program, "-instr-profile", indexed])
    return json.loads(report)["data"][0]["functions"]


def count_outcomes(sources, folder):
    """How often each (file, line, column, outcome) came about.

    File number 0 is the function's own.  The others are macros such as min(),
    which the kernel defines for itself; the planted faults test those bounds.
    """
    counts = Counter()
    for function in (function for source in sources for function in profile(source, folder)):
        name = Path(function["filenames"][0]).name
        for line, column, _, _, runs, file, _, kind in function["regions"]:
            if file == 0 and kind == CODE_REGION:
                counts[name, line, column, "run"] += runs
        for line, column, _, _, true, false, file, *_ in function["branches"]:
            if file == 0:
                counts[name, line, column, "true"] += true
                counts[name, line, column, "false"] += false
    return counts


def gaps(counts, headers):
    texts = {header.name: header.read_text() for header in headers}
    first_line = {name: text.count("\n", 0, own_code_start(text)) for name, text in texts.items()}
    return [
        f"{name}:{line}:{column}: never {outcome}"
        for (name, line, column, outcome), count in sorted(counts.items())
        if name in texts and line >= first_line[name] and not count
    ]


def test_branch_coverage_is_complete(tmp_path):
    counts = count_outcomes(unit_programs(), tmp_path)
    with_code = {header.name for header in core_headers() if "inline" in header.read_text()}
    assert with_code - {name for name, *_ in counts} == set(), "no test includes these"
    missed = gaps(counts, core_headers())
    assert not missed, "\n".join(missed)


def test_a_gap_is_noticed(tmp_path):
    (tmp_path / "gap.h").write_text(
        "static inline int unused(void) { return 1; }\n"
        "static inline int both(int a, int b) { return a && b; }\n"
    )
    source = tmp_path / "gap.c"
    source.write_text('#include "gap.h"\nint main(void) { return both(0, 0) + both(1, 0); }\n')
    assert gaps(count_outcomes([source], tmp_path), [tmp_path / "gap.h"]) == [
        "gap.h:1:32: never run",
        "gap.h:2:52: never true",
    ]
