# SPDX-License-Identifier: GPL-2.0-only
"""scripts/ablate"""

import argparse
import sys
from pathlib import Path

from testbed import api
from testbed.guest import GuestError
from testbed.report.tables import aligned

from . import random_links
from .page import HEADINGS, rows, write_table
from .variants import VARIANTS, scenario_path, write_sources


def parse_arguments():
    parser = argparse.ArgumentParser(
        prog="scripts/ablate",
        description="Run flower with and without each mechanism, on random links and on cases.",
    )
    parser.add_argument("names", nargs="*", metavar="NAME", help=f"of {', '.join(VARIANTS)} (all)")
    parser.add_argument("--repeats", type=int, default=5, metavar="N", help="(%(default)s)")
    parser.add_argument("--links", type=int, default=1300, metavar="N", help="random (%(default)s)")
    parser.add_argument("-j", "--jobs", type=int, metavar="N", help="(one for each core)")
    parser.add_argument("-o", "--out", type=Path, default=Path("results/ablation"), metavar="DIR")
    parser.add_argument(
        "--write-docs", action="store_true", help="put the table in docs/results/ablation.md"
    )
    options = parser.parse_args()
    if min(options.repeats, options.links) < 1:
        parser.error("--repeats and --links must be 1 or more")
    if options.write_docs and (options.names or options.repeats < 2):
        parser.error("--write-docs needs every mechanism, and two repeats for an interval")
    for name in options.names:
        if name not in VARIANTS:
            parser.error(f"no mechanism {name}: choose from {', '.join(VARIANTS)}")
    return options


def compare(name, options):
    sources = options.out.resolve() / "sources" / name
    write_sources(name, sources)
    for case in VARIANTS[name]:
        whole = api.load(scenario_path(case)).set({"repeats": options.repeats})
        without = whole.set({"modules": [str(sources)]}).label(without=name)
        pair = api.group(api.run([whole, without], options.out, jobs=options.jobs, quiet=True))
        print(f"{name}: {case}", file=sys.stderr)
        yield from rows(name, case, *pair)


def main():
    options = parse_arguments()
    names = options.names or list(VARIANTS)
    simulated = random_links.rows(names, options.links, options.jobs)
    table = [row for name in names for row in (simulated[name], *compare(name, options))]
    print(aligned([HEADINGS, *table]))
    if options.write_docs:
        write_table(table, options.repeats)


try:
    main()
except (api.RunError, api.ScenarioError, GuestError, OSError) as error:
    print(f"ablate: {error}", file=sys.stderr)
    sys.exit(2)
except KeyboardInterrupt:
    sys.exit(130)
