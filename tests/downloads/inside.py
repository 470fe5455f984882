# SPDX-License-Identifier: GPL-2.0-only
"""In a guest: python3 -m tests.downloads.inside [WORD...]"""

import os
import select
import signal
import socket
import sys
import time
from dataclasses import replace
from socket import IPPROTO_IP, IPPROTO_IPV6, IPPROTO_TCP, SOL_SOCKET

from tests.selftests.lib.ksft import ksft_between, ksft_eq, ksft_pr, ksft_run, ksft_variants
from tests.selftests.lib.netns import run
from tests.selftests.lib.sockets import select_controller, tcp_info

from .background import steered_cgroup
from .transfer import SO_RCVBUFFORCE, Download, Setup
from .verifier import LIMIT_INSTRUCTIONS, verified_instructions

# Untouched, the queue is over ten times that.
QUEUE_MS = 40
PADDING = bytes([0, 0, 1, 4, 0, 0, 0, 0])  # an IPv6 header of options, with none
SETUPS = {
    "ipv4": Setup(),
    "ipv6": Setup("ipv6"),
    "accepted": Setup(accepts=True),
    "accepted-ipv6": Setup("ipv6", accepts=True),
    "reno": Setup(controller="reno"),
    "bbr": Setup(controller="bbr"),
    "ip-options": Setup(sender_options=[(IPPROTO_IP, socket.IP_OPTIONS, bytes([1] * 8))]),
    "ipv6-options": Setup("ipv6", sender_options=[(IPPROTO_IPV6, socket.IPV6_DSTOPTS, PADDING)]),
    "no-timestamps": Setup(sysctls={"net.ipv4.tcp_timestamps": 0}),
    "no-sack": Setup(sysctls={"net.ipv4.tcp_sack": 0}),
    "no-scale": Setup(sysctls={"net.ipv4.tcp_window_scaling": 0}),
    "mss-400": Setup(sender_options=[(IPPROTO_TCP, socket.TCP_MAXSEG, 400)]),
    "mss-9000": Setup(link="mtu 9000 gso_max_segs 1", kbit=10_000),
    # Segments arrive several to a buffer, as GRO leaves them.
    "bundles": Setup(link="gso_max_segs 8", kbit=20_000),
}
SMALL_BUFFER = (SOL_SOCKET, socket.SO_RCVBUF, 12_000)
CROWDS = {
    "scaled": Setup(),
    "small-buffer": Setup(receiver_options=[SMALL_BUFFER]),
    "small-buffer-listening": Setup(receiver_options=[SMALL_BUFFER], accepts=True),
    "scale-declined": SETUPS["no-scale"],
    "scale-not-offered": replace(SETUPS["no-scale"], accepts=True),
}


def assert_is_steered(download):
    use, queue_ms = download.measure()
    ksft_pr(f"use {use:.0f} %, queue {queue_ms:.0f} ms")
    ksft_between(80, use, 100, "use")
    ksft_between(0, queue_ms, QUEUE_MS, "queue")
    download.advertised()


def fills_the_link_with_little_queue(name):
    with Download(SETUPS[name]) as download:
        assert_is_steered(download)


def untouched_it_fills_the_buffer():
    with Download(Setup(is_steered=False)) as download:
        ksft_between(10 * QUEUE_MS, download.measure()[1], 10_000, "queue")


def a_closed_window_opens_again():
    with Download(Setup(receiver_options=[(SOL_SOCKET, socket.SO_RCVBUF, 100_000)])) as download:
        download.read_for(3)
        time.sleep(20)
        ksft_eq(download.advertised()[-1], 0, "the window of a program that does not read")
        assert_is_steered(download)


