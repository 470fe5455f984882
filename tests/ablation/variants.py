# SPDX-License-Identifier: GPL-2.0-only
"""Each variant is a few edits to a copy of the sources, and the cases that show them."""

import re
from typing import NamedTuple

from testbed.guest import ROOT
from testbed.guest.modules import copy_sources


class Variant(NamedTuple):
    edits: list  # of (file, text that occurs once, its replacement)
    cases: list


VARIANTS = {
    "fuzzy": Variant(
        [
            (
                "flower_steer.h",
                "return fuzzy_infer(c->error, trend, centres);",
                "return div_s64((s64)c->error * STEP_UNIT, ERROR_MAX);",
            )
        ],
        [
            *("idle-geo", "yield-reno-geo-shallow", "yield-bbr-geo", "crowd-3-late-geo"),
            *("crowd-32-on-1m", "leo", "thin-buffer", "lossy-crowd"),
        ],
    ),
    "detector": Variant(
        [
            ("flower_yield.h", "peak_valley_lowest_us(&f->peaks)", "target_us"),
            ("flower_steer.h", "peak_valley_highest_us(&f->peaks)", "DELAY_MAX_US"),
            ("flower_loss.h", "peak_valley_highest_us(&f->peaks)", "DELAY_MAX_US"),
        ],
        ["yield-reno-geo-shallow", "aqm-codel-land", "thin-buffer"],
    ),
    "one-way": Variant(
        [("flower_path.h", "return !ack->has_tsval ||", "return true ||")],
        ["rough-reverse-full-geo"],
    ),
    "train": Variant(
        [("flower_train.h", "return t->packets >= 2;", "return false;")],
        ["idle-geo", "idle-dsl-1m-bloated"],
    ),
    "doubling": Variant(
        [("flower_steer.h", "if (output >= OUTPUT_EMPTY) {", "if (false) {")], ["idle-geo"]
    ),
    "pacing": Variant(
        [("flower_pace.h", "if (f->phase == PHASE_MEASURE)\n\t\treturn WIN", "return WIN")],
        ["idle-geo-shallow"],
    ),
    "floor": Variant(
        [("flower_state.h", "FLOOR_BDP_PARTS\t\t128", "FLOOR_BDP_PARTS 1")],
        ["yield-cubic-land", "crowd-32-on-1m"],
    ),
    "share": Variant(
        [("flower_state.h", "+= 2 * target_us * lack", "+= 0 * target_us * lack")],
        ["crowd-3-late-land"],
    ),
    "middle": Variant(
        [("flower.h", "(p->low_us + p->high_us) / 2", "p->low_us")], ["crowd-3-late-geo"]
    ),
    "renewal": Variant(
        [("flower_steer.h", "return f->level_rounds >= RENEW_ROUNDS &&", "return false &&")],
        ["crowd-3-late-land", "creeping-route"],
    ),
    "lulls": Variant(
        [("flower_yield.h", "flower_least_hold_ms(f), f->hold_ms)", "flower_least_hold_ms(f), 0)")],
        ["yield-bbr-geo", "aqm-pie-geo"],
    ),
    "rebase": Variant(
        [("flower_yield.h", "less_or_zero(p->low_us, path_noise_us(p) / 2)", "0U")],
        ["rough-route-geo"],
    ),
    "noise": Variant(
        [("flower_path.h", "p->noise = spread;", "p->noise = 0;")], ["rough-jitter-geo"]
    ),
    "radio-loss": Variant(
        [("flower_loss.h", "if (!heavy && !ack->ecn_echo)", "if (false)")], ["rough-loss-geo"]
    ),
    "lossy-path": Variant(
        [("flower_loss.h", "f->control.window >= WATCHFUL_WINDOW", "false")], ["lossy-crowd"]
    ),
    "overfill": Variant(
        [("flower_yield.h", "if (flower_overfills(f)) {", "if (false) {")], ["small-path"]
    ),
    "depth": Variant(
        [("flower_state.h", "if (!f->depth)\n\t\treturn target_us;", "return target_us;")],
        ["thin-buffer"],
    ),
}


def write_sources(variant, folder):
    """Fill the folder with a module tcp_flower that has the variant's edits."""
    copy_sources(ROOT, folder)
    kbuild = folder / "Kbuild"
    kbuild.write_text(re.sub(r"(?m)^obj-(?!.*tcp_flower\.o).*\n", "", kbuild.read_text()))
    for name, old, new in variant.edits:
        name = f"core/flower/{name}"
        text = (folder / name).read_text()
        if text.count(old) != 1:
            raise ValueError(f"{name} has {old!r} {text.count(old)} times, not once")
        (folder / name).write_text(text.replace(old, new))


def scenario_path(case):
    paths = (ROOT / "scenarios" / folder / f"{case}.toml" for folder in ("scorecard", "flower"))
    return next(path for path in paths if path.exists())
