# SPDX-License-Identifier: GPL-2.0-only
"""What all the checks use."""

import contextlib
import json
import os
import socket
import subprocess
import time
from pathlib import Path

CGROUPS = Path("/sys/fs/cgroup")
TOS_LE = 0x04
# Virtual time races ahead while a guest waits for the host's files.
PATIENCE_S = 1800


def attempt(*command, **options):
    options.setdefault("timeout", PATIENCE_S)
    return subprocess.run(list(map(str, command)), capture_output=True, text=True, **options)


def run(*command, **options):
    result = attempt(*command, **options)
    assert result.returncode == 0, result
    return result.stdout


@contextlib.contextmanager
def running(*command, **options):
    options.setdefault("stdout", subprocess.PIPE)
    with subprocess.Popen(list(map(str, command)), text=True, **options) as process:
        try:
            yield process
        finally:
            process.kill()


def wait_for(condition, seconds=PATIENCE_S):
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline, f"waited {seconds} s in vain"
        time.sleep(0.2)
    return value


@contextlib.contextmanager
def sysctl(name, value):
    path = Path("/proc/sys", name.replace(".", "/"))
    old = path.read_text()
    path.write_text(value)
    try:
        yield
    finally:
        path.write_text(old)


def controller_of(sock):
    return sock.getsockopt(socket.IPPROTO_TCP, socket.TCP_CONGESTION, 16).rstrip(b"\0").decode()


def is_loaded(module):
    return Path("/sys/module", module).exists()


def doctor(*options, prefix=()):
    result = attempt(*prefix, "flowerctl", "doctor", "--json", *options)
    report = json.loads(result.stdout)
    assert report["version"] == 1
    assert result.returncode == any(not finding["ok"] for finding in report["findings"])
    return report["findings"]


def finding_of(check, findings):
    return next(finding for finding in findings if finding["check"] == check)


def status(*options, prefix=()):
    report = json.loads(run(*prefix, "flowerctl", "status", "--json", *options))
    assert report["version"] == 1
    return report["sockets"]


def leftovers():
    """The cgroups of flowerctl.  Unlike glob, walk copes with one that goes while it looks."""
    return [
        Path(parent, name)
        for parent, names, _ in os.walk(CGROUPS)
        for name in names
        if name.startswith("flower-")
    ]


def assert_flowerctl_is_gone():
    wait_for(lambda: not leftovers(), 60)
    wait_for(lambda: attempt("pgrep", "-r", "R,S,D", "flowerctl").returncode == 1, 60)


def under_sudo(command="/usr/local/bin/flowerctl run"):
    """The environment in which sudo starts `command` for the user nobody."""
    return {**os.environ, "SUDO_UID": "65534", "SUDO_GID": "65534", "SUDO_COMMAND": command}
