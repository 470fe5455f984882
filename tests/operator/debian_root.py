# SPDX-License-Identifier: GPL-2.0-only
"""A fresh Debian 12 in the cache, for what must not be installed on the host."""

from testbed.guest import get_kernel
from testbed.guest.cache import cached, digest
from testbed.guest.debian import Archive
from testbed.guest.roots import install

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
    *("nginx-light", "apache2"),
    # What a router or a laptop has
    *("firewalld", "network-manager", "haproxy", "tzdata"),
    # For its promtool.  On the host, the package would start a server.
    "prometheus",
)


def releases():
    return [get_kernel(name).release for name in ("6.1", "6.12")]


def debian_root():
    """A folder with `root`, which has the headers of 6.1 and 6.12, and `later`.

    That holds the package of a third kernel's headers, which is not installed.
    """
    packages = [*PACKAGES, *(f"linux-headers-{release}" for release in releases())]
    later = "linux-headers-" + releases()[0].replace("-amd64", "-cloud-amd64")

    def fill(folder):
        install(Archive(), packages, folder / "root")
        (folder / "later").mkdir()
        Archive().download([later], folder / "later")

    return cached(f"debian-{digest(*packages)}", fill, "Installing a fresh Debian 12")
