# SPDX-License-Identifier: GPL-2.0-only
"""The BPF programs on the oldest kernel and the newest.  `make platforms` has those between."""

import pytest

from testbed.guest import Guest, flowerctl, get_kernel
from testbed.guest.debian import Archive
from tests.platforms import bare, compilers, transfers


@pytest.fixture(scope="module")
def programs():
    """Debian 13's clang makes a deep stack, and its libelf is the hardest to link."""
    return {
        "ours": flowerctl.build("STATIC=1"),
        "debian-13": compilers.static_flowerctl("clang-19", Archive("trixie")),
    }


def patched(kernel, old, new, folder):
    """The kernel's image, with a name in its BTF changed."""
    image = (get_kernel(kernel).image / "vmlinux").read_bytes()
    assert b"\0%s\0" % old in image
    (folder / "vmlinux").write_bytes(
        image.replace(b"\0%s\0" % old, b"\0%s\0" % new.ljust(len(old), b"\0"))
    )
    return folder / "vmlinux"


def test_every_program_loads(subtests, programs):
    for kernel in ("6.1", "6.12", "newest"):
        with subtests.test(kernel):
            refusals = bare.refusals(get_kernel(kernel).image / "vmlinux", programs)
            assert refusals == dict.fromkeys(programs, "")


@pytest.mark.long
def test_what_the_newest_clang_builds_loads_on_the_oldest_kernel():
    """Its stack is the deepest, and that kernel has the least room."""
    clang, archive = compilers.offered().popitem()
    program = compilers.static_flowerctl(clang, archive)
    assert bare.refusals(get_kernel("6.1").image / "vmlinux", {clang: program}) == {clang: ""}


def test_a_kernel_that_asks_for_the_size_of_a_burst(programs, tmp_path):
    vmlinux = patched("6.12", b"min_tso_segs", b"tso_segs", tmp_path)
    assert bare.refusals(vmlinux, programs) == dict.fromkeys(programs, "")


def test_a_refusal_names_its_cause(programs, tmp_path):
    vmlinux = patched("6.12", b"lsndtime", b"renamed", tmp_path)
    for said in bare.refusals(vmlinux, programs).values():
        assert "lsndtime" in said and "--debug" in said and "Permission denied" not in said


def test_a_link_error_fails_the_build():
    with pytest.raises(Exception, match="undefined reference"):
        flowerctl.build("STATIC=1", "PKG_CONFIG=true")


def test_the_newest_kernel_restarts_after_idle_in_bpf():
    guest = Guest("newest", modules="none", path=[flowerctl.build().parent], icount=0)
    command = ["flowerctl", "run", "--only", "send", "python3", "-m", "tests.platforms.inside"]
    before, after = map(int, guest.run(command, check=True).stdout.split())
    assert before > 30 and after == 10


def test_a_download_on_the_newest_kernel(tmp_path):
    found = transfers.figures("newest", "A download", tmp_path)
    assert transfers.meets_goals(found), found
