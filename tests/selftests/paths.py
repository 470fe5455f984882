#!/usr/bin/env python3
# SPDX-License-Identifier: GPL-2.0-only
"""Which of flower's connections share a path, and what it remembers."""

import contextlib
import struct

from lib.flow import Flow
from lib.ksft import ksft_between, ksft_eq, ksft_run, ksft_true, ksft_variants
from lib.link import Link, in_slow_lane
from lib.netlink import sock_diag
from lib.path import RTT_MS, running, shared_link

FLOWER_DIAG_PATH = 0x3F11
INET_DIAG_CONG = 4
link = shared_link()


def path_info(flow):
    """Its path's name, and whether it waits."""
    answer = sock_diag(link.client, flow.sender, 1 << (INET_DIAG_CONG - 1))
    return struct.unpack("III", answer[FLOWER_DIAG_PATH])[:2]


@contextlib.contextmanager
def joined(source, on=link, family="ipv4"):
    """A flow that has had its first data acknowledged, on the link as it is."""
    with Flow(on, family) as flow:
        flow.sender.bind((source, 0))
        flow.connect("flower")
        flow.send_until(lambda: flow.info.base_ms, "a base")
        yield flow


def base_of_a_newcomer(source, on=link, family="ipv4"):
    """Behind what looks like a queue of a whole round trip."""
    on.server.netem(f"delay {2 * RTT_MS}ms")
    with joined(source, on, family) as flow:
        return flow.info.base_ms


def assert_is_near(base_ms, wanted_ms):
    ksft_between(wanted_ms - 1, base_ms, 1.4 * wanted_ms, "base in ms")


def a_path_outlives_its_last_member(controller, family):
    source = link.client.address[family]
    link.server.netem(f"delay {RTT_MS}ms", afresh=True)
    with joined(source, family=family):
        pass
    assert_is_near(base_of_a_newcomer(source, family=family), RTT_MS)


def other_addresses_have_another(controller):
    with running(link, controller) as flow:
        flow.open_window(16)
        assert_is_near(base_of_a_newcomer(next(link.spare_addresses)), 2 * RTT_MS)


def another_namespace_has_another(controller):
    source = next(link.spare_addresses)
    with running(link, controller, source) as flow, Link() as twin:
        flow.open_window(16)
        assert_is_near(base_of_a_newcomer(source, twin), 2 * RTT_MS)


def members_have_its_name(controller):
    source = next(link.spare_addresses)
    with running(link, controller, source) as first:
        first.open_window(16)
        with joined(source) as second, joined(next(link.spare_addresses)) as other:
            ksft_eq(path_info(first)[0], path_info(second)[0], "name")
            ksft_true(path_info(other)[0] not in (0, path_info(first)[0]), "the other's name")
            ksft_eq(path_info(other)[1], 0, "a lone one waits")


def one_with_a_longer_way_gets_its_own(controller):
    """The slow lane stands for a load balancer, behind which one address is many places."""
    source = next(link.spare_addresses)
    with running(link, controller, source) as first, Flow(link) as odd:
        first.open_window(16)
        link.client.add_slow_lane(f"delay {RTT_MS}ms")
        odd.sender.bind((source, 0))

        def has_its_own_base():
            first.step()
            return odd.info.base_ms > 1.5 * RTT_MS

        with in_slow_lane(odd.sender):
            odd.connect(controller)
            odd.send_until(has_its_own_base, "a path of its own")
        ksft_true(path_info(odd)[0] != path_info(first)[0], "they share a path")
        assert_is_near(first.info.base_ms, RTT_MS)


TESTS = [
    other_addresses_have_another,
    another_namespace_has_another,
    members_have_its_name,
    one_with_a_longer_way_gets_its_own,
]
ksft_run(
    ksft_variants([a_path_outlives_its_last_member], ["flower"], ["ipv4", "ipv6"])
    + ksft_variants(TESTS, ["flower"])
)
