"""Reads the reports that hooks left on disk because the gateway did not take them."""

import json
import logging
import os
import time
from collections.abc import Iterable, Mapping
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from gateway.agents.process_probe import ProcessProbe
from gateway.agents.translator import digest
from gateway.hook.spool import DRAFT, LOST, REPORT, TEXT_FIELDS, TEXTS, Name, parse
from host.base.uptime import boot_id, uptime_s
from host.desk.sessions.backlog import PendingReport
from host.desk.sessions.reports import Report
from host.desk.sessions.stale_overlay import stored_sessions
from host.desk.sessions.states import State
from host.store.database import Store

MAX_REPORT_BYTES = 65536
MAX_TEXTS_BYTES = 1024 * 1024
# Release 0.1.0 kept one file for a session, and renamed it while reading.
REPORTS = (REPORT, ".taken")
# Any other file is what a killed hook was writing.
ABANDONED_AFTER_S = 3600
log = logging.getLogger(__name__)


class HookSpool:
    def __init__(self, folder: Path, store: Store) -> None:
        self._folder, self._store, self._boot = folder, store, boot_id()
        self._probe = ProcessProbe()

    def read(self, known: Mapping[str, PendingReport]) -> dict[str, PendingReport]:
        """What cannot be read just now is left for the next time."""
        found: dict[str, PendingReport] = {}
        with suppress(OSError):
            # A mark comes last, since it may be for a session that only the reports here name.
            for file in sorted(os.listdir(self._folder), key=lambda name: name.endswith(LOST)):
                with suppress(OSError):
                    if file not in known and (pending := self._read(self._folder / file, known, found)):
                        found[file] = pending
        return found

    def remove(self, name: str) -> None:
        with suppress(OSError):  # read again, it is a repeat
            (self._folder / name).with_suffix(TEXTS).unlink(missing_ok=True)
            (self._folder / name).unlink()

    def _read(self, path: Path, *others: Mapping[str, PendingReport]) -> PendingReport | None:
        name = parse(path.name)
        if name and name.suffix == LOST:
            report = self._mark(name, (pending.names for each in others for pending in each.values()))
        elif path.suffix in REPORTS:
            report = _report_in(path)
        elif path.suffix == TEXTS:
            # In this order, since the one becomes the other.
            if path.with_suffix(DRAFT).exists() or path.with_suffix(REPORT).exists():
                return None
            report = None
        elif time.time() - path.stat().st_mtime < ABANDONED_AFTER_S:
            return None
        else:
            report = None
        if not report:
            path.unlink()
            return None
        pending = PendingReport(report, None, is_lost=path.suffix == LOST, is_spooled=True)
        if not (name and self._boot and name.boot == self._boot):
            return pending
        # Only Linux names its boots, and there a process's birth is an uptime too.
        process = self._probe.find_by_parent(report, name.parent_pid, born_by=name.uptime_s)
        return replace(pending, uptime_s=min(name.uptime_s, uptime_s()), process=process)

    def _mark(self, name: Name, spooled: Iterable[tuple[str, str]]) -> Report | None:
        for agent, session in {*spooled, *((each.agent, each.session) for each in stored_sessions(self._store))}:
            if digest(agent, session) == name.session:
                return Report(agent=agent, session=session, state=State.STALE, at=name.at)
        return None


def _report_in(path: Path) -> Report | None:
    try:
        with path.open("rb") as file:
            report = Report.model_validate_json(file.read(MAX_REPORT_BYTES))
    except ValidationError:
        log.warning("%s holds no report and was dropped", path)
        return None
    # The hook is long gone, and its pid may be another process's by now.
    return report.model_copy(
        update={"reporter_pid": None, "at": report.at or path.stat().st_mtime} | _texts_of(report, path)
    )


def _texts_of(report: Report, path: Path) -> dict[str, Any]:
    """A report counts without them."""
    try:
        with path.with_suffix(TEXTS).open("rb") as file:
            texts = json.loads(file.read(MAX_TEXTS_BYTES))
        return Report.model_validate(texts | report.model_dump(exclude_unset=True)).model_dump(include={*TEXT_FIELDS})
    except (FileNotFoundError, ValueError, TypeError):
        return {}
