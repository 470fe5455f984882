# SPDX-License-Identifier: GPL-2.0-only
"""flowerctl on the GEO dumbbell.  The checks are in inside/."""

import pytest
from boots import run_checks_on_geo

SLOW = ("--rate", "2Mbit", "--set", "link.reverse.rate=2Mbit", "--set", "sample=60s")
UNEVEN = ("--rate", "2Mbit", "--set", "link.reverse.rate=10Mbit", "--set", "sample=60s")
BUNDLES = ("--set", "link.offload=true")


@pytest.mark.parametrize(
    ("module", "kernel"),
    [
        ("alive", "uml"),
        ("alive_bpf", "6.12"),
        pytest.param("alive_long", "6.12", marks=pytest.mark.long),
    ],
)
def test_no_program_times_out(subtests, tmp_path, module, kernel):
    run_checks_on_geo(subtests, module, kernel, tmp_path, *UNEVEN, *BUNDLES)


def test_status(subtests, tmp_path):
    run_checks_on_geo(subtests, "status", "uml", tmp_path)


@pytest.mark.parametrize(
    "module", ["words", "jobs", "odd_jobs", "link", "unattended", "steering", "managed"]
)
def test_on_a_slow_link(subtests, tmp_path, module):
    run_checks_on_geo(subtests, module, "uml", tmp_path, *SLOW)


def test_steering_in_bpf(subtests, tmp_path):
    run_checks_on_geo(subtests, "steering_bpf", "6.1", tmp_path, *SLOW)


def test_a_budget_outlasts_a_power_cut(subtests, tmp_path):
    (tmp_path / "disk").mkdir()
    for _ in range(2):
        run_checks_on_geo(subtests, "power_cut", "uml", tmp_path, *SLOW)


@pytest.mark.parametrize(
    ("module", "kernel"),
    [
        ("gateway", "uml"),
        pytest.param("gateway", "6.1", marks=pytest.mark.long),
        pytest.param("gateway_real", "6.12", marks=pytest.mark.long),
    ],
)
def test_the_gateway(subtests, tmp_path, module, kernel):
    options = ("--rtt", "100ms", "--set", "gateway=true")
    run_checks_on_geo(subtests, module, kernel, tmp_path, *SLOW, *options)


@pytest.mark.parametrize(("module", "kernel"), [("sight", "uml"), ("sight_bpf", "6.12")])
def test_what_is_counted(subtests, tmp_path, module, kernel):
    run_checks_on_geo(subtests, module, kernel, tmp_path, *SLOW, "--rtt", "100ms")


@pytest.mark.long
def test_many_connections_do_as_well_as_one(subtests, tmp_path):
    # Go's runtime can spin until it is preempted, and in User-Mode Linux no time passes meanwhile.
    run_checks_on_geo(subtests, "crowds", "6.12", tmp_path, *SLOW)


@pytest.mark.long
def test_a_hundred_jobs_cost_little(subtests, tmp_path):
    run_checks_on_geo(subtests, "many_jobs", "6.12", tmp_path, *SLOW)


@pytest.mark.long
def test_one_file(subtests, tmp_path):
    run_checks_on_geo(subtests, "one_file", "6.12", tmp_path, *SLOW, LINK_BPS=2e6)


@pytest.mark.long
def test_real_programs(subtests, tmp_path):
    # One check replaces the queue, and the testbed must not look while it is gone.
    run_checks_on_geo(subtests, "geo", "6.12", tmp_path, "--set", "sample=60s")
