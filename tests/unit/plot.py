# SPDX-License-Identifier: GPL-2.0-only
"""Build a unit test with all of a header's faults in it, of which $FAULT switches one on.

Compiling takes a hundred times as long as a failing test, so each function gets
a copy of its body for each fault, and each table a copy of its cells.
"""

import tempfile
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path

from testbed import sim
from testbed.guest.modules import copy_sources

from . import simulated
from .faults import Fault, Scope
from .toolchain import ROOT, BuildError, build, included, policy_headers, run, unit_programs

# A fault can make a loop endless.  A sound program needs under a second.
CPU_LIMIT_S = 5

FLAGS = ["-w", "-fsanitize=undefined", "-fsanitize-trap=undefined"]

SWITCH = f"""
#include <stdlib.h>
#include <sys/resource.h>
static int planted_fault;
__attribute__((constructor)) static void plant(void)
{{
    planted_fault = atoi(getenv("FAULT"));
    setrlimit(RLIMIT_CPU, &(struct rlimit){{ {CPU_LIMIT_S}, {CPU_LIMIT_S} }});
    setrlimit(RLIMIT_CORE, &(struct rlimit){{ 0, 0 }});
}}
"""


def switch_function(source: str, scope: Scope, bodies: dict[int, str]) -> str:
    cases = "".join(f"case {number}: {{\n{body}}} break;\n" for number, body in bodies.items())
    sound = source[scope.start : scope.end]
    switch = f"switch (planted_fault) {{\n{cases}default: {{\n{sound}}}\n}}\n"
    return source[: scope.start] + switch + source[scope.end :]


def switch_table(source: str, scope: Scope, bodies: dict[int, str]) -> str:
    name, end = scope.name, scope.end + len("};")
    cases = "".join(
        f"case {number}: {{ static typeof({name}) faulty = {{{body}}}; return &faulty; }}\n"
        for number, body in bodies.items()
    )
    switch = f"""
        static typeof({name}) *planted_{name}(void)
        {{ switch (planted_fault) {{\n{cases}}} return &{name}; }}
        #define {name} (*planted_{name}())
    """
    return source[:end] + switch + source[end:]


def switched(faults: Sequence[Fault]) -> str:
    """The text of their header, with the faults numbered from 1."""
    bodies: dict[Scope, dict[int, str]] = defaultdict(dict)
    for number, fault in enumerate(faults, 1):
        bodies[fault.scope][number] = fault.faulty_body()
    source = faults[0].source
    for scope in sorted(bodies, reverse=True):
        source = (switch_table if scope.is_table else switch_function)(source, scope, bodies[scope])
    return source


def programs_for(header: Path) -> list[Path]:
    """The programs that include `header`, the likeliest to notice first: its own, then the lean."""
    users = [source for source in unit_programs() if header in included(source)]
    return sorted(users, key=lambda user: (user.stem != f"test_{header.stem}", len(included(user))))


def passes(program: Path, number: int) -> bool:
    return run([program], CMOCKA_TEST_ABORT="1", FAULT=str(number)).returncode == 0


def survivors_of_the_simulator(faults: Sequence[Fault], folder: Path) -> list[Fault]:
    header = faults[0].header
    (folder / header.relative_to(ROOT)).write_text(switched(faults))
    binary = sim.build(folder, "-w", f"-include{folder}/switch.h")
    only_downloads = header.parent.name == "receiver"
    if not next(simulated.checks(only_downloads))(binary, {"FAULT": "0"}):
        raise BuildError("the simulator fails with no fault planted")
    return [
        fault
        for number, fault in enumerate(faults, 1)
        if all(check(binary, {"FAULT": str(number)}) for check in simulated.checks(only_downloads))
    ]


def survivors(faults: Sequence[Fault]) -> list[Fault]:
    """Those of one header's faults with which every test passes."""
    header, left = faults[0].header, list(faults)
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        copy_sources(ROOT, folder)
        (folder / "switch.h").write_text(SWITCH)

        for source in programs_for(header):
            (folder / header.relative_to(ROOT)).write_text(switched(left))
            program = build([source], folder, [*FLAGS, f"-include{folder}/switch.h"], root=folder)
            # It would seem to find every fault.
            if not passes(program, 0):
                raise BuildError(f"{source.name} fails with no fault planted")
            left = [fault for number, fault in enumerate(left, 1) if passes(program, number)]
            if not left:
                break
        if left and header in policy_headers():
            return survivors_of_the_simulator(left, folder)
    return left
