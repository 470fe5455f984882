# SPDX-License-Identifier: GPL-2.0-only
"""Result files, and the series in them.  docs/reference/result-files.md gives the format."""

import bisect
import functools
import itertools
import json
import os
import re
import zlib
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

from ..errors import ScenarioError
from ..spec.scenario import Measure
from ..spec.units import PACKET_BYTES, PAYLOAD_BYTES

FORMAT = 1
NEEDED_KEYS = {
    str: "name backend place kernel commit",
    int: "format position seed",
    float: "duration_s",
    dict: "point scenario link queues probe",
    list: "module_sources measures flows",
}
Flows = str | Sequence[str] | None
Points = tuple[list[float], list[float]]


def save(path: Path, data: dict[str, Any]) -> None:
    """All or nothing, whenever it is interrupted."""
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = path.with_name(f".{path.name}.{os.getpid()}.partial")
    try:
        content = {key: value for key, value in data.items() if key != "crc32"}
        body = json.dumps(content, separators=(",", ":"), default=str).encode().removesuffix(b"}")
        partial.write_bytes(body + b',"crc32":%d}\n' % zlib.crc32(body))
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)


def key_of(path: Path) -> str | None:
    """The key of a result file, if every byte is as it was written."""
    try:
        content = path.read_bytes()
    except OSError:
        return None
    body, mark, rest = content.rpartition(b',"crc32":')
    head = re.match(rb'\{"format":\d+,"key":"(\w+)"', body)
    is_whole = mark + rest == b',"crc32":%d}\n' % zlib.crc32(body)
    return head[1].decode() if head and is_whole else None


def read(path: Path) -> dict[str, Any]:
    try:
        data = json.loads(path.read_bytes())
    except OSError as error:
        raise ScenarioError(f"{path}: {error.strerror}: name a result file or folder") from None
    except (ValueError, RecursionError):
        data = None
    if isinstance(data, dict) and data.get("format", FORMAT) != FORMAT:
        raise ScenarioError(f"{path}: this testbed reads results of format {FORMAT}: update it")
    needed = ((key, kind) for kind, keys in NEEDED_KEYS.items() for key in keys.split())
    if not isinstance(data, dict) or not all(isinstance(data.get(k), kind) for k, kind in needed):
        raise ScenarioError(f"{path}: not a result of the testbed: move it away")
    return data


def baseline_name(flows: Flows, without: bool = False) -> str:
    names = flows if isinstance(flows, str) else ",".join(sorted(flows or ()))
    return f"without {names}" if without else names


def interpolate(times: Sequence[float], values: Sequence[float], time_s: float) -> float:
    after = bisect.bisect_right(times, time_s)
    if after in (0, len(times)):
        return values[-1 if after else 0]
    part = (time_s - times[after - 1]) / (times[after] - times[after - 1])
    return values[after - 1] + part * (values[after] - values[after - 1])


