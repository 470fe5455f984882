# SPDX-License-Identifier: GPL-2.0-only
"""Plant faults in the core headers, one at a time, and see that the tests find them.

With --policy they go into core/flower/ and core/receiver/.  Many of those only cost a little on
some links and break no goal, so there the tests must find a share of them.
"""

import argparse
import hashlib
import os
import subprocess
import sys
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from itertools import chain

from .faults import Fault, faults_in
from .plot import survivors
from .toolchain import UNIT, BuildError, core_headers, policy_headers

HARMLESS = UNIT / "harmless_faults.txt"
POLICY_FOUND_PERCENT = 60


def harmless() -> set[str]:
    """The names of the faults that cannot change any result."""
    lines = HARMLESS.read_text().splitlines()
    return {line for line in lines if line and not line.startswith("#")}


def all_faults() -> list[Fault]:
    return [fault for header in core_headers() + policy_headers() for fault in faults_in(header)]


def sample(faults: Sequence[Fault], count: int, seed: int) -> list[Fault]:
    """Choose by name, so that an edit elsewhere leaves the choice much as it was."""

    def lot(fault: Fault) -> bytes:
        return hashlib.sha256(f"{seed} {fault.name}".encode()).digest()

    return sorted(faults, key=lot)[:count]


def hunt(faults: Sequence[Fault]) -> int:
    """Print each fault that the tests miss, and return their number."""
    headers = sorted({fault.header for fault in faults})
    groups = [[fault for fault in faults if fault.header == header] for header in headers]
    missed = 0
    pool = ThreadPoolExecutor(int(os.environ.get("JOBS") or len(os.sched_getaffinity(0))))
    try:
        for fault in chain.from_iterable(pool.map(survivors, groups)):
            missed += 1
            print(f"missed at line {fault.line}: {fault.name}", flush=True)
    finally:
        pool.shutdown(cancel_futures=True)
    return missed


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="scripts/mutate", description=__doc__)
    parser.add_argument("headers", nargs="*", metavar="HEADER", help="default: all of them")
    parser.add_argument("--policy", action="store_true", help="in flower's own stages instead")
    parser.add_argument("--sample", type=int, metavar="N", help="plant only N of the faults")
    parser.add_argument("--seed", type=int, default=1, help="which N (default: 1)")
    parser.add_argument("--list", action="store_true", help="name the faults, and plant none")
    arguments = parser.parse_args()
    names = [header.name for header in (policy_headers() if arguments.policy else core_headers())]
    for name in set(arguments.headers) - set(names):
        parser.error(f"'{name}' is none of the core headers: {', '.join(names)}")
    if arguments.sample is not None and arguments.sample < 1:
        parser.error("--sample must be at least 1")
    arguments.headers = arguments.headers or names
    return arguments


def main() -> int:
    arguments = parse_arguments()
    excused = harmless()
    chosen = [fault for fault in all_faults() if fault.header.name in arguments.headers]
    faults = [fault for fault in chosen if fault.name not in excused]
    left_out = len(chosen) - len(faults)
    if arguments.sample:
        faults = sample(faults, arguments.sample, arguments.seed)
    if arguments.list:
        print("\n".join(fault.name for fault in faults))
        return 0
    missed = hunt(faults)
    print(f"{len(faults) - missed} found, {missed} missed, {left_out} left out as harmless")
    allowed = len(faults) * (100 - POLICY_FOUND_PERCENT) / 100 if arguments.policy else 0
    return 1 if missed > allowed else 0


if __name__ == "__main__":
    try:
        sys.exit(main())
    except (BuildError, subprocess.TimeoutExpired) as error:
        print(f"mutate: {error}", file=sys.stderr)
        sys.exit(2)
    except KeyboardInterrupt:
        sys.exit(130)
