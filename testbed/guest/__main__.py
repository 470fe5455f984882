# SPDX-License-Identifier: GPL-2.0-only
"""scripts/guest"""

import argparse
import signal
import sys
from pathlib import Path

from . import BOOTABLE, Guest, GuestError
from .machine import MODULE_MODES

GUEST_FAILED = 125  # as in env(1) and timeout(1): apart from the command's own statuses


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        prog="scripts/guest",
        usage="%(prog)s [OPTION...] [-- COMMAND...]",
        description="Run a command, or else a shell, as root in a throw-away guest that sees "
        "this machine's files and has this checkout's modules.",
        epilog=f"The exit status is the command's, or {GUEST_FAILED} if the guest itself failed.",
        allow_abbrev=False,
    )
    add = parser.add_argument
    add("--kernel", choices=BOOTABLE, default="uml", help="uml* or a stock one in QEMU (uml)")
    add("--out", type=Path, metavar="DIR", help="the one folder whose changes reach the host")
    add(
        "--modules",
        choices=MODULE_MODES,
        default="load",
        help="load our modules, leave them to autoload, or leave them out (load)",
    )
    add(
        "--module-dir",
        type=Path,
        action="append",
        default=[],
        metavar="DIR",
        help="also build the modules in this folder",
    )
    add("--memory", type=int, default=Guest.memory_mb, metavar="MB", help="(%(default)s)")
    add("--cpus", type=int, default=1, metavar="N", help="QEMU: CPUs (1)")
    add("--icount", type=int, metavar="SHIFT", help="QEMU: virtual time, 2^SHIFT ns an instruction")
    add("--seed", type=int, default=Guest.seed, metavar="N", help="uml*: of its random numbers (1)")
    add("--timeout", type=float, metavar="SECONDS", help="give up after this much real time")
    add("--kernel-log", type=Path, metavar="FILE", help="save the guest's kernel log")
    add("command", nargs="*", help=argparse.SUPPRESS)
    options = parser.parse_args()
    if options.timeout is not None and not options.timeout > 0:
        parser.error("--timeout must be above 0")
    if not options.command and (options.timeout or options.kernel_log):
        parser.error("--timeout and --kernel-log need a command")
    return options


def run(options: argparse.Namespace) -> int:
    guest = Guest(
        kernel=options.kernel,
        modules=options.modules,
        module_dirs=options.module_dir,
        out=options.out,
        memory_mb=options.memory,
        icount=options.icount,
        cpus=options.cpus,
        seed=options.seed,
    )
    if not options.command:
        return guest.shell()
    result = guest.run(options.command, timeout_s=options.timeout, stream=True)
    if options.kernel_log:
        options.kernel_log.write_text(result.kernel_log)
    return result.status


def main() -> int:
    for number in (signal.SIGTERM, signal.SIGHUP):
        signal.signal(number, lambda number, _: sys.exit(128 + number))
    try:
        return run(parse_arguments())
    except (GuestError, OSError) as error:
        print(f"guest: {error}", file=sys.stderr)
        return GUEST_FAILED
    except KeyboardInterrupt:
        return 128 + signal.SIGINT


if __name__ == "__main__":
    sys.exit(main())
