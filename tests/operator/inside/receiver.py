# SPDX-License-Identifier: GPL-2.0-only
"""The far end of the dumbbell: its servers, and counters of what arrives there."""

import json
import os
import re
import socket
import time

from .tools import run, running, wait_for

ADDRESS = os.environ.get("RECEIVER")
ADDRESS6 = os.environ.get("RECEIVER6")
ENTER = ("nsenter", "--net=/run/netns/receiver")
LINK_BPS = float(os.environ.get("LINK_BPS", 10e6))
SSH_PORT, RIVAL_PORT, SINK_PORT = 22, 5001, 5002

COUNTERS = f"""
    flush ruleset
    table inet arrivals {{
        counter rival {{}}
        counter backup {{}}
        counter unmarked {{}}
        chain input {{
            type filter hook input priority 0
            tcp dport {RIVAL_PORT} counter name rival accept
            meta l4proto tcp counter name backup
            meta l4proto tcp ip dscp != 1 tcp flags != rst counter name unmarked
        }}
    }}
"""


class Receiver:
    """Its programs are those of `system`, and end when `stack` is closed."""

    def __init__(self, system, stack):
        self.prefix = (*ENTER, *system.chroot)
        self.stack = stack

    def serve(self, port, *command):
        self.stack.enter_context(running(*self.prefix, *command))
        wait_for(lambda: run(*ENTER, "ss", "-Hlt", f"sport = {port}"))

    def serve_ssh(self):
        self.serve(SSH_PORT, "/usr/sbin/sshd", "-D", "-o", "UsePAM=no")

    def serve_sink(self, port, options=""):
        listen = f"TCP6-LISTEN:{port},fork,reuseaddr{options}"
        self.serve(port, "socat", "-u", "-b", "65536", listen, "/dev/null")

    def start_counting(self):
        run(*self.prefix, "nft", COUNTERS)

    def counts(self):
        """Bytes with headers, by counter."""
        listing = json.loads(run(*self.prefix, "nft", "--json", "list", "counters"))
        counters = [item["counter"] for item in listing["nftables"] if "counter" in item]
        return {counter["name"]: counter["bytes"] for counter in counters}

    def shares(self, seconds):
        """The counts over the next `seconds`, in per cent of the link."""
        self.start_counting()
        before, start = self.counts(), time.monotonic()
        time.sleep(seconds)
        counts = {name: count - before[name] for name, count in self.counts().items()}
        link_bytes = LINK_BPS / 8 * (time.monotonic() - start)
        return {name: round(100 * count / link_bytes, 1) for name, count in counts.items()}


def choosing(cc):
    """The option with which socat selects a controller."""
    return f",setsockopt-string={socket.IPPROTO_TCP}:{socket.TCP_CONGESTION}:{cc}"


def arriving(port):
    """Wait until more data has reached the one connection to `port`."""

    def received():
        details = run(*ENTER, "ss", "-Hti", f"sport = {port}")
        return re.findall(r"bytes_received:(\d+)", details)

    before = received()
    return wait_for(lambda: received() not in ([], before), 60)


def flood(port, options="", cc=None, address=ADDRESS):
    """A command that sends for ever, and leaves nothing to drain when it is killed."""
    options += choosing(cc) if cc else ""
    return ("socat", "-u", "-b", "65536", "/dev/zero", f"TCP:{address}:{port},linger=0{options}")
