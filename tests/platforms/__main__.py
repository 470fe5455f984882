# SPDX-License-Identifier: GPL-2.0-only
"""scripts/platforms: try every kernel and clang that Debian offers, and write the docs' table."""

import os
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from testbed.guest import ROOT, get_kernel, later, stock
from testbed.guest.modules import copy_sources
from testbed.report.pages import markdown, write_block

from . import bare, compilers, transfers

PAGE = ROOT / "docs/results/platforms.md"


def kernels():
    """The latest release of each series."""
    releases = {kernel.release: kernel.archive for kernel in map(get_kernel, ("6.1", "6.12"))}
    by_series = {}
    for release, archive in (later.offered() | releases).items():
        by_series[later.version_of(release)[:2]] = release, archive
    return dict(by_series[series] for series in sorted(by_series))


def loading_table(pool):
    clangs = compilers.offered()
    built = pool.map(compilers.static_flowerctl, clangs, clangs.values())
    programs = dict(zip(clangs, built, strict=True))

    def row(release, archive):
        refusals = bare.refusals(stock.image(release, archive) / "vmlinux", programs)
        for clang, said in refusals.items():
            print(f"{release}, {clang}: {said or 'loads'}", flush=True)
        return [release, *("refused" if refusals[clang] else "loads" for clang in clangs)]

    every = kernels()
    rows = list(pool.map(row, every, every.values()))
    heading = ["Kernel", *(name.replace("-", " ") for name in clangs)]
    return markdown([heading, *rows]), not any("refused" in row for row in rows)


def newest_table(pool, folder):
    kernel = get_kernel("newest")
    copy_sources(ROOT, folder / "modules")
    said = kernel.make(folder / "modules", "W=1").splitlines()
    warnings = [line for line in said if not line.startswith("Skipping BTF")]
    print(*warnings, sep="\n")

    def run(kind):
        return transfers.figures("newest", kind, folder / str(list(transfers.KINDS).index(kind)))

    found = dict(zip(transfers.KINDS, pool.map(run, transfers.KINDS), strict=True))
    rows = [[f"On {kernel.release}", "Use of the idle link, %", "CUBIC's share beside it, %"]]
    rows += [[kind, *(f"{value:.1f}" for value in found[kind].values())] for kind in found]
    built = f"The modules build with {len(warnings) or 'no'} warnings at `W=1`."
    is_good = not warnings and all(map(transfers.meets_goals, found.values()))
    return f"{markdown(rows)}\n\n{built}", is_good


def main():
    if sys.argv[1:]:
        sys.exit(f"usage: scripts/platforms\n{__doc__.partition(': ')[2]}")
    cores = len(os.sched_getaffinity(0))
    with ThreadPoolExecutor(cores) as pool, tempfile.TemporaryDirectory() as folder:
        tables, verdicts = zip(loading_table(pool), newest_table(pool, Path(folder)), strict=True)
    print(*tables, sep="\n\n")
    write_block(PAGE, "platforms", "\n\n".join(tables))
    sys.exit(not all(verdicts))


main()
