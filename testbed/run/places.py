# SPDX-License-Identifier: GPL-2.0-only
"""The namespace and the address of each end of each flow.

Background flows have one address on their host, and a group of them one at the far end, as
a program's connections do.  Any other flow has its own at both, and so has one that needs a
route with options.
"""

from dataclasses import dataclass

from ..spec.scenario import NODES, OUR_HOST, Flow, Scenario

FLOWS_PER_SUBNET = 250
PROBE_INDEX = 255 * FLOWS_PER_SUBNET  # for addresses beyond those of the flows
FIRST_HOST_NET = 128


def address_in(net: int, index: int) -> str:
    return f"10.{net}.{index // FLOWS_PER_SUBNET}.{index % FLOWS_PER_SUBNET + 1}"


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
        return address_in(self.net, index)


LEFT = Side("sender", "near", 1)
RIGHT = Side("receiver", "far", 3)
# Direction: where its packets come from, and where they go
SIDES = {"forward": (LEFT, RIGHT), "reverse": (RIGHT, LEFT)}


@dataclass(frozen=True)
class End:
    node: str
    address: str

    @property
    def number(self) -> int:
        """The node, as the traffic program counts them."""
        if self.node in NODES:
            return NODES.index(self.node)
        return len(NODES) + int(self.node.removeprefix("host"))


def host_name(host: int) -> str:
    return f"host{host}"


def probe_ends(scenario: Scenario) -> tuple[End, End]:
    source, sink = (
        End(side.host, side.flow_address(PROBE_INDEX)) for side in SIDES[scenario.probe_direction]
    )
    return source, sink


def flow_ends(scenario: Scenario) -> list[tuple[End, End]]:
    """The source and the sink of each flow."""
    first_with: dict[tuple[object, ...], int] = {}

    def end(index: int, flow: Flow, side: Side) -> End:
        lane = flow.group if flow.bypass_bps else flow.extra_delay_s
        routed = (lane, flow.delayed_ack, flow.slow_start, flow.initial_window)
        if flow.is_background and side.host == flow.steering_node:
            index = first_with.setdefault((side, *routed), index)
        elif flow.is_background and not flow.has_own_peer:
            index = first_with.setdefault((side, flow.group, *routed), index)
        if side.host == scenario.home and flow.host != OUR_HOST:
            return End(host_name(flow.host), address_in(FIRST_HOST_NET + flow.host, index))
        return End(side.host, side.flow_address(index))

    return [
        (end(index, flow, SIDES[flow.direction][0]), end(index, flow, SIDES[flow.direction][1]))
        for index, flow in enumerate(scenario.flows)
    ]
