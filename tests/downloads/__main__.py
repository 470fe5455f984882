# SPDX-License-Identifier: GPL-2.0-only
"""scripts/downloads"""

import argparse
import sys

from testbed.cli.exits import guarded
from testbed.cli.options import typed
from testbed.report.pages import markdown, write_block
from testbed.spec import fields
from testbed.suites.publish import DOWNLOADS_PAGE

from .beside_pages import LEAST_SPARE, MOST_WAIT, measure
from .programs import PROGRAMS

HEADINGS = ["Program", "Seconds", f"spare > {LEAST_SPARE}", f"wait ≤ {MOST_WAIT}", "Bytes"]


def parse_arguments():
    parser = argparse.ArgumentParser(
        prog="scripts/downloads",
        description="Have real programs download over a GEO link, beside web pages.  "
        "The exit status is 1 if one misses a goal.",
    )
    add = parser.add_argument
    add("--only", choices=PROGRAMS, help="this program")
    size = typed(fields.whole(1, 400))
    add("--megabytes", type=size, default=150, metavar="N", help="for each (%(default)s)")
    add("--kernel", choices=("6.1", "6.12", "uml"), default="6.12", help="(%(default)s)")
    add("--seed", type=typed(fields.whole(1, 10_000)), default=11, metavar="N", help="of the pages")
    add("--write-docs", action="store_true", help="put the table in docs/results/downloads.md")
    options = parser.parse_args()
    if options.write_docs and options.only:
        parser.error("--write-docs needs all the programs")
    return options


def main():
    options = parse_arguments()
    rows, all_met = [HEADINGS], True
    print(markdown(rows), flush=True)
    for name in [options.only] if options.only else PROGRAMS:
        figures = measure(name, options.megabytes, options.kernel, options.seed)
        numbers = (f"{value:.0f}" for value in figures[:3])
        rows.append([f"`{name}`", *numbers, "identical" if figures.identical else "DIFFERENT"])
        print(markdown(rows).splitlines()[-1], flush=True)
        all_met &= figures.meet_goals
    if options.write_docs:
        method = f"{options.megabytes} MB each, kernel {options.kernel}, seed {options.seed}."
        write_block(DOWNLOADS_PAGE, "programs", f"{method}\n\n{markdown(rows)}")
    return int(not all_met)


sys.exit(guarded(main))
