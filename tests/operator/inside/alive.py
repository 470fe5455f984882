# SPDX-License-Identifier: GPL-2.0-only
"""Programs with their default timeouts outlast a rival, on GEO with 2 Mbit/s up and 10 down."""

import contextlib
import functools
import shutil
import time

from .receiver import ADDRESS, ENTER, Receiver
from .system import System
from .tools import PATIENCE_S, run, running, status, wait_for
from .traffic import client, counting

LINK_BPS = {"send": 2e6, "receive": 10e6}
# The timeouts are of a minute.
RIVAL_S = 150
FILL_S = 30
NGINX_PORT, APACHE_PORT = 80, 81
SSH = "ssh -o ServerAliveInterval=15"
RSYNC = f"rsync -a -e '{SSH}' photos/ backup.example.org:photos/"
NGINX = "user root; pid /run/{0}.pid; events {{}} http {{ server {{ root /home/alice/photos; }} }}"
# Apache's own defaults, which are stricter than Debian's.
APACHE = f"""
    ServerName backup.example.org
    Listen {APACHE_PORT}
    ErrorLog /tmp/apache.log
    PidFile /run/apache.pid
    User vault
    Group vault
    DocumentRoot /home/vault
    DavLockDB /home/vault/locks
    <Location />
        Dav On
    </Location>
"""
APACHE_MODULES = ("mpm_event", "authz_core", "reqtimeout", "dav", "dav_fs")
servers = contextlib.ExitStack()


@functools.cache
def system():
    debian = System("alive")
    debian.install_flowerctl("usr/local/bin")
    for end in ("near", "far"):
        debian.write(f"/etc/{end}.conf", NGINX.format(end))
    load = "LoadModule {0}_module /usr/lib/apache2/modules/mod_{0}.so\n"
    debian.write("/etc/apache.conf", "".join(map(load.format, APACHE_MODULES)) + APACHE)

    # Linux's default buffers, as real hosts have them.
    for host in ((), ENTER):
        run(*host, "sysctl", "net.ipv4.tcp_wmem=4096 16384 4194304")
        run(*host, "sysctl", "net.ipv4.tcp_rmem=4096 131072 6291456")
    far_end = Receiver(debian, servers)
    far_end.serve_ssh()
    far_end.serve(NGINX_PORT, *nginx("far"))
    far_end.serve(APACHE_PORT, "apache2", "-f", "/etc/apache.conf", "-DFOREGROUND")
    return debian


def nginx(end):
    settings = "daemon off; master_process off; error_log stderr info;"
    return ("nginx", "-c", f"/etc/{end}.conf", "-g", settings)


def job(script, *options):
    return (*system().as_alice, "sudo", "flowerctl", "run", *options, "sh", "-ec", script)


def backgrounds_bytes(way):
    rows = status("--interval", "100ms")
    return sum((row if way == "send" else row["receive"])["bytes"] for row in rows)


def rival_keeps(way, seconds):
    """Its part of the link, in per cent, once it has had time to fill the link."""
    time.sleep(FILL_S)
    before = backgrounds_bytes(way)
    with counting() as passed:
        time.sleep(seconds - FILL_S)
    ours = backgrounds_bytes(way) - before
    # What the sender's device counts includes what the link then drops.
    link_bytes = passed["seconds"] * LINK_BPS[way] / 8
    kept = 100 * (min(passed[way], link_bytes) - ours * 1500 / 1448) / link_bytes
    print(f"{way}: ours {ours / passed['seconds']:.0f} B/s, the rival {kept:.1f} %", flush=True)
    return kept


@contextlib.contextmanager
def outlasting(way, *commands, rival_first=False, seconds=RIVAL_S, kept=97):
    """The block runs at the rival's end.  Each command must still run then, and succeed later."""
    with contextlib.ExitStack() as jobs:
        with contextlib.ExitStack() as rival:
            if rival_first:
                rival.enter_context(running(*client(way)))
                time.sleep(FILL_S)
            processes = [jobs.enter_context(running(*command)) for command in commands]
            wait_for(lambda: backgrounds_bytes(way) > 20e3)
            if not rival_first:
                time.sleep(15)
                rival.enter_context(running(*client(way)))
            share = rival_keeps(way, seconds)
            assert all(process.poll() is None for process in processes)
            yield
        assert [process.wait(PATIENCE_S) for process in processes] == [0] * len(processes)
    assert share >= kept


def assert_outlasts(way, script, *options, **how):
    with outlasting(way, job(script, *options), **how):
        pass


def fetch(port, path="roll"):
    return f"curl -fsS http://{ADDRESS}:{port}/{path} | cmp - photos/roll"


def check_ssh_with_keepalives():
    system().take_photos(6)
    assert_outlasts("send", RSYNC)
    assert system().photos_arrived()


def check_ssh_that_starts_beside_the_rival_under_a_cap():
    system().take_photos(2)
    assert_outlasts("send", RSYNC, "--max-rate", "500kbit", rival_first=True)
    assert system().photos_arrived()


def check_our_nginx_keeps_its_client():
    """Here it is our own program that waits to write."""
    system().take_photos(10)
    server = (*system().chroot, "flowerctl", "run", *nginx("near"))
    get = "curl -fsS --retry-connrefused --retry 9 http://10.0.1.1/roll | cmp - photos/roll"
    with running(*server), outlasting("send", (*ENTER, *system().as_alice, "sh", "-ec", get)):
        pass


def check_apache_sees_its_least_speed():
    """Apache goes by the mean since the request began, so these begin beside the rival."""
    system().take_photos(1.2)
    put = f"curl -fsS -H Expect: -T photos/roll -o /dev/null http://{ADDRESS}:{APACHE_PORT}/put"
    with outlasting("send", *(job(f"{put}{n}") for n in range(12)), rival_first=True, kept=90):
        pass
    for number in range(12):
        run(*system().chroot, "cmp", "/home/alice/photos/roll", f"/home/vault/put{number}")


def check_a_download_from_nginx():
    """A third of 4 MiB a minute, which is more than this guest's smaller buffers may need."""
    system().take_photos(40)
    with outlasting("receive", job(fetch(NGINX_PORT))):
        (row,) = status("--interval", "60s")
        assert row["receive"]["rate_bps"] / 8 * 60 > 1.05 * (4 << 20) / 3
        assert row["receive"]["limit"] == "yielding" and row["receive"]["keeps_alive"]
        assert "does not time out" in run("flowerctl", "status")


def check_a_download_from_apache_under_a_cap():
    system().take_photos(12)
    shutil.copy(system().root / "home/alice/photos/roll", system().root / "home/vault/roll")
    assert_outlasts("receive", fetch(APACHE_PORT), "--max-rate", "3Mbit")
