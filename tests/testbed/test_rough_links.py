# SPDX-License-Identifier: GPL-2.0-only
"""Recorded and generated links bite by the right amount."""

import itertools
import math
import statistics

import pytest
from dumbbell import SMALL_LINK, cli, flood, probe_delays_ms, run, udp_ip_mbit

from testbed import api
from testbed.api import metric

OFTEN = {"every": "5ms"}


def one_way(direction, keys):
    return SMALL_LINK | keys if direction == "forward" else SMALL_LINK | {"reverse": keys}


def extra_delays_ms(link, duration="30s", direction="forward"):
    """Of each probe, in the order of their arrival, beyond the 20 ms of the small link."""
    result = run(link=link, duration=duration, probe=OFTEN | {"direction": direction})
    return result.data["probe"]["time_s"], [delay - 20 for delay in probe_delays_ms(result)]


def share(values, test):
    return sum(map(test, values)) / len(values)


@pytest.mark.parametrize("direction", ["forward", "reverse"])
def test_a_capacity_trace_plays_exactly_and_loops(direction, tmp_path):
    """500 packets in the first second of every two, and 100 in the second."""
    times = [*range(2, 1001, 2), *range(1010, 2001, 10)]
    (tmp_path / "t").write_bytes(b"\r\n\r\n".join(b"%d" % time for time in times))
    trace = {"trace": str(tmp_path / "t")}
    link = {"rtt": "2ms"} | (
        trace if direction == "forward" else {"rate": "1Mbit", "reverse": trace}
    )
    result = run(flood("9Mbit", direction=direction), link=link, probe={"every": "never"})
    sent = result.data["queues"][direction]["sent"][::2]
    per_second = [after - before for before, after in itertools.pairwise(sent)]
    assert per_second[1:9] == pytest.approx([100, 500] * 4, abs=1)
    assert result.capacity_bytes(direction, 2, 6) == 1200 * 1448
    assert metric(result, "use", "udp", 2, 8) == pytest.approx(100 * 1472 / 1448, abs=0.3)


def test_an_unused_chance_is_lost(tmp_path):
    (tmp_path / "t").write_text("100\n")
    link = {"trace": str(tmp_path / "t"), "rtt": "2ms", "buffer": "100p"}
    result = run(flood("1Mbit", start="5s"), link=link, probe={"every": "never"})
    assert udp_ip_mbit(result, "udp", 5, 7) == pytest.approx(0.12, abs=0.007)


def test_use_can_be_of_the_whole_recordings_mean(tmp_path):
    (tmp_path / "t").write_text("\n".join(map(str, [*range(10, 10_001, 10), 40_000])))
    use = {"metric": "use", "from": "2s"}
    measures = {"now": use, "mean": use | {"of": "trace"}, "rate": use | {"of": "2.4Mbit"}}
    link = {"trace": str(tmp_path / "t"), "rtt": "2ms", "buffer": "20p"}
    figures = api.measured(run({"cc": "reno"}, link=link, measure=measures))
    assert figures == pytest.approx({"now": 100, "mean": 400, "rate": 50}, rel=0.01)


def test_a_trace_from_the_command_line(tmp_path):
    (tmp_path / "up").write_text("\n".join(map(str, range(4, 1001, 4))))
    words = ["--trace", "up", "--rtt", "50ms", "--flow", "cubic", "--duration", "20s"]
    cli("run", *words, "-o", "to", cwd=tmp_path)
    (result,) = api.load_results([tmp_path / "to"])
    assert metric(result, "goodput", None, 5) == pytest.approx(3 * 1448 / 1500, rel=0.02)


@pytest.mark.parametrize(("direction", "unit"), [("forward", "ms"), ("reverse", "ns")])
def test_a_delay_trace_sets_the_delay_and_keeps_order(direction, unit, tmp_path):
    scale = 10**6 if unit == "ns" else 1
    (tmp_path / "t").write_text(f"{30 * scale}\n" * 100 + f"{80 * scale}\n" * 100)
    link = one_way(direction, {"delay_trace": {"file": str(tmp_path / "t"), "unit": unit}})
    times_s, extra_ms = extra_delays_ms(link, "6s", direction)
    assert times_s == sorted(times_s)
    for time_s, late_ms in zip(times_s, extra_ms, strict=True):
        if 0.06 < time_s % 1 < 0.99:
            assert late_ms == pytest.approx(60 if int(time_s) % 2 else 10, abs=0.1)


