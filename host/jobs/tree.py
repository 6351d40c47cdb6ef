"""Ends every process of a job, including those that left its process group or lost their parent."""

import os
import time
from collections.abc import Callable, Iterator, Set
from contextlib import contextmanager, suppress

import psutil

from host.base.faults import raise_if_passing
from host.jobs.spool import SESSION_VARIABLE

GRACE_S = 3.0
KILL_S = 3.0
POLL_S = 0.05


def end_tree(session: str, root_pid: int | None = None, pause: Callable[[float], None] = time.sleep) -> None:
    """Ask the processes to end, and kill those that will not. `session` is their value of SESSION_VARIABLE.

    A passing fault is raised, since a process that could not be looked at may be one of them.
    """
    _end(lambda known: members_of(session, root_pid, known), pause)


def end_processes(processes: Set[psutil.Process], pause: Callable[[float], None] = time.sleep) -> None:
    """The same for these, and what descends from them."""
    if processes:
        _end(lambda known: members_of(None, None, known | processes), pause)


def _end(find: Callable[[Set[psutil.Process]], set[psutil.Process]], pause: Callable[[float], None]) -> None:
    members = find(set())
    for process in members:
        with suppress(psutil.Error):
            process.terminate()
    deadline = time.monotonic() + GRACE_S
    while any(map(is_alive, members)) and time.monotonic() < deadline:
        pause(POLL_S)
    # Each look also finds what was forked since the last one.
    deadline = time.monotonic() + KILL_S
    while (members := find(members)) and time.monotonic() < deadline:
        for process in members:
            with suppress(psutil.Error):
                process.kill()
        pause(POLL_S)


def members_of(
    session: str | None, root_pid: int | None = None, known: Set[psutil.Process] = frozenset()
) -> set[psutil.Process]:
    """A process belongs by its environment, by the root's terminal session, or by descent from one that does."""
    found = []
    children: dict[int, list[psutil.Process]] = {}
    for pid in psutil.pids():
        with unless_gone():
            process = psutil.Process(pid)
            children.setdefault(process.ppid(), []).append(process)
            is_known = process in known or os.getsid(pid) == root_pid
            if is_known or (session and process.environ().get(SESSION_VARIABLE) == session):
                found.append(process)
    members = set()
    while found:
        members.add(process := found.pop())
        found += children.pop(process.pid, [])
    return set(filter(is_alive, members))


@contextmanager
def unless_gone() -> Iterator[None]:
    """Passes over a process that has ended, or that is not ours to look at."""
    try:
        yield
    except (psutil.Error, OSError) as error:
        raise_if_passing(error)


def is_alive(process: psutil.Process) -> bool:
    try:
        return process.is_running() and process.status() != psutil.STATUS_ZOMBIE
    except psutil.Error:
        return False
