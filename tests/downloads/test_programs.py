# SPDX-License-Identifier: GPL-2.0-only
"""The short form of `make downloads`.  Its goals need the long one: a start takes ten seconds."""

import pytest

from tests.downloads.beside_pages import measure
from tests.downloads.programs import PROGRAMS


@pytest.mark.parametrize("program", PROGRAMS)
def test_it_delivers_the_same_bytes(program):
    figures = measure(program, 8, "uml", seed=11)
    assert figures.identical and 5 < figures.spare < 100
