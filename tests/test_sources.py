# SPDX-License-Identifier: GPL-2.0-only
"""An edit makes the testbed's results stale for the controllers that it can change, and no more."""

from dataclasses import replace
from pathlib import Path

import pytest

from testbed.guest import ROOT
from testbed.guest.errors import run_tool
from testbed.guest.modules import copy_sources
from testbed.run.controllers import Sources
from tests.selftests.lib.controllers import MODULE_OF

OURS = Sources.read(ROOT)
# Without these the preprocessor stops at kernel/compat.h.
HAVE = ("-DHAVE_RATE_SAMPLE_END_SEQ", "-DHAVE_RATE_SAMPLE_DELIVERED_CE")
KERNEL = ("-D__KERNEL__", "-DIS_ENABLED(option)=1")


def edits_that_count(sources, controller):
    before = sources.digest_for([controller])
    return {
        name
        for name, text in sources.files.items()
        if replace(sources, files={**sources.files, name: text + b"\n"}).digest_for([controller])
        != before
    }


@pytest.mark.parametrize("controller", MODULE_OF)
def test_results_depend_on_what_the_compiler_reads(controller, tmp_path):
    copy_sources(ROOT, tmp_path)
    (source,) = tmp_path.rglob(f"{MODULE_OF[controller]}.c")
    rule = run_tool("gcc", "-M", "-MG", "-nostdinc", *KERNEL, *HAVE, f"-I{tmp_path}", source)
    read = {Path(word) for word in rule.split() if word.startswith(f"{tmp_path}/")}
    wanted = {"Kbuild", *(str(path.relative_to(tmp_path)) for path in read)}
    assert "core/control.h" in wanted
    assert edits_that_count(OURS, controller) == wanted


def test_headers_of_one_name_are_told_apart():
    files = {
        "Kbuild": b"",
        "a/tcp_one.c": b'#include "x.h"\n#include "../b/y.h"\n',
        "a/x.h": b"",
        "x.h": b"",
        "b/x.h": b"",
        "b/y.h": b'#include "c/x.h"\n',
        "c/x.h": b"",
    }
    sources = Sources(files, "", frozenset())
    assert edits_that_count(sources, "one") == files.keys() - {"x.h", "b/x.h"}


def test_other_folders_are_not_sources_of_the_modules():
    assert not [name for name in OURS.files if name.startswith(("test", "tools"))]
