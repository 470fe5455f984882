# SPDX-License-Identifier: GPL-2.0-only
"""A job's cap and figures, and adopting one, on a GEO link of 2 Mbit/s each way."""

import json
import os
import re
import shlex
import shutil
import signal
import subprocess
import time
from pathlib import Path

from .manual import recipes
from .receiver import ADDRESS6
from .tools import assert_flowerctl_is_gone, attempt, run, running, status, under_sudo, wait_for
from .traffic import WAYS, client, counting

RUN = ("flowerctl", "run")
SUMMARY = Path("/tmp/summary.json")
LINK_BPS = 2e6
ODD_NAME = 'a"\\\x1b[2J\n{é}'


def script(*commands, between="; "):
    return ("sh", "-c", between.join(shlex.join(map(str, words)) for words in commands))


def summary_of(*command):
    with counting() as passed:
        run(*RUN, f"--summary={SUMMARY}", *command)
    return json.loads(SUMMARY.read_text()), passed


def is_near(value, truth, share):
    return abs(value - truth) <= share * truth


def rate_over(seconds, way, *command):
    """From the job's first moment."""
    with counting() as passed, running(*command, start_new_session=True) as job:
        time.sleep(seconds)
        os.killpg(job.pid, signal.SIGKILL)
    # What a closed socket still holds must not reach into the next check.
    run("ss", "--kill", "--tcp", "state", "connected")
    time.sleep(3)
    return 8 * passed[way] / passed["seconds"]


def assert_capped(cap_bps, way, command, *options):
    share = rate_over(100, way, *RUN, "--max-rate", f"{cap_bps}bit", *options, *command) / cap_bps
    print(f"{way} at {cap_bps / 1e3:.0f} kbit/s: {share:.1%}", flush=True)
    assert is_near(share, 1, 0.05)


def check_the_cap_holds_one_connection():
    for way in WAYS:
        assert_capped(1_000_000, way, client(way))


def check_the_cap_holds_eight_together():
    for way in WAYS:
        assert_capped(500_000, way, client(way, 8, address=ADDRESS6))


def check_the_least_cap():
    for way in WAYS:
        assert_capped(50_000, way, client(way), "--only", way)
    # Spaced evenly, packets at these rates all wait for the receiver's timer.
    for cap_bps, connections in (55_000, 1), (200_000, 5):
        assert_capped(cap_bps, "send", client("send", connections), "--only", "send")


def check_the_cap_holds_with_another_controller():
    for way in WAYS:
        assert_capped(500_000, way, client(way, 2), "--cc", "ledbat")


def check_what_one_connection_leaves_goes_to_another():
    both = script(client("send", near=(100e3, 0)), client("send"), between=" & ")
    assert_capped(1_000_000, "send", both)


def check_the_cap_holds_short_connections():
    """Each is over within its first window, which nothing paces."""
    once = script(client("send", 20, 10_000))[2]
    assert_capped(200_000, "send", ("sh", "-c", f"while :; do {once}; sleep 7; done"))


def check_a_cap_that_is_far_too_low_loses_nothing():
    """Each socket is closed at once, and TCP has little patience with those."""
    _, passed = summary_of("--max-rate", "50kbit", *client("send", 100, 10_000))
    print(passed, flush=True)
    assert passed["send"] > 100 * (10_000 + 8 * 52) and passed["seconds"] > 100


def check_only_leaves_the_other_direction_uncapped():
    command = (*RUN, "--only", "send", "--max-rate", "200kbit", *client("receive"))
    assert rate_over(20, "receive", *command) > LINK_BPS / 2


