"""Ties memory to projects: which one is at work, and which one a name or a path means. It needs no running gateway."""

import logging
import os
import sqlite3
import threading
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager, suppress
from functools import cache
from pathlib import Path

from host.base import projects
from host.base.errors import Conflict, Unavailable
from memory import Memory, NewEntry, Project
from memory.presence import has_content
from memory.projects import is_outcome

SESSION_FOLDERS = """
    SELECT project_root FROM sessions WHERE project = ? AND job IS NULL AND NOT instr(project, host || ':')
    GROUP BY 1 ORDER BY min(rowid)
"""
MAX_NAMED = 10
log = logging.getLogger(__name__)


@contextmanager
def read_state(path: Path, timeout_s: float = 5) -> Iterator[sqlite3.Connection | None]:
    """state.db, for reading only, or None if there is none. Raises sqlite3.Error or OSError."""
    if not has_content(path):  # SQLite would delete the write-ahead log beside it
        yield None
        return
    with closing(sqlite3.connect(f"{path.absolute().as_uri()}?mode=ro", timeout_s, uri=True)) as state:
        state.row_factory = sqlite3.Row
        yield state


class ProjectMemory:
    def __init__(self, memory: Memory, state_db: Path) -> None:
        self._memory, self._state_db = memory, state_db
        self._upgrading = threading.Lock()

    def upgrade(self) -> None:
        """Until this has worked, no entry goes to a project by its name."""
        with self._upgrading:
            if self._memory.path.exists() and self._memory.upgrade_waits():
                self._place_old_entries()

    def meet(self, project: Project) -> None:
        """Note that work is done there. Entries that wait under its name become its own, if it is the first."""
        self.upgrade()
        if not self._memory.has_met(project):
            self._meet_sessions(project.name)
            self._memory.meet(project)

    def find(self, given: str, host: str | None = None) -> Project | None:
        """The project that a name or a path means, for someone on `host`. None if none has that name yet."""
        if os.path.isabs(folder := os.path.expanduser(given)):
            try:
                project = projects.unidentified(folder, host) if host else projects.of(folder)
            except OSError as error:
                raise Unavailable(f"cannot tell the project of {folder} ({error.strerror}); try again") from error
            self.meet(project)
            return project
        self.upgrade()
        self._meet_sessions(given)
        found = self._memory.projects_named(given, host)
        if len(found) > 1:
            listed = ", ".join(each.id for each in found[:MAX_NAMED])
            raise Conflict(f"{len(found)} projects are named {given}: {listed}; give the path of the one you mean")
        return found[0] if found else None

    def placed(self, entry: NewEntry, host: str | None = None) -> NewEntry:
        """The entry with its project's id. Raises Conflict if its project's name fits several."""
        if entry.project and entry.project_id:
            self.meet(projects.with_id(entry.project_id, entry.project))
        elif entry.project and (project := self.find(entry.project, host)):
            return entry.model_copy(update=project.fields())
        return entry

    def all_placed(self, entries: Sequence[NewEntry], host: str | None = None) -> list[NewEntry]:
        """For what cannot be refused and sent again: an entry whose name fits several projects keeps only the name."""

        @cache
        def fields(given: str) -> dict[str, str]:
            try:
                project = self.find(given, host)
            except Conflict as doubt:
                log.warning("%s. Entries under that name reach no job until `gateway memory move` places them", doubt)
                return {}
            return project.fields() if project else {}

        return [
            entry.model_copy(update=fields(entry.project))
            if entry.project and not entry.project_id and not is_outcome(entry)
            else entry
            for entry in entries
        ]

    def _place_old_entries(self) -> None:
        from host.knowledge import old_entries

        try:
            with read_state(self._state_db) as state:
                old_entries.place(self._memory, state)
        except (sqlite3.Error, OSError) as error:
            log.warning("older entries wait for their projects: cannot read %s (%s)", self._state_db, error)

    def _meet_sessions(self, name: str) -> None:
        """A project in which the owner has only worked by hand has a claim to its name too."""
        folders = []
        with suppress(sqlite3.Error, OSError), read_state(self._state_db) as state:  # a sandbox may forbid it
            rows = state.execute(SESSION_FOLDERS, (name,)).fetchall() if state else []
            folders = [row[0] for row in rows if os.path.isdir(row[0])]
        for project in map(projects.of, folders):
            if not self._memory.has_met(project):
                self._memory.meet(project)
