# SPDX-License-Identifier: GPL-2.0-only
"""The same steering on a stock kernel, with flower in BPF."""

from pathlib import Path

from .steering import check_a_cap_is_added_changed_and_lifted as cap
from .steering import check_a_pause_and_its_end as pause
from .tools import attempt, run


def check_flower_is_in_bpf():
    attempt("rmmod", "tcp_flower")
    Path("/etc/modprobe.d/flower.conf").write_text("install tcp_flower /bin/false\n")
    assert "in BPF" in run("flowerctl", "load")


check_a_cap_is_added_changed_and_lifted = cap
check_a_pause_and_its_end = pause
