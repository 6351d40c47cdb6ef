"""Which entries a task may be told of."""

from dataclasses import dataclass
from datetime import datetime
from typing import Any

from memory.rows import to_column

# An event with this tag is worth finding, and has nothing to teach.
ROUTINE = "routine"
MIN_SIMILARITY = 0.4
# Word for word the condition of the index `entries_to_tell`, or SQLite would not use it.
TELLABLE = f"""superseded_by IS NULL AND (kind != 'note' OR thread IS NULL) AND NOT instr(tags, '"{ROUTINE}"')"""


@dataclass(frozen=True)
class Scope:
    """The entries of `projects`, and those of none. Turns of conversations and routine events are never in it.

    A project is given by its id, or by a name that only it has.
    `min_similarity` is the cosine that makes an entry relevant without a shared word.
    """

    projects: tuple[str, ...] = ()
    events_since: datetime | None = None
    untrusted: bool = False
    min_similarity: float = MIN_SIMILARITY

    def selection(self) -> tuple[str, list[Any]]:
        """SQL for the `number` and `kind` of each entry in it, with its values."""
        one = f"SELECT number, kind FROM entries INDEXED BY entries_to_tell WHERE {TELLABLE}"
        one += " AND coalesce(project_id, project) IS ? AND untrusted <= ? AND "
        kinds = ("kind IN ('lesson', 'fact', 'note') AND created_at >= ?", "kind = 'event' AND created_at >= ?")
        starts = ("", to_column(self.events_since) or "")
        projects = dict.fromkeys((None, *self.projects))
        query = " UNION ALL ".join(one + kind for _ in projects for kind in kinds)
        return query, [value for project in projects for start in starts for value in (project, self.untrusted, start)]
