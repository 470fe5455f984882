# SPDX-License-Identifier: GPL-2.0-only
"""Traffic that opens connections as it goes: web pages, and a connection for each file."""

import itertools
import random
from collections.abc import Iterator
from dataclasses import replace

from . import fields
from .fields import Table
from .scenario import Flow
from .units import INTERVAL, SIZE

# The objects of a page are log-normal, with a median of 99 kB and a mean of 180 kB.
OBJECT_LOG_BYTES = 11.5
OBJECT_SIGMA = 1.1
MAX_OBJECT_BYTES = 3_000_000
PAGE_CONNECTIONS = 6  # what a browser opens to one host


def arrivals(table: Table, flow: Flow, duration_s: float, seed: int) -> Iterator[Flow]:
    """The flow's connections.  None begins after its stop, but those under way may finish."""
    draw = {"web": pages, "files": files}.get(flow.kind)
    if not draw:
        yield flow
        return
    dice = random.Random(f"{flow.name} arrivals {seed}")
    for number, connection in enumerate(draw(table, flow, dice), 1):
        yield replace(connection, name=f"{flow.name}.{number}", stop_s=duration_s)


def pages(table: Table, flow: Flow, dice: random.Random) -> Iterator[Flow]:
    """The first comes at the start, so that there always is one."""
    every_s = table.need("every", INTERVAL, "15s")
    connections = table.get("connections", fields.whole(1, 100), PAGE_CONNECTIONS)
    start_s = flow.start_s
    for number in itertools.count(1):
        for _ in range(connections):
            size = min(dice.lognormvariate(OBJECT_LOG_BYTES, OBJECT_SIGMA), MAX_OBJECT_BYTES)
            page = f"{flow.name}/{number}"
            yield replace(flow, start_s=start_s, size_bytes=max(round(size), 1), page=page)
        start_s += dice.expovariate(1 / every_s)
        if start_s >= flow.stop_s:
            return


def files(table: Table, flow: Flow, dice: random.Random) -> Iterator[Flow]:
    every_s = table.need("every", INTERVAL, "3s")
    sizes = table.need("size", fields.several(SIZE), "500kB")
    if len(sizes) not in (1, 2):
        table.fail("size", 'give one size, or the least and the most, like ["100kB", "900kB"]')
    for number in itertools.count():
        start_s = flow.start_s + number * every_s
        if start_s >= flow.stop_s:
            return
        yield replace(flow, start_s=start_s, size_bytes=round(dice.uniform(sizes[0], sizes[-1])))
