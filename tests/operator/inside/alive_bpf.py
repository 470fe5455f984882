# SPDX-License-Identifier: GPL-2.0-only
"""The uploads of alive.py, with flower in BPF."""

from pathlib import Path

from . import alive, installed
from .tools import run


def check_flower_is_in_bpf():
    installed.unload_all()
    Path("/run/modprobe.d").mkdir(exist_ok=True)
    Path("/run/modprobe.d/flower.conf").write_text("install tcp_flower /bin/false\n")
    assert "in BPF" in run("flowerctl", "load")


check_ssh_with_keepalives = alive.check_ssh_with_keepalives
check_ssh_under_a_cap = alive.check_ssh_that_starts_beside_the_rival_under_a_cap
check_our_nginx_keeps_its_client = alive.check_our_nginx_keeps_its_client
