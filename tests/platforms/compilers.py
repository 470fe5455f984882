# SPDX-License-Identifier: GPL-2.0-only
"""The static flowerctl, as each clang that Debian offers builds it, in that clang's release."""

import shutil

from testbed.guest import ROOT, flowerctl, later, roots
from testbed.guest.cache import cached
from testbed.guest.debian import SUITES, Archive
from testbed.guest.modules import copy_sources

TOOLS = ("make", "gcc", "libc6-dev", "bpftool", "pkgconf", "libbpf-dev", "libzstd-dev")
# The oldest that has BPF's atomics and libbpf 1.0's attributes.
OLDEST = 14


def offered():
    """Each clang with the oldest release that has it, but Debian 13's default with Debian 13."""
    found = {}
    for archive in map(Archive, reversed(SUITES)):
        found |= dict.fromkeys(archive.names(r"clang-\d+"), archive)
    found["clang-19"] = Archive("trixie")
    names = sorted(found, key=later.version_of)
    return {name: found[name] for name in names if later.version_of(name) >= (OLDEST,)}


def static_flowerctl(clang, archive):
    """By `make static`, which must say nothing on the way."""
    is_backport = "~bpo" in archive.apt("apt-cache", "show", "--no-all-versions", clang)
    root = roots.root_with(archive, [*TOOLS, clang + "/trixie-backports" * is_backport])

    def fill(folder):
        copy_sources(ROOT, folder)
        shutil.copy(ROOT / "dkms.conf", folder)
        for name in ("bpf", "packaging", "tools"):
            shutil.copytree(ROOT / name, folder / name)
        said = roots.run_in(root, folder, "make", "-s", "-C", "/mnt", "static", f"CLANG={clang}")
        assert not said, said

    name = f"programs/static-{archive.release}-{clang}-{flowerctl.sources_digest()}"
    return cached(name, fill) / "dist/flowerctl"
