# SPDX-License-Identifier: GPL-2.0-only
"""Which host and addresses each flow gets, and that flower can tell."""

import pytest
from dumbbell import SMALL_LINK, run, scenario_of

from testbed.api import ScenarioError, measured, metric
from testbed.run.places import flow_ends

UPLOADS = {"name": "background", "cc": "flower", "count": 2}
DOWNLOADS = UPLOADS | {"cc": "cubic", "receiver": "flower"}
RIVAL = {"name": "rival", "cc": "cubic"}


def ends(*flows, link=SMALL_LINK, **keys):
    return flow_ends(scenario_of({"link": link, "flow": list(flows), **keys}))


@pytest.mark.parametrize(
    ("flows", "keys", "nodes"),
    [
        ([UPLOADS, RIVAL], {}, ("host1", "receiver")),
        ([DOWNLOADS, RIVAL], {}, ("sender", "host1")),
        ([UPLOADS, RIVAL | {"host": "ours"}], {}, ("sender", "receiver")),
        ([UPLOADS, RIVAL], {"setup": {"sender": "true"}}, ("sender", "receiver")),
        ([{"cc": "ledbat"}, RIVAL], {}, ("sender", "receiver")),
    ],
)
def test_where_the_rival_is(flows, keys, nodes):
    assert tuple(end.node for end in ends(*flows, **keys)[-1]) == nodes


@pytest.mark.parametrize(
    ("keys", "same"),
    [
        ({}, (True, True)),
        ({"peer": "separate"}, (True, False)),
        ({"host": "separate"}, (False, True)),
    ],
)
def test_which_ends_a_group_shares(keys, same):
    first, second = ends(UPLOADS | keys)
    assert (first[0] == second[0], first[1] == second[1]) == same


@pytest.mark.parametrize(
    ("flow", "link", "complaint"),
    [
        (UPLOADS | {"count": 65, "host": "separate"}, {}, "over 64 separate hosts"),
        (UPLOADS | {"host": "other"}, {"on_sender": True}, "no other can reach it"),
        (UPLOADS | {"host": "mine"}, {}, "ours"),
    ],
)
def test_refusals(flow, link, complaint):
    with pytest.raises(ScenarioError, match=complaint):
        ends(flow, link=SMALL_LINK | link)


@pytest.mark.parametrize("host", ["ours", "other", "separate"])
def test_every_kind_of_flow_crosses_the_same_link_from_any_host(host):
    call = {"name": "call", "kind": "udp", "rate": "500kbit", "host": host}
    late = RIVAL | {"host": host, "extra_delay": "20ms", "delayed_ack": False, "start": "2s"}
    result = run(UPLOADS | {"stop": "2s"}, call, late, link=SMALL_LINK | {"buffer": "1s"})
    assert metric(result, "use", "call", 4) == pytest.approx(25, abs=4)
    assert metric(result, "use", "rival", 4) == pytest.approx(75, abs=4)


def test_a_floor_counts_what_is_added_against_a_longer_time():
    messages = {"name": "people", "kind": "messages", "size": "3kB", "every": "1s"}
    waits = {
        name: {"metric": "wait", "flows": "people", **keys}
        for name, keys in (("plain", {}), ("floored", {"floor": "10s"}))
    }
    result = run(RIVAL, messages, measure=waits)
    added_s = metric(result, "response", "people") * (1 - 100 / measured(result)["plain"])
    assert added_s > 0.01
    assert measured(result)["floored"] == pytest.approx(100 + 100 * added_s / 10)
