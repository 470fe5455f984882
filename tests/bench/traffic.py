# SPDX-License-Identifier: GPL-2.0-only
"""In the guest: run flows of one controller at a time, and print a line of JSON for each."""

import contextlib
import json
import os
import select
import socket
import sys
import time
from pathlib import Path

from tests.downloads.background import steered
from tests.selftests.lib.link import lay_cables
from tests.selftests.lib.netns import Netns
from tests.selftests.lib.sockets import abort, select_controller, tcp_info
from tests.without_module import flower_in_bpf

METER = Path("/proc/meter")
RTT_S = 0.05
START_S = 1
WARM_UP_S = 2.5
PROFILE_S = 2
# The program wakes once for each chunk, and copies nothing, so that it costs next to nothing.
CHUNK_BYTES = 1 << 19
# The stack's smallest bundle.
BUNDLE_BYTES = 2 * 1500


class Flows:
    def __init__(self, client, server, addresses, controller, is_download):
        self.file = os.memfd_create("data")
        os.write(self.file, bytes(CHUNK_BYTES))
        self.sink = bytearray(4 * CHUNK_BYTES)
        self.epoll = select.epoll()
        self.senders, self.receivers = {}, {}
        with steered() if is_download else contextlib.nullcontext():
            listener = server.socket(socket.AF_INET)
        with listener:
            listener.bind(("", 0))
            listener.listen(len(addresses))
            for address in addresses:
                sender = client.socket(socket.AF_INET)
                select_controller(sender, controller)
                sender.setsockopt(socket.IPPROTO_TCP, socket.TCP_NOTSENT_LOWAT, CHUNK_BYTES)
                sender.setblocking(False)
                sender.connect_ex((address, listener.getsockname()[1]))
                self.senders[sender.fileno()] = sender
            for _ in addresses:
                receiver = listener.accept()[0]
                receiver.setsockopt(socket.SOL_SOCKET, socket.SO_RCVLOWAT, CHUNK_BYTES)
                self.receivers[receiver.fileno()] = receiver
                self.epoll.register(receiver, select.EPOLLIN)

    def start(self):
        """One by one: in step, their losses and repairs would overload the guest's CPU."""
        for sender in self.senders.values():
            self.epoll.register(sender, select.EPOLLOUT)
            self.run(START_S / len(self.senders))

    def close(self):
        for sock in (*self.senders.values(), *self.receivers.values()):
            abort(sock)
        self.epoll.close()
        os.close(self.file)

    def run(self, seconds):
        end = time.monotonic() + seconds
        while (left := end - time.monotonic()) > 0:
            for fd, _ in self.epoll.poll(left):
                if fd in self.senders:
                    with contextlib.suppress(BlockingIOError):
                        os.sendfile(fd, self.file, 0, CHUNK_BYTES)
                else:
                    self.receivers[fd].recv_into(self.sink, 0, socket.MSG_TRUNC)

    def delivered_bytes(self):
        return [tcp_info(sock, "bytes_acked") for sock in self.senders.values()]

    def totals(self):
        words = METER.read_text().split()
        return dict(zip(words[::2], map(int, words[1::2]), strict=True)) | {
            "bytes": sum(self.delivered_bytes()),
            "acks": sum(tcp_info(sock, "segs_in") for sock in self.senders.values()),
        }

    def measure(self, commands, seconds):
        for command in commands:
            METER.write_text(command)
        before = self.totals()
        self.run(seconds)
        after = self.totals()
        METER.write_text("stop")
        return {name: after[name] - before[name] for name in after}


def lay_bottlenecks(client, server, count, rate_bps):
    """Join the hosts by `count` bottlenecks.  Returns the server's address on each."""
    bdp_bundles = round(rate_bps / 8 * RTT_S / BUNDLE_BYTES)
    subnets = {f"veth{number}": f"10.{number >> 8}.{number & 255}" for number in range(count)}
    lay_cables(client, server, *subnets)
    for host, end, netem in (
        (client, 1, f"limit {bdp_bundles} rate {rate_bps}bit"),
        (server, 2, f"limit {100 * bdp_bundles} delay {RTT_S * 1000}ms"),
    ):
        host.sysctl("net.ipv6.conf.all.disable_ipv6", 1)
        for name in ("tcp_wmem", "tcp_rmem"):
            host.sysctl(f"net.ipv4.{name}", f"4096 {8 * CHUNK_BYTES} {64 * CHUNK_BYTES}")
        host.ip(*(f"address add {net}.{end}/24 dev {name}" for name, net in subnets.items()))
        host.tc(*(f"qdisc add dev {name} root netem {netem}" for name in subnets))
    return [f"{net}.2" for net in subnets.values()]


@contextlib.contextmanager
def watched(client, server, addresses):
    """A connection of flower on each cable, which has sent just enough to have it watched."""
    with contextlib.ExitStack() as stack:
        listener = stack.enter_context(server.socket(socket.AF_INET))
        listener.bind(("", 0))
        listener.listen(len(addresses))
        senders = [stack.enter_context(client.socket(socket.AF_INET)) for _ in addresses]
        for sender, address in zip(senders, addresses, strict=True):
            select_controller(sender, "flower")
            sender.connect((address, listener.getsockname()[1]))
        for _ in range(3 if senders else 0):
            for sender in senders:
                sender.send(bytes(1000))
            time.sleep(4 * RTT_S)
        yield


def one_run(controller, count, rate_bps, shared, seconds, profile):
    is_download = controller == "download"
    name, _, beside = controller.partition("+")
    sender = {"download": "cubic", "flower_bpf": "flower"}.get(name, name)
    with contextlib.closing(Netns()) as client, contextlib.closing(Netns()) as server:
        server.sysctl("net.ipv4.tcp_congestion_control", "reno")
        if shared:
            addresses = count * lay_bottlenecks(client, server, 1, count * rate_bps)
        else:
            addresses = lay_bottlenecks(client, server, count, rate_bps)
        with (
            watched(client, server, addresses if beside.startswith("flower") else []),
            contextlib.closing(Flows(client, server, addresses, sender, is_download)) as flows,
        ):
            flows.start()
            flows.run(WARM_UP_S)
            before = flows.delivered_bytes()
            spent = flows.measure([f"wrap {sender}"], seconds)
            each = [now - then for now, then in zip(flows.delivered_bytes(), before, strict=True)]
            if profile:
                flows.measure(["profile"], PROFILE_S)
    time.sleep(1)  # for the namespaces to go
    return {
        "controller": controller,
        "flows": count,
        "use": 100 * 8 * spent["bytes"] / seconds / (count * rate_bps * 1448 / 1514),
        "fastest": 100 * 8 * max(each) / seconds / (rate_bps * 1448 / 1514),
        "acks_per_gb": 1e9 * spent["acks"] / spent["bytes"],
        "per_gb": 1e9 * spent["busy"] / spent["bytes"],
        "per_ack": spent["controller"] / spent["acks"],
        "profile": Path("/proc/meter_profile").read_text() if profile else "",
    }


if __name__ == "__main__":
    for arguments in json.loads(sys.argv[1]):
        is_bpf = arguments["controller"].endswith("bpf")
        with flower_in_bpf() if is_bpf else contextlib.nullcontext():
            print(json.dumps(one_run(**arguments)), flush=True)
