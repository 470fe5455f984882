#!/usr/bin/env python3
# SPDX-License-Identifier: GPL-2.0-only
"""What a controller tells user space: get_info and the trace event."""

import contextlib
import os
import re
import socket
from pathlib import Path

from lib.controllers import CONTROLLERS, LINEAR_STARTERS
from lib.ksft import KsftSkipEx, ksft_between, ksft_eq, ksft_run, ksft_true, ksft_variants
from lib.netlink import sock_diag
from lib.path import RTT_MS, running, shared_link
from lib.sockets import INFO, MODES, STATES, WINDOW_UNIT, Info, flower_info, select_controller

FLOWER_DIAG_INFO = 0x3F10
INET_DIAG_VEGASINFO = 3
TRACE_FIELDS = "cc sport dport state mode qdelay_us target_us error trend_us output window cwnd"
INSTANCES = Path("/sys/kernel/tracing/instances")
link = shared_link()


@contextlib.contextmanager
def tracing():
    """Yields a list that holds the events' fields once the block has ended."""
    if not INSTANCES.exists():
        raise KsftSkipEx("tracefs is not mounted")
    instance = INSTANCES / f"flower-{os.getpid()}"
    instance.mkdir()
    events = []
    try:
        (instance / "events/flower/enable").write_text("1")
        yield events
        lines = (instance / "trace").read_text().splitlines()
        events += [dict(re.findall(r"(\w+)=(\S+)", line)) for line in lines if " cc=" in line]
    finally:
        instance.rmdir()


def info_is_zero_on_a_listener(controller):
    with link.server.socket(socket.AF_INET) as sock:
        select_controller(sock, controller)
        sock.listen()
        ksft_eq(set(flower_info(sock)), {0}, "fields")


def info_follows_the_transfer(controller):
    with running(link, controller) as flow:
        flow.send_until(lambda: flow.window, "the first ACK")
        first_state = "filling" if controller in LINEAR_STARTERS else "starting"
        ksft_eq(STATES[flow.info.state], first_state, "first state")
        flow.open_window(24)
        info = flow.info
        ksft_between(1, info.error, 10000, "error with no queue")
        ksft_eq(bool(info.base_ms), controller == "flower", "has a base")


def sock_diag_gives_the_same(controller):
    with running(link, controller) as flow:
        flow.step()
        flow.drain()
        asked = sock_diag(link.client, flow.sender, 1 << (INET_DIAG_VEGASINFO - 1))
        ksft_eq(Info(*INFO.unpack(asked[FLOWER_DIAG_INFO])), flow.info, "info")
        ksft_true(INET_DIAG_VEGASINFO not in asked, "ss would read it as Vegas's")
        ksft_true(FLOWER_DIAG_INFO not in sock_diag(link.client, flow.sender, 0), "not asked for")
        ksft_true(controller in link.client.run("ss", "-ti").split(), "ss does not name it")


def trace_fires_once_a_round_trip(controller):
    rounds = 12
    with running(link, controller) as flow, tracing() as events:
        flow.send_for(rounds * RTT_MS / 1000)
        ports = [str(end.getsockname()[1]) for end in (flow.sender, flow.receiver)]
        window = flow.info.window
    events = [event for event in events if [event["sport"], event["dport"]] == ports]
    # Pacing and delayed ACKs stretch a round, by less than its own length.
    ksft_between(rounds / 2, len(events), rounds + 1, "events")
    for event in events:
        ksft_eq(list(event), TRACE_FIELDS.split(), "fields")
        ksft_eq(event["cc"], controller, "cc")
        ksft_true(event["state"] in STATES and event["mode"] in MODES, f"names in {event}")
        ksft_true(int(event["cwnd"]) >= 1, f"cwnd in {event}")
    last = int(events[-1]["window"])
    ksft_between(last / 2, window, 2 * last + WINDOW_UNIT, "get_info's window, a round later")


TESTS = [
    info_is_zero_on_a_listener,
    info_follows_the_transfer,
    sock_diag_gives_the_same,
    trace_fires_once_a_round_trip,
]
ksft_run(ksft_variants(TESTS, CONTROLLERS))
