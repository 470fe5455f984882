# SPDX-License-Identifier: GPL-2.0-only
"""From the last release's packages to ours, during a backup.  DKMS is as in upgrades.py."""

import contextlib
import json
import os
import shutil
import time
from pathlib import Path

from . import installed
from .manual import recipes
from .receiver import Receiver
from .tools import PATIENCE_S, assert_flowerctl_is_gone, attempt, running, wait_for
from .upgrades import TREE, fix_in, system


def install(packages, modules):
    for name, folder in ("built", modules), ("tmp/packages", os.environ[packages]):
        shutil.rmtree(system().root / name, ignore_errors=True)
        (system().root / name).mkdir()
        for path in *Path(folder).glob("*.ko"), *Path(folder).glob("*.deb"):
            shutil.copy(path, system().root / name)
    return system().shell("sudo dpkg --install /tmp/packages/*.deb")


def jobs():
    return json.loads(system().shell("sudo flowerctl status --json"))["jobs"]


def check_the_backup_goes_on_and_nothing_is_left():
    installed.unload_all()
    install("OLD", os.environ["OLD_MODULES"])
    with contextlib.ExitStack() as stack:
        receiver = Receiver(system(), stack)
        receiver.serve_ssh()
        system().take_photos(20)
        backup = stack.enter_context(running(*system().as_alice, "sh", "-c", *recipes("A command")))
        wait_for(jobs)
        time.sleep(20)
        fix = fix_in(install("NEW", f"{TREE}/extra"))
        assert backup.poll() is None and jobs()[0]["send"]["rate_bps"] > 1e6
        refused = attempt(*system().as_root, "flowerctl", "pause", "rsync")
        assert refused.returncode == 1 and "another version" in refused.stderr
        assert backup.wait(PATIENCE_S) == 0 and system().photos_arrived()

        assert_flowerctl_is_gone()
        installed.wait_until_unused()
        system().shell(fix)
        assert Path("/sys/module/tcp_flower/version").exists()
        installed.assert_backup_works(system(), receiver)
    assert_flowerctl_is_gone()
    installed.wait_until_unused()
    system().shell("sudo dpkg --purge flower-dkms flower-tools")
    assert installed.loaded() == []
    places = ("/etc", "/usr/bin", "/usr/lib", "/usr/libexec", "/usr/share", "/usr/src", "/var/lib")
    others = ("/linux-headers-", "/linux-kbuild-", "/tc-flower.")
    left = installed.traces(system(), *places)
    assert [path for path in left if not any(each in path for each in others)] == []
