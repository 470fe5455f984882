# SPDX-License-Identifier: GPL-2.0-only
"""[measure]"""

import itertools
from collections.abc import Callable

from ..report.metrics import ALONE, METRICS
from . import fields
from .fields import Table
from .scenario import Flow, Link, Measure
from .units import RATE, TIME, bits_per_second, percent, seconds

KEYS = "metric flows without of floor from to at_least at_most"
MAX_MEASURES = 10_000
# A metric's unit: how to read a goal into it
GOAL_PARSERS: dict[str, Callable[[object], float]] = {
    "%": percent,
    "s": seconds,
    "ms": lambda value: round(seconds(value) * 1e3, 6),
    "Mbit/s": lambda value: bits_per_second(value) / 1e6,
    "packets": fields.whole(0, 10**6),
}


def parse_measures(
    top: Table, link: Link, flows: tuple[Flow, ...], duration_s: float
) -> tuple[Measure, ...]:
    table = top.table("measure", None)
    if not table.values:
        return default_measures(flows)
    if len(table.values) > MAX_MEASURES:
        table.fail("", f"that is over {MAX_MEASURES} measures: use fewer")
    names = dict.fromkeys([flow.group for flow in flows] + [flow.name for flow in flows])
    known = fields.several(fields.choice(names))
    return tuple(
        parse_measure(name, table.table(name, KEYS), link, known, duration_s) for name in table
    )


def reference_bps(link: Link, value: object) -> float:
    """A rate, or "trace" for the mean of the whole forward recording."""
    if str(value).strip().lower() != "trace":
        return RATE(value)
    if not (link.forward.replay and link.forward.replay.trace):
        raise ValueError('the link has no trace: write a rate, like "10Mbit"')
    return link.forward.fastest_bps


def parse_measure(
    name: str, table: Table, link: Link, known: Callable[[object], list[str]], duration_s: float
) -> Measure:
    if name in METRICS and "metric" not in table:
        metric = name
    else:
        metric = table.need("metric", fields.choice(METRICS), "use")
    baseline = METRICS[metric].baseline
    if baseline and not table.need("flows", known, "rival" if baseline == ALONE else "backup"):
        table.fail("flows", "is empty: name a flow")
    if baseline != ALONE:
        table.refuse("without", f"{metric} does not let its baseline be chosen")
    if metric != "use":
        table.refuse("of", "this is for the metric use")
    if metric != "wait":
        table.refuse("floor", "this is for the metric wait")
    within_run = seconds.between("0s", f"{duration_s:g}s")
    goal = GOAL_PARSERS[METRICS[metric].unit]
    from_s, to_s = table.get("from", within_run, 0.0), table.get("to", within_run, duration_s)
    if from_s >= to_s:
        table.fail("from", f"is not before the end at {to_s:g}s: make it earlier")
    return Measure(
        name=name,
        metric=metric,
        flows=tuple(table.get("flows", known, [])),
        from_s=from_s,
        to_s=to_s,
        at_least=table.get("at_least", goal, None),
        at_most=table.get("at_most", goal, None),
        without=tuple(table.get("without", known, [])),
        of_bps=table.get("of", lambda value: reference_bps(link, value), None),
        floor_s=table.get("floor", TIME, 0.0),
    )


def default_measures(flows: tuple[Flow, ...]) -> tuple[Measure, ...]:
    """What each group got while it ran, and the queuing delay."""
    measures = []
    for group, flows_of_group in itertools.groupby(flows, lambda flow: flow.group):
        members = list(flows_of_group)
        metric = "completion" if members[0].size_bytes else "use"
        if members[0].page or members[0].every_s:
            metric = "response"
        span = min(flow.start_s for flow in members), members[0].stop_s
        measures.append(Measure(f"{group} {metric}", metric, (group,), *span))
    return (*measures, Measure("q50", "q50"), Measure("q95", "q95"))
