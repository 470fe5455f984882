# SPDX-License-Identifier: GPL-2.0-only
"""The lines for tc(8) that make one direction of the link, and change it."""

from ..spec.scenario import Conditions, Direction, Link
from ..spec.units import PACKET_BYTES

QUEUE_HANDLE = 0x10  # of the qdisc whose backlog is the true queue
# Of the qdisc of link/sch_replay.c, which finds its schedule by it
REPLAY_HANDLES = {"forward": 1, "reverse": 2}
ETHERNET_BYTES = 14
USUAL_BURST_BYTES = 1600
# netem's limit counts the packets in flight, and must never be what drops one.
NO_LIMIT = 100_000_000
# With a rate, netem keeps packets in order.  This one is too fast to queue any.
ORDERING_RATE_BPS = 1e9
# CAKE's limit is memory, and this is about what the kernel charges for a full packet.
PACKET_MEMORY_BYTES = 2304


def shaper(link: Link, direction: str, device: str, timer_slack_s: float) -> list[str]:
    """The bottleneck and its queue.  Sizes leave out the Ethernet header."""
    way = link[direction]
    if way.queue == "netem" or not (way.initial.rate_bps or way.replay):
        return []
    root = f"qdisc add dev {device} root"
    sizes = f"stab overhead -{ETHERNET_BYTES}"
    handle = f"handle {QUEUE_HANDLE:x}:"
    queue = f"{queue_words(way, link.ecn)} {way.queue_options}"
    if way.replay:
        major = REPLAY_HANDLES[direction]
        return [
            f"{root} handle {major}: {sizes} replay",
            f"qdisc add dev {device} parent {major}:1 {handle} {queue}",
        ]
    if way.queue == "cake":
        return [f"{root} {handle} {sizes} {queue}"]
    return [
        f"{root} handle 1: {sizes} htb default 1",
        f"class add {htb_class(way, way.initial, device, timer_slack_s)}",
        f"qdisc add dev {device} parent 1:1 {handle} {queue}",
    ]


def rate_change(way: Direction, now: Conditions, device: str, timer_slack_s: float) -> list[str]:
    if way.queue == "netem" or way.replay:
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
        return f"pfifo limit {packets or NO_LIMIT}"
    if way.queue == "red":
        return f"red {red_words(packets or 0)} bandwidth {rate_bps:.0f}bit {'ecn' if ecn else ''}"
    if way.queue == "cake":
        limit = f"memlimit {packets * PACKET_MEMORY_BYTES}" if packets else ""
        shaping = "unlimited" if way.replay else f"bandwidth {rate_bps:.0f}bit"
        return f"cake {shaping} {limit}"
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
        "distribution normal" if way.jitter_shape == "normal" and now.jitter_s else "",
        loss_words(way, now),
        f"reorder {way.early_percent:.8f}%" if way.early_percent and now.delay_s + extra_s else "",
    ]
    if way.queue == "netem":
        words.append(f"limit {way.buffer_packets} {netem_rate(now.rate_bps or 0)}")
        words.append(way.queue_options)
    else:
        words.append(f"limit {NO_LIMIT}")
        if way.in_order and way.delay_varies:
            words.append(netem_rate(max(ORDERING_RATE_BPS, 10 * way.fastest_bps)))
    if way.slot_s and verb == "add":
        words.append(f"slot {way.slot_s * 1e6:.0f}us")
    return " ".join(filter(None, words))


def loss_words(way: Direction, now: Conditions) -> str:
    """A blackout, or a change of the loss, overrides the bursts."""
    if way.burst_loss_percent and not now.loss_percent:
        return "loss gemodel {:.8f}% {:.8f}%".format(*way.burst_loss_percent)
    return f"loss {now.loss_percent:.8f}%"


def detour(from_device: str, to_device: str) -> list[str]:
    """What arrives at one device leaves through the queue of another."""
    redirect = f"action mirred egress redirect dev {to_device}"
    return [
        f"qdisc add dev {from_device} ingress",
        f"filter add dev {from_device} ingress matchall {redirect}",
    ]


def splitter(device: str) -> str:
    """TBF cuts a bundle that is larger than its burst.  At this rate it does nothing else."""
    return f"qdisc add dev {device} root handle 1: tbf rate 10gbit burst 2500 limit {NO_LIMIT}"


def host_fq(device: str, is_under_splitter: bool) -> str:
    """With its defaults, as a distribution sets it up."""
    return f"qdisc add dev {device} {'parent 1:1' if is_under_splitter else 'root'} fq"


def pacer(device: str) -> str:
    """Holds each packet until the time of departure that its sender gave it."""
    return f"qdisc add dev {device} root fq limit {NO_LIMIT} flow_limit {NO_LIMIT} timer_slack 0"


def netem_rate(rate_bps: float) -> str:
    return f"rate {rate_bps:.0f}bit -{ETHERNET_BYTES}"
