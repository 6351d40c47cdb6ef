"""The running gateway's part in incidents: it follows the watchdog's files into its store and its event log."""

import asyncio
import logging
from contextlib import suppress
from functools import partial

from gateway.home import Home
from gateway.server.running import watchable
from host.base.errors import Invalid, NotFound
from host.chat.service import ChatService
from host.store.database import Store
from host.watchdog import files, records

LOOK_S = 1.0
log = logging.getLogger(__name__)
Stamps = dict[int, tuple[int, int, int]]


class IncidentImporter:
    def __init__(self, home: Home, store: Store, chat: ChatService) -> None:
        self._home, self._store, self._chat = home, store, chat

    async def run(self) -> None:
        with watchable(self._home):
            taken: Stamps | None = None
            while True:
                if (stamps := self._stamps()) != taken:
                    await self._take(stamps, taken or {})
                    taken = stamps
                await asyncio.sleep(LOOK_S)

    def _stamps(self) -> Stamps:
        folder, stamps = self._home.incidents, {}
        for number in files.numbers(folder):
            with suppress(OSError):
                status = files.path_of(folder, number).stat()
                stamps[number] = (status.st_ino, status.st_size, status.st_mtime_ns)
        return stamps

    async def _take(self, stamps: Stamps, taken: Stamps) -> None:
        store, channels = self._store, [each.name for each in self._chat.connections]
        for number in (number for number, stamp in stamps.items() if taken.get(number) != stamp):
            try:
                incident = files.read(self._home.incidents, number)
            except (Invalid, NotFound) as error:
                log.warning("%s", error)
            else:
                await store.write(partial(records.take, incident=incident, channels=channels))
        await store.write(lambda tx: records.keep_only(tx, stamps))
