# SPDX-License-Identifier: GPL-2.0-only
"""Steering under systemd and NetworkManager: a real backup, users, a service, a metered link."""

import contextlib
import json
import time

from .manual import recipes
from .steering import rates, set_clock
from .tools import PATIENCE_S, assert_flowerctl_is_gone, attempt, run, running, wait_for
from .unattended import PACKAGING, as_root, receiver, system

MANAGER = "[keyfile]\nunmanaged-devices=*,except:interface-name:modem\n"
MODEM = "type dummy ifname modem con-name modem ip4 10.7.0.1/24 gw4 10.7.0.2 ipv4.route-metric 9999"


def as_user(name):
    return (*system().as_root, "setpriv", f"--reuid={name}", f"--regid={name}", "--init-groups")


def jobs(user="root", command="list"):
    report = json.loads(run(*as_user(user), "flowerctl", command, "--json"))
    return {job["name"]: job for job in report["jobs"]}


def names(user="root"):
    report = json.loads(run(*as_user(user), "flowerctl", "list", "--json"))
    return {each["name"]: each for each in report["names"]}


@contextlib.contextmanager
def sleeper(user, name, *options):
    command = ("flowerctl", "run", "--name", name, *options, "sh", "-c", "read line; exit 3")
    with running(*as_user(user), *command, stdin=-1) as job:
        wait_for(lambda: name in jobs(user), 60)
        yield
        job.communicate("")
    wait_for(lambda: name not in jobs(), 60)


def check_a_backup_crosses_a_tariff_and_outlasts_a_pause():
    """By the guide's commands, through the socket.  ssh gives up after 45 s of silence."""
    start, steer = recipes("Timetables and pauses")
    receiver()
    system().boot_systemd()
    system().shell(*recipes("Without sudo"))
    system().shell("echo 'ServerAliveInterval 15' >>.ssh/config")
    system().take_photos(20)
    set_clock("2027-01-11 07:59:15")
    with running(*system().as_alice, "sh", "-ec", start) as backup:
        assert rates(30, 10)["send"] > 1.8e6
        assert 480e3 < rates(15, 20)["send"] < 520e3
        *before, resume = steer.splitlines()
        assert "paused until resume" in system().shell("\n".join(before))
        assert rates(0, 600)["send"] < 30e3 and backup.poll() is None
        system().shell(resume)
        assert 950e3 < rates(20, 10)["send"] < 1050e3
        assert backup.wait(PATIENCE_S) == 0
    assert system().photos_arrived()
    assert wait_for(lambda: names("alice"), 10)["night"]["last_run"]["exit_status"] == 0


def check_the_recipe_for_a_budget():
    system().take_photos(1)
    system().shell(*recipes("Budgets and metered links")[:1])
    wait_for(lambda: not jobs(), 60)
    budget = names("alice")["night"]["budget"]
    assert 1e6 < budget["bytes"] - budget["left_bytes"] < 1.15e6


def check_users_reach_only_their_own_jobs():
    with sleeper("alice", "hers"), sleeper("vault", "his"), sleeper("root", "system"):
        assert (set(jobs("alice")), set(jobs("vault"))) == ({"hers"}, {"his"})
        assert set(jobs("vault", "status")) == {"his", "system"}
        assert set(jobs()) == {"hers", "his", "system"} and not names("vault")
        for target in ("hers", jobs()["hers"]["id"], "system"):
            for words in ("pause",), ("detach",), ("set", "--budget", "1MB/day"):
                result = attempt(*as_user("vault"), "flowerctl", *words, target)
                assert result.returncode == 1 and "there is no job" in result.stderr, result
        assert not any(job["paused"] or job["budget"] or job["detached"] for job in jobs().values())
        run(*as_user("vault"), "flowerctl", "pause", "his")
        as_root("flowerctl", "pause", "hers")
        assert [name for name, job in sorted(jobs().items()) if job["paused"]] == ["hers", "his"]
    assert names("vault")["his"]["last_run"]["exit_status"] == 3


def check_a_users_watcher_is_replaced():
    with sleeper("alice", "hers", "--max-rate", "00:00,1M 12:00,2M"):
        time.sleep(2)
        as_root("systemctl", "kill", "--signal=KILL", "--kill-whom=main", "flowerctl@*")
        time.sleep(10)
        assert jobs("alice")["hers"]["watched"]


def check_a_service_is_steered_and_its_outcome_kept():
    unit = "[Service]\nExecStart=sh -c 'while [ ! -e /tmp/end ]; do sleep 1; done; exit 7'\n"
    system().write("/etc/systemd/system/sync.service", unit)
    drop_in = (PACKAGING / "background.conf").read_text()
    system().write("/etc/systemd/system/sync.service.d/background.conf", drop_in)
    as_root("systemctl", "start", "sync")
    as_root("flowerctl", "set", "sync", "--max-rate", "1Mbit:off", "--budget", "1GB/day")
    job = jobs()["sync.service"]
    assert (job["send"]["max_rate_bps"], job["receive"]["max_rate_bps"]) == (1e6, None)
    system().write("/tmp/end", "")
    assert wait_for(lambda: names()["sync.service"]["last_run"], 60)["exit_status"] == 7
    assert names()["sync.service"]["budget"]["bytes"] == 1e9


def call_the_link_metered(answer):
    as_root("nmcli", "connection", "modify", "modem", "connection.metered", answer)
    as_root("nmcli", "device", "reapply", "modem")


def check_a_metered_link_pauses_a_job():
    result = attempt(*system().as_alice, "flowerctl", "run", "--metered", "pause", "echo", "ran")
    assert (result.returncode, result.stdout) == (125, "") and "NetworkManager" in result.stderr

    system().write("/etc/NetworkManager/conf.d/test.conf", MANAGER)
    as_root("systemctl", "start", "NetworkManager")
    as_root("nmcli", "connection", "add", *MODEM.split(), "ipv6.method", "disabled")
    as_root("nmcli", "connection", "up", "modem")
    system().take_photos(40)
    with running(*system().as_alice, "sh", "-ec", recipes("Budgets and metered links")[1]):
        assert rates(30, 5)["send"] > 1.8e6
        call_the_link_metered("yes")
        assert wait_for(lambda: jobs()["rsync"]["send"]["held_by"], 10) == "metered"
        as_root("systemctl", "stop", "NetworkManager")
        assert rates(60, 30)["send"] < 30e3 and jobs()["rsync"]["paused"]
        as_root("systemctl", "start", "NetworkManager")
        as_root("nmcli", "connection", "up", "modem")
        call_the_link_metered("no")
        assert rates(40, 5)["send"] > 1.8e6
        as_root("pkill", "--exact", "rsync")


def check_nothing_is_left_behind():
    assert_flowerctl_is_gone()
