"""Keeps a CLI that would kill its tasks as it leaves from leaving before their work is done.

As a hook at the end of a turn: `python -m host.jobs.background.hold SPOOL`. The job's deadline is its limit.
"""

import math
import os
import sys
import time
from pathlib import Path

from host.jobs.background import notes
from host.jobs.background.activity import LOOK_S, Activity
from host.jobs.background.notes import Notes
from host.jobs.background.tasks import attached_tasks
from host.jobs.patiently import patiently


def await_work(cli_pid: int, folder: Path, silent_s: float = math.inf) -> None:
    activity = Activity(silent_s)
    while activity.at_work(tasks := patiently(lambda: attached_tasks(cli_pid)), time.monotonic()):
        time.sleep(LOOK_S)
    stopped = [task.name for task in tasks if activity.is_server(task)]
    silent = [task.name for task in tasks if not activity.is_server(task)]
    patiently(lambda: notes.add(folder, Notes(stopped=stopped, silent=silent)))


if __name__ == "__main__":
    await_work(os.getppid(), Path(sys.argv[1]))
