"""The watchdog's incidents. Memory holds them, and the files follow as soon as the disk allows."""

import logging
import os
import shutil
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from host.base.faults import is_passing
from host.replies.incidents import IncidentLevel
from host.watchdog import files
from host.watchdog.incident import Incident

RESERVE_BYTES = 512 * 1024
MAX_KEPT = 500
log = logging.getLogger(__name__)


class IncidentLog:
    """`is_locked` says that nothing may be written now, as during a restore."""

    def __init__(self, folder: Path, host: str, is_locked: Callable[[], bool] = bool) -> None:
        self.folder, self._host, self._is_locked = folder, host, is_locked
        self.incidents, problems = files.read_all(folder)
        self.unsaved: dict[int, Incident] = {}
        for problem in problems:
            log.warning("%s", problem)
        self._inode: int | None = None
        self._complaint = ""
        self.flush()

    def open_for(self, check: str) -> Incident | None:
        return next((each for each in self.incidents if each.check == check and each.state == "open"), None)

    def begin(self, check: str, level: IncidentLevel, summary: str, now: float) -> Incident:
        number = max([0, *files.numbers(self.folder), *(each.number for each in self.incidents)]) + 1
        incident = Incident(number=number, host=self._host, check=check, level=level, summary=summary, opened_at=now)
        self.incidents.append(incident)
        return incident

    def save(self, incident: Incident) -> None:
        self.unsaved[incident.number] = incident
        self.flush()

    def flush(self) -> None:
        """Never fails: what cannot be written stays in `unsaved`."""
        if self._is_locked() or self.is_outdated():
            return
        reserve = self.folder / files.RESERVE
        try:
            if self._inode is None:
                self.folder.mkdir(mode=0o700, exist_ok=True)
                self._inode = self.folder.stat().st_ino
            try:
                self._write_unsaved()
            except OSError:
                reserve.unlink(missing_ok=True)
                self._write_unsaved()
            if not reserve.exists() and shutil.disk_usage(self.folder).free > 20 * RESERVE_BYTES:
                reserve.write_bytes(os.urandom(RESERVE_BYTES))  # a file system may compress zeros to nothing
            self._complaint = ""
        except OSError as error:
            if (complaint := f"cannot write in {self.folder} ({error.strerror})") != self._complaint:
                log.warning("%s; incidents are kept in memory until it works again", complaint)
            self._complaint = complaint

    def is_outdated(self) -> bool:
        """Whether a restore or the owner has taken the folder away, and with it what memory holds."""
        try:
            return self._inode not in (None, self.folder.stat().st_ino)
        except OSError as error:
            return self._inode is not None and not is_passing(error)

    def repairs_since(self, check: str, since: float) -> int:
        ours = (each for each in self.incidents if each.check == check)
        return sum(entry["at"] > since for each in ours for entry in each.entries("repair"))

    def tokens_since(self, since: float) -> int:
        runs = (run for each in self.incidents for run in (each.analysis, each.agent_repair))
        return sum(run["tokens"] for run in runs if run and run["ended_at"] > since)

    def prune(self, before: float) -> None:
        """The newest stays, so that its number is not given again."""
        surplus = len(self.incidents) - MAX_KEPT
        for position, incident in enumerate(self.incidents[:-1]):
            if incident.closed_at is not None and (incident.closed_at < before or position < surplus):
                self.incidents.remove(incident)
                self.unsaved.pop(incident.number, None)
                with suppress(OSError):
                    shutil.rmtree(files.path_of(self.folder, incident.number).parent)

    def _write_unsaved(self) -> None:
        for number, incident in list(self.unsaved.items()):
            files.write(self.folder, incident)
            del self.unsaved[number]
