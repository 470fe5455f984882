# SPDX-License-Identifier: GPL-2.0-only
"""Tune flower's constants on random links, in the simulator.

It is an evolution strategy.  On each link it tries random changes of all constants at once, in
opposite pairs, and after a generation of links they move towards the better ones.  No link is
used twice.  The same options give the same constants, and a search that was stopped goes on.
"""

import argparse
import functools
import json
import multiprocessing
import random
import re
import statistics
import sys
import tempfile
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

from ..cli.exits import guarded
from ..cli.options import typed
from ..guest import ROOT
from ..guest.cache import digest
from ..spec import fields
from . import build, links, program
from .bench import Case
from .cost import cost

HEADER = "core/flower/constants.h"
# The comment above a constant ends in its least value and its greatest.
TUNABLE = re.compile(r"((\d+)\.\.(\d+) \*/\n#define (\w+)\s+)(\d+)")
Places = list[float]  # of each constant, from 0 for its least value to 1 for its greatest
Try = tuple[Places, float, float]  # a change, and the cost with it and with its opposite

SEED, GENERATIONS = 1, 60
PAIRS = 3  # on a link, whose runs without flower then serve them all
SPREAD = 0.15  # of a try
RATE = 1.5  # of the steps, for each unit of cost, at first; it falls to none
PULL = 0.04  # towards the start, or constants that matter little would drift
MOST_GAIN = 0.5  # one lucky run must not outweigh a generation


@dataclass(frozen=True)
class Knob:
    name: str
    least: int
    start: int
    most: int

    @property
    def first_place(self) -> float:
        return (self.start - self.least) / (self.most - self.least)

    def at(self, place: float) -> int:
        return round(self.least + min(max(place, 0), 1) * (self.most - self.least))

    def settled(self, place: float) -> int:
        """A move of less than a try is chance: another search does not repeat it."""
        is_moved = abs(place - self.first_place) >= SPREAD
        return self.at(place) if is_moved else self.start


@functools.cache
def knobs() -> list[Knob]:
    found = TUNABLE.findall((ROOT / HEADER).read_text())
    return [Knob(name, int(least), int(start), int(most)) for _, least, most, name, start in found]


def header(values: Iterable[object]) -> str:
    rest = iter(values)
    return TUNABLE.sub(lambda match: f"{match[1]}{next(rest)}", (ROOT / HEADER).read_text())


def build_for_tuning(folder: Path) -> Path:
    """A simulator that takes its constants from environment()."""
    names = [knob.name for knob in knobs()]
    reader = "#include <stdlib.h>\n" + "".join(
        f"static int tuned_{name};\n__attribute__((constructor)) static void read_{name}(void)"
        f'{{ tuned_{name} = atoi(getenv("{name}")); }}\n'
        for name in names
    )
    (folder / "tuned.h").write_text(reader)
    (folder / HEADER).parent.mkdir(parents=True)
    (folder / HEADER).write_text(header(f"tuned_{name}" for name in names))
    return build(folder, f"-include{folder}/tuned.h")


def environment(places: Places) -> dict[str, str]:
    return {knob.name: str(knob.at(place)) for knob, place in zip(knobs(), places, strict=True)}


def try_link(places: Places, binary: Path, seed: int, number: int) -> list[Try]:
    case = Case.of(links.experiment(seed, number), number + 1)
    dice = random.Random(f"try {seed} {number}")

    def cost_of(change: Places, sign: int) -> float:
        tried = [place + sign * SPREAD * by for place, by in zip(places, change, strict=True)]
        return cost(case.figures(binary, environment(tried)))

    changes = ([dice.gauss() for _ in places] for _ in range(PAIRS))
    return [(change, cost_of(change, 1), cost_of(change, -1)) for change in changes]


def improved(places: Places, tries: Sequence[Try], pace: float) -> Places:
    gains = [min(max((minus - plus) / 2, -MOST_GAIN), MOST_GAIN) for _, plus, minus in tries]
    moved = []
    for index, (knob, place) in enumerate(zip(knobs(), places, strict=True)):
        slope = statistics.fmean(g * t[0][index] for g, t in zip(gains, tries, strict=True))
        step = RATE * slope + PULL * (knob.first_place - place)
        moved.append(min(max(place + pace * step, 0), 1))
    return moved


def search(seed: int, generations: int, out: Path) -> list[int]:
    places, done = [knob.first_place for knob in knobs()], 0
    out.mkdir(parents=True, exist_ok=True)
    program()
    with tempfile.TemporaryDirectory() as name, multiprocessing.Pool() as pool:
        binary = build_for_tuning(Path(name))
        sources = (path.read_bytes() for path in sorted(Path(__file__).parent.glob("*.py")))
        saved = out / f"{digest(f'{seed} {generations} {knobs()}', binary.read_bytes(), *sources)}"
        if saved.exists():
            places, done = json.loads(saved.read_text())
        for generation in range(done, generations):
            numbers = range(generation * len(links.KINDS), (generation + 1) * len(links.KINDS))
            tasks = [(places, binary, seed, number) for number in numbers]
            tries = [each for found in pool.starmap(try_link, tasks, 1) for each in found]
            places = improved(places, tries, 1 - generation / generations)
            saved.with_suffix(".new").write_text(json.dumps([places, generation + 1]))
            saved.with_suffix(".new").replace(saved)
            mean = statistics.fmean((plus + minus) / 2 for _, plus, minus in tries)
            print(f"generation {generation + 1} of {generations}: cost {mean:.3f}", flush=True)
    return [knob.settled(place) for knob, place in zip(knobs(), places, strict=True)]


def main() -> int:
    parser = argparse.ArgumentParser(prog="scripts/tune", description=__doc__, allow_abbrev=False)
    add, count = parser.add_argument, typed(fields.whole(1, 10_000))
    add("--generations", type=count, default=GENERATIONS, metavar="N", help="(%(default)s)")
    add("--seed", type=count, default=SEED, metavar="N", help="(%(default)s)")
    add("-o", "--out", type=Path, default="results/tune", metavar="DIR", help="(%(default)s)")
    options = parser.parse_args()

    def run() -> int:
        path = options.out / Path(HEADER).name
        path.write_text(header(search(options.seed, options.generations, options.out)))
        print(f"To use these constants, copy {path} to {HEADER}")
        return 0

    return guarded(run)


if __name__ == "__main__":
    sys.exit(main())
