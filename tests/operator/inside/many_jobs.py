# SPDX-License-Identifier: GPL-2.0-only
"""What watching a hundred jobs costs.  Time here counts instructions."""

import contextlib
import time
from pathlib import Path

from .jobs import RUN
from .steering import listing, watchers
from .tools import running, wait_for
from .traffic import client

MEASURE_S = 20


def cpu_share_of_each():
    def spent_s():
        return sum(int(Path(f"/proc/{pid}/schedstat").read_text().split()[0]) for pid in pids) / 1e9

    time.sleep(30)
    pids = watchers()
    before_s = spent_s()
    time.sleep(MEASURE_S)
    return (spent_s() - before_s) / MEASURE_S / len(pids)


def check_each_of_a_hundred_costs_about_what_one_of_ten_does():
    """Every tenth sends."""
    shares = {}
    with contextlib.ExitStack() as jobs:
        for count in range(1, 101):
            command = ("sleep", "inf") if count % 10 else client("send", near=(20e3, 0))
            jobs.enter_context(running(*RUN, "--only", "send", *command))
            if count in (10, 100):
                wait_for(lambda count=count: len(listing()["jobs"]) == count)
                shares[count] = cpu_share_of_each()
    print({count: f"{share:.4%} of the CPU" for count, share in shares.items()})
    assert shares[100] < 2 * shares[10]
