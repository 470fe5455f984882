# SPDX-License-Identifier: GPL-2.0-only
"""Switch to a controller in each state that a user's socket can be in.

A socket is held in a state by making it, or its peer, deaf.
"""

import contextlib
import ctypes
import socket
import struct

from tests.selftests.lib.flow import wait_for
from tests.selftests.lib.ksft import ksft_eq
from tests.selftests.lib.sockets import controller_of, flower_info, tcp_info

from .cast import CONTROLLERS, IS_BPF
from .habits import send_in_syn
from .transfer import select_loading

# As the kernel numbers them.  A user's socket never shows TIME_WAIT: it is closed by then.
STATES = (
    *(None, "ESTABLISHED", "SYN_SENT", "SYN_RECV", "FIN_WAIT1", "FIN_WAIT2"),
    *("TIME_WAIT", "CLOSE", "CLOSE_WAIT", "LAST_ACK", "LISTEN", "CLOSING"),
)
SO_ATTACH_FILTER, SO_DETACH_FILTER = 26, 27
DROP_ALL = ctypes.create_string_buffer(struct.pack("HBBI", 0x06, 0, 0, 0))  # ret #0
DATA = bytes(range(256))


@contextlib.contextmanager
def deaf(sock):
    program = struct.pack("HP", 1, ctypes.addressof(DROP_ALL))
    sock.setsockopt(socket.SOL_SOCKET, SO_ATTACH_FILTER, program)
    yield
    sock.setsockopt(socket.SOL_SOCKET, SO_DETACH_FILTER, 0)


def switch_in(state, sock, transfer):
    wait_for(lambda: STATES[tcp_info(sock, "state")] == state, state)
    for controller in ("reno", transfer.rng.choice(CONTROLLERS), transfer.controller):
        select_loading(sock, controller)
    ksft_eq(controller_of(sock), transfer.controller, f"controller in {state}")
    if not IS_BPF:
        flower_info(sock)


def opened(transfer):
    client, listener = transfer.ends()
    switch_in("CLOSE", client, transfer)
    switch_in("LISTEN", listener, transfer)
    with deaf(client):
        head = send_in_syn(client, listener, DATA)
        server = transfer.own(listener.accept()[0])
        switch_in("SYN_SENT", client, transfer)
        switch_in("SYN_RECV", server, transfer)
        server.sendall(DATA)
    client.sendall(DATA[len(head) :])
    switch_in("ESTABLISHED", client, transfer)
    return client, server


def check_received(sock, transfer, copies):
    switch_in("CLOSE", sock, transfer)
    ksft_eq(b"".join(iter(lambda: sock.recv(4096), b"")), copies * DATA, "data")


def close_in_turn(transfer):
    client, server = opened(transfer)
    with deaf(server):
        client.sendall(DATA)
        client.shutdown(socket.SHUT_WR)
        switch_in("FIN_WAIT1", client, transfer)
    switch_in("FIN_WAIT2", client, transfer)
    switch_in("CLOSE_WAIT", server, transfer)
    with deaf(client):
        server.sendall(DATA)
        server.shutdown(socket.SHUT_WR)
        switch_in("LAST_ACK", server, transfer)
    for sock in (client, server):
        check_received(sock, transfer, 2)


def close_at_once(transfer):
    client, server = opened(transfer)
    wait_for(lambda: not tcp_info(client, "unacked") + tcp_info(server, "unacked"), "the ACKs")
    with deaf(server):
        client.shutdown(socket.SHUT_WR)
        server.shutdown(socket.SHUT_WR)
        switch_in("CLOSING", client, transfer)
    for sock in (client, server):
        check_received(sock, transfer, 1)


WALKS = (close_in_turn, close_at_once)
