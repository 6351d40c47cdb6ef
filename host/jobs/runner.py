"""Runs one attempt, detached from the gateway: `python -m host.jobs.runner`, with its spool's path on stdin.

It owns the program's pipes, its deadline and its processes, and writes what happened to the spool. It judges nothing.

A passing fault never becomes an ending. Before the program has started, the runner leaves the spool as not begun and
exits with EX_TEMPFAIL, for another to try. From then on it needs no new thread or descriptor to keep watch, and it
holds its lock until the output and the ending are written.
"""

import os
import select
import signal
import subprocess
import sys
import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import TypeVar

from host.faults import is_passing
from host.jobs.capture import Capture
from host.jobs.spool import SESSION_VARIABLE, Cause, Ending, Launch, Spool

HEAD_BYTES = 16 * 1024 * 1024
# Room for a last event that holds a whole result of 10 MB.
TAIL_BYTES = 12 * 1024 * 1024
CHUNK_BYTES = 65536
POLL_S = 0.2
# How long the program's leftovers may keep its pipes open.
DRAIN_S = 2.0

Result = TypeVar("Result")


class Signals:
    """Makes `wakeup` readable when the program ends or the runner is told to stop."""

    def __init__(self) -> None:
        self.interrupted = False
        self.wakeup, writing_end = os.pipe()
        os.set_blocking(writing_end, False)
        signal.set_wakeup_fd(writing_end, warn_on_full_buffer=False)
        for number in (signal.SIGTERM, signal.SIGINT, signal.SIGHUP, signal.SIGCHLD):
            signal.signal(number, self._note)

    def _note(self, number: int, _frame: object) -> None:
        self.interrupted |= number != signal.SIGCHLD


class Running:
    """A program that has started."""

    def __init__(self, program: "subprocess.Popen[bytes]", captures: list[Capture], signals: Signals) -> None:
        assert program.stdout and program.stderr
        self._program, self._captures, self._signals = program, captures, signals
        self._pipes = {program.stdout.fileno(): captures[0], program.stderr.fileno(): captures[1]}

    def see_out(self, spool: Spool, launch: Launch) -> Ending:
        deadline = time.monotonic() + launch.timeout_s
        cause = _patiently(lambda: self._watch(spool, deadline))
        if cause != "exit":
            _patiently(lambda: self._end_tree(launch.env[SESSION_VARIABLE]))
        drained_by = time.monotonic() + DRAIN_S
        while self._pipes and (left_s := drained_by - time.monotonic()) > 0:
            _patiently(lambda: self._copy_output(left_s))
        self._kill_group()
        ending = Ending(cause, time.time(), self._program.poll())
        for capture in self._captures:
            capture.take_end()
            while not capture.write(sync=True) and spool.folder.is_dir():
                time.sleep(POLL_S)
        if cause == "exit" and (failure := self._captures[0].error):
            return ending._replace(cause="no_room", error=failure.strerror or "")
        return ending

    def _watch(self, spool: Spool, deadline: float) -> Cause:
        while self._program.poll() is None:
            if spool.is_cancelled():
                return "cancel"
            if self._signals.interrupted:
                return "interrupt"
            if (left_s := deadline - time.monotonic()) <= 0:
                return "timeout"
            self._copy_output(min(POLL_S, left_s))
        return "exit"

    def _copy_output(self, wait_s: float) -> None:
        for descriptor in select.select([self._signals.wakeup, *self._pipes], [], [], wait_s)[0]:
            if not (chunk := os.read(descriptor, CHUNK_BYTES)):
                del self._pipes[descriptor]
            elif descriptor in self._pipes:
                self._pipes[descriptor].take(chunk)
        for capture in self._captures:
            capture.write()

    def _end_tree(self, session: str) -> None:
        try:
            from host.jobs.tree import end_tree  # psutil is too slow an import for every job

            end_tree(session, self._program.pid, self._copy_output)
        except (OSError, MemoryError):
            self._kill_group()  # this much needs no look at the processes
            raise

    def _kill_group(self) -> None:
        with suppress(ProcessLookupError, PermissionError):
            os.killpg(self._program.pid, signal.SIGKILL)


def _patiently(step: Callable[[], Result]) -> Result:
    while True:
        try:
            return step()
        except (OSError, MemoryError) as error:
            if not is_passing(error):
                raise
        time.sleep(POLL_S)


def _start(spool: Spool, launch: Launch, signals: Signals) -> Running | Ending:
    """If this raises, the program has not run."""
    if spool.is_cancelled():
        return Ending("cancel", time.time())
    if not os.path.isdir(launch.cwd):
        return Ending("no_folder", time.time(), error=launch.cwd)
    captures = [Capture(path, HEAD_BYTES, TAIL_BYTES) for path in (spool.stdout, spool.stderr)]
    with spool.prompt.open("rb") as prompt:
        try:
            program = subprocess.Popen(
                launch.command,
                cwd=launch.cwd,
                env=os.environ | launch.env,
                stdin=prompt,
                stdout=subprocess.PIPE,
                stderr=subprocess.PIPE,
                start_new_session=True,
            )
        except OSError as error:
            if is_passing(error):
                raise
            return Ending("no_program", time.time(), error=f"{launch.command[0]} ({error.strerror})")
        except UnicodeEncodeError as error:
            return Ending("no_start", time.time(), error=f"{error}; start the gateway in a UTF-8 locale")
    return Running(program, captures, signals)


def _run(spool: Spool, signals: Signals) -> int:
    if spool.has_begun():
        return os.EX_OK
    if not spool.is_prepared():  # a passing fault stopped the gateway or an earlier runner
        return os.EX_TEMPFAIL
    try:
        launch = spool.begin()
        started = _start(spool, launch, signals)
    except OSError:
        _patiently(spool.undo_begin)
        raise
    ending = started if isinstance(started, Ending) else started.see_out(spool, launch)
    _patiently(lambda: spool.end(ending))
    return os.EX_OK


def main() -> None:
    """It is started ahead of need, so that no job waits for Python to start. With no path it leaves."""
    folder, complete, _ = sys.stdin.buffer.read().partition(b"\0")
    if not complete:
        return
    spool = Spool(Path(os.fsdecode(folder)))
    try:
        signals = Signals()
        with spool.runner_log.open("ab") as log:
            os.dup2(log.fileno(), sys.stderr.fileno())
        with spool.locked():
            code = _run(spool, signals)
    except (OSError, MemoryError) as error:
        if not is_passing(error):
            raise
        code = os.EX_TEMPFAIL
    os._exit(code)  # the gateway waits for this exit, and nothing is left to tidy


if __name__ == "__main__":
    main()
