# SPDX-License-Identifier: GPL-2.0-only
"""Caps, pauses, timetables and budgets of running jobs, on a GEO link of 2 Mbit/s each way."""

import contextlib
import json
import os
import shutil
import signal
import subprocess
import sys
import time
from pathlib import Path

from .jobs import LINK_BPS, RUN, is_near, script
from .receiver import ADDRESS, ADDRESS6
from .tools import assert_flowerctl_is_gone, attempt, run, running, status, wait_for
from .traffic import WAYS, client, counting

STATE = Path("/var/lib/flowerctl/0")
RELEASED = Path(__file__).parents[1] / "released"
# A download takes what its server needs so as not to time out.
PAUSED_BPS = {"send": 8e3, "receive": 0.1 * LINK_BPS}


def listing(*prefix):
    return json.loads(run(*prefix, "flowerctl", "list", "--json"))


def listed(name="night"):
    return next((job for job in listing()["jobs"] if job["name"] == name), None)


def kept(name="night"):
    return next((each for each in listing()["names"] if each["name"] == name), None)


def steer(*words):
    start = time.monotonic()
    said = run("flowerctl", *words)
    assert time.monotonic() - start < 2
    return said


@contextlib.contextmanager
def night(*command, **options):
    with running(*RUN, "--name", "night", *command, start_new_session=True, **options) as job:
        try:
            wait_for(listed)
            yield job
        finally:
            with contextlib.suppress(ProcessLookupError):
                os.killpg(job.pid, signal.SIGKILL)
    attempt("ss", "--kill", "--tcp", "state", "connected", "dport", "7000")
    wait_for(lambda: not listed(), 90)
    time.sleep(3)


def rates(after_s, seconds):
    time.sleep(after_s)
    with counting() as passed:
        time.sleep(seconds)
    found = {way: 8 * passed[way] / passed["seconds"] for way in WAYS}
    print({way: f"{rate / 1e3:.1f} kbit/s" for way, rate in found.items()}, flush=True)
    return found


def set_clock(when):
    run("date", "--set", when)


def check_a_cap_is_added_changed_and_lifted():
    for way in WAYS:
        with night(*client(way)):
            assert rates(20, 5)[way] > 0.9 * LINK_BPS
            assert "500 kbit/s up, 500 kbit/s down" in steer("set", "night", "--max-rate=500kbit")
            assert rates(1.3, 2)[way] < 650e3
            assert is_near(rates(5, 20)[way], 500e3, 0.05)
            steer("set", "--max-rate", "1Mbit", "night")
            assert is_near(rates(10, 20)[way], 1e6, 0.05)
            assert [listed()[way][key] for key in ("max_rate_bps", "held_by")] == [1e6, "max_rate"]
            steer("set", "night", "--max-rate", "off")
            assert rates(20, 10)[way] > 0.9 * LINK_BPS
            assert listed()[way]["max_rate_bps"] is None


def check_a_pause_and_its_end():
    for way in WAYS:
        with night(*client(way)):
            time.sleep(20)
            assert "paused" in steer("pause", "night")
            assert 0 < rates(70, 100)[way] < PAUSED_BPS[way]
            (row,) = status()
            assert (row if way == "send" else row["receive"])["limit"] == "paused"
            assert 'reason="pause"} 1' in run("flowerctl", "status", "--prometheus")
            steer("resume", "night")
            assert rates(40, 10)[way] > 0.9 * LINK_BPS


def check_each_direction_has_its_own_cap():
    both = script(*map(client, WAYS), between=" & ")
    with night("--max-rate", "200kbit:800kbit", *both):
        found = rates(20, 40)
    assert is_near(found["send"], 200e3, 0.05) and is_near(found["receive"], 800e3, 0.05)


def check_a_pause_holds_short_connections_udp_and_inner_jobs():
    flood = f"""if True:
        import socket, time
        sock = socket.socket(type=socket.SOCK_DGRAM)
        while sock.sendto(bytes(1200), ("{ADDRESS}", 9)): time.sleep(0.02)
    """
    asked = json.dumps({"way": "send", "bytes": 0, "far": [0, 0]}).encode().ljust(512)
    files = f"""if True:
        import select, socket
        while True:
            with socket.create_connection(("{ADDRESS}", 7000)) as sock:
                sock.sendall({asked} + bytes(12_000))
                sock.shutdown(socket.SHUT_WR)
                select.select([sock], [], [])
    """
    python = (sys.executable, "-ISc")
    for command in ((*python, files), (*python, flood), (*RUN, *client("send"))):
        with night(*command) as job:
            assert rates(10, 10)["send"] > 60e3
            steer("pause", "night")
            assert 0 < rates(70, 60)["send"] < 15e3 and job.poll() is None


