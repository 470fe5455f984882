# SPDX-License-Identifier: GPL-2.0-only
"""The link is what was asked for, and each impairment bites."""

import itertools
import statistics

import pytest
from dumbbell import SMALL_LINK, flood, last, probe_delays_ms, run, udp_ip_mbit

from testbed.api import metric

CUBIC = {"cc": "cubic"}
BOTH_WAYS = {"reverse": {"rate": "1Mbit", "delay": "50ms"}, "rate": "4Mbit", "delay": "10ms"}


@pytest.mark.parametrize(
    ("link", "rate_mbit", "rtt_ms", "full_ms"),
    [
        ({"preset": "geo"}, 10, 600, 600),
        ({"preset": "meo", "buffer": "50ms"}, 20, 140, 50),
        ({"preset": "dsl"}, 1, 40, 996),
        ({"rate": "100Mbit", "rtt": "2ms", "buffer": "200 packets"}, 100, 2, 24),
    ],
    ids=["geo", "meo", "dsl", "fast"],
)
def test_rate_rtt_and_full_buffer(link, rate_mbit, rtt_ms, full_ms):
    """A fetch of one byte takes two round trips.  Probes are rare, or they would fill the queue."""
    fetch = {"kind": "fetch", "cc": "reno", "size": "1B"}
    end_s = 4 if rate_mbit > 10 else 20
    load = flood(f"{1.37 * rate_mbit}Mbit", start="2s")
    result = run(fetch, load, link=link, duration=f"{end_s}s", probe={"every": f"{full_ms + 1}ms"})
    assert metric(result, "completion", "fetch") * 1e3 / 2 == pytest.approx(rtt_ms, rel=0.01)
    assert min(probe_delays_ms(result, 0, 2)) == pytest.approx(rtt_ms / 2, rel=0.01)
    assert udp_ip_mbit(result, "udp", end_s / 2 + 1, end_s) == pytest.approx(rate_mbit, rel=0.01)
    assert metric(result, "peak") == pytest.approx(full_ms, rel=0.02)
    assert max(result.queue_series()[1]) == pytest.approx(full_ms, rel=0.02)


def test_tcp_fills_the_link():
    result = run({"cc": "reno"}, link={"preset": "land"}, duration="20s")
    assert metric(result, "use", None, 5) == pytest.approx(100, rel=0.01)


def test_each_direction_has_its_own_rate_and_delay():
    there, back = flood("8Mbit", start="1s"), flood("2Mbit", start="1s", direction="reverse")
    result = run(there, back, link=BOTH_WAYS, duration="20s", probe={"direction": "reverse"})
    assert udp_ip_mbit(result, "udp", 2, 20) == pytest.approx(4, rel=0.01)
    assert udp_ip_mbit(result, "udp-2", 2, 20) == pytest.approx(1, rel=0.01)
    assert min(probe_delays_ms(result)) == pytest.approx(50, rel=0.01)


@pytest.mark.parametrize("direction", ["forward", "reverse"])
def test_loss_and_jitter(direction):
    rough = {"loss": "10%", "jitter": "10ms"}
    link = SMALL_LINK | (rough if direction == "forward" else {"reverse": rough})
    result = run(link=link, duration="100s", probe={"every": "25ms", "direction": direction})
    delays_ms = probe_delays_ms(result)
    assert len(delays_ms) / 4000 == pytest.approx(0.9, abs=0.025)
    assert (min(delays_ms), max(delays_ms)) == pytest.approx((10, 30), abs=0.5)


def test_jitter_keeps_packets_in_order():
    result = run(link=SMALL_LINK | {"jitter": "10ms"}, duration="2s", probe={"every": "1ms"})
    assert result.data["probe"]["time_s"] == sorted(result.data["probe"]["time_s"])
    assert statistics.stdev(probe_delays_ms(result)) > 1


