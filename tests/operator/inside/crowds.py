# SPDX-License-Identifier: GPL-2.0-only
"""rclone and restic, with their default connections, beside one rsync, on GEO at 2 Mbit/s."""

import functools
import json
import os
import random
import re
import signal
import time

from .alive import job, servers, system
from .alive_long import RCLONE, REST_PORT, WEBDAV_PORT
from .receiver import ADDRESS, Receiver
from .tools import run, running, status, wait_for
from .traffic import client

LINK_BPS = 2e6
FILES, FILE_BYTES = 8, 5_000_000
SETTLE_S, IDLE_S, RIVAL_SETTLE_S, RIVAL_S = 25, 45, 40, 120
# Small packs give restic one for each of its connections.
RESTIC = "env RESTIC_PASSWORD=secret restic -q --no-cache --pack-size 4 -r"
REST = f"rest:http://{ADDRESS}:{REST_PORT}"
COPY = f"{RCLONE} copy --webdav-url http://{ADDRESS}:{WEBDAV_PORT}"
SCRIPTS = {
    "send": {
        "rsync": "rsync -a album backup.example.org:rsynced",
        "rclone": f"{COPY} album :webdav:copied",
        "restic": f"{RESTIC} {REST}/empty/ backup album",
    },
    "receive": {
        "rsync": "rsync -a backup.example.org:album/ rsynced",
        "rclone": f"{COPY} :webdav:album copied",
        "restic": f"{RESTIC} {REST}/full/ restore --no-lock latest --target restored",
    },
}
# How much worse than rsync the others may be.
USE_POINTS, DELAY_MS, KEPT_POINTS = 5, 15, 3


@functools.cache
def furnish():
    album = system().root / "home/alice/album"
    album.mkdir()
    for number in range(FILES):
        (album / str(number)).write_bytes(random.Random(number).randbytes(FILE_BYTES))
    script = f"""
        cd /home/vault; cp -al ../alice/album .
        {RESTIC} empty init; {RESTIC} full init; {RESTIC} full backup album
    """
    run(*system().chroot, "sh", "-ec", script)
    for port, protocol in (WEBDAV_PORT, "webdav"), (REST_PORT, "restic"):
        serve = f"HOME=/root {RCLONE} serve {protocol} --addr :{port} /home/vault"
        Receiver(system(), servers).serve(port, *serve.split())


def jobs_bytes(way):
    report = json.loads(run("flowerctl", "status", "--json", "--interval", "100ms"))
    return sum(each[way]["bytes"] for each in report["jobs"])


def share_over(way, seconds):
    before, start = jobs_bytes(way), time.monotonic()
    time.sleep(seconds)
    return 100 * (jobs_bytes(way) - before) * 8 / LINK_BPS / (time.monotonic() - start)


def measure(way, name):
    """Its use of the idle link, the delay that it adds there, and what it leaves to CUBIC."""
    furnish()
    # A path from the last program would give this one a start.
    time.sleep(310)
    with running(*job(SCRIPTS[way][name]), start_new_session=True) as process:
        wait_for(lambda: jobs_bytes(way) > 100e3)
        time.sleep(SETTLE_S)
        with running("ping", "-nq", "-i0.2", f"-w{IDLE_S}", ADDRESS) as ping:
            use = share_over(way, IDLE_S)
            delay_ms = float(re.search(r"= [\d.]+/([\d.]+)/", ping.stdout.read())[1]) - 600
        connections = len(status("--interval", "100ms"))
        with running(*client(way)):
            time.sleep(RIVAL_SETTLE_S)
            left = 100 - share_over(way, RIVAL_S)
        assert process.poll() is None
        os.killpg(process.pid, signal.SIGKILL)
    run("ss", "--kill", "--tcp", "state", "connected")
    print(f"{way}, {name}, {connections}: {use:.1f} %, {delay_ms:.0f} ms, {left:.1f} %", flush=True)
    return use, delay_ms, left


def assert_as_good_as_rsync(way):
    (use, delay_ms, left), *others = (measure(way, name) for name in SCRIPTS[way])
    for their_use, their_delay_ms, their_left in others:
        assert their_use >= use - USE_POINTS and their_delay_ms <= delay_ms + DELAY_MS
        assert their_left >= left - KEPT_POINTS


def check_uploads():
    assert_as_good_as_rsync("send")


def check_downloads():
    assert_as_good_as_rsync("receive")
