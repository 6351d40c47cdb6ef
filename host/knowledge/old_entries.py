"""The second step of memory.db's upgrade from 0.1.0, whose entries name their project by its folder's name alone.

state.db knows in which folders work was done and when, so it can tell which project of that name was meant.
"""

import json
import logging
import os
import sqlite3
from collections import defaultdict
from functools import cache
from pathlib import Path
from typing import Any

from host.base import projects
from host.desk.sessions.place import project_root
from host.jobs import queries
from host.jobs.offers import worker_of
from host.store.sql import Reader
from memory import Entry, Filter, Memory, Project
from memory.projects import is_outcome
from memory.store import WRITE_BATCH

# In 0.1.0's columns, since a command may come before the gateway has upgraded state.db.
SESSIONS = """
    SELECT project_root, min(coalesce((SELECT min(at) FROM events WHERE subject = sessions.id), since)) FROM sessions
    WHERE project_root IS NOT NULL AND job IS NULL AND NOT instr(project, host || ':') GROUP BY 1
"""
REPORT_EVERY_BATCHES = 10
log = logging.getLogger(__name__)


def place(memory: Memory, state: sqlite3.Connection | None) -> None:
    """Safe to repeat, and to break off. `state` is None in a home where no gateway has run."""
    past, untrusted = _Past(state), set[str]()
    for done, batch in enumerate(memory.batches(Filter(superseded=True)), 1):
        changes: dict[str, dict[str, Any]] = defaultdict(dict)
        for entry in batch:
            if not entry.project_id and (project := past.project_of(entry)):
                changes[entry.id]["project_id"] = project.id
            if not entry.untrusted and untrusted.intersection(past.given_to_job_of(entry)):
                changes[entry.id]["untrusted"] = True
            if entry.untrusted or "untrusted" in changes.get(entry.id, ()):
                untrusted.add(entry.id)
        memory.relabel(changes)
        if done % REPORT_EVERY_BATCHES == 0:  # as a warning, which a command shows too
            log.warning(
                "upgrading memory: %d of %d entries are done", (done - 1) * WRITE_BATCH + len(batch), memory.count()
            )
    memory.finish_upgrade(past.known())


class _Past:
    def __init__(self, state: sqlite3.Connection | None) -> None:
        self._of = cache(projects.of)
        self._jobs = {row["id"]: row for row in queries.whole_history(Reader(state))} if state else {}
        # For each name that 0.1.0 may have stored: the projects that went by it, and since when.
        self._since: dict[str, dict[Project, float]] = defaultdict(dict)
        name_in = cache(lambda folder: projects.label(project_root(folder).name))
        visits = [(worker_of(job["agent"]), job["cwd"], job["created_at"]) for job in self._jobs.values()]
        visits += [(None, root, at) for root, at in state.execute(SESSIONS)] if state else []
        for worker, folder, at in visits:
            if worker:
                self._note(projects.unidentified(folder, worker), at)
            elif os.path.isdir(folder):
                self._note(self._of(folder), at, name_in(folder))
        for job in self._jobs.values():
            if job["worktree"] and not worker_of(job["agent"]) and os.path.isdir(job["cwd"]):
                self._note(self._of(job["cwd"]), job["created_at"], Path(json.loads(job["worktree"])["path"]).name)

    def known(self) -> set[Project]:
        return {project for namesakes in self._since.values() for project in namesakes}

    def project_of(self, entry: Entry) -> Project | None:
        if not entry.project:
            return None
        if is_outcome(entry):
            job = self._job_of(entry)
            return self._project_of_job(job, entry.project) if job else None
        folder = entry.topic if entry.author == "pipeline" and entry.topic else entry.project
        if os.path.isabs(folder):
            return self._of(folder) if os.path.isdir(folder) else None
        namesakes = self._since.get(entry.project, {})
        since = {each: at for each, at in namesakes.items() if not each.host} or namesakes
        by_age = sorted(since, key=since.__getitem__)
        had_two = len(by_age) > 1 and since[by_age[1]] <= entry.created_at.timestamp()
        return by_age[0] if by_age and not had_two else None

    def given_to_job_of(self, entry: Entry) -> list[str]:
        job = self._job_of(entry) if is_outcome(entry) else None
        return json.loads(job["entries"]) if job else []

    def _job_of(self, entry: Entry) -> dict[str, Any] | None:
        return self._jobs.get((entry.ref or "").partition(":")[2])

    def _project_of_job(self, job: dict[str, Any], name: str) -> Project:
        folder = job["cwd"]
        if worker := worker_of(job["agent"]):
            return projects.unidentified(folder, worker)
        found = self._of(folder)
        if os.path.isdir(folder) or found.name == name or ".andon" in Path(folder).parts:
            return found
        # Its repository is gone, and the one around that is another.
        return Project(projects.id_of(folder), name)

    def _note(self, project: Project, at: float, *other_names: str) -> None:
        for name in (project.name, *other_names):
            same = next((each for each in self._since[name] if each.id == project.id), project)
            self._since[name][same] = min(at, self._since[name].get(same, at))
