# SPDX-License-Identifier: GPL-2.0-only
"""The simulated cases of the test suite, to be run with a build that is watched or faulty."""

import functools
from collections.abc import Callable, Iterator
from pathlib import Path

from testbed import api
from testbed.sim import bench, program
from testbed.suites import card, score
from tests.floors import DOWNLOAD_FLOORS, SIMULATOR_FLOORS
from tests.test_flower import CASES, GENERATED, SEEDS, misses

Check = Callable[[Path, dict[str, str]], bool]


@functools.cache
def check_of(path: Path, is_download: bool) -> Check | None:
    """None if it fails on this seed as it is."""
    experiment = api.load(path)
    if is_download:
        experiment = card.contested(experiment, ["flower"], "cubic")
    case = bench.Case.of(experiment, SEEDS[0])
    floors = (DOWNLOAD_FLOORS if is_download else SIMULATOR_FLOORS).get(path.stem, {})

    def passes(binary: Path, env: dict[str, str]) -> bool:
        try:
            return not misses(case.figures(binary, env), floors)
        except api.RunError:
            return False

    return passes if passes(program(), {}) else None


def checks(only_downloads: bool = False) -> Iterator[Check]:
    for path in [] if only_downloads else CASES:
        if check := check_of(path, False):
            yield check
    for path in [*score.case_files(), *GENERATED]:
        if check := check_of(path, True):
            yield check
