# SPDX-License-Identifier: GPL-2.0-only
"""A system that has the packages boots, and runs each recipe of docs/operators.md."""

import contextlib
import functools
import json
import os
import time

from . import installed
from .manual import SOON, recipes
from .receiver import ADDRESS, ADDRESS6, SINK_PORT, Receiver, flood
from .system import System
from .tools import attempt, run, running, status, wait_for

IDLE_CONNECTION = f"socat -u PIPE TCP:{ADDRESS}:{SINK_PORT},linger=0"
FLOOD = " ".join(flood(SINK_PORT))
SERVICE = f"""
[Service]
ExecStart=socat -u PIPE TCP:{ADDRESS}:{SINK_PORT},linger=0,tos=32
User=backup
NoNewPrivileges=yes
ProtectControlGroups=yes
ProtectSystem=strict
SystemCallFilter=@system-service
"""
CONTAINERS_CONF = """
[containers]
netns = "none"
[engine]
cgroup_manager = "cgroupfs"
events_logger = "none"
"""
servers = contextlib.ExitStack()


@functools.cache
def system():
    return System("packages", os.environ["LAYER"])


@functools.cache
def receiver():
    far_end = Receiver(system(), servers)
    far_end.serve_ssh()
    far_end.serve_sink(SINK_PORT)
    return far_end


def established():
    """The details of the one connection to the sink, once there is one."""
    return wait_for(lambda: run("ss", "-Hti", "--tos", "state", "established", "dport", SINK_PORT))


def is_background(details):
    return "flower" in details.split()


def controller_for(user, address=ADDRESS):
    connect = IDLE_CONNECTION.replace(ADDRESS, address)
    with running(*system().chroot, "setpriv", f"--reuid={user}", *connect.split()):
        return established().splitlines()[1].split()[0]


def check_the_modules_load_at_boot():
    installed.unload_all()
    receiver()
    system().boot_systemd()
    installed.assert_loaded_but_not_default()


def check_the_doctor_is_content():
    report = system().shell(recipes("Install")[1])
    assert "PROBLEM" not in report and "ping takes 60" in report
    assert report.count("not checked") == 1 and "routers" in report


def check_the_recipe_for_a_command():
    installed.assert_backup_works(system(), receiver())


def check_a_command_as_root_and_with_its_environment():
    as_root = "sudo flowerctl run --user root cat /etc/shadow /proc/self/cgroup"
    assert "/flower-" in system().shell(as_root)
    kept = "SSH_AUTH_SOCK=/a sudo --preserve-env=SSH_AUTH_SOCK flowerctl run printenv SSH_AUTH_SOCK"
    assert system().shell(kept) == "/a\n"


def check_iperf3_cannot_choose_otherwise():
    receiver().serve(5201, "iperf3", "--server", "--one-off")
    receiver().start_counting()
    iperf3 = f"iperf3 --client {ADDRESS} --time 9 --congestion cubic --tos 32"
    with running(*system().as_alice, "sudo", "flowerctl", "run", *iperf3.split()) as client:
        flows = wait_for(lambda: [row for row in status() if row["bytes"] > 20e3], 60)
        assert client.wait() == 0
    counts = receiver().counts()
    assert [flow["cc"] for flow in flows] == ["flower"]
    assert counts["backup"] > 50e3 and counts["unmarked"] == 0


def check_a_user_needs_no_sudo_once_it_is_allowed():
    assert attempt(*system().as_alice, "flowerctl", "run", "true").returncode == 125
    system().shell(*recipes("Without sudo"))
    capped = f"flowerctl run --max-rate 200kbit --summary=/dev/stdout timeout 40 {FLOOD}"
    summary = json.loads(system().shell(f"{capped} | cat"))
    assert 190e3 < summary["send"]["rate_bps"] < 215e3


