"""Follows the files in which wrapped status lines keep their figures. Reading one twice counts nothing twice."""

import asyncio
import logging
import os
import time
from contextlib import suppress
from dataclasses import replace
from functools import partial
from pathlib import Path

import psutil
from pydantic import BaseModel, ConfigDict, Field, ValidationError

from gateway.agents.transcripts import Version, open_file, version_of
from gateway.hook.status_line import MAX_FILE_BYTES
from host.base.errors import Unavailable
from host.base.inputs import DAY_S, Name
from host.desk.sessions import figures, records
from host.desk.sessions.records import COPY_SIGN, Session
from host.desk.sessions.service import Sessions
from host.desk.usage.readings import Reading
from host.store.sql import Tx

POLL_S = 0.5
# A folder's time may be this coarse, so a change that follows a look closely may not move it.
COARSE_S = 2.5
# A file is what its process's next redraw is compared with, so it stays for as long as that lives, up to a limit.
KEEP_S, KEEP_LIVE_S = 3600, 30 * DAY_S
log = logging.getLogger(__name__)


class Figures(Reading):
    model_config = ConfigDict(extra="ignore")  # a translator's notes to itself


class Kept(BaseModel):
    agent: Name
    session: Name
    pid: int | None = Field(gt=0, lt=2**31)
    cwd: str | None
    account: str | None
    counter: Name
    figures: Figures


class StatusLines:
    def __init__(self, folder: Path, sessions: Sessions) -> None:
        self._folder, self._sessions = folder, sessions
        self._recorded: dict[Path, tuple[Version, int | None]] = {}  # with the pid of its CLI

    async def run(self) -> None:
        settled, swept_at = None, -float("inf")
        while True:
            with suppress(OSError, Unavailable):  # the files wait for the next look
                changed_at = self._folder.stat().st_mtime
                if changed_at != settled:
                    is_settled = abs(time.time() - changed_at) > COARSE_S
                    await self.look()
                    settled = changed_at if is_settled else None
                if time.monotonic() - swept_at > KEEP_S:
                    swept_at = time.monotonic()
                    self.sweep()
            await asyncio.sleep(POLL_S)

    async def look(self) -> None:
        versions = {path: version for path in self._folder.iterdir() if (version := version_of(str(path)))}
        self._recorded = {path: seen for path, seen in self._recorded.items() if versions.get(path) == seen[0]}
        for path in sorted(versions.keys() - self._recorded.keys(), key=lambda each: versions[each].modified_ns):
            if kept := _read(path):
                await self._sessions.store.write(partial(self._record, kept, versions[path].modified_ns / 1e9))
            self._recorded[path] = versions[path], kept.pid if kept else None

    def sweep(self) -> None:
        for path, (version, pid) in self._recorded.items():
            keep_s = KEEP_LIVE_S if pid and psutil.pid_exists(pid) else KEEP_S
            if time.time() - version.modified_ns / 1e9 > keep_s and version_of(str(path)) == version:
                path.unlink()

    def _record(self, kept: Kept, at: float, tx: Tx) -> None:
        host = self._sessions.host
        # Its hooks may not have been heard yet.
        session = (
            records.by_name(tx, host, kept.agent, f"{kept.session}{COPY_SIGN}{kept.pid}")
            or records.by_name(tx, host, kept.agent, kept.session)
            or Session("", host, kept.agent, kept.session, since=at, seen_at=at, cwd=kept.cwd)
        )
        reading = kept.figures.model_copy(update={"counter": kept.counter})
        figures.record(tx, replace(session, account=kept.account, job=None), self._sessions.accounts, reading, at)


def _read(path: Path) -> Kept | None:
    if path.suffix != ".json":  # it is being written, or its writer was killed
        return None
    try:
        with open_file(os.fspath(path)) as file:
            return Kept.model_validate_json(file.read(MAX_FILE_BYTES))
    except (ValidationError, PermissionError):
        log.warning("%s holds no figures that can be read", path)
        return None
