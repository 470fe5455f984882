# SPDX-License-Identifier: GPL-2.0-only
"""TAP output and exit codes, with helpers named as in the kernel's selftests/net."""

import functools
import itertools
import os
import sys
import traceback

from .kernel_log import KernelLog

KSFT_PASS = 0
KSFT_FAIL = 1
KSFT_SKIP = 4


class KsftFailEx(Exception):
    pass


class KsftSkipEx(Exception):
    pass


def ksft_pr(text):
    for line in str(text).splitlines():
        print(f"# {line}")


def ksft_true(condition, comment):
    if not condition:
        raise KsftFailEx(comment)


def ksft_eq(actual, expected, comment):
    ksft_true(actual == expected, f"{comment}: {actual!r}, not {expected!r}")


def ksft_between(least, actual, most, comment):
    ksft_true(least <= actual <= most, f"{comment}: {actual}, not {least} to {most}")


def ksft_raises(number, function, *arguments):
    """The call must fail with this errno."""
    try:
        function(*arguments)
    except OSError as error:
        ksft_eq(error.errno, number, f"errno for {arguments}")
    else:
        raise KsftFailEx(f"{arguments} was accepted")


def ksft_variants(functions, *choices):
    """A named case for each function with each combination of the choices."""
    return [
        (" ".join([function.__name__, *map(str, chosen)]), functools.partial(function, *chosen))
        for function in functions
        for chosen in itertools.product(*choices)
    ]


def ksft_require(condition, reason):
    if not condition:
        print(f"TAP version 13\n1..0 # SKIP {reason}")
        sys.exit(KSFT_SKIP)


def ksft_require_root():
    ksft_require(os.geteuid() == 0, "needs root")


def run_case(number, name, case):
    try:
        case()
    except KsftSkipEx as reason:
        print(f"ok {number} {name} # SKIP {reason}", flush=True)
        return "skip"
    except Exception:
        ksft_pr(traceback.format_exc())
        print(f"not ok {number} {name}", flush=True)
        return "fail"
    print(f"ok {number} {name}", flush=True)
    return "pass"


def ksft_run(cases, words=sys.argv[1:]):
    """Run the cases whose names hold all these words, and exit.  "a,b" is either word."""
    log = KernelLog()
    wanted = [set(word.split(",")) for word in words]
    cases = [case for case in cases if all(either & set(case[0].split()) for either in wanted)]
    ksft_require(cases, "no such case")
    cases.append(("clean_kernel_log", lambda: ksft_eq(log.complaints(), [], "kernel log")))
    print(f"TAP version 13\n1..{len(cases)}")
    results = [run_case(number, *case) for number, case in enumerate(cases, 1)]
    counts = {result: results.count(result) for result in ("pass", "fail", "skip")}
    ksft_pr("Totals: pass:{pass} fail:{fail} xfail:0 xpass:0 skip:{skip} error:0".format(**counts))
    sys.exit(KSFT_FAIL if counts["fail"] else KSFT_PASS)
