# SPDX-License-Identifier: GPL-2.0-only
"""The lifetime of flower's state, on a kernel whose allocations fail on request.

KASAN reports a state that is freed twice or used afterwards.  One that is never
freed is reported when the module goes, and its cache with it.
"""

import contextlib
import os
import socket
from pathlib import Path

from tests.selftests.lib.flow import MSS
from tests.selftests.lib.ksft import ksft_between, ksft_eq, ksft_true
from tests.selftests.lib.link import Link
from tests.selftests.lib.netns import run
from tests.selftests.lib.path import RTT_MS, running
from tests.selftests.lib.sockets import STATES

from .habits import download, fast_open, multipath, reuse, switching, upload
from .transfer import select_loading

CAN_FAIL = os.environ.get("FLOWER_GUEST") == "uml-debug"
DEBUGFS = Path("/sys/kernel/debug")
FAILSLAB = DEBUGFS / "failslab"
CACHES = [Path("/sys/kernel/slab", name) for name in ("flower", "flower_path")]
# The kernel counts the failures down from this.
MOST_FAILURES = 10**9
LIFETIMES = (upload, download, fast_open, multipath, reuse, switching)


@contextlib.contextmanager
def failing(percent, caches=CACHES):
    """Fail so many of flower's allocations, and nobody else's."""
    if not FAILSLAB.exists():
        run("mount", "-t", "debugfs", "none", str(DEBUGFS))
    settings = {"cache-filter": 1, "verbose": 0, "times": MOST_FAILURES, "probability": percent}
    with socket.socket() as holder:
        select_loading(holder, "flower")  # keeps the module, and so the caches
        for cache in CACHES:
            (cache / "failslab").write_text(str(int(cache in caches)))
        for name, value in settings.items():
            (FAILSLAB / name).write_text(f"{value}\n")
        try:
            yield
        finally:
            (FAILSLAB / "probability").write_text("0\n")
    ksft_true(int((FAILSLAB / "times").read_text()) < MOST_FAILURES, "no allocation failed")


def without_memory_it_yields_and_later_recovers(cache):
    with Link() as link, contextlib.ExitStack() as shortage:
        shortage.enter_context(failing(100, [cache]))
        with running(link, "flower") as flow:
            flow.send_for(1)
            before = flow.tcp("bytes_acked")
            flow.send_for(50 * RTT_MS / 1000)
            packets = (flow.tcp("bytes_acked") - before) / MSS
            ksft_between(10, packets, 52, "packets in 50 round trips")
            ksft_eq(STATES[flow.info.state], "yielding", "state")
            shortage.close()
            flow.open_window(32)


def lifetimes(storm, percent):
    with failing(percent):
        storm([(habit, "flower") for habit in LIFETIMES])


def the_caches_are_its_own():
    """Merged with another, it would not report a leak."""
    with socket.socket() as holder:
        select_loading(holder, "flower")
        for cache in CACHES:
            ksft_true(cache.is_dir() and not cache.is_symlink(), f"{cache} is shared")
