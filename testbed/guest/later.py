# SPDX-License-Identifier: GPL-2.0-only
"""The kernels of Debian's later releases.  Their build tools need those releases' libraries."""

import re
from datetime import date
from pathlib import Path

from . import roots
from .cache import cached
from .debian import Archive

RELEASES = ("trixie", "sid")


def version_of(release: str) -> tuple[int, ...]:
    return tuple(map(int, re.findall(r"\d+", release)))


def offered() -> dict[str, Archive]:
    """By what `uname -r` says, the oldest first.  The mirror is asked once a week."""

    def fill(folder: Path) -> None:
        for name in RELEASES:
            archive = Archive(name)
            archive.refresh()
            packages = archive.names(r"linux-(image|binary)-[\d.]+\+deb\d+-amd64")
            (folder / name).write_text(" ".join(each.split("-", 2)[2] for each in packages))

    folder = cached(f"kernels-{date.today():%G-%V}", fill)
    found = {each: name for name in RELEASES for each in (folder / name).read_text().split()}
    return {release: Archive(found[release]) for release in sorted(found, key=version_of)}


def newest() -> tuple[str, Archive]:
    return offered().popitem()


def build_root(release: str, archive: Archive) -> Path:
    """A system with this kernel's headers, and the compiler that they name."""
    backport = "/trixie-backports" if archive.release == "trixie" else ""
    return roots.root_with(archive, ["make", "gcc", f"linux-headers-{release}{backport}"])
