# SPDX-License-Identifier: GPL-2.0-only
"""flowerctl and the Go probe, built in the cache."""

import os
import shutil
import subprocess
from pathlib import Path

from testbed.guest.cache import ROOT, cached, digest
from testbed.guest.flowerctl import SOURCES, build, sources_digest

HERE = Path(__file__).parent


def flowerctl():
    """Built so that any warning or undefined behaviour is fatal."""
    return build("CFLAGS=-O2 -Werror -fsanitize=undefined -fsanitize-undefined-trap-on-error")


def static_flowerctl():
    return build("STATIC=1")


def parser():
    parts = ("lib/units.c", "lib/text.c", "lib/json.c", "job/timetable.c", "observe/limit.c")
    sources = [HERE / "parser.c", *(SOURCES / part for part in parts)]

    def fill(folder):
        flags = ("-D_GNU_SOURCE", "-fsanitize=address,undefined", f"-I{SOURCES}", f"-I{ROOT}")
        subprocess.run(["gcc", *flags, "-o", folder / "parser", *sources], check=True)

    key = digest(sources_digest(), sources[0].read_bytes())
    return cached(f"programs/parser-{key}", fill) / "parser"


def probe():
    source = HERE / "probe.go"

    def fill(folder):
        env = {**os.environ, "CGO_ENABLED": "0", "GOCACHE": str(folder / "work")}
        subprocess.run(["go", "build", "-o", folder / "probe", source], env=env, check=True)
        shutil.rmtree(folder / "work")

    return cached(f"programs/probe-{digest(source.read_bytes())}", fill) / "probe"
