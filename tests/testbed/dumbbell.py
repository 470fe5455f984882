# SPDX-License-Identifier: GPL-2.0-only
"""What the testbed's tests share."""

import subprocess
import tempfile
from pathlib import Path

from testbed import api
from testbed.guest import ROOT
from testbed.report import result
from testbed.run import record
from testbed.run.backends import Backend

LAUNCHER = str(ROOT / "scripts/testbed")
EXAMPLES = ROOT / "scenarios/examples"
SMALL_LINK = {"rate": "2Mbit", "rtt": "40ms"}


def run_all(*documents, **options):
    with tempfile.TemporaryDirectory() as folder:
        experiments = [api.Experiment(values, f"test-{n}") for n, values in enumerate(documents)]
        return api.run(experiments, folder, jobs=1, quiet=True, **options)


def run(*flows, link=SMALL_LINK, duration="10s", backend=None, **keys):
    document = {"duration": duration, "link": link, "flow": list(flows), **keys}
    return run_all(document, backend=backend)[0]


def cli(*words, cwd, status=0):
    done = subprocess.run([LAUNCHER, *map(str, words)], cwd=cwd, capture_output=True, text=True)
    assert done.returncode == status, done.stdout + done.stderr
    return done


def scenario_of(document):
    return api.Experiment(document).jobs(Backend())[0].scenario


def last(run, flow, column):
    return run.flow(flow)["series"][column][-1]


def flood(rate, **keys):
    return {"kind": "udp", "rate": rate, **keys}


def probe_delays_ms(result, from_s=0, to_s=1e9):
    probe = result.data["probe"]
    pairs = zip(probe["time_s"], probe["delay_s"], strict=True)
    return [delay_s * 1e3 for time_s, delay_s in pairs if from_s <= time_s < to_s]


def udp_ip_mbit(result, flow, from_s, to_s):
    return api.metric(result, "goodput", flow, from_s, to_s) * 1500 / 1472


def made_up(job, goodput_mbit, delay_ms=lambda second: 0, folder=None):
    """A result without a guest.  goodput_mbit(flow, second) gives each second's traffic."""
    scenario = job.scenario
    seconds = range(int(scenario.duration_s))
    lines = ["start 0"]
    for index, flow in enumerate(scenario.flows):
        total = 0
        for second in seconds[int(flow.start_s) : int(flow.stop_s)]:
            total += round(goodput_mbit(flow.name, second) * 125_000)
            lines.append(f"tcp {index} {(second + 1) * 10**9} {total} {second} 0 0 0")
    for second in seconds:
        delay_s = scenario.link.forward.initial.delay_s + delay_ms(second) / 1e3
        lines.append(f"probe {second * 10**9} {round(delay_s * 1e9)}")
        lines.append(f"queue forward {second * 10**9} 2 3000 0 0")
    with tempfile.TemporaryDirectory() as name:
        Path(name, "log").write_text("\n".join([*lines, f"end {len(seconds) * 10**9}"]))
        Path(name, "release").write_text("6.12")
        Path(name, "parameters").touch()
        data = job.heading() | record.read(Path(name), scenario)
    if folder:
        result.save(folder / job.file_name, data)
    return result.Result(data)
