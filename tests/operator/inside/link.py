# SPDX-License-Identifier: GPL-2.0-only
"""flowerctl test and doctor on a slow GEO link, with each fault that they must name."""

import contextlib
import functools
import json
import re
import shlex

from .manual import recipes
from .receiver import ADDRESS, ADDRESS6, ENTER, SINK_PORT, Receiver
from .system import System
from .tools import attempt, doctor, leftovers, run, running, wait_for
from .traffic import WAYS, counting

IPERF_PORT, RELAY_PORT = 5201, 5202
NEAR = ("nsenter", "--net=/run/netns/near")
UPLOAD = ("--only", "send", "--time", "30s", ADDRESS)
WORKS = "ok: It works."
HTB = """qdisc add dev eth0 root handle 1: htb default 1
class add dev eth0 parent 1: classid 1:1 htb rate 1800kbit
"""
FQ_CODEL = "qdisc replace dev eth0 parent 1:1 fq_codel\n"
servers = contextlib.ExitStack()


@functools.cache
def system():
    return System("link")


def link_test(*arguments):
    """The output, and for each direction the use, what CUBIC kept, and the verdict."""
    result = attempt("flowerctl", "test", *arguments)
    print(result.stdout, result.stderr, flush=True)
    verdicts = re.findall(r"uses (\d+) % .* keeps (\d+) % beside it.\n  (.*)", result.stdout)
    assert verdicts and result.returncode == ("PROBLEM" in result.stdout), result
    return result.stdout, *((int(use), int(kept), words) for use, kept, words in verdicts)


def assert_fails(reason, *command, **options):
    result = attempt(*command, **options)
    assert result.returncode == 1 and reason in result.stderr and result.stderr.count("\n") == 1


def problems():
    return [finding for finding in doctor("--rtt", "600ms") if not finding["ok"]]


def apply(fix):
    run("sh", "-ec", fix.removeprefix("sudo "))


@contextlib.contextmanager
def own_qdiscs(lines):
    run("tc", "-batch", "-", input=lines)
    try:
        yield
    finally:
        run("tc", "qdisc", "delete", "dev", "eth0", "root")


def check_without_a_server():
    test = ("flowerctl", "test")
    assert_fails("Connection refused", *test, ADDRESS)
    assert_fails("Connection refused", *test, ADDRESS6)
    assert_fails("use sudo", *test, ADDRESS, user="nobody")
    Receiver(system(), servers).serve_sink(SINK_PORT)
    assert_fails("is that an iperf3 server?", *test, f"[{ADDRESS6}]:{SINK_PORT}")


def check_a_clean_link():
    Receiver(system(), servers).serve(IPERF_PORT, "iperf3", "--server", "--logfile", "/dev/null")
    output, upload, download = link_test("--rate", "2Mbit", ADDRESS)
    assert "moves about 30 MB up and 30 MB down" in output.splitlines()[0]
    assert 50 <= int(re.search(r"Moved (\d+) MB", output)[1]) <= 60
    for use, kept, words in (upload, download):
        assert use >= 90 and kept >= 95 and words == WORKS
    # CUBIC keeps this link full, even in a phase that ends while it repairs a loss.
    for phase in re.findall(r"(?:CUBIC alone|both) (.*)", output):
        assert 1.9 <= sum(map(float, re.findall(r"(\S+) Mbit/s", phase))) <= 1.96
    assert not leftovers()


def check_the_figures_as_json():
    result = attempt("flowerctl", "test", *UPLOAD, "--json")
    report = json.loads(result.stdout)
    assert "moves about" in result.stderr and report["receive"] is None
    assert report["send"]["ok"] and 1.8e6 < report["send"]["cubic_alone"]["cubic_bps"] < 2e6


def check_a_link_that_is_faster_than_it_was_said_to_be():
    for way in WAYS:
        with counting() as passed:
            result = attempt("flowerctl", "test", "--only", way, "--rate", "200kbit", ADDRESS)
        assert result.returncode == 1 and "faster than --rate" in result.stderr
        assert "about 3 MB up" in result.stdout or "and 3 MB down" in result.stdout
        assert passed[way] < 3e6
    assert_fails("cannot itself run in the", "flowerctl", "run", "flowerctl", "test", ADDRESS)


