#!/usr/bin/env python3
# SPDX-License-Identifier: GPL-2.0-only
"""What cong_control takes over from the stack: marks, timeouts, undo and idle senders."""

import time

from lib.controllers import CONTROLLERS
from lib.flow import MSS, STEP_S
from lib.ksft import ksft_between, ksft_eq, ksft_run, ksft_true, ksft_variants
from lib.link import in_slow_lane
from lib.netns import sysctl_changed
from lib.path import RTT_MS, running, shared_link
from lib.sockets import CA_LOSS

OPEN_WINDOW = 32
INITIAL_WINDOW = 10
START_UP_S = 3  # by when flower has measured the path, for which it lowers its window
UNDO_COUNTERS = ("TCPFullUndo", "TCPPartialUndo", "TCPDSACKUndo", "TCPLossUndo")
link = shared_link()
link.client.sysctl("net.ipv4.tcp_ecn", 1)
link.server.sysctl("net.ipv4.tcp_ecn", 2)


def undos():
    counters = link.client.counters()
    return sum(counters[name] for name in UNDO_COUNTERS)


def ecn_marks_shrink_the_window(controller):
    with running(link, controller) as flow:
        flow.open_window(OPEN_WINDOW)
        link.client.netem("loss 100% ecn")
        flow.send_for(15 * RTT_MS / 1000)
        ksft_true(flow.tcp("delivered_ce"), "no mark was echoed")
        ksft_between(0, flow.window, OPEN_WINDOW / 2, "window")
        ksft_eq(flow.tcp("total_retrans"), 0, "retransmissions")


def a_timeout_shrinks_the_window_until_the_path_is_back(controller):
    """The first ACK brings the news, and the next is a round trip away."""
    with running(link, controller) as flow:
        # dgledbat's gain follows the link's rate: with no limit, one ACK wins any window back.
        link.client.netem("rate 8mbit")
        flow.open_window(OPEN_WINDOW)
        link.client.netem("loss 100%")
        flow.send_until(lambda: flow.tcp("ca_state") == CA_LOSS, "a timeout")
        before, acked = flow.window, flow.tcp("bytes_acked")
        link.client.netem("")
        flow.send_until(lambda: flow.tcp("bytes_acked") > acked, "an ACK")
        ksft_between(0, flow.window, before / 2, "window")
        flow.open_window(INITIAL_WINDOW)
        flow.drain()


def a_spurious_loss_is_undone(controller):
    """One packet comes late enough to be resent, and the ACKs then show the mistake."""
    with running(link, controller) as flow:
        if controller == "dgledbat":
            # Its gain follows the spacing of ACKs.  A rate for the data would let nothing overtake.
            link.server.netem(f"delay {RTT_MS}ms rate 2mbit")
        link.client.add_slow_lane(f"delay {0.7 * RTT_MS}ms")
        flow.open_window(OPEN_WINDOW)
        flow.send_for(START_UP_S)
        flow.drain()
        before, earlier_undos = flow.window, undos()
        ksft_true(before >= OPEN_WINDOW, f"a window of only {before}")
        with in_slow_lane(flow.sender):
            flow.offer(MSS)
        flow.send_until(lambda: undos() > earlier_undos, "an undo")
        # A loss takes half.  The round trips before it may steer by a little.
        after = flow.window
        ksft_true(after >= 0.99 * before, f"the window went from {before} to {after}")


def window_after_a_pause(controller):
    with running(link, controller) as flow:
        flow.open_window(OPEN_WINDOW)
        flow.drain()
        before = flow.tcp("snd_cwnd")
        time.sleep(3)  # several retransmission timeouts
        flow.step()
        return before, flow.tcp("snd_cwnd")


def an_idle_sender_restarts(controller):
    ksft_between(1, window_after_a_pause(controller)[1], INITIAL_WINDOW, "cwnd")


def idle_restart_can_be_switched_off(controller):
    with link.client.entered(), sysctl_changed("net.ipv4.tcp_slow_start_after_idle", 0):
        before, after = window_after_a_pause(controller)
    ksft_eq(after, before, "cwnd")


def an_unused_window_does_not_grow(controller):
    """The application sends five packets a round trip, for 40 round trips."""
    with running(link, controller) as flow:
        for _ in range(int(40 * RTT_MS / 1000 / STEP_S)):
            flow.step(offer=MSS)
        flow.drain()
        ksft_between(1, flow.window, 2 * INITIAL_WINDOW, "window")


TESTS = [
    ecn_marks_shrink_the_window,
    a_timeout_shrinks_the_window_until_the_path_is_back,
    a_spurious_loss_is_undone,
    an_idle_sender_restarts,
    idle_restart_can_be_switched_off,
    an_unused_window_does_not_grow,
]
ksft_run(ksft_variants(TESTS, CONTROLLERS))
