# SPDX-License-Identifier: GPL-2.0-only
"""Sweeps, the scorecard and the survey, and the ways in which a run can end badly."""

import contextlib
import os
import re
import signal
import statistics
import subprocess
import time
from pathlib import Path

import pytest
from dumbbell import LAUNCHER, SMALL_LINK, cli, last, made_up, run

from testbed import api
from testbed.guest import GuestError
from testbed.run.backends import Backend
from testbed.suites import score, survey

SMALL = ["--rate", "1Mbit", "--rtt", "40ms", "--flow", "reno"]
OWN_MODULE = """
#include <net/tcp.h>

static int window = 5;
module_param(window, int, 0644);

static void fixed_control(struct sock *sk, u32 ack, int flag, const struct rate_sample *rs)
{
	if (!window)
		panic("a window of nothing");
	tcp_snd_cwnd_set(tcp_sk(sk), window);
}

static struct tcp_congestion_ops fixed = {
	.name = "fixed",
	.cong_control = fixed_control,
	.ssthresh = tcp_reno_ssthresh,
	.undo_cwnd = tcp_reno_undo_cwnd,
};
module_driver(fixed, tcp_register_congestion_control, tcp_unregister_congestion_control);
MODULE_LICENSE("GPL");
"""


def stamps(folder):
    return {path.name: path.stat().st_mtime_ns for path in folder.glob("*.json")}


def descendants(pid):
    children = []
    for path in Path(f"/proc/{pid}/task").glob("*/children"):
        with contextlib.suppress(OSError):
            children += map(int, path.read_text().split())
    return children + [pid for child in children for pid in descendants(child)]


def name_of(pid):
    """None once the process has ended."""
    with contextlib.suppress(OSError):
        name, _, rest = Path(f"/proc/{pid}/stat").read_text().partition("(")[2].rpartition(") ")
        return None if rest.startswith("Z") else name


def wait_until(condition):
    deadline = time.monotonic() + 600
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.05)


def test_resume_runs_only_what_is_missing_cut_short_or_changed(tmp_path):
    def sweep(duration):
        text = f'duration = "{duration}"\nlink.preset = "dsl"\nflow = [{{cc = "reno"}}]'
        (tmp_path / "s.toml").write_text(text)
        return cli("run", "s.toml", "--repeats", 3, "-o", ".", cwd=tmp_path).stderr

    assert re.search(r"\[1/3, \d+:\d\d left\]", sweep("2s"))
    kept, removed, cut = sorted(tmp_path.glob("*.json"))
    before = stamps(tmp_path)
    removed.unlink()
    cut.write_text(cut.read_text()[:500])
    assert "2 to run, 1 already done" in sweep("2s")
    assert stamps(tmp_path)[kept.name] == before[kept.name]
    assert [result.data["seed"] for result in api.load_results([tmp_path])] == [1, 2, 3]
    assert "0 to run" in sweep("2s")
    (job,) = api.load(tmp_path / "s.toml").set({"duration": "3s"}).jobs(Backend())
    assert job.file_name == kept.name and not job.is_done(tmp_path)


def test_printed_commands_do_the_sweep(tmp_path):
    folder = "it's $(odd)"
    words = ["run", *SMALL, "--duration", "2s", "--sweep", "link.loss=0%,1%", "-o", folder]
    first, second = cli(*words, "--print-commands", cwd=tmp_path).stdout.splitlines()
    subprocess.run(["sh", "-c", second], cwd="/", check=True)
    assert [run.point["link.loss"] for run in api.load_results([tmp_path / folder])] == ["1%"]
    assert cli(*words, "--print-commands", cwd=tmp_path).stdout == f"{first}\n"


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGKILL], ids=["ctrl-c", "killed"])
def test_an_interrupt_keeps_results_and_leaves_no_process(number, tmp_path):
    sweep = ["--sweep", "setup.near=true,while :; do :; done"]
    command = [LAUNCHER, "run", *SMALL, "--duration", "2s", *sweep, "-j", "1", "-o", tmp_path]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True, process_group=0) as process:
        try:
            next(line for line in process.stderr if line.startswith("[1/2"))
            wait_until(lambda: "linux" in map(name_of, descendants(process.pid)))
            started = descendants(process.pid)
        finally:
            if number == signal.SIGINT:
                os.killpg(process.pid, number)
            else:
                process.kill()
        assert process.wait(600) in (128 + number, -number)
        wait_until(lambda: not any(map(name_of, started)))
        assert "Traceback" not in process.stderr.read()
    assert len(api.load_results([tmp_path])) == len(list(tmp_path.iterdir())) == 1


