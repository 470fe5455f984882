# SPDX-License-Identifier: GPL-2.0-only
"""flowerctl gateway, on the router before a link of 2 Mbit/s and 100 ms.  We are its hosts."""

import contextlib
import errno
import json
import os
import random
import signal
import socket
import struct
import threading
import time

from tests.selftests.lib.netns import NamedNetns

from .receiver import ADDRESS, ADDRESS6
from .tools import assert_flowerctl_is_gone, attempt, doctor, run, running
from .traffic import client, counting

ROUTER = ("nsenter", "--net=/run/netns/gateway")
HOST, HOST6, OTHER_HOST, WAN = "10.0.1.1", "fd00:1::1", "10.1.0.7", "10.0.2.1"
MAC = "02:00:00:00:00:01"
BOTH = ("--from", f"{HOST},{HOST6}")
PORT, CLOSED_PORT = 7100, 7101
MASQUERADE = """table inet router {
    chain out { type nat hook postrouting priority srcnat; oifname wan masquerade; }
}"""
# The router itself takes nothing but answers, as a strict one does.
STRICT = """table inet router {
    chain in { type filter hook input priority 0; policy drop
        iif lo accept; ct state established,related accept; }
    chain through { type filter hook forward priority 0; %s; }
    chain out { type filter hook postrouting priority 0; %s; }
}"""


def opened_in(node, family=socket.AF_INET, kind=socket.SOCK_STREAM):
    with contextlib.closing(NamedNetns(node)) as namespace:
        return namespace.socket(family, kind)


@contextlib.contextmanager
def server(port=PORT, node="receiver"):
    with opened_in(node, socket.AF_INET6) as listener:
        listener.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
        listener.bind(("::", port))
        listener.listen(4096)
        listener.settimeout(60)
        yield listener


@contextlib.contextmanager
def gateway(*options):
    with running(*ROUTER, "flowerctl", "gateway", *(options or BOTH)) as process:
        assert "running" in process.stdout.readline()
        try:
            yield process
        finally:
            process.terminate()
            process.wait()


@contextlib.contextmanager
def firewall(rules):
    run(*ROUTER, "nft", rules)
    try:
        yield
    finally:
        run(*ROUTER, "nft", "delete table inet router")


def report(interval="1.1s"):
    return json.loads(run(*ROUTER, "flowerctl", "status", "--json", "--interval", interval))


def connect(address=ADDRESS, source=None, port=PORT, timeout=60):
    return socket.create_connection((address, port), timeout, source and (source, 0))


@contextlib.contextmanager
def pair(listener, address=ADDRESS, source=None):
    with connect(address, source, listener.getsockname()[1]) as near, listener.accept()[0] as far:
        far.settimeout(60)
        yield near, far


def is_relayed(listener, *where):
    """If so, the server's peer is the router."""
    with pair(listener, *where) as (near, far):
        near.sendall(b"a")
        assert far.recv(1) == b"a"
        return far.getpeername()[0] in (f"::ffff:{WAN}", "fd00:2::1")


def read_all(sock):
    """What came, and whether it ended with a reset."""
    data = b""
    try:
        while chunk := sock.recv(65536):
            data += chunk
    except ConnectionResetError:
        return data, True
    return data, False


def reset(sock):
    sock.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, struct.pack("ii", 1, 0))
    sock.close()


def error_of(*arguments, **options):
    try:
        connect(*arguments, **options).close()
    except OSError as error:
        return error.errno or errno.ETIMEDOUT
    return 0


def assert_carries_both_ways(listener, address):
    data = random.randbytes(300_000)
    with pair(listener, address) as (near, far):
        for source, sink in (near, far), (far, near):

            def send(source=source):
                source.sendall(data)
                source.shutdown(socket.SHUT_WR)

            threading.Thread(target=send).start()
            assert read_all(sink) == (data, False)


def check_bytes_and_half_closes_pass_with_and_without_nat():
    for rules in contextlib.nullcontext(), firewall(MASQUERADE):
        with rules, server() as listener, gateway():
            for address in ADDRESS, ADDRESS6:
                assert_carries_both_ways(listener, address)
            found = report()
            assert (found["gateway"]["relayed"], found["gateway"]["connections"]) == (2, 0)
            assert {job["name"] for job in found["jobs"]} == {HOST, HOST6}
            assert all(job["send"]["bytes"] > 300e3 for job in found["jobs"])
        assert_flowerctl_is_gone()


