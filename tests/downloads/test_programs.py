# SPDX-License-Identifier: GPL-2.0-only
"""The short form of `make downloads`.  Its goals need the long one: a start takes ten seconds."""

import pytest

from tests.downloads.beside_pages import measure
from tests.downloads.programs import PROGRAMS

# Of 8 MB, which take about as long as their start.  Each is about two thirds of what was measured.
LEAST_SPARE = {"apt-get": 23, "curl": 10, "rsync": 15, "rclone": 15}


@pytest.mark.parametrize("program", PROGRAMS)
def test_it_delivers_the_same_bytes_and_harms_no_page(program):
    figures = measure(program, 8, "uml", seed=11)
    print(figures)
    assert figures.identical and figures.wait < 125
    assert LEAST_SPARE[program] < figures.spare < 2 * LEAST_SPARE[program]
