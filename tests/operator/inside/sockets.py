# SPDX-License-Identifier: GPL-2.0-only
"""Under flowerctl run: what the policy must leave as it is, and the sockets that it refuses."""

import errno
import socket

TOS = (socket.IPPROTO_IP, socket.IP_TOS)
AUTHSIZE = (socket.SOL_ALG, socket.ALG_SET_AEAD_AUTHSIZE)
FLAGS = (
    (socket.SOL_SOCKET, socket.SO_REUSEADDR),
    (socket.SOL_SOCKET, socket.SO_KEEPALIVE),
    (socket.IPPROTO_TCP, socket.TCP_NODELAY),
    (socket.IPPROTO_TCP, socket.TCP_CORK),
)


def errno_of(call, *arguments):
    try:
        call(*arguments)
    except OSError as error:
        return error.errno
    return 0


for family in (socket.AF_INET, socket.AF_INET6):
    for flag in FLAGS:
        with socket.socket(family) as tcp:
            # The kernel shows BPF only the first page of a value.
            for value, expected in ((1, 1), (0, 0), (b"\1" * 10000, 1)):
                tcp.setsockopt(*flag, value)
                assert tcp.getsockopt(*flag) == expected, (family, flag)
            assert errno_of(tcp.setsockopt, *flag, b"\1") == errno.EINVAL

    mptcp = (family, socket.SOCK_STREAM, socket.IPPROTO_MPTCP)
    assert errno_of(socket.socket, *mptcp) == errno.EPROTONOSUPPORT

with socket.socket(type=socket.SOCK_DGRAM) as udp:
    udp.setsockopt(*TOS, 0xB8)
    assert udp.getsockopt(*TOS) == 0xB8

# This option is a length with no value.
with socket.socket(socket.AF_ALG, socket.SOCK_SEQPACKET) as aead:
    aead.bind(("aead", "gcm(aes)"))
    aead.setsockopt(*AUTHSIZE, None, 12)

print("done")