def check_the_lan_is_left_out():
    for address, prefix in (ADDRESS, "10.0.3.0/24"), (ADDRESS6, "fd00:3::/64"):
        options = ("--max-rate", "100kbit", "--lan", f"auto, {prefix}")
        with night(*options, *client("send", address=address)):
            assert rates(20, 5)["send"] > 0.9 * LINK_BPS and listed()["send"]["bytes"] == 0
            steer("set", "night", "--lan", "off", "--lan", "auto")
            assert is_near(rates(10, 20)["send"], 100e3, 0.1)


def check_a_timetable_follows_the_clock():
    """To a process, waking from a suspend is such a leap of the clock."""
    zones = Path(os.environ["DEBIAN_ROOT"], "usr/share/zoneinfo")
    Path("/etc/localtime").unlink(missing_ok=True)
    shutil.copy(zones / "Europe/Paris", "/etc/localtime")
    set_clock("2027-03-28 01:59:30")  # the last minute before summer time
    table = "03:00,300kbit 08:00,pause 19:00,600kbit Mon-00:00,off"
    with night("--max-rate", table, "sleep", "inf", env={**os.environ, "TZ": "UTC-9"}):

        def holds(after_s=1.5):
            time.sleep(after_s)
            job = listed()
            return job["paused"] or job["send"]["max_rate_bps"]

        assert holds() == 600e3 and listed()["send"]["held_by"] == "timetable"
        assert holds(30) == 300e3
        for when, cap in ("28 08:00", True), ("28 07:00", 300e3), ("29 01:00", None):
            set_clock(f"2027-03-{when}")
            assert holds() == cap, when
        shutil.copy(zones / "Asia/Tokyo", "/etc/new")
        os.rename("/etc/new", "/etc/localtime")
        assert holds() is True


def check_a_budget_pauses_the_job_until_the_next_day():
    set_clock("2027-05-30 12:00")
    for way in WAYS:
        with counting() as passed, night("--budget", "20MB/day", *client(way), stderr=-1) as job:
            assert "has spent its budget of 20.00 MB" in job.stderr.readline()
            time.sleep(2)
            assert listed()["budget"] == {"bytes": 20e6, "period": "day", "left_bytes": 0}
        print(way, passed, flush=True)
        assert is_near(passed["send"] + passed["receive"], 20e6, 0.02)
        with night(*client(way)):
            assert listed()["send"]["held_by"] == "budget" and rates(30, 30)[way] < 20e3
            set_clock("tomorrow")
            assert rates(30, 5)[way] > 0.9 * LINK_BPS
        run("flowerctl", "set", "night", "--budget", "off")
        assert kept()["budget"] is None


def check_a_months_budget_counts_all_runs_of_its_name():
    def left_mb():
        return round(kept()["budget"]["left_bytes"] / 1e6)

    once = (*RUN, "--name", "night", *client("receive", 1, 930_000))
    set_clock("2027-07-30 12:00")
    run(*RUN, "--name", "night", "--budget", "10 MB/month", "true")
    with running(*once) as first, running(*once) as second:
        assert first.wait() == second.wait() == 0
    assert wait_for(lambda: not listed() and left_mb()) == 8
    for when, left in ("2027-07-31", 8), ("1999-01-01", 8), ("2027-08-01", 10):
        set_clock(when)
        assert left_mb() == left, when


def check_a_damaged_budget_stops_the_job_and_is_kept():
    (STATE / "night.budget").write_text("flowerctl budget 2\n")
    result = attempt(*RUN, "--name", "night", "echo", "ran")
    assert (result.returncode, result.stdout) == (125, "") and "--budget off" in result.stderr
    assert (STATE / "night.budget").read_text() == "flowerctl budget 2\n"
    assert kept()["last_run"]["exit_status"] == 125
    assert run(*RUN, "--name", "night", "--budget", "off", "echo", "ran") == "ran\n"


def check_the_first_stored_files_open():
    set_clock("2026-12-31 12:00")
    for path in RELEASED.iterdir():
        shutil.copy(path, STATE)
    found = kept("format-1")
    assert found["budget"] == {"bytes": 50e9, "period": "month", "left_bytes": 38e9}
    assert found["last_run"]["exit_status"] == 23 and found["last_success_time"] == 1798600000


