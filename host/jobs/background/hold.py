"""Delays the exit of a CLI that would kill its background tasks, until their work is done.

As a hook at the end of a turn: `python -m host.jobs.background.hold SPOOL`. The job's deadline is its limit.
"""

import math
import os
import sys
import time
from pathlib import Path

from host.base.backoff import retry_passing_faults
from host.jobs.background import notes
from host.jobs.background.activity import LOOK_S, Activity
from host.jobs.background.notes import TaskNotes
from host.jobs.background.tasks import attached_tasks


def await_work(cli_pid: int, folder: Path, silent_s: float = math.inf) -> None:
    activity = Activity(silent_s)
    while activity.at_work(tasks := retry_passing_faults(lambda: attached_tasks(cli_pid)), time.monotonic()):
        time.sleep(LOOK_S)
    stopped = [task.name for task in tasks if activity.is_server(task)]
    silent = [task.name for task in tasks if not activity.is_server(task)]
    retry_passing_faults(lambda: notes.add(folder, TaskNotes(stopped=stopped, silent=silent)))


if __name__ == "__main__":
    await_work(os.getppid(), Path(sys.argv[1]))
