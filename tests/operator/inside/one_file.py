# SPDX-License-Identifier: GPL-2.0-only
"""The static flowerctl, on a Debian without headers or libbpf that refuses unsigned modules."""

import contextlib
import functools
import os
import shutil
import time
from pathlib import Path

from . import installed
from .forms import DEFAULT, assert_the_verifier_has_room, registered
from .manual import recipes
from .receiver import LINK_BPS
from .system import System
from .tools import attempt, run, running, status, sysctl, wait_for
from .traffic import client, counting

UNIT = Path(__file__).parents[3] / "packaging/flower.service"
# For flower to fill the link, and for CUBIC if HyStart ends its slow start early.
FILL_S = 60
MEASURE_S = 10


@functools.cache
def system():
    debian = System("one-file")
    for folder in "usr/src", "usr/lib/modules":
        run("mount", "-t", "tmpfs", "empty", debian.root / folder)
    run("sh", "-c", "rm usr/lib/x86_64-linux-gnu/libbpf*", cwd=debian.root)
    for file in os.environ["STATIC_FLOWERCTL"], UNIT:
        shutil.copy(file, debian.root / "home/alice")
    debian.boot_systemd()
    return debian


def flowerctl(*arguments):
    return attempt(*system().as_root, "flowerctl", *arguments)


def share(way, seconds):
    with counting() as passed:
        time.sleep(seconds)
    return 100 * 8 * passed[way] / passed["seconds"] / LINK_BPS


def own_row(way, seconds=1):
    (row,) = status("--interval", f"{seconds}s")
    return row if way == "send" else row["receive"]


@contextlib.contextmanager
def filling_the_link(way):
    with running("flowerctl", "run", *client(way)):
        wait_for(lambda: share(way, 2) > 90, FILL_S)
        time.sleep(MEASURE_S)
        yield own_row(way, MEASURE_S)


def assert_fills_and_yields(way):
    with filling_the_link(way) as alone, running(*client(way)):
        wait_for(lambda: own_row(way)["limit"] == "yielding" and share(way, 2) > 90, FILL_S)
        time.sleep(MEASURE_S)
        beside = own_row(way, MEASURE_S)
    print(way, *(f"{row['rate_bps']} bit/s, {row['qdelay_us']} us;" for row in (alone, beside)))
    assert alone["rate_bps"] > 0.85 * LINK_BPS and alone["qdelay_us"] < 40e3
    assert beside["limit"] == "yielding"
    if way == "send":
        assert beside["rate_bps"] < 0.05 * LINK_BPS
    else:
        # It misses that goal on so slow a link, since its server must not time out.
        assert 0.05 < beside["rate_bps"] / LINK_BPS < 0.1
    wait_for(lambda: not status("--interval", "1s"))


def check_the_kernel_refuses_the_module():
    installed.unload_all()
    Path("/sys/module/module/parameters/sig_enforce").write_text("1")
    assert "Key was rejected" in attempt("modprobe", "tcp_flower").stderr


def check_the_file_is_all_that_it_takes():
    system().shell(*recipes("One file"))
    shutil.copy(system().root / "usr/local/bin/flowerctl", "/usr/local/bin")
    output = system().shell("sudo flowerctl run --summary -- id -un")
    assert output.startswith("alice\n") and "in BPF" in output
    assert_the_verifier_has_room()


def check_an_upload():
    assert_fills_and_yields("send")


def check_a_download():
    assert_fills_and_yields("receive")


def check_an_upload_under_fq():
    run("tc", "qdisc", "add", "dev", "eth0", "root", "fq")
    assert_fills_and_yields("send")


def check_the_target_sets_the_queue():
    assert "in BPF, with a target of 100 ms" in flowerctl("load", "--target", "100ms").stdout
    with filling_the_link("send"):
        wait_for(lambda: 80e3 < own_row("send")["qdelay_us"] < 130e3, FILL_S)
        assert "still need flower" in attempt("flowerctl", "unload").stderr


def check_unloading_and_the_unit():
    with sysctl(DEFAULT, "flower"):
        assert "is the default" in flowerctl("unload").stderr
    wait_for(lambda: attempt("flowerctl", "unload").returncode == 0, 60)
    assert registered() == []
    system().shell(*recipes("For every program, from boot"))
    assert registered() == ["flower"]
    order = run(*system().as_root, "systemctl", "show", "-p", "After", "systemd-sysctl.service")
    assert "flower.service" in order
