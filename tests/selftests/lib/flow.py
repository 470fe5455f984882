# SPDX-License-Identifier: GPL-2.0-only
"""One connection over a Link, with both of its ends in this process."""

import contextlib
import socket
import time

from .ksft import KsftFailEx
from .link import FAMILIES
from .sockets import WINDOW_UNIT, abort, flower_info, select_controller, tcp_info

STEP_S = 0.02
PATIENCE_S = 60
MSS = 1448
# The receiver's window bounds every flow, so that none builds a queue of its own.
WINDOW_PACKETS = 48


def wait_for(condition, what, step=lambda: time.sleep(STEP_S)):
    deadline = time.monotonic() + PATIENCE_S
    while not condition():
        if time.monotonic() > deadline:
            raise KsftFailEx(f"waited {PATIENCE_S} s for {what}")
        step()


class Flow:
    """The client sends, unless reverse() is called."""

    def __init__(self, link, family="ipv4"):
        self.listener = link.server.socket(FAMILIES[family])
        self.listener.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, 200_000)
        self.listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_WINDOW_CLAMP, WINDOW_PACKETS * MSS)
        self.listener.bind((link.server.address[family], 0))
        self.listener.listen()
        self.listener.settimeout(PATIENCE_S)
        self.sender = link.client.socket(FAMILIES[family])
        self.sender.setsockopt(socket.SOL_SOCKET, socket.SO_SNDBUF, 200_000)
        self.sender.settimeout(PATIENCE_S)
        self.receiver = None
        self.sent = self.received = 0

    def __enter__(self):
        return self

    def __exit__(self, *_):
        for sock in filter(None, (self.sender, self.receiver, self.listener)):
            abort(sock)

    def connect(self, controller=None):
        if controller:
            select_controller(self.sender, controller)
        self.sender.connect(self.listener.getsockname())
        self.receiver = self.listener.accept()[0]
        self.sender.setblocking(False)
        self.receiver.setblocking(False)

    def reverse(self):
        self.sender, self.receiver = self.receiver, self.sender

    @property
    def info(self):
        return flower_info(self.sender)

    @property
    def window(self):
        """The controller's own, in packets."""
        return self.info.window / WINDOW_UNIT

    def tcp(self, field):
        return tcp_info(self.sender, field)

    def offer(self, size):
        with contextlib.suppress(BlockingIOError):
            self.sent += self.sender.send(bytes(size))

    def step(self, offer=WINDOW_PACKETS * MSS):
        """Write up to `offer` bytes, let a moment pass, and read what has come."""
        self.offer(offer)
        time.sleep(STEP_S)
        with contextlib.suppress(BlockingIOError):
            self.received += len(self.receiver.recv(4 * WINDOW_PACKETS * MSS))

    def send_until(self, condition, what):
        wait_for(condition, what, self.step)

    def send_for(self, seconds):
        end = time.monotonic() + seconds
        self.send_until(lambda: time.monotonic() >= end, "time to pass")

    def open_window(self, packets):
        self.send_until(lambda: self.window >= packets, f"a window of {packets} packets")

    def drain(self):
        def is_empty():
            return self.received == self.sent and not self.tcp("unacked")

        wait_for(is_empty, "all data to arrive", lambda: self.step(offer=0))