def check_what_is_chosen():
    cases = [
        (("--from", "10.1.0.0/16"), [False, True, False]),
        (("--mac", MAC.replace(":", "-")), [True, True, True]),
        (("--mac", "02:00:00:00:00:02"), [False, False, False]),
        (("--interface", "access", "--except-from", OTHER_HOST), [True, False, True]),
        (("--interface", "access", "--except-mac", MAC), [False, False, False]),
        (("--to", "fd00:3::/64"), [False, False, True]),
        (("--port", "7000-7200", "--except-to", ADDRESS6), [True, True, False]),
        (("--from", HOST, "--port", "22"), [False, False, False]),
        (("--from", HOST, "--except-port", PORT), [False, False, False]),
        (("--from", HOST, "--uplink", "access"), [False, False, False]),
    ]
    with server() as listener:
        for options, relayed in cases:
            with gateway(*options):
                ways = (ADDRESS, HOST), (ADDRESS, OTHER_HOST), (ADDRESS6, HOST6)
                assert [is_relayed(listener, *way) for way in ways] == relayed, options
                if relayed == [True] * 3:
                    assert [job["name"] for job in report()["jobs"]] == [MAC]
            assert_flowerctl_is_gone()


def check_local_traffic_is_left_alone():
    with gateway("--port", PORT):
        for node, address in ("gateway", "10.0.1.254"), ("gateway", WAN), ("near", "10.0.2.254"):
            with server(node=node) as listener, pair(listener, address) as (_, far):
                assert far.getpeername()[0] == f"::ffff:{HOST}"
        with server(node="sender") as listener, opened_in("receiver") as inbound:
            inbound.connect((HOST, PORT))
            assert listener.accept()[1][0] == f"::ffff:{ADDRESS}"
        assert report()["gateway"]["relayed"] == 0


def check_the_firewall_still_decides():
    refuse, drop = f"tcp dport {PORT} reject with tcp reset", f"ip saddr {HOST} drop"
    with server() as listener, gateway():
        for rules, error in ((refuse, ""), errno.ECONNREFUSED), (("", drop), errno.ETIMEDOUT):
            with firewall(STRICT % rules):
                before = run(*ROUTER, "nft", "list table inet router")
                assert error_of(timeout=5) == error
                assert run(*ROUTER, "nft", "list table inet router") == before
        assert report()["gateway"]["relayed"] == 0
        with firewall(STRICT % ("", "")):
            assert is_relayed(listener) and is_relayed(listener, ADDRESS6)


def check_its_listener_leads_nowhere():
    with server() as listener, gateway():
        assert is_relayed(listener)
        address, port = run(*ROUTER, "ss", "-Hltn").split()[3].split(":")
        with contextlib.suppress(ConnectionResetError), connect(address, port=int(port)) as sock:
            assert read_all(sock) == (b"", True)
        assert address == "10.0.1.254" and report()["gateway"]["relayed"] == 1


def check_a_failure_to_connect_is_as_without_it():
    run("ip", "-n", "far", "route", "add", "prohibit", "10.3.9.9")
    tries = (ADDRESS, CLOSED_PORT), (ADDRESS6, CLOSED_PORT), ("10.3.9.9", PORT)
    without = [error_of(address, port=port) for address, port in tries]
    time.sleep(10)  # routers limit how often they answer
    with gateway():
        assert [error_of(address, port=port) for address, port in tries] == without
    assert without == [errno.ECONNREFUSED, errno.ECONNREFUSED, errno.EHOSTUNREACH]


def check_a_reset_passes_after_the_data_before_it():
    with server() as listener, gateway():
        for step in 1, -1:
            with pair(listener) as ends:
                source, sink = ends[::step]
                source.sendall(b"sorry")
                time.sleep(0.01)
                reset(source)
                assert read_all(sink) == (b"sorry", True)
        assert report()["gateway"]["connections"] == 0


