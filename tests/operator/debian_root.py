# SPDX-License-Identifier: GPL-2.0-only
"""A fresh Debian 12 in the cache, for what must not be installed on the host."""

import os
import re
import subprocess
from pathlib import Path

from testbed.guest import get_kernel
from testbed.guest.cache import cached, digest

PACKAGES = (
    # Installing
    *("dkms", "git", "clang", "bpftool", "libbpf-dev", "pkgconf"),
    *("openssl", "ccache"),
    # A running system
    *("systemd", "dbus", "sudo", "iproute2", "iputils-ping", "procps", "nftables"),
    *("cron", "libpam-systemd", "dbus-user-session"),
    # Real programs
    *("openssh-server", "openssh-client", "rsync", "rclone", "iperf3", "socat", "curl"),
    *("wireguard-tools", "podman", "crun", "busybox-static", "restic"),
    # For its promtool.  On the host, the package would start a server.
    "prometheus",
)


def as_root(*command):
    return [*([] if os.geteuid() == 0 else ["sudo"]), *map(str, command)]


def apt_sources():
    """The host's sources of Debian itself, so that the kernels are the guests' own."""
    files = [Path("/etc/apt/sources.list"), *Path("/etc/apt/sources.list.d").iterdir()]
    files = [path for path in files if path.suffix in (".list", ".sources") and path.exists()]
    return [path for path in files if re.search(r"\bbookworm-security\b", path.read_text())]


def apt_settings():
    """The host's ways of reaching its mirror."""
    dump = ["apt-config", "dump", "--no-empty", "Acquire"]
    lines = subprocess.check_output(dump, text=True).splitlines()
    return [f"--aptopt={line}" for line in lines if re.search("Proxy|Check-", line)]


def releases():
    return [get_kernel(name).release for name in ("6.1", "6.12")]


def debian_root():
    """A folder with `root`, which has the headers of 6.1 and 6.12, and `later`.

    That holds the package of a third kernel's headers, which is not installed.
    """
    packages = [*PACKAGES, *(f"linux-headers-{release}" for release in releases())]
    later = "linux-headers-" + releases()[0].replace("-amd64", "-cloud-amd64")

    def fill(folder):
        command = as_root(
            "mmdebstrap",
            "--quiet",
            "--variant=apt",
            f"--include={','.join(packages)}",
            "--dpkgopt=force-unsafe-io",
            # A guest brings its own, and with these each depmod would take minutes.
            "--dpkgopt=path-exclude=/lib/modules/*/kernel/*",
            *apt_settings(),
            "bookworm",
            folder / "root",
            *apt_sources(),
        )
        subprocess.run(command, check=True)
        # A guest reads it as whoever runs the tests, and makes its own host key.
        subprocess.run(as_root("rm", *folder.glob("root/etc/ssh/ssh_host_*")), check=True)
        subprocess.run(as_root("chmod", "-R", "a+rX", folder / "root"), check=True)
        (folder / "later").mkdir()
        subprocess.run(["apt-get", "-qq", "download", later], cwd=folder / "later", check=True)

    return cached(f"debian-{digest(*packages)}", fill, "Installing a fresh Debian 12")