def check_a_link_that_collapses_under_both():
    """Its rate falls as the third phase begins, and flower takes next to nothing of that."""
    with running("flowerctl", "test", *UPLOAD) as test:
        while "CUBIC alone" not in test.stdout.readline():
            pass
        with own_qdiscs("qdisc add dev eth0 root cake bandwidth 1Mbit diffserv3 rtt 600ms\n"):
            assert "PROBLEM" in test.stdout.read() and test.wait() == 1


def check_the_doctor_knows_each_shaper():
    assert not problems()
    for lines, words in (
        (HTB, "htb shapes eth0, and its pfifo shows local senders too little delay"),
        (HTB + FQ_CODEL, "its fq_codel gives each background connection a full share"),
        ("qdisc add dev eth0 root tbf rate 1Mbit burst 9k limit 99k\n", "tbf shapes eth0"),
        ("qdisc add dev eth0 root cake bandwidth 1Mbit besteffort\n", "cake shapes eth0"),
    ):
        with own_qdiscs(lines):
            (problem,) = problems()
            assert problem["check"] == "queues" and words in problem["finding"]
            apply(problem["fix"])
            assert not problems()
            assert "1Mbit" in (kept := run("sh", "-c", "tc q; tc c s dev eth0")) or "1800K" in kept
    with own_qdiscs("qdisc add dev eth0 root fq_codel\n"):
        assert not problems()


def check_a_devices_name_stays_text():
    name = "a';b$(c)"
    run("ip", "link", "add", name, "up", "type", "dummy")
    try:
        run("ip", "route", "add", "default", "dev", name, "table", "7")
        run("tc", "qdisc", "add", "dev", name, "root", "cake", "bandwidth", "1Mbit", "precedence")
        (problem,) = problems()
        assert name in shlex.split(problem["fix"])
        apply(problem["fix"])
        assert not problems()
    finally:
        run("ip", "link", "delete", name)


def check_the_doctors_fix_mends_a_per_flow_queue():
    with own_qdiscs(HTB + FQ_CODEL):
        _, before = link_test(*UPLOAD)
        apply(problems()[0]["fix"])
        _, after = link_test(*UPLOAD)
    assert before[1] < 90 and "per-flow queue" in before[2]
    assert after[1] >= 90 and after[2] == WORKS


def check_a_proxy_is_named():
    """Connections to one of the server's ports end at a relay on this host."""
    run("ip", "route", "add", "local", ADDRESS, "dev", "lo", "src", "10.0.1.1", "table", 7)
    run("ip", "rule", "add", "ipproto", "tcp", "dport", RELAY_PORT, "table", 7)
    listen = f"TCP-LISTEN:{RELAY_PORT},fork,ip-transparent,rcvbuf=30000"
    onward = f"TCP:{ADDRESS}:{IPERF_PORT},sndbuf=30000"
    with running(*system().chroot, "socat", "-lf/dev/null", listen, onward):
        wait_for(lambda: run("ss", "-Hlt"))
        _, upload, download = link_test("--time", "4s", f"{ADDRESS}:{RELAY_PORT}")
    assert "A proxy answers" in upload[2] and "A proxy answers" in download[2]
    wait_for(lambda: not run(*ENTER, "ss", "-Ht", "state", "established"))


def check_the_recipe_for_a_gateway():
    """In the sender's router, whose uplink is `link`."""
    (recipe,) = recipes("CAKE on the router")
    # The testbed looks for its queue under this handle, which the old one must give up.
    ours = recipe.removeprefix("sudo ").replace("wan0 root", "link root handle 10:")
    run(*NEAR, "sh", "-ec", f"tc qdisc delete dev link root; {ours}")
    _, upload = link_test(*UPLOAD)
    assert upload[0] >= 80 and upload[1] >= 90 and upload[2] == WORKS
