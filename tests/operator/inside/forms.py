# SPDX-License-Identifier: GPL-2.0-only
"""flower in BPF and as a module, on the loopback interface.  At first there is no module."""

import contextlib
import json
import os
import shutil
import socket
import subprocess
import sys
from pathlib import Path

from .doctor import MODULE
from .run import BACKGROUND, RUN, assert_refused, connecting, listen
from .tools import (
    CGROUPS,
    attempt,
    controller_of,
    doctor,
    finding_of,
    leftovers,
    run,
    running,
    status,
    sysctl,
)

ROOT = Path(__file__).parents[3]
LEDGER = "user.flower.ledger1"
SAVED = Path("/tmp/tcp_flower.ko")
DEFAULT = "net.ipv4.tcp_congestion_control"
TARGET = Path("/sys/module/tcp_flower/parameters/target_ms")
# Connects until its input ends, and prints each controller that it has not had before.
CHURN = """
import select, socket, sys
listener, seen = socket.create_server(("127.0.0.1", 0)), set()
while not select.select([0], [], [], 0)[0]:
    with socket.create_connection(listener.getsockname()) as sock, listener.accept()[0]:
        name = sock.getsockopt(socket.IPPROTO_TCP, socket.TCP_CONGESTION, 16).rstrip(b"\\0")
    if name not in seen:
        seen.add(name)
        print(name.decode(), flush=True)
"""


def registered():
    names = run("sysctl", "-n", "net.ipv4.tcp_available_congestion_control").split()
    return sorted(name for name in names if name.startswith("flower"))


def said_of_modules():
    return finding_of("modules", doctor())["finding"]


class Connection(contextlib.ExitStack):
    def __init__(self, choice=b"flower"):
        super().__init__()
        self.sender = self.enter_context(socket.socket())
        if choice:
            self.sender.setsockopt(socket.IPPROTO_TCP, socket.TCP_CONGESTION, choice)
        with listen("127.0.0.1") as listener:
            self.sender.connect(listener.getsockname())
            self.receiver = self.enter_context(listener.accept()[0])

    def row(self, prefix=()):
        """Of status, once more data has arrived intact."""
        for _ in range(20):
            data = os.urandom(2000)
            self.sender.sendall(data)
            assert self.receiver.recv(len(data), socket.MSG_WAITALL) == data
        port = self.sender.getsockname()[1]
        rows = status("--interval", "100ms", prefix=prefix)
        return next(row for row in rows if row["local_port"] == port)


@contextlib.contextmanager
def every_connection_of_a_job_gives_way():
    options = {"stdin": subprocess.PIPE, "stderr": subprocess.PIPE}
    with running(*RUN, sys.executable, "-ISc", CHURN, **options) as job:
        assert job.stdout.readline() == "flower\n"
        yield
        assert job.communicate("") in (("", ""), ("flower_spare\n", ""))


def check_the_doctor_says_what_will_run_and_loads_nothing():
    shutil.move(MODULE, SAVED)
    run("depmod")
    assert said_of_modules() == "tcp_flower is not installed, so flower will run in BPF"
    assert registered() == []


def check_without_btf_or_the_privilege_nothing_runs():
    # libbpf would also find the copy that comes with the headers.
    hide = 'for at in /sys/kernel/btf /lib/modules; do mount -t tmpfs x $at; done; exec "$@"'
    no_btf = ("unshare", "-m", "sh", "-ec", hide, "-")
    powerless = ("setpriv", "--bounding-set=-bpf,-sys_admin")
    for prefix, reason in (no_btf, "has no BTF"), (powerless, "outside a container"):
        assert_refused(f"{reason}: install flower-dkms", *prefix, *RUN)
        assert attempt(*prefix, "flowerctl", "load").returncode == 1
        finding = finding_of("modules", doctor(prefix=prefix))
        assert reason in finding["finding"] and "flower-dkms" in finding["fix"]
    assert "use sudo" in attempt("flowerctl", "load", user="nobody").stderr
    assert registered() == []


def check_two_commands_that_start_at_once():
    command = (*RUN, "--summary=/dev/stdout", "true")
    with running(*command) as one, running(*command) as other:
        for job in one, other:
            assert json.loads(job.stdout.read())["form"] == "bpf" and job.wait() == 0
    assert registered() == ["flower"] and said_of_modules() == "flower is loaded in BPF"
    assert connecting(RUN) == BACKGROUND
    assert_the_verifier_has_room()


def assert_the_verifier_has_room():
    count = "from tests.downloads.verifier import *; print(verified_instructions())"
    counts = json.loads(run(sys.executable, "-c", count, cwd=ROOT).replace("'", '"'))
    print(counts)
    assert counts["flower_control"] > 1000 and max(counts.values()) < 800_000


def check_programs_that_ask_for_flower_get_it():
    os.seteuid(65534)
    try:
        connection = Connection()
    finally:
        os.seteuid(0)
    with connection:
        assert (connection.row()["cc"], connection.row()["form"]) == ("flower", "bpf")
        assert connection.row(prefix=("setpriv", "--reuid=65534"))["form"] == "bpf"
        assert "flower (BPF)" in run("flowerctl", "status", "--interval", "100ms")
    with sysctl(DEFAULT, "flower"), Connection(None) as connection:
        assert controller_of(connection.sender) == "flower"
    route = ("local", "127.0.0.9", "dev", "lo", "table", "local", "congctl", "flower")
    run("ip", "route", "add", *route)
    with listen("127.0.0.9") as listener, socket.create_connection(listener.getsockname()) as sock:
        assert controller_of(sock) == "flower"
    run("ip", "route", "delete", *route)


def check_two_upgrades_at_once_while_flows_run():
    with Connection() as old, every_connection_of_a_job_gives_way():
        with running("flowerctl", "load", "--target", "25ms") as other:
            run("flowerctl", "load", "--target", "25ms")
            assert other.wait() == 0
        assert old.row()["form"] == "bpf"
    assert registered() == ["flower"]


def check_only_a_running_job_keeps_flower_loaded():
    with running(*RUN, "sh", "-c", "echo; exec sleep 999") as job:
        job.stdout.readline()
        assert "still need flower" in attempt("flowerctl", "unload").stderr
        ledger = os.getxattr(leftovers()[-1], LEDGER)
    (CGROUPS / "users").mkdir()
    os.setxattr(CGROUPS / "users", LEDGER, ledger)
    run("flowerctl", "unload")
    (CGROUPS / "users").rmdir()
    run("flowerctl", "load", "--target", "25ms")


def check_a_module_that_comes_later_takes_over():
    shutil.copy(SAVED, MODULE)
    run("depmod")
    assert "busy" in attempt("modprobe", "tcp_flower").stderr
    assert 'run "flowerctl load"' in run("dmesg") and "flowerctl load" in said_of_modules()

    with sysctl(DEFAULT, "flower"), Connection() as old, every_connection_of_a_job_gives_way():
        said = attempt(ROOT / "packaging/switch-modules", "load", "tcp_flower").stderr
        assert said == "flower is loaded as a module, with a target of 25 ms.\n"
        with Connection(None) as new:
            assert (old.row()["form"], new.row()["form"]) == ("bpf", "module")
    assert registered() == ["flower", "flower_paper"]
    assert "as a module" in attempt(*RUN, "--summary", "true").stderr
    run("flowerctl", "load", "--target", "7ms")
    assert TARGET.read_text() == "7\n"
    assert "rmmod" in attempt("flowerctl", "unload").stderr
