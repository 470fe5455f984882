# SPDX-License-Identifier: GPL-2.0-only
"""In a guest: one download over a cable with a deep buffer, and what its ACKs advertised."""

import contextlib
import itertools
import random
import socket
import statistics
import struct
import threading
import time
from dataclasses import dataclass, field

from tests.selftests.lib.ksft import ksft_between, ksft_eq
from tests.selftests.lib.link import FAMILIES, Link
from tests.selftests.lib.sockets import abort, select_controller, tcp_info

from .background import steered

RTT_MS = 100
SETTLE_S, MEASURE_S = 6, 4
ETH_P_ALL, SO_RCVBUFFORCE = 3, 33
TCP_SYN, TCP_RST = 2, 4
# Its length is prime, so data that is lost, doubled or moved does not match.
PATTERN = random.Random(1).randbytes(65521)


@dataclass(frozen=True)
class Setup:
    family: str = "ipv4"
    controller: str = "cubic"
    link: str = "gso_max_segs 1"
    kbit: int = 2000
    accepts: bool = False  # the receiver listens, and the sender connects
    is_steered: bool = True
    # Arguments of setsockopt(), and the sender's sysctls
    sender_options: tuple = ()
    receiver_options: tuple = ()
    sysctls: dict = field(default_factory=dict)


def send(sock):
    with contextlib.suppress(OSError):
        while True:
            sock.sendall(PATTERN)


class Download(contextlib.ExitStack):
    """From link.server to link.client."""

    def __init__(self, setup):
        super().__init__()
        self.setup, self.received = setup, 0
        self.link = self.enter_context(Link(setup.link))
        self.link.server.netem(f"delay 1ms rate {setup.kbit}kbit", limit=1000)
        self.link.client.netem(f"delay {RTT_MS - 1}ms")
        for name, value in setup.sysctls.items():
            self.link.server.sysctl(name, value)
        self.tap = self.link.client.socket(
            socket.AF_PACKET, socket.SOCK_DGRAM, socket.htons(ETH_P_ALL)
        )
        self.enter_context(self.tap).setsockopt(socket.SOL_SOCKET, SO_RCVBUFFORCE, 1 << 28)
        self.connect()
        self.start_sending(self.sender)

    def open(self, host, options):
        sock = host.socket(FAMILIES[self.setup.family])
        self.callback(sock.close)
        for option in options:
            sock.setsockopt(*option)
        return sock

    def connect(self):
        setup, link = self.setup, self.link
        self.sender = self.open(link.server, setup.sender_options)
        with steered() if setup.is_steered else contextlib.nullcontext():
            self.receiver = self.open(link.client, setup.receiver_options)
        listener, caller = (self.receiver, self.sender)[:: 1 if setup.accepts else -1]
        listener.bind(((link.client if setup.accepts else link.server).address[setup.family], 0))
        listener.listen()
        caller.connect(listener.getsockname())
        accepted = self.enter_context(listener.accept()[0])
        self.receiver, self.sender = (accepted, caller)[:: 1 if setup.accepts else -1]
        select_controller(self.sender, setup.controller)
        self.receiver.settimeout(60)

    def start_sending(self, sock):
        thread = threading.Thread(target=send, args=[sock])
        thread.start()
        self.callback(abort, sock)
        self.callback(thread.join)
        self.callback(sock.shutdown, socket.SHUT_RDWR)

    def read_for(self, seconds):
        """The sender's round trips meanwhile, in ms."""
        rtts_ms, end = [], time.monotonic() + seconds
        while time.monotonic() < end:
            at = self.received % len(PATTERN)
            data = self.receiver.recv(len(PATTERN) - at)
            ksft_eq(data == PATTERN[at : at + len(data)] != b"", True, f"data at {self.received}")
            self.received += len(data)
            rtts_ms.append(tcp_info(self.sender, "rtt") / 1000)
        return rtts_ms

    def measure(self):
        """The use of the link in per cent, and the median queue in ms."""
        self.read_for(SETTLE_S)
        before, start = tcp_info(self.sender, "bytes_acked"), time.monotonic()
        queue_ms = statistics.median(self.read_for(MEASURE_S)) - RTT_MS
        kbit = (tcp_info(self.sender, "bytes_acked") - before) / 125 / (time.monotonic() - start)
        return 100 * kbit / self.setup.kbit, queue_ms

    def advertised(self):
        """The window of each ACK so far, in bytes.  None may have moved the right edge back."""
        scale, first, acks = tcp_info(self.receiver, "scales") >> 4, None, []
        self.tap.setblocking(False)
        with contextlib.suppress(BlockingIOError):
            while True:
                packet, (_, _, kind, _, _) = self.tap.recvfrom(100)
                protocol, start = (packet[9], 20) if packet[0] >> 4 == 4 else (packet[6], 40)
                if kind != socket.PACKET_OUTGOING or protocol != socket.IPPROTO_TCP:
                    continue
                number, flags, window = struct.unpack_from("!8xIxBH", packet, start)
                if not flags & (TCP_SYN | TCP_RST):
                    first = number if first is None else first
                    acks.append(((number - first) % 2**32, window << scale))
        ksft_between(10, len(acks), float("inf"), "ACKs seen")
        edges = [number + window for number, window in acks]
        retreats = [pair for pair in itertools.pairwise(edges) if pair[1] < pair[0]]
        ksft_eq(retreats, [], "the right edge moved back")
        return [window for _, window in acks]
