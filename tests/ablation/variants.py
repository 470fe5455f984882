# SPDX-License-Identifier: GPL-2.0-only
"""Each variant is flower built without one mechanism, and has the cases that show it."""

import re

from testbed.guest import ROOT
from testbed.guest.modules import copy_sources

CONSTANTS = ROOT / "core/flower/constants.h"
# "radio-loss" is the switch WITH_RADIO_LOSS of that file.
VARIANTS = {
    "fuzzy": ["hosts-3-late-geo"],
    "detector": ["yield-reno-geo-shallow"],
    "one-way": ["rough-reverse-full-geo"],
    "train": ["idle-dsl-1m-bloated"],
    "noise": ["rough-jitter-30-geo"],
    "wander": ["twin-umts-up"],
    "on-demand": ["rough-on-demand-geo"],
    "share": ["hosts-3-late-land"],
    "tolerance": ["rough-repairs-geo"],
    "headroom": ["people-light-web-geo"],
    "trial": ["rough-route-geo"],
    "renewal": ["creeping-route"],
    "radio-loss": ["rough-loss-geo"],
    "wariness": ["aqm-codel-land"],
    "sight": ["seen-video-geo"],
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
