# SPDX-License-Identifier: GPL-2.0-only
"""The options that several commands share, and what they do to a scenario."""

import argparse
import itertools
import os
import re
import sys
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import Any, TypeVar

from ..errors import ScenarioError
from ..guest import BOOTABLE
from ..run import backends
from ..run.backends import Backend
from ..run.experiment import Experiment, load
from ..spec import document, fields
from ..spec.link import QUEUES
from ..spec.presets import PRESETS
from ..spec.units import doubt_about, seconds

T = TypeVar("T")
# Flag: the key that it sets, and its help
SHORTCUTS = {
    "link": ("link.preset", f"a preset: {', '.join(PRESETS)}"),
    "rate": ("link.rate", "such as 10Mbit"),
    "rtt": ("link.rtt", "such as 600ms"),
    "buffer": ("link.buffer", "such as 84packets, 100ms or 1BDP"),
    "queue": ("link.queue", ", ".join(QUEUES)),
    "loss": ("link.loss", "such as 0.1%%"),
    "trace": ("link.trace", "a Mahimahi file, which gives the forward capacity"),
    "duration": ("duration", "such as 300s"),
}
FLOW = re.compile(r"(?:(\d+)\s*[x*]\s*)?([^@]+)(?:@([^-]*)(?:-(.*))?)?", re.IGNORECASE)


def typed(parse: Callable[[Any], T]) -> Callable[[str], T]:
    """Lets argparse show a parser's own complaint."""

    def convert(text: str) -> T:
        try:
            return parse(text)
        except ValueError as error:
            raise argparse.ArgumentTypeError(str(error)) from None

    return convert


def comma_list(text: str) -> list[str]:
    words = [word for word in re.split(r"[,\s]+", text.lower()) if word]
    if not words:
        raise argparse.ArgumentTypeError("give one name, or several with commas between")
    return words


def assignment(text: str) -> tuple[str, str]:
    key, equals, value = text.partition("=")
    if not equals or not key.strip():
        raise argparse.ArgumentTypeError(f"write {text!r} as KEY=VALUE")
    return key.strip(), value.strip()


def value_of(text: str) -> Any:
    """Text, unless it is a TOML list or table.  Nothing at all removes the key."""
    if not text.startswith(("[", "{")):
        return text or None
    return document.from_toml(f"value = {text}", "command line")["value"]


def flow_table(text: str) -> dict[str, str]:
    """[COUNTx]CONTROLLER[@START[-STOP]], where bare times are seconds."""
    match = FLOW.fullmatch(text.strip())
    if not match:
        raise argparse.ArgumentTypeError(f"write {text!r} like cubic, cubic@60-240 or 5xreno@10")
    count, controller, *times = match.groups()
    start, stop = (time and (f"{time}s" if time[-1].isdigit() else time) for time in times)
    values = {"cc": controller, "count": count, "start": start, "stop": stop}
    return {key: value for key, value in values.items() if value}


def flow_words(tables: Sequence[dict[str, str]]) -> list[str]:
    """The inverse of flow_table()."""
    marks = {"count": "{}x", "cc": "{}", "start": "@{}", "stop": "-{}"}
    return [
        "".join(mark.format(table[key]) for key, mark in marks.items() if key in table).lower()
        for table in tables
    ]


