# SPDX-License-Identifier: GPL-2.0-only
"""Both ends of any number of connections, in two processes.

load.py            the server
load.py SETTINGS   a client; SETTINGS is the JSON of traffic.client()
"""

import contextlib
import json
import socket
import struct
import sys
import threading
import time

PORT = 7000
SETTINGS_BYTES = 512
TICK_S = 0.25


def pump(sock, writes, total_bytes, rate_bps, buffer_bytes):
    """Without `total_bytes` it goes on for ever, and leaves nothing to drain when killed."""
    if buffer_bytes:
        name = socket.SO_SNDBUF if writes else socket.SO_RCVBUF
        sock.setsockopt(socket.SOL_SOCKET, name, buffer_bytes)
    if not total_bytes:
        sock.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, struct.pack("ii", 1, 0))
    size = round(rate_bps / 8 * TICK_S) if rate_bps else 65536
    with sock, contextlib.suppress(ConnectionError):
        if writes and total_bytes:
            sock.sendall(bytes(total_bytes))
            return
        while sock.send(bytes(size)) if writes else sock.recv(size, socket.MSG_WAITALL):
            if rate_bps:
                time.sleep(TICK_S)


def answer(sock):
    with contextlib.suppress(ConnectionError):
        asked = json.loads(sock.recv(SETTINGS_BYTES, socket.MSG_WAITALL))
        pump(sock, asked["way"] == "receive", asked["bytes"], *asked["far"])


def ask(asked):
    sock = socket.create_connection((asked["address"], PORT))
    sock.sendall(json.dumps(asked).encode().ljust(SETTINGS_BYTES))
    pump(sock, asked["way"] == "send", asked["bytes"], *asked["near"])


def main():
    if sys.argv[1:]:
        asked = json.loads(sys.argv[1])
        for _ in range(asked["connections"]):
            threading.Thread(target=ask, args=[asked]).start()
        return
    server = socket.create_server(("", PORT), family=socket.AF_INET6, dualstack_ipv6=True)
    print("listening", flush=True)
    while True:
        threading.Thread(target=answer, args=[server.accept()[0]]).start()


if __name__ == "__main__":
    main()
