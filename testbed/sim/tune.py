# SPDX-License-Identifier: GPL-2.0-only
"""scripts/tune: a seeded search for flower's constants and rules, in the simulator.

It is an evolution strategy.  Each generation tries random changes of all values at
once, in opposite pairs and on a seed of its own, and moves towards the better ones.
"""

import argparse
import math
import multiprocessing
import random
import re
import sys
import tempfile
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from ..cli.exits import guarded
from ..cli.options import typed
from ..guest import ROOT
from ..run.experiment import Experiment, load
from ..spec import fields
from ..spec.scenario import Measure
from ..suites import field, score
from . import bench, build, program

# File: a number to search, after its range or within the default range
TUNABLE = {
    "core/flower/constants.h": r"(?P<low>\d+)\.\.(?P<high>\d+) \*/\n#define \w+\s+(?P<value>\d+)",
    "core/flower/rules.h": r"(?<=[{,] )(?P<value>\d\d)(?=,| \})",
}
RULE_RANGE = (20, 95)
SPREAD = 0.12  # of a value's range, for each try
# What a figure costs: a miss at all, its distance, and the lack of a margin.
MISS_COST, DISTANCE_COST, MARGIN_COST = 0.5, 0.3, 0.15
CLEAN_WEIGHT = 2  # users rely on the clean cases already


@dataclass(frozen=True)
class Knob:
    file: str
    span: tuple[int, int]  # of its digits in the file
    low: int
    high: int
    value: int

    def at(self, position: float) -> int:
        return round(self.low + min(max(position, 0), 1) * (self.high - self.low))


def knobs(texts: dict[str, str]) -> list[Knob]:
    found = []
    for file, pattern in TUNABLE.items():
        for match in re.finditer(pattern, texts[file]):
            has_range = "low" in match.groupdict()
            low, high = map(int, match.group("low", "high")) if has_range else RULE_RANGE
            found.append(Knob(file, match.span("value"), low, high, int(match["value"])))
    return found


def write(texts: dict[str, str], positions: Sequence[float], folder: Path) -> None:
    edited = dict(texts)
    for knob, position in reversed(list(zip(knobs(texts), positions, strict=True))):
        text, (start, end) = edited[knob.file], knob.span
        edited[knob.file] = f"{text[:start]}{knob.at(position)}{text[end:]}"
    for file, text in edited.items():
        (folder / file).parent.mkdir(parents=True, exist_ok=True)
        (folder / file).write_text(text)


def shortfall(measure: Measure, value: float) -> float:
    """How far a figure is on the wrong side of its goal, by the room that the goal leaves."""
    if math.isnan(value):
        return 1
    if measure.at_least is not None:
        return (measure.at_least - value) / max(min(measure.at_least, 100 - measure.at_least), 4)
    goal = measure.at_most or 0
    return (value - goal) / (goal - 100 if measure.metric in ("wait", "slowdown") else goal / 2)


def cost(figures: bench.Figures) -> float:
    gaps = [shortfall(measure, value) for measure, value in figures if measure.has_goal]
    total = MISS_COST * any(gap > 0 for gap in gaps)
    for gap in gaps:
        total += DISTANCE_COST * math.log1p(max(gap, 0)) + MARGIN_COST * min(max(1 + 3 * gap, 0), 1)
    return total


def search(experiments: Sequence[Experiment], options: argparse.Namespace) -> None:
    texts = {file: (ROOT / file).read_text() for file in TUNABLE}
    mean = [(knob.value - knob.low) / (knob.high - knob.low) for knob in knobs(texts)]
    clean = {path.stem for path in score.case_files()}
    weights = [CLEAN_WEIGHT if each.name in clean else 1 for each in experiments]
    dice = random.Random(f"tune {options.seed}")
    program()

    def total_cost(cases: Sequence[bench.Case], positions: Sequence[float]) -> float:
        with tempfile.TemporaryDirectory() as name:
            write(texts, positions, Path(name))
            outcomes = bench.run_all(cases, build(Path(name)))
        return sum(weight * cost(each) for weight, each in zip(weights, outcomes, strict=True))

    for seed in range(options.seed, options.seed + options.generations):
        with multiprocessing.Pool() as pool:
            cases = pool.starmap(bench.Case.of, [(each, seed, True) for each in experiments], 1)
        steps = [[dice.gauss(0, SPREAD) for _ in mean] for _ in range(options.pairs)]
        tries = [
            [m + sign * s for m, s in zip(mean, step, strict=True)]
            for step in steps
            for sign in (1, -1)
        ]
        ranked = sorted((total_cost(cases, positions), positions) for positions in tries)
        best = [positions for _, positions in ranked[: max(len(ranked) // 3, 1)]]
        mean = [min(max(sum(column) / len(best), 0), 1) for column in zip(*best, strict=True)]
        write(texts, mean, options.out)
        costs = f"best {ranked[0][0]:.1f}, median {ranked[len(ranked) // 2][0]:.1f}"
        print(f"seed {seed}: {costs}", flush=True)
    print(f"The constants and rules are in {options.out}")


def main() -> int:
    parser = argparse.ArgumentParser(prog="scripts/tune", description=__doc__, allow_abbrev=False)
    add, count = parser.add_argument, typed(fields.whole(1, 10_000))
    add("files", nargs="*", type=Path, metavar="FILE", help="scenarios (both scorecards and more)")
    add("--generations", type=count, default=20, metavar="N", help="(%(default)s)")
    add("--pairs", type=count, default=6, metavar="N", help="of tries in each (%(default)s)")
    add("--seed", type=count, default=100, metavar="N", help="of the first (%(default)s)")
    add("--traces", type=Path, metavar="DIR", help="the folder of the recordings")
    add("-o", "--out", type=Path, default=Path("results/tune"), metavar="DIR", help="(%(default)s)")
    options = parser.parse_args()

    def run() -> int:
        experiments = [load(path) for path in options.files]
        if not experiments:
            experiments = score.cases(["flower"]) + field.cases(["flower"], [], options.traces)
            experiments += map(load, sorted((ROOT / "scenarios/flower").glob("*.toml")))
        search(experiments, options)
        return 0

    return guarded(run)


if __name__ == "__main__":
    sys.exit(main())