def check_the_summary_counts_closed_connections():
    """The upload's program ends at once, and leaves its data to the kernel."""
    last = client("send", 1, 1_000_000, near=(0, 2_000_000))
    summary, passed = summary_of(*script(client("receive", 3, 500_000), last))
    print(summary, passed)
    assert (summary["version"], summary["name"], summary["exit_status"]) == (1, "sh", 0)
    assert abs(summary["time"] - time.time()) < 2
    assert 0 < passed["seconds"] - summary["elapsed_us"] / 1e6 < 2
    for way, payload in (("send", 1e6), ("receive", 1.5e6)):
        figures = summary[way]
        assert figures["bytes"] > payload and is_near(figures["bytes"], passed[way], 0.01)
        assert is_near(figures["rate_bps"], 8e6 * figures["bytes"] / summary["elapsed_us"], 0.001)


def report(**options):
    return json.loads(run("flowerctl", "status", "--json", **options))


def yielded_s(way):
    (job,) = report()["jobs"]
    return job[way]["yielding_us"] / 1e6


def check_the_summary_knows_how_long_it_yielded():
    for way in WAYS:
        wait_for(lambda: not report()["jobs"], 30)
        with running(*RUN, f"--summary={SUMMARY}", *client(way)) as job:
            time.sleep(38)
            alone_s = yielded_s(way)
            with running(*client(way)):
                time.sleep(30)  # for CUBIC to fill the link
                before_s = yielded_s(way)
                time.sleep(58)
                after_s = yielded_s(way)
                job.terminate()
                job.wait()
        summary = json.loads(SUMMARY.read_text())
        figures = summary[way]
        print(way, alone_s, before_s, after_s, figures)
        assert alone_s <= 0.05 * 40 and is_near(after_s - before_s, 60, 0.05)
        assert is_near(figures["yielding_share"] * summary["elapsed_us"] / 1e6, after_s, 0.05)
        assert 200e3 < figures["qdelay_us"] < figures["peak_qdelay_us"] < 650e3


def check_the_summary_for_people():
    result = attempt(*RUN, "--summary", *client("send", 1, 1_000_000))
    print(result.stderr)
    took, sent, received = result.stderr.splitlines()
    assert result.stdout == ""
    assert re.fullmatch(r"flowerctl: python3 took \d+\.\d s, with its controller as a module", took)
    assert re.match(r"flowerctl: sent 1\.0\d MB at \d\.\d\d Mbit/s, yielding .* queue of", sent)
    assert re.fullmatch(r"flowerctl: received 0\.0\d MB at 0\.0\d Mbit/s", received)


def check_with_a_summary_the_command_ends_as_it_would():
    prefix = (*RUN, f"--summary={SUMMARY}")
    result = attempt(*prefix, "sh", "-c", "cat; exit 42", input="in")
    assert (result.returncode, result.stdout, result.stderr) == (42, "in", "")
    assert json.loads(SUMMARY.read_text())["exit_status"] == 42
    assert attempt(*prefix, "no-such-command").returncode == 127
    for number in (signal.SIGINT, signal.SIGTERM):
        with running(*prefix, "sh", "-c", "echo; exec sleep 999") as command:
            command.stdout.readline()
            command.send_signal(number)
            assert command.wait() == -number
        assert json.loads(SUMMARY.read_text())["exit_status"] == 128 + number


def check_a_summary_that_cannot_be_written():
    result = attempt(*RUN, "--summary=/absent/file", "echo", "ran")
    assert (result.returncode, result.stdout) == (125, "") and "/absent/file" in result.stderr
    result = attempt(*RUN, "--summary=/dev/full", "true")
    assert result.returncode == 1 and "No space" in result.stderr
    # It is written as the caller of sudo.
    assert "denied" in attempt(*RUN, "--summary=/etc/summary", "true", env=under_sudo()).stderr


def read_metrics():
    """By the recipe, and if promtool finds no fault."""
    folder = Path("/var/lib/prometheus/node-exporter")
    folder.mkdir(parents=True)
    run("sh", "-ec", *recipes("Prometheus"))
    text = (folder / "flower.prom").read_text()
    run(Path(os.environ["DEBIAN_ROOT"], "usr/bin/promtool"), "check", "metrics", input=text)
    samples = (line.rsplit(" ", 1) for line in text.splitlines() if not line.startswith("#"))
    return {name: float(value) for name, value in samples}


