# SPDX-License-Identifier: GPL-2.0-only
"""The dumbbell, as lines for ip(8) and tc(8) and values for sysctls.

    sender ---------- near ------------------ far ---------- receiver
      eth0        access  link            link  access        eth0
  10.0.1.1                queue, rate -->       delay -->     10.0.3.1
               <-- delay          <-- queue, rate

Each flow has its own address at both ends, so that routes can give it its own
options.  A flow with extra delay gets its ACKs through a lane: one more veth
beside eth0, with its own delay line.  UDP flows and the probe leave through
another, `paced`, which sends each packet at its appointed time.  A
bottleneck on the sender is on eth0, and `paced` then leads there.
"""

import itertools
from dataclasses import dataclass

from ..spec.scenario import DIRECTIONS, NODES, Conditions, Flow, Scenario
from ..spec.units import PACKET_BYTES
from . import qdiscs

# With one address for all and no ARP, the first packet is as quick as the rest.
VETH_OPTIONS = "address 02:00:00:00:00:01 arp off gso_max_segs 1"
MAX_BUNDLE_SEGMENTS = 65535
MIN_SOCKET_BYTES = 32 << 20
MAX_SOCKET_BYTES = 1 << 30
FLOWS_PER_SUBNET = 250
PROBE_INDEX = 255 * FLOWS_PER_SUBNET  # for addresses beyond those of the flows


@dataclass(frozen=True)
class Side:
    host: str
    router: str
    net: int

    @property
    def address(self) -> str:
        return f"10.0.{self.net}.1"

    @property
    def address6(self) -> str:
        return f"fd00:{self.net}::1"

    def flow_address(self, index: int) -> str:
        return f"10.{self.net}.{index // FLOWS_PER_SUBNET}.{index % FLOWS_PER_SUBNET + 1}"


LEFT = Side("sender", "near", 1)
RIGHT = Side("receiver", "far", 3)
# Direction: where its packets come from, and where they go
SIDES = {"forward": (LEFT, RIGHT), "reverse": (RIGHT, LEFT)}


def socket_bytes(scenario: Scenario) -> int:
    """Room for any slow-start overshoot, so that only the controller limits a flow."""
    link = scenario.link
    longest_s = sum(max(then.delay_s for then in link[way].timeline) for way in DIRECTIONS)
    longest_s += max((flow.extra_delay_s for flow in scenario.flows), default=0)
    fastest_bps = max(link[way].fastest_bps for way in DIRECTIONS)
    queue_bytes = max(link[way].buffer_packets or 0 for way in DIRECTIONS) * PACKET_BYTES
    wanted = round(16 * (fastest_bps / 8 * longest_s + queue_bytes))
    return min(max(wanted, MIN_SOCKET_BYTES), MAX_SOCKET_BYTES)