def check_however_it_ends_both_ends_are_reset_and_it_fails_open():
    with server() as listener:
        for number in signal.SIGKILL, signal.SIGSEGV, signal.SIGTERM:
            with pair(listener) as (older, its_peer):
                with gateway(*BOTH, "--refuse-quic") as process, pair(listener) as ends:
                    older.sendall(b"a")
                    for end in ends:
                        end.sendall(bytes(20_000))
                    process.send_signal(number)
                    assert [read_all(end)[1] for end in ends] == [True, True]
                    process.wait()
                    assert not is_relayed(listener) and quic_passes()
                older.sendall(b"b")
                older.close()
                assert read_all(its_peer) == (b"ab", False)
            assert ("flower" in run(*ROUTER, "nft", "list tables")) == (number != signal.SIGTERM)
            assert_flowerctl_is_gone()


def check_a_second_one_is_refused_and_a_flushed_table_comes_back():
    with server() as listener, gateway():
        assert is_relayed(listener)
        result = attempt(*ROUTER, "flowerctl", "gateway", *BOTH)
        assert result.returncode == 1 and "running already" in result.stderr
        run(*ROUTER, "nft", "flush ruleset")
        time.sleep(3)
        assert is_relayed(listener)


def check_past_its_limit_connections_pass_and_are_counted():
    with server() as listener, gateway(*BOTH, "--max-connections", "2"):
        with pair(listener), pair(listener):
            assert not is_relayed(listener)
        assert report()["gateway"]["passed"] == 1 and is_relayed(listener)
        problems = [each["finding"] for each in doctor(prefix=ROUTER) if not each["ok"]]
        assert problems == ["1 chosen connection(s) have passed untouched"]


def quic_passes():
    with (
        opened_in("receiver", socket.AF_INET, socket.SOCK_DGRAM) as far,
        socket.socket(type=socket.SOCK_DGRAM) as near,
    ):
        far.bind((ADDRESS, 443))
        far.setblocking(False)
        near.connect((ADDRESS, 443))
        near.send(b"hello")
        time.sleep(1)
        if near.getsockopt(socket.SOL_SOCKET, socket.SO_ERROR) == errno.ECONNREFUSED:
            return False
        return far.recv(9) == b"hello"


def check_quic_is_counted_or_refused():
    with gateway():
        assert quic_passes() and report()["gateway"]["quic_passed"] == 1
        assert "QUIC: 1 flow(s) passed" in run(*ROUTER, "flowerctl", "status")
    with gateway(*BOTH, "--refuse-quic"):
        assert not quic_passes()
        assert "_quic_refused_total 1\n" in run(*ROUTER, "flowerctl", "status", "--prometheus")


def check_a_hosts_progress_stays_near_the_truth():
    with server() as listener, gateway(), pair(listener) as (near, far):
        reader = threading.Thread(target=read_all, args=[far])
        reader.start()
        near.setblocking(False)
        for _ in range(100):
            with contextlib.suppress(BlockingIOError):
                near.send(bytes(100_000))
            time.sleep(0.1)
        info = (end.getsockopt(socket.IPPROTO_TCP, socket.TCP_INFO, 136) for end in (near, far))
        (acked, _), (_, arrived) = (struct.unpack_from("QQ", each, 120) for each in info)
        reset(near)
        reader.join()
    print(f"{acked - arrived} bytes ahead of {arrived}")
    assert arrived > 1.5e6 and acked - arrived < 300e3


def sent_bps(after_s, seconds):
    time.sleep(after_s)
    with counting() as passed:
        time.sleep(seconds)
    return 8 * passed["send"] / seconds


def check_a_host_is_steered_as_a_job():
    with gateway(*BOTH, "--max-rate", "500kbit"), running(*client("send")):
        assert 450e3 < sent_bps(10, 20) < 550e3
        (row,) = report()["sockets"]
        assert (row["cc"], row["marked"], row["limit"]) == ("flower", True, "max_rate")
        run(*ROUTER, "flowerctl", "set", HOST, "--max-rate", "off", "--budget", "3MB/day")
        assert sent_bps(0, 25) > 0.8e6 and sent_bps(60, 60) < 50e3
        assert report()["jobs"][0]["send"]["held_by"] == "budget"
        run(*ROUTER, "flowerctl", "set", HOST, "--budget", "off")


def check_nothing_is_left_behind():
    assert_flowerctl_is_gone()
    assert run(*ROUTER, "nft", "list ruleset") == ""
    assert not [name for name in os.listdir("/run") if name.startswith("flowerctl-")]
