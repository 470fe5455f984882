# SPDX-License-Identifier: GPL-2.0-only
"""Each variant is flower built without one mechanism, and has the cases that show it."""

import re

from testbed.guest import ROOT
from testbed.guest.modules import copy_sources

CONSTANTS = ROOT / "core/flower/constants.h"
# "radio-loss" is the switch WITH_RADIO_LOSS of that file.
VARIANTS = {
    "fuzzy": [
        *("idle-geo", "yield-reno-geo-shallow", "yield-bbr-geo", "crowd-3-late-geo"),
        *("crowd-32-on-1m", "leo", "thin-buffer", "lossy-crowd"),
    ],
    "detector": ["yield-reno-geo-shallow", "aqm-codel-land", "thin-buffer"],
    "one-way": ["rough-reverse-full-geo"],
    "train": ["idle-geo", "idle-dsl-1m-bloated"],
    "doubling": ["idle-geo"],
    "pacing": ["idle-geo-shallow"],
    "floor": ["yield-cubic-land", "crowd-32-on-1m"],
    "share": ["crowd-3-late-land"],
    "middle": ["crowd-3-late-geo"],
    "renewal": ["crowd-3-late-land", "creeping-route"],
    "lulls": ["yield-bbr-geo", "aqm-pie-geo"],
    "rebase": ["rough-route-geo"],
    "noise": ["rough-jitter-geo"],
    "radio-loss": ["rough-loss-geo"],
    "lossy-path": ["lossy-crowd"],
    "overfill": ["small-path"],
    "depth": ["thin-buffer"],
}


def switch(name):
    return f"WITH_{name.upper().replace('-', '_')}"


def switches():
    """What each switch of constants.h stands for, from the comment beside it."""
    return dict(re.findall(r"(?m)^\t(WITH_\w+).*/\* (.+) \*/$", CONSTANTS.read_text()))


def compiler_flag(name):
    return f"-DFLOWER_WITHOUT={switch(name)}"


def write_sources(name, folder):
    """Fill the folder with the sources of a module tcp_flower that lacks the mechanism."""
    copy_sources(ROOT, folder)
    (folder / "Kbuild").write_text(
        re.sub(r"(?m)^obj-(?!.*tcp_flower\.o).*\n", "", (ROOT / "Kbuild").read_text())
        + f"ccflags-y += {compiler_flag(name)}\n"
    )


def scenario_path(case):
    (path,) = (ROOT / "scenarios").glob(f"*/{case}.toml")
    return path
