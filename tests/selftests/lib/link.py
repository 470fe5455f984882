# SPDX-License-Identifier: GPL-2.0-only
"""Two hosts on one cable, with netem at each end of it.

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
