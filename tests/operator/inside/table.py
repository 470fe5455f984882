# SPDX-License-Identifier: GPL-2.0-only
"""The table of docs/results/programs.md: geo.py's cases, longer and with many connections."""

import contextlib
import json
import os
import signal
import time
from pathlib import Path

from . import geo
from .manual import recipes
from .receiver import ADDRESS, SINK_PORT, flood
from .tools import run, running

SETTLE_S, MEASURE_S = 30, 180
CONNECTIONS = 8
# More than the link can carry in a case.
MEGABYTES = 72
ALBUM = "home/alice/album"
RCLONE = (*(word.replace("photos", "album") for word in geo.RCLONE), f"--transfers={CONNECTIONS}")
rows = []


@contextlib.contextmanager
def job(*command):
    with running(*command, start_new_session=True) as process:
        yield
        assert process.poll() is None
        os.killpg(process.pid, signal.SIGKILL)


def add_row(what, queue, commands, with_rival=True):
    geo.receiver()
    with contextlib.ExitStack() as stack:
        for command in commands:
            stack.enter_context(job(*command))
        geo.wait_for_data()
        if with_rival:
            time.sleep(SETTLE_S)
            stack.enter_context(geo.rival())
        figures = geo.measure(f"{what}, {queue}", SETTLE_S, MEASURE_S)
    # What the programs have left in their sockets must not reach into the next case.
    run("ss", "--kill", "--tcp", "state", "connected")
    time.sleep(10)
    rival = f"{figures['rival']} %" if with_rival else "no CUBIC"
    rows.append([what, queue, f"{figures['backup']} %", rival, f"{figures['delay_ms']} ms"])
    Path(os.environ["FLOWER_OUT"], "rows.json").write_text(json.dumps(rows))
    return figures["backup"]


def as_alice(command):
    return [("flowerctl", "run", *geo.system().as_alice, *command)]


def from_client(address, connections):
    command = (*geo.system().chroot, *flood(SINK_PORT, address=address))
    return [(*geo.CLIENT, "flowerctl", "run", *command)] * connections


def check_rsync():
    geo.system().take_photos(MEGABYTES)
    for with_rival in (False, True):
        add_row("rsync over ssh", "FIFO", as_alice(geo.RSYNC), with_rival)


def check_rclone():
    album = geo.system().root / ALBUM
    album.mkdir()
    for number in range(CONNECTIONS):
        with (album / str(number)).open("w") as file:
            file.truncate(MEGABYTES * 10**6)
    for with_rival in (False, True):
        add_row(f"rclone, {CONNECTIONS} connections", "FIFO", as_alice(RCLONE), with_rival)


def check_a_proxy_and_a_tunnel():
    geo.become_a_modem()
    relay = (f"TCP-LISTEN:{geo.RELAY_PORT},fork", f"TCP:{ADDRESS}:{SINK_PORT},linger=0")
    with job(*geo.system().chroot, "socat", "-lf/dev/null", "-b", "65536", *relay):
        time.sleep(1)
        add_row("4 connections through a split-TCP proxy", "FIFO", from_client(ADDRESS, 4))
    geo.open_tunnel()
    add_row("The same in WireGuard", "FIFO", from_client(geo.TUNNEL_ADDRESS, 4))


def check_cake():
    run("tc", "-n", "near", "-batch", "-", input=geo.CAKE)
    tunnelled = from_client(geo.TUNNEL_ADDRESS, 4)
    assert add_row("The same in WireGuard", "CAKE", tunnelled) > 25
    run(*geo.CLIENT, *geo.system().chroot, "sh", "-ec", *recipes("WireGuard and CAKE together"))
    assert add_row("The same with the tunnel marked", "CAKE", tunnelled) < 10
    assert add_row(f"rclone, {CONNECTIONS} connections", "CAKE", as_alice(RCLONE)) < 15
