# SPDX-License-Identifier: GPL-2.0-only
"""There is one version, and each build sorts after those before it."""

import itertools
import re
import shutil

from testbed.guest import ROOT, flowerctl
from testbed.guest.errors import run_tool

VERSION = (ROOT / "VERSION").read_text().strip()


def test_all_have_the_files_version():
    assert run_tool(str(flowerctl.build()), "--version") == f"flowerctl {VERSION}\n"
    assert run_tool(str(ROOT / "scripts/testbed"), "--version").split()[-1].startswith(VERSION)
    dkms = run_tool("bash", "-c", '. "$0"; echo "$PACKAGE_VERSION"', ROOT / "dkms.conf")
    assert dkms.strip() == VERSION


def test_builds_sort_in_the_order_of_their_commits(tmp_path):
    (tmp_path / "packaging").mkdir()
    script = shutil.copy(ROOT / "packaging/version", tmp_path / "packaging")
    git = ("git", "-C", tmp_path, "-c", "user.name=test", "-c", "user.email=test@example.org")
    run_tool(*git, "init")
    versions = []
    for release in ["0.9.0"] * 12 + ["0.10.0"] * 2:
        (tmp_path / "VERSION").write_text(f"{release}\n")
        run_tool(*git, "add", ".")
        run_tool(*git, "commit", "--allow-empty", "--no-gpg-sign", "-m.")
        versions.append(run_tool(script).strip())
    assert (versions[0], versions[12]) == ("0.9.0", "0.10.0")
    assert re.fullmatch(r"0\.10\.0\+1\.g\w{7}", versions[-1])
    for older, newer in itertools.pairwise(versions):
        run_tool("dpkg", "--compare-versions", older, "lt", newer)
