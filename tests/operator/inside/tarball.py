# SPDX-License-Identifier: GPL-2.0-only
"""The module and the flowerctl that were built from the tarball, in $SOURCE."""

import contextlib
import os
import shutil
from pathlib import Path

from . import installed
from .receiver import Receiver
from .system import System
from .tools import run


def check_they_run_a_backup():
    source, system = Path(os.environ["SOURCE"]), System("tarball")
    installed.unload_all()
    run("insmod", source / "tcp_flower.ko")
    shutil.copy(source / "tools/flowerctl/flowerctl", system.root / "usr/local/bin")
    with contextlib.ExitStack() as servers:
        receiver = Receiver(system, servers)
        receiver.serve_ssh()
        system.boot("sleep", "infinity")
        installed.assert_backup_works(system, receiver)
