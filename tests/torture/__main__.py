# SPDX-License-Identifier: GPL-2.0-only
"""scripts/torture"""

import argparse
import itertools
import re
import sys
import time

from testbed.guest import GuestError
from testbed.guest.errors import tail

from .passes import GUESTS, run_pass

# Every other pass has the sanitizers.
DEFAULT_KERNELS = "uml-debug,6.12,uml-debug,6.1-bpf,uml-debug,6.1,uml-debug,6.12-bpf"
MOST_MINUTES = 7 * 24 * 60


def kernels(text):
    if not set(text.split(",")) <= set(GUESTS):
        raise argparse.ArgumentTypeError(f"choose from {', '.join(GUESTS)}")
    return text.split(",")


def parse_arguments():
    parser = argparse.ArgumentParser(
        prog="scripts/torture",
        description="Abuse every controller in throw-away guests, pass after pass, "
        "each with the next seed.  The exit status is 1 if any pass fails.",
    )
    add = parser.add_argument
    add("--minutes", type=float, default=60, metavar="N", help="0 for a single pass (%(default)s)")
    add("--seed", type=int, default=1, metavar="N", help="of the first pass (%(default)s)")
    add(
        "--kernel",
        type=kernels,
        default=DEFAULT_KERNELS,
        metavar="NAME,...",
        help="taken in turn (%(default)s)",
    )
    options = parser.parse_args()
    if not 0 <= options.minutes <= MOST_MINUTES:
        parser.error(f"--minutes must be 0 to {MOST_MINUTES}")
    return options


def passes(kernel, seed):
    start = time.monotonic()
    try:
        result = run_pass(kernel, seed)
        report = result.status and f"{result.stdout}{result.stderr}\n{tail(result.kernel_log)}"
    except GuestError as error:
        report = str(error)
    if report:
        print(f"{report}\n{kernel}, seed {seed}: FAILED.  To repeat it:")
        print(f"scripts/torture --kernel {kernel} --seed {seed} --minutes 0", flush=True)
    else:
        tally = re.search(r"^# (transfers=.*)", result.stdout, re.MULTILINE)[1]
        print(f"{kernel}, seed {seed}: ok in {time.monotonic() - start:.0f} s: {tally}", flush=True)
    return not report


def main():
    options = parse_arguments()
    for kernel in options.kernel:
        GUESTS[kernel].prepare()
    end = time.monotonic() + 60 * options.minutes
    outcomes = []
    for seed, kernel in enumerate(itertools.cycle(options.kernel), options.seed):
        outcomes.append(passes(kernel, seed))
        if time.monotonic() >= end:
            break
    print(f"{outcomes.count(True)} passed, {outcomes.count(False)} failed")
    return int(not all(outcomes))


try:
    sys.exit(main())
except (GuestError, OSError) as error:
    print(f"torture: {error}", file=sys.stderr)
    sys.exit(2)
except KeyboardInterrupt:
    sys.exit(130)
