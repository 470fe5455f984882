# SPDX-License-Identifier: GPL-2.0-only
"""Which traffic flower counts, as status tells.  All of it crosses the bottleneck."""

import contextlib
import functools
import itertools
import socket
import statistics
import threading
import time

from tests.selftests.lib.link import add_host_behind
from tests.selftests.lib.netns import NamedNetns
from tests.selftests.lib.sockets import PRIORITY_UNSEEN, abort, select_controller

from .receiver import ADDRESS6
from .tools import TOS_LE, run, status

# A second apart, so that they cover several of CUBIC's cycles.
QUEUE_SAMPLES = 20
# A path remembers what it has believed, so each check has its own.
addresses = (f"10.3.9.{number}" for number in itertools.count(1))


@functools.cache
def container():
    """It is routed through our host, as a host behind a gateway is."""
    box = NamedNetns("box")
    add_host_behind(NamedNetns("sender"), box, "10.0.9")
    run("ip", "-n", "near", "route", "add", "10.0.9.0/24", "dev", "access")
    return box


def pump(step):
    with contextlib.suppress(OSError):
        while step():
            pass


@contextlib.contextmanager
def flood(cc, address=None, source=None, option=None):
    """Gives its port."""
    address = address or next(addresses)
    family = socket.AF_INET6 if ":" in address else socket.AF_INET
    with NamedNetns("receiver").socket(family) as listener:
        listener.bind((address, 0))
        listener.listen()
        sender = (source or NamedNetns("sender")).socket(family)
        select_controller(sender, cc)
        if option:
            sender.setsockopt(*option)
        sender.connect(listener.getsockname())
        sink = listener.accept()[0]
    for step in (lambda: sender.send(bytes(1 << 16)), lambda: sink.recv(1 << 16)):
        threading.Thread(target=pump, args=[step], daemon=True).start()
    try:
        yield sink.getsockname()[1]
    finally:
        for sock in (sender, sink):
            sock.shutdown(socket.SHUT_RDWR)
            abort(sock)


def row_of(port, prefix=()):
    return next(row for row in status(prefix=prefix) if row["peer_port"] == port)


@contextlib.contextmanager
def beside(other, address=None, source=None):
    """flower has filled the link, and then `other` has come."""
    with flood("flower", address, source) as port:
        time.sleep(6)
        with other:
            time.sleep(10)
            yield port


def seen_percents(other, address=None):
    """Several readings, since one can fall just after a cut of CUBIC's."""
    with beside(other, address) as port:
        print(percents := [row_of(port)["seen_percent"] for _ in range(5)], "% seen")
        return percents


def check_status_says_what_it_leaves_and_when_that_ends():
    with flood("flower") as port:
        time.sleep(6)
        assert row_of(port)["seen_percent"] == 0
        with flood("cubic"):
            time.sleep(10)
            row, table = row_of(port), run("flowerctl", "status")
            queues_ms = [row_of(port)["qdelay_us"] / 1e3 for _ in range(QUEUE_SAMPLES)]
        assert row["seen_percent"] > 80 and row["limit"] == "yielding" and row["rate_bps"] < 100e3
        # CUBIC fills the buffer of 100 ms, and its cut leaves 40.
        assert 40 < statistics.mean(queues_ms) < 100
        assert "yielding, leaving " in table and " % to traffic that this host sees" in table
        time.sleep(30)
        row = row_of(port)
        assert (row["seen_percent"], row["limit"]) == (0, "link") and row["rate_bps"] > 1.8e6


def check_ipv6_is_counted():
    assert statistics.median(seen_percents(flood("cubic", ADDRESS6), ADDRESS6)) > 80


def check_forwarded_traffic_is_counted():
    assert statistics.median(seen_percents(flood("cubic", source=container()))) > 80


def check_marked_traffic_is_not():
    assert not any(seen_percents(flood("cubic", option=(socket.IPPROTO_IP, socket.IP_TOS, TOS_LE))))
    mark = (socket.IPPROTO_IPV6, socket.IPV6_TCLASS, TOS_LE)
    assert not any(seen_percents(flood("cubic", ADDRESS6, option=mark)))


def check_nor_is_the_rival_of_flowerctl_test():
    priority = (socket.SOL_SOCKET, socket.SO_PRIORITY, PRIORITY_UNSEEN)
    assert not any(seen_percents(flood("cubic", option=priority)))


def check_nor_is_another_job_here_or_in_a_container():
    for source in (None, container()):
        with beside(flood("flower", source=source)) as port:
            row = row_of(port)
        assert row["seen_percent"] == 0 and row["rate_bps"] > 400e3


def check_a_container_learns_nothing_of_its_hosts_traffic():
    with beside(flood("cubic"), source=container()) as port:
        assert row_of(port, ("nsenter", "--net=/run/netns/box"))["seen_percent"] == 0