def watchers():
    """Unlike the command's parent, they are outside the job."""
    pids = attempt("pgrep", "--exact", "-r", "R,S,D", "flowerctl").stdout.split()
    return [int(pid) for pid in pids if "flower-" not in Path(f"/proc/{pid}/cgroup").read_text()]


def check_a_watcher_that_dies_is_replaced():
    set_clock("2027-09-01 07:58")
    with night("--max-rate", "08:00,200kbit 20:00,pause", *client("send")):
        for _ in range(3):
            wait_for(lambda: len(watchers()) == 2, 5)
            os.kill(min(watchers()), signal.SIGKILL)
            time.sleep(0.5)
        assert is_near(rates(150, 20)["send"], 200e3, 0.05)

        run("kill", "-KILL", *watchers())
        assert is_near(rates(5, 20)["send"], 200e3, 0.05)
        assert "NOT WATCHED" in run("flowerctl", "status", user="nobody")
        assert "a new process does" in attempt("flowerctl", "list").stderr
        set_clock("21:00")
        wait_for(lambda: listed()["paused"], 5)


def check_a_pause_outlasts_its_watcher_and_can_still_be_ended():
    with night(*client("send")):
        steer("pause", "night")
        run("kill", "-KILL", *watchers())
        assert rates(60, 30)["send"] < PAUSED_BPS["send"] and not listed()["watched"]
        steer("resume", "night")
        assert rates(30, 5)["send"] > 0.9 * LINK_BPS and listed()["watched"]


def check_an_adopted_process_is_steered():
    for way in WAYS:
        with running(*client(way)) as process:
            time.sleep(15)
            result = attempt("flowerctl", "adopt", "--name", "night", process.pid)
            assert result.returncode == (way == "receive") == ("not give way" in result.stderr)
            steer("set", "night", "--max-rate", "400kbit")
            # The window that it has offered cannot be taken back.
            assert is_near(rates(40, 30)[way], 400e3, 0.1)
            steer("set", "night", "--max-rate", "off")
            assert rates(40, 10)[way] > 0.8 * LINK_BPS
        wait_for(lambda: not listed(), 60)


def check_a_detached_job_is_an_ordinary_one():
    for way in WAYS:
        with night("--max-rate", "100kbit", *client(way)):
            time.sleep(10)
            assert "detached" in steer("detach", "night")
            assert rates(40, 10)[way] > 0.9 * LINK_BPS
            (row,) = status()
            assert not row["marked"] and not row["receive"]["controlled"]
            assert way == "receive" or row["cc"] == "cubic"


def check_a_capped_job_of_another_controller_shows():
    with night("--cc", "cubic", "--max-rate", "500kbit", *client("send")):
        time.sleep(20)
        (row,) = status("--interval", "10")
    assert row["limit"] == "max_rate" and is_near(row["rate_bps"], 500e3, 0.1)


def check_the_outcome_is_kept():
    def metrics():
        text = run("flowerctl", "status", "--prometheus", "--interval=0.1")
        samples = (line.split('{name="né",uid="0"} ') for line in text.splitlines())
        return {pair[0]: float(pair[1]) for pair in samples if pair[1:]}

    for exit_status in (0, 23):
        time.sleep(5)
        assert attempt(*RUN, "--name", "né", "sh", "-c", f"exit {exit_status}").returncode == (
            exit_status
        )
        time.sleep(1)
        found = metrics()
        assert found["flower_last_run_exit_status"] == exit_status
        ended, succeeded = (found[f"flower_last_{x}_timestamp_seconds"] for x in ("run", "success"))
        assert abs(ended - time.time()) < 3 and (succeeded == ended) == (exit_status == 0)


def check_names():
    with running(*RUN, "sleep", "99"), running(*RUN, "sleep", "99", stdin=subprocess.DEVNULL):
        first, _ = wait_for(lambda: len(jobs := listing()["jobs"]) == 2 and jobs)
        assert steer("pause", first["id"]).count("paused") == 1
        assert steer("pause", "sleep").count("paused") == 2
    result = attempt("flowerctl", "pause", "absent")
    assert result.returncode == 1 and "no job 'absent'" in result.stderr


def check_nothing_is_left_behind():
    assert_flowerctl_is_gone()
