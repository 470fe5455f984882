# SPDX-License-Identifier: GPL-2.0-only
"""The fresh Debian 12 of debian_root.py, brought to life in the guest."""

import filecmp
import os
import random
import shutil
import subprocess
from pathlib import Path

from .tools import PATIENCE_S, attempt, run, wait_for

PATH = "PATH=/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin"
# systemctl's own 25 s can pass in virtual time while systemd reads a unit from the host.
BUS_TIMEOUT = f"SYSTEMD_BUS_TIMEOUT={PATIENCE_S}"

# As an initramfs does, so that it is a system and not a chroot.
SWITCH_ROOT = """
    cd "$0"
    mount -t proc proc proc
    mount --move . /
    exec chroot . env -i container=other "$@"
"""


class System:
    """`layer` is what a test installed over the fresh Debian.  Writes stay in memory.

    With `enter`, a command that leads to another network namespace, it boots there.
    """

    def __init__(self, name, layer=None, enter=()):
        self.enter = enter
        memory = Path("/run/systems", name)
        self.root = memory / "root"
        self.init = self.pid = None
        for folder in ("root", "upper", "work"):
            (memory / folder).mkdir(parents=True)
        lower = ":".join(filter(None, [layer, os.environ["DEBIAN_ROOT"]]))
        layers = f"lowerdir={lower},upperdir={memory}/upper,workdir={memory}/work"
        run("mount", "-t", "overlay", "-o", layers, name, self.root)
        for folder in ("dev", "proc", "sys"):
            run("mount", "--rbind", f"/{folder}", self.root / folder)
        script = Path(__file__).with_name("furnish.sh").read_text()
        run(*self.chroot, f"RECEIVER={os.environ['RECEIVER']}", "sh", "-c", script)

    @property
    def chroot(self):
        return ("chroot", self.root, "env", "-i", PATH)

    @property
    def as_root(self):
        """What to put before a command."""
        if not self.init:
            return self.chroot
        enter = ("nsenter", "--target", self.pid, "--mount", "--pid")
        return (*self.enter, *enter, "env", "-i", PATH, BUS_TIMEOUT)

    @property
    def as_alice(self):
        identity = ("--reuid=alice", "--regid=alice", "--init-groups")
        return (*self.as_root, "setpriv", *identity, "env", "-C", "/home/alice", "HOME=/home/alice")

    def boot(self, *init):
        isolate = (*self.enter, "unshare", "--mount", "--pid", "--fork", "--kill-child")
        self.init = subprocess.Popen([*isolate, "sh", "-ec", SWITCH_ROOT, self.root, *init])
        self.pid = int(wait_for(lambda: attempt("pgrep", "--parent", self.init.pid).stdout))
        wait_for(lambda: Path(f"/proc/{self.pid}/comm").read_text() == f"{Path(init[0]).name}\n")

    def boot_systemd(self):
        self.boot("/lib/systemd/systemd", "--unit=basic.target", "--log-target=null")
        is_up = (*self.as_root, "systemctl", "--quiet", "is-active", "basic.target")
        wait_for(lambda: attempt(*is_up).returncode == 0)

    def shell(self, script):
        """Run it as alice, and return both streams."""
        result = attempt(*self.as_alice, "sh", "-ec", script, timeout=1800)
        assert result.returncode == 0, result
        return result.stdout + result.stderr

    def journal(self, unit):
        return attempt(*self.as_root, "journalctl", "--output=cat", "--unit", unit).stdout

    def write(self, path, text):
        file = self.root / path.lstrip("/")
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_text(text)

    def install_flowerctl(self, folder):
        shutil.copy(os.environ["STATIC_FLOWERCTL"], self.root / folder)

    def take_photos(self, megabytes):
        """Data that does not compress, and that the backup does not have yet."""
        for old in self.root.glob("home/vault/*/roll"):
            old.unlink()
        data = random.Random(megabytes).randbytes(round(megabytes * 1e6))
        (self.root / "home/alice/photos/roll").write_bytes(data)

    def photos_arrived(self, folder="photos"):
        sent, received = (
            self.root / "home" / at / "roll" for at in ("alice/photos", f"vault/{folder}")
        )
        return filecmp.cmp(sent, received, shallow=False)
