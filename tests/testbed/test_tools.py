# SPDX-License-Identifier: GPL-2.0-only
"""Other tools on the dumbbell: a shell, flent, and iperf3 in the demo."""

import gzip
import json
import os
import pty
import re
import shutil
import statistics
import subprocess

import pytest
from dumbbell import LAUNCHER, cli

from testbed import api
from testbed.cli.demo import demo_job, figure
from testbed.guest import ROOT, cache_dir
from testbed.run.backends import Backend
from testbed.run.runner import run_jobs


def test_a_command_runs_in_the_sender(tmp_path):
    script = """
        sysctl -n net.ipv4.tcp_available_congestion_control >"$FLOWER_OUT/names"
        ping -c 1 $RECEIVER; ping -c 1 $RECEIVER6; exit 3
    """
    done = cli("--link", "meo", "-o", ".", "--", "sh", "-c", script, cwd=tmp_path, status=3)
    times_ms = list(map(float, re.findall(r"time=([\d.]+)", done.stdout)))
    assert times_ms == pytest.approx([140, 140], rel=0.01)
    assert {"flower", "flower_paper", "ledbat"} < set((tmp_path / "names").read_text().split())
    assert api.load_results([tmp_path])[0].probe_series[0]


def test_flowerctl_runs_on_the_default_kernel(tmp_path):
    script = """
        ip netns exec receiver iperf --server >/dev/null &
        sleep 1
        flowerctl run iperf --client $RECEIVER --time 10 >/dev/null &
        sleep 5
        ip netns exec receiver flowerctl run true && flowerctl status --json
    """
    done = cli("shell", "--link", "dsl", "--", "sh", "-c", script, cwd=tmp_path)
    (flow,) = json.loads(done.stdout)["sockets"]
    assert (flow["process"], flow["cc"], flow["marked"]) == ("iperf", "flower", True)


def test_a_scenarios_flow_fills_geo_while_tools_keep_the_usual_buffers(tmp_path):
    (tmp_path / "s.toml").write_text("""
        link.preset = "geo"
        flow = [{ cc = "flower" }]
    """)
    script = "sleep 30; cat /proc/sys/net/ipv4/tcp_[rw]mem"
    done = cli("shell", "s.toml", "-o", ".", "--", "sh", "-c", script, cwd=tmp_path)
    assert [line.split()[1] for line in done.stdout.splitlines()] == ["131072", "16384"]
    assert api.metric(api.load_results([tmp_path])[0], "use", "flower", 15, 30) > 95


def test_an_interactive_shell_survives_ctrl_c(tmp_path):
    ours, theirs = pty.openpty()
    seen = b""

    def answer(prompt, keys):
        nonlocal seen
        while prompt not in seen:
            seen += os.read(ours, 1000)
        seen = b""
        os.write(ours, keys)

    streams = dict.fromkeys(("stdin", "stdout", "stderr"), theirs)
    with subprocess.Popen([LAUNCHER, "shell"], cwd=tmp_path, **streams) as shell:
        os.close(theirs)
        try:
            answer(b"# ", b"ping $RECEIVER\n")
            answer(b"bytes from 10.0.3.1", b"\x03")
            answer(b"# ", b"exit 5\n")
            assert shell.wait(600) == 5
        finally:
            shell.terminate()
            os.close(ours)


def test_flent_runs_our_test_and_stock_flent_plots_it(tmp_path):
    script = """
        ip netns exec receiver iperf --server >/dev/null &
        flent "$1" -H $RECEIVER -l 45 -D "$FLOWER_OUT"
    """
    link = ["--rate", "2Mbit", "--rtt", "100ms", "--buffer", "400ms"]
    test = ROOT / "flent/flower_cubic"
    cli("shell", *link, "-o", ".", "--", "sh", "-c", script, "sh", test, cwd=tmp_path)
    (path,) = tmp_path.glob("*.flent.gz")
    data = json.loads(gzip.decompress(path.read_bytes()))

    def mean(name, from_s, to_s):
        pairs = zip(data["x_values"], data["results"][name], strict=True)
        return statistics.fmean(y for x, y in pairs if from_s < x < to_s and y is not None)

    assert mean("TCP upload::1", 10, 19) > 1
    assert mean("TCP upload::2", 25, 34) > 2 * mean("TCP upload::1", 25, 34)
    assert mean("Ping (ms) ICMP", 1, 4) == pytest.approx(100, abs=2)
    assert mean("Ping (ms) ICMP", 25, 34) > 200
    (result,) = api.load_results([tmp_path])
    traces = result.data["other_traces"].values()
    assert {cc for trace in traces for cc in trace["cc"]} == {"flower"}
    plot = [cache_dir() / "venv/bin/flent", "-i", path, "-p", "upload_with_ping", "-o", "plot.svg"]
    subprocess.run(plot, cwd=tmp_path, check=True)
    picture = (tmp_path / "plot.svg").read_text()
    assert "1: flower, 2: cubic" in picture
    curves = [path for path in re.findall(r'<path d="([^"]*)"', picture) if path.count("L") > 25]
    assert len([curve for curve in curves if "Q" not in curve]) == 3


@pytest.mark.parametrize("name", ["flower", "download"])
def test_demo(name, tmp_path):
    """One pair, shortened, with iperf3 in a stock kernel.

    Any shorter, and the rival's figure is mostly the luck of its slow start.
    """
    command = [ROOT / "scripts/demo", "--cc", name, "--rival", "cubic", "--seconds", "60"]
    done = subprocess.run([*command, "-o", tmp_path], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    row = re.search(rf"{name} +cubic +([\d.]+) % +([\d.]+) ms +([\d.]+) %", done.stdout)
    use, delay_ms, kept = map(float, row.groups())
    assert 80 < use < 102 and delay_ms < 100 and 50 < kept < 150
    assert f"{name} and cubic: 20 s" in done.stderr
    assert (tmp_path / "demo.png").read_bytes().startswith(b"\x89PNG")


def test_the_demos_rival_and_plot_wait_for_a_transfer_that_is_slow_to_start(tmp_path):
    """In QEMU, loading a program can take seconds of virtual time."""
    slow = tmp_path / "iperf3"
    script = f'case "$*" in --client*5201*) sleep 7 ;; esac; exec {shutil.which("iperf3")} "$@"'
    slow.write_text(f"#!/bin/sh\n{script}\n")
    slow.chmod(0o755)
    backend = Backend("qemu", "6.12", timeout_s=600, path=(tmp_path,))
    job = demo_job("late", [("flower", 0, 2), ("cubic", 3, 1)], backend)
    (result,) = run_jobs([job], tmp_path / "out")
    first, rival = (flow["start_s"] for flow in result.data["flows"])
    assert first > 7 and rival > first + 3
    from_s, to_s = figure([result], 1).axes[0].get_xlim()
    assert 7 < from_s <= first and to_s >= first + 2
