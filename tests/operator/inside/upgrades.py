# SPDX-License-Identifier: GPL-2.0-only
"""What the package does to the running kernel: an installation, an upgrade and a purge.

DKMS starts thousands of processes, which takes minutes in a guest, and it only moves files.  So
here two lines stand in for it, with the guest's own modules; test_install.py runs the real one.
"""

import contextlib
import functools
import os
import shutil
from pathlib import Path

from . import installed
from .receiver import SINK_PORT, Receiver, arriving, flood
from .system import System
from .tools import run, running

RELEASE = os.uname().release
TREE = f"/lib/modules/{RELEASE}"
STAND_INS = {
    "/usr/lib/dkms/common.postinst": f"cp -r /built {TREE}/updates; depmod",
    "/usr/sbin/dkms": f"if [ $1 = remove ]; then rm -r {TREE}/updates; depmod; else echo 1; fi",
}
UNUSED_PARAMETER = Path("/sys/module/tcp_ledbat/parameters/target_ms")
TARGET = Path("/sys/module/tcp_flower/parameters/target_ms")
servers = contextlib.ExitStack()
transfer = contextlib.ExitStack()


@functools.cache
def system():
    debian = System("upgrades")
    (debian.root / TREE.lstrip("/")).mkdir()
    shutil.copytree(f"{TREE}/extra", debian.root / "built")
    for path, script in STAND_INS.items():
        debian.write(path, f"#!/bin/sh -e\n{script}\n")
    debian.boot("sleep", "infinity")
    return debian


def install(variable):
    shutil.copy(os.environ[variable], system().root / "tmp/package.deb")
    return system().shell("sudo dpkg --install /tmp/package.deb")


def fix_in(output):
    """Only the module in use is named, with the command that finishes the job."""
    (line,) = [line for line in output.splitlines() if "is in use" in line]
    assert "tcp_flower is in use" in line
    return line.split("or: ")[1]


def check_installing_loads_flower_alone():
    installed.unload_all()
    install("PACKAGE")
    installed.assert_loaded_but_not_default()


def check_an_upgrade_keeps_the_target():
    run("flowerctl", "load", "--target", "25ms")
    before = TARGET.stat().st_ino
    install("PACKAGE")
    assert TARGET.stat().st_ino != before and TARGET.read_text() == "25\n"


def check_an_upgrade_while_a_module_is_in_use():
    Receiver(system(), servers).serve_sink(SINK_PORT)
    transfer.enter_context(running(*system().chroot, *flood(SINK_PORT, ",sndbuf=4096", "flower")))
    assert arriving(SINK_PORT)
    run("modprobe", "tcp_ledbat", "target_ms=33")
    before = UNUSED_PARAMETER.stat().st_ino

    assert fix_in(install("UPGRADE")) == "sudo rmmod tcp_flower && sudo modprobe tcp_flower"
    assert arriving(SINK_PORT)
    assert UNUSED_PARAMETER.stat().st_ino != before, "an unused module is replaced at once"
    assert int(UNUSED_PARAMETER.read_text()) == 33
    installed.assert_loaded_but_not_default("tcp_ledbat")


def check_a_purge_while_a_module_is_in_use():
    fix = fix_in(system().shell("sudo dpkg --purge flower-dkms"))
    assert installed.loaded() == ["tcp_flower"] and arriving(SINK_PORT)

    transfer.close()
    installed.wait_until_unused()
    system().shell(fix)
    assert installed.loaded() == []
