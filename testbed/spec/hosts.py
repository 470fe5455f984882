# SPDX-License-Identifier: GPL-2.0-only
"""Which host each flow is on.  flower shares what it knows within a host, so that matters."""

import itertools
from collections.abc import Collection, Iterator
from dataclasses import replace

from . import fields
from .fields import Table
from .scenario import OTHER_HOST, OUR_HOST, Flow, Link

HOSTS = ("ours", "other", "separate")
MAX_HOSTS = 64


def home_of(flows: Collection[Flow]) -> str:
    """The end of the link that has our host, and the others beside it."""
    return next((flow.steering_node for flow in flows if flow.is_background), "sender")


def with_hosts(
    flows: list[Flow], table_of: dict[str, Table], link: Link, set_up: Collection[str]
) -> Iterator[Flow]:
    """`set_up` are the nodes with a command, which may be meant for every flow."""
    home = home_of(flows)
    has_bottleneck = link["forward" if home == "sender" else "reverse"].on_sender
    has_background = any(flow.is_background for flow in flows)
    foreground = "other" if has_background and not (has_bottleneck or home in set_up) else "ours"
    numbers = itertools.count(OTHER_HOST + 1)
    for flow in flows:
        table = table_of[flow.group]
        word = table.get("host", fields.choice(HOSTS), "ours" if flow.is_background else foreground)
        if word != "ours" and has_bottleneck:
            table.fail("host", "the bottleneck is on our host, so no other can reach it")
        host = next(numbers) if word == "separate" else OUR_HOST if word == "ours" else OTHER_HOST
        if host > OTHER_HOST + MAX_HOSTS:
            table.fail("host", f"that makes over {MAX_HOSTS} separate hosts: use fewer flows")
        yield replace(flow, host=host)
