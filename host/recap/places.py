"""Which project a session, a job or a cost belongs to."""

import os
from collections import Counter
from collections.abc import Collection, Mapping
from contextlib import suppress
from typing import Any, NamedTuple

from host.base import projects
from host.desk.asks.display import from_home
from host.desk.sessions.records import Session
from host.jobs.outlines import JobOutline
from host.store.sql import Reader

NO_PROJECT = "no project"


class Place(NamedTuple):
    """`id` is None where only the name is known."""

    name: str | None
    id: str | None


class Places:
    def __init__(self, own_host: str) -> None:
        self._own_host = own_host
        self._by_folder: dict[str, str | None] = {}
        self._noted: dict[tuple[str, ...], str] = {}

    def learn(self, reader: Reader, start: float, end: float) -> None:
        """A cost's project was noted while its folder was still there, and on a worker by one who could look."""
        query = "SELECT DISTINCT project_id, host, agent, session FROM spending WHERE at >= ? AND at < ?"
        self._noted |= {row[1:]: row[0] for row in reader.tuples(query, start, end) if row[0]}

    def of_session(self, session: Session) -> Place:
        noted = self._noted.get((session.host, session.agent, session.own_id))
        return self._place(session.host, session.project, noted or self._id(session.host, session.project_root))

    def of_job(self, job: JobOutline) -> Place:
        if job.project:
            return self._place(job.host, job.project["name"], job.project["id"])
        return self._place(job.host, projects.unidentified(job.cwd, job.host).name, self._id(job.host, job.cwd))

    def of_spending(self, row: Mapping[str, Any]) -> Place:
        return self._place(row["host"], row["project"], row["project_id"])

    def _place(self, host: str, name: str | None, project_id: str | None) -> Place:
        is_plain = host == self._own_host or (name or "").startswith(f"{host}:")
        return Place(name if is_plain else f"{host}:{name or ''}", project_id)

    def _id(self, host: str, folder: str | None) -> str | None:
        if not folder or host != self._own_host:
            return folder and projects.id_of(folder, host)
        if folder not in self._by_folder:
            self._by_folder[folder] = None
            with suppress(OSError):
                self._by_folder[folder] = projects.of(folder).id if os.path.isdir(folder) else None
        return self._by_folder[folder]


def merged(places: Collection[Place]) -> dict[Place, Place]:
    """One name for each id. A worktree that is gone belongs to the project of its name, if there is only one."""
    by_id = {place.id: place for place in places if place.id}
    names = Counter(place.name for place in by_id.values())
    by_name = {place.name: place for place in by_id.values() if names[place.name] == 1}
    return {place: by_id[place.id] if place.id else by_name.get(place.name, place) for place in places}


def labels(places: Collection[Place]) -> dict[Place, str]:
    names = Counter(place.name for place in places)
    return {
        place: (place.name or NO_PROJECT) + (f" ({from_home(place.id)})" if place.id and names[place.name] > 1 else "")
        for place in places
    }
