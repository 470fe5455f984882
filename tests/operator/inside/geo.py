# SPDX-License-Identifier: GPL-2.0-only
"""Real programs beside CUBIC on the GEO dumbbell, briefly.  table.py does it at length."""

import contextlib
import functools
import json
import os
import re
import time
from pathlib import Path

from tests.selftests.lib.link import add_host_behind
from tests.selftests.lib.netns import NamedNetns

from .manual import recipes
from .receiver import ADDRESS, LINK_BPS, RIVAL_PORT, SINK_PORT, Receiver, flood
from .system import System
from .tools import PATIENCE_S, doctor, finding_of, run, running, status, wait_for

WEBDAV_PORT = 8080
RSYNC = ("rsync", "-a", "photos/", "backup.example.org:photos/")
RCLONE = (
    *("rclone", "--quiet", "copy", "--no-check-dest", "photos"),
    *(":webdav:copies", "--webdav-url", f"http://backup.example.org:{WEBDAV_PORT}"),
)
# Seconds: for flower to fill the link, for CUBIC's slow start, and to measure.
FILL_S, SETTLE_S, MEASURE_S = 8, 12, 6
# Where HyStart ends slow start early, CUBIC needs this long to fill the link.
CUBIC_FILL_S = 30
# After an alarm, flower leaves part of the link free for this long.
HEADROOM_S = 45

CLIENT = ("nsenter", "--net=/run/netns/client")
TUNNEL_ADDRESS = "10.8.0.2"
RELAY_PORT = 3128
INTERCEPT = f"""
    table ip modem {{
        chain relay {{
            type nat hook prerouting priority -100
            iif lan meta l4proto tcp redirect to {RELAY_PORT}
        }}
        chain rest {{
            type nat hook postrouting priority 100
            ip saddr 10.9.0.1 masquerade
        }}
    }}
"""
# The testbed looks for its queue under this handle.  Sizes leave out Ethernet's header.
CAKE = f"""qdisc delete dev link root
qdisc add dev link root handle 10: stab overhead -14 cake bandwidth {LINK_BPS} diffserv3 satellite
"""
servers = contextlib.ExitStack()


@functools.cache
def system():
    debian = System("geo")
    debian.install_flowerctl("usr/local/bin")
    return debian


@functools.cache
def receiver():
    far_end = Receiver(system(), servers)
    far_end.serve_ssh()
    far_end.serve_sink(RIVAL_PORT)
    far_end.serve_sink(SINK_PORT)
    webdav = ("rclone", "--quiet", "serve", "webdav", "--addr", f":{WEBDAV_PORT}", "/home/vault")
    far_end.serve(WEBDAV_PORT, "HOME=/root", *webdav)
    return far_end


def rival():
    return running(*system().chroot, *flood(RIVAL_PORT))


def measure(what, after_s=SETTLE_S, seconds=MEASURE_S):
    """Shares of the link in per cent, and what a ping waits beyond the empty path's 600 ms."""
    time.sleep(after_s)
    with running("ping", "-nq", "-i0.2", f"-w{seconds}", ADDRESS) as ping:
        figures = receiver().shares(seconds)
        mean_ms = float(re.search(r"= [\d.]+/([\d.]+)/", ping.stdout.read())[1])
    figures["delay_ms"] = round(mean_ms - 600)
    print(
        "{}: backup {backup} %, CUBIC {rival} %, {delay_ms} ms".format(what, **figures), flush=True
    )
    return figures


def measure_once_cubic_has_the_link(what):
    wait_for(lambda: receiver().shares(2)["rival"] > 90, CUBIC_FILL_S)
    return measure(what, after_s=0)


def limits():
    return [flow["limit"] for flow in status("--interval", "1s")]


def sent_bytes():
    (counts,) = re.findall(r"eth0:(.*)", Path("/proc/net/dev").read_text())
    return int(counts.split()[8])


def wait_for_data():
    """Logging in over ssh takes 15 round trips."""
    before = sent_bytes()
    wait_for(lambda: sent_bytes() > before + 50e3)


@contextlib.contextmanager
def backup(*commands):
    """Each must last through the block, and then deliver what it was given."""
    receiver()
    prefix = (*system().as_alice, "sudo", "flowerctl", "run")
    with contextlib.ExitStack() as stack:
        processes = [stack.enter_context(running(*prefix, *command)) for command in commands]
        yield
        assert all(process.poll() is None for process in processes)
        assert all(process.wait(PATIENCE_S) == 0 for process in processes)
    for command in commands:
        assert system().photos_arrived("photos" if command is RSYNC else "copies")


@contextlib.contextmanager
def endless_backup(command):
    """It outlasts any wait for CUBIC.  The checks with CAKE see the same commands to their end."""
    receiver()
    system().take_photos(0)
    os.truncate(system().root / "home/alice/photos/roll", 10**9)
    with running(*system().as_alice, "sudo", "flowerctl", "run", *command) as process:
        try:
            yield
            assert process.poll() is None
        finally:
            process.terminate()
            process.wait(PATIENCE_S)
            run("ss", "--kill", "--tcp", "dst", ADDRESS)


