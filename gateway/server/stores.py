"""A home's three databases: finding out that one is damaged or lost, and starting one anew."""

import asyncio
import logging
import os
import shutil
import sqlite3
import tempfile
import time
from collections.abc import Sequence
from contextlib import closing, suppress
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path

from gateway.home import Home
from host.base.errors import Unavailable
from host.base.files import sync
from host.store.database import Store
from host.store.migrations import MIGRATIONS as STATE
from host.team.migrations import MIGRATIONS as TEAM
from memory import faults, presence
from memory.database import UnusableDatabase, migrate
from memory.migrations import MIGRATIONS as MEMORY

SIDECARS = ("-wal", "-shm", "-journal")
LOOK_S = 2
# A check reads the whole file. One that has changed is checked as often as this share of the time allows.
CHECKING_SHARE = 0.001
LEAST_PAUSE_S = 10
LONGEST_PAUSE_S = 6 * 3600
log = logging.getLogger(__name__)


def migrations(home: Home) -> dict[Path, Sequence[str]]:
    return {home.state_db: STATE, home.memory_db: MEMORY, home.team_db: TEAM}


def examine(path: Path, newest_format: int) -> str | None:
    """What is wrong with the store, and the way back. Raises `Unavailable` if it cannot be looked at just now."""
    try:
        if not presence.has_content(path):
            return presence.loss(path)
        was_marked = presence.is_marked(path)
        with closing(sqlite3.connect(f"{path.as_uri()}?mode=ro", uri=True)) as database:
            (version,) = database.execute("PRAGMA user_version").fetchone()
            if version > newest_format:
                return f"a newer Andon wrote {path}; upgrade Andon"
            how = faults.NO_TABLES if was_marked and not version else faults.find_damage(database)
    except (sqlite3.Error, OSError) as error:
        if not faults.is_damage(error):
            raise Unavailable(faults.explain(path, error, "read")) from error
        how = str(error)
    return how and faults.damaged(path, how)


@dataclass(frozen=True)
class _Check:
    file: os.stat_result
    ended_at: float
    took_s: float

    def holds_for(self, file: os.stat_result) -> bool:
        has_changed = file.st_mtime_ns != self.file.st_mtime_ns
        pause_s = max(self.took_s / CHECKING_SHARE, LEAST_PAUSE_S if has_changed else LONGEST_PAUSE_S)
        return file.st_ino == self.file.st_ino and time.monotonic() - self.ended_at < pause_s


class StoreChecks:
    """Finds damage in a running gateway's stores before some request happens to meet it."""

    def __init__(self, home: Home, store: Store) -> None:
        self._home, self._store = home, store
        self._found: dict[Path, str | None] = {}
        self._last: dict[Path, _Check] = {}

    @property
    def problems(self) -> list[str]:
        """Those of the commons. What is wrong with state.db is the store's `failure`."""
        return [problem for problem in self._found.values() if problem]

    async def run(self) -> None:
        newest = {path: len(scripts) for path, scripts in migrations(self._home).items()}
        while True:
            for path, newest_format in newest.items():
                with suppress(Unavailable):  # it is due again at the next look
                    await self._look(path, newest_format)
            await asyncio.sleep(LOOK_S)

    async def _look(self, path: Path, newest_format: int) -> None:
        file, last, is_state = _status(path), self._last.get(path), path == self._home.state_db
        if is_state and not (file and (not last or file.st_ino == last.file.st_ino)):
            await self._store.write(lambda _: None)  # the store finds out by itself, and keeps looking
        elif not file:
            self._last.pop(path, None)
            self._note(path, presence.loss(path))
        elif not (last and last.holds_for(file)):
            began = time.monotonic()
            problem = await asyncio.to_thread(examine, path, newest_format)
            self._last[path] = _Check(file, time.monotonic(), time.monotonic() - began)
            if not is_state:
                self._note(path, problem)
            elif problem:
                self._store.note_damage(problem)

    def _note(self, path: Path, problem: str | None) -> None:
        if problem and problem != self._found.get(path):
            log.error("%s", problem)
        self._found[path] = problem


def start_anew(home: Home, path: Path) -> Path | None:
    """Put an empty store in the place of this one. Return the folder that now holds what was left of it, if any."""
    remains = [each for each in (path, *(Path(f"{path}{ending}") for ending in SIDECARS)) if each.exists()]
    try:
        path.parent.mkdir(mode=0o700, exist_ok=True)
        # Made whole apart, with its lock and sidecars, so that a kill leaves either the old trouble or a sound store.
        with tempfile.TemporaryDirectory(prefix=".anew-", dir=path.parent) as folder:
            (fresh := Path(folder, "fresh.db")).touch(mode=0o600)
            migrate(fresh, migrations(home)[path])
            aside = _move_aside(home, remains) if remains else None
            fresh.replace(path)
        sync(path.parent)
    except (OSError, UnusableDatabase) as error:
        raise Unavailable(faults.explain(path, error.__cause__ or error, "replace")) from error
    presence.mark(path)
    return aside


def new_replaced_folder(home: Home) -> Path:
    home.replaced.mkdir(mode=0o700, exist_ok=True)
    return Path(tempfile.mkdtemp(prefix=f"{datetime.now(UTC):%Y%m%dT%H%M%SZ}-", dir=home.replaced))


def _move_aside(home: Home, files: list[Path]) -> Path:
    aside = new_replaced_folder(home)
    for file in files:  # the database first: without its log, it would pass for whole
        shutil.move(file, aside)
    sync(aside)
    return aside


def _status(path: Path) -> os.stat_result | None:
    """None for a file that is missing or empty."""
    with suppress(FileNotFoundError):
        return path.stat() if presence.has_content(path) else None
    return None
