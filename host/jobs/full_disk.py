"""Shows a job's light as stale while a full disk keeps its runner from starting, or from recording its end."""

import asyncio
from contextlib import suppress

import psutil

from host.base.errors import Unavailable
from host.desk.sessions.stale_overlay import StaleOverlay
from host.jobs.spool import Spool
from memory.faults import is_full

LOOK_S = 1.0
MIN_FREE_BYTES = 64 * 1024


async def show_stale_while_stalled(job_id: str, spool: Spool, stale_overlay: StaleOverlay) -> None:
    was_stalled = False
    while True:
        await asyncio.sleep(LOOK_S)
        with suppress(OSError, psutil.Error, Unavailable):  # the next look may tell
            is_stalled = is_full(spool.folder, MIN_FREE_BYTES) and not await asyncio.to_thread(_has_program, spool)
            if is_stalled != was_stalled:
                stale_overlay.about_job(job_id, f"no program of job {job_id} is running" if is_stalled else "")
                was_stalled = is_stalled


def _has_program(spool: Spool) -> bool:
    """Whether the runner of the attempt, or of one of its gates, has a child."""
    runners = {mark.read_text() for mark in spool.folder.rglob("begun")}
    return any(str(process.info["ppid"]) in runners for process in psutil.process_iter(["ppid"]))
