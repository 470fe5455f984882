# SPDX-License-Identifier: GPL-2.0-only
"""make dist: the tarball of HEAD, and from it the packages and the static files, in dist/.

The same commit and the same tools give the same bytes.
"""

import argparse
import hashlib
import os
import shutil
import sys
import tempfile
from pathlib import Path

from testbed.guest import ROOT, GuestError
from testbed.guest.cache import cached
from testbed.guest.debian import Archive
from testbed.guest.errors import run_tool

ARM64_LIBRARIES = ["libbpf-dev", "libelf-dev", "zlib1g-dev"]


def git(*arguments: str | Path) -> str:
    return run_tool("git", "-C", ROOT, *arguments).strip()


def export(source: Path, version: str, epoch: int, tarball: Path) -> None:
    """Its VERSION has the whole version, since it has no history to tell that from."""
    source.mkdir()
    git("archive", f"--output={tarball}", "HEAD")
    run_tool("tar", "-xf", tarball, "-C", source)
    (source / "VERSION").write_text(f"{version}\n")
    os.utime(source / "VERSION", (epoch, epoch))
    same = ("--sort=name", f"--mtime=@{epoch}", "--owner=0", "--group=0", "--numeric-owner")
    packing = ("--mode=u+w,go=u-w", "--use-compress-program=gzip -9n")
    run_tool("tar", *same, *packing, "-cf", tarball, "-C", source.parent, source.name)


def for_arm64() -> list[str]:
    """Arguments for make.  The libraries are Debian 12's, and are installed nowhere."""
    archive = Archive(architecture="arm64")
    root = cached("arm64-libraries", lambda folder: archive.unpack(ARM64_LIBRARIES, folder))
    return [
        "CC=aarch64-linux-gnu-gcc",
        "HOSTCC=cc",
        f"CPPFLAGS=-I{root}/usr/include",
        f"LIBRARIES=-static -s -L{root}/usr/lib/aarch64-linux-gnu -lbpf -lelf -lz",
    ]


def build_static(source: Path, target: Path, *arguments: str) -> None:
    objects = source / "dist" / target.name
    objects.mkdir(parents=True)
    make = ("make", "-s", "-j2", "-C", source / "tools/flowerctl", "STATIC=1", "CFLAGS=-O2")
    run_tool(*make, f"O={objects}", *arguments)
    shutil.copy(objects / "flowerctl", target)


def make_dist(out: Path) -> None:
    if git("status", "--porcelain", "--untracked-files=no"):
        raise GuestError("it takes the last commit, so commit or stash your changes first")
    version = run_tool(str(ROOT / "packaging/version")).strip()
    with tempfile.TemporaryDirectory() as name:
        source, made = Path(name, f"flower-{version}"), Path(name, "made")
        made.mkdir()
        epoch = int(git("log", "-1", "--format=%ct"))
        export(source, version, epoch, made / f"{source.name}.tar.gz")
        run_tool(str(source / "packaging/build-deb"), made)
        build_static(source, made / f"flowerctl-{version}-amd64")
        build_static(source, made / f"flowerctl-{version}-arm64", *for_arm64())

        sums = {file.name: hashlib.sha256(file.read_bytes()) for file in sorted(made.iterdir())}
        lines = [f"{total.hexdigest()}  {file}\n" for file, total in sums.items()]
        (made / "SHA256SUMS").write_text("".join(lines))
        shutil.copytree(made, out, dirs_exist_ok=True)
    print(*lines, sep="", end="")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(prog="scripts/dist", description=__doc__)
    parser.add_argument("-o", "--out", type=Path, default=ROOT / "dist", metavar="DIR")
    try:
        make_dist(parser.parse_args().out)
    except (GuestError, OSError) as error:
        sys.exit(f"dist: {error}")
