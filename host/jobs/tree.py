"""Ends every process of a job, including those that left its process group or lost their parent."""

import os
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress

import psutil

from host.faults import is_passing
from host.jobs.spool import SESSION_VARIABLE

GRACE_S = 3.0
KILL_S = 3.0
POLL_S = 0.05


def end_tree(session: str, root_pid: int | None = None, pause: Callable[[float], None] = time.sleep) -> None:
    """Ask the processes to end, and kill those that will not. `session` is their value of SESSION_VARIABLE.

    A passing fault is raised, since a process that could not be looked at may be one of them.
    """
    members = _members(session, root_pid, set())
    for process in members:
        with suppress(psutil.Error):
            process.terminate()
    deadline = time.monotonic() + GRACE_S
    while any(map(_is_alive, members)) and time.monotonic() < deadline:
        pause(POLL_S)
    # Each look also finds what was forked since the last one.
    deadline = time.monotonic() + KILL_S
    while (members := _members(session, root_pid, members)) and time.monotonic() < deadline:
        for process in members:
            with suppress(psutil.Error):
                process.kill()
        pause(POLL_S)


def _members(session: str, root_pid: int | None, known: set[psutil.Process]) -> set[psutil.Process]:
    """A process belongs by its environment, by the root's terminal session, or by descent from one that does."""
    found = []
    children: dict[int, list[psutil.Process]] = {}
    for pid in psutil.pids():
        with unless_gone():
            process = psutil.Process(pid)
            children.setdefault(process.ppid(), []).append(process)
            if process in known or os.getsid(pid) == root_pid or process.environ().get(SESSION_VARIABLE) == session:
                found.append(process)
    members = set()
    while found:
        members.add(process := found.pop())
        found += children.pop(process.pid, [])
    return set(filter(_is_alive, members))


@contextmanager
def unless_gone() -> Iterator[None]:
    """Passes over a process that has ended, or that is not ours to look at."""
    try:
        yield
    except (psutil.Error, OSError) as error:
        if is_passing(error):
            raise


def _is_alive(process: psutil.Process) -> bool:
    try:
        return process.is_running() and process.status() != psutil.STATUS_ZOMBIE
    except psutil.Error:
        return False
