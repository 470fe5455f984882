# SPDX-License-Identifier: GPL-2.0-only
"""Each kind of traffic does what its keys say, and the result file records it."""

import itertools
import re

import pytest
from dumbbell import SMALL_LINK, last, run

from testbed.api import RunError, metric
from testbed.guest import ROOT
from testbed.report.metrics import METRICS

RENO = {"cc": "reno"}
ROOMY = {"rate": "10Mbit", "rtt": "200ms"}


def test_start_stop_and_direction():
    link = SMALL_LINK | {"reverse": {"rate": "1Mbit"}}
    there = RENO | {"name": "there", "start": "2s", "stop": "8s"}
    back = {"name": "back", "cc": "cubic", "direction": "reverse", "start": "10s"}
    result = run(there, back, link=link, duration="20s")
    assert metric(result, "use", "there", 0, 2) == metric(result, "use", "there", 8.1) == 0
    assert metric(result, "queue", None, 8.4, 9.9) == 0
    assert metric(result, "use", "there", 3, 8) > 90
    assert metric(result, "goodput", "back", 12) == pytest.approx(0.965, rel=0.05)


def test_200_flows_with_their_own_delays():
    """Each has two packets out on an idle link, so its RTT is the path's."""
    extras_ms = range(200)
    crowd = RENO | {"count": 200, "stagger": "5ms", "chunk": "1000B", "pause": "1s"}
    crowd["extra_delay"] = [f"{extra}ms" for extra in extras_ms]
    result = run(crowd, link={"rate": "100Mbit", "rtt": "100ms"}, duration="4s", sample="2s")
    rtts_ms = [last(result, f"reno.{extra + 1}", "rtt_us") / 1e3 for extra in extras_ms]
    assert rtts_ms == pytest.approx([100 + extra for extra in extras_ms], rel=0.01)


def test_delayed_acks():
    flows = RENO | {"name": "usual"}, RENO | {"name": "eager", "delayed_ack": False}
    result = run(*flows, link=SMALL_LINK | {"buffer": "100p"}, duration="60s")
    usual, eager = (
        last(result, name, "acks") / last(result, name, "delivered_bytes") * 1448
        for name in ("usual", "eager")
    )
    assert usual < 0.75
    assert eager == pytest.approx(1, abs=0.03)


def test_slow_start_and_initial_window():
    flows = [
        RENO | {"name": "usual", "stop": "1.1s"},
        RENO | {"name": "without", "slow_start": False, "start": "2s", "stop": "3.1s"},
        RENO | {"name": "small", "initial_window": 2, "start": "4s", "stop": "4.3s"},
    ]
    result = run(*flows, link=ROOMY, duration="5s")
    assert last(result, "usual", "cwnd_packets") > 80
    assert 10 < last(result, "without", "cwnd_packets") < 16
    assert last(result, "small", "cwnd_packets") == 2


def test_chunks_with_pauses():
    result = run(RENO | {"chunk": "10kB", "pause": "2s"}, link=ROOMY, sample="100ms")
    assert result.delivered_bytes("reno", [1, 2, 3, 10]) == [10_000, 10_000, 20_000, 50_000]


@pytest.mark.parametrize(("persistence", "receivers"), [("100%", 2), ("0%", 5)])
def test_a_swarm_switches_between_receivers(persistence, receivers):
    swarm = RENO | {"count": 5, "active": 2, "chunk": "50kB", "persistence": persistence}
    result = run(swarm, duration="20s", sample="100ms")
    assert sum(metric(result, "goodput", f"reno.{n}") > 0 for n in range(1, 6)) == receivers
    assert metric(result, "use") > 50


def test_constant_rate_udp():
    result = run({"kind": "udp", "rate": "400kbit", "packet_size": "500B", "stop": "8s"})
    amounts = result.delivered_bytes("udp", range(1, 8))
    assert [b - a for a, b in itertools.pairwise(amounts)] == pytest.approx([47200] * 6, rel=0.011)
    assert last(result, "udp", "delivered_bytes") == 800 * 472


def test_fetches_and_their_baseline():
    """Ten packets: a handshake, a request's half round trip and the answer's."""
    pages = RENO | {"name": "pages", "kind": "fetch", "size": "14kB", "count": 3}
    pages |= {"start": "2s", "stagger": "2s"}
    load = {"kind": "udp", "rate": "20Mbit", "start": "1s", "stop": "1.4s"}
    link = ROOMY | {"rate": "1Mbit", "buffer": "1000p"}
    result = run(pages, load, link=link, duration="20s", measure={"slowdown": {"flows": "pages"}})
    assert metric(result.baseline("pages"), "completion") == pytest.approx(0.5, abs=0.02)
    assert metric(result, "slowdown", "pages") > 500
    assert last(result, "pages.3", "delivered_bytes") == 14_000


def test_parameters_bite_and_all_is_recorded():
    link = SMALL_LINK | {"buffer": "100p"}
    parameters = {"tcp_ledbat": {"target_ms": 40}}
    result = run({"cc": "ledbat"}, link=link, duration="30s", parameters=parameters)
    data, trace = result.data, result.flow("ledbat")["trace"]
    assert metric(result, "q50", None, 15) == pytest.approx(40, abs=15)
    assert data["format"] == 1 and data["kernel"].startswith("6.12")
    assert data["scenario"]["link"] == link
    assert data["parameters"]["tcp_ledbat.target_ms"] == "40"
    assert "tcp_ledbat.gain" in data["parameters"]
    assert bool(re.match(r".*[0-9a-f]{12}", data["commit"])) == (ROOT / ".git").exists()
    assert set(trace["target_us"]) == {40_000} and not data["lost_trace_events"]
    assert 29.5 < trace["time_s"][-1] <= 30
    assert trace["qdelay_us"][-1] == pytest.approx(40_000, abs=15_000)
    manual = (ROOT / "docs/reference/result-files.md").read_text()
    keys = [*data, *result.flow("ledbat")["series"], *METRICS]
    assert not [key for key in keys if f"`{key}`" not in manual]


def test_a_value_that_the_module_refuses():
    with pytest.raises(RunError, match=r"refused the value 0 for .*tcp_ledbat.*target_ms"):
        run({"cc": "ledbat"}, parameters={"tcp_ledbat": {"target_ms": 0}})


def test_sysctl_bites():
    """Without timestamps a packet carries 1460 bytes, not 1448."""
    sysctl = {"receiver": {"net.ipv4.tcp_timestamps": 0}}
    result = run(RENO, link=SMALL_LINK | {"buffer": "4BDP"}, duration="60s", sysctl=sysctl)
    assert metric(result, "use", None, 5) == pytest.approx(100.7, abs=0.3)


def test_a_sender_with_another_controller_stops_the_run():
    with pytest.raises(RunError, match="asked for the controller reno, but its sender runs vegas"):
        run(RENO, setup={"sender": "ip route add 10.3.0.0/16 dev eth0 congctl vegas"})
