# SPDX-License-Identifier: GPL-2.0-only
"""flowerctl doctor: cause each fault, see it named, and where it can be, run the printed fix."""

import contextlib
import os
import shutil
import socket
from pathlib import Path

from .tools import CGROUPS, attempt, doctor, finding_of, is_loaded, run, running, sysctl

RELEASE = os.uname().release
TREE = Path("/lib/modules", RELEASE)
MODULE = TREE / "extra/tcp_flower.ko"


def problem(check, *options):
    """The words of the one problem that there is, and its fix."""
    (found,) = [finding for finding in doctor(*options) if not finding["ok"]]
    assert found["check"] == check
    return found["finding"], found["fix"]


def apply(fix):
    run("sh", "-c", fix.removeprefix("sudo "))


@contextlib.contextmanager
def module_replaced_by(other):
    shutil.move(MODULE, "/tmp/saved.ko")
    try:
        if other:
            shutil.copy(other, MODULE)
        run("depmod")
        yield
    finally:
        shutil.move("/tmp/saved.ko", MODULE)
        run("depmod")


def check_a_module_that_only_another_kernel_has():
    other = Path("/lib/modules/5.10.0-old")
    other.mkdir()
    shutil.copy(MODULE, other)
    run("depmod", other.name)
    with module_replaced_by(None):
        words, fix = problem("modules")
    assert f"for kernel 5.10.0-old, but this is {RELEASE}" in words and "dkms autoinstall" in fix


def check_a_module_built_for_another_kernel():
    with module_replaced_by(os.environ["MODULE_FOR_6_12"]):
        assert attempt("modprobe", "tcp_flower").returncode
        words, fix = problem("modules")
    assert "was built for kernel 6.12" in words and "dkms autoinstall" in fix


def check_a_module_that_is_not_loaded():
    words, fix = problem("modules")
    assert "not loaded" in words and not is_loaded("tcp_flower")
    apply(fix)
    assert all(finding["ok"] for finding in doctor())


def check_an_ordinary_user_gets_plain_text():
    with sysctl("net.ipv4.tcp_timestamps", "0"):
        result = attempt("flowerctl", "doctor", user="nobody")
    lines = result.stdout.splitlines()
    assert result.returncode == 1
    assert lines[0] == "ok       modules: flower is loaded as a module"
    assert lines[1].startswith("?        programs: ")
    assert lines[2].startswith("PROBLEM  timestamps: ")
    assert lines[3] == "         fix: sudo sysctl -w net.ipv4.tcp_timestamps=1"


def check_what_was_not_checked_is_not_called_ok():
    lines = run("flowerctl", "doctor").splitlines()
    unchecked = [line.split()[:2] for line in lines if "not checked" in line]
    assert unchecked == [["?", f"{name}:"] for name in ("buffers", "buffers", "queues", "proxy")]


def check_programs_that_the_kernel_refuses():
    """Without CAP_PERFMON the verifier is stricter."""
    strict = ("setpriv", "--bounding-set=-perfmon,-sys_admin")
    said = [each["finding"] for each in doctor(prefix=strict) if not each["ok"]]
    assert any(words.startswith("downloads cannot be controlled") for words in said), said
    assert "PROG LOAD LOG" in attempt(*strict, "flowerctl", "doctor", "--debug").stderr


def check_a_job_whose_downloads_cannot_be_controlled_does_not_run():
    """A program that is attached alone keeps others from its hook in all cgroups below."""
    with running("flowerctl", "run", "sh", "-c", "echo; exec sleep 999") as job:
        job.stdout.readline()
        program = run("bpftool", "prog", "show", "name", "flower_received").partition(":")[0]
        hook = (CGROUPS, "ingress", "id", program)
        run("bpftool", "cgroup", "attach", *hook)
    try:
        result = attempt("flowerctl", "run", "echo", "ran")
        assert (result.returncode, result.stdout) == (125, "") and "--only send" in result.stderr
        assert attempt("flowerctl", "run", "--only", "send", "echo", "ran").stdout == "ran\n"
    finally:
        run("bpftool", "cgroup", "detach", *hook)


