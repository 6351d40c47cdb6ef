"""Finds a home's gateway among the processes. A pid proves nothing, since pids are reused."""

import os
import sys
from contextlib import suppress
from pathlib import Path

import psutil

from host.base.faults import is_passing


def has_open(process: psutil.Process, path: Path) -> bool:
    try:
        wanted = os.path.realpath(path)
        return any(file.path == wanted for file in process.open_files())
    except (psutil.Error, OSError) as error:
        if is_passing(error):  # else a gateway that lives would be taken for dead
            raise
    return False


def holder(lock: Path, command: str, pid: int | None = None) -> psutil.Process | None:
    """The `gateway COMMAND` that has the lock's file open. Trying the lock instead could make its start fail."""
    for candidate in psutil.pids() if pid is None else [pid]:
        with suppress(psutil.Error):
            process = psutil.Process(candidate)
            if command in process.cmdline() and has_open(process, lock):
                return process
    return None


def status_of(process: psutil.Process | None) -> str | None:
    """None once it has ended, though nothing may have reaped it."""
    with suppress(psutil.Error):
        if process and process.is_running() and (status := process.status()) != psutil.STATUS_ZOMBIE:
            return status
    return None


def cpu_s(process: psutil.Process) -> float:
    with suppress(psutil.Error):
        return sum(process.cpu_times()[:2])
    return 0


def is_runnable(process: psutil.Process) -> bool:
    """Whether one of its threads could run now. Only Linux tells."""
    with suppress(psutil.Error):
        threads = process.threads() if sys.platform == "linux" else []
        return any(psutil.Process(thread.id).status() == psutil.STATUS_RUNNING for thread in threads)
    return False


def describe(process: psutil.Process) -> str:
    with suppress(psutil.Error), process.oneshot():
        return (
            f"pid {process.pid}, {process.status()}, {process.num_threads()} threads, {process.num_fds()} open files,"
            f" {process.memory_info().rss >> 20} MB, {cpu_s(process):.0f} s of CPU"
        )
    return ""
