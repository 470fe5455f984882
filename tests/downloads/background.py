# SPDX-License-Identifier: GPL-2.0-only
"""In a guest: a cgroup whose sockets flowerctl steers at the receiver."""

import contextlib
import functools
from pathlib import Path

from tests.selftests.lib.netns import run

ROOT = Path("/sys/fs/cgroup")
UNIT = "downloads.scope"


@contextlib.contextmanager
def entered(cgroup):
    (cgroup / "cgroup.procs").write_text("0")
    try:
        yield
    finally:
        (ROOT / "cgroup.procs").write_text("0")


@functools.cache
def steered_cgroup():
    (ROOT / UNIT).mkdir()
    with entered(ROOT / UNIT):
        run("flowerctl", "attach", "--only", "receive", UNIT)
    return ROOT / UNIT


def steered():
    """Sockets that are made within this stay steered, and so do those that they accept."""
    return entered(steered_cgroup())
