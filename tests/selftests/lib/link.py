# SPDX-License-Identifier: GPL-2.0-only
"""Cables between namespaces.  The usual one joins two hosts, with netem at each end of it.

client                              server
192.0.2.1    veth0 ------- veth0    192.0.2.2
2001:db8::1                         2001:db8::2
"""

import contextlib
import ipaddress
import socket

from .netns import Netns

FAMILIES = {"ipv4": socket.AF_INET, "ipv6": socket.AF_INET6}
# More addresses for the client.  From each, flower has a path that knows nothing yet.
SPARE_NETWORK = "198.18.0.0/16"
TC_PRIO_INTERACTIVE = 6  # the prio qdisc gives it the first band, and ordinary packets the second


@contextlib.contextmanager
def in_slow_lane(sock):
    """Unlike running tc, which can take a round trip in an emulator, this takes no time."""
    sock.setsockopt(socket.SOL_SOCKET, socket.SO_PRIORITY, TC_PRIO_INTERACTIVE)
    yield
    sock.setsockopt(socket.SOL_SOCKET, socket.SO_PRIORITY, 0)


def lay_cables(one, other, *names, options=""):
    """Each has its name at both ends, and is up."""
    one.ip(*(f"link add {name} type veth peer {name} netns {other.path}" for name in names))
    for end in (one, other):
        end.ip(*(f"link set {name} up {options}" for name in names))


def add_host_behind(router, host, net):
    """The host gets the address `net`.1, and its way out is `net`.254."""
    lay_cables(router, host, "lan", options="gso_max_segs 1")
    router.ip(f"address add {net}.254/24 dev lan")
    router.sysctl("net.ipv4.ip_forward", 1)
    host.ip(f"address add {net}.1/24 dev lan", f"route add default via {net}.254")


class Host(Netns):
    def __init__(self, number):
        super().__init__()
        self.address = {"ipv4": f"192.0.2.{number}", "ipv6": f"2001:db8::{number}"}
        self.mac = f"02:00:00:00:00:{number:02x}"
        # Both are inherited or remembered, and would carry over between cases.
        self.sysctl("net.ipv4.tcp_congestion_control", "reno")
        self.sysctl("net.ipv4.tcp_no_metrics_save", 1)

    def connect_to(self, peer, link_options):
        """Neighbours are fixed, so that an outage loses nothing but TCP."""
        self.ip(
            f"address add {self.address['ipv4']}/24 dev veth0",
            f"address add {self.address['ipv6']}/64 dev veth0 nodad",
            f"link set veth0 up {link_options}",
            *(f"neigh add {to} lladdr {peer.mac} dev veth0" for to in peer.address.values()),
        )

    def netem(self, options, afresh=False, limit=10000):
        """Impair what this host sends.  netem keeps its queue and some settings, or not."""
        reset = ["qdisc replace dev veth0 root pfifo"] if afresh else []
        self.tc(*reset, f"qdisc replace dev veth0 root netem limit {limit} {options}")

    def add_slow_lane(self, options):
        """Impair only what is sent within in_slow_lane()."""
        self.tc(
            "qdisc replace dev veth0 root handle 1: prio",
            f"qdisc add dev veth0 parent 1:1 netem {options}",
        )


class Link:
    def __init__(self, options="gso_max_segs 1"):
        self.client, self.server = Host(1), Host(2)
        self.client.ip(
            f"link add veth0 address {self.client.mac} type veth "
            f"peer veth0 address {self.server.mac} netns {self.server.path}"
        )
        self.client.connect_to(self.server, options)
        self.server.connect_to(self.client, options)
        self.client.ip(f"route add local {SPARE_NETWORK} dev lo")
        self.server.ip(f"route add {SPARE_NETWORK} via {self.client.address['ipv4']}")
        self.spare_addresses = map(str, ipaddress.ip_network(SPARE_NETWORK).hosts())

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.client.close()
        self.server.close()


class RoutedLink:
    """The bottleneck is at a router, and the client has `qdisc`."""

    def __init__(self, qdisc, rtt_ms):
        self.client, self.server, self.router = Host(1), Host(2), Netns()
        self.router.sysctl("net.ipv4.ip_forward", 1)
        ends = ("near", self.client, self.server), ("far", self.server, self.client)
        for name, host, peer in ends:
            host.ip(
                f"link add veth0 address {host.mac} type veth "
                f"peer {name} address {peer.mac} netns {self.router.path}"
            )
            host.connect_to(peer, "gso_max_segs 1")
            self.router.ip(
                f"link set {name} up",
                f"route add {host.address['ipv4']} dev {name}",
                f"neigh add {host.address['ipv4']} lladdr {host.mac} dev {name}",
            )
        self.client.tc(f"qdisc add dev veth0 root {qdisc} limit 1000")
        self.router.tc("qdisc add dev far root netem rate 2mbit limit 1000")
        self.server.netem(f"delay {rtt_ms}ms")
