# SPDX-License-Identifier: GPL-2.0-only
"""Under systemd: jobs without sudo, from cron and a user timer, and each way to escape."""

import contextlib
import functools
import json
import re
import shutil
from pathlib import Path

from .manual import SOON, recipes
from .receiver import ADDRESS, SSH_PORT, Receiver
from .system import System
from .tools import assert_flowerctl_is_gone, attempt, run, wait_for

PACKAGING = Path(__file__).parents[3] / "packaging"
SESSION = "export USER=alice XDG_RUNTIME_DIR=/run/user/$(id -u)\n"
MOVED = r"flowerctl: \S+\[\d+\] has moved to another cgroup, .* NOT in the background"
servers = contextlib.ExitStack()


@functools.cache
def system():
    debian = System("unattended")
    debian.install_flowerctl("usr/bin")
    for unit in PACKAGING.glob("flowerctl*"):
        shutil.copy(unit, debian.root / "usr/lib/systemd/system")
    return debian


@functools.cache
def receiver():
    far_end = Receiver(system(), servers)
    far_end.serve_ssh()
    return far_end


def as_root(*command):
    return run(*system().as_root, *command)


@contextlib.contextmanager
def marked_backup(megabytes):
    system().take_photos(megabytes)
    receiver().start_counting()
    yield
    counts = receiver().counts()
    assert counts["backup"] > megabytes * 1e6 and counts["unmarked"] == 0


def assert_refused(reason, *command):
    result = attempt(*system().as_alice, *command, "echo", "ran")
    assert (result.returncode, result.stdout) == (125, "") and reason in result.stderr, result


def check_a_user_needs_the_administrators_step():
    receiver()
    system().boot_systemd()
    assert_refused("systemctl enable --now flowerctl.socket", "flowerctl", "run")
    system().shell(*recipes("Without sudo"))
    cgroups = system().shell("setpriv --no-new-privs flowerctl run cat /proc/self/cgroup")
    assert "/flower-" in cgroups


def check_a_user_gains_nothing_else():
    assert_refused("only root may select 'vegas'", "flowerctl", "run", "--cc", "vegas")
    capped = ("sudo", "flowerctl", "run", "--max-rate", "1Mbit")
    lifted = ("flowerctl", "run", "--cc", "reno", "true")
    assert "'reno' is not used" in attempt(*system().as_alice, *capped, *lifted).stderr
    identity = "id; grep Cap /proc/self/status"
    assert system().shell(f"flowerctl run sh -c '{identity}'") == system().shell(identity)


def check_the_recipe_for_cron():
    system().write("/usr/sbin/sendmail", "#!/bin/sh\ncat >/tmp/part; mv /tmp/part /tmp/mail\n")
    (system().root / "usr/sbin/sendmail").chmod(0o755)
    with marked_backup(0.3):
        system().shell(recipes("cron")[0].replace("30 2", "* *"))
        as_root("systemctl", "start", "cron")
        wait_for((system().root / "tmp/mail").exists, 300)
        as_root("systemctl", "stop", "cron")
    assert system().photos_arrived()
    assert "flowerctl: sent 0.3" in (system().root / "tmp/mail").read_text()


def check_the_recipe_for_a_user_timer():
    linger, timer = recipes("A user timer")
    summary = system().root / "home/alice/photos.json"
    as_root("systemctl", "start", "systemd-user-sessions")
    system().shell(SESSION + linger)
    as_root("sh", "-c", "systemctl start user@$(id -u alice)")
    with marked_backup(0.4):
        system().shell(SESSION + timer.replace(*SOON))
        figures = json.loads(wait_for(lambda: summary.exists() and summary.read_text(), 300))
    assert system().photos_arrived()
    assert figures["exit_status"] == 0 and 0.4e6 < figures["send"]["bytes"] < 0.45e6


def check_a_scripts_child_that_escapes_is_named():
    for prefix, child in (
        (system().as_root, "systemd-run --quiet --scope sleep 3"),
        (system().as_root, "runuser -l alice -c 'sleep 3'"),
        # As a snap does it
        (system().as_alice, f"{SESSION} systemd-run --user --quiet --scope sleep 3"),
    ):
        result = attempt(*prefix, "flowerctl", "run", "--summary", "sh", "-ec", f"{child}; sleep 1")
        assert result.returncode == 0 and len(re.findall(MOVED, result.stderr)) == 1, result
        assert "1 of its processes left the background" in result.stderr
    assert system().shell("flowerctl run sh -c 'sleep 2 & setsid sleep 2; wait'") == ""


def check_a_service_that_escapes_is_named():
    for unit, *service in (
        ("pam", "--uid=alice", "--property=PAMName=login", "sleep", "8"),
        ("scope", "sh", "-c", "systemd-run --scope sleep 3; sleep 1"),
    ):
        attach = f"--property=ExecStartPre=+flowerctl attach {unit}.service"
        as_root("systemd-run", "--wait", f"--unit={unit}", attach, *service)
        wait_for(lambda unit=unit: "left the background" in system().journal(unit), 60)
        assert re.search(MOVED, system().journal(unit))


def check_sudo_and_root():
    system().write("/usr/local/sbin/nightly.sh", "#!/bin/sh\nexec flowerctl run id -un\n")
    (system().root / "usr/local/sbin/nightly.sh").chmod(0o755)
    ways = "sudo nightly.sh; sudo flowerctl run --user root id -un; sudo flowerctl run id -un"
    assert system().shell(ways).split() == ["root", "root", "alice"]


def check_the_drop_in_covers_a_units_own_first_command():
    connect = f"socat -u /dev/null TCP:{ADDRESS}:{SSH_PORT}"
    unit = f"[Service]\nType=oneshot\nSocketBindDeny=any\nExecStartPre={connect}\nExecStart=true\n"
    drop_in = (PACKAGING / "background.conf").read_text()
    system().write("/etc/systemd/system/early.service", unit)
    system().write("/etc/systemd/system/early.service.d/background.conf", drop_in)
    receiver().start_counting()
    as_root("systemctl", "start", "early")
    counts = receiver().counts()
    assert counts["backup"] > 0 and counts["unmarked"] == 0

    failing = drop_in.replace("attach", "attach --cc absent")
    system().write("/etc/systemd/system/early.service.d/background.conf", failing)
    as_root("systemctl", "daemon-reload")
    assert attempt(*system().as_root, "systemctl", "start", "early").returncode


def check_a_stopped_job_still_has_its_summary():
    command = ("flowerctl", "run", "--summary=/tmp/stopped.json", "sleep", "999")
    as_root("systemd-run", "--unit=stopped", *command)
    wait_for((system().root / "tmp/stopped.json").exists)
    as_root("systemctl", "stop", "stopped")
    assert json.loads((system().root / "tmp/stopped.json").read_text())["exit_status"] == 143


def check_nothing_is_left_behind():
    assert_flowerctl_is_gone()
