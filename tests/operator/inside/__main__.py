# SPDX-License-Identifier: GPL-2.0-only
"""python3 -m inside NAME [CHECK...]: leave each check's verdict in verdicts.json."""

import importlib
import json
import os
import sys
import time
import traceback
from pathlib import Path

from . import checks_of


def verdict(check):
    """Nothing if it passes; otherwise the traceback, with the values that it saw."""
    try:
        check()
    except Exception as error:
        failure = traceback.TracebackException.from_exception(error, capture_locals=True)
        return "".join(failure.format())
    return ""


def main():
    if not os.environ.get("FLOWER_GUEST"):
        sys.exit("these checks change the kernel, so they run only in a guest")
    module = importlib.import_module(f"inside.{sys.argv[1]}")
    verdicts = {}
    for name in sys.argv[2:] or checks_of(module):
        start = time.monotonic()
        verdicts[name] = verdict(getattr(module, name))
        outcome = f"FAILED\n{verdicts[name]}" if verdicts[name] else "ok"
        print(f"{name} ({time.monotonic() - start:.0f} s): {outcome}", flush=True)
    Path(os.environ["FLOWER_OUT"], "verdicts.json").write_text(json.dumps(verdicts))


main()
