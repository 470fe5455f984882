# SPDX-License-Identifier: GPL-2.0-only
"""What the gateway costs, beside plain forwarding and HAProxy.  Time here counts instructions."""

import contextlib
import json
import os
import resource
import select
import socket
import time
from pathlib import Path

from .gateway import HOST, PORT, ROUTER, gateway, report, server
from .receiver import ADDRESS
from .system import System
from .tools import run, running, wait_for

TOTAL_BYTES = 20_000_000
PROXY = "10.0.1.254"
HAPROXY = f"""
    global
        maxconn 4096
    listen relay
        mode tcp
        timeout connect 10m
        timeout client 10m
        timeout server 10m
        bind {PROXY}:{PORT}
        server far {ADDRESS}:{PORT}
"""


def busy_s():
    up_s, idle_s = map(float, Path("/proc/uptime").read_text().split())
    return up_s - idle_s


def move(ends):
    """Each pair's part of the bytes.  Returns the guest's busy time."""
    part, start_s = bytes(TOTAL_BYTES // len(ends)), busy_s()
    unsent = {near.fileno(): memoryview(part) for near, _ in ends}
    with select.epoll() as events:
        for near, far in ends:
            near.setblocking(False)
            events.register(near, select.EPOLLOUT)
            events.register(far, select.EPOLLIN)
        missing = len(part) * len(ends)
        while missing:
            time.sleep(0.005)  # so that the ends' own work hardly depends on who is between them
            for fd, _ in events.poll():
                if fd not in unsent:
                    missing -= len(os.read(fd, 1 << 20))
                    continue
                unsent[fd] = unsent[fd][os.write(fd, unsent[fd]) :]
                if not unsent[fd]:
                    events.unregister(fd)
    return busy_s() - start_s


@contextlib.contextmanager
def connections(address, count):
    with server() as listener, contextlib.ExitStack() as stack:
        nears = [stack.enter_context(socket.socket()) for _ in range(count)]
        for near in nears:
            near.setblocking(False)
            near.connect_ex((address, PORT))
            time.sleep(0.002)
        fars = [stack.enter_context(listener.accept()[0]) for _ in nears]
        yield list(zip(nears, fars, strict=True))


def resident_mb(process):
    status = Path(f"/proc/{process.pid}/status").read_text()
    return int(status.split("RssAnon:")[1].split()[0]) / 1e3


def check_the_cost():
    resource.setrlimit(resource.RLIMIT_NOFILE, (20_000, 20_000))
    system = System("cost")
    system.write("/etc/relay.cfg", HAPROXY)
    rows = [["Connections", "Way", "CPU, of forwarding's", "The process's memory, MB"]]
    for count in 1, 2000:
        with connections(ADDRESS, count) as ends:
            plain_s = move(ends)
        with running(*ROUTER, *system.chroot, "haproxy", "-db", "-f", "/etc/relay.cfg") as proxy:
            wait_for(lambda: run(*ROUTER, "ss", "-Hlt"))
            with connections(PROXY, count) as ends:
                found = [("HAProxy", move(ends), resident_mb(proxy))]
        with gateway("--from", HOST) as process, connections(ADDRESS, count) as ends:
            wait_for(lambda count=count: report()["gateway"]["connections"] == count, 60)
            found.append(("Gateway", move(ends), resident_mb(process)))
        rows += [[str(count), way, f"{s / plain_s:.2f}", f"{mb:.1f}"] for way, s, mb in found]
    print(rows)
    Path(os.environ["FLOWER_OUT"], "rows.json").write_text(json.dumps(rows))
