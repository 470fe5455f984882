# SPDX-License-Identifier: GPL-2.0-only
"""python3 -m tests.platforms.debian13 COMMAND...: run it in a copy of the checkout on Debian 13.

The system starts with little more than make and git, and keeps what the command installs.
"""

import subprocess
import sys

from testbed.guest import ROOT, debian, roots

ENTER = r"""
    root=$0 checkout=$1 security=$2
    shift 2
    rm -rf "$root/srv/flower"
    mkdir -p "$root/srv/flower" "$root/old"
    git -C "$checkout" ls-files -z | tar -c -C "$checkout" --null -T - |
        tar -x -C "$root/srv/flower"
    echo "$security" >"$root/etc/apt/sources.list.d/security.list"
    # The host's ways to its mirrors
    for file in /etc/resolv.conf /etc/hosts /etc/pip.conf /etc/ssl/certs/ca-certificates.crt; do
        [ ! -e $file ] || cp -L $file "$root$file"
    done
    printf '#!/bin/sh\nexit 101\n' >"$root/usr/sbin/policy-rc.d"
    chmod +x "$root/usr/sbin/policy-rc.d"

    # Not chroot, in which the tests could make no user namespace.
    mount --bind "$root" "$root"
    cd "$root"
    mount -t proc proc proc
    mount --rbind /dev dev
    mount --rbind /sys sys
    pivot_root . old
    umount -l /old
    cd /srv/flower
    git init --quiet
    git add .
    git -c user.name=test -c user.email=test@example.org commit --quiet --message=Copy
    env -i PATH=/usr/sbin:/usr/bin:/sbin:/bin HOME=/root LANG=C.UTF-8 "$@"
"""

if __name__ == "__main__":
    root = roots.root_with(debian.Archive("trixie"), ["make", "git", "mount", "ca-certificates"])
    security = f"deb {debian.mirror('Debian-Security')} trixie-security main"
    isolate = ("unshare", "--mount", "--pid", "--fork", "--kill-child", "sh", "-ec", ENTER)
    sys.exit(subprocess.call(roots.as_root(*isolate, root, ROOT, security, *sys.argv[1:])))
