# SPDX-License-Identifier: GPL-2.0-only
"""From a scenario's document to a Scenario.  docs/reference/scenarios.md describes every key."""

import os
import re
import shlex
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from . import fields
from .fields import Table
from .flows import parse_flows
from .hosts import home_of
from .link import parse_link
from .measures import parse_measures
from .scenario import DIRECTIONS, GATEWAY, NODES, Scenario
from .size import check_size
from .units import seconds

FORMAT = 1
KEYS = (
    "format name description duration seed repeats sample trace link change flow probe measure "
    "modules parameters sysctl setup gateway sweep"
)
DEFAULT_DURATION_S = 300.0
DEFAULT_SAMPLE_S = 0.5
DEFAULT_PROBE_S = 0.1


def parse(document: Mapping[str, Any], source: str, folder: Path, repeat: int = 1) -> Scenario:
    """`source` names the document in complaints, and its paths start from `folder`."""
    top = Table(document, source, "", KEYS)
    if top.get("format", str, str(FORMAT)) != str(FORMAT):
        top.fail("format", f"this testbed reads format {FORMAT}: update it")
    top.get("description", fields.text, "")
    seed = top.get("seed", fields.whole(0, 2**31), 1) + repeat - 1
    duration_s = top.get("duration", seconds.between("1s", "24h"), DEFAULT_DURATION_S)
    link = parse_link(top, duration_s, seed, folder)
    flows = parse_flows(top, link, duration_s, seed)
    probe = top.table("probe", "every direction")
    gateway = top.get("gateway", gateway_options, None)
    nodes = " ".join([*NODES, *([] if gateway is None else [GATEWAY])])
    scenario = Scenario(
        seed=seed,
        duration_s=duration_s,
        sample_s=top.get("sample", seconds.between("1ms", "60s"), DEFAULT_SAMPLE_S),
        probe_s=probe.get("every", probe_interval, DEFAULT_PROBE_S),
        probe_direction=probe.get("direction", fields.choice(DIRECTIONS), "forward"),
        trace=top.get("trace", fields.flag, True),
        link=link,
        flows=flows,
        home=home_of(flows),
        measures=parse_measures(top, link, flows, duration_s),
        module_dirs=tuple(top.get("modules", fields.several(lambda v: module_dir(folder, v)), [])),
        parameters=parse_parameters(top),
        sysctl=parse_sysctl(top, nodes),
        setup=parse_setup(top, nodes),
        gateway=gateway,
    )
    if gateway is not None and any(flow.extra_delay_s or flow.bypass_bps for flow in flows):
        top.fail("gateway", "a flow with extra_delay or bypass would go round it")
    check_size(top, scenario)
    return scenario


def probe_interval(value: object) -> float:
    return 0.0 if str(value).lower() == "never" else seconds.between("1ms", "60s")(value)


def gateway_options(value: object) -> tuple[str, ...] | None:
    if isinstance(value, str) and value.lstrip().startswith("-"):
        return tuple(shlex.split(value))
    try:
        return () if fields.flag(value) else None
    except ValueError:
        raise ValueError('write true, or options such as "--from 10.1.0.0/16"') from None


def module_dir(folder: Path, value: object) -> str:
    path = fields.path_from(folder)(value)
    if not any(os.path.isfile(path / name) for name in ("Kbuild", "Makefile")):
        raise ValueError(f"{path} has no Kbuild or Makefile: name the module's source folder")
    return str(path)


def settings(table: Table, pattern: str, example: str) -> dict[str, str]:
    """Values for the kernel's files, under names that are safe as paths."""
    found = {}
    for key, value in table.leaves().items():
        if not re.fullmatch(pattern, key, re.ASCII):
            table.fail(key, f"cannot be set: write it like {example}")
        written = str(int(value) if isinstance(value, bool) else value)
        if isinstance(value, list) or not written.isprintable() or not written:
            table.fail(key, "give one number or one line of text")
        found[key] = written
    return found


def parse_parameters(top: Table) -> dict[str, str]:
    return settings(top.table("parameters", None), r"\w+\.\w+", "tcp_ledbat.target_ms = 25")


def parse_sysctl(top: Table, nodes: str) -> dict[str, dict[str, str]]:
    table = top.table("sysctl", nodes)
    example = "net.ipv4.tcp_timestamps = 0"
    return {node: settings(table.table(node, None), r"net(\.\w+)+", example) for node in table}


def parse_setup(top: Table, nodes: str) -> dict[str, str]:
    table = top.table("setup", nodes)
    return {node: table.need(node, fields.text, "") for node in table}
