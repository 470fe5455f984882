# SPDX-License-Identifier: GPL-2.0-only
"""The two netlink requests that Debian 12's iproute2 cannot make for us."""

import os
import socket
import struct

HEADER = struct.Struct("IHHII")
ATTRIBUTE = struct.Struct("HH")
NLMSG_ERROR = 2
NLM_F_REQUEST, NLM_F_ACK, NLM_F_CREATE = 0x1, 0x4, 0x400

NETLINK_SOCK_DIAG = 4
SOCK_DIAG_BY_FAMILY = 20
INET_DIAG_MSG_BYTES = 72
EVERY_BIT = 0xFFFFFFFF

RTM_NEWROUTE = 24
RT_TABLE_MAIN, RTPROT_BOOT, RT_SCOPE_UNIVERSE, RTN_UNICAST = 254, 3, 0, 1
RTA_DST, RTA_OIF, RTA_GATEWAY, RTA_METRICS = 1, 4, 5, 8
RTAX_FEATURES = 12
RTAX_QUICKACK = 15
RTAX_FEATURE_TCP_USEC_TS = 1 << 4


def ask(host, protocol, kind, flags, body):
    with host.socket(socket.AF_NETLINK, socket.SOCK_RAW, protocol) as sock:
        sock.send(HEADER.pack(HEADER.size + len(body), kind, NLM_F_REQUEST | flags, 0, 0) + body)
        answer = sock.recv(65536)
    if HEADER.unpack_from(answer)[1] == NLMSG_ERROR:
        error = -struct.unpack_from("i", answer, HEADER.size)[0]
        if error:
            raise OSError(error, os.strerror(error))
    return answer[HEADER.size :]


def attribute(kind, value):
    return ATTRIBUTE.pack(ATTRIBUTE.size + len(value), kind) + value


def attributes(data):
    found = {}
    while data:
        length, kind = ATTRIBUTE.unpack_from(data)
        found[kind] = data[ATTRIBUTE.size : length]
        data = data[(length + 3) & ~3 :]
    return found


def sock_diag(host, sock, extensions):
    """The attributes that sock_diag reports of a connected IPv4 socket."""
    (source, sport), (destination, dport) = sock.getsockname(), sock.getpeername()
    request = struct.pack("BBBxI", socket.AF_INET, socket.IPPROTO_TCP, extensions, EVERY_BIT)
    request += struct.pack("!HH", sport, dport)
    request += struct.pack("16s16s", socket.inet_aton(source), socket.inet_aton(destination))
    request += struct.pack("III", 0, EVERY_BIT, EVERY_BIT)  # any device, no cookie
    answer = ask(host, NETLINK_SOCK_DIAG, SOCK_DIAG_BY_FAMILY, 0, request)
    return attributes(answer[INET_DIAG_MSG_BYTES:])


def add_microsecond_route(host, network, gateway):
    """ip route add NETWORK via GATEWAY dev veth0 features tcp_usec_ts quickack 1"""
    with host.entered():
        device = socket.if_nametoindex("veth0")
    destination, length = network.split("/")
    kind = (RT_TABLE_MAIN, RTPROT_BOOT, RT_SCOPE_UNIVERSE, RTN_UNICAST)
    features = attribute(RTAX_FEATURES, struct.pack("I", RTAX_FEATURE_TCP_USEC_TS))
    request = struct.pack("8BI", socket.AF_INET, int(length), 0, 0, *kind, 0)
    request += attribute(RTA_DST, socket.inet_aton(destination))
    request += attribute(RTA_GATEWAY, socket.inet_aton(gateway))
    request += attribute(RTA_OIF, struct.pack("I", device))
    request += attribute(RTA_METRICS, features + attribute(RTAX_QUICKACK, struct.pack("I", 1)))
    ask(host, socket.NETLINK_ROUTE, RTM_NEWROUTE, NLM_F_ACK | NLM_F_CREATE, request)
