# SPDX-License-Identifier: GPL-2.0-only
"""The cases of inside.py: all in User-Mode Linux, and one of each kind on the stock kernels."""

import pytest

from testbed.guest import Guest, flowerctl
from tests.tap import check_each

STOCK_WORDS = "the_verifier_has_room,ipv6,accepted,no-timestamps,later,a_closed_window_opens_again"


@pytest.mark.parametrize("kernel", ["uml", "6.1", "6.12"])
def test_cases(kernel, subtests):
    is_stock = kernel != "uml"
    guest = Guest(kernel, path=[flowerctl.build().parent], icount=0 if is_stock else None)
    result = guest.run(["python3", "-m", "tests.downloads.inside", *[STOCK_WORDS] * is_stock])
    assert len(check_each(result.stdout, subtests, result.stderr)) > STOCK_WORDS.count(",") + 1
