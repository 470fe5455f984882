# SPDX-License-Identifier: GPL-2.0-only
"""scripts/clocks"""

import argparse
import fnmatch
import itertools
import sys

from testbed.api import RunError, ScenarioError
from testbed.guest import ROOT, GuestError
from testbed.report.pages import markdown, write_block
from testbed.report.tables import aligned, number

from .cases import CASES, verdicts

PAGE = ROOT / "docs/results/clocks.md"
# The page sets these beside flower, since they do not correct for drift.
DRIFTERS = ("ledbat", "flower_paper")


def parse_arguments():
    parser = argparse.ArgumentParser(
        prog="scripts/clocks",
        description="Run controllers against peers with odd timestamp clocks.  "
        "Only flower is judged: the exit status is 1 if it breaks a promise.",
        epilog=f"Cases: {' '.join(CASES)}",
    )
    add = parser.add_argument
    add("patterns", nargs="*", metavar="CASE", help="a name, or a pattern such as 'tick-*' (all)")
    add("--cc", default="flower", metavar="NAME,...", help="controllers (%(default)s)")
    add("--jobs", type=int, metavar="N", help="runs at a time (one for each CPU)")
    add("--out", default="results/clocks", metavar="DIR", help="for the results (%(default)s)")
    add("--write-docs", action="store_true", help="put the tables in docs/results/clocks.md")
    options = parser.parse_args()
    if options.write_docs and (options.patterns or options.cc != "flower"):
        parser.error("--write-docs chooses its own cases and controllers")
    if options.jobs is not None and options.jobs < 1:
        parser.error("--jobs must be 1 or more")
    for pattern in options.patterns:
        if not fnmatch.filter(CASES, pattern):
            parser.error(f"no case matches '{pattern}': --help lists them")
    return options


def main():
    options = parse_arguments()
    pairs = [
        (case, controller)
        for name, case in CASES.items()
        if any(fnmatch.fnmatch(name, pattern) for pattern in options.patterns or ["*"])
        for controller in dict.fromkeys(options.cc.split(","))
    ]
    if options.write_docs:
        drifts = [CASES[name] for name in fnmatch.filter(CASES, "drift-*")]
        pairs += itertools.product(drifts, DRIFTERS)
        pairs.sort(key=lambda pair: list(CASES).index(pair[0].name))
    judged = zip(pairs, verdicts(pairs, options.out, jobs=options.jobs), strict=True)
    failed, tables = False, []
    for headings, group in itertools.groupby(judged, lambda each: each[0][0].HEADINGS):
        rows = [["case", "cc", *headings, ""]]
        for (case, controller), (figures, faults) in group:
            verdict = ""
            if controller == "flower":
                verdict = f"FAILS: {'; '.join(faults)}" if faults else "ok"
                failed |= bool(faults)
            rows.append([case.name, controller, *map(number, figures), verdict])
        print(aligned(rows), end="\n\n")
        tables.append(markdown(rows))
    if options.write_docs:
        write_block(PAGE, "clocks", "\n\n".join(tables))
    return int(failed)


try:
    sys.exit(main())
except (GuestError, RunError, ScenarioError, OSError) as error:
    print(f"clocks: {error}", file=sys.stderr)
    sys.exit(2)
except KeyboardInterrupt:
    sys.exit(130)