def add_scenario_options(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument_group("the scenario, with or without a file").add_argument
    for flag, (_, text) in SHORTCUTS.items():
        add(f"--{flag}", help=text)
    add(
        "--flow",
        type=flow_table,
        action="append",
        default=[],
        metavar="[Nx]CC[@START[-STOP]]",
        help="add bulk flows, such as cubic@60-240",
    )


def add_common_options(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    pairs: dict[str, Any] = {"type": assignment, "action": "append", "default": []}
    add("--set", **pairs, metavar="KEY=VALUE", help="set any key, such as link.jitter=10ms")
    add("--param", **pairs, metavar="MODULE.NAME=VALUE", help="set a module's parameter")
    add("--module", action="append", default=[], metavar="DIR", help="add your own module")
    add("--seed", type=typed(fields.whole(0, 2**31)), metavar="N", help="of the first repeat (1)")
    add("--backend", choices=backends.NAMES, help="where to run (uml)")
    add("--kernel", choices=BOOTABLE, help="the guest's kernel (uml; 6.12 in QEMU)")
    add("--real-time", action="store_true", help="QEMU: follow the host's clock")
    add(
        "--timeout",
        type=typed(seconds.between("1s", "1000h")),
        metavar="TIME",
        help="real time after which a run counts as hung, such as 10min",
    )
    add("-o", "--out", type=Path, metavar="DIR", help="the folder for results (under results/)")


def add_batch_options(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add(
        "--sweep",
        type=assignment,
        action="append",
        default=[],
        metavar="KEY=A,B,...",
        help="run once for each value",
    )
    add("--repeats", type=typed(fields.whole(1, 1000)), metavar="N", help="runs of each point")
    add("-j", "--jobs", type=typed(fields.whole(1, 1024)), metavar="N", help="at once (all cores)")
    add("--csv", action="store_true", help="print the table as CSV")
    add("-q", "--quiet", action="store_true", help="show no progress")
    add("--print-commands", action="store_true", help="print a command for each run still to do")
    add("--only-run", type=typed(fields.whole(1, 10**7)), metavar="N", help="do just the Nth run")


def doubts(value: Any, key: str = "") -> Iterator[str]:
    """About each rate or size in `value` that could be bits or bytes."""
    if isinstance(value, dict):
        for name, item in value.items():
            yield from doubts(item, f"{key}.{name}".lstrip("."))
    elif isinstance(value, list):
        for item in value:
            yield from doubts(item, key)
    elif key.rpartition(".")[2] not in ("name", "description") and (doubt := doubt_about(value)):
        yield f"{key}: {doubt}"


def without_doubt(typed_values: dict[str, Any]) -> dict[str, Any]:
    for doubt in doubts(typed_values):
        raise ScenarioError(f"command line: {doubt}")
    return typed_values


def load_noting_doubt(path: Path) -> Experiment:
    """A stored file must keep its meaning, so it is not refused."""
    experiment = load(path)
    for doubt in itertools.islice(doubts(experiment.values), 1):
        print(f"{path}: {doubt}.  In a file, bps is bits and b is bytes.", file=sys.stderr)
    return experiment


def backend_of(options: argparse.Namespace) -> Backend:
    return Backend.choose(options.backend, options.kernel, options.real_time, options.timeout)


def from_flags(options: argparse.Namespace, defaults: dict[str, Any]) -> Experiment:
    """A scenario without a file.  It is on GEO, unless the flags give a whole link."""
    has_link = options.link or ((options.rate or options.trace) and options.rtt)
    words = [options.link or ("link" if has_link else "geo")]
    words += flow_words(options.flow)
    values = {"name": "-".join(words).lower(), "link": {} if has_link else {"preset": "geo"}}
    return Experiment(values | defaults, "command line")


def scenarios(
    options: argparse.Namespace, files: Sequence[Path], defaults: dict[str, Any]
) -> list[Experiment]:
    found = []
    for experiment in [load_noting_doubt(path) for path in files] or [
        from_flags(options, defaults)
    ]:
        given = {key: getattr(options, flag) for flag, (key, _) in SHORTCUTS.items()}
        changes = without_doubt({key: value for key, value in given.items() if value is not None})
        labels = dict(changes)
        if not files:
            labels.pop("link.preset", None)  # it is in the name, as the flows are
        elif options.flow:
            labels["flow"] = " ".join(flow_words(options.flow))
        if options.rtt:
            changes["link.delay"] = None
        if options.trace:
            # It is named from here, not from the scenario's folder.
            changes = {"link.rate": None} | changes | {"link.trace": os.path.abspath(options.trace)}
        if options.flow:
            changes["flow"] = extended(experiment, "flow", options.flow)
        found.append(experiment.set(changes).label(**labels))
    return found


def extended(experiment: Experiment, key: str, more: list[Any]) -> list[Any]:
    present = experiment.values.get(key, [])
    return [*(present if isinstance(present, list) else [present]), *more]


def adjusted(experiment: Experiment, options: argparse.Namespace) -> Experiment:
    """With the common and batch options applied.  Labels keep the results of variants apart."""
    labels = {key.lower(): text for key, text in options.set}
    labels |= {f"parameters.{name.lower()}": text for name, text in options.param}
    changes = without_doubt({key: value_of(text) for key, text in labels.items()})
    if options.module:
        folders = [str(Path(folder).resolve()) for folder in options.module]
        changes["modules"] = extended(experiment, "modules", folders)
    for key in ("seed", "repeats"):
        if getattr(options, key, None) is not None:
            changes[key] = getattr(options, key)
    swept = {
        key: value_of(text) if text.startswith("[") else [item.strip() for item in text.split(",")]
        for key, text in getattr(options, "sweep", [])
    }
    return experiment.set(changes).sweep(without_doubt(swept)).label(**labels)