class Topology:
    """`for_tools` adds IPv6, and leaves socket buffers to tune themselves as usual."""

    def __init__(self, scenario: Scenario, timer_slack_s: float, for_tools: bool) -> None:
        self.scenario = scenario
        self.timer_slack_s = timer_slack_s
        self.for_tools = for_tools
        self.creation = [f"netns add {node}" for node in NODES]
        self.ip: dict[str, list[str]] = {node: ["link set lo up"] for node in NODES}
        self.tc: dict[str, list[str]] = {node: [] for node in NODES}
        # Direction: the devices of its delay lines, by their extra delay
        self.delay_lines = {way: {0.0: "access"} for way in DIRECTIONS}

        self.add_veth("near", "link", "far", "link")
        for side in (LEFT, RIGHT):
            self.add_side(side)
        for index, flow in enumerate(scenario.flows):
            self.add_flow(index, flow)
        if scenario.probe_s:
            self.add_paced_route(PROBE_INDEX, scenario.probe_direction)
        for direction in DIRECTIONS:
            node, device = self.queue_place(direction)
            self.tc[node] += qdiscs.shaper(scenario.link, direction, device, timer_slack_s)
            initial = scenario.link[direction].initial
            self.tc[SIDES[direction][1].router] += self.delays(direction, initial, "add")

    def add_veth(self, node: str, device: str, peer_node: str, peer_device: str) -> None:
        self.creation.append(
            f"link add name {device} netns {node} {VETH_OPTIONS} type veth "
            f"peer name {peer_device} netns {peer_node} {VETH_OPTIONS}"
        )
        self.ip[node].append(f"link set dev {device} up")
        self.ip[peer_node].append(f"link set dev {peer_device} up")

    def add_side(self, side: Side) -> None:
        self.add_veth(side.host, "eth0", side.router, "access")
        if self.scenario.link.offload:
            self.ip[side.host].append(f"link set dev eth0 gso_max_segs {MAX_BUNDLE_SEGMENTS}")
            self.tc[side.host].append(qdiscs.splitter("eth0"))
        if self.scenario.link.fq and (side.host, "eth0") not in map(self.queue_place, DIRECTIONS):
            self.tc[side.host].append(qdiscs.host_fq("eth0", self.scenario.link.offload))
        self.ip[side.host] += [
            f"address add {side.address}/24 dev eth0",
            f"route add default via 10.0.{side.net}.254",
            f"route add local 10.{side.net}.0.0/16 dev lo",
        ]
        self.ip[side.router] += [
            f"address add 10.0.{side.net}.254/24 dev access",
            f"route add 10.{side.net}.0.0/16 dev access",
            "route add default dev link",
        ]
        if self.for_tools:
            self.ip[side.host] += [
                f"address add {side.address6}/64 dev eth0 nodad",
                f"route add ::/0 via fd00:{side.net}::fe",
            ]
            self.ip[side.router] += [
                f"address add fd00:{side.net}::fe/64 dev access nodad",
                "route add ::/0 dev link",
            ]

    def add_paced_route(self, index: int, direction: str) -> None:
        source, sink = SIDES[direction]
        if qdiscs.pacer("paced") not in self.tc[source.host]:
            if self.scenario.link[direction].on_sender:
                self.add_veth(source.host, "paced", source.host, "paced-end")
                self.tc[source.host] += qdiscs.detour("paced-end", "eth0")
            else:
                self.add_veth(source.host, "paced", source.router, "paced")
            self.tc[source.host].append(qdiscs.pacer("paced"))
        self.ip[source.host].append(f"route add {sink.flow_address(index)} dev paced")

    def add_flow(self, index: int, flow: Flow) -> None:
        source, sink = SIDES[flow.direction]
        to_source = f"route add {source.flow_address(index)}"
        to_sink = f"route add {sink.flow_address(index)}"
        lane = f"lane{index}"
        if not flow.cc:
            self.add_paced_route(index, flow.direction)
        if flow.extra_delay_s:
            lines = self.delay_lines["reverse" if source is LEFT else "forward"]
            if flow.extra_delay_s not in lines:
                lines[flow.extra_delay_s] = lane
                self.add_veth(source.host, lane, source.router, lane)
            self.ip[source.router].append(f"{to_source} dev {lines[flow.extra_delay_s]}")
        if not flow.delayed_ack:
            self.ip[sink.host].append(f"{to_source} dev eth0 quickack 1")
        options = "" if flow.slow_start else " ssthresh lock 2"
        options += f" initcwnd {flow.initial_window}" if flow.initial_window else ""
        if options:
            self.ip[source.host].append(f"{to_sink} dev eth0{options}")

    def delays(self, direction: str, now: Conditions, verb: str) -> list[str]:
        return [
            qdiscs.delay_line(self.scenario.link[direction], now, device, extra_s, verb)
            for extra_s, device in self.delay_lines[direction].items()
        ]

    def changes(self) -> list[tuple[float, str, str]]:
        """When, in which node, and the line for tc."""
        found = []
        for direction, (_, sink) in SIDES.items():
            way, (node, device) = self.scenario.link[direction], self.queue_place(direction)
            for before, now in itertools.pairwise(way.timeline):
                if now.rate_bps != before.rate_bps:
                    lines = qdiscs.rate_change(way, now, device, self.timer_slack_s)
                    found += [(now.at_s, node, line) for line in lines]
                lines = self.delays(direction, now, "change")
                if lines != self.delays(direction, before, "change"):
                    found += [(now.at_s, sink.router, line) for line in lines]
        return found

    def queue_place(self, direction: str) -> tuple[str, str]:
        """The node and the device that hold this direction's queue."""
        source, sink = SIDES[direction]
        way = self.scenario.link[direction]
        if way.queue == "netem":
            return sink.router, "access"
        return (source.host, "eth0") if way.on_sender else (source.router, "link")

    def sysctls(self, node: str) -> dict[str, str]:
        """A namespace inherits some of these from the host, so all that matter are set."""
        values = {"net.ipv4.conf.all.rp_filter": "0", "net.ipv4.conf.default.rp_filter": "0"}
        if node in (LEFT.host, RIGHT.host):
            values |= self.tcp_sysctls()
        else:
            values["net.ipv4.ip_forward"] = "1"
            if self.for_tools:
                values["net.ipv6.conf.all.forwarding"] = "1"
        return values | self.scenario.sysctl.get(node, {})

    def tcp_sysctls(self) -> dict[str, str]:
        most = socket_bytes(self.scenario)
        # See prime_metrics() in traffic/tcp.c.
        forget = "1" if all(flow.slow_start for flow in self.scenario.flows) else "0"
        return {
            "net.ipv4.tcp_wmem": f"4096 {16384 if self.for_tools else most} {most}",
            "net.ipv4.tcp_rmem": f"4096 {131072 if self.for_tools else most} {most}",
            "net.ipv4.tcp_ecn": "1" if self.scenario.link.ecn else "2",
            "net.ipv4.tcp_no_metrics_save": forget,
            "net.ipv4.tcp_no_ssthresh_metrics_save": forget,
        }
