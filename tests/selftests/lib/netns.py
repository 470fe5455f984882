# SPDX-License-Identifier: GPL-2.0-only
"""Throw-away network namespaces, which this process steps in and out of."""

import contextlib
import ctypes
import os
import socket
import subprocess
from pathlib import Path

CLONE_NEWNET = 0x40000000
libc = ctypes.CDLL(None, use_errno=True)


def checked(result):
    """Raise the error of a call into libc."""
    if result < 0:
        raise OSError(ctypes.get_errno(), os.strerror(ctypes.get_errno()))


def run(*command, stdin=None):
    done = subprocess.run(command, input=stdin, capture_output=True, text=True)
    if done.returncode:
        raise RuntimeError(f"{' '.join(command)}: {done.stderr}")
    return done.stdout


def sysctl_path(name):
    return Path("/proc/sys", name.replace(".", "/"))


@contextlib.contextmanager
def sysctl_changed(name, value):
    """In the current namespace."""
    before = sysctl_path(name).read_text()
    sysctl_path(name).write_text(f"{value}\n")
    try:
        yield
    finally:
        sysctl_path(name).write_text(before)


def current_namespace():
    return os.open("/proc/thread-self/ns/net", os.O_RDONLY)


class Netns:
    """It has no name, so it goes with its last socket however the test ends."""

    def __init__(self):
        home = current_namespace()
        checked(libc.unshare(CLONE_NEWNET))
        self.fd = current_namespace()
        checked(libc.setns(home, CLONE_NEWNET))
        os.close(home)
        self.path = f"/proc/{os.getpid()}/fd/{self.fd}"

    def close(self):
        os.close(self.fd)

    @contextlib.contextmanager
    def entered(self):
        """For the calling thread."""
        home = current_namespace()
        checked(libc.setns(self.fd, CLONE_NEWNET))
        try:
            yield
        finally:
            checked(libc.setns(home, CLONE_NEWNET))
            os.close(home)

    def run(self, *command, stdin=None):
        with self.entered():
            return run(*command, stdin=stdin)

    def ip(self, *lines):
        self.run("ip", "-batch", "-", stdin="\n".join(lines))

    def tc(self, *lines):
        self.run("tc", "-batch", "-", stdin="\n".join(lines))

    def sysctl(self, name, value):
        with self.entered():
            sysctl_path(name).write_text(f"{value}\n")

    def socket(self, family, kind=socket.SOCK_STREAM, protocol=0):
        with self.entered():
            return socket.socket(family, kind, protocol)

    def counters(self):
        """What nstat shows of /proc/net/netstat, without the prefixes."""
        with self.entered():
            lines = Path("/proc/thread-self/net/netstat").read_text().splitlines()
        return {
            name: int(value)
            for names, values in zip(lines[::2], lines[1::2], strict=True)
            for name, value in zip(names.split()[1:], values.split()[1:], strict=True)
        }


class NamedNetns(Netns):
    """One of `ip netns`, which is made if it is not there."""

    def __init__(self, name):
        self.path = f"/run/netns/{name}"
        if not os.path.exists(self.path):
            run("ip", "netns", "add", name)
        self.fd = os.open(self.path, os.O_RDONLY)
