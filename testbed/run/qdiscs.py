# SPDX-License-Identifier: GPL-2.0-only
"""The lines for tc(8) that make one direction of the link, and change it."""

from ..spec.scenario import Conditions, Direction
from ..spec.units import PACKET_BYTES

QUEUE_HANDLE = 0x10  # of the qdisc whose backlog is the true queue
ETHERNET_BYTES = 14
USUAL_BURST_BYTES = 1600
# netem's limit counts the packets in flight, and must never be what drops one.
NO_LIMIT = 100_000_000
# With a rate, netem keeps packets in order.  This one is too fast to queue any.
ORDERING_RATE_BPS = 1e9
# CAKE's limit is memory, and this is about what the kernel charges for a full packet.
PACKET_MEMORY_BYTES = 2304


def shaper(way: Direction, device: str, ecn: bool, timer_slack_s: float) -> list[str]:
    """The bottleneck and its queue.  Sizes leave out the Ethernet header."""
    if way.initial.rate_bps is None or way.queue == "netem":
        return []
    root = f"qdisc add dev {device} root"
    sizes = f"stab overhead -{ETHERNET_BYTES}"
    handle = f"handle {QUEUE_HANDLE:x}:"
    queue = f"{queue_words(way, ecn)} {way.queue_options}"
    if way.queue == "cake":
        return [f"{root} {handle} {sizes} {queue}"]
    return [
        f"{root} handle 1: {sizes} htb default 1",
        f"class add {htb_class(way, way.initial, device, timer_slack_s)}",
        f"qdisc add dev {device} parent 1:1 {handle} {queue}",
    ]


def rate_change(way: Direction, now: Conditions, device: str, timer_slack_s: float) -> list[str]:
    if way.queue == "netem":
        return []
    if way.queue == "cake":
        return [f"qdisc change dev {device} root cake bandwidth {now.rate_bps:.0f}bit"]
    return [f"class change {htb_class(way, now, device, timer_slack_s)}"]


def htb_class(way: Direction, now: Conditions, device: str, timer_slack_s: float) -> str:
    """The burst is tc's usual one, or more if a late timer would cost the link time."""
    rate_bps = now.rate_bps or 0
    burst = round(way.burst_bytes or max(USUAL_BURST_BYTES, rate_bps / 8 * timer_slack_s))
    return (
        f"dev {device} parent 1: classid 1:1 htb rate {rate_bps:.0f}bit "
        f"burst {burst} cburst {burst} quantum {PACKET_BYTES}"
    )


def queue_words(way: Direction, ecn: bool) -> str:
    packets, rate_bps = way.buffer_packets, way.initial.rate_bps
    if way.queue == "fifo":
        return f"pfifo limit {packets}"
    if way.queue == "red":
        return f"red {red_words(packets or 0)} bandwidth {rate_bps:.0f}bit {'ecn' if ecn else ''}"
    if way.queue == "cake":
        limit = f"memlimit {packets * PACKET_MEMORY_BYTES}" if packets else ""
        return f"cake bandwidth {rate_bps:.0f}bit {limit}"
    return f"{way.queue} {f'limit {packets}' if packets else ''} {'ecn' if ecn else 'noecn'}"


def red_words(packets: int) -> str:
    """The thresholds that tc-red(8) advises, kept far enough apart for a small buffer."""
    low = max(1, packets // 12)
    return (
        f"limit {packets * PACKET_BYTES} min {low * PACKET_BYTES} max {3 * low * PACKET_BYTES} "
        f"avpkt {PACKET_BYTES} burst {5 * low // 3 + 1} probability 0.1"
    )


def delay_line(way: Direction, now: Conditions, device: str, extra_s: float, verb: str) -> str:
    words = [
        f"qdisc {verb} dev {device} root handle {QUEUE_HANDLE:x}: netem",
        f"delay {(now.delay_s + extra_s) * 1e6:.0f}us {now.jitter_s * 1e6:.0f}us",
        f"loss {now.loss_percent:.8f}%",
    ]
    if way.queue == "netem":
        words.append(f"limit {way.buffer_packets} {netem_rate(now.rate_bps or 0)}")
        words.append(way.queue_options)
    else:
        words.append(f"limit {NO_LIMIT}")
        if any(then.jitter_s or then.delay_s != now.delay_s for then in way.timeline):
            fastest_bps = max(then.rate_bps or 0 for then in way.timeline)
            words.append(netem_rate(max(ORDERING_RATE_BPS, 10 * fastest_bps)))
    if way.slot_s and verb == "add":
        words.append(f"slot {way.slot_s * 1e6:.0f}us")
    return " ".join(words)


def splitter(device: str) -> str:
    """TBF cuts a bundle that is larger than its burst.  At this rate it does nothing else."""
    return f"qdisc add dev {device} root tbf rate 10gbit burst 2500 limit {NO_LIMIT}"


def pacer(device: str) -> str:
    """Holds each packet until the time of departure that its sender gave it."""
    return f"qdisc add dev {device} root fq limit {NO_LIMIT} flow_limit {NO_LIMIT} timer_slack 0"


def netem_rate(rate_bps: float) -> str:
    return f"rate {rate_bps:.0f}bit -{ETHERNET_BYTES}"
