# SPDX-License-Identifier: GPL-2.0-only
"""scripts/guest and testbed.guest: what a command gets, and how a guest fails."""

import os
import pty
import signal
import subprocess
import time
from pathlib import Path

import pytest

from testbed.guest import ROOT, Guest, GuestError
from testbed.guest.boot import started
from testbed.guest.cache import cached

LAUNCHER = [ROOT / "scripts/guest", "--modules", "none"]
both_emulators = pytest.mark.parametrize("kernel", ["uml", "6.1"])


def processes_in_group(group):
    found = []
    for stat in Path("/proc").glob("[0-9]*/stat"):
        try:
            state, _, its_group = stat.read_text().rpartition(")")[2].split()[:3]
        except OSError:
            continue
        if int(its_group) == group and state != "Z":
            found.append(stat.parent.name)
    return found


@both_emulators
def test_output_status_and_files(kernel, tmp_path):
    (tmp_path / "input").write_text("from the host")
    out = tmp_path / "it's, odd"
    script = """
        cat input; printf '|%s' "$1"; echo complaint >/dev/stderr
        echo kept >"$FLOWER_OUT/kept"; echo lost >lost; rm input
        echo logged >/dev/kmsg; sleep 1000 & exit 7
    """
    options = ["--kernel", kernel, "--out", out, "--kernel-log", "log"]
    command = [*LAUNCHER, *options, "--", "sh", "-c", script, "sh", "$(a) 'b'\n"]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
    assert done.returncode == 7, done.stderr
    assert done.stdout == "from the host|$(a) 'b'\n"
    assert done.stderr.endswith("complaint\n")
    assert (out / "kept").read_text() == "kept\n"
    assert "logged" in (tmp_path / "log").read_text()
    assert {path.name for path in tmp_path.iterdir()} == {"input", "log", out.name}


def test_user_mode_linux_keeps_virtual_time():
    result = Guest(modules="none").run(["sh", "-c", "sleep 7200; cat /proc/uptime"], timeout_s=600)
    assert float(result.stdout.split()[0]) >= 7200


def test_a_failed_command_can_raise():
    with pytest.raises(GuestError, match=r"status 127(?s:.*)no-such-program"):
        Guest(modules="none").run(["no-such-program"], check=True)


@both_emulators
def test_a_crash_shows_the_kernel_log(kernel, tmp_path):
    (tmp_path / "Kbuild").write_text("obj-m += crash.o\n")
    (tmp_path / "crash.c").write_text(
        '#include <linux/module.h>\nMODULE_LICENSE("GPL");\n'
        'static int crash(void) { panic("on purpose"); }\nmodule_init(crash);\n'
    )
    with pytest.raises(GuestError, match=r"crashed(?s:.*)Kernel panic.*on purpose"):
        Guest(kernel=kernel, modules="none", module_dirs=[tmp_path]).run(["true"])


def test_a_hang_shows_the_kernel_log(monkeypatch):
    def jump_past_the_limit(_line):
        monkeypatch.setattr("testbed.guest.boot.monotonic", lambda: time.monotonic() + 1000)

    script = "echo last words >/dev/kmsg; echo ready; sleep infinity"
    with pytest.raises(GuestError, match=r"still running after 900 s(?s:.*)last words"):
        Guest(modules="none").run(["sh", "-c", script], timeout_s=900, on_line=jump_past_the_limit)


@pytest.mark.parametrize(
    ("kernel", "number"),
    [("uml", signal.SIGINT), ("uml", signal.SIGKILL), ("6.1", signal.SIGINT)],
)
def test_a_signal_leaves_no_process(kernel, number):
    command = [*LAUNCHER, "--kernel", kernel, "--", "sh", "-c", "echo ready; sleep infinity"]
    with subprocess.Popen(
        command,
        stdout=subprocess.PIPE,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as launcher:
        assert launcher.stdout.readline() == b"ready\n"
        group = int(subprocess.check_output(["pgrep", "--parent", str(launcher.pid)]))
        assert processes_in_group(group)
        assert os.getsid(group) == os.getsid(0), "nice(1) would not reach the guest"
        launcher.send_signal(number)
        launcher.stdout.read()
    deadline = time.monotonic() + 60
    while processes_in_group(group) and time.monotonic() < deadline:
        time.sleep(0.1)
    assert not processes_in_group(group)


def test_a_shell_gets_a_terminal():
    ours, theirs = pty.openpty()
    with subprocess.Popen(LAUNCHER, stdin=theirs, stdout=theirs) as launcher:
        os.close(theirs)
        seen = b""
        while b"guest" not in seen:  # the prompt
            seen += os.read(ours, 4096)
        os.write(ours, b"[ -t 0 ] && exit 42; exit 1\n")
        assert launcher.wait(600) == 42
    os.close(ours)


@pytest.mark.parametrize(
    ("options", "complaint"),
    [
        ({"kernel": "2.6"}, "no kernel '2.6'"),
        ({"cpus": 2}, "need a QEMU kernel"),
        ({"kernel": "6.1", "icount": 11}, "icount must be"),
        ({"memory_mb": 1}, "memory must be"),
        ({"seed": -1}, "seed must be"),
        ({"modules": "all"}, "modules must be"),
        ({"env": {"A B": ""}}, "cannot name"),
        ({"modules": "none", "module_dirs": [ROOT / "deps"]}, "no Kbuild"),
    ],
)
def test_bad_options_are_refused(options, complaint):
    with pytest.raises(GuestError, match=complaint):
        Guest(**options).run(["true"])


def test_an_interrupted_build_starts_afresh(tmp_path, monkeypatch):
    def interrupted(folder):
        (folder / "half").touch()
        raise KeyboardInterrupt

    monkeypatch.setenv("FLOWER_CACHE", str(tmp_path))
    with pytest.raises(KeyboardInterrupt):
        cached("thing", interrupted)
    cached("thing", lambda folder: (folder / "whole").touch())
    assert [path.name for path in cached("thing", interrupted).iterdir()] == ["whole"]


def test_an_interrupt_as_the_emulator_starts_still_kills_it(tmp_path, monkeypatch):
    processes, popen = [], subprocess.Popen

    def interrupted(*arguments, **options):
        processes.append(popen(*arguments, **options))
        signal.raise_signal(signal.SIGINT)
        return processes[0]

    monkeypatch.setattr(subprocess, "Popen", interrupted)
    with pytest.raises(KeyboardInterrupt), started(["/bin/sleep", "600"], tmp_path, False):
        pass
    assert processes[0].returncode == -signal.SIGKILL
