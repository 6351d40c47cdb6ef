"""Which project a name stands for, and which entries follow from that. Each step is inside its caller's transaction.

An entry that has only a name waits for the first project of that name, and is then that one's for good. While the name
fits several, the entry reaches none.
"""

import os
import sqlite3
from collections.abc import Iterable
from dataclasses import dataclass

from memory import writing
from memory.entries import NewEntry

# A job's outcome holds its whole task, and its name was only its folder's, so that is no ground to hand it to anyone.
_OUTCOME = "job:"
NAMED_ONLY = f"project_id IS NULL AND project = ? AND NOT (kind = 'event' AND coalesce(ref, '') GLOB '{_OUTCOME}*')"


@dataclass(frozen=True)
class Project:
    """`id` is its folder's real path, with HOST: in front on a worker. `name` is what people see.

    `mark` tells a repository again after it was moved, and may be empty.
    """

    id: str
    name: str
    mark: str = ""

    @property
    def host(self) -> str | None:
        """None on the machine that holds the memory."""
        return None if os.path.isabs(self.id) else self.id.partition(":")[0]

    @property
    def exists(self) -> bool:
        return bool(self.host) or os.path.isdir(self.id)

    def fields(self) -> dict[str, str]:
        """Those of an entry that belongs to it."""
        return {"project": self.name, "project_id": self.id}


def is_outcome(entry: NewEntry) -> bool:
    return entry.kind == "event" and (entry.ref or "").startswith(_OUTCOME)


def named(database: sqlite3.Connection, name: str, host: str | None = None) -> list[Project]:
    """Those on the asker's machine, if any has the name. HOST:NAME is one on that worker."""
    found = [each for each in _known(database, "name = ?", name) if each.exists]
    if not found and ":" in name:
        host, _, name = name.partition(":")
        return [each for each in _known(database, "name = ?", name) if each.host == host]
    return [each for each in found if each.host == host] or found


def sole(database: sqlite3.Connection, name: str) -> Project | None:
    found = named(database, name)
    return found[0] if len(found) == 1 and not old_entries_wait(database) else None


def is_settled(database: sqlite3.Connection, project: Project) -> bool:
    """Whether `meet` would change nothing."""
    namesakes = _known(database, "name = ?", project.name)
    return project in namesakes and not (len(namesakes) == 1 and _waiting(database, project.name))


def meet(database: sqlite3.Connection, project: Project) -> None:
    for before in _known(database, "mark = ? AND mark != '' AND id != ?", project.mark, project.id):
        if not before.exists:
            move(database, _numbers(database, "project_id = ?", before.id), project)
            database.execute("DELETE FROM projects WHERE id = ?", (before.id,))
    namesakes = [each.id for each in _known(database, "name = ?", project.name)]
    register(database, project)
    # Entries that two projects might have meant do not go to the one that is left.
    is_first = project.id not in namesakes or len(namesakes) == 1
    if is_first and sole(database, project.name) == project:
        move(database, _waiting(database, project.name), project)


def register(database: sqlite3.Connection, project: Project) -> None:
    database.execute("REPLACE INTO projects VALUES (?, ?, ?)", (project.name, project.id, project.mark))


def move(database: sqlite3.Connection, numbers: Iterable[int], to: Project) -> int:
    return writing.relabel(database, {number: to.fields() for number in numbers})


def numbers_in(database: sqlite3.Connection, project: str) -> list[int]:
    """The entries of the project with this id, or those that have only this name."""
    return _numbers(database, "project_id = ?", project) or _waiting(database, project)


def counts(database: sqlite3.Connection) -> list[sqlite3.Row]:
    return database.execute(
        "SELECT max(project) AS project, project_id, count(*) AS entries FROM entries WHERE project IS NOT NULL"
        " GROUP BY coalesce(project_id, project) ORDER BY 1, 2"
    ).fetchall()


def old_entries_wait(database: sqlite3.Connection) -> bool:
    return bool(database.execute("SELECT 1 FROM unplaced").fetchone())


def _known(database: sqlite3.Connection, where: str, *values: str) -> list[Project]:
    query = f"SELECT id, name, mark FROM projects WHERE {where} ORDER BY id"
    return [Project(*row) for row in database.execute(query, values)]


def _waiting(database: sqlite3.Connection, name: str) -> list[int]:
    return _numbers(database, NAMED_ONLY, name)


def _numbers(database: sqlite3.Connection, where: str, value: str) -> list[int]:
    return [row[0] for row in database.execute(f"SELECT number FROM entries WHERE {where}", (value,))]
