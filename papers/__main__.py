# SPDX-License-Identifier: GPL-2.0-only
"""scripts/papers"""

import argparse
import sys
from pathlib import Path

from testbed import api
from testbed.cli.exits import guarded
from testbed.guest import ROOT
from testbed.report.pages import write_block
from testbed.report.result import key_of
from testbed.run.backends import Backend

from . import report
from .catalogue import choose
from .runs import Runs
from .study import Study


def names(text: str) -> list[str]:
    found = text.lower().replace(",", " ").split()
    if not found:
        raise argparse.ArgumentTypeError("name an experiment: see --list")
    return found


def positive(text: str) -> int:
    if not text.isdecimal() or not int(text):
        raise argparse.ArgumentTypeError("give a whole number from 1")
    return int(text)


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        prog="scripts/papers",
        description="Repeat the experiments of the papers, and write a report.  "
        "An interrupted command resumes.  See docs/results/papers.md.",
        allow_abbrev=False,
    )
    add = parser.add_argument
    add("--only", type=names, default=[], metavar="A,B", help="only these experiments")
    add("--full", action="store_true", help="the papers' own grids and repeats: many hours")
    add("--list", action="store_true", help="list the experiments and their numbers of runs")
    add("--report-only", action="store_true", help="run nothing; report the results as they are")
    add("--jobs", type=positive, metavar="N", help="runs at a time (one for each core)")
    add("--out", type=Path, default=ROOT / "results/papers", metavar="DIR", help="(results/papers)")
    add("--write-docs", action="store_true", help="put the table in docs/results/papers.md")
    arguments = parser.parse_args()
    if arguments.write_docs and (arguments.only or arguments.full or arguments.report_only):
        parser.error("--write-docs needs a run of every experiment, on the thinned grids")
    return arguments


def finished_results(study: Study, full: bool, folder: Path) -> list[api.Result]:
    """All of them, whichever sources they came from, or none."""
    backend = Backend.choose(None, None)
    paths = [folder / job.file_name for one in study.experiments(full) for job in one.jobs(backend)]
    return api.load_results(paths) if all(map(key_of, paths)) else []


def section(study: Study, folder: Path, arguments: argparse.Namespace) -> report.Section:
    if arguments.report_only:
        results = finished_results(study, arguments.full, folder)
    else:
        print(f"{study.name}: ", end="", file=sys.stderr, flush=True)
        results = api.run(study.experiments(arguments.full), folder, jobs=arguments.jobs)
    return report.Section.of(study, Runs(results)) if results else report.Section(study)


def main(arguments: argparse.Namespace) -> int:
    studies = choose(arguments.only)
    if arguments.list:
        print(f"{'':16} {'runs':>5} {'full':>5}")
        for study in studies:
            counts = f"{study.count(False):5} {study.count(True):5}"
            print(f"{study.name:16} {counts}  {study.source}: {study.title}")
        return 0

    folder = arguments.out / ("full" if arguments.full else "thinned")
    folder.mkdir(parents=True, exist_ok=True)
    sections = [section(study, folder / study.name, arguments) for study in studies]
    # A part never replaces the report of the whole.
    stem = "report" if not arguments.only else studies[0].name if len(studies) == 1 else "selection"
    path = folder / f"{stem}.html"
    path.write_text(report.html(sections, arguments.full), encoding="utf-8")
    print(report.markdown(sections))
    if arguments.write_docs:
        write_block(
            ROOT / "docs/results/papers.md", "papers", report.markdown(report.published(sections))
        )
    print(f"Report: {path}", file=sys.stderr)
    return 0


if __name__ == "__main__":
    sys.exit(guarded(lambda: main(parse_arguments())))