class Result:
    """One run.  `flows` is a flow's or group's name, or several; None is all forward flows."""

    def __init__(self, data: dict[str, Any], path: Path | None = None) -> None:
        self.data = data
        self.path = path
        self.name: str = data["name"]
        self.point: dict[str, Any] = data["point"]
        self.duration_s: float = data["duration_s"]
        self.order = (self.name, data["position"], data["seed"])
        self.measures = [Measure(**measure) for measure in data["measures"]]

    def label(self, key: str) -> str:
        """What a table shows for a key of the point, or for "place"."""
        return str(self.data[key] if key == "place" else self.point.get(key, ""))

    def select(self, flows: Flows = None) -> list[dict[str, Any]]:
        everyone = self.data["flows"]
        if not flows:
            return [flow for flow in everyone if flow["direction"] == "forward"]
        names = {flows} if isinstance(flows, str) else set(flows)
        unknown = names - {flow[key] for flow in everyone for key in ("name", "group")}
        if unknown:
            raise ScenarioError(f"{self.name} has no flow called {', '.join(sorted(unknown))}")
        return [flow for flow in everyone if {flow["name"], flow["group"]} & names]

    def flow(self, name: str) -> dict[str, Any]:
        """One flow's settings, with its `series` and `trace`."""
        (flow,) = self.select(name)
        return flow

    def baseline(self, flows: Flows, without: bool = False) -> "Result":
        """The run in which these flows had the link to themselves, or else were left out."""
        data = self.data.get("baselines", {}).get(baseline_name(flows, without))
        if data is None:
            fix = f"add a measure of {'added' if without else 'kept'}"
            raise ScenarioError(f"{self.name} has no baseline for {flows}: {fix}")
        return Result(data)

    def delivered_bytes(self, flows: Flows, times_s: Sequence[float]) -> list[float]:
        """How much these flows had delivered by each of the times."""
        totals = [0.0] * len(times_s)
        for flow in self.select(flows):
            times = [flow["start_s"], *flow["series"]["time_s"]]
            amounts = [0, *flow["series"]["delivered_bytes"]]
            for index, time_s in enumerate(times_s):
                totals[index] += interpolate(times, amounts, time_s)
        return totals

    def goodput_series(self, flows: Flows = None, step_s: float = 1) -> Points:
        """The middle of each step, and the goodput over it in Mbit/s."""
        edges = [step * step_s for step in range(int(self.duration_s / step_s) + 1)]
        amounts = itertools.pairwise(self.delivered_bytes(flows, edges))
        rates = [(after - before) * 8 / step_s / 1e6 for before, after in amounts]
        return [edge + step_s / 2 for edge in edges[:-1]], rates

    def timeline(self, direction: str) -> list[dict[str, Any]]:
        return list(self.data["link"][direction]["timeline"])

    @property
    def base_rtt_s(self) -> float:
        return sum(self.timeline(way)[0]["delay_s"] for way in ("forward", "reverse"))

    def capacity_bytes(self, direction: str, from_s: float, to_s: float) -> float:
        """The TCP payload that the link could have carried.  A blackout is not let off."""
        if series := self.data.get("capacity", {}).get(direction):
            before, after = (
                interpolate(series["time_s"], series["bytes"], t) for t in (from_s, to_s)
            )
            return (after - before) * PAYLOAD_BYTES / PACKET_BYTES
        timeline = self.timeline(direction)
        ends = [*(then["at_s"] for then in timeline[1:]), to_s]
        bits = sum(
            (then["rate_bps"] or 0) * max(0, min(end_s, to_s) - max(then["at_s"], from_s))
            for then, end_s in zip(timeline, ends, strict=True)
        )
        return bits / 8 * PAYLOAD_BYTES / PACKET_BYTES

    @functools.cached_property
    def probe_series(self) -> Points:
        """When each probe was sent, and its delay beyond the path's own, in ms."""
        probe = self.data["probe"]
        timeline = self.timeline(probe["direction"])
        starts = [then["at_s"] for then in timeline]
        delays_ms = []
        for sent_s, delay_s in zip(probe["time_s"], probe["delay_s"], strict=True):
            # The path's delay is that of the moment when the probe left the queue.
            index = bisect.bisect_right(starts, sent_s) - 1
            while index + 1 < len(starts):
                if sent_s + delay_s - timeline[index]["delay_s"] < starts[index + 1]:
                    break
                index += 1
            delays_ms.append(max(0, delay_s - timeline[index]["delay_s"]) * 1e3)
        return probe["time_s"], delays_ms

    def queue_series(self, direction: str = "forward") -> Points:
        """The true queue, as the ms that the link needs to send it."""
        queue, timeline = self.data["queues"][direction], self.timeline(direction)
        starts = [then["at_s"] for then in timeline]
        delays_ms = [
            backlog * 8e3 / timeline[bisect.bisect_right(starts, time_s) - 1]["rate_bps"]
            for time_s, backlog in zip(queue["time_s"], queue["bytes"], strict=True)
        ]
        return queue["time_s"], delays_ms


def load_results(paths: Iterable[str | Path]) -> list[Result]:
    """From result files, and folders of them.  A folder's come in the order of their sweep."""
    results = {}
    for path in map(Path, paths):
        files = sorted(path.glob("*.json")) if path.is_dir() else [path]
        if not files:
            raise ScenarioError(f"{path}: no result files here: name the folder of a run")
        found = {file.resolve(): Result(read(file), file) for file in files}
        for file in sorted(found, key=lambda file: found[file].order):
            results[file] = found[file]
    return list(results.values())
