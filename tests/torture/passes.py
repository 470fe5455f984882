# SPDX-License-Identifier: GPL-2.0-only
"""On the host: one pass in a fresh guest."""

from dataclasses import replace

from testbed.guest import Guest, flowerctl

# Sanitizers find bad accesses, and only CPUs that run side by side find races.
GUESTS = {
    "uml-debug": Guest(kernel="uml-debug"),
    **{name: Guest(kernel=name, cpus=2) for name in ("6.12", "6.1", "6.12-rt", "6.1-rt")},
    **{f"{name}-bpf": Guest(name, cpus=2, env={"FLOWER_FORM": "bpf"}) for name in ("6.12", "6.1")},
}
# Long enough for several stalls to be reported as such.
TIMEOUT_S = 3600


def run_pass(kernel, seed, **options):
    command = ["python3", "-m", "tests.torture.inside", str(seed)]
    guest = replace(GUESTS[kernel], seed=seed, path=[flowerctl.build().parent])
    return guest.run(command, timeout_s=TIMEOUT_S, **options)
