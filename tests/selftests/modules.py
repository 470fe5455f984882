#!/usr/bin/env python3
# SPDX-License-Identifier: GPL-2.0-only
"""Loading, unloading and parameters.  The modules are left as they were found."""

import contextlib
import errno
import functools
import socket
import subprocess
from decimal import Decimal
from pathlib import Path

from lib.controllers import CONTROLLERS, MODULE_OF, MODULES, PARAMETERS, is_loaded
from lib.flow import Flow, wait_for
from lib.ksft import KsftSkipEx, ksft_eq, ksft_raises, ksft_run, ksft_true, ksft_variants
from lib.netns import run, sysctl_changed, sysctl_path
from lib.path import shared_link
from lib.sockets import controller_of, select_controller

# 2^32 + 1 and 2^64 + 1 would pass for 1 after an overflow.
NONSENSE = ("", "-1", "ten", "1x", "1 1", "1.", "1e1", "1.0000001", 2**32 + 1, 2**64 + 1)
LEAST_STEP = Decimal("0.001")
link = shared_link()


def succeeds(*command):
    return subprocess.run(command, capture_output=True).returncode == 0


@functools.cache
def is_installed(module):
    return succeeds("modinfo", module)


def unload(module):
    """A closed socket may hold its module for a moment more."""
    wait_for(lambda: not is_loaded(module) or succeeds("rmmod", module), f"{module} to unload")


@contextlib.contextmanager
def unloaded(module):
    if not is_installed(module):
        raise KsftSkipEx(f"modprobe cannot find {module}")
    settings = [f"{each.name}={each.read()}" for each in PARAMETERS if each.module == module]
    unload(module)
    try:
        yield
    finally:
        unload(module)
        run("modprobe", module, *settings)


def outside(parameter):
    least, most = parameter.limits
    return least - LEAST_STEP, most + LEAST_STEP, least - 1, most + 1


def all_parameters_are_described(module):
    present = {path.name for path in Path("/sys/module", module).glob("parameters/*")}
    ksft_eq({each.name for each in PARAMETERS if each.module == module}, present, "described")


def defaults_are_as_described(module):
    with unloaded(module):
        run("modprobe", "--config", "/dev/null", module)
        for parameter in PARAMETERS:
            if parameter.module == module:
                ksft_eq(parameter.read(), parameter.default, str(parameter))


def range_is_kept_on_write(parameter):
    before = parameter.read()
    try:
        for limit in parameter.limits:
            parameter.write(limit)
            for bad in (*outside(parameter), *NONSENSE):
                ksft_raises(errno.EINVAL, parameter.write, bad)
                ksft_eq(parameter.read(), limit, f"value after refusing {bad!r}")
    finally:
        parameter.write(before)


def range_is_kept_at_load(parameter):
    module, most = parameter.module, parameter.limits[1]
    with unloaded(module):
        ksft_true(not succeeds("modprobe", module, f"{parameter.name}={most + 1}"), "accepted")
        ksft_true(not is_loaded(module), "loaded after an error")
        run("modprobe", module, f"{parameter.name}={most}")
        ksft_eq(parameter.read(), most, "value")


def autoload_by_setsockopt(controller):
    with unloaded(MODULE_OF[controller]), socket.socket() as sock:
        available = sysctl_path("net.ipv4.tcp_available_congestion_control").read_text()
        ksft_true(controller not in available.split(), "still offered after rmmod")
        select_controller(sock, controller)
        ksft_eq(controller_of(sock), controller, "controller")


def autoload_by_sysctl(controller):
    """Only the first namespace may have a default that is not open to all."""
    module = MODULE_OF[controller]
    with (
        unloaded(module),
        contextlib.nullcontext() if controller == "dgledbat" else link.client.entered(),
        sysctl_changed("net.ipv4.tcp_congestion_control", controller),
    ):
        ksft_true(is_loaded(module), "not loaded")


def no_unload_while_in_use(controller):
    module = MODULE_OF[controller]
    with Flow(link) as flow:
        flow.connect(controller)
        flow.step()
        ksft_true(not succeeds("rmmod", module), "unloaded under a socket")
        flow.drain()
    users = Path("/sys/module", module, "refcnt")
    wait_for(lambda: int(users.read_text()) == 0, "the socket to let go of the module")


ksft_run(
    ksft_variants([all_parameters_are_described, defaults_are_as_described], MODULES)
    + ksft_variants([range_is_kept_on_write, range_is_kept_at_load], PARAMETERS)
    + ksft_variants([autoload_by_setsockopt, autoload_by_sysctl], CONTROLLERS)
    + ksft_variants([no_unload_while_in_use], CONTROLLERS)
)
