# SPDX-License-Identifier: GPL-2.0-only
"""A scenario's document with its sweep and repeats, which multiply out into jobs."""

import itertools
import math
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from ..sim import SimulatedJob
from ..spec import document, fields, size
from ..spec.fields import Table
from ..spec.parse import KEYS, parse
from .backends import Backend
from .job import Job

MAX_JOBS = 100_000
MAX_DRAWS = 5_000_000  # about 1 GB of memory


class Experiment:
    """Made from a dictionary that has a scenario file's shape.  It never changes."""

    def __init__(
        self,
        values: Mapping[str, Any],
        source: str = "scenario",
        folder: Path = Path(),
        point: Mapping[str, Any] | None = None,
    ) -> None:
        self.values: document.Document = document.normalized(values, source)
        self.source = source
        self.folder = folder
        self.point = dict(point or {})
        self.top = Table(self.values, source, "", KEYS)
        self.name = self.top.get("name", fields.text, Path(source).stem)

    def set(self, changes: Mapping[str, Any]) -> "Experiment":
        """A copy with these keys, given by their paths, changed and no longer swept."""
        values = document.normalized(self.values, self.source)
        swept = self.swept()
        for path in changes:
            swept.pop(path.lower(), None)
        values["sweep"] = swept
        for path, value in changes.items():
            document.assign(values, path, value, self.source)
        if not values.get("sweep", True):
            del values["sweep"]
        return Experiment(values, self.source, self.folder, self.point)

    def sweep(self, values: Mapping[str, Sequence[Any]]) -> "Experiment":
        """A copy that also runs every combination of these values."""
        added = {path.lower(): list(options) for path, options in values.items()}
        return self.set({"sweep": self.swept() | added})

    def label(self, /, **labels: Any) -> "Experiment":
        """A copy whose results carry these labels in their `point`, as if swept."""
        return Experiment(self.values, self.source, self.folder, self.point | labels)

    def swept(self) -> dict[str, list[Any]]:
        table = self.top.table("sweep", None)
        swept = table.leaves()
        for path, options in swept.items():
            if not isinstance(options, list) or not options:
                table.fail(path, 'give a list of values, like ["1Mbit", "10Mbit"]')
            if len(set(map(str, options))) < len(options):
                table.fail(path, "a value is there twice: remove one, and use repeats")
        return swept

    def jobs(self, backend: Backend) -> list[Job]:
        """Every run, checked.  First repeats come first, so an interrupted sweep has breadth."""
        swept = self.swept()
        repeats = self.top.get("repeats", fields.whole(1, 1000), 1)
        count = repeats * math.prod(map(len, swept.values()))
        if count > MAX_JOBS:
            self.top.fail("sweep", f"{count} runs are over {MAX_JOBS}: split the sweep")
        points = [dict(zip(swept, mix, strict=True)) for mix in itertools.product(*swept.values())]
        single = self.set({"repeats": None, "sweep": None})
        jobs, draws = [], 0
        for repeat, (position, point) in itertools.product(
            range(1, repeats + 1), enumerate(points)
        ):
            jobs.append(single.set(point).job(self.point | point, position, repeat, backend))
            draws += size.draws(jobs[-1].scenario)
            # Those so far stand for the rest, or the refusal would come after all the work.
            if draws / len(jobs) * count > MAX_DRAWS:
                problem = f"{count} runs would hold over {MAX_DRAWS} flows and changes: use fewer"
                self.top.fail("sweep" if swept else "repeats", problem)
        return jobs

    def job(self, point: dict[str, Any], position: int, repeat: int, backend: Backend) -> Job:
        scenario = parse(self.values, self.source, self.folder, repeat)
        kind = SimulatedJob if backend.name == "sim" else Job
        return kind(self.name, self.source, self.values, point, repeat, scenario, backend, position)


def load(path: str | Path) -> Experiment:
    path = Path(path)
    return Experiment(document.read(path), str(path), path.parent)
