"""Lets a runner watch its CLI's background tasks, while the CLI lives and after it has exited."""

import time
from collections.abc import Callable

from host.jobs.background.activity import LOOK_S, QUIET_S, SILENT_S, Activity
from host.jobs.background.tasks import BackgroundTask, attached_tasks, detached_tasks, in_sessions
from host.jobs.tree import end_processes


class TaskWatcher:
    def __init__(self, job_session: str, cli_pid: int) -> None:
        self._job_session, self._cli_pid = job_session, cli_pid
        self.stopped: list[str] = []
        self.silent: list[str] = []
        # What the last look found at work.
        self.awaited: list[BackgroundTask] = []
        self._servers: list[BackgroundTask] = []
        self._attached, self._detached = Activity(), Activity(SILENT_S)
        self._heard_at = self._next_look = 0.0
        self._has_answered: bool | None = None

    def is_held_by_servers(self, heard_at: float, has_answered: Callable[[], bool]) -> bool:
        """Whether the CLI, silent since `heard_at`, has answered and stays only for servers and watchers."""
        now = time.monotonic()
        if heard_at != self._heard_at:
            self._heard_at, self._attached, self._has_answered = heard_at, Activity(), None
            self._next_look, self.awaited = now, []
        if now < self._next_look:
            return False
        self._servers = attached_tasks(self._cli_pid)
        self.awaited = self._attached.at_work(self._servers, now)
        if self._servers and self._has_answered is None and now - heard_at >= QUIET_S:
            self._has_answered = has_answered()
        # A look goes through all the machine's processes, so it is rare while nothing hangs on it.
        self._next_look = now + (LOOK_S if self._servers and self._has_answered is not False else QUIET_S)
        return bool(self._has_answered and self._servers and not self.awaited)

    def stop_cli(self, pause: Callable[[float], None]) -> None:
        """The CLI goes with its servers: left alone, it would tell its model that they had failed."""
        doomed = {process for task in self._servers for process in task.processes}
        end_processes(doomed.union(in_sessions([self._cli_pid])[self._cli_pid]), pause)
        self.stopped += [task.name for task in self._servers]

    def is_work_left(self, pause: Callable[[float], None]) -> bool:
        """Once the CLI has gone. When no work is left, the servers are stopped."""
        tasks = detached_tasks(self._job_session, self._cli_pid)
        self.awaited = self._detached.at_work(tasks, time.monotonic())
        if self.awaited:
            return True
        self.silent = [task.name for task in tasks if not self._detached.is_server(task)]
        # What can be reached only by a named socket, as ssh-agent or tmux, may serve others than this job by now.
        servers = [t for t in tasks if self._detached.is_server(t) and (t.ports or not t.has_named_socket)]
        end_processes({process for task in servers for process in task.processes}, pause)
        self.stopped += [task.name for task in servers]
        return False
