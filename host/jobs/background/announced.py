"""The tasks of a CLI that tells of their start, and kills them without a word after its last output."""

import re
import time

from host.jobs.background.notes import TaskNotes
from host.jobs.background.tasks import BackgroundTask, examine, in_sessions

# An announcement may be split between two chunks.
OVERLAP_BYTES = 200
# A server that is younger than this, and still computing, has had no time to listen.
STARTING_S = 2.0


class AnnouncedTasks:
    """A look may be spoilt by the killing, so it counts only if more output follows it, or if it is a task's first."""

    def __init__(self, pattern: str) -> None:
        self._pattern = re.compile(pattern.encode())
        self._overlap = b""
        self._heard_at: dict[int, float] = {}
        # By session, what would become of each task if the CLI left now.
        self._latest: dict[int, TaskNotes] = {}
        self._counted: dict[int, TaskNotes] = {}

    def hear(self, chunk: bytes, is_after_look: bool) -> None:
        for pid in self._pattern.findall(text := self._overlap + chunk):
            self._heard_at.setdefault(int(pid), time.monotonic())
        self._overlap = text[-OVERLAP_BYTES:]
        if is_after_look:
            self._counted |= self._latest

    def look(self) -> None:
        # One that has ended is not looked for again, since another process may get its id.
        if sessions := [session for session in self._heard_at if any(self._latest.get(session, [True]))]:
            found = in_sessions(sessions)
            self._latest |= {session: self._notes_of(examine(session, found[session])) for session in sessions}
            self._counted = self._latest | self._counted

    def notes(self) -> TaskNotes:
        counted = self._counted.values()
        return TaskNotes(
            [name for each in counted for name in each.stopped], [name for each in counted for name in each.killed]
        )

    def _notes_of(self, task: BackgroundTask) -> TaskNotes:
        if not task.processes:
            return TaskNotes()
        is_starting = task.is_computing and time.monotonic() - self._heard_at[task.session] < STARTING_S
        return TaskNotes(killed=[task.name]) if task.workers and not is_starting else TaskNotes(stopped=[task.name])
