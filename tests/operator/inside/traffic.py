# SPDX-License-Identifier: GPL-2.0-only
"""Transfers over the dumbbell, made by load.py, and what the sender's device counts of them."""

import contextlib
import functools
import json
import re
import sys
import time
from pathlib import Path

from .receiver import ADDRESS, ENTER
from .tools import running

LOAD = (sys.executable, "-IS", Path(__file__).with_name("load.py"))
WAYS = ("send", "receive")
ETHERNET_BYTES = 14
servers = contextlib.ExitStack()


@functools.cache
def serve():
    assert servers.enter_context(running(*ENTER, *LOAD)).stdout.readline()


def client(way, connections=1, total_bytes=0, near=(0, 0), far=(0, 0), address=ADDRESS):
    """A command.  `near` and `far` are each program's own rate in bit/s and buffer, or 0."""
    serve()
    asked = {"way": way, "connections": connections, "bytes": total_bytes, "address": address}
    return (*LOAD, json.dumps({**asked, "near": near, "far": far}))


def on_the_wire():
    """Bytes of IP packets so far, by direction."""
    counts = list(map(int, re.search(r"eth0:(.*)", Path("/proc/net/dev").read_text())[1].split()))
    return {
        "send": counts[8] - ETHERNET_BYTES * counts[9],
        "receive": counts[0] - ETHERNET_BYTES * counts[1],
    }


@contextlib.contextmanager
def counting():
    """What passes during the block, and its `seconds`, are filled in at its end."""
    passed, before, start = {}, on_the_wire(), time.monotonic()
    yield passed
    passed.update({way: count - before[way] for way, count in on_the_wire().items()})
    passed["seconds"] = time.monotonic() - start
