# SPDX-License-Identifier: GPL-2.0-only
"""Watch over a running emulator, and leave nothing of it behind."""

import codecs
import contextlib
import os
import select
import shlex
import signal
import subprocess
import sys
import termios
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from time import monotonic
from typing import TextIO

from .errors import GuestError, find_tool, tail

STOP_SIGNALS = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP)
POLL_S = 0.1


@dataclass(frozen=True)
class Result:
    status: int
    stdout: str
    stderr: str
    kernel_log: str

    def describe_failure(self, command: Sequence[str | Path]) -> str:
        return (
            f"{shlex.join(map(str, command))} ended with status {self.status} in the guest:\n"
            f"{tail(self.stdout + self.stderr)}"
        )


@dataclass(frozen=True)
class Watch:
    timeout_s: float | None = None
    stream: bool = False
    on_line: Callable[[str], None] | None = None
    interactive: bool = False


class Follower:
    """Reads a file as the guest appends to it."""

    def __init__(
        self, path: Path, echo: TextIO | None, on_line: Callable[[str], None] | None = None
    ) -> None:
        path.touch()
        self.path = path
        self.echo = echo
        self.on_line = on_line
        self.offset = 0
        self.open_line = ""
        self.decoder = codecs.getincrementaldecoder("utf-8")("replace")

    def catch_up(self) -> None:
        with self.path.open("rb") as file:
            file.seek(self.offset)
            text = self.decoder.decode(file.read())
            self.offset = file.tell()
        if self.echo and text:
            self.echo.write(text)
            self.echo.flush()
        if self.on_line:
            *lines, self.open_line = (self.open_line + text).split("\n")
            for line in lines:
                self.on_line(line)


@contextlib.contextmanager
def terminal_restored() -> Iterator[None]:
    settings = termios.tcgetattr(0)
    try:
        yield
    finally:
        termios.tcsetattr(0, termios.TCSADRAIN, settings)
        os.set_blocking(0, True)
        os.set_blocking(1, True)


@contextlib.contextmanager
def stop_signals(how: signal.Sigmasks) -> Iterator[None]:
    before = signal.pthread_sigmask(how, STOP_SIGNALS)
    try:
        yield
    finally:
        signal.pthread_sigmask(signal.SIG_SETMASK, before)


@contextlib.contextmanager
def started(command: list[str], job: Path, interactive: bool) -> Iterator[int]:
    """Start the emulator, and yield a descriptor that is readable once it has exited."""
    # env unblocks the signals, and TERM ends the emulator even if we are killed outright.
    launcher = [find_tool("env"), "--default-signal", find_tool("setpriv"), "--pdeathsig", "TERM"]
    with contextlib.ExitStack() as stack:
        # An exception from within Popen would leave us no group to kill.
        with stop_signals(signal.SIG_BLOCK), (job / "console").open("ab") as console:
            process = subprocess.Popen(
                [*launcher, *command],
                stdin=None if interactive else subprocess.DEVNULL,
                stdout=None if interactive else console,
                stderr=console,
                # User-Mode Linux keeps its memory in TMPDIR, and signals its whole group.
                env={"TMPDIR": memory_folder(job), "HOME": str(job)},
                # A session has its own share of the CPU, whatever our nice value.
                start_new_session=interactive,
                process_group=None if interactive else 0,
            )
            stack.callback(process.wait)
            stack.callback(os.killpg, process.pid, signal.SIGKILL)
        exited = os.pidfd_open(process.pid)
        stack.callback(os.close, exited)
        yield exited


def memory_folder(job: Path) -> str:
    """Shared memory, unless it is as small or as restricted as containers make it."""
    shm = os.statvfs("/dev/shm")
    roomy = shm.f_bavail * shm.f_frsize >= 2 << 30
    return "/dev/shm" if roomy and not shm.f_flag & os.ST_NOEXEC else str(job)


def read(path: Path) -> str:
    return path.read_text(errors="replace") if path.exists() else ""


def failure(what: str, job: Path) -> GuestError:
    message = f"the guest {what}"
    if errors := tail(read(job / "stderr")):
        message += f"\n--- its error output ---\n{errors}"
    return GuestError(f"{message}\n--- its kernel log ---\n{tail(read(job / 'console'))}")


def supervise(command: list[str], job: Path, watch: Watch) -> Result:
    followers = (
        Follower(job / "stdout", sys.stdout if watch.stream else None, watch.on_line),
        Follower(job / "stderr", sys.stderr if watch.stream else None),
    )
    start = monotonic()
    with contextlib.ExitStack() as stack:
        if watch.interactive:
            stack.enter_context(terminal_restored())
        exited = stack.enter_context(started(command, job, watch.interactive))
        running = True
        while running:
            running = not select.select([exited], [], [], POLL_S)[0]
            for follower in followers:
                follower.catch_up()
            if running and watch.timeout_s and monotonic() - start > watch.timeout_s:
                raise failure(f"was still running after {watch.timeout_s:g} s", job)
    status = read(job / "status")
    if not status:
        raise failure("crashed or stopped before its command ended", job)
    return Result(int(status), read(job / "stdout"), read(job / "stderr"), read(job / "dmesg"))
