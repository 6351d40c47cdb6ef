"""Whether the holder of a role lives, and whether this process descends from it. psutil is loaded only to find out."""

import os
import sys
import time

from host.team.records import Holder, Process

# How long a claim made in a sandbox stands if no hook names its process.
UNCONFIRMED_CLAIM_S = 600


def space() -> str:
    return os.readlink("/proc/self/ns/pid") if os.path.islink("/proc/self/ns/pid") else ""


def describe(pid: int) -> Process | None:
    """None if there is no such process, or only its zombie."""
    import psutil

    try:
        process = psutil.Process(pid)
        if process.status() == psutil.STATUS_ZOMBIE:
            return None
        # Linux derives start times from a boot time that moves with the clock; the offset does not.
        return Process(pid, round(process.create_time() - psutil.boot_time() * (sys.platform == "linux"), 2), space())
    except psutil.Error:
        return None


def lives(holder: Holder) -> bool:
    """A process that a sandbox hides counts as alive, so that a role is never held twice."""
    if not holder.process:
        return time.time() - holder.since < UNCONFIRMED_CLAIM_S
    return holder.process.space != space() or describe(holder.process.pid) == holder.process


def descends_from(ancestor: Process, pid: int | None = None) -> bool:
    """Without a pid, whether this process does."""
    import psutil

    try:
        own = psutil.Process(pid)
        return ancestor.space == space() and any(process.pid == ancestor.pid for process in (own, *own.parents()))
    except psutil.NoSuchProcess:
        return False
