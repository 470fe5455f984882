# SPDX-License-Identifier: GPL-2.0-only
"""Where the instructions go, from samples of the instruction pointer."""

import re
from collections import Counter
from typing import NamedTuple

from testbed.report.tables import aligned

from .measure import GUEST
from .objects import instructions, source_functions

SHOWN = 20
SAMPLE = re.compile(r"(\d+) (?:(\S+)\+(0x\w+)/\w+(?: \[(\w+)\])?|\w+)")


class Sample(NamedTuple):
    count: int
    function: str
    offset: int
    module: str


def parse(profile):
    return [
        Sample(int(count), function or "(user space)", int(offset or "0", 16), module)
        for count, function, offset, module in SAMPLE.findall(profile)
    ]


def table(heading, counts, scale):
    rows = [[name, f"{count * scale:.1f}"] for name, count in counts.most_common(SHOWN)]
    return aligned([heading, *rows])


def inside_controller(cost, samples):
    for module in GUEST.prepare()[1]:
        if module.stem == "meter" or all(sample.module != module.stem for sample in samples):
            continue
        code = instructions(module)
        ours = [
            (sample.count, *code[sample.function, sample.offset])
            for sample in samples
            if sample.module == module.stem and (sample.function, sample.offset) in code
        ]
        names = source_functions(module, [address for _, address, _ in ours])
        counts = Counter()
        for (count, _, _), name in zip(ours, names, strict=True):
            counts[name] += count
        scale = cost.per_ack / counts.total()
        yield table([f"{cost.controller}: in the controller", "per ACK"], counts, scale)
        yield f"from {counts.total()} samples"


def describe(cost):
    samples = parse(cost.profile)
    counts = Counter()
    for sample in samples:
        counts[sample.function] += sample.count
    heading = [f"{cost.controller}: the whole guest", "millions per GB"]
    whole = table(heading, counts, cost.per_gb / 1e6 / counts.total())
    return "\n\n".join([whole, *inside_controller(cost, samples)])
