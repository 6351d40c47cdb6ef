"""Tells whether the commands that a turn left in the background are work, or servers that will never end."""

import os
from collections.abc import Iterable
from contextlib import suppress

import psutil

from host.jobs.background.activity import SILENT_S, Activity
from host.jobs.background.tasks import BackgroundTask, examine

# Two looks must be this far apart to tell a server at rest from a test that has a port open.
MIN_GAP_S = 0.8
RESTING_CORES = 0.2


class LeftRunning:
    """Of one turn's end. Unlike a job's, its verdict stops nothing, so two looks will do for a plain server."""

    def __init__(self) -> None:
        self._activity = Activity(SILENT_S)
        self._before: dict[int, BackgroundTask] | None = None
        self._looked_at = 0.0

    def at_rest(self, agent_pid: int, families: Iterable[list[psutil.Process]], now: float) -> list[str] | None:
        """Their names once none is at work. Each family is a child of the agent, and then all that it started."""
        before, gap_s = self._before, now - self._looked_at
        if before is not None and gap_s < MIN_GAP_S:
            return None
        tasks = []
        for family in families:
            # A command gets a terminal session of its own, and a helper such as an MCP server stays in the agent's.
            with suppress(OSError):
                if (session := os.getsid(family[0].pid)) != os.getsid(agent_pid):
                    tasks.append(examine(session, family))
        self._before, self._looked_at = {task.session: task for task in tasks}, now
        at_work = self._activity.at_work(tasks, now)
        # One that has just ended is about to give the agent its next turn. Of unseen ones nothing is known.
        if not before or before.keys() != self._before.keys():
            return None
        if all(_only_waits(before[task.session], task, gap_s) for task in at_work):
            return [task.name for task in tasks if task.processes]
        return None


def _only_waits(before: BackgroundTask, task: BackgroundTask, gap_s: float) -> bool:
    """For callers, for files to change, or for input."""
    is_resting = task.cpu_s - before.cpu_s < RESTING_CORES * gap_s and not (before.is_computing and task.is_computing)
    is_unchanged = (before.ports, before.commands) == (task.ports, task.commands)
    return is_resting and is_unchanged and not (before.workers or task.workers)
