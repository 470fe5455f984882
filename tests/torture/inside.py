# SPDX-License-Identifier: GPL-2.0-only
"""One pass, in a guest: python3 -m tests.torture.inside SEED

Each path carries a connection of every controller at once, and over the pass
each controller meets each habit.  After a while the path is healed, and from
then on a connection that makes no progress has stalled.  With FLOWER_FORM=bpf
the connections are all flower's, in BPF, and there are no downloads.
"""

import contextlib
import functools
import random
import sys
import threading
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor, wait

from tests.downloads.background import steered
from tests.selftests.lib.controllers import is_loaded
from tests.selftests.lib.flow import wait_for
from tests.selftests.lib.ksft import ksft_eq, ksft_pr, ksft_run
from tests.without_module import flower_in_bpf

from . import memory
from .cast import CONTROLLERS, IS_BPF, MODULES
from .habits import HABITS, multipath
from .meddlers import MEDDLERS, reload_module, unload
from .paths import IS_VIRTUAL, Path, draw_paths
from .states import WALKS
from .transfer import Transfer

STORM_S = 120 if IS_VIRTUAL else 4
CLEAN_PATH = Path(None, frozenset(), 0, 1500, 0)
LOSSY_PATH = Path(10_000, frozenset({"loss"}), 10, 1500, 20_000)
# flowerctl refuses MPTCP.
DOWNLOAD_HABITS = [habit for habit in HABITS if habit is not multipath]
SERVERS = ("cubic", "reno", "bbr")
# Signs that the abuse took place.  In real time a slow host can miss those of the paths.
SIGNS = [*(meddler.__name__ for meddler in MEDDLERS), "TCPFastOpenPassive", "MPCapableSYNRX"]
if IS_VIRTUAL:
    SIGNS += ["TCPTimeouts", "TCPSackRecovery", "TCPDeliveredCE", "TCPDSACKRecv", "TCPOFOQueue"]
    SIGNS += ["TCPToZeroWindowAdv", "SyncookiesRecv"]
tally = Counter()


def meddle(meddler, rng, link, ended):
    """In virtual time ever less often, since a connection may idle there for an hour."""
    start = time.monotonic()
    while True:
        tally[meddler.__name__] += meddler(rng, link)
        age_s = time.monotonic() - start
        if ended.wait(rng.uniform(0, 0.2 + age_s / 2 if IS_VIRTUAL else 0.5)):
            return


def carry(habit, transfer):
    try:
        with transfer:
            habit(transfer)
    except Exception as error:
        error.add_note(f"in {habit.__name__} with {transfer.controller}")
        raise


def storm(path, jobs, rng):
    """Run the jobs, which are pairs of a habit and a controller, side by side."""
    healed, ended = threading.Event(), threading.Event()

    def fork():
        return random.Random(rng.random())

    with path.build() as link, ThreadPoolExecutor(len(jobs) + len(MEDDLERS)) as pool:
        transfers = [
            pool.submit(carry, habit, Transfer(link, path, controller, fork(), healed))
            for habit, controller in jobs
        ]
        meddlers = [pool.submit(meddle, meddler, fork(), link, ended) for meddler in MEDDLERS]
        try:
            if wait(transfers, STORM_S).not_done and path.kbit:
                path.heal(link)
            healed.set()
            wait(transfers)
        finally:
            ended.set()
        for future in (*transfers, *meddlers):
            future.result()
        tally["transfers"] += len(jobs)
        for host in (link.client, link.server):
            tally.update(host.counters())


def storm_of_downloads(path, jobs, rng):
    """Both ends of every connection are steered by flowerctl."""
    with steered():
        storm(path, jobs, rng)


def every_module_unloads(rng):
    for _ in range(3 * len(MODULES)):
        tally[reload_module.__name__] += reload_module(rng, None)
    for module in MODULES:
        wait_for(lambda module=module: unload(module) or not is_loaded(module), f"{module} to go")


def the_abuse_took_place():
    ksft_pr(" ".join(f"{name}={tally[name]}" for name in ["transfers", *SIGNS]))
    ksft_eq([name for name in SIGNS if not tally[name]], [], "never seen")


def cases(rng):
    controllers = ["flower"] * 4 if IS_BPF else rng.sample(CONTROLLERS, len(CONTROLLERS))
    for number, path in enumerate(list(draw_paths(rng))):
        jobs = [(HABITS[(number + i) % len(HABITS)], name) for i, name in enumerate(controllers)]
        yield str(path), functools.partial(storm, path, jobs, rng)
        if IS_BPF:
            continue
        habits = rng.sample(DOWNLOAD_HABITS, len(SERVERS))
        jobs = list(zip(habits, SERVERS, strict=True))
        yield f"downloads {path}", functools.partial(storm_of_downloads, path, jobs, rng)
    crowd = [(habit, "flower") for habit in 2 * HABITS]
    for path in CLEAN_PATH, LOSSY_PATH:
        yield f"one_path_for_all {path}", functools.partial(storm, path, crowd, rng)
    walks = [(walk, controller) for walk in WALKS for controller in controllers]
    yield "switch_in_every_state", functools.partial(storm, CLEAN_PATH, walks, rng)
    if memory.CAN_FAIL:
        yield "the_caches_are_its_own", memory.the_caches_are_its_own
        shortage = memory.without_memory_it_yields_and_later_recovers
        for cache in memory.CACHES:
            yield f"{shortage.__name__} {cache.name}", functools.partial(shortage, cache)
        blow = functools.partial(storm, LOSSY_PATH, rng=rng)
        for percent in (70, 100):
            yield f"allocations_fail {percent}%", functools.partial(memory.lifetimes, blow, percent)
    yield "every_module_unloads", functools.partial(every_module_unloads, rng)
    yield "the_abuse_took_place", the_abuse_took_place


if __name__ == "__main__":
    with flower_in_bpf() if IS_BPF else contextlib.nullcontext():
        ksft_run(list(cases(random.Random(int(sys.argv[1])))), words=[])
