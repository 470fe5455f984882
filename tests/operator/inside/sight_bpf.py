# SPDX-License-Identifier: GPL-2.0-only
"""The checks of sight.py, with flower in BPF."""

from . import alive_bpf, checks_of, sight
from .tools import run, wait_for


def hooks():
    return run("bpftool", "link", "list").count("raw_tracepoint")


check_flower_is_in_bpf = alive_bpf.check_flower_is_in_bpf


def check_loading_again_replaces_the_hook():
    assert "But" not in run("flowerctl", "load")
    wait_for(lambda: hooks() == 1, 60)


globals().update({name: getattr(sight, name) for name in checks_of(sight)})


def check_unloading_takes_the_hook_away():
    run("flowerctl", "unload")
    wait_for(lambda: not hooks(), 60)