def assert_yields(command):
    with endless_backup(command):
        wait_for_data()
        wait_for(lambda: receiver().shares(2)["backup"] > 95, HEADROOM_S + CUBIC_FILL_S)
        alone = measure(f"{command[0]} alone", after_s=0)
        assert limits() == ["link"]
        with rival():
            beside = measure_once_cubic_has_the_link(f"{command[0]} beside CUBIC")
            assert limits() == ["yielding"]
    assert alone["backup"] > 85 and alone["unmarked"] == 0 and alone["delay_ms"] < 30
    assert beside["backup"] < 10 and beside["rival"] > 80


def check_rsync_over_ssh_yields():
    assert_yields(RSYNC)


def check_rclone_yields():
    assert_yields(RCLONE)


def backup_from_client(address):
    sender = (*system().chroot, *flood(SINK_PORT, address=address))
    return running(*CLIENT, "flowerctl", "run", *sender)


def beside_cubic_from_client(what, address, how=measure):
    """The shares, and what the doctor says of a proxy."""
    with backup_from_client(address):
        wait_for_data()
        time.sleep(FILL_S / 2)
        with rival():
            return how(what), finding_of("proxy", doctor(prefix=CLIENT))


def become_a_modem():
    """The sender's namespace does, for a client behind it."""
    add_host_behind(NamedNetns("sender"), NamedNetns("client"), "10.9.0")
    run(*system().chroot, "nft", INTERCEPT)


def check_a_split_tcp_proxy_defeats_it():
    become_a_modem()
    onward = f"TCP:{ADDRESS}:{SINK_PORT},linger=0"
    with running(*system().chroot, "socat", "-b", "65536", f"TCP-LISTEN:{RELAY_PORT}", onward):
        time.sleep(1)
        shares, finding = beside_cubic_from_client("through a proxy", ADDRESS)
    assert shares["backup"] > 30
    assert not finding["ok"] and "WireGuard" in finding["fix"]


def check_the_doctor_finds_the_proxy_beforehand():
    with running(*system().chroot, "socat", f"TCP-LISTEN:{RELAY_PORT}", "/dev/null"):
        time.sleep(1)
        finding = finding_of("proxy", doctor("--peer", f"{ADDRESS}:22", prefix=CLIENT))
    assert "a proxy splits the connection" in finding["finding"]


def join_tunnel(prefix, address, key, peer_key, *peer_options):
    peer = run(*prefix, "wg", "pubkey", input=peer_key).strip()
    settings = ("listen-port", 51820, "private-key", "/dev/stdin", "peer", peer, *peer_options)
    run(*prefix, "ip", "link", "add", "wg0", "up", "type", "wireguard")
    run(*prefix, "wg", "set", "wg0", *settings, "allowed-ips", "10.8.0.0/24", input=key)
    run(*prefix, "ip", "address", "add", f"{address}/24", "dev", "wg0")


def open_tunnel():
    keys = [run(*system().chroot, "wg", "genkey") for _ in range(2)]
    join_tunnel(receiver().prefix, TUNNEL_ADDRESS, *keys)
    endpoint = ("endpoint", f"{ADDRESS}:51820")
    join_tunnel((*CLIENT, *system().chroot), "10.8.0.1", *reversed(keys), *endpoint)


def check_a_wireguard_tunnel_mends_it():
    open_tunnel()
    shares, finding = beside_cubic_from_client(
        "through a proxy, in WireGuard", TUNNEL_ADDRESS, measure_once_cubic_has_the_link
    )
    assert shares["backup"] < 10 and shares["rival"] > 80
    assert finding["ok"] and "ping takes" in finding["finding"]


def bytes_by_tin():
    (cake,) = json.loads(run("tc", "-n", "near", "-s", "-j", "qdisc", "show", "dev", "link"))
    return [tin["sent_bytes"] for tin in cake["tins"]]


def bulk_share(block):
    """The part of what is sent during `block` that CAKE puts last.

    Under CAKE the flows' shares swing for tens of seconds, so table.py judges those.
    """
    before = bytes_by_tin()
    with block:
        wait_for(lambda: sum(bytes_by_tin()) > sum(before) + 1e6)
    sent = [now - old for now, old in zip(bytes_by_tin(), before, strict=True)]
    return sent[0] / sum(sent)


def check_cake_sees_the_mark():
    run("tc", "-n", "near", "-batch", "-", input=CAKE)
    system().take_photos(5)
    assert bulk_share(backup(RSYNC, RCLONE)) > 0.99


def check_in_wireguard_cake_needs_the_tunnel_marked():
    """The client has the tunnel of an earlier check, and CAKE is still on the link."""
    enter = (*CLIENT, *system().chroot)
    shaper = ("dev", "lan", "root", "cake", "bandwidth", "100Mbit")

    def tunnel():
        peer = ("--peer", f"{TUNNEL_ADDRESS}:22")
        return finding_of("tunnels", doctor(*peer, prefix=enter))

    assert bulk_share(backup_from_client(TUNNEL_ADDRESS)) < 0.01
    assert not tunnel()["checked"]
    run(*enter, "tc", "qdisc", "add", *shaper)
    fix = tunnel()["fix"]
    run(*enter, "tc", "qdisc", "delete", *shaper[:3])

    (recipe,) = recipes("WireGuard and CAKE together")
    assert fix == recipe.strip().replace("\n", "; ")
    run(*enter, "sh", "-ec", recipe)
    assert tunnel()["ok"] and tunnel()["checked"]
    assert bulk_share(backup_from_client(TUNNEL_ADDRESS)) > 0.99
