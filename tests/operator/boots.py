# SPDX-License-Identifier: GPL-2.0-only
"""Run the checks of inside/ in a guest, and report each as a subtest."""

import importlib
import json
import re
import shlex
import subprocess

import pytest
from debian_root import debian_root
from inside import checks_of
from programs import HERE, flowerctl, probe, static_flowerctl

from testbed.guest import ROOT


def command(module, *checks):
    """What the guest runs.  Its /usr/local/bin is in its own memory."""
    programs = shlex.join(map(str, [flowerctl(), *([probe()] * (module in ("run", "forms")))]))
    checker = shlex.join(["python3", "-m", "inside", module, *checks])
    script = f"cp {programs} /usr/local/bin; cd {shlex.quote(str(HERE))}"
    return ["sh", "-ec", f"{script}; PATH=/usr/local/bin:$PATH exec {checker}"]


def report(subtests, module, out):
    verdicts = json.loads((out / "verdicts.json").read_text())
    for check in checks_of(importlib.import_module(f"inside.{module}")):
        with subtests.test(check):
            if verdicts[check]:
                pytest.fail(verdicts[check], pytrace=False)


def boot_on_geo(module, kernel, out, *options, **env):
    """In the sender of the testbed's dumbbell, in virtual time.  The testbed reads the log."""
    shell = [ROOT / "scripts/testbed", "shell", "--link", "geo", "--kernel", kernel, "--out", out]
    shell += ["--set", "probe.every=never", "--timeout", "30min", *options]
    env["PYTHONPATH"] = ROOT
    env["DEBIAN_ROOT"] = debian_root() / "root"
    # For that system, whose C library may be older than the host's.
    env["STATIC_FLOWERCTL"] = static_flowerctl()
    settings = [f"{name}={value}" for name, value in env.items()]
    subprocess.run([*shell, "--", "env", *settings, *command(module)], check=True)


def run_checks_on_geo(subtests, module, kernel, out, *options, **env):
    boot_on_geo(module, kernel, out, *options, **env)
    report(subtests, module, out)


def run_checks(subtests, module, guest):
    result = guest.run(command(module), check=True)
    report(subtests, module, guest.out)
    assert not re.search(r"WARNING:|BUG:|Call Trace", result.kernel_log), result.kernel_log
