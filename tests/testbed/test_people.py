# SPDX-License-Identifier: GPL-2.0-only
"""People, backups as programs send them, and the figures that compare with a baseline."""

import itertools
import math
import statistics

import pytest
from dumbbell import SMALL_LINK, flood, last, run, scenario_of, udp_ip_mbit

from testbed.api import measured, metric

PAYLOAD_BYTES_PER_S = 250e3 * 1448 / 1500  # of the small link
ROOMY_LINK = SMALL_LINK | {"buffer": "2000p"}


def gaps(values):
    return [after - before for before, after in itertools.pairwise(values)]


def test_pages_are_poisson_with_log_normal_objects():
    flow = {"kind": "web", "every": "2s"}
    flows = scenario_of({"duration": "1h", "link": SMALL_LINK, "flow": [flow]}).flows
    starts_s = sorted({flow.start_s for flow in flows})
    logs = [math.log(flow.size_bytes) for flow in flows]
    assert len(flows) == 6 * len(starts_s) == 6 * len({flow.page for flow in flows})
    assert statistics.fmean(gaps(starts_s)) == pytest.approx(2, rel=0.1)
    assert statistics.stdev(gaps(starts_s)) == pytest.approx(2, rel=0.1)
    assert (statistics.fmean(logs), statistics.stdev(logs)) == pytest.approx((11.5, 1.1), abs=0.04)
    assert max(flow.size_bytes for flow in flows) == 3_000_000


def test_a_page_ends_with_its_last_connection():
    result = run({"kind": "web", "every": "1h", "stop": "1s"}, link=ROOMY_LINK, duration="60s")
    flows = result.select("web")
    assert [flow["cc"] for flow in flows] == ["cubic"] * 6
    assert metric(result, "response", "web") == max(flow["done_s"] for flow in flows)
    sending_s = sum(flow["size_bytes"] for flow in flows) / PAYLOAD_BYTES_PER_S
    assert metric(result, "response", "web") == pytest.approx(0.08 + sending_s, rel=0.05)


@pytest.mark.parametrize("kind", ["video", "messages"])
def test_pieces_go_by_the_clock(kind):
    result = run({"kind": kind, "size": "120kB", "every": "2s"}, link=ROOMY_LINK, duration="20s")
    assert gaps(result.flow(kind)["chunks_done_s"][1:]) == pytest.approx([2] * 8, abs=0.01)
    expected_s = 0.02 + 120e3 / PAYLOAD_BYTES_PER_S
    assert metric(result, "response", kind, 1) == pytest.approx(expected_s, rel=0.03)


def test_segments_that_do_not_fit_wait_for_each_other():
    """Each takes 2 s, so the n-th is n + 2 s late, and those cut off count until the end."""
    size = f"{2 * PAYLOAD_BYTES_PER_S:.0f}B"
    result = run({"kind": "video", "size": size, "every": "1s"}, link=ROOMY_LINK, duration="11s")
    expected_s = statistics.fmean([2, 3, 4, 5, 6, 6, 5, 4, 3, 2, 1])
    assert metric(result, "response", "video") == pytest.approx(expected_s, rel=0.03)


def test_a_calls_frames_leave_together():
    call = {"kind": "call", "size": "6kB", "every": "50ms"}
    result = run(call, link=ROOMY_LINK | {"burst": "20B"}, probe={"every": "7ms"})
    assert udp_ip_mbit(result, "call", 1, 9) == pytest.approx(0.96, rel=0.01)
    assert metric(result, "peak") == pytest.approx(24, abs=1.5)


@pytest.mark.parametrize("keys", [{}, {"kind": "fetch", "size": "1GB"}], ids=["bulk", "fetch"])
@pytest.mark.parametrize("window", [30_000, 200_000])
def test_a_receive_window_limits_the_rate(window, keys):
    flow = {"name": "a", "cc": "cubic", "receive_window": f"{window}B", **keys}
    result = run(flow, link={"rate": "20Mbit", "rtt": "200ms"}, duration="20s")
    assert metric(result, "goodput", "a", 5) == pytest.approx(
        window // 1448 * 1448 * 8 / 0.2e6, rel=0.05
    )


