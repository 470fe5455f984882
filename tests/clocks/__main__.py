# SPDX-License-Identifier: GPL-2.0-only
"""scripts/clocks"""

import argparse
import fnmatch
import itertools
import sys

from testbed.api import RunError, ScenarioError
from testbed.guest import GuestError
from testbed.report.tables import aligned, number

from .cases import CASES, verdicts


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
    options = parser.parse_args()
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
    judged = zip(pairs, verdicts(pairs, options.out, jobs=options.jobs), strict=True)
    failed = False
    for headings, group in itertools.groupby(judged, lambda each: each[0][0].HEADINGS):
        rows = [["case", "cc", *headings, ""]]
        for (case, controller), (figures, faults) in group:
            verdict = ""
            if controller == "flower":
                verdict = f"FAILS: {'; '.join(faults)}" if faults else "ok"
                failed |= bool(faults)
            rows.append([case.name, controller, *map(number, figures), verdict])
        print(aligned(rows), end="\n\n")
    return int(failed)


try:
    sys.exit(main())
except (GuestError, RunError, ScenarioError, OSError) as error:
    print(f"clocks: {error}", file=sys.stderr)
    sys.exit(2)
except KeyboardInterrupt:
    sys.exit(130)