@pytest.mark.parametrize(("key", "mean_ms", "most_ms"), [("bursts", 12, 200), ("frames", 6, 12.1)])
def test_bursts_and_frames_keep_the_rate(key, mean_ms, most_ms):
    link = SMALL_LINK | {key: "12ms", "buffer": "200p"}
    extra_ms = extra_delays_ms(link)[1]
    assert statistics.fmean(extra_ms) == pytest.approx(mean_ms, rel=0.12)
    assert most_ms / 4 < max(extra_ms) < most_ms
    result = run(flood("3Mbit"), link=link, duration="20s", probe={"every": "never"})
    assert udp_ip_mbit(result, "udp", 2, 20) == pytest.approx(2, rel=0.01)


def test_holds_send_nothing_and_drop_nothing():
    holds = {"every": "4s", "length": "200ms", "count": 2, "apart": "100ms"}
    link = SMALL_LINK | {"holds": holds, "buffer": "100p"}
    result = run(link=link, probe=OFTEN)
    delays_ms = probe_delays_ms(result, 0, 9)
    assert len(delays_ms) == 1799
    assert max(delays_ms) == pytest.approx(220, abs=5)
    assert sum(delay > 21 for delay in delays_ms) == pytest.approx(4 * 40, abs=12)
    assert result.capacity_bytes("forward", 0, 10) == pytest.approx(9.2 * 250e3 * 1448 / 1500)


def test_random_holds_take_their_share_of_the_time():
    holds = {"every": "500ms", "length": "50ms", "random": True}
    extra_ms = extra_delays_ms(SMALL_LINK | {"holds": holds, "buffer": "200p"}, "150s")[1]
    assert share(extra_ms, lambda ms: ms > 1) == pytest.approx(0.1, abs=0.025)


def test_repairs_are_late_by_up_to_their_bound_and_in_order():
    link = SMALL_LINK | {"repairs": {"every": "500ms", "up_to": "60ms"}}
    times_s, extra_ms = extra_delays_ms(link, "150s")
    jumps_ms = [now for before, now in itertools.pairwise(extra_ms) if now > before + 0.5]
    assert times_s == sorted(times_s)
    assert len(jumps_ms) == pytest.approx(300, rel=0.2)
    assert statistics.fmean(jumps_ms) == pytest.approx(30, rel=0.15)
    assert 55 < max(jumps_ms) < 60.1


@pytest.mark.parametrize("more", [{}, {"bursts": "2ms"}], ids=["htb", "replayed"])
def test_a_fade_walks_within_its_bounds(more):
    fade = {"every": "2s", "step": "50%", "min_rate": "1Mbit", "max_rate": "3Mbit"}
    result = run(flood("4Mbit"), link=SMALL_LINK | {"fade": fade} | more, duration="40s")
    rates = [then["rate_bps"] / 1e6 for then in result.timeline("forward")]
    assert len(set(rates)) > 10 and all(1 <= rate <= 3 for rate in rates)
    assert all(1 / 1.5 <= now / before <= 1.5 for before, now in itertools.pairwise(rates))
    carried = [udp_ip_mbit(result, "udp", 2 * n + 0.5, 2 * n + 2) for n in range(20)]
    assert carried == pytest.approx(rates[:20], rel=0.04)


def test_a_fade_that_settles_stays_near_the_rate():
    def spread(**more):
        fade = {"every": "100ms", "step": "30%", "min_rate": "100kbit", "max_rate": "40Mbit"}
        link = {"rate": "2Mbit", "rtt": "2ms", "buffer": "9p", "fade": fade | more}
        result = run(flood("100kbit"), link=link, duration="300s", backend="sim")
        logs = [math.log(then["rate_bps"] / 2e6) for then in result.timeline("forward")]
        return math.sqrt(statistics.fmean(log**2 for log in logs))

    step = math.log(1.3) / math.sqrt(3)
    assert spread(settles="1s") == pytest.approx(step / math.sqrt(-math.expm1(-0.2)), rel=0.15)
    assert spread() > 3 * spread(settles="1s")


def test_a_hold_can_leave_a_trickle_and_the_deepest_counts():
    dip = {"every": "4s", "length": "3s", "leaves": "25%"}
    link = {"rate": "2Mbit", "rtt": "2ms", "buffer": "9p"}
    result = run(flood("4Mbit"), link=link | {"holds": [dip, {"every": "5s", "length": "1s"}]})
    carried = [udp_ip_mbit(result, "udp", second + 0.5, second + 1) for second in range(3, 8)]
    assert carried == pytest.approx([2, 0.5, 0, 0.5, 2], abs=0.05)


