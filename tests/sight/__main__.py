# SPDX-License-Identifier: GPL-2.0-only
"""scripts/sight"""

import argparse
import sys
from pathlib import Path

from testbed import api
from testbed.guest import ROOT, GuestError
from testbed.report.pages import markdown, write_block
from testbed.report.tables import aligned, number
from testbed.suites import card
from testbed.suites.publish import escaped

from . import cases

PAGE = ROOT / "docs/results/sight.md"
FORMS = {"blind": "Without sight", "module": "Module", "bpf": "BPF"}


def parse_arguments():
    parser = argparse.ArgumentParser(
        prog="scripts/sight",
        description="Run the cases of scenarios/sight without sight, as a module and in BPF.  "
        "The exit status is 1 if either form misses a goal.",
    )
    parser.add_argument("--repeats", type=int, default=3, metavar="N", help="(%(default)s)")
    parser.add_argument("-j", "--jobs", type=int, metavar="N", help="(one for each core)")
    parser.add_argument("-o", "--out", type=Path, default=Path("results/sight"), metavar="DIR")
    parser.add_argument(
        "--write-docs", action="store_true", help="put the tables in docs/results/sight.md"
    )
    options = parser.parse_args()
    if options.repeats < 1:
        parser.error("--repeats must be 1 or more")
    return options


def run_forms(path, case, options):
    print(path.stem, file=sys.stderr)
    return [cases.run(path, case, form, options.out, options.jobs) for form in FORMS]


def seen_rows(options):
    yield ["Case", "Goals", "Connections", "fq", *FORMS.values()]
    for path in cases.SEEN:
        for count, fq, case in cases.settings(cases.load(path, options.repeats)):
            runs = run_forms(path, case, options)
            (goals,) = card.goals([runs[0].first]).values()
            goals = goals.replace(">=", "≥").replace("<=", "≤")
            yield [path.stem, goals, str(count), "yes" * fq, *map(card.medians, runs)]


def misleading_rows(options):
    yield ["Case", "Figures", *FORMS.values()]
    for path in cases.MISLEADING:
        runs = run_forms(path, cases.load(path, options.repeats), options)
        measures = runs[0].first.measures
        cells = [
            " / ".join(
                number(run.median(each)) + "*" * (each.name in cases.losses(run, runs[0]))
                for each in measures
            )
            for run in runs
        ]
        yield [path.stem, " / ".join(each.name for each in measures), *cells]


def main():
    options = parse_arguments()
    tables = {"seen": list(seen_rows(options)), "misleading": list(misleading_rows(options))}
    print("\n\n".join(map(aligned, tables.values())))
    for name, rows in tables.items() if options.write_docs else ():
        table = markdown([list(map(escaped, row)) for row in rows])
        write_block(PAGE, name, f"Medians of {options.repeats} runs, in %.\n\n{table}")
    return int(any("*" in cell for rows in tables.values() for row in rows for cell in row[-2:]))


try:
    sys.exit(main())
except (api.RunError, api.ScenarioError, GuestError, OSError) as error:
    print(f"sight: {error}", file=sys.stderr)
    sys.exit(2)
except KeyboardInterrupt:
    sys.exit(130)
