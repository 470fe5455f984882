# SPDX-License-Identifier: GPL-2.0-only
"""The dumbbell, as lines for ip(8) and tc(8) and values for sysctls.

    sender ---------- near ------------------ far ---------- receiver
      eth0        access  link            link  access        eth0
  10.0.1.1                queue, rate -->       delay -->     10.0.3.1
               <-- delay          <-- queue, rate

Other hosts stand beside ours, behind a switch at the router's `access`, so that all
share one delay line.  A flow with extra delay gets its ACKs through a lane: one more veth
beside eth0, with its own delay line.  UDP flows and the probe leave through
another, `paced`, which sends each packet at its appointed time.  It leads to eth0 if the
bottleneck is there, or if the flow is to be seen beside background flows.  A bypass
leads from `near` straight to the receiver.  A gateway stands before `near`, with the devices
`access` and `wan`, and all hosts on the left are behind it.
"""

import itertools
from dataclasses import replace

from ..spec.bypass import bypasses
from ..spec.scenario import DIRECTIONS, GATEWAY, NODES, OUR_HOST, Conditions, Flow, Scenario
from ..spec.units import PACKET_BYTES
from . import qdiscs
from .places import FIRST_HOST_NET, LEFT, RIGHT, SIDES, End, Side, flow_ends, host_name, probe_ends

