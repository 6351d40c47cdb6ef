"""Tells a store that was never made from one that was lost: SQLite takes a missing or empty file for a new one.

A store is marked once it has been made, so that a kill before that leaves a home that is still new.
"""

import sqlite3
from contextlib import closing, suppress
from pathlib import Path

from memory.faults import recovery_advice

STATE, COMMONS = "state.db", "commons"
# SQLite takes a file of one byte for an empty one too.
MAX_EMPTY_BYTES = 1
# What shows, in a state.db of 0.1.0, that its gateway had used a store of the commons.
USED_BY_GATEWAY = {
    "team.db": "SELECT 1 FROM team_cursors",
    "memory.db": """
        SELECT 1 FROM events WHERE id <= (SELECT position FROM cursors WHERE name = 'memory') AND (
            type = 'memory.requested' OR type = 'job.ended' AND EXISTS (
                SELECT 1 FROM jobs JOIN attempts ON job = jobs.id
                WHERE jobs.id = events.subject AND door != 'refinement' AND attempts.started_at <= events.at
            )
        )
    """,
}


def loss(path: Path) -> str | None:
    """What to tell the owner, if the store was made and is now missing or empty. Changes nothing.

    Call it before SQLite sees the file: even a reader deletes the write-ahead log beside an empty one.
    """
    # The last look is for a store that another process has made meanwhile.
    if has_content(path) or not was_made(path) or has_content(path):
        return None
    return f"{path} is {'empty' if path.exists() else 'missing'}, though this home has used it; {recovery_advice(path)}"


def has_content(path: Path) -> bool:
    return size_of(path) > MAX_EMPTY_BYTES


def was_made(path: Path) -> bool:
    if not _marks(path):
        return False
    # A link that leads nowhere stands for a disk that is not mounted.
    is_cut_off = any(each.is_symlink() and not each.exists() for each in (path, path.parent))
    if is_cut_off or size_of(Path(f"{path}-wal")) > 0 or any(trace.exists() for trace in traces(path)):
        return True
    if path.name == STATE:  # 0.1.0 made no marks, but these only once it had the store
        return (path.parent / "broker" / "acl").exists() or any((path.parent / "jobs").glob("*/1"))
    return _was_used_by_gateway(path)


def is_marked(path: Path) -> bool:
    return any(mark.exists() for mark in _marks(path))


def mark(path: Path) -> None:
    """Note that the store has been made. What a full disk or a sandbox forbids now, a later call makes up for."""
    if path.name == STATE and not is_marked(path):  # the last chance to learn what 0.1.0 had made
        for other in filter(_was_used_by_gateway, (path.parent / COMMONS / name for name in USED_BY_GATEWAY)):
            mark(other)
    for each in _marks(path):
        with suppress(OSError):
            each.touch(mode=0o600, exist_ok=False)


def traces(path: Path) -> list[Path]:
    """The files that exist only where the store has: its marks, and two locks that 0.1.0 left."""
    return [*_marks(path), Path(f"{path}.lock"), Path(f"{path}.embedding")]


def _marks(path: Path) -> list[Path]:
    """None for a program's own file outside a home, which it may delete and make again as it likes."""
    name = f"{path.name}.made"
    if path.parent.name == COMMONS:
        # A sandboxed agent can write only the first, and only the second outlasts the loss of the whole folder.
        return [path.with_name(name), path.parent.with_name(name)]
    return [path.with_name(name)] if path.name == STATE else []


def _was_used_by_gateway(path: Path) -> bool:
    state = path.parent.with_name(STATE)
    if path.name not in USED_BY_GATEWAY or is_marked(state) or not has_content(state):
        return False
    address = f"{state.absolute().as_uri()}?mode=ro"
    with suppress(sqlite3.Error), closing(sqlite3.connect(address, uri=True)) as database:
        return bool(database.execute(USED_BY_GATEWAY[path.name]).fetchone())
    return False


def size_of(path: Path) -> int:
    try:
        return path.stat().st_size
    except (FileNotFoundError, NotADirectoryError):
        return 0
