# SPDX-License-Identifier: GPL-2.0-only
"""scripts/testbed"""

import argparse
import sys
from collections.abc import Callable
from pathlib import Path

from .cli import commands, options
from .cli.exits import guarded
from .guest import ROOT
from .guest.errors import run_tool
from .spec import fields

PLOT_KINDS = ("time", "estimate", "tradeoff", "sweep")


def add_score_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--case",
        type=options.comma_list,
        action="extend",
        default=[],
        metavar="A,B",
        help="only these cases, groups or globs, such as idle,'*-land'",
    )
    parser.add_argument(
        "--server",
        type=options.typed(fields.name),
        metavar="CC",
        help="make it a download from a server with this controller; --cc is then the receiver's",
    )
    parser.add_argument("--write-docs", action="store_true", help="put the table in its page")


def add_survey_options(parser: argparse.ArgumentParser) -> None:
    add, link_number = parser.add_argument, options.typed(fields.whole(1, 10_000))
    add("--count", type=link_number, default=100, metavar="N", help="of links (100)")
    add(
        "--links",
        type=lambda text: list(map(link_number, options.comma_list(text))),
        metavar="N,M",
        help="only the links with these numbers",
    )
    add("--rival", type=options.comma_list, metavar="A,B", help="(cubic,reno,bbr)")
    add("--quick", action="store_true", help="one rival for each link, in turn")
    add("--field", action="store_true", help="rough links, with people and several connections")


def add_plot_options(parser: argparse.ArgumentParser) -> None:
    add, kind = parser.add_argument, options.typed(fields.choice(PLOT_KINDS))
    add(
        "--kind",
        type=lambda text: list(map(kind, options.comma_list(text))),
        default=PLOT_KINDS,
        metavar="A,B",
        help=f"of {', '.join(PLOT_KINDS)} (all that apply)",
    )
    add("--format", choices=("png", "pdf", "svg"), default="png", help="(png)")
    add("-o", "--out", type=Path, metavar="DIR", help="for the plots (beside their results)")


def build_parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="scripts/testbed",
        description="Run TCP flows over an emulated link in a real kernel: docs/researchers.md.",
    )
    version = run_tool(str(ROOT / "packaging/version")).strip()
    parser.add_argument("--version", action="version", version=f"flower testbed {version}")
    subparsers = parser.add_subparsers(required=True, metavar="COMMAND")

    def command(
        name: str, action: Callable[[argparse.Namespace], int], text: str
    ) -> argparse.ArgumentParser:
        sub = subparsers.add_parser(name, help=text, description=text, allow_abbrev=False)
        sub.set_defaults(action=action)
        return sub

    run = command("run", commands.run, "run scenarios, and print their measures")
    run.add_argument("files", nargs="*", type=Path, metavar="FILE")
    shell = command("shell", commands.shell, "a shell, or the command after --, on the dumbbell")
    shell.add_argument("file", nargs="?", type=Path, metavar="FILE")
    score = command("score", commands.run_score, "run the scorecard")
    field = command("field", commands.run_field, "run the scorecard of rough links and people")
    field.add_argument("--traces", type=Path, metavar="DIR", help="the folder of the recordings")
    for sub in (score, field):
        add_score_options(sub)
    survey = command("survey", commands.run_survey, "run a controller over random links")
    add_survey_options(survey)
    survey.add_argument("--write-docs", action="store_true", help="put the report in its page")
    table = command("table", commands.table, "print the measures of results")
    table.add_argument("--csv", action="store_true", help="print the table as CSV")
    plot = command("plot", commands.plot, "plot results")
    add_plot_options(plot)

    for sub in (table, plot):
        sub.add_argument("results", nargs="+", type=Path, metavar="RESULT", help="file or folder")
    for sub in (score, field, survey):
        sub.add_argument(
            "--cc", type=options.comma_list, default=["flower"], metavar="A,B", help="(flower)"
        )
    for sub in (run, shell):
        options.add_scenario_options(sub)
    for sub in (run, shell, score, field, survey):
        options.add_common_options(sub)
    for sub in (run, score, field, survey):
        options.add_batch_options(sub)
    return parser


def parse_arguments(words: list[str]) -> argparse.Namespace:
    """What follows -- is a tool's command, and implies `shell`."""
    tool: list[str] = []
    parser = build_parser()
    if "--" in words:
        words, tool = words[: words.index("--")], words[words.index("--") + 1 :]
        if not words or words[0].startswith("-"):
            words = ["shell", *words]
        if words[0] != "shell":
            parser.error("a command after -- goes with `shell`")
    return parser.parse_args(words, argparse.Namespace(tool=tool))


if __name__ == "__main__":
    arguments = parse_arguments(sys.argv[1:])
    sys.exit(guarded(lambda: arguments.action(arguments)))
