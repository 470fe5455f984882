# SPDX-License-Identifier: GPL-2.0-only
"""What each mechanism buys on random links of the kinds that scripts/tune uses."""

import multiprocessing

from testbed.sim import links, program, tune
from testbed.sim.bench import Case
from testbed.sim.cost import is_met

from .variants import compiler_flag

SEED = tune.SEED + 1


def outcomes(number, binaries):
    case = Case.of(links.experiment(SEED, number), number + 1)
    return [is_met(case.figures(binary)) for binary in binaries]


def rows(names, count, jobs):
    """The row of the table for each name."""
    binaries = [program(), *(program(compiler_flag(name)) for name in names)]
    with multiprocessing.Pool(jobs) as pool:
        found = pool.starmap(outcomes, [(number, binaries) for number in range(count)], 1)
    whole, *others = map(sum, zip(*found, strict=True))
    return {
        name: [name, f"{count} random links", "met", str(whole), str(without)]
        for name, without in zip(names, others, strict=True)
    }
