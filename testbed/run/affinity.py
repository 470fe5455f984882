# SPDX-License-Identifier: GPL-2.0-only
"""Keep a guest on one CPU.

User-Mode Linux is several processes that take turns at every system call.
Waking each other across CPUs makes a run cost twice as much.
"""

import contextlib
import fcntl
import itertools
import os
from collections.abc import Iterator
from typing import TextIO

from ..guest import cache_dir


def claim(cpus: set[int]) -> tuple[int, TextIO]:
    """The CPU with the fewest claims, and the file that holds ours while it is open."""
    folder = cache_dir() / "cpus"
    folder.mkdir(parents=True, exist_ok=True)
    for place in itertools.count():
        depth, index = divmod(place, len(cpus))
        cpu = sorted(cpus)[index]
        lock = (folder / f"{os.uname().nodename}-{cpu}-{depth}").open("w")
        try:
            fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
            break
        except BlockingIOError:
            lock.close()
    return cpu, lock


@contextlib.contextmanager
def one_cpu() -> Iterator[None]:
    """Processes that this thread starts meanwhile stay on one CPU."""
    allowed = os.sched_getaffinity(0)
    cpu, lock = claim(allowed)
    with lock:
        os.sched_setaffinity(0, {cpu})
        try:
            yield
        finally:
            os.sched_setaffinity(0, allowed)
