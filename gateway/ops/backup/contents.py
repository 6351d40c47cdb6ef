"""What of a home goes into a backup: all of it, but for a short list of what only a running process needs."""

import os
import stat
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from gateway.home import Home
from gateway.hook.spool import TEXTS
from gateway.server.stores import SIDECARS, migrations
from host.base.repositories import WORK_FOLDER
from host.watchdog.files import RESERVE

SCRATCH = ".backup"
SCRATCH_LOCK = ".backup.lock"
_SQLITE_HEADER = b"SQLite format 3\0"


@dataclass(frozen=True)
class BackupItem:
    """`name` is its path within the home."""

    name: Path
    status: os.stat_result
    is_database: bool


def runtime_files(home: Home) -> set[Path]:
    """What a restore neither brings nor moves aside."""
    locks = (home.lock, home.watchdog_lock, home.root / SCRATCH_LOCK)
    return {*locks, home.restoring, home.root / SCRATCH, home.replaced, home.inboxes, home.status_lines}


def list_items(home: Home) -> list[BackupItem]:
    """Each folder comes before what it holds."""
    transient = {home.runtime, home.broker / "pid", home.root / "kernels", home.root / "emulated"}
    transient |= {home.fallen, home.stacks, home.incidents / RESERVE, home.wechat_poll, home.heartbeat}
    items = list(_walk(home, home.root, runtime_files(home) | transient))
    sidecars = {Path(f"{item.name}{ending}") for item in items if item.is_database for ending in SIDECARS}
    return [item for item in items if item.name not in sidecars and not _is_spooled_text(home, item)]


def _is_spooled_text(home: Home, item: BackupItem) -> bool:
    return item.name.suffix == TEXTS and home.root / item.name.parent == home.spool


def _walk(home: Home, folder: Path, left_out: set[Path]) -> Iterator[BackupItem]:
    for path in sorted(set(folder.iterdir()) - left_out):
        with suppress(FileNotFoundError):  # the gateway is at work meanwhile
            # A link at the top is the owner's way to keep a part elsewhere. One below may be any agent's.
            status = path.stat(follow_symlinks=folder == home.root)
            mode = status.st_mode
            if stat.S_ISREG(mode) or stat.S_ISDIR(mode) or stat.S_ISLNK(mode):
                yield BackupItem(path.relative_to(home.root), status, stat.S_ISREG(mode) and _is_database(home, path))
            if stat.S_ISDIR(mode):
                yield from _walk(home, path, left_out)


def _is_database(home: Home, path: Path) -> bool:
    """One that a skill bundles or a job makes is somebody else's file, and is copied byte for byte."""
    if any(map(path.is_relative_to, (home.skills, home.jobs, home.root / WORK_FOLDER))):
        return False
    with path.open("rb") as file:
        start = file.read(len(_SQLITE_HEADER))
    return start == _SQLITE_HEADER or (bool(start) and path in migrations(home))
