#!/usr/bin/env python3
# SPDX-License-Identifier: GPL-2.0-only
"""The pauses that take a window below two packets harm nothing else on the connection.

    client ------- router ------- server
    fq, or none    2 Mbit/s ->    <- 50 ms

A Reno flow keeps a queue at the router, so that the flow under test gives way.  It stands for
another host: flower does not count it.
"""

import contextlib
import socket
import time

from lib.flow import MSS, WINDOW_PACKETS, Flow
from lib.ksft import ksft_between, ksft_eq, ksft_run, ksft_variants
from lib.link import RoutedLink
from lib.path import require_modules
from lib.sockets import PRIORITY_UNSEEN, select_controller, tcp_info

PAUSERS = ("flower", "nice")
QDISCS = ("fq", "pfifo")
RTT_MS = 50
# The round trip with the rival's whole window queued, and a delayed ACK
SLOWEST_ACK_S = 0.55
# At this window a pause is several round trips.
PAUSING_WINDOW = 0.25


class YieldingFlow(Flow):
    rival = None

    def step(self, offer=WINDOW_PACKETS * MSS):
        """The rival's queue rises and falls, or it could pass for a longer path."""
        super().step(offer)
        if self.rival:
            packets = WINDOW_PACKETS - int(4 * time.monotonic()) % (WINDOW_PACKETS // 3)
            self.rival.receiver.setsockopt(socket.SOL_TCP, socket.TCP_WINDOW_CLAMP, packets * MSS)
            self.rival.step()

    def await_pause(self):
        """Return at the start of a long one: there is none while flower tries a larger window."""
        self.send_until(lambda: self.tcp("unacked"), "a pair")
        self.send_until(
            lambda: not self.tcp("unacked") and self.window <= PAUSING_WINDOW, "a pause"
        )

    def time_a_reply(self):
        """How long a byte from the receiver waits for its ACK."""
        start = time.monotonic()
        self.receiver.send(b"?")
        self.send_until(lambda: not tcp_info(self.receiver, "unacked"), "the reply's ACK")
        return time.monotonic() - start


@contextlib.contextmanager
def giving_way(controller, qdisc):
    with YieldingFlow(links[qdisc]) as flow, Flow(links[qdisc]) as rival:
        flow.connect(controller)
        flow.send_for(1)
        rival.sender.setsockopt(socket.SOL_SOCKET, socket.SO_PRIORITY, PRIORITY_UNSEEN)
        rival.connect("reno")
        flow.rival = rival
        flow.send_until(lambda: flow.window <= PAUSING_WINDOW, "the window to fall")
        flow.send_until(lambda: flow.tcp("unacked") <= 2, "the flight to fall")
        yield flow


def pauses_keep_it_below_a_packet_per_round_trip(controller, qdisc):
    """Only seconds at a low window count, since flower raises it to try a level delay."""
    with giving_way(controller, qdisc) as flow:
        flow.send_for(1)
        counts = []
        for _ in range(60):
            was_low, before = flow.window <= PAUSING_WINDOW, flow.received
            flow.send_for(1)
            if was_low and flow.window <= PAUSING_WINDOW:
                counts.append((flow.received - before) / MSS)
            if len(counts) == 10:
                break
        ksft_eq(len(counts), 10, "seconds at a low window")
        ksft_between(1, sum(counts), 10 / SLOWEST_ACK_S, "packets in 10 s")


def a_pause_holds_back_no_ack(controller, qdisc):
    with giving_way(controller, qdisc) as flow:
        for wait_s in (3.1, 3.4, 0, 0, 3.7, 4):
            flow.send_for(wait_s)
            ksft_between(0, flow.time_a_reply(), SLOWEST_ACK_S, "seconds until the ACK")


def ending_a_pause_sends_no_timestamp_backwards(controller, qdisc):
    def old_stamps():
        counters = links[qdisc].server.counters()
        return sum(count for name, count in counters.items() if name.startswith("PAWS"))

    with giving_way(controller, qdisc) as flow:
        before = old_stamps()
        flow.await_pause()
        flow.time_a_reply()
        select_controller(flow.sender, "reno")
        flow.time_a_reply()
        enough = flow.received + 20 * MSS
        flow.send_until(lambda: flow.received > enough, "data to flow")
        ksft_eq(old_stamps(), before, "segments dropped for their timestamps")


def the_next_controller_inherits_no_pause(controller, qdisc):
    with giving_way(controller, qdisc) as flow:
        flow.await_pause()
        select_controller(flow.sender, "reno")
        flow.sender.setsockopt(socket.SOL_TCP, socket.TCP_NODELAY, 1)  # pushes what waits
        ksft_between(1, flow.tcp("unacked"), 2, "packets sent at once")


TESTS = [
    pauses_keep_it_below_a_packet_per_round_trip,
    a_pause_holds_back_no_ack,
    ending_a_pause_sends_no_timestamp_backwards,
    the_next_controller_inherits_no_pause,
]
require_modules()
links = {qdisc: RoutedLink(qdisc, RTT_MS) for qdisc in QDISCS}
ksft_run(ksft_variants(TESTS, PAUSERS, QDISCS))
