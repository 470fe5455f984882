# SPDX-License-Identifier: GPL-2.0-only
"""Jobs within jobs, jobs that end oddly, and --summary, on a GEO link of 2 Mbit/s each way."""

import json
import os
import pty
import signal
import socket
import subprocess
import sys
import time
from pathlib import Path

from .jobs import RUN, SUMMARY, is_near, rate_over, report, script
from .receiver import ADDRESS
from .tools import CGROUPS, attempt, leftovers, run, running, status, wait_for
from .traffic import WAYS, client

SUMMED = (*RUN, f"--summary={SUMMARY}")
READY = ("sh", "-c", "echo $$; exec sleep 999")
SO_MAX_PACING_RATE = 47
UNIT = CGROUPS / "backup.service"
# Prints a line for each signal, and ends with its input.
COUNTER = """
import os, signal, sys
for number in signal.SIGINT, signal.SIGALRM:
    signal.signal(number, lambda number, _: os.write(1, b"%d\\n" % number))
print(flush=True)
sys.stdin.read()
"""


def capped(rate):
    return (*RUN, "--max-rate", rate)


def state_of(pid):
    return Path(f"/proc/{pid}/stat").read_text().rpartition(") ")[2][0]


def check_a_killed_janitor_leaves_nothing_after_the_next_command():
    with running(*RUN, *READY) as job:
        job.stdout.readline()
        run("pkill", "--exact", "flowerctl")
        run("flowerctl", "status", "--interval", "100ms")
        assert len(leftovers()) == 1, "its job is still running"
    assert len(leftovers()) == 1
    (CGROUPS / "flower-backup").mkdir()
    run("flowerctl", "status", "--interval", "100ms")
    assert leftovers() == [CGROUPS / "flower-backup"], "that one is someone else's"
    (CGROUPS / "flower-backup").rmdir()


def check_a_jobs_own_cgroups_go_with_it():
    run(*RUN, "sh", "-c", f'mkdir -p "{CGROUPS}$(cut -d: -f3 /proc/self/cgroup)/a/b"')
    wait_for(lambda: not leftovers(), 10)


def check_bytes_a_second_are_bytes():
    for rate, rate_bps in ("100KBps", 800e3), ("50k", 409.6e3), ("0.5Mb/s", 500e3):
        assert is_near(rate_over(100, "send", *capped(rate), *client("send")), rate_bps, 0.05)


def check_an_inner_job_cannot_lift_the_policy():
    with running(*RUN, *RUN, "--only", "receive", *client("send")):
        (row,) = wait_for(status, 20)
    assert (row["cc"], row["marked"]) == ("flower", True)
    with running(*RUN, *RUN, "--only", "send", *client("receive")):
        assert wait_for(status, 20)[0]["receive"]["controlled"]


def check_of_nested_caps_the_tighter_holds_in_full():
    for way in WAYS:
        for prefix in (
            (*capped("500kbit"), *RUN),
            (*capped("500kbit"), *capped("1Mbit"), *RUN),
            (*capped("1Mbit"), *capped("500kbit")),
        ):
            assert is_near(rate_over(100, way, *prefix, *client(way)), 500e3, 0.05), (way, prefix)


def check_nested_jobs_count_each_byte_once():
    wait_for(lambda: not report()["jobs"], 30)
    inner = script(client("send", 1, 1_000_000), ("sleep", 20))
    with running(*SUMMED, *RUN, *inner) as job:
        time.sleep(15)
        sent = sorted(each["send"]["bytes"] for each in report()["jobs"])
        job.wait()
    assert sent[0] == 0 and is_near(sent[1], 1.036e6, 0.02)
    assert json.loads(SUMMARY.read_text())["send"]["bytes"] == sent[1]


def in_unit(invocation, *options):
    """As a unit whose commands attach with each of `options`, and then upload."""
    attaches = [("flowerctl", "attach", *each, UNIT.name) for each in options]
    commands = script(*attaches, client("send"), between=" && ")[2]
    enter = f"exec 2>>/tmp/journal; echo 0 >{UNIT}/cgroup.procs"
    return ("env", f"INVOCATION_ID={invocation}", "sh", "-c", f"{enter}; {commands}")


def check_a_second_attach_can_only_tighten():
    UNIT.mkdir()
    low, high = ("--max-rate", "300kbit"), ("--max-rate", "600kbit")
    runs = ((300e3, low, ()), (300e3, high, low, ("--only", "receive")), (600e3, high))
    for invocation, (cap_bps, *options) in enumerate(runs):
        assert is_near(rate_over(100, "send", *in_unit(invocation, *options)), cap_bps, 0.05)
    UNIT.rmdir()
    time.sleep(3)
    journal = Path("/tmp/journal").read_text()
    assert "moved" not in journal and journal.count(" took ") == len(runs), journal


