# SPDX-License-Identifier: GPL-2.0-only
"""How the commands end."""

import io
import signal
import sys
from collections.abc import Callable

from ..errors import RunError, ScenarioError
from ..guest import GuestError
from ..run.runner import exit_on_signal

RUN_FAILED = 1
BAD_INPUT = 2


def guarded(action: Callable[[], int]) -> int:
    """Turn errors and interrupts into a message and an exit status."""
    for number in (signal.SIGTERM, signal.SIGHUP):
        signal.signal(number, exit_on_signal)
    # A name that the locale cannot spell is no reason to withhold a table.
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        return action()
    except ScenarioError as error:
        print(error, file=sys.stderr)
        return BAD_INPUT
    except BrokenPipeError:
        return 128 + signal.SIGPIPE
    except (RunError, GuestError, OSError) as error:
        print(error, file=sys.stderr)
        return RUN_FAILED
    except KeyboardInterrupt:
        print("\nInterrupted.  The runs that finished are kept.", file=sys.stderr)
        return 128 + signal.SIGINT
