# SPDX-License-Identifier: GPL-2.0-only
"""One scenario gives the same figures in User-Mode Linux, QEMU and a host's namespaces."""

import pytest
from dumbbell import run_all

from testbed import api
from testbed.api import metric
from testbed.guest import Guest
from testbed.run import plan

# Neither flow sees a loss, so chance has no say in their shares.
TWO_FLOWS = """
duration = "20s"
link = { rate = "6Mbit", rtt = "60ms", buffer = "100 packets" }
flow = [{ cc = "ledbat" }, { cc = "vegas", start = "5s" }]
parameters.tcp_ledbat.target_ms = 30
"""
# The guest plays the host.  Its controllers are installed, but not loaded.
ON_THE_HOST = """
leftovers() {
	echo "namespaces: $(readlink /proc/[0-9]*/ns/net | sort -u | wc -l) $(ip netns list)"
	echo "processes: $(pgrep -c -x 'traffic|unshare|tc|python')"
	echo "traces: $(ls /sys/kernel/tracing/instances)"
	echo "target: $(cat /sys/module/tcp_ledbat/parameters/target_ms)"
}
cd "$FLOWER_OUT"
python -m testbed run two.toml --backend host -o done >&2
leftovers
(sleep 10; pgrep -c -x traffic) &
timeout --preserve-status -s INT 15 python -m testbed run two.toml --backend host --duration 1h
echo "status: $?"
leftovers
"""
CLEAN = ["namespaces: 1 ", "processes: 0", "traces: ", "target: 100"]


def figures(result):
    goodputs = [metric(result, "goodput", name) for name in ("ledbat", "vegas")]
    return [*goodputs, metric(result, "qmean")]


def assert_agrees_with_uml(result):
    (reference,) = run_all(result.data["scenario"])
    assert figures(result) == pytest.approx(figures(reference), rel=0.05)
    assert result.data.keys() == reference.data.keys()
    assert set(result.flow("ledbat")["trace"]["target_us"]) == {30_000}


def test_qemu_agrees_with_user_mode_linux(tmp_path):
    (tmp_path / "two.toml").write_text(TWO_FLOWS)
    (result,) = api.run(api.load(tmp_path / "two.toml"), tmp_path, backend="qemu", quiet=True)
    assert result.data["kernel"].endswith("-amd64")
    assert_agrees_with_uml(result)


def test_the_host_agrees_and_is_left_clean_even_by_ctrl_c(tmp_path):
    (tmp_path / "two.toml").write_text(TWO_FLOWS)
    plan.program()  # the guest would take long to compile it
    done = Guest(modules="auto", out=tmp_path).run(["sh", "-c", ON_THE_HOST])
    assert done.stdout.splitlines() == [*CLEAN, "1", "status: 130", *CLEAN], done.stderr
    (result,) = api.load_results([tmp_path / "done"])
    assert result.data["backend"] == "host"
    assert_agrees_with_uml(result)
