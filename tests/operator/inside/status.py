# SPDX-License-Identifier: GPL-2.0-only
"""flowerctl status on the GEO dumbbell, with a flow for each limit."""

import contextlib
import functools
import json
import re
import shutil
import time

from .receiver import ADDRESS, ADDRESS6, RIVAL_PORT, Receiver, choosing, flood
from .system import System
from .tools import attempt, run, running, status

# The flows, by their ports
TRICKLE, SMALL_SEND, SMALL_RECEIVE, STALLED, BULK = range(6001, 6006)
ODD_NAME = 'a"\\\x1b[2J\n'
processes = contextlib.ExitStack()


@functools.cache
def system():
    return System("status")


@functools.cache
def receiver():
    return Receiver(system(), processes)


def start(*command):
    return processes.enter_context(running(*system().chroot, *command))


def by_port(*options):
    return {flow["peer_port"]: flow for flow in status(*options)}


def check_nothing_is_listed_without_background_flows():
    receiver().serve_sink(RIVAL_PORT)
    with running(*system().chroot, *flood(RIVAL_PORT, ",sndbuf=4096")):
        assert run("flowerctl", "status") == "No background connections.\n"
        assert f":{RIVAL_PORT}" in run("ss", "-t")
    assert status("--interval", "100ms") == []


def check_a_flow_that_fills_the_link():
    receiver().serve_sink(BULK)
    with running(*system().chroot, *flood(BULK, cc="flower")) as sender:
        time.sleep(12)
        watch = ("flowerctl", "status", "--watch", "--json", "--interval", "1s")
        with running(*watch) as watcher:
            flows = [json.loads(watcher.stdout.readline())["sockets"][0] for _ in range(5)]

    def median(field):
        return sorted(flow[field] for flow in flows)[2]

    assert 8.5e6 < median("rate_bps") < 10e6
    assert 600e3 <= median("base_rtt_us") < 610e3
    assert 0 < median("qdelay_us") < 100e3
    assert (median("limit"), median("mode"), median("pid")) == ("link", "owd", sender.pid)
    assert (median("local_address"), median("peer_address")) == ("10.0.1.1", ADDRESS)


def check_each_other_limit():
    receiver().serve_sink(TRICKLE)
    receiver().serve_sink(SMALL_SEND)
    receiver().serve_sink(SMALL_RECEIVE, ",rcvbuf=50000")
    receiver().serve(STALLED, "socat", "-U", f"TCP-LISTEN:{STALLED}", "EXEC:sleep 999")

    shutil.copy(system().root / "usr/bin/socat", system().root / "usr/bin" / ODD_NAME)
    trickle = "SYSTEM:while head -c 5000 /dev/zero; do sleep 0.3; done"
    start(
        ODD_NAME,
        "-u",
        trickle,
        f"TCP:[{ADDRESS6}]:{TRICKLE},ipv6-tclass=4{choosing('flower')}",
    )
    start(*flood(SMALL_SEND, ",sndbuf=50000", "flower"))
    start(*flood(SMALL_RECEIVE, ",tos=4", "flower", f"[::ffff:{ADDRESS}]"))
    start(*flood(STALLED, cc="flower"))
    time.sleep(12)

    for _ in range(3):
        limits = {port: flow["limit"] for port, flow in by_port().items()}
        assert limits == {
            TRICKLE: "application",
            SMALL_SEND: "send_buffer",
            SMALL_RECEIVE: "receive_window",
            STALLED: "receive_window",
        }


def check_the_fields():
    flows = by_port()
    assert (flows[TRICKLE]["process"], flows[TRICKLE]["cc"]) == (ODD_NAME, "flower")
    assert (flows[TRICKLE]["peer_address"], flows[TRICKLE]["marked"]) == (ADDRESS6, True)
    assert (flows[SMALL_RECEIVE]["peer_address"], flows[SMALL_RECEIVE]["marked"]) == (ADDRESS, True)
    assert (flows[SMALL_SEND]["marked"], flows[STALLED]["rate_bps"]) == (False, 0)


def check_the_table():
    head, *rows = run("flowerctl", "status").splitlines()
    print(head, *rows, sep="\n")
    column = head.index("LIMIT")
    words = {"the application", "the send buffer", "the receiver's window"}
    assert len(rows) == 4 and {row[column:] for row in rows} == words
    trickle = rf'a"\\\?\[2J\?\[\d+\] +\[{ADDRESS6}\]:{TRICKLE} +send +flower +LE +0\.\d\d +60\d ms'
    assert any(re.match(trickle, row) for row in rows)
    assert any(re.search(rf":{STALLED} .* 0\.00 +60\d ms +- +\d  the", row) for row in rows)


def check_an_ordinary_user_sees_the_flows_but_not_whose_they_are():
    result = attempt("flowerctl", "status", "--json", user="nobody")
    assert [flow["pid"] for flow in json.loads(result.stdout)["sockets"]] == [None] * 4
