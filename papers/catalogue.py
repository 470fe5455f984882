# SPDX-License-Identifier: GPL-2.0-only
"""Every study, in the order of the report."""

from collections.abc import Sequence

from testbed.api import ScenarioError
from testbed.spec.fields import suggestion

from . import fledbat, gain, rossi, thesis_flower, thesis_ledbat
from .study import Study

STUDIES = {
    study.name: study
    for paper in (thesis_ledbat, thesis_flower, rossi, fledbat, gain)
    for study in paper.STUDIES
}


def choose(names: Sequence[str]) -> list[Study]:
    """No name means all."""
    for name in names:
        if name not in STUDIES:
            raise ScenarioError(f"no experiment {name}: {suggestion(name, STUDIES)}")
    return [study for name, study in STUDIES.items() if name in names or not names]