def check_the_recipe_for_a_service():
    system().write("/etc/systemd/system/backup.service", SERVICE)
    system().shell("sudo systemctl start backup.service")
    try:
        assert not is_background(established())
        system().shell(*recipes("A systemd service"))
        assert is_background(established()) and "tos:0x4 " in established()

        system().write("/etc/systemd/system/backup.service", f"{SERVICE}Delegate=yes\n")
        system().shell("sudo systemctl daemon-reload; sudo systemctl restart backup.service")
        assert is_background(established())
    finally:
        system().shell("sudo systemctl stop backup.service")
    assert controller_for("root") == "cubic"


def check_the_recipe_for_a_system_timer():
    """Here and not in unattended.py, since restic does not get on in User-Mode Linux."""
    local = "restic --no-cache -r /home/vault/restic --password-file /home/alice/.restic"
    system().write("/home/alice/.restic", "secret\n")
    system().shell(f"sudo {local} init; sudo chown -R vault: /home/vault/restic")
    system().take_photos(1)
    receiver().start_counting()
    system().shell(recipes("A system timer")[0].replace(*SOON))
    wait_for(lambda: time.sleep(10) or "flowerctl: received" in system().journal("restic"))
    print(log := system().journal("restic"))
    assert "flowerctl: restic.service took" in log and "flowerctl: sent 1." in log
    assert "has moved" not in log and receiver().counts()["unmarked"] == 0
    system().shell(f"sudo {local} dump latest photos/roll | cmp - photos/roll")


def check_a_service_that_cannot_be_in_the_background_does_not_start():
    start = ("systemd-run", "--wait", "--unit=failing")
    attach = "--property=ExecStartPre=+flowerctl attach --cc absent failing.service"
    assert attempt(*system().as_root, *start, attach, "touch", "/ran").returncode
    assert not (system().root / "ran").exists()


def check_the_recipes_for_a_user_and_a_destination():
    table, user, destination = recipes("A user or a destination")
    other = "10.3.0.7"  # the receiver has all of 10.3.0.0/16
    system().shell(table + user + destination.replace("203.0.113.7", other))
    assert controller_for("backup") == "flower"
    assert controller_for("root", other) == "flower"
    assert controller_for("root") == "cubic"
    assert "congctl" not in run("ip", "route", "get", "10.0.1.9", "uid", "34")


def check_the_same_for_ipv6_with_a_route_that_expires():
    """As one from a router's advertisement does."""
    run("ip", "route", "replace", "::/0", "via", "fd00:1::fe", "expires", "1800")
    table, user, _ = recipes("A user or a destination")
    system().shell((table + user).replace("ip r", "ip -6 r"))
    assert controller_for("backup", f"[{ADDRESS6}]") == "flower"
    assert controller_for("root", f"[{ADDRESS6}]") == "cubic"


def check_the_recipe_for_a_container():
    system().write("/etc/containers/containers.conf", CONTAINERS_CONF)
    program = "busybox nc -l -p 9 -e busybox sleep 999 & busybox sleep 1; "
    program += "busybox nc 127.0.0.1 9 -e busybox sleep 999"
    system().write("/tmp/image/send", program)
    entry = json.dumps(["/bin/busybox", "sh", "/send"])
    system().shell(f"""
        sudo install -D /bin/busybox /tmp/image/bin/busybox
        sudo mkdir -p /var/lib/containers
        sudo mount -t tmpfs storage /var/lib/containers
        tar -cC /tmp/image . | sudo podman import --quiet --change 'CMD {entry}' - backup-image
    """)
    system().shell(*recipes("A container"))
    pid = int(wait_for(lambda: attempt(*system().as_root, "pgrep", "-f", "sh /send$").stdout))
    inside = (*system().as_root, "nsenter", "--net", "--target", pid)
    try:
        flows = wait_for(lambda: status("--interval", "0.5s", prefix=inside), 60)
        assert {flow["cc"] for flow in flows} == {"flower"}
    finally:
        run(*system().as_root, "kill", "-KILL", pid)
