# SPDX-License-Identifier: GPL-2.0-only
"""One boot of a host that keeps its disk.  The first ends in the middle of its job."""

import json
import os
import signal
import time
from pathlib import Path

from .jobs import RUN
from .steering import STATE, listed, set_clock, watchers
from .tools import run, running, wait_for
from .traffic import client, counting

BUDGET_BYTES = 30e6


def check_the_budget_goes_on():
    out = Path(os.environ["FLOWER_OUT"])
    is_first = not (out / "passed").exists()
    STATE.mkdir(parents=True)
    run("cp", "-r", f"{out}/disk/.", STATE)
    set_clock("2027-01-15 12:00")
    budget = ("--budget", f"{BUDGET_BYTES:.0f}B/day") * is_first
    with counting() as passed, running(*RUN, "--name", "night", *budget, *client("send")):
        wait_for(listed)
        if is_first:
            time.sleep(70.5)
            for pid in watchers():
                os.kill(pid, signal.SIGSTOP)
        else:
            wait_for(lambda: listed()["paused"], 100)
        run("cp", "-r", f"{STATE}/.", out / "disk")
    total = passed["send"] + passed["receive"]
    if is_first:
        assert 0.3 < total / BUDGET_BYTES < 0.7
    else:
        total += json.loads((out / "passed").read_text())
        print(f"{total / BUDGET_BYTES:.1%} of the budget")
        assert abs(total / BUDGET_BYTES - 1) < 0.02
    (out / "passed").write_text(json.dumps(total))
