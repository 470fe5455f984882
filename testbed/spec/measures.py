# SPDX-License-Identifier: GPL-2.0-only
"""[measure]"""

from collections.abc import Callable

from ..report.metrics import METRICS
from . import fields
from .fields import Table
from .scenario import Flow, Measure
from .units import bits_per_second, percent, seconds

KEYS = "metric flows from to at_least at_most"
# A metric's unit: how to read a goal into it
GOAL_PARSERS: dict[str, Callable[[object], float]] = {
    "%": percent,
    "s": seconds,
    "ms": lambda value: round(seconds(value) * 1e3, 6),
    "Mbit/s": lambda value: bits_per_second(value) / 1e6,
    "packets": fields.whole(0, 10**6),
}


def parse_measures(top: Table, flows: tuple[Flow, ...], duration_s: float) -> tuple[Measure, ...]:
    table = top.table("measure", None)
    if not table.values:
        return default_measures(flows)
    return tuple(parse_measure(name, table.table(name, KEYS), flows, duration_s) for name in table)


def parse_measure(name: str, table: Table, flows: tuple[Flow, ...], duration_s: float) -> Measure:
    if name in METRICS and "metric" not in table:
        metric = name
    else:
        metric = table.need("metric", fields.choice(METRICS), "use")
    names = dict.fromkeys([flow.group for flow in flows] + [flow.name for flow in flows])
    if METRICS[metric].needs_baseline:
        table.need("flows", fields.several(fields.choice(names)), "rival")
    within_run = seconds.between("0s", f"{duration_s:g}s")
    goal = GOAL_PARSERS[METRICS[metric].unit]
    from_s, to_s = table.get("from", within_run, 0.0), table.get("to", within_run, duration_s)
    if from_s >= to_s:
        table.fail("from", f"is not before the end at {to_s:g}s: make it earlier")
    return Measure(
        name=name,
        metric=metric,
        flows=tuple(table.get("flows", fields.several(fields.choice(names)), [])),
        from_s=from_s,
        to_s=to_s,
        at_least=table.get("at_least", goal, None),
        at_most=table.get("at_most", goal, None),
    )


def default_measures(flows: tuple[Flow, ...]) -> tuple[Measure, ...]:
    """What each group got while it ran, and the queuing delay."""
    measures = []
    for group in dict.fromkeys(flow.group for flow in flows):
        members = [flow for flow in flows if flow.group == group]
        metric = "completion" if members[0].size_bytes else "use"
        span = min(flow.start_s for flow in members), members[0].stop_s
        measures.append(Measure(f"{group} {metric}", metric, (group,), *span))
    return (*measures, Measure("q50", "q50"), Measure("q95", "q95"))