# With one address for all and no ARP, the first packet is as quick as the rest.
VETH_OPTIONS = "address 02:00:00:00:00:01 arp off gso_max_segs 1"
MAX_BUNDLE_SEGMENTS = 65535
MIN_SOCKET_BYTES = 32 << 20
MAX_SOCKET_BYTES = 1 << 30
SWITCH = "switch"
GATEWAY_NET = 2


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
        self.bypasses = bypasses(scenario.flows)
        self.others = sorted({flow.host for flow in scenario.flows} - {OUR_HOST})
        self.nodes = [*NODES, *([SWITCH] if self.others else []), *map(host_name, self.others)]
        self.nodes += [] if scenario.gateway is None else [GATEWAY]
        self.creation = [f"netns add {node}" for node in self.nodes]
        self.ip: dict[str, list[str]] = {node: ["link set lo up"] for node in self.nodes}
        self.tc: dict[str, list[str]] = {node: [] for node in self.nodes}
        # Direction: the devices of its delay lines, by their host and extra delay
        self.delay_lines = {way: {("", 0.0): "access"} for way in DIRECTIONS}

        self.add_veth("near", "link", "far", "link")
        if scenario.gateway is None:
            self.add_side(LEFT)
        else:
            self.add_gateway()
        self.add_side(RIGHT)
        for flow, ends in zip(scenario.flows, flow_ends(scenario), strict=True):
            self.add_flow(flow, *ends)
        if scenario.probe_s:
            self.add_paced_route(scenario.probe_direction, *probe_ends(scenario))
        # Flows that share addresses have asked for the same routes.
        self.ip = {node: list(dict.fromkeys(lines)) for node, lines in self.ip.items()}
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

    def add_host(self, node: str, peer_node: str, peer_device: str) -> None:
        self.add_veth(node, "eth0", peer_node, peer_device)
        if self.scenario.link.offload:
            self.ip[node].append(f"link set dev eth0 gso_max_segs {MAX_BUNDLE_SEGMENTS}")
            self.tc[node].append(qdiscs.splitter("eth0"))
        if self.scenario.link.fq and (node, "eth0") not in map(self.queue_place, DIRECTIONS):
            self.tc[node].append(qdiscs.host_fq("eth0", self.scenario.link.offload))

    def add_switch(self, side: Side) -> None:
        self.add_veth(SWITCH, "uplink", side.router, "access")
        self.add_host(side.host, SWITCH, "ours")
        self.ip[SWITCH] += [
            "route add default dev uplink",
            f"route add {side.address} dev ours",
            f"route add 10.{side.net}.0.0/16 dev ours",
        ]
        if self.for_tools:
            self.ip[SWITCH] += ["route add ::/0 dev uplink", f"route add {side.address6} dev ours"]
        for host in self.others:
            node, net = host_name(host), f"10.{FIRST_HOST_NET + host}.0.0/16"
            self.add_host(node, SWITCH, node)
            self.ip[node] += ["route add default dev eth0", f"route add local {net} dev lo"]
            self.ip[SWITCH].append(f"route add {net} dev {node}")
            self.ip[side.router].append(f"route add {net} dev access")

    def add_gateway(self) -> None:
        self.add_veth(GATEWAY, "wan", LEFT.router, "access")
        self.ip[GATEWAY].append(f"address add 10.0.{GATEWAY_NET}.1/24 dev wan")
        self.ip[LEFT.router] += [
            f"address add 10.0.{GATEWAY_NET}.254/24 dev access",
            f"route add 10.0.{LEFT.net}.0/24 dev access",
            f"route add 10.{LEFT.net}.0.0/16 dev access",
            f"route add 10.{FIRST_HOST_NET}.0.0/9 dev access" * (self.scenario.home == LEFT.host),
            "route add default dev link",
        ]
        if self.for_tools:
            self.ip[GATEWAY].append(f"address add fd00:{GATEWAY_NET}::1/64 dev wan nodad")
            self.ip[LEFT.router] += [
                f"address add fd00:{GATEWAY_NET}::fe/64 dev access nodad",
                f"route add fd00:{LEFT.net}::/64 dev access",
                "route add ::/0 dev link",
            ]
        exits = f"via 10.0.{GATEWAY_NET}.254", f"via fd00:{GATEWAY_NET}::fe"
        self.add_side(replace(LEFT, router=GATEWAY), *exits)

    def add_side(self, side: Side, out: str = "dev link", out6: str = "dev link") -> None:
        if self.others and side.host == self.scenario.home:
            self.add_switch(side)
        else:
            self.add_host(side.host, side.router, "access")
        self.ip[side.host] += [
            f"address add {side.address}/24 dev eth0",
            f"route add default via 10.0.{side.net}.254",
            f"route add local 10.{side.net}.0.0/16 dev lo",
        ]
        self.ip[side.router] += [
            f"address add 10.0.{side.net}.254/24 dev access",
            f"route add 10.{side.net}.0.0/16 dev access",
            f"route add default {out}",
        ]
        if self.for_tools:
            self.ip[side.host] += [
                f"address add {side.address6}/64 dev eth0 nodad",
                f"route add ::/0 via fd00:{side.net}::fe",
            ]
            self.ip[side.router] += [
                f"address add fd00:{side.net}::fe/64 dev access nodad",
                f"route add ::/0 {out6}",
            ]

    def add_paced_route(self, direction: str, source: End, sink: End, seen: bool = False) -> None:
        """With `seen`, the packets cross their host's eth0."""
        node = source.node
        is_detour = seen or self.scenario.link[direction].on_sender
        device = "paced-eth0" if is_detour else "paced"
        if qdiscs.pacer(device) not in self.tc[node]:
            if is_detour:
                self.add_veth(node, device, node, "paced-end")
                self.tc[node] += qdiscs.detour("paced-end", "eth0")
            else:
                self.add_veth(node, device, SIDES[direction][0].router, f"paced-{node}")
            self.tc[node].append(qdiscs.pacer(device))
        self.ip[node].append(f"route add {sink.address} dev {device}")

    def add_flow(self, flow: Flow, source: End, sink: End) -> None:
        router = SIDES[flow.direction][0].router
        to_source, to_sink = f"route add {source.address}", f"route add {sink.address}"
        if not flow.cc:
            beside = (each for each in self.scenario.flows if each.is_background)
            seen = source.node == self.scenario.home and any(beside)
            self.add_paced_route(flow.direction, source, sink, seen)
        if flow.extra_delay_s:
            lines = self.delay_lines["reverse" if flow.direction == "forward" else "forward"]
            key = (source.node, flow.extra_delay_s)
            if key not in lines:
                lines[key] = f"lane{len(lines)}"
                self.add_veth(source.node, lines[key], router, lines[key])
            self.ip[router].append(f"{to_source} dev {lines[key]}")
        back = self.add_bypass(flow, source, sink) if flow.bypass_bps else "eth0"
        if flow.bypass_bps or not flow.delayed_ack:
            option = "" if flow.delayed_ack else " quickack 1"
            self.ip[sink.node].append(f"{to_source} dev {back}{option}")
        options = "" if flow.slow_start else " ssthresh lock 2"
        options += f" initcwnd {flow.initial_window}" if flow.initial_window else ""
        if options:
            self.ip[source.node].append(f"{to_sink} dev eth0{options}")

    def add_bypass(self, flow: Flow, source: End, sink: End) -> str:
        """Returns the device for the ACKs, which go straight to the flow's host."""
        number, link = self.bypasses[flow.group]
        out, back = f"bypass{number}", f"back{number}-{source.number}"
        if f"link set dev {out} up" not in self.ip[LEFT.router]:
            self.add_veth(LEFT.router, out, sink.node, out)
            self.tc[LEFT.router] += qdiscs.shaper(link, "forward", out, self.timer_slack_s)
        if f"link set dev {back} up" not in self.ip[sink.node]:
            self.add_veth(sink.node, back, source.node, back)
            delay = qdiscs.delay_line(link.reverse, link.reverse.initial, back, 0, "add")
            self.tc[sink.node].append(delay)
        self.ip[LEFT.router].append(f"route add {sink.address} dev {out}")
        return back

    def delays(self, direction: str, now: Conditions, verb: str) -> list[str]:
        return [
            qdiscs.delay_line(self.scenario.link[direction], now, device, extra_s, verb)
            for (_, extra_s), device in self.delay_lines[direction].items()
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
        if node not in (*NODES, SWITCH, GATEWAY):
            return self.sysctls(self.scenario.home)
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