def test_a_run_ends_at_its_timeout(tmp_path):
    hang = "setup.near=while :; do :; done"
    done = cli("run", *SMALL, "--set", hang, "--timeout", "1s", cwd=tmp_path, status=1)
    assert re.search("still running after 1 s(?s:.*)its kernel log", done.stderr)


def test_a_hung_guest_shows_its_kernel_log(monkeypatch):
    """Its time is up once it has hung, however long a busy machine takes to get there."""

    def jump_past_the_limit(_line):
        monkeypatch.setattr("testbed.guest.boot.monotonic", lambda: time.monotonic() + 1000)

    # The sleep lets the word out: virtual time stands still for a program that spins.
    hang = {"near": "echo stuck here >/dev/kmsg; echo ready; sleep 1; while :; do :; done"}
    experiment = api.Experiment({"duration": "1s", "link": SMALL_LINK, "setup": hang})
    (job,) = experiment.jobs(Backend(timeout_s=900))
    with pytest.raises(GuestError, match=r"after 900 s(?s:.*)its kernel log(?s:.*)stuck here"):
        job.prepared().play(on_line=jump_past_the_limit)


def test_a_users_module_runs_and_its_crash_shows_the_kernel_log(tmp_path):
    (tmp_path / "Kbuild").write_text("obj-m := mine.o\n")
    (tmp_path / "mine.c").write_text(OWN_MODULE)
    result = run({"cc": "fixed"}, modules=tmp_path, parameters={"mine.window": 7})
    assert last(result, "fixed", "cwnd_packets") == 7
    with pytest.raises(api.RunError, match=r"crashed(?s:.*)Kernel panic.*a window of nothing"):
        run({"cc": "fixed"}, modules=tmp_path, parameters={"mine.window": 0})


def test_a_kernel_warning_fails_the_run():
    with pytest.raises(api.RunError, match=r"the kernel complained(?s:.*)WARNING: odd"):
        run(link=SMALL_LINK, duration="1s", setup={"near": "echo WARNING: odd >/dev/kmsg"})


def test_the_scorecard_has_27_cases_with_goals():
    jobs = [job for case in score.cases(["flower"]) for job in case.jobs(Backend())]
    assert len({job.name for job in jobs}) == 27 and len(jobs) == 81
    assert all(measure.has_goal for job in jobs for measure in job.scenario.measures)


def test_the_scorecard_counts_medians_and_stalls():
    """Of three runs one is dead: the median meets the goal, and the stall is reported."""
    (case,) = score.cases(["flower", "reno"], ["idle-land"])
    results = []
    for job in case.jobs(Backend()):
        rate, delay_ms = 9.5 * (job.repeat > 1), 5 if "flower" in job.controllers else 50
        results.append(made_up(job, lambda *_, r=rate: r, lambda _, d=delay_ms: d))
    report = score.report(results)
    assert "use >= 97, q95 <= 20  met  98.4 / 5.00  MISS 98.4 / 50.0*" in report
    assert "flower: 1 of 1 cases met; longest stall 300 s; 30 s or more in idle-land" in report
    assert "reno: 0 of 1 cases met" in report


def test_score_command(tmp_path):
    done = cli("score", "--cc", "cubic", "--case", "idle-dsl*", "--repeats", 1, cwd=tmp_path)
    use, q95 = re.search(r"MISS ([\d.]+) / ([\d.]+)\*", done.stdout).groups()
    assert float(use) > 97 and 700 < float(q95) < 1010


def test_the_surveys_links_are_log_uniform_and_seeded():
    def links(seed, numbers):
        return [survey.experiment(seed, number).values["link"] for number in numbers]

    drawn = links(1, range(1, 1001))
    for key, low, high in (("rate", 0.5, 100), ("rtt", 10, 1200), ("buffer", 0.2, 8)):
        values = [float(re.match(r"[\d.]+", link[key])[0]) for link in drawn]
        assert low <= min(values) < 1.1 * low and 0.9 * high < max(values) <= high
        assert statistics.median(values) == pytest.approx((low * high) ** 0.5, rel=0.25)
    assert links(1, [17]) == [drawn[16]] != links(2, [17])


def test_survey_command(tmp_path):
    """A rival of the same kind takes the idle link, but does not keep it."""
    done = cli("survey", "--cc", "reno", "--links", "7", "--rival", "reno", cwd=tmp_path)
    idle, kept = map(float, done.stdout.splitlines()[2].split()[-2:])
    assert idle > 95 and 20 < kept < 80
    assert "0 of 1 links reach 90 % in every column (idle 1/1, reno kept 0/1)" in done.stdout
