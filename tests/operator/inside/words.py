# SPDX-License-Identifier: GPL-2.0-only
"""Each word of flowerctl status, on a GEO link of 2 Mbit/s where the truth is arranged."""

import collections
import contextlib
import json
import time

from .tools import running
from .traffic import client

RUN = ("flowerctl", "run")
SETTLE_S, SAMPLES = 30, 40
BASE_US = 600e3
SLOW = (400e3, 0)
SMALL = (0, 20000)


def assert_says(word, way, connections=1, rival=None, options=(), **ends):
    """In 95 % of the samples.  A rival comes "first" or "later"."""
    with contextlib.ExitStack() as stack:
        commands = [(*RUN, *options, *client(way, connections, **ends))]
        if rival:
            commands.insert(rival == "later", client(way))
        for command in commands:
            stack.enter_context(running(*command))
            time.sleep(SETTLE_S)
        watch = stack.enter_context(running("flowerctl", "status", "--watch", "--json"))
        reports = [json.loads(watch.stdout.readline()) for _ in range(SAMPLES)]
    time.sleep(5)  # for the queue to drain

    flows = [flow for report in reports for flow in report["sockets"]]
    rows = [flow if way == "send" else flow["receive"] for flow in flows]
    said = collections.Counter(row["limit"] for row in rows)
    bases = sorted(row["base_rtt_us"] for row in rows)
    print(f"{way}, {connections}, {rival}: {dict(said)}, base {bases[0]}-{bases[-1]}", flush=True)
    assert len(rows) == SAMPLES * connections and said[word] >= 0.95 * len(rows), said
    assert all(row["path"] for row in rows)
    for report in reports:
        ways = [flow if way == "send" else flow["receive"] for flow in report["sockets"]]
        assert len({row["path"] for row in ways}) == 1
    if way == "send" and word == "link":
        waiting = sum(row["waits_turn"] for row in rows) / SAMPLES
        assert connections - 2 <= waiting <= connections - 1, waiting
    assert bases[0] >= 0.99 * BASE_US
    # Behind a queue that never drains, nobody can see the base.
    assert rival == "first" or bases[-1] < 1.1 * BASE_US


def check_an_upload_alone():
    assert_says("link", "send")


def check_eight_uploads_alone():
    assert_says("link", "send", 8)


def check_an_upload_beside_cubic():
    assert_says("yielding", "send", rival="later")


def check_five_uploads_beside_cubic():
    assert_says("yielding", "send", 5, rival="later")


def check_five_uploads_that_join_cubic():
    assert_says("yielding", "send", 5, rival="first")


def check_a_slow_writer():
    assert_says("application", "send", near=SLOW)


def check_a_small_send_buffer():
    assert_says("send_buffer", "send", near=SMALL)


def check_a_receiver_that_is_slow_to_read():
    assert_says("receive_window", "send", far=(SLOW[0], 200000))


def check_a_receiver_with_a_small_buffer():
    assert_says("receive_window", "send", far=SMALL)


def check_capped_uploads():
    assert_says("max_rate", "send", 2, options=("--max-rate", "500kbit"))


def check_a_download_alone():
    assert_says("link", "receive")


def check_eight_downloads_alone():
    assert_says("link", "receive", 8)


def check_a_download_beside_cubic():
    assert_says("yielding", "receive", rival="later")


def check_five_downloads_beside_cubic():
    assert_says("yielding", "receive", 5, rival="later")


def check_a_slow_reader():
    assert_says("application", "receive", near=(SLOW[0], 200000))


def check_a_small_receive_buffer():
    assert_says("receive_buffer", "receive", near=SMALL)


def check_a_slow_server():
    assert_says("server", "receive", far=SLOW)


def check_capped_downloads():
    assert_says("max_rate", "receive", 2, options=("--max-rate", "500kbit"))
