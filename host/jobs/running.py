"""A runner's program, from its start to its ending."""

import os
import select
import signal
import subprocess
import time
from contextlib import suppress
from functools import cached_property
from typing import TYPE_CHECKING

from host.base.backoff import PASSING_FAULT_PAUSE_S, retry_passing_faults
from host.jobs.background import notes
from host.jobs.background.notes import TaskNotes
from host.jobs.capture import Capture
from host.jobs.spool import SESSION_VARIABLE, Cause, Ending, Launch, Spool

# psutil is too slow an import for every job, so what needs it is imported where it is used.
if TYPE_CHECKING:
    from host.jobs.background.announced import AnnouncedTasks
    from host.jobs.background.watch import TaskWatcher

CHUNK_BYTES = 65536
POLL_S = 0.2
# How long the program's leftovers may keep its pipes open.
DRAIN_S = 2.0
# How long a CLI is silent before its tasks are looked at.
SILENCE_S = 1.0
LEFTOVER_POLL_S = 0.5


class WakeupSignals:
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


class ProgramRun:
    def __init__(
        self,
        program: "subprocess.Popen[bytes]",
        launch: Launch,
        spool: Spool,
        captures: list[Capture],
        signals: WakeupSignals,
    ) -> None:
        assert program.stdout and program.stderr
        self._program, self._launch, self._spool, self._signals = program, launch, spool, signals
        self._stdout, self._captures = captures[0], captures
        self._pipes = {program.stdout.fileno(): captures[0], program.stderr.fileno(): captures[1]}
        self._heard_at = time.monotonic()
        self._deadline = self._heard_at + launch.timeout_s
        self._announced: AnnouncedTasks | None = None
        self._was_held = False

    def run_to_end(self) -> Ending:
        cause = retry_passing_faults(self._await_program) or retry_passing_faults(self._await_leftovers) or "exit"
        if cause != "exit":
            retry_passing_faults(self._end_tree)
        drained_by = time.monotonic() + DRAIN_S
        while self._pipes and time.monotonic() < drained_by:
            retry_passing_faults(lambda: self._copy_output(POLL_S))
        self._kill_group()
        # How a CLI takes being stopped after its answer says nothing of its work.
        ending = Ending(cause, time.time(), None if self._was_held else self._program.poll())
        self._write_all()
        if cause == "exit" and (failure := self._stdout.error):
            return ending._replace(cause="no_room", error=failure.strerror or "")
        if cause == "timeout" and "_watch" in vars(self):
            return ending._replace(error=", ".join(task.name for task in self._watch.awaited))
        return ending

    @cached_property
    def _watch(self) -> "TaskWatcher":
        from host.jobs.background.watch import TaskWatcher

        return TaskWatcher(self._launch.env[SESSION_VARIABLE], self._program.pid)

    def _await_program(self) -> Cause | None:
        if self._launch.task_pattern and not self._announced:
            from host.jobs.background.announced import AnnouncedTasks

            self._announced = AnnouncedTasks(self._launch.task_pattern)
        while self._program.poll() is None:
            if cause := self._reason_to_stop():
                return cause
            self._copy_output(min(POLL_S, max(0, self._deadline - time.monotonic())))
            if self._announced:
                self._announced.look()
                self._copy_output(0, is_after_look=False)
            if self._was_held or self._is_held_by_servers():
                self._was_held = True
                self._watch.stop_cli(self._copy_output)
        return None

    def _is_held_by_servers(self) -> bool:
        heard_at = self._heard_at
        if not self._launch.driver or time.monotonic() - heard_at < SILENCE_S:
            return False
        is_held = self._watch.is_held_by_servers(heard_at, self._has_answered)
        self._copy_output(0)  # it may have begun another turn meanwhile
        return is_held and heard_at == self._heard_at

    def _has_answered(self) -> bool:
        from host.jobs import drivers  # too slow an import for the jobs that never get here

        return drivers.load(self._launch.driver).has_answered(self._stdout.so_far())

    def _await_leftovers(self) -> Cause | None:
        if not self._launch.driver or (self._program.returncode and not self._was_held):
            return None
        while self._watch.is_work_left(self._copy_output):
            if cause := self._reason_to_stop():
                return cause
            next_look = time.monotonic() + LEFTOVER_POLL_S
            while time.monotonic() < next_look:
                self._copy_output(POLL_S)
        return None

    def _reason_to_stop(self) -> Cause | None:
        if self._spool.is_cancelled():
            return "cancel"
        if self._signals.interrupted:
            return "interrupt"
        return "timeout" if time.monotonic() >= self._deadline else None

    def _copy_output(self, wait_s: float, is_after_look: bool = True) -> None:
        for descriptor in select.select([self._signals.wakeup, *self._pipes], [], [], wait_s)[0]:
            capture = self._pipes.get(descriptor)
            if not (chunk := os.read(descriptor, CHUNK_BYTES)):
                del self._pipes[descriptor]
            elif capture is self._stdout:
                self._hear(chunk, is_after_look)
            elif capture:
                capture.take(chunk)
        for capture in self._captures:
            capture.write()

    def _hear(self, chunk: bytes, is_after_look: bool) -> None:
        if self._was_held:
            return  # it tells of being stopped as of a failure
        self._heard_at = time.monotonic()
        self._stdout.take(chunk)
        if self._announced:
            self._announced.hear(chunk, is_after_look)

    def _write_all(self) -> None:
        for capture in self._captures:
            capture.take_end()
            while not capture.write(sync=True) and self._spool.folder.is_dir():
                time.sleep(PASSING_FAULT_PAUSE_S)
        task_notes = self._announced.notes() if self._announced else TaskNotes()
        if "_watch" in vars(self):
            task_notes = TaskNotes([*task_notes.stopped, *self._watch.stopped], task_notes.killed, self._watch.silent)
        if any(task_notes):
            retry_passing_faults(lambda: notes.add(self._spool.folder, task_notes))

    def _end_tree(self) -> None:
        try:
            from host.jobs.tree import end_tree

            end_tree(self._launch.env[SESSION_VARIABLE], self._program.pid, self._copy_output)
        except (OSError, MemoryError):
            self._kill_group()  # this much needs no look at the processes
            raise

    def _kill_group(self) -> None:
        with suppress(ProcessLookupError, PermissionError):
            os.killpg(self._program.pid, signal.SIGKILL)
