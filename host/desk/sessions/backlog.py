"""Reports that were made and are not recorded yet: those in the hooks' spool, and those that met a failing store."""

import asyncio
import logging
from collections import Counter
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from functools import partial
from itertools import count
from typing import Protocol

from host.base.errors import Unavailable
from host.desk.sessions.reports import AgentProcess, Report
from host.store import clock
from host.store.database import Store
from host.store.sql import Tx

MAX_KEPT = 2000
BATCH = 100
log = logging.getLogger(__name__)


@dataclass(frozen=True)
class PendingReport:
    report: Report
    # When it was made. Without this, the report's own `at` says so.
    uptime_s: float | None
    process: AgentProcess | None = None
    # Only the session is known, and that it reported something.
    is_lost: bool = False
    is_spooled: bool = False

    @property
    def names(self) -> tuple[str, str]:
        return self.report.agent, self.report.session

    def time(self, boot_time: float) -> float:
        return (self.report.at or 0) if self.uptime_s is None else boot_time + self.uptime_s


class ReportSpool(Protocol):
    def read(self, known: Mapping[str, PendingReport]) -> dict[str, PendingReport]:
        """By name, all that it holds but the known ones."""

    def remove(self, name: str) -> None: ...


class Backlog:
    def __init__(self, store: Store, spool: ReportSpool | None, apply: Callable[[PendingReport, Tx], object]) -> None:
        self._store, self.spool, self._apply = store, spool, apply
        self._spooled: dict[str, PendingReport] = {}
        self._kept: dict[int, PendingReport] = {}
        self._numbers = count()
        self._recording = asyncio.Lock()

    def keep(self, pending: PendingReport) -> None:
        """Over the limit, the session that has the most loses its oldest ones, and a mark stands for them."""
        self._kept[next(self._numbers)] = pending
        if len(self._kept) > MAX_KEPT:
            [(busiest, _)] = Counter(each.names for each in self._kept.values()).most_common(1)
            oldest, *later = (number for number, each in self._kept.items() if each.names == busiest)
            del self._kept[oldest]
            if later:
                self._kept[later[0]] = replace(self._kept[later[0]], is_lost=True)

    async def record(self) -> None:
        """Whatever is written after this returns comes after all of them."""
        async with self._recording:
            if self.spool:
                self._spooled |= self.spool.read(self._spooled)
            waiting = self.in_order() if self._spooled or self._kept else []
            for start in range(0, len(waiting), BATCH):
                await self._record(dict(waiting[start : start + BATCH]))

    async def _record(self, batch: dict[str | int, PendingReport]) -> None:
        writes = [self._store.write(partial(self._apply, each)) for each in batch.values()]
        for key, outcome in zip(batch, await asyncio.gather(*writes, return_exceptions=True), strict=True):
            if isinstance(outcome, Unavailable):
                raise outcome
            if isinstance(outcome, BaseException):  # it must not hold up those behind it
                log.error("a report of %s was dropped", batch[key].report.agent, exc_info=outcome)
            if isinstance(key, int):
                self._kept.pop(key, None)
            elif self.spool:
                self.spool.remove(key)
                del self._spooled[key]

    def in_order(self) -> list[tuple[str | int, PendingReport]]:
        """A hook on a full disk leaves a mark for a report that we may have kept, and the report goes first."""
        boot_time = clock.boot_time(self._store)
        everything: list[tuple[str | int, PendingReport]] = [*self._kept.items(), *self._spooled.items()]
        return sorted(everything, key=lambda item: (item[1].time(boot_time), item[1].is_lost))
