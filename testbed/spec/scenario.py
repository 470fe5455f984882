# SPDX-License-Identifier: GPL-2.0-only
"""A scenario with nothing left open: presets filled in, dice thrown, units converted."""

from dataclasses import dataclass, field

DIRECTIONS = ("forward", "reverse")
NODES = ("sender", "near", "far", "receiver")


@dataclass(frozen=True)
class Conditions:
    """One direction of the link, from `at_s` until the next change."""

    at_s: float
    rate_bps: float | None  # None: no bottleneck
    delay_s: float
    jitter_s: float
    loss_percent: float


@dataclass(frozen=True)
class Direction:
    timeline: tuple[Conditions, ...]
    queue: str
    queue_options: str
    buffer_packets: int | None  # None: the queue's own default
    burst_bytes: float | None  # None: as the backend's timers need
    slot_s: float

    @property
    def initial(self) -> Conditions:
        return self.timeline[0]


@dataclass(frozen=True)
class Link:
    forward: Direction
    reverse: Direction
    ecn: bool
    offload: bool

    def __getitem__(self, direction: str) -> Direction:
        return self.forward if direction == "forward" else self.reverse

    @property
    def rtt_s(self) -> float:
        return self.forward.initial.delay_s + self.reverse.initial.delay_s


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
    measures: tuple[Measure, ...] = ()
    module_dirs: tuple[str, ...] = ()
    parameters: dict[str, str] = field(default_factory=dict)  # by "module.parameter"
    sysctl: dict[str, dict[str, str]] = field(default_factory=dict)  # by node
    setup: dict[str, str] = field(default_factory=dict)  # by node