def each_window_of_a_crowd_opens_again(name):
    """Most of them wait for a turn when their reader stops, with the least of windows."""
    with Download(replace(CROWDS[name], kbit=500)) as download:
        receivers = [download.receiver]
        for _ in range(7):
            download.connect()
            download.start_sending(download.sender)
            receivers.append(download.receiver)
        for receiver in receivers:
            receiver.setsockopt(*SMALL_BUFFER)  # too late to change the scale
        for _ in range(5):
            time.sleep(100)
            for receiver in receivers:
                receiver.recv(1 << 20)
            # The server's probes of a closed window are at most two minutes apart.
            time.sleep(130)
            ksft_eq(len(select.select(receivers, [], [], 0)[0]), 8, "downloads that went on")


def a_smaller_limit_is_respected(name, moment):
    """The link holds 25 kB.  The kernel doubles a buffer's size, for its own overhead."""
    option = {
        "clamp": (IPPROTO_TCP, socket.TCP_WINDOW_CLAMP, 12_000),
        "buffer": (SOL_SOCKET, socket.SO_RCVBUF, 6_000),
    }[name]
    options = [] if moment == "later" else [option]
    with Download(Setup(receiver_options=options, accepts=moment == "listening")) as download:
        if moment == "later":
            download.read_for(2)
            download.receiver.setsockopt(*option)
        ksft_between(5, download.measure()[0], 52, "use")
        ksft_between(1, max(download.advertised()[-20:]), 12_000 + 512, "window")


def the_path_may_take_smaller_packets():
    with Download(Setup(sysctls={"net.ipv4.tcp_timestamps": 0})) as download:
        download.read_for(2)
        download.link.server.ip("link set veth0 mtu 900")
        assert_is_steered(download)


def both_ways_at_once():
    with Download(Setup()) as download:
        download.link.client.netem("delay 99ms rate 2000kbit")
        select_controller(download.receiver, "flower")
        download.sender.setsockopt(SOL_SOCKET, SO_RCVBUFFORCE, 1 << 24)
        download.start_sending(download.receiver)
        download.read_for(5)
        before = tcp_info(download.receiver, "bytes_acked")
        use, queue_ms = download.measure()
        up = (tcp_info(download.receiver, "bytes_acked") - before) / 10 / 2500
        ksft_pr(f"use {use:.0f} % and {up:.0f} %, queue {queue_ms:.0f} ms")
        ksft_between(70, min(use, up), 100, "use")
        ksft_between(0, queue_ms, 2 * QUEUE_MS, "both queues")
        download.advertised()


def outlives_flowerctl():
    """This case, run by `flowerctl run`, kills the process that stays behind."""
    program = "from tests.downloads.inside import *; kill_flowerctl_and_go_on()"
    ksft_pr(run("flowerctl", "run", "--only", "receive", sys.executable, "-c", program))


def kill_flowerctl_and_go_on():
    with Download(Setup(is_steered=False)) as download:
        download.read_for(1)
        for pid in run("pgrep", "flowerctl").split():
            os.kill(int(pid), signal.SIGKILL)
        assert_is_steered(download)


def the_verifier_has_room():
    steered_cgroup()
    counts = verified_instructions()
    ksft_pr(counts)
    ksft_eq({"flower_ingress", "flower_egress", "flower_sockops"} - set(counts), set(), "missing")
    for name, count in counts.items():
        ksft_between(1, count, 0.8 * LIMIT_INSTRUCTIONS, name)


if __name__ == "__main__":
    alone = [the_verifier_has_room, untouched_it_fills_the_buffer, a_closed_window_opens_again]
    alone += [the_path_may_take_smaller_packets, both_ways_at_once, outlives_flowerctl]
    cases = ksft_variants(alone)
    cases += ksft_variants([fills_the_link_with_little_queue], SETUPS)
    cases += ksft_variants([each_window_of_a_crowd_opens_again], CROWDS)
    cases += ksft_variants([a_smaller_limit_is_respected], ["clamp"], ["later"])
    cases += ksft_variants(
        [a_smaller_limit_is_respected], ["clamp", "buffer"], ["connecting", "listening"]
    )
    ksft_run(cases)
