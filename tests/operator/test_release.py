# SPDX-License-Identifier: GPL-2.0-only
"""make dist, what it gives, and an upgrade from the last release."""

import shutil
import subprocess

import pytest
from boots import run_checks_on_geo
from test_install import VERSION, make_deb, repository  # noqa: F401

from testbed.guest import ROOT, build_modules, get_kernel
from testbed.guest.cache import cached
from testbed.guest.debian import Archive
from testbed.guest.errors import run_tool

pytestmark = pytest.mark.long
LAST_RELEASE = "d3723e5"
SLOW = ("--rate", "2Mbit", "--set", "sample=60s")
ARM64_INIT = """#!/busybox sh
/busybox mkdir -p /proc /sys
/busybox mount -t proc proc /proc
/busybox mount -t sysfs sysfs /sys
/busybox mount -t cgroup2 none /sys/fs/cgroup
/busybox ip link set lo up
/flowerctl run --max-rate 1Mbit -- /flowerctl list
/busybox poweroff -f
"""


def dist(folder, out):
    return subprocess.run([folder / "scripts/dist", "-o", out], capture_output=True, text=True)


def boot_on_arm64(program, folder):
    archive = Archive(architecture="arm64")

    def fill(target):
        image = archive.dependencies("linux-image-arm64", "linux-image-")
        archive.unpack([*image, "busybox-static"], target)
        shutil.rmtree(target / "lib/modules")

    system = cached("arm64-system", fill)
    folder.mkdir()
    shutil.copy(program, folder / "flowerctl")
    shutil.copy(next(system.glob("**/bin/busybox")), folder)
    (folder / "init").write_text(ARM64_INIT)
    (folder / "init").chmod(0o755)
    run_tool("sh", "-c", "ls | cpio -o -H newc >../initrd", cwd=folder)
    machine = ("-M", "virt", "-cpu", "cortex-a57", "-m", "1G", "-nic", "none", "-nographic")
    boot = ("-kernel", next(system.glob("boot/vmlinuz*")), "-initrd", folder.parent / "initrd")
    options = ("-no-reboot", "-append", "quiet panic=-1")
    return run_tool("qemu-system-aarch64", *machine, *boot, *options)


def test_dist(subtests, tmp_path, repository):  # noqa: F811
    first = tmp_path / "first"
    with subtests.test("two builds give the same bytes"):
        results = [dist(repository, out) for out in (first, tmp_path / "second")]
        assert not any(result.returncode for result in results), results[0].stderr
        assert results[0].stdout == results[1].stdout and results[0].stdout.count("\n") == 5
        run_tool("sha256sum", "--check", "SHA256SUMS", cwd=first)

    with subtests.test("changes that are not committed are refused"):
        (repository / "README.md").write_text("")
        assert "commit or stash" in dist(repository, tmp_path / "third").stderr

    with subtests.test("the file for arm64 runs a job there"):
        said = boot_on_arm64(first / f"flowerctl-{VERSION}-arm64", tmp_path / "arm64")
        assert "1 Mbit/s up, 1 Mbit/s down" in said, said

    shutil.unpack_archive(first / f"flower-{VERSION}.tar.gz", tmp_path / "unpacked")
    (source,) = (tmp_path / "unpacked").iterdir()
    kernel = get_kernel("6.12")
    run_tool("make", "-C", source, f"KDIR={kernel.build}")
    run_checks_on_geo(subtests, "tarball", "6.12", tmp_path / "out", *SLOW, SOURCE=source)


def test_an_upgrade_from_the_last_release(subtests, tmp_path, repository):  # noqa: F811
    old = tmp_path / "old"
    old.mkdir()
    run_tool("git", "-C", ROOT, "archive", f"--output={old}.tar", LAST_RELEASE)
    shutil.unpack_archive(f"{old}.tar", old)
    modules = build_modules(get_kernel("uml"), old)[0].parent
    # It would install its tools, which are there.
    (old / "packaging/build-deb").write_text(
        "#!/bin/sh -e\nmkdir dist /tmp/$$; cp -r . /tmp/$$/flower; cd /tmp/$$/flower\n"
        "dpkg-buildpackage --build=binary --no-sign; cp ../*.deb /mnt/dist; rm -r /tmp/$$\n"
    )
    folders = {"OLD": make_deb(old)[0].parent, "NEW": make_deb(repository)[0].parent}
    run_checks_on_geo(
        subtests, "last_release", "uml", tmp_path / "out", *SLOW, OLD_MODULES=modules, **folders
    )
