"""What became of an attempt's background tasks, kept in its spool for the verdict."""

import json
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from host.base.files import write_whole

FILE = "background.json"


class TaskNotes(NamedTuple):
    """Each holds the tasks' names."""

    # Servers and watchers.
    stopped: Sequence[str] = ()
    # Work that the CLI ended as it left.
    killed: Sequence[str] = ()
    # What showed no sign of life for so long that the wait was given up.
    silent: Sequence[str] = ()


def read(folder: Path) -> TaskNotes | None:
    """None if nothing was noted, not even that there was nothing to note."""
    path = folder / FILE
    return TaskNotes(**json.loads(path.read_bytes())) if path.exists() else None


def add(folder: Path, notes: TaskNotes) -> None:
    merged = TaskNotes(*(sorted({*old, *new}) for old, new in zip(read(folder) or TaskNotes(), notes, strict=True)))
    write_whole(folder / FILE, json.dumps(merged._asdict()))
