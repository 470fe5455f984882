#!/usr/bin/env python3
# SPDX-License-Identifier: GPL-2.0-only
"""The delay estimate, with each kind of clock that a Linux peer can have."""

import contextlib
import os
import re

from lib.controllers import CONTROLLERS, ROUND_TRIP_CONTROLLERS
from lib.flow import STEP_S
from lib.ksft import ksft_between, ksft_eq, ksft_run, ksft_variants
from lib.link import SPARE_NETWORK, Link
from lib.netlink import add_microsecond_route
from lib.path import RTT_MS, require_modules, running
from lib.sockets import MODES, controller_of, tcp_info

TCPI_OPT_TIMESTAMPS, TCPI_OPT_USEC_TS = 1, 64
ADDED_MS = 40
TOLERANCE_MS = 10
# The route feature tcp_usec_ts came with Linux 6.7.
HAS_MICROSECONDS = [int(part) for part in re.findall(r"\d+", os.uname().release)[:2]] >= [6, 7]


def make_link(clock):
    link = Link()
    if clock == "none":
        link.server.sysctl("net.ipv4.tcp_timestamps", 0)
    if clock == "microseconds":
        link.server.ip(f"route delete {SPARE_NETWORK}")
        add_microsecond_route(link.server, SPARE_NETWORK, link.client.address["ipv4"])
    else:
        # A delayed ACK would add to the delays that are compared here.
        via = f"via {link.client.address['ipv4']}"
        link.server.ip(f"route change {SPARE_NETWORK} {via} quickack 1")
    return link


def check_peak(flow, expected_ms, what):
    """The highest estimate that lasts for a fifth of the next second.

    Later a controller may decide that the path has changed.
    """
    seen_ms = []
    for _ in range(int(1 / STEP_S)):
        flow.step()
        seen_ms.append(flow.info.qdelay_us / 1000)
    peak_ms = sorted(seen_ms)[-len(seen_ms) // 5]
    least_ms = expected_ms - TOLERANCE_MS
    # flower reports the middle of the round that holds the step, and then relearns its base.
    if controller_of(flow.sender) == "flower":
        least_ms /= 2
    ksft_between(least_ms, peak_ms, expected_ms + TOLERANCE_MS, what)


@contextlib.contextmanager
def settled(link, controller, clock, one_way):
    with running(link, controller) as flow:
        options = tcp_info(flow.receiver, "options") & (TCPI_OPT_TIMESTAMPS | TCPI_OPT_USEC_TS)
        ksft_eq(options, OPTIONS[clock], "the peer's timestamp options")
        flow.send_for(1)
        if one_way:
            flow.send_until(lambda: MODES[flow.info.mode] == "owd", "one-way delay")
        check_peak(flow, 0, "an empty path")
        yield flow
        ksft_eq(MODES[flow.info.mode], "owd" if one_way else "rtt", "mode")


def estimate(controller, clock):
    """Delay on the way out is always seen; on the way back, only in round trips.

    Each has a flow of its own: one that has given way may take no sample in a second.
    """
    link = links[clock]
    one_way = clock != "none" and controller not in ROUND_TRIP_CONTROLLERS
    with settled(link, controller, clock, one_way) as flow:
        link.server.netem(f"delay {RTT_MS + ADDED_MS}ms")
        check_peak(flow, 0 if one_way else ADDED_MS, "reverse delay")
    with settled(link, controller, clock, one_way) as flow:
        link.client.netem(f"delay {ADDED_MS}ms")
        check_peak(flow, ADDED_MS, "forward delay")


OPTIONS = {"none": 0, "milliseconds": TCPI_OPT_TIMESTAMPS}
if HAS_MICROSECONDS:
    OPTIONS["microseconds"] = TCPI_OPT_TIMESTAMPS | TCPI_OPT_USEC_TS
require_modules()
links = {clock: make_link(clock) for clock in OPTIONS}
ksft_run(ksft_variants([estimate], CONTROLLERS, OPTIONS))