def check_a_downloads_acks_do_not_use_up_the_uploads_cap():
    both = script(client("receive"), client("send"), between=" & ")
    with running(*capped("50kbit"), "--only", "send", *both, start_new_session=True) as job:
        time.sleep(20)
        rows = status("--interval", "60s")
        os.killpg(job.pid, signal.SIGKILL)
    assert is_near(sum(row["rate_bps"] for row in rows), 50e3 * 1448 / 1500, 0.1)
    assert sum(row["receive"]["rate_bps"] for row in rows) > 1.5e6


def check_a_programs_own_lower_pacing_limit_holds():
    client("send")
    for when in ("before", "after"):
        program = f"""if True:
            import json, socket
            sock = socket.socket()
            def limit(): sock.setsockopt({socket.SOL_SOCKET}, {SO_MAX_PACING_RATE}, 20_000)
            {"limit()" * (when == "before")}
            sock.connect(("{ADDRESS}", 7000))
            sock.sendall(json.dumps(dict(way="send", bytes=0, far=[0, 0])).encode().ljust(512))
            {"limit()" * (when == "after")}
            while True: sock.sendall(bytes(9999))
        """
        rate_bps = rate_over(60, "send", *capped("1Mbit"), sys.executable, "-ISc", program)
        assert 120e3 < rate_bps < 175e3, when


def check_a_blackout_is_called_a_stall():
    with running(*RUN, *client("send")):
        time.sleep(15)
        run("ip", "-n", "far", "route", "add", "blackhole", f"{ADDRESS}/32")
        try:
            time.sleep(43)
            table, (row,) = run("flowerctl", "status"), status()
        finally:
            run("ip", "-n", "far", "route", "delete", "blackhole", f"{ADDRESS}/32")
        assert table.count("stalled for 45 s") + table.count("stalled for 44 s") == 1, table
        assert row["limit"] == "stalled" and 45e6 < row["silence_us"] < 48e6
        wait_for(lambda: status()[0]["limit"] == "link", 120)


def check_a_summary_adds_to_a_log():
    log = Path("/tmp/log")
    for path in ("/dev/stdout", "-", log):
        log.write_text("earlier\n")
        run("sh", "-c", f"flowerctl run --summary={path} echo said >>{log}", cwd="/tmp")
        earlier, said, summary = log.read_text().splitlines()
        assert (earlier, said, json.loads(summary)["exit_status"]) == ("earlier", "said", 0)
    assert not Path("/tmp/-").exists()


def check_a_summary_tells_of_a_run_that_was_refused():
    for exit_status, *options in ((125, "--cc", "absent"), (2, "--max-rate", "1"), (2, "--odd")):
        run(*SUMMED, "true")
        assert attempt(*RUN, *options, f"--summary={SUMMARY}", "true").returncode == exit_status
        summary = json.loads(SUMMARY.read_text())
        assert (summary["name"], summary["exit_status"]) == ("true", exit_status)
    run(*SUMMED, "true")
    run(*SUMMED, "--help")
    assert json.loads(SUMMARY.read_text())["exit_status"] == 0


def check_with_a_summary_each_signal_comes_once():
    options = {"stdin": subprocess.PIPE, "start_new_session": True}
    with running(*SUMMED, sys.executable, "-ISc", COUNTER, **options) as job:
        job.stdout.readline()
        sent = [(os.killpg, signal.SIGINT), (os.kill, signal.SIGINT), (os.kill, signal.SIGALRM)]
        for send, number in sent:
            send(job.pid, number)
            time.sleep(1)
        assert job.communicate("")[0].split() == [str(int(number)) for _, number in sent]


def check_with_a_summary_the_command_stops_and_goes_on():
    with running(*SUMMED, *READY) as job:
        pid = int(job.stdout.readline())
        for number, state in (signal.SIGSTOP, "T"), (signal.SIGCONT, "S"):
            job.send_signal(number)
            time.sleep(1)
            assert state_of(pid) == state


def check_with_a_summary_a_hang_up_ends_the_command():
    pid, terminal = pty.fork()
    if not pid:
        os.execvp("flowerctl", [*SUMMED, *READY])
    os.read(terminal, 99)
    os.close(terminal)
    assert os.waitstatus_to_exitcode(os.waitpid(pid, 0)[1]) == -signal.SIGHUP
    assert json.loads(SUMMARY.read_text())["exit_status"] == 128 + signal.SIGHUP
