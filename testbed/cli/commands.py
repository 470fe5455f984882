# SPDX-License-Identifier: GPL-2.0-only
"""What each command does.  Each returns its exit status."""

import argparse
import os
import re
import shlex
import sys
from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path

from ..errors import ScenarioError
from ..guest import ROOT, flowerctl
from ..report import result, tables
from ..report.result import Result, load_results
from ..run import runner
from ..run.controllers import BPF_FLOWER
from ..run.experiment import Experiment
from ..run.job import Job
from ..suites import field, field_survey, publish, score, survey
from .options import adjusted, backend_of, scenarios

RESULTS = Path("results")
SHELL_DURATION = "1h"  # for which a preset's handovers are drawn


def print_commands(jobs: Sequence[Job], folder: Path) -> None:
    words = [word for word in sys.argv[1:] if word != "--print-commands"]
    command = f"cd {shlex.quote(os.getcwd())} && {shlex.join([f'{ROOT}/scripts/testbed', *words])}"
    if "\n" in command:
        raise ScenarioError("--print-commands: an argument has a line break: put it in a file")
    for number, job in enumerate(runner.prepare(jobs), 1):
        if not job.is_done(folder):
            print(f"{command} --only-run {number}")


def run_batch(
    experiments: Sequence[Experiment],
    options: argparse.Namespace,
    name: str,
    report: Callable[[Sequence[Result]], str],
) -> int:
    backend = backend_of(options)
    jobs = [job for each in experiments for job in adjusted(each, options).jobs(backend)]
    folder = options.out or RESULTS / (re.sub(r"[^\w-]+", "-", name)[:100] or "run")
    if options.print_commands:
        print_commands(jobs, folder)
    elif options.only_run:
        if options.only_run > len(jobs):
            raise ScenarioError(f"--only-run: choose from 1 to {len(jobs)}")
        runner.run_jobs([jobs[options.only_run - 1]], folder, quiet=True)
    else:
        results = runner.run_jobs(jobs, folder, options.jobs, options.quiet)
        print(tables.csv_table(results).rstrip("\n") if options.csv else report(results))
        if not options.quiet:
            print(f"The results are in {folder}", file=sys.stderr)
    return 0


def run(options: argparse.Namespace) -> int:
    if not options.files and not options.flow:
        raise ScenarioError("nothing to run: name a scenario file, or add --flow flower")
    experiments = scenarios(options, options.files, {})
    name = experiments[0].name if len(experiments) == 1 else "run"
    return run_batch(experiments, options, name, tables.text_table)


def check_publishable(options: argparse.Namespace) -> None:
    """flower_bpf has a page of its own, which compares what is swept."""
    changed = options.case or options.set or options.param or options.csv
    if BPF_FLOWER not in options.cc:
        changed = changed or options.sweep or backend_of(options).name != "uml"
    if options.write_docs and changed:
        raise ScenarioError(
            "--write-docs needs the whole scorecard as it is: "
            "drop --case, --set, --param, --sweep, --csv and --backend"
        )


def run_score(options: argparse.Namespace) -> int:
    def report(results: Sequence[Result]) -> str:
        if options.write_docs:
            publish.write(score.PAGE, "score", results, score.totals)
        return score.report(results)

    check_publishable(options)
    experiments = score.cases(options.cc, options.case, options.server)
    return run_batch(experiments, options, "score", report)


def run_field(options: argparse.Namespace) -> int:
    def report(results: Sequence[Result]) -> str:
        if options.write_docs:
            publish.write(field.PAGE, "field", results, lambda column: field.totals(column, []))
        return field.report(results, options.case)

    check_publishable(options)
    if options.write_docs and not options.traces:
        raise ScenarioError("--write-docs needs the recorded cases too: add --traces DIR")
    experiments = field.cases(options.cc, options.case, options.traces, options.server)
    return run_batch(experiments, options, "field", report)


def run_survey(options: argparse.Namespace) -> int:
    def report(results: Sequence[Result]) -> str:
        text = (field_survey if options.field else survey).report(results)
        if options.write_docs:
            publish.write_survey("field" if options.field else "clean", seed, text)
        return text

    if options.write_docs and (options.links or options.set or options.cc != ["flower"]):
        raise ScenarioError(
            "--write-docs needs flower's whole survey: drop --links, --set and --cc"
        )
    seed = 1 if options.seed is None else options.seed
    numbers = sorted(set(options.links or range(1, options.count + 1)))
    if options.field:
        if options.rival or options.quick:
            raise ScenarioError("--field draws each link's company: drop --rival and --quick")
        experiments = field_survey.experiments(seed, numbers, options.cc)
        return run_batch(experiments, options, "field-survey", report)
    rivals = options.rival or survey.RIVALS
    experiments = survey.experiments(seed, numbers, options.cc, rivals, options.quick)
    return run_batch(experiments, options, "survey", report)


def shell(options: argparse.Namespace) -> int:
    files = [options.file] if options.file else []
    (experiment,) = scenarios(options, files, {"duration": SHELL_DURATION})
    backend = backend_of(options)
    interactive = not options.tool
    if interactive and backend.name == "qemu":
        backend = replace(backend, real_time=True)
    jobs = adjusted(experiment, options).set({"repeats": None}).jobs(backend)
    if len(jobs) > 1:
        jobs[0].refuse("sweep", "a shell has one dumbbell: choose each value with --set")
    (job,) = runner.prepare([replace(jobs[0], command=options.tool or ["bash"])])
    if not backend.is_host:
        job = replace(job, backend=replace(backend, path=(flowerctl.build().parent,)))
    folder = options.out or RESULTS / "shell"
    if interactive:
        print(
            "You are the sender.  The receiver is $RECEIVER: run its side of a tool with\n"
            f"`ip netns exec receiver COMMAND`.  Files written to $FLOWER_OUT stay, in {folder}."
        )
    status, data = job.play(folder, interactive)
    result.save(folder / job.file_name, data)
    return status


def named_results(options: argparse.Namespace) -> list[Result]:
    return sorted(load_results(options.results), key=lambda found: found.order)


def table(options: argparse.Namespace) -> int:
    results = named_results(options)
    print(tables.csv_table(results).rstrip("\n") if options.csv else tables.text_table(results))
    return 0


def plot(options: argparse.Namespace) -> int:
    folders: dict[Path, list[Result]] = {}
    for found in named_results(options):
        assert found.path
        folders.setdefault(options.out or found.path.parent, []).append(found)
    from ..report import plots  # matplotlib takes longer to load than a short run lasts

    written = 0
    for folder, results in folders.items():
        for path in plots.write(results, options.kind, folder, options.format):
            print(path, flush=True)
            written += 1
    if not written:
        raise ScenarioError(
            "nothing to plot: estimate needs a controller with a tracepoint, "
            "and tradeoff and sweep need a sweep"
        )
    return 0
