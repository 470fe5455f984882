# SPDX-License-Identifier: GPL-2.0-only
"""In a guest: have flower in BPF, although its module is installed."""

import contextlib
import subprocess
from pathlib import Path

from tests.selftests.lib.controllers import is_loaded
from tests.selftests.lib.flow import wait_for
from tests.selftests.lib.netns import run

MODULE = "tcp_flower"
BAN = Path("/run/modprobe.d/flower.conf")


def is_gone():
    subprocess.run(["rmmod", MODULE], capture_output=True)
    return not is_loaded(MODULE)


@contextlib.contextmanager
def flower_in_bpf():
    """The module is back afterwards."""
    BAN.parent.mkdir(exist_ok=True)
    BAN.write_text(f"install {MODULE} /bin/false\n")
    wait_for(is_gone, f"{MODULE} to go")
    assert "in BPF" in run("flowerctl", "load")
    yield
    run("flowerctl", "unload")
    BAN.unlink()
    run("modprobe", MODULE)
