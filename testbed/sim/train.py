# SPDX-License-Identifier: GPL-2.0-only
"""Find flower's rule tables on random links, in the simulator.

It is an evolution strategy.  On each link it tries random changes of all cells at once, in
opposite pairs, and after a generation of links the tables move towards the better ones.  No
link is used twice.  The same options give the same tables, and a search that was stopped goes on.
"""

import argparse
import json
import multiprocessing
import random
import statistics
import sys
import tempfile
from collections.abc import Sequence
from pathlib import Path

from ..cli.exits import guarded
from ..cli.options import typed
from ..guest import ROOT
from ..guest.cache import digest
from ..report.pages import write_block
from ..spec import fields
from . import build, links, printing, program
from .bench import Case
from .cost import cost
from .tables import PLACES, SETS, TABLES, Cells

Tables = list[Cells]
Try = tuple[Tables, float, float]  # a change, and the cost with it and with its opposite
SEED, GENERATIONS = 1, 60  # of the tables that ship
PAIRS = 3  # on a link, whose runs without flower then serve them all
SPREAD = 0.7  # of a try, in strides
RATE = 3  # strides for each unit of cost, at first; it falls to none
PULL = 0.03  # towards the start, or cells that matter little would drift
MOST_GAIN = 0.5  # one lucky run must not outweigh a generation


def random_change(dice: random.Random) -> Cells:
    """Neighbours move together, since what helps one cell mostly helps its row or its column."""
    whole = dice.gauss()
    rows, columns = ([dice.gauss() for _ in SETS] for _ in "xy")
    return [[(whole + row + column + dice.gauss()) / 2 for column in columns] for row in rows]


def moved(tables: Tables, change: Tables, strides: float) -> Tables:
    return [
        table.tidied(
            [[cells[r][c] + strides * by[r][c] * table.stride(r, c) for c in SETS] for r in SETS]
        )
        for table, cells, by in zip(TABLES, tables, change, strict=True)
    ]


def build_for_training(folder: Path) -> Path:
    """A simulator that takes its tables from environment()."""
    header = folder / printing.HEADER
    header.parent.mkdir(parents=True)
    header.write_text(printing.header([table.start for table in TABLES], for_training=True))
    return build(folder)


def environment(tables: Tables) -> dict[str, str]:
    return {"FLOWER_CELLS": " ".join(str(round(t[r][c])) for t in tables for r, c in PLACES)}


def try_link(tables: Tables, binary: Path, seed: int, number: int) -> list[Try]:
    case = Case.of(links.experiment(seed, number), number + 1)
    dice = random.Random(f"try {seed} {number}")

    def cost_of(change: Tables, sign: int) -> float:
        return cost(case.figures(binary, environment(moved(tables, change, sign * SPREAD))))

    changes = ([random_change(dice) for _ in TABLES] for _ in range(PAIRS))
    return [(change, cost_of(change, 1), cost_of(change, -1)) for change in changes]


def improved(tables: Tables, tries: Sequence[Try], pace: float) -> Tables:
    gains = [min(max((minus - plus) / 2, -MOST_GAIN), MOST_GAIN) for _, plus, minus in tries]

    def strides(index: int, r: int, c: int) -> float:
        table = TABLES[index]
        slope = statistics.fmean(g * t[0][index][r][c] for g, t in zip(gains, tries, strict=True))
        return RATE * slope + PULL * (table.start[r][c] - tables[index][r][c]) / table.stride(r, c)

    change = [[[strides(index, r, c) for c in SETS] for r in SETS] for index in range(len(TABLES))]
    return moved(tables, change, pace)


def search(seed: int, generations: int, out: Path) -> Tables:
    tables, done = [table.start for table in TABLES], 0
    out.mkdir(parents=True, exist_ok=True)
    program()
    with tempfile.TemporaryDirectory() as name, multiprocessing.Pool() as pool:
        binary = build_for_training(Path(name))
        sources = (path.read_bytes() for path in sorted(Path(__file__).parent.glob("*.py")))
        saved = out / f"{digest(f'{seed} {generations}', binary.read_bytes(), *sources)}.json"
        if saved.exists():
            tables, done = json.loads(saved.read_text())
        for generation in range(done, generations):
            numbers = range(generation * len(links.KINDS), (generation + 1) * len(links.KINDS))
            tasks = [(tables, binary, seed, number) for number in numbers]
            tries = [each for found in pool.starmap(try_link, tasks, 1) for each in found]
            tables = improved(tables, tries, 1 - generation / generations)
            saved.with_suffix(".new").write_text(json.dumps([tables, generation + 1]))
            saved.with_suffix(".new").replace(saved)
            mean = statistics.fmean((plus + minus) / 2 for _, plus, minus in tries)
            print(f"generation {generation + 1} of {generations}: cost {mean:.3f}", flush=True)
    return tables


def main() -> int:
    parser = argparse.ArgumentParser(prog="scripts/train", description=__doc__, allow_abbrev=False)
    add, count = parser.add_argument, typed(fields.whole(1, 10_000))
    add("--generations", type=count, default=GENERATIONS, metavar="N", help="(%(default)s)")
    add("--seed", type=count, default=SEED, metavar="N", help="(%(default)s)")
    add("-o", "--out", type=Path, default="results/train", metavar="DIR", help="(%(default)s)")
    add("--write", action="store_true", help=f"replace {printing.HEADER}, and its copy in the docs")
    options = parser.parse_args()

    def run() -> int:
        tables = search(options.seed, options.generations, options.out)
        header = ROOT / printing.HEADER if options.write else options.out / "tables.h"
        header.write_text(printing.header(tables))
        if options.write:
            write_block(printing.PAGE, "tables", printing.page(tables))
        print(f"The tables are in {header}")
        return 0

    return guarded(run)


if __name__ == "__main__":
    sys.exit(main())
