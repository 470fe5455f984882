# SPDX-License-Identifier: GPL-2.0-only
"""The usual setting of a test: a flow over a clean path with a long round trip."""

import contextlib

from .controllers import MODULES, is_loaded
from .flow import Flow
from .ksft import ksft_require, ksft_require_root
from .link import Link

RTT_MS = 100


def require_modules():
    ksft_require_root()
    missing = [module for module in MODULES if not is_loaded(module)]
    ksft_require(not missing, f"not loaded: {' '.join(missing)}")


def shared_link():
    require_modules()
    return Link()


@contextlib.contextmanager
def running(link, controller, source=None):
    """All the delay is on the way back, so that a test may do as it likes with the data."""
    link.client.netem("", afresh=True)
    link.server.netem(f"delay {RTT_MS}ms", afresh=True)
    with Flow(link) as flow:
        flow.sender.bind((source or next(link.spare_addresses), 0))
        flow.connect(controller)
        yield flow
