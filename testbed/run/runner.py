# SPDX-License-Identifier: GPL-2.0-only
"""Run jobs side by side, skipping those whose results are already there."""

import ctypes
import multiprocessing
import multiprocessing.connection
import os
import signal
import sys
import time
from collections.abc import Sequence
from multiprocessing.connection import Connection
from multiprocessing.process import BaseProcess
from pathlib import Path

from ..errors import RunError, ScenarioError
from ..guest import GuestError
from ..guest.boot import STOP_SIGNALS, stop_signals
from ..report.result import Result, load_results
from ..spec import size
from ..spec.scenario import DIRECTIONS
from .job import Job, commit

PR_SET_PDEATHSIG = 1


class Progress:
    """A line for each finished job, on standard error."""

    def __init__(self, jobs: Sequence[Job], total: int, quiet: bool) -> None:
        self.total = total
        self.done = total - len(jobs)
        self.quiet = quiet
        self.work_left = sum(map(work, jobs))
        self.work_done = 0.0
        self.start = time.monotonic()
        self.say(f"{len(jobs)} to run" + (f", {self.done} already done" if self.done else ""))

    def say(self, text: str) -> None:
        if not self.quiet:
            print(text, file=sys.stderr, flush=True)

    def advance(self, job: Job) -> None:
        self.done += 1
        self.work_done += work(job)
        self.work_left -= work(job)
        left_s = round((time.monotonic() - self.start) * max(0, self.work_left) / self.work_done)
        left = f"{left_s // 60}:{left_s % 60:02} left"
        self.say(f"[{self.done}/{self.total}, {left}] {job.file_name}")


def work(job: Job) -> float:
    """A job's cost in bits on the link.  A boot is worth about a gigabit."""
    return 1e9 + 8 * sum(size.traffic_bytes(job.scenario, way) for way in DIRECTIONS)


def exit_on_signal(number: int, _frame: object) -> None:
    """Unwind, so that guests are stopped and folders removed, and let nothing interrupt that."""
    signal.signal(number, signal.SIG_IGN)
    sys.exit(128 + number)


def work_on(job: Job, folder: Path, report: Connection) -> None:
    """In a process of its own.  The parent takes Ctrl-C, and passes it on as SIGTERM."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    signal.signal(signal.SIGTERM, exit_on_signal)
    ctypes.CDLL(None).prctl(PR_SET_PDEATHSIG, signal.SIGTERM)  # also if it is killed outright
    signal.pthread_sigmask(signal.SIG_UNBLOCK, STOP_SIGNALS)
    try:
        job.run(folder)
        report.send("")
    except (RunError, ScenarioError, GuestError, OSError) as error:
        report.send(f"{error}\n(in the run {job.file_name})")


class Pool:
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.running: dict[Connection, tuple[Job, BaseProcess]] = {}

    def start(self, job: Job) -> None:
        context = multiprocessing.get_context("fork")
        reader, writer = context.Pipe(duplex=False)
        process = context.Process(target=work_on, args=(job, self.folder, writer), daemon=True)
        process.start()
        self.running[reader] = job, process
        writer.close()

    def wait(self) -> tuple[Job, str]:
        """The next job to end, and its error if it had one."""
        with stop_signals(signal.SIG_UNBLOCK):
            ready = multiprocessing.connection.wait(list(self.running))
        reader = next(reader for reader in self.running if reader in ready)
        job, process = self.running[reader]
        try:
            error = reader.recv()
        except EOFError:
            error = f"the process of the run {job.file_name} died"
        process.join()
        reader.close()
        del self.running[reader]
        return job, error

    def stop(self) -> None:
        for _, process in self.running.values():
            process.terminate()
        for _, process in self.running.values():
            process.join()


def prepare(jobs: Sequence[Job]) -> list[Job]:
    """Refuse bad input before building, and build before running."""
    names = set()
    for job in jobs:
        job.check()
        if job.file_name in names:
            job.refuse("name", f"two scenarios are called {job.name}: rename or label one")
        names.add(job.file_name)
    return [job.prepared() for job in jobs]


def run_jobs(
    jobs: Sequence[Job], folder: Path, workers: int | None = None, quiet: bool = False
) -> list[Result]:
    """The results, in the order of the jobs.  After a failure no further job is started."""
    jobs = prepare(jobs)
    folder.mkdir(parents=True, exist_ok=True)
    waiting = [job for job in jobs if not job.is_done(folder)]
    progress = Progress(waiting, len(jobs), quiet)
    workers = workers or len(os.sched_getaffinity(0))
    if any(job.backend.is_host for job in jobs):
        workers = 1
    commit()  # once, for the workers to inherit
    pool = Pool(folder)
    errors: list[str] = []
    try:
        # Python drops an exception that a signal raises in a fork hook or a finalizer.
        with stop_signals(signal.SIG_BLOCK):
            while pool.running or (waiting and not errors):
                while waiting and not errors and len(pool.running) < workers:
                    pool.start(waiting.pop(0))
                job, error = pool.wait()
                if error:
                    errors.append(error)
                else:
                    progress.advance(job)
    finally:
        pool.stop()
    if errors:
        raise RunError(errors[0])
    return load_results(folder / job.file_name for job in jobs)