def test_bursty_loss_has_its_share_and_length():
    link = SMALL_LINK | {"burst_loss": {"enter": "1%", "leave": "10%"}}
    times_s = extra_delays_ms(link, "150s")[0]
    gaps = [round((now - before) / 0.005) - 1 for before, now in itertools.pairwise(times_s)]
    assert sum(gaps) / 30000 == pytest.approx(1 / 11, rel=0.2)
    assert statistics.fmean(filter(None, gaps)) == pytest.approx(10, rel=0.2)


@pytest.mark.parametrize(
    ("keys", "extra_ms"),
    [({"early": "5%"}, -20), ({"late": {"share": "5%", "by": "30ms"}}, 30)],
    ids=["early", "late"],
)
def test_a_share_of_the_packets_is_out_of_order(keys, extra_ms):
    times_s, extras_ms = extra_delays_ms(SMALL_LINK | keys)
    assert share(extras_ms, lambda ms: abs(ms - extra_ms) < 0.1) == pytest.approx(0.05, abs=0.01)
    assert share(extras_ms, lambda ms: abs(ms) < 0.1) == pytest.approx(0.95, abs=0.01)
    assert times_s != sorted(times_s)


@pytest.mark.parametrize(("shape", "deviation_ms"), [("uniform", 5 / 3**0.5), ("normal", 5)])
def test_jitter_may_reorder(shape, deviation_ms):
    keys = {"jitter": "5ms", "jitter_shape": shape, "in_order": False}
    times_s, extra_ms = extra_delays_ms(SMALL_LINK | keys)
    assert statistics.stdev(extra_ms) == pytest.approx(deviation_ms, rel=0.05)
    assert times_s != sorted(times_s)


def test_a_policer_passes_its_burst_and_then_drops_without_delay():
    result = run(flood("8Mbit", start="2s"), link=SMALL_LINK | {"policer": "250kB"})
    assert udp_ip_mbit(result, "udp", 2, 4) == pytest.approx(2 + 1, rel=0.03)
    assert udp_ip_mbit(result, "udp", 4, 10) == pytest.approx(2, rel=0.01)
    assert metric(result, "peak") < 6.1


def test_capacity_on_demand_comes_after_its_lead():
    link = {"rate": "2Mbit", "rtt": "2ms", "buffer": "400p", "on_demand": {"fixed": "240kbit"}}
    result = run(flood("3Mbit", start="1s"), link=link, sample="100ms", probe={"every": "never"})
    assert udp_ip_mbit(result, "udp", 1, 1.6) == pytest.approx(0.24, abs=0.03)
    assert udp_ip_mbit(result, "udp", 3, 10) == pytest.approx(2, rel=0.01)
    light = run(flood("1Mbit"), link=link, duration="30s")
    # The backlog must be a frame's need more than half of the 23 frames asked for.
    assert metric(light, "q50", None, 10) == pytest.approx(12.5 * 26.5 * (1 - 0.24), rel=0.12)


def test_a_bottleneck_on_the_sender_holds_tcp_to_a_short_queue():
    link = SMALL_LINK | {"buffer": "1000p", "on_sender": True}
    result = run(
        {"cc": "reno", "stop": "20s"}, flood("3Mbit", start="20s"), link=link, duration="25s"
    )
    assert metric(result, "use", "reno", 5, 20) == pytest.approx(100, abs=1)
    assert 6 < metric(result, "peak", None, 0, 20) < 100
    assert metric(result, "peak") > 1000


@pytest.mark.parametrize("queue", ["codel", "fq_codel", "pie", "red", "cake"])
def test_any_queue_works_on_a_replayed_link(queue):
    link = SMALL_LINK | {"frames": "2ms", "queue": queue, "buffer": "200p"}
    result = run({"cc": "reno", "count": 2}, link=link, duration="30s")
    assert metric(result, "use", None, 10) > 90
    assert metric(result, "queue", None, 10) < 50


@pytest.mark.parametrize(
    ("preset", "direction", "rate_mbit", "delay_ms"),
    [
        ("ship", "forward", (1.98, 2.02), (299, 301)),
        ("ship", "reverse", (19.8, 20.2), (299, 301)),
        ("starlink", "forward", (14.8, 15.2), (16, 30)),
        ("lte", "forward", (2, 12), (25, 30)),
    ],
)
def test_presets(preset, direction, rate_mbit, delay_ms):
    load = flood(f"{1.2 * rate_mbit[1]}Mbit", start="20s", direction=direction)
    result = run(load, link={"preset": preset}, duration="28s", probe={"direction": direction})
    assert delay_ms[0] < statistics.median(probe_delays_ms(result, 0, 20)) < delay_ms[1]
    assert rate_mbit[0] < udp_ip_mbit(result, "udp", 22, 28) < rate_mbit[1]