def check_status_sums_by_job():
    wait_for(lambda: not report()["jobs"], 30)
    odd = shutil.copy("/usr/bin/env", f"/tmp/{ODD_NAME}")
    with running(*RUN, odd, *client("send", 3)), running(*RUN, *client("receive", 2, far=(2e5, 0))):
        time.sleep(20)
        first, second = report(), report(user="nobody")
        table = run("flowerctl", "status")
        metrics = read_metrics()
    print(table, metrics)

    name = ODD_NAME
    jobs = {job["name"]: job for job in first["jobs"]}
    assert {job: jobs[job]["connections"] for job in jobs} == {name: 3, "python3": 2}
    upload = jobs[name]
    own = [flow for flow in first["sockets"] if flow["job"] == upload["id"]]
    assert abs(upload["send"]["rate_bps"] - sum(flow["rate_bps"] for flow in own)) < 3
    assert is_near(upload["send"]["bytes"], 1.036 * sum(flow["bytes"] for flow in own), 0.06)

    (later,) = (job for job in second["jobs"] if job["id"] == upload["id"])
    assert 2 <= second["time"] - first["time"] < 3
    assert later["send"]["bytes"] > upload["send"]["bytes"]
    assert re.search(r'^a"\\\?\[2J\?\{\?\?\} +send +3 ', table, re.MULTILINE)
    labels = f'name="a\\"\\\\?[2J\\n{{é}}",id="{upload["id"]}"'
    assert metrics[f"flower_job_connections{{{labels}}}"] == 3
    assert metrics[f'flower_job_bytes_total{{{labels},direction="send"}}'] > later["send"]["bytes"]
    assert metrics["flower_connections"] == 5


def check_adopting_a_process_and_its_childrens_connections():
    now, later = script(client("send", 2))[2], script(client("receive"))[2]
    shell = ("sh", "-c", f"{now} & read go; {later}")
    with running(*shell, stdin=subprocess.PIPE, start_new_session=True) as process:
        try:
            time.sleep(15)
            assert status() == []
            said = run("flowerctl", "adopt", process.pid)
            assert "2 process(es), and 2 open TCP socket(s)" in said and "NOT controlled" in said
            assert "already" in attempt("flowerctl", "adopt", process.pid).stderr
            time.sleep(20)
            with running(*client("send")):
                time.sleep(30)
                adopted = json.loads(run("flowerctl", "status", "--json", "--interval", "20s"))
            process.stdin.write("\n")
            process.stdin.flush()
            time.sleep(5)
            (new,) = (flow for flow in status() if flow["receive"]["controlled"])
        finally:
            os.killpg(process.pid, signal.SIGKILL)

    (job,) = adopted["jobs"]
    print("adopted, beside CUBIC:", job)
    flows = [(flow["cc"], flow["marked"], flow["job"]) for flow in [*adopted["sockets"], new]]
    assert flows == [("flower", True, job["id"])] * 3
    assert job["send"]["rate_bps"] < 0.1 * LINK_BPS
    assert job["send"]["bytes"] > 2e6 and job["send"]["yielding_us"] > 40e6


def check_what_cannot_be_adopted():
    for reason, pid, user in (("No such process", 999999, "root"), ("sudo", os.getpid(), "nobody")):
        result = attempt("flowerctl", "adopt", pid, user=user)
        assert result.returncode == 1 and reason in result.stderr and result.stderr.count("\n") == 1


def check_the_cap_holds_on_a_short_path():
    """A packet a round trip is then more than each of eight may have.  The path stays short."""
    for router in ("near", "far"):
        run("tc", "-n", router, "-b", "-", input="qdisc change dev access root netem delay 10ms\n")
    for way in WAYS:
        for connections in (1, 8):
            assert_capped(1_000_000, way, client(way, connections))


def check_nothing_is_left_behind():
    assert_flowerctl_is_gone()
