# SPDX-License-Identifier: GPL-2.0-only
"""What applications do with a connection.  Each function carries out one Transfer."""

import contextlib
import select
import socket
import time

from tests.selftests.lib.netns import checked, libc

from .cast import CONTROLLERS
from .paths import IS_VIRTUAL
from .transfer import select_loading

# Beyond an RTO, the base history, and a wrap of 32-bit microseconds
IDLE_S = (3, 700, 4400) if IS_VIRTUAL else (1, 2)
STOPPED_READER_S = 30 if IS_VIRTUAL else 2


def pause_once(seconds):
    pending = [seconds]
    return lambda: time.sleep(pending.pop()) if pending else None


def upload(transfer):
    client, listener = transfer.ends()
    transfer.run(client, transfer.accept(client, listener))


def download(transfer):
    client, listener = transfer.ends()
    transfer.run(transfer.accept(client, listener), client)


def zero_window(transfer):
    client, listener = transfer.ends()
    listener.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, 8 * transfer.path.mss)
    transfer.run(client, transfer.accept(client, listener), on_read=pause_once(STOPPED_READER_S))


def idle(transfer):
    idle_s = transfer.rng.choice(IDLE_S)
    transfer.patience_s += idle_s
    client, listener = transfer.ends()
    chunks = iter([0, 0, 0, idle_s])

    def on_chunk():
        time.sleep(next(chunks, 0))

    transfer.run(client, transfer.accept(client, listener), on_chunk)


def send_in_syn(client, listener, data):
    """Returns what was taken of the data."""
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_FASTOPEN, 5)
    timeout_s = client.gettimeout()
    client.setblocking(False)
    try:
        return data[: client.sendto(data, socket.MSG_FASTOPEN, listener.getsockname())]
    except BlockingIOError:
        return b""
    finally:
        client.settimeout(timeout_s)


def fast_open(transfer):
    client, listener = transfer.ends()
    head = send_in_syn(client, listener, transfer.rng.randbytes(40))
    transfer.run(client, transfer.own(listener.accept()[0]), head=head)


def multipath(transfer):
    client, listener = transfer.ends(socket.IPPROTO_MPTCP)
    transfer.run(client, transfer.accept(client, listener))


def reuse(transfer):
    """Disconnect with data in flight, and connect the same socket again."""
    client, listener = transfer.ends()
    first = transfer.accept(client, listener)
    client.setblocking(False)  # nobody reads
    for _ in range(3):
        with contextlib.suppress(BlockingIOError):
            client.send(bytes(8 * transfer.path.mss))
        select.select([first], [], [], transfer.patience_s)
    client.settimeout(transfer.patience_s)
    unspecified = bytes(16)
    checked(libc.connect(client.fileno(), unspecified, len(unspecified)))
    client.getsockopt(socket.SOL_SOCKET, socket.SO_ERROR)  # the reset that this caused
    transfer.run(client, transfer.accept(client, listener))


def switching(transfer):
    client, listener = transfer.ends()

    def on_chunk():
        other = transfer.rng.choice([*CONTROLLERS, "reno", "cubic", "bbr"])
        select_loading(client, transfer.rng.choice([transfer.controller, other]))

    transfer.run(client, transfer.accept(client, listener), on_chunk)


HABITS = (upload, download, zero_window, idle, fast_open, multipath, reuse, switching)
