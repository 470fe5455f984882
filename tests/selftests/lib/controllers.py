# SPDX-License-Identifier: GPL-2.0-only
"""The modules, controllers and parameters under test, as their sources declare them."""

import re
from decimal import Decimal
from pathlib import Path
from typing import NamedTuple

NUMBER = r"\d+(?:\.\d+)?"
ROOT = Path(__file__).resolve().parents[3]


def with_own_headers(path):
    text = path.read_text()
    names = re.findall(r'#include "(.+)"', text)
    return "".join([text, *((ROOT / name).read_text() for name in names)])


FILES = [*ROOT.glob("tcp_*.c"), *ROOT.glob("published/tcp_*.c")]
SOURCES = {
    path.stem: with_own_headers(path)
    for path in sorted(FILES, key=lambda path: path.name)
    if not path.name.endswith(".mod.c")
}
MODULES = list(SOURCES)
MODULE_OF = {
    name: module
    for module, source in SOURCES.items()
    for name in re.findall(r'\.name\s*= "(\w+)"', source)
}
CONTROLLERS = list(MODULE_OF)
# As published, these two never use one-way delay.
ROUND_TRIP_CONTROLLERS = ("ledbatpp", "nice")
# Nor do these have a slow start.
LINEAR_STARTERS = ("dgledbat", "fledbat")


class Parameter(NamedTuple):
    module: str
    name: str
    description: str

    def __str__(self):
        return f"{self.module}.{self.name}"

    @property
    def limits(self):
        """The range that the description promises: "1 to 9", "1 or 2", "0: a, 1: b", "1: b"."""
        span = re.search(f"({NUMBER}) (?:to|or) ({NUMBER})", self.description)
        values = span.groups() if span else re.findall(r"(\d+):", self.description)
        if values == ["1"]:
            values = ["0", "1"]
        if not values:
            raise ValueError(f"the description of {self} gives no range")
        return Decimal(values[0]), Decimal(values[-1])

    @property
    def default(self):
        stated = re.search(rf"default ({NUMBER})|(\d+):[^:]*\(default\)", self.description)
        if not stated:
            raise ValueError(f"the description of {self} gives no default")
        return Decimal(stated[1] or stated[2])

    @property
    def path(self):
        return Path("/sys/module", self.module, "parameters", self.name)

    def read(self):
        return Decimal(self.path.read_text())

    def write(self, value):
        self.path.write_text(f"{value}\n")


PARAMETERS = [
    Parameter(module, name, "".join(re.findall(r'"(.*)"', strings)))
    for module, source in SOURCES.items()
    for name, strings in re.findall(r'MODULE_PARM_DESC\((\w+),((?:\s*".*")+)\);', source)
]


def is_loaded(module):
    return Path("/sys/module", module).exists()
