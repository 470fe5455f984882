# SPDX-License-Identifier: GPL-2.0-only
"""What an administrator does meanwhile.  Each function does it once, and says if it took."""

import errno
import functools
import os
from decimal import Decimal

from tests.selftests.lib.netns import checked, libc, run

from .cast import CONTROLLERS, IS_BPF, MODULES, PARAMETERS

SYS_DELETE_MODULE, SYS_FINIT_MODULE = 176, 313  # on x86-64
UNLOADED = (errno.ENOENT, errno.ENODEV)
USUAL = {parameter: parameter.read() for parameter in PARAMETERS}


def succeeds(excuses, function, *arguments):
    try:
        function(*arguments)
    except OSError as error:
        if error.errno not in excuses:
            raise
        return False
    return True


def write_parameters(rng, _link):
    written = False
    for parameter in rng.sample(PARAMETERS, 4):
        least, most = parameter.limits
        between = max(least, Decimal(rng.randint(int(least), int(most))))
        value = rng.choice([least, most, between, USUAL[parameter], USUAL[parameter]])
        # Opening for writing would create a missing file, which sysfs forbids.
        written |= succeeds((*UNLOADED, errno.EACCES), parameter.write, value)
    return written


def list_sockets(rng, link):
    listing = rng.choice([link.client, link.server]).run("ss", "--tcp", "--info", "--all")
    return bool(set(listing.split()) & set(CONTROLLERS))


@functools.cache
def file_of(module):
    return run("modinfo", "--filename", module).strip()


def unload(module):
    """Without the programs, whose start takes far longer than the race."""

    def call():
        checked(libc.syscall(SYS_DELETE_MODULE, module.encode(), os.O_NONBLOCK))

    return succeeds((errno.ENOENT, errno.EAGAIN, errno.EBUSY), call)


def load(module):
    with open(file_of(module), "rb") as file:

        def call():
            checked(libc.syscall(SYS_FINIT_MODULE, file.fileno(), b"", 0))

        return succeeds((errno.EEXIST, errno.EBUSY), call)


def reload_module(rng, _link):
    """Now and then the module is left for a socket to autoload."""
    module = rng.choice(MODULES)
    was_unloaded = unload(module)
    if rng.random() < 0.8:
        load(module)
    return was_unloaded


def upgrade_bpf(rng, _link):
    """Only now and then, since the verifier takes seconds under emulation."""
    return rng.random() < 0.2 and "in BPF" in run("flowerctl", "load", "--target", draw_target(rng))


def draw_target(rng):
    return f"{rng.choice([1, 10, 10, 1000, rng.randint(1, 1000)])}ms"


MEDDLERS = (write_parameters, list_sockets, reload_module, *[upgrade_bpf] * IS_BPF)
