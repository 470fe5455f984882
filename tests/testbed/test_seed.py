# SPDX-License-Identifier: GPL-2.0-only
"""In User-Mode Linux a run follows from its scenario and seed, and from nothing else."""

from dataclasses import replace

from testbed import api
from testbed.guest import Guest
from testbed.run.backends import Backend

# All that draws on the kernel's randomness, for longer than it keeps a key (a minute).
CHANCY = {
    "duration": "70s",
    "link": {"rate": "2Mbit", "rtt": "80ms", "queue": "pie", "loss": "0.3%", "jitter": "5ms"},
    "flow": [{"cc": "flower"}, {"cc": "bbr", "start": "5s"}, {"cc": "cubic", "start": "10s"}],
}


def series(seed, out=None):
    (job,) = api.Experiment(CHANCY | {"seed": seed}).jobs(Backend())
    data = job.prepared().play(out)[1]
    assert data["flows"][0]["trace"] and data["flows"][1]["series"]["retransmits"][-1]
    return [*data["flows"], data["queues"], data["probe"]]


def test_a_run_repeats_exactly_and_another_seed_differs(tmp_path, monkeypatch):
    first, other = series(7), series(8)
    assert all(ours != theirs for ours, theirs in zip(first, other, strict=True))

    # As on another host: other paths, and a boot that does other things for another time.
    usual = Backend.guest
    elsewhere = {"kernel_args": ["loglevel=7"], "memory_mb": 1024, "env": {"LANG": "C"}}
    monkeypatch.setattr(Backend, "guest", lambda *given: replace(usual(*given), **elsewhere))
    monkeypatch.chdir(tmp_path)
    assert series(7, tmp_path / "a/much/deeper/folder") == first


def test_a_guests_random_numbers_follow_from_its_seed(tmp_path):
    def draw(**options):
        return Guest(**options).run(["od", "-N16", "/dev/urandom"], check=True).stdout

    assert draw(modules="none") == draw(out=tmp_path) != draw(modules="none", seed=2)
