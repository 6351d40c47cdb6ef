"""The running gateway's part in incidents: it follows the watchdog's files into its store and its event log."""

import asyncio
import logging
from contextlib import suppress
from functools import partial
from typing import TYPE_CHECKING

from gateway.watchdog.traces import watchable
from host.errors import Invalid, NotFound
from host.watchdog import files, records

if TYPE_CHECKING:
    from gateway.services import Services

LOOK_S = 1.0
log = logging.getLogger(__name__)
Stamps = dict[int, tuple[int, int, int]]


class IncidentDesk:
    def __init__(self, services: "Services") -> None:
        self._services = services

    async def run(self) -> None:
        with watchable(self._services.home):
            taken: Stamps | None = None
            while True:
                if (stamps := self._stamps()) != taken:
                    await self._take(stamps, taken or {})
                    taken = stamps
                await asyncio.sleep(LOOK_S)

    def _stamps(self) -> Stamps:
        folder, stamps = self._services.home.incidents, {}
        for number in files.numbers(folder):
            with suppress(OSError):
                status = files.path_of(folder, number).stat()
                stamps[number] = (status.st_ino, status.st_size, status.st_mtime_ns)
        return stamps

    async def _take(self, stamps: Stamps, taken: Stamps) -> None:
        store, channels = self._services.store, [line.name for line in self._services.chat.lines]
        for number in (number for number, stamp in stamps.items() if taken.get(number) != stamp):
            try:
                incident = files.read(self._services.home.incidents, number)
            except (Invalid, NotFound) as error:
                log.warning("%s", error)
            else:
                await store.write(partial(records.take, incident=incident, channels=channels))
        await store.write(lambda tx: records.keep_only(tx, stamps))