def test_slots_deliver_in_bursts():
    probe = run(link=SMALL_LINK | {"slot": "50ms"}, probe={"every": "5ms"}).data["probe"]
    arrivals = [sum(pair) for pair in zip(probe["time_s"], probe["delay_s"], strict=True)]
    gaps = [after - before for before, after in itertools.pairwise(arrivals)]
    assert statistics.median(gaps) < 0.001
    assert statistics.median(gap for gap in gaps if gap > 0.001) == pytest.approx(0.05, rel=0.02)


def test_blackout_route_and_loss_come_on_time():
    changes = [
        {"at": "2s", "blackout": "1s"},
        {"at": "4s", "delay": "120ms"},
        {"at": "6s", "loss": "50%"},
        {"at": "8s", "loss": "0%", "delay": "20ms"},
    ]
    result = run(change=changes, probe={"every": "10ms"})
    assert len(probe_delays_ms(result, 1, 1.99)) == 99
    assert not probe_delays_ms(result, 2.01, 2.99)
    assert probe_delays_ms(result, 3.01, 3.99) == pytest.approx([20] * 98, rel=0.01)
    assert probe_delays_ms(result, 4.01, 5.99) == pytest.approx([120] * 198, rel=0.01)
    assert 60 < len(probe_delays_ms(result, 6, 8)) < 140
    assert probe_delays_ms(result, 8.5, 9.5) == pytest.approx([20] * 100, rel=0.01)
    assert metric(result, "peak", None, 0, 8) < 1


@pytest.mark.parametrize("queue", ["fifo", "cake", "netem"])
def test_change_of_rate(queue):
    link = SMALL_LINK | {"queue": queue, "buffer": "30p"}
    result = run(flood("5Mbit"), link=link, change=[{"at": "10s", "rate": "4Mbit"}], duration="20s")
    assert udp_ip_mbit(result, "udp", 1, 10) == pytest.approx(2, rel=0.01)
    assert udp_ip_mbit(result, "udp", 11, 20) == pytest.approx(4, rel=0.01)


def test_handovers_change_rate_and_delay():
    link = {"preset": "leo", "handover": {"every": "2s"}}
    result = run(flood("30Mbit", stop="6s"), link=link, duration="12s")
    timeline = result.timeline("forward")
    for then in timeline[:3]:
        rate_mbit = udp_ip_mbit(result, "udp", then["at_s"] + 0.5, then["at_s"] + 2)
        assert rate_mbit == pytest.approx(then["rate_bps"] / 1e6, rel=0.01)
    for then in timeline[3:6]:
        least_ms = min(probe_delays_ms(result, then["at_s"] + 0.5, then["at_s"] + 2))
        assert least_ms == pytest.approx(then["delay_s"] * 1e3, rel=0.01)
    assert len({(then["rate_bps"], then["delay_s"]) for then in timeline}) == 7


@pytest.mark.parametrize("ecn", [False, True], ids=["drop", "ecn"])
@pytest.mark.parametrize("queue", ["red", "codel", "pie", "fq_codel", "cake"])
def test_active_queue_stays_short(queue, ecn):
    """A FIFO of this size would hold 100 to 200 packets."""
    link = {"rate": "4Mbit", "rtt": "40ms", "buffer": "200p", "queue": queue, "ecn": ecn}
    result = run(CUBIC, link=link, duration="30s")
    retransmits = result.flow("cubic")["series"]["retransmits"]
    assert metric(result, "queue", None, 10) < 35
    assert metric(result, "use", None, 10) > 80
    assert (retransmits[-1] == retransmits[20]) == ecn


def test_fifo_fills_and_drops():
    result = run(CUBIC, link={"rate": "4Mbit", "rtt": "40ms", "buffer": "200p"}, duration="60s")
    assert metric(result, "queue", None, 30) > 100
    assert result.data["queues"]["forward"]["drops"][-1] > 0
    assert last(result, "cubic", "retransmits") > 0


def test_queue_options_and_dscp_reach_the_queue():
    link = SMALL_LINK | {"queue": "cake", "queue_options": "diffserv3"}
    result = run(CUBIC | {"name": "marked", "dscp": "le"}, CUBIC, link=link, duration="20s")
    assert metric(result, "share", "marked", 5) < 15
