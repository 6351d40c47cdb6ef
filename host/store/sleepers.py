"""Many tasks that wait, of which only those are woken that have news."""

import asyncio
from collections.abc import Awaitable, Callable
from contextlib import suppress
from typing import Generic, TypeVar, TypeVarTuple

T = TypeVar("T")
Found = TypeVarTuple("Found")


class Sleepers(Generic[*Found]):
    def __init__(self) -> None:
        self.waiting: dict[asyncio.Future[None], Callable[[*Found], bool]] = {}

    async def sleep(self, has_news: Callable[[*Found], bool], timeout_s: float | None) -> None:
        woken = asyncio.get_running_loop().create_future()
        self.waiting[woken] = has_news
        try:
            with suppress(TimeoutError):
                async with asyncio.timeout(timeout_s):
                    await woken
        finally:
            del self.waiting[woken]

    def wake(self, *found: *Found) -> None:
        """Each one's `has_news` is called with what was found."""
        for woken, has_news in self.waiting.items():
            try:
                if not woken.done() and has_news(*found):
                    woken.set_result(None)
            except Exception as error:  # noqa: BLE001 - it is raised in its own sleeper, and the others still wake
                woken.set_exception(error)


class SharedPoll(Generic[T]):
    """For what no event announces, such as a file's growth: one look every `every_s` seconds serves all who wait."""

    def __init__(self, look: Callable[[], Awaitable[T]], every_s: float) -> None:
        self._look, self._every_s, self._sleepers = look, every_s, Sleepers[T]()
        self._polling: asyncio.Task[None] | None = None

    async def until(self, is_wanted: Callable[[T], bool], timeout_s: float) -> None:
        """Return once a look has found what is wanted, or when the time is up."""
        self._polling = self._polling or asyncio.create_task(self._poll())
        try:
            await self._sleepers.sleep(is_wanted, timeout_s)
        finally:
            if not self._sleepers.waiting:
                self._polling.cancel()
                self._polling = None

    async def _poll(self) -> None:
        while True:
            await asyncio.sleep(self._every_s)
            try:
                self._sleepers.wake(await self._look())
            except Exception as error:  # noqa: BLE001 - those who wait raise it
                for woken in self._sleepers.waiting:
                    if not woken.done():
                        woken.set_exception(error)
