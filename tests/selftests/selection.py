#!/usr/bin/env python3
# SPDX-License-Identifier: GPL-2.0-only
"""Every way of choosing a controller puts it in charge of the connection."""

import contextlib
import os
import socket

from lib.controllers import CONTROLLERS
from lib.flow import MSS, Flow
from lib.ksft import ksft_eq, ksft_run, ksft_true, ksft_variants
from lib.link import FAMILIES
from lib.netns import sysctl_changed
from lib.path import shared_link
from lib.sockets import controller_of, select_controller

DEFAULT = "net.ipv4.tcp_congestion_control"
NOBODY = 65534
link = shared_link()


def select_as_nobody(sock, controller):
    os.seteuid(NOBODY)
    try:
        select_controller(sock, controller)
    finally:
        os.seteuid(0)


@contextlib.contextmanager
def route(host, to, controller):
    host.ip(f"route add {to} dev veth0 congctl {controller}")
    try:
        yield
    finally:
        host.ip(f"route del {to} dev veth0")


def transfer(flow):
    flow.step(offer=20 * MSS)
    flow.drain()


def check_in_charge(flow, controller):
    transfer(flow)
    ksft_eq(controller_of(flow.sender), controller, "controller")
    ksft_true(flow.window > 0, "the controller has set no window")


def only_those_that_yield_are_open_to_all(controller):
    try:
        with socket.socket() as sock:
            select_as_nobody(sock, controller)
        is_open = True
    except PermissionError:
        is_open = False
    ksft_eq(is_open, controller != "dgledbat", "open to all")


def sysctl_of_the_machine(controller):
    """The kernel then opens the controller to all, which the cases that follow rely on."""
    with sysctl_changed(DEFAULT, controller), socket.socket() as sock:
        ksft_eq(controller_of(sock), controller, "controller")


def sysctl_in_a_namespace(controller, family):
    with link.client.entered(), sysctl_changed(DEFAULT, controller), Flow(link, family) as flow:
        flow.connect()
        check_in_charge(flow, controller)
        ksft_eq(controller_of(flow.receiver), "reno", "controller in the other namespace")


def setsockopt_before_connect(controller, family):
    with Flow(link, family) as flow:
        select_as_nobody(flow.sender, controller)
        flow.connect()
        check_in_charge(flow, controller)


def setsockopt_in_mid_transfer(controller, family):
    with Flow(link, family) as flow:
        flow.connect()
        transfer(flow)
        select_as_nobody(flow.sender, controller)
        check_in_charge(flow, controller)


def setsockopt_on_the_listener(controller, family):
    with Flow(link, family) as flow:
        select_as_nobody(flow.listener, controller)
        flow.connect()
        flow.reverse()
        check_in_charge(flow, controller)


def setsockopt_after_accept(controller, family):
    with Flow(link, family) as flow:
        flow.connect()
        flow.reverse()
        select_as_nobody(flow.sender, controller)
        check_in_charge(flow, controller)


def route_at_both_ends(controller, family):
    with (
        route(link.client, link.server.address[family], controller),
        route(link.server, link.client.address[family], controller),
        Flow(link, family) as flow,
    ):
        flow.connect()
        check_in_charge(flow, controller)
        flow.reverse()
        check_in_charge(flow, controller)


WAYS = [
    sysctl_in_a_namespace,
    setsockopt_before_connect,
    setsockopt_in_mid_transfer,
    setsockopt_on_the_listener,
    setsockopt_after_accept,
    route_at_both_ends,
]
FIRST = [only_those_that_yield_are_open_to_all, sysctl_of_the_machine]
ksft_run(ksft_variants(FIRST, CONTROLLERS) + ksft_variants(WAYS, CONTROLLERS, FAMILIES))
