"""Judges from successive samples whether a task will end, or would wait for ever. It does no I/O."""

import math
from collections.abc import Sequence

from host.jobs.background.tasks import BackgroundTask

LOOK_S = 1.0
# How long a task must show no progress to be taken for a server or a watcher, and how long if it may go on by itself.
QUIET_S = 10
DOUBT_S = 60
# How long one that is neither is awaited without progress, where nothing says that it is the agent's work at all.
SILENT_S = 120
# More than this much of a core is work. The allowance is for a collection of garbage.
IDLE_SHARE = 0.05
IDLE_ALLOWANCE_S = 0.1


class _Stall:
    """The time since a task last made progress."""

    def __init__(self, task: BackgroundTask, now: float, commands: frozenset[tuple[str, ...]] = frozenset()) -> None:
        self.first, self.since = task, now
        self.commands = commands | task.commands
        self.in_doubt = False

    def is_ended_by(self, task: BackgroundTask, now: float) -> bool:
        # A command that has run before is a loop that polls.
        return (
            abs(task.cpu_s - self.first.cpu_s) > IDLE_ALLOWANCE_S + IDLE_SHARE * (now - self.since)
            or task.output_mark != self.first.output_mark
            or task.ports != self.first.ports
            or not task.commands <= self.commands
        )


class Activity:
    def __init__(self, silent_s: float = math.inf) -> None:
        self._silent_s = silent_s
        self._stalls: dict[int, _Stall] = {}

    def at_work(self, tasks: Sequence[BackgroundTask], now: float) -> list[BackgroundTask]:
        """Those that are still to be awaited."""
        self._stalls = {task.session: self._stall_of(task, now) for task in tasks}
        return [task for task in tasks if now - self._stalls[task.session].since < self._patience_s(task)]

    def is_server(self, task: BackgroundTask) -> bool:
        """Of a task in the last look. One process that has stayed beside a server is a test that uses it."""
        return task.serves and not task.workers & self._stalls[task.session].first.workers

    def _patience_s(self, task: BackgroundTask) -> float:
        if not self.is_server(task):
            return self._silent_s
        return DOUBT_S if self._stalls[task.session].in_doubt else QUIET_S

    def _stall_of(self, task: BackgroundTask, now: float) -> _Stall:
        stall = self._stalls.get(task.session) or _Stall(task, now)
        if stall.is_ended_by(task, now):
            stall = _Stall(task, now, stall.commands)
        stall.in_doubt |= task.may_go_on or bool(task.workers)
        return stall
