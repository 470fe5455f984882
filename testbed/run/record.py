# SPDX-License-Identifier: GPL-2.0-only
"""From the logs that play.sh leaves to the series of a result file."""

import itertools
import math
import re
from collections import defaultdict
from dataclasses import asdict
from pathlib import Path
from typing import Any

from ..spec.scenario import DIRECTIONS, Scenario
from .plan import FIRST_PORT
from .schedule import schedule

TCP_COLUMNS = ("delivered_bytes", "cwnd_packets", "rtt_us", "retransmits", "acks")
UDP_COLUMNS = ("delivered_bytes",)
QUEUE_COLUMNS = ("packets", "bytes", "sent", "drops")
TRACE_LINE = re.compile(r" (\d+\.\d+): \w+: (.*)")
TRACE_COUNTS = re.compile(r"entries-in-buffer/entries-written: (\d+)/(\d+)")
Rows = list[list[str]]


def to_seconds(nanoseconds: str) -> float:
    return round(int(nanoseconds) / 1e9, 6)


def series(rows: Rows, names: tuple[str, ...]) -> dict[str, list[Any]]:
    columns: dict[str, list[Any]] = {"time_s": [to_seconds(row[0]) for row in rows]}
    return columns | {name: [int(row[i]) for row in rows] for i, name in enumerate(names, 1)}


def is_complete(folder: Path) -> bool:
    log = folder / "log"
    return log.exists() and bool(re.search(rb"\nend \d+\n$", log.read_bytes()[-40:]))


def read_log(path: Path) -> dict[tuple[str, str], Rows]:
    """The rows of each verb and subject."""
    rows = defaultdict(list)
    for line in path.read_text().splitlines():
        verb, *words = line.split()
        subject = "" if verb in ("start", "end", "probe") else words.pop(0)
        rows[verb, subject].append(words)
    return rows


def read_trace(path: Path, start_s: float) -> tuple[dict[int, dict[str, list[Any]]], int]:
    """The events by the port that names their flow, and how many were lost."""
    text = path.read_text(errors="replace") if path.exists() else ""
    events = defaultdict(list)
    for time_s, rest in TRACE_LINE.findall(text):
        pairs = dict([word.split("=", 1) for word in rest.split() if "=" in word])
        pairs["time_s"] = round(float(time_s) - start_s, 6)
        # A listener's port is below the ephemeral ones.
        port = min(int(pairs.pop("sport", 0)), int(pairs.pop("dport", 0)))
        events[port].append(pairs)
    counts = TRACE_COUNTS.search(text)
    lost = int(counts[2]) - int(counts[1]) if counts else 0
    return {port: trace_columns(rows) for port, rows in events.items()}, lost


def trace_columns(rows: list[dict[str, Any]]) -> dict[str, list[Any]]:
    def typed(value: Any) -> Any:
        return int(value) if isinstance(value, str) and value.lstrip("-").isdigit() else value

    def column(name: str) -> list[Any]:
        """Most values recur, so each is converted once."""
        values = [row.get(name) for row in rows]
        return list(map({value: typed(value) for value in set(values)}.get, values))

    return {name: column(name) for name in dict.fromkeys(itertools.chain.from_iterable(rows))}


def read_parameters(path: Path) -> dict[str, str]:
    found = re.findall(r"^/sys/module/(\w+)/parameters/(\S+) (.*)", path.read_text(), re.MULTILINE)
    return {f"{module}.{name}": value for module, name, value in found}


def capacity(scenario: Scenario, duration_s: float) -> dict[str, dict[str, list[Any]]]:
    """Of the directions whose timeline does not tell it, at the times of the samples."""
    found: dict[str, dict[str, list[Any]]] = {}
    for direction in DIRECTIONS:
        way = scenario.link[direction]
        if way.replay and (drawn := schedule(way, way.replay, scenario.duration_s)).steps:
            count = math.ceil(duration_s / scenario.sample_s)
            times_s = [round(number * scenario.sample_s, 6) for number in range(count + 1)]
            found[direction] = {"time_s": times_s, "bytes": drawn.capacity_bytes(times_s)}
    return found


def planned(scenario: Scenario, duration_s: float) -> dict[str, Any]:
    """The part of a result that no controller changes."""
    return {
        "link": asdict(scenario.link),
        "capacity": capacity(scenario, duration_s),
        "measures": [asdict(measure) for measure in scenario.measures],
    }


def read(folder: Path, scenario: Scenario, plan: dict[str, Any] | None = None) -> dict[str, Any]:
    """`plan` is what planned() gives, if the caller has it."""
    rows = read_log(folder / "log")
    traces, lost = read_trace(folder / "trace", to_seconds(rows["start", ""][0][0]))

    duration_s = to_seconds(rows["end", ""][0][0])

    def moment(verb: str, subject: str) -> float | None:
        return to_seconds(rows[verb, subject][0][0]) if (verb, subject) in rows else None

    flows = []
    for index, flow in enumerate(scenario.flows):
        verb, columns = ("tcp", TCP_COLUMNS) if flow.cc else ("udp", UDP_COLUMNS)
        measured = {
            "done_s": moment("done", str(index)),
            "broken_s": moment("broken", str(index)),
            "chunks_done_s": [to_seconds(row[0]) for row in rows.get(("chunk", str(index)), [])],
            "series": series(rows[verb, str(index)], columns),
            "trace": traces.pop(FIRST_PORT + index, {}),
        }
        flows.append(asdict(flow) | measured)
    return {
        "kernel": (folder / "release").read_text().strip(),
        "parameters": read_parameters(folder / "parameters"),
        "duration_s": duration_s,
        **(plan or planned(scenario, duration_s)),
        "flows": flows,
        "queues": {
            direction: series(samples, QUEUE_COLUMNS)
            for (verb, direction), samples in rows.items()
            if verb == "queue"
        },
        "probe": {
            "direction": scenario.probe_direction,
            "time_s": [to_seconds(row[0]) for row in rows["probe", ""]],
            "delay_s": [to_seconds(row[1]) for row in rows["probe", ""]],
        },
        "other_traces": {str(port): trace for port, trace in traces.items()},
        "lost_trace_events": lost,
    }
