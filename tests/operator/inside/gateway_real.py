# SPDX-License-Identifier: GPL-2.0-only
"""Real programs behind a gateway that systemd starts beside firewalld, on a stock kernel."""

import contextlib
import functools
import json
import re
import shutil
import subprocess
import time

from .alive import NGINX, nginx
from .gateway import OTHER_HOST, ROUTER, error_of, report
from .geo import RCLONE, WEBDAV_PORT
from .manual import recipes
from .receiver import ADDRESS, RIVAL_PORT, Receiver, flood
from .system import System
from .tools import PATIENCE_S, assert_flowerctl_is_gone, doctor, run, running, wait_for
from .unattended import PACKAGING

RSYNC = (
    "rsync -a --timeout=60 -e 'ssh -o ServerAliveInterval=15' photos/ backup.example.org:photos/"
)
CURL = f"curl -fsS -o copy http://{ADDRESS}/roll && cmp copy photos/roll"
servers = contextlib.ExitStack()


@functools.cache
def hosts():
    debian = System("hosts")
    debian.write("/etc/far.conf", NGINX.format("far"))
    far_end = Receiver(debian, servers)
    far_end.serve_ssh()
    far_end.serve(80, *nginx("far"))
    far_end.serve_sink(RIVAL_PORT)
    webdav = ("rclone", "--quiet", "serve", "webdav", "--addr", f":{WEBDAV_PORT}", "/home/vault")
    far_end.serve(WEBDAV_PORT, "HOME=/root", *webdav)
    return debian


@functools.cache
def router():
    debian = System("router", enter=ROUTER)
    debian.install_flowerctl("usr/bin")
    shutil.copy(PACKAGING / "flower-gateway.service", debian.root / "usr/lib/systemd/system")
    debian.write("/etc/flower/gateway.conf", (PACKAGING / "gateway.conf").read_text())
    debian.boot_systemd()
    return debian


def started(script):
    return running(*hosts().as_alice, "sh", "-ec", script, stderr=subprocess.STDOUT)


@contextlib.contextmanager
def all_three(megabytes):
    """The block runs once each has moved some data."""
    hosts().take_photos(megabytes)
    # rclone takes longest to start.
    with started(" ".join(RCLONE)) as rclone:
        wait_for(lambda: any(map(is_busy, report()["sockets"])), 120)
        with started(RSYNC) as rsync, started(CURL) as curl:
            wait_for(lambda: sum(map(is_busy, report()["sockets"])) >= 3, 60)
            yield rsync, curl, rclone


def figures():
    """The service keeps them in its own /run."""
    return json.loads(router().shell("sudo flowerctl status --json"))["gateway"]


def is_busy(row):
    return row["bytes"] + row["receive"]["bytes"] > 30e3


def assert_arrived(programs):
    assert [program.wait(PATIENCE_S) for program in programs] == [0] * 3
    assert hosts().photos_arrived() and hosts().photos_arrived("copies")


def check_the_service_starts_by_the_guide():
    router().shell(recipes("A gateway")[1].replace("10.0.9.1", "10.0.1.1"))
    wait_for(figures, 120)


def check_transfers_outlast_a_blackout():
    with all_three(3) as programs:
        run("ip", "-n", "far", "route", "add", "blackhole", f"{ADDRESS}/32")
        time.sleep(15)
        run("ip", "-n", "far", "route", "delete", "blackhole", f"{ADDRESS}/32")
        assert_arrived(programs)
    assert figures()["passed"] == 0


def check_a_kill_cuts_no_transfer_short_silently():
    """rclone tries again by itself."""
    with all_three(3) as (rsync, curl, rclone):
        router().shell("sudo systemctl kill --signal=KILL --kill-whom=main flower-gateway")
        # A write that follows the reset says the latter.
        assert rsync.wait(60) and re.search("reset|Broken pipe", said := rsync.stdout.read()), said
        assert curl.wait(60) and "reset" in curl.stdout.read()
        with started(RSYNC) as rsync, started(CURL) as curl:
            assert_arrived((rsync, curl, rclone))
    wait_for(figures, 60)


def check_an_upload_outlasts_another_hosts():
    hosts().take_photos(3)
    with started(RSYNC) as rsync:
        wait_for(lambda: any(map(is_busy, report()["sockets"])))
        with running(*hosts().chroot, *flood(RIVAL_PORT, f",bind={OTHER_HOST}")):
            time.sleep(20)
            (row,) = report("130s")["sockets"]
        print(f"beside the rival: {row['rate_bps'] / 1e3:.1f} kbit/s")
        assert row["rate_bps"] < 60e3 and rsync.wait(PATIENCE_S) == 0
    assert hosts().photos_arrived()


def check_the_doctor_finds_flow_offload():
    def problems():
        found = doctor(prefix=router().as_root)
        return [each for each in found if each["check"] == "gateway" and each["fix"]]

    assert not problems()
    table = "table inet fast { flowtable lane { hook ingress priority 0; devices = { wan }; }; }"
    run(*ROUTER, "nft", table)
    (problem,) = problems()
    run(*ROUTER, "nft", "delete table inet fast")
    assert "flowtable 'lane'" in problem["finding"]


def check_beside_firewalld():
    router().shell("""
        sudo firewall-offline-cmd --zone=external --add-interface=wan
        sudo firewall-offline-cmd --zone=internal --add-interface=access
        sudo systemctl start firewalld
        sudo firewall-cmd --state || { sudo journalctl --output=cat --unit firewalld; exit 1; }
    """)
    before = figures()["relayed"]
    assert error_of(port=80, timeout=5) and figures()["relayed"] == before
    router().shell("""
        sudo firewall-cmd --permanent --new-policy out
        sudo firewall-cmd --permanent --policy out --add-ingress-zone internal
        sudo firewall-cmd --permanent --policy out --add-egress-zone external
        sudo firewall-cmd --permanent --policy out --set-target ACCEPT
        sudo firewall-cmd --reload
    """)
    hosts().take_photos(0.3)
    hosts().shell(CURL)
    assert figures()["relayed"] == before + 1


def check_it_stops_without_a_trace():
    router().shell("sudo systemctl stop flower-gateway")
    assert "flower" not in run(*ROUTER, "nft", "list tables")
    assert_flowerctl_is_gone()