def check_timestamps_off_here_and_at_the_peer():
    with socket.create_server(("127.0.0.1", 0)) as listener, socket.socket() as sock:
        sock.setsockopt(socket.IPPROTO_TCP, socket.TCP_CONGESTION, b"flower")
        with sysctl("net.ipv4.tcp_timestamps", "0"):
            sock.connect(listener.getsockname())
            apply(problem("timestamps")[1])
            words, fix = problem("timestamps")
    assert "connection to 127.0.0.1 has no TCP timestamps" in words and "on that peer" in fix


def check_buffers():
    link = ("--rate", "50 Mbit/s", "--rtt", "0.6S")
    with sysctl("net.ipv4.tcp_wmem", "4096 16384 4194304"):
        with sysctl("net.ipv4.tcp_rmem", "4096 131072 6291456"):
            assert all(finding["ok"] for finding in doctor("--rate", "10Mbps", "--rtt", "600ms"))
            send, receive = [finding for finding in doctor(*link) if not finding["ok"]]
            assert "send 28.0 Mbit/s at 600 ms, not 50 Mbit/s" in send["finding"]
            assert send["fix"] == "sudo sysctl -w net.ipv4.tcp_wmem='4096 16384 15000000'"
            apply(send["fix"])
            apply(receive["fix"])
            assert all(finding["ok"] for finding in doctor(*link))
        absurd = finding_of("buffers", doctor("--rate", "100Gbit", "--rtt", "10s"))
        assert "several connections" in absurd["fix"]


def check_a_peer_that_cannot_be_reached():
    assert "Connection refused" in problem("proxy", "--peer", "[::1]:9")[0]
    assert 'cannot find a"b' in problem("proxy", "--peer", 'a"b:22')[0]


def check_the_given_rtt_stands_in_for_ping():
    with socket.create_server(("127.0.0.1", 2222)), sysctl("net.ipv4.icmp_echo_ignore_all", "1"):
        peer = ("--peer", "127.0.0.1:2222")
        assert not finding_of("proxy", doctor(*peer))["checked"]
        assert "but --rtt is 5000 ms" in problem("proxy", *peer, "--rtt", "5s")[0]


def check_signatures_under_lockdown():
    """As Secure Boot leaves Debian's kernel.  It cannot be undone, so this comes last."""
    run("rmmod", "tcp_flower")
    run("mount", "-t", "securityfs", "none", "/sys/kernel/security")
    Path("/sys/kernel/security/lockdown").write_text("integrity")
    enrol = "sudo mokutil --import /var/lib/dkms/mok.pub; reboot"

    assert attempt("modprobe", "tcp_flower").returncode
    assert "unsigned module loading is restricted" in run("dmesg")
    words, fix = problem("modules")
    assert "unsigned" in words and "DKMS" in fix and enrol in fix

    key = ("/tmp/mok.key", "/tmp/mok.pub")
    request = ("openssl", "req", "-x509", "-nodes", "-subj", "/CN=A stranger", "-outform", "DER")
    run(*request, "-keyout", key[0], "-out", key[1])
    run(TREE / "build/scripts/sign-file", "sha256", *key, MODULE)
    assert attempt("modprobe", "tcp_flower").returncode
    words, fix = problem("modules")
    assert "'A stranger' is not among its keys" in words and fix.startswith(enrol)

    # Other distributions' kernels use this switch instead.
    run("umount", "/sys/kernel/security")
    Path("/sys/module/module/parameters/sig_enforce").write_text("1")
    assert "Key was rejected" in attempt("modprobe", "tcp_flower").stderr
    assert problem("modules") == (words, fix)

    with module_replaced_by(TREE / "kernel/net/ipv4/tcp_vegas.ko"):  # signed by Debian
        assert problem("modules")[1] == "sudo modprobe tcp_flower"
