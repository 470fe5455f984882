# SPDX-License-Identifier: GPL-2.0-only
"""On bare veth the CPU is the bottleneck.  With icount, time is instructions."""

import json

from testbed.guest import Guest

SCRIPT = """
import os, subprocess, sys, time
from tests.selftests.lib.link import Link

os.environ["TMPDIR"] = "/dev/shm"
link = Link(options="")
with link.server.entered():
    subprocess.run(["iperf3", "--server", "--daemon"], check=True)
while "5201" not in link.server.run("ss", "-Hltn"):
    time.sleep(0.1)
for cc in "cubic", "flower":
    options = f"--client {link.server.address['ipv4']} --congestion {cc} --bytes 200M --json"
    with open(f"{sys.argv[1]}/{cc}.json", "w") as report:
        report.write(link.client.run("iperf3", *options.split()))
"""


def test_it_gets_nine_tenths_of_what_cubic_does(tmp_path):
    guest = Guest(kernel="6.12", icount=2, out=tmp_path)
    result = guest.run(["python3", "-c", SCRIPT, str(tmp_path)], timeout_s=1200)
    assert result.status == 0
    ends = {path.stem: json.loads(path.read_text())["end"] for path in tmp_path.glob("*.json")}
    rates = {cc: end["sum_received"]["bits_per_second"] for cc, end in ends.items()}
    print(rates)
    assert ends["flower"]["sender_tcp_congestion"] == "flower"
    assert rates["flower"] >= 0.9 * rates["cubic"]
