# SPDX-License-Identifier: GPL-2.0-only
"""A scenario with nothing left open: presets filled in, dice thrown, units converted."""

import functools
from collections.abc import Collection
from dataclasses import dataclass, field

DIRECTIONS = ("forward", "reverse")
NODES = ("sender", "near", "far", "receiver")
GATEWAY = "gateway"  # a node that only some scenarios have
OUR_HOST, OTHER_HOST = 0, 1


@dataclass(frozen=True)
class Conditions:
    """One direction of the link, from `at_s` until the next change."""

    at_s: float
    rate_bps: float | None  # None: no bottleneck
    delay_s: float
    jitter_s: float
    loss_percent: float


@dataclass(frozen=True)
class Recording:
    """A trace file.  `scale` turns its numbers into seconds; delays are `step_s` apart."""

    path: str
    digest: str
    scale: float = 1e-3
    step_s: float = 0


@dataclass(frozen=True)
class Holds:
    """Runs of `count` spells in which the link sends nothing, or a part of its rate."""

    every_s: float
    length_s: float
    count: int
    apart_s: float
    random: bool  # then the first two are the means of exponential draws
    leaves_percent: float = 0


@dataclass(frozen=True)
class Repairs:
    every_s: float
    up_to_s: float


@dataclass(frozen=True)
class OnDemand:
    fixed_bps: float
    frame_s: float
    lead_frames: int


@dataclass(frozen=True)
class Replay:
    """What only the testbed's own qdisc can do.  Its many draws are left to the run."""

    seed: str
    trace: Recording | None
    delay_trace: Recording | None  # less its least delay, which is in the timeline
    bursts_s: float
    bursts_are_regular: bool
    holds: tuple[Holds, ...]
    repairs: tuple[Repairs, ...]
    on_demand: OnDemand | None
    late_percent: float
    late_s: float


@dataclass(frozen=True)
class Direction:
    timeline: tuple[Conditions, ...]
    queue: str
    queue_options: str
    buffer_packets: int | None  # None: the queue's own default
    burst_bytes: float | None  # None: as the backend's timers need
    slot_s: float
    jitter_shape: str = "uniform"
    in_order: bool = True
    early_percent: float = 0
    burst_loss_percent: tuple[float, float] | None = None  # to enter a burst, and to leave it
    on_sender: bool = False
    replay: Replay | None = None

    @property
    def initial(self) -> Conditions:
        return self.timeline[0]

    @functools.cached_property
    def fastest_bps(self) -> float:
        return max(then.rate_bps or 0 for then in self.timeline)

    @functools.cached_property
    def delay_varies(self) -> bool:
        return any(then.jitter_s or then.delay_s != self.initial.delay_s for then in self.timeline)


@dataclass(frozen=True)
class Link:
    forward: Direction
    reverse: Direction
    ecn: bool
    offload: bool
    fq: bool = False

    def __getitem__(self, direction: str) -> Direction:
        return self.forward if direction == "forward" else self.reverse

    @property
    def rtt_s(self) -> float:
        return self.forward.initial.delay_s + self.reverse.initial.delay_s

    @property
    def is_replayed(self) -> bool:
        return bool(self.forward.replay or self.reverse.replay)


@dataclass(frozen=True)
class Flow:
    name: str  # the group's, with .1, .2 ... if it has several flows
    group: str
    kind: str
    direction: str
    start_s: float
    stop_s: float
    dscp: int
    cc: str = ""
    extra_delay_s: float = 0
    delayed_ack: bool = True
    slow_start: bool = True
    initial_window: int | None = None
    size_bytes: int = 0  # 0: endless
    chunk_bytes: int = 0
    pause_s: float = 0
    active: int = 0  # above 0: so many of the group send at a time
    persistence_percent: float = 0
    rate_bps: float = 0
    packet_bytes: int = 0
    frame_packets: int = 1  # UDP packets that leave together
    every_s: float = 0  # above 0: a chunk is due so often, whatever became of the last
    page: str = ""  # the same for the connections of one web page
    greetings: int = 0
    greeting_bytes: int = 0
    greeting_apart_s: float = 0
    reply_bytes: int = 0
    reconnect: bool = False
    read_every_s: float = 0
    receive_window_bytes: int = 0
    receiver: str = ""  # the controller that steers the advertised window
    host: int = OUR_HOST  # at the scenario's home; above OTHER_HOST, one of its own
    has_own_peer: bool = False  # the rest of its group goes to other addresses
    bypass_bps: float = 0  # above 0: its group has a link of its own
    bypass_rtt_s: float = 0

    @property
    def is_background(self) -> bool:
        return bool(self.receiver) or self.cc in ("flower", "flower_bpf")

    @property
    def steering_node(self) -> str:
        return "sender" if (self.direction == "forward") != bool(self.receiver) else "receiver"

    def is_among(self, names: Collection[str]) -> bool:
        return self.name in names or self.group in names


@dataclass(frozen=True)
class Measure:
    """A figure for the tables.  The goal is in the metric's own unit."""

    name: str
    metric: str
    flows: tuple[str, ...] = ()
    from_s: float = 0
    to_s: float | None = None
    at_least: float | None = None
    at_most: float | None = None
    without: tuple[str, ...] = ()  # the flows that the baseline lacks, if not all others
    of_bps: float | None = None  # stands in for the link's rate
    floor_s: float = 0  # a baseline that is quicker counts as this long

    @property
    def has_goal(self) -> bool:
        return self.at_least is not None or self.at_most is not None

    def is_met_by(self, value: float) -> bool:
        """A value that could not be measured (NaN) meets no goal."""
        high_enough = self.at_least is None or value >= self.at_least
        return high_enough and (self.at_most is None or value <= self.at_most)


@dataclass(frozen=True)
class Scenario:
    seed: int
    duration_s: float
    sample_s: float
    probe_s: float  # 0: no probe
    probe_direction: str
    trace: bool
    link: Link
    flows: tuple[Flow, ...]
    home: str = "sender"  # the end of the link that has our host, and the others beside it
    measures: tuple[Measure, ...] = ()
    module_dirs: tuple[str, ...] = ()
    parameters: dict[str, str] = field(default_factory=dict)  # by "module.parameter"
    sysctl: dict[str, dict[str, str]] = field(default_factory=dict)  # by node
    setup: dict[str, str] = field(default_factory=dict)  # by node
    # None: no such router.  Otherwise the options of its flowerctl gateway, if it runs one.
    gateway: tuple[str, ...] | None = None
