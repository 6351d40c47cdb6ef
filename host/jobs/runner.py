"""Runs one attempt, detached from the gateway: `python -m host.jobs.runner`, with its spool's path on stdin.

It owns the program's pipes, its deadline and its processes, and writes what happened to the spool. It judges nothing.

A passing fault never becomes an ending. Before the program has started, the runner leaves the spool as not begun and
exits with EX_TEMPFAIL, for another to try. From then on it needs no new thread or descriptor to keep watch, and it
holds its lock until the output and the ending are written.
"""

import os
import subprocess
import sys
import time
from pathlib import Path

from host.base.backoff import retry_passing_faults
from host.base.faults import is_passing, raise_if_passing
from host.jobs.capture import Capture
from host.jobs.running import ProgramRun, WakeupSignals
from host.jobs.spool import Ending, Launch, Spool

HEAD_BYTES = 16 * 1024 * 1024
# Room for a last event that holds a whole result of 10 MB.
TAIL_BYTES = 12 * 1024 * 1024


def _start(spool: Spool, launch: Launch, signals: WakeupSignals) -> ProgramRun | Ending:
    """If this raises, the program has not run."""
    if spool.is_cancelled():
        return Ending("cancel", time.time())
    if not os.path.isdir(launch.cwd):
        return Ending("no_folder", time.time(), error=launch.cwd)
    captures = [Capture(path, HEAD_BYTES, TAIL_BYTES) for path in (spool.stdout, spool.stderr)]
    with spool.prompt.open("rb") as prompt:
        if launch.is_private:
            spool.prompt.unlink()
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
            raise_if_passing(error)
            return Ending("no_program", time.time(), error=f"{launch.command[0]} ({error.strerror})")
        except UnicodeEncodeError as error:
            return Ending("no_start", time.time(), error=f"{error}; start the gateway in a UTF-8 locale")
    return ProgramRun(program, launch, spool, captures, signals)


def _run(spool: Spool, signals: WakeupSignals) -> int:
    if spool.has_begun():
        return os.EX_OK
    if not spool.is_prepared():  # a passing fault stopped the gateway or an earlier runner
        return os.EX_TEMPFAIL
    try:
        launch = spool.begin()
        started = _start(spool, launch, signals)
    except OSError:
        retry_passing_faults(spool.undo_begin)
        raise
    ending = started if isinstance(started, Ending) else started.run_to_end()
    retry_passing_faults(lambda: spool.end(ending))
    return os.EX_OK


def main() -> None:
    """It is started ahead of need, so that no job waits for Python to start. With no path it leaves."""
    folder, complete, _ = sys.stdin.buffer.read().partition(b"\0")
    if not complete:
        return
    spool = Spool(Path(os.fsdecode(folder)))
    try:
        signals = WakeupSignals()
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
