# SPDX-License-Identifier: GPL-2.0-only
"""In a guest with flower in BPF: print cwnd after a transfer, and as one begins after a pause."""

import socket
import struct
import subprocess
import time

CWND = struct.Struct("80xI")  # of struct tcp_info


def cwnd_of(sock):
    return CWND.unpack(sock.getsockopt(socket.IPPROTO_TCP, socket.TCP_INFO, CWND.size))[0]


slow = "tc qdisc add dev lo root netem delay 25ms && ip link set lo mtu 1500"
subprocess.run(slow, shell=True, check=True)
listener = socket.create_server(("127.0.0.1", 0))
with socket.create_connection(listener.getsockname()) as sender:
    with listener.accept()[0] as receiver:
        sink = subprocess.Popen(["cat"], stdin=receiver, stdout=subprocess.DEVNULL)
    sender.sendall(bytes(3_000_000))
    time.sleep(10)
    before = cwnd_of(sender)
    sender.send(b".")
    print(before, cwnd_of(sender))
sink.wait()
