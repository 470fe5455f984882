# SPDX-License-Identifier: GPL-2.0-only
"""Socket options of TCP, as values."""

import socket
import struct
from collections import namedtuple

TCP_CC_INFO = 26
PRIORITY_UNSEEN = 0x3F120000
WINDOW_UNIT = 256
STATES = ("starting", "filling", "holding", "yielding")
MODES = ("rtt", "owd")
CA_OPEN, CA_LOSS = 0, 4

# struct flower_info
INFO = struct.Struct("IIihhBBH")
Info = namedtuple("Info", "qdelay_us window trend_us output error state mode base_ms")

# Field of struct tcp_info: its type and offset
TCP_INFO_FIELDS = {
    "state": ("B", 0),
    "ca_state": ("B", 1),
    "options": ("B", 5),
    "scales": ("B", 6),
    "unacked": ("I", 24),
    "rtt": ("I", 68),
    "snd_cwnd": ("I", 80),
    "total_retrans": ("I", 100),
    "bytes_acked": ("Q", 120),
    "segs_in": ("I", 140),
    "notsent_bytes": ("I", 144),
    "delivered_ce": ("I", 196),
}


def select_controller(sock, name):
    sock.setsockopt(socket.IPPROTO_TCP, socket.TCP_CONGESTION, name.encode())


def controller_of(sock):
    return sock.getsockopt(socket.IPPROTO_TCP, socket.TCP_CONGESTION, 16).rstrip(b"\0").decode()


def flower_info(sock):
    return Info(*INFO.unpack(sock.getsockopt(socket.IPPROTO_TCP, TCP_CC_INFO, 64)))


def tcp_info(sock, field):
    kind, offset = TCP_INFO_FIELDS[field]
    data = sock.getsockopt(socket.IPPROTO_TCP, socket.TCP_INFO, 256)
    return struct.unpack_from(kind, data, offset)[0]


def abort(sock):
    """Close with a reset, so that the socket lets go of its module at once."""
    sock.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, struct.pack("ii", 1, 0))
    sock.close()