@pytest.mark.parametrize(("apart", "bulk_s"), [("0s", 0), ("1s", 3)])
def test_a_greeting_comes_first_in_packets_of_its_own(apart, bulk_s):
    flow = {"cc": "reno", "size": "1748B", "greeting": {"count": 3, "size": "100B", "apart": apart}}
    result = run(flow, probe={"every": "never"}, sample="10ms")
    queue = result.data["queues"]["forward"]
    assert result.flow("reno")["done_s"] == pytest.approx(bulk_s + 0.06, abs=0.01)
    assert queue["sent"][100 * bulk_s + 5] == 2 + 3 + 1  # the handshake, the greetings, the rest


def test_a_request_waits_for_its_reply():
    flow = {"cc": "reno", "chunk": "1kB", "reply": "3kB", "pause": "500ms"}
    link = SMALL_LINK | {"reverse": {"rate": "100kbit", "buffer": "10p", "burst": "20B"}}
    cycles_s = gaps(run(flow, link=link).flow("reno")["chunks_done_s"])
    assert len(cycles_s) > 10
    assert cycles_s == pytest.approx([0.04 + 0.245 + 0.5] * len(cycles_s), abs=0.01)


def test_each_chunk_can_have_a_new_connection():
    flow = {"cc": "reno", "chunk": "1kB", "pause": "500ms", "reconnect": True}
    result = run(flow)
    cycles_s = gaps(result.flow("reno")["chunks_done_s"])
    assert cycles_s == pytest.approx([2 * 0.04 + 0.5] * 17, abs=0.005)
    assert last(result, "reno", "delivered_bytes") == pytest.approx(17_500, abs=500)


def test_files_have_a_connection_each():
    flow = {"kind": "files", "cc": "reno", "size": ["10kB", "90kB"], "every": "500ms"}
    flows = run(flow, link=ROOMY_LINK).select("files")
    sizes = [flow["size_bytes"] for flow in flows]
    assert [flow["start_s"] for flow in flows] == [number / 2 for number in range(20)]
    assert 10e3 <= min(sizes) < 30e3 and 70e3 < max(sizes) <= 90e3
    assert [flow["series"]["delivered_bytes"][-1] for flow in flows] == sizes


def test_a_slow_reader_reads_at_its_interval_and_delays_acks():
    link = {"preset": "land", "buffer": "2BDP"}
    prompt, slow = (
        run({"cc": "reno", "chunk": "1MB", **keys}, link=link, duration="40s")
        for keys in ({}, {"read_every": "100ms"})
    )
    assert all(abs(t * 10 - round(t * 10)) < 0.01 for t in slow.flow("reno")["chunks_done_s"])
    assert last(slow, "reno", "acks") < last(prompt, "reno", "acks") / 2


def test_figures_against_the_link_without_the_background():
    """Floods of 0.5 and 2.5 Mbit/s meet in a queue of 60 ms, which drops a third."""
    measures = {name: {"flows": "bg", "from": "2s"} for name in ("spare", "mid", "added", "loss")}
    flows = flood("0.49Mbit", name="people"), flood("2.51Mbit", name="bg")
    link = SMALL_LINK | {"buffer": "10p"}
    result = run(*flows, link=link, duration="60s", probe={"every": "97ms"}, measure=measures)
    figures = measured(result)
    spare_mbit = 2 * 1448 / 1500 - 0.49 * 1472 / 1500
    goodput_mbit = metric(result, "goodput", "bg", 2)
    assert figures["spare"] == pytest.approx(100 * goodput_mbit / spare_mbit, rel=0.005)
    assert 50 < figures["mid"] <= figures["added"] <= 60
    assert figures["loss"] == pytest.approx(33.3, abs=1.5)


def test_wait_compares_with_the_same_schedule_and_the_chosen_company():
    """The flood holds a queue of 600 ms for a while, and a message takes 20 ms without it."""
    flows = (
        {"kind": "messages", "size": "100B", "every": "100ms"},
        flood("4Mbit", name="bg", start="1s", stop="1.6s"),
        flood("2Mbit", name="level", start="1.6s"),
    )
    span = {"metric": "wait", "flows": "messages", "from": "2s", "to": "3s"}
    measures = {
        "alone": span,
        "no_bg": span | {"without": "bg"},
        "same": span | {"without": "late"},
    }
    result = run(*flows, flood("8kbit", name="late", start="9s"), link=ROOMY_LINK, measure=measures)
    figures = measured(result)
    assert figures["alone"] == pytest.approx(100 * 630 / 20, rel=0.05)
    assert 1000 < figures["no_bg"] < figures["alone"]
    assert figures["same"] == pytest.approx(100, abs=1)
